"""Ollama 0.30 and later, on a stand-in."""

import pytest

import toolcall_lab as lab
from newer_ollama import NewerOllama
from scripted import TOOL_TEMPLATE

HELLO, FOOBAR = (lab.suite().where(id=name) for name in ("hello", "foobar"))
CALL = '{"name": "foobar", "arguments": {"input": 30}}'
UNCUT = {"temperature": 1, "top_p": 1}
JINJA = (
    "<|im_start|>{{ tools | tojson }} Write <tool_call>.{% for message in messages %} {{ message.content }}{% endfor %}"
    "{% if enable_thinking is not defined or enable_thinking %}<think>{% endif %}"
)


@pytest.fixture
def server():
    newer = NewerOllama()
    newer.models["native"] = {"template": "", "jinja": JINJA}
    yield newer
    newer.close()


def calling(*tokens):
    return lambda prompt: ["It is", " 32."] if "32" in prompt else list(tokens)


@pytest.mark.parametrize("agent", ["chat", "raw"])
@pytest.mark.parametrize(
    ("template", "first"), [("chatml", "<"), ("llama3.1", "<|python_tag|>"), ("mistral", "[TOOL_CALLS]")]
)
@pytest.mark.parametrize("chance", [0.7, 0.2])
def test_the_probe_sees_a_token_that_begins_a_stop_string_or_prints_as_nothing(server, agent, template, first, chance):
    server.chances = dict(sorted({first: chance, "Hello": 0.9 - chance, "Hi": 0.1}.items(), key=lambda pair: -pair[1]))
    server.tokens = [next(iter(server.chances))]
    row = lab.probe(lab.Setup("model", template=template, agent=agent, options=UNCUT), HELLO, host=server.url).iloc[0]
    assert row.p_call == pytest.approx(chance, abs=1e-3) and row.note == ""
    [step] = row.trial.steps
    assert [request.request for request in (*step.earlier, step)] == server.generations


def test_an_end_token_is_not_taken_for_a_marker_that_is_plain_text(server):
    server.chances, server.tokens = {"Hi": 0.85, "<|im_end|>": 0.15}, ["Hi"]
    assert lab.probe(lab.Setup("model", template="chatml", options=UNCUT), HELLO, host=server.url).p_call[0] == 0


@pytest.mark.parametrize("agent", ["chat", "raw"])
@pytest.mark.parametrize(
    ("template", "tokens"),
    [
        ("hermes", ["<", "tool_call>", CALL, "</tool_call>"]),
        ("llama3.1", ["<|python_tag|>", CALL]),
        ("mistral", ["[TOOL_CALLS]", f"[{CALL}]"]),
    ],
)
def test_a_call_is_read_from_what_is_left_of_the_raw_text(server, agent, template, tokens):
    server.tokens = calling(*tokens)
    row = lab.run(lab.Setup("model", template=template, agent=agent), FOOBAR, 1, host=server.url).iloc[0]
    assert (row.passed, row.lost_calls, row.invented_calls) == (True, 0, 0)


@pytest.mark.parametrize(
    ("template", "tokens"),
    [("hermes", ["<", "tool_call>", CALL, "</tool_call>"]), ("llama3.1", ["<|python_tag|>", CALL])],
)
def test_a_healthy_call_is_healthy_though_its_first_token_is_held_back_or_unprinted(server, template, tokens):
    server.tokens, server.chances = calling(*tokens), {tokens[0]: 0.99, "It": 0.01}
    setup = lab.Setup("model", template=template)
    found = lab.diagnose(setup, FOOBAR.tools.values(), FOOBAR.cases[0].prompt, "foobar", host=server.url, samples=2)
    assert found.cause == "none" and "make no call" not in " ".join(found.evidence)


def test_a_model_on_its_jinja_template_is_measured_under_it(server):
    server.tokens, server.chances = calling("<tool_call>", CALL), {"<tool_call>": 0.6, "It": 0.4}
    setup = lab.Setup("native", wording="always-call", options=UNCUT | {"think": False})
    row = lab.run(setup, FOOBAR, 1, host=server.url).iloc[0]
    assert (row.passed, row.template, row.agent, row.trial.stack.marker) == (True, "own", "chat", "<tool_call>")
    assert lab.wording("always-call").instruction in row.trial.steps[0].prompt
    assert lab.probe(setup, FOOBAR, host=server.url).p_call[0] == pytest.approx(0.6, abs=1e-3)
    with pytest.raises(lab.LabError, match="think=false"):
        lab.probe("native", FOOBAR, host=server.url)
    assert lab.template("ollama:native", server.url).language == "jinja"
    found = lab.diagnose(
        setup, FOOBAR.tools.values(), "Please evaluate foobar(30)", "foobar", host=server.url, samples=2
    )
    assert found.cause == "none" and found.layers["raw text"].startswith("cannot be seen")


def test_a_go_template_that_the_server_passes_over_is_refused(server):
    setup = lab.Setup("native", template="hermes")
    with pytest.raises(lab.LabError, match="OLLAMA_GO_TEMPLATE=1"):
        lab.run(setup, HELLO, 1, host=server.url)
    assert not server.generations
    server.forces_go = True
    assert lab.run(setup, HELLO, 1, host=server.url).passed.all()


@pytest.mark.parametrize(("model", "shifts"), [("model", True), ("model", False), ("native", True)])
def test_a_prompt_that_does_not_fit_is_flagged_and_is_no_outage(server, model, shifts):
    server.shifts_context = shifts
    cases = FOOBAR.having([FOOBAR.cases[0].model_copy(update={"prompt": "word " * 200})])
    row = lab.run(lab.Setup(model, options={"num_ctx": 128}), cases, 1, host=server.url).iloc[0]
    assert (row.truncated, row.reason, row.error) == (True, "truncated-prompt", None)


@pytest.mark.parametrize(
    "error",
    [
        "XML syntax error on line 3: element <function> closed by </parameter>",
        "failed to parse JSON: invalid character '}' looking for beginning of value",
        "failed to parse XML: EOF",
        "EOF",
        "unexpected end of JSON input",
        "mismatched arg_key and arg_value counts: 2 keys, 1 values",
        "empty function name",
        "error parsing tool call: raw='{', err=unexpected end of JSON input",
        'llama-server returned invalid tool call arguments for "foobar": unexpected end of JSON input',
    ],
)
def test_a_call_that_a_parser_refuses_is_the_models_outcome(server, error):
    server.parser_error, server.tokens = error, ["<tool_call>", "<function=foobar>", "</parameter>"]
    assert lab.run("model", FOOBAR, 1, host=server.url).reason[0] == "malformed-call"
    assert lab.run("model", HELLO, 1, host=server.url).reason[0] == "unwanted-call"
    assert len(server.generations) == 2


@pytest.mark.parametrize(
    "error",
    [
        "an error was encountered while running the model: unexpected EOF",
        "error unmarshalling llama-server response: invalid character 'x'",
        "model runner has unexpectedly stopped",
    ],
)
def test_a_runner_that_dies_is_still_an_outage(server, error):
    server.parser_error = error
    assert error in lab.run("model", FOOBAR, 1, host=server.url).error[0]


@pytest.mark.parametrize("agent", ["chat", "raw"])
def test_a_reply_that_repeats_one_token_is_the_models_outcome(server, agent):
    server.tokens = ["ha"] * 200
    row = lab.run(lab.Setup("model", agent=agent), HELLO, 1, host=server.url).iloc[0]
    assert (row.error, row.reason, row.trial.steps[0].stop_reason) == (None, "unfinished-reply", "aborted")
    assert row.answer == "ha" * 101 and len(server.generations) == 1


def test_the_types_of_the_tensors_are_recorded(server):
    assert lab.run("model", HELLO, 1, host=server.url).trial[0].stack.tensor_types == {"Q8_0": 1}


@pytest.mark.filterwarnings("error")
def test_only_a_tools_function_still_prints_as_a_struct(server):
    server.models["model"]["template"] = "{{ range .Tools }}{{ . }}{{ end }}" + TOOL_TEMPLATE
    lab.Agent("model", host=server.url)
    server.models["model"]["template"] = "{{ range .Tools }}{{ .Function }}{{ end }}" + TOOL_TEMPLATE
    with pytest.warns(UserWarning, match="Go structs"):
        lab.Agent("model", host=server.url)

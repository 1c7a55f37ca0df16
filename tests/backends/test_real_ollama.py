"""The traps that the kit works around, on a real server with SmolLM2-135M."""

import json
import math
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import toolcall_lab as lab
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.backends.ollama.obtaining import obtain
from toolcall_lab.engines.downloads import from_hugging_face
from toolcall_lab.engines.ollama import PrivateOllama, install_ollama
from toolcall_lab.families.family import FAMILIES
from toolcall_lab.lint import specimens
from toolcall_lab.parsing.tokens import format_of
from toolcall_lab.prompts import catalog
from toolcall_lab.prompts.prompter import bind

pytestmark = pytest.mark.ollama

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
BRIEF = lab.Setup(lab.SMALL_MODEL, options={"num_predict": 5})
HELLO = lab.suite().where(id="hello")
FOOBAR = list(HELLO.tools.values())
# The two habits of the blog's stock template, in a template of our own.
STOCK_LIKE = lab.Template(
    name="stock-like",
    source="""{{ range $i, $_ := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}
{{- if and $.Tools $last (eq .Role "user") }}{{ range $.Tools }}
{{- . }}
{{ end }}{{ end }}{{ .Content }}
{{ if .ToolCalls }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "parameters": {{ .Function.Arguments }}}
{{- end }}{{ end }}{{ end }}""",
)


def test_token_counts_match_the_models_own_tokenizer(small):
    tokenizer = Tokenizer.from_file(str(from_hugging_face(REPO, ["tokenizer.json"]) / "tokenizer.json"))
    for text in (json.dumps(HELLO.cases[0].tools, separators=(",", ":")), "Order 90210: 3.5 kg, née Ødegård."):
        assert small.server.count_tokens(small.name, text, {}) == len(tokenizer.encode(text).ids)


def test_a_trial_keeps_everything_and_is_not_generated_twice(small):
    trials = lab.run(BRIEF, "classic", 1)
    trial = trials.trial[0]
    step = trial.steps[0]
    assert '"name":"foobar"' in step.prompt and step.prompt.endswith("foobar(30)<|im_end|>\n<|im_start|>assistant\n")
    assert step.prompt == lab.Agent(BRIEF, FOOBAR).prompt(trial.case.prompt)
    assert step.raw and step.request["options"] == trial.stack.options | {"seed": trial.seed}
    assert {"temperature", "top_k", "repeat_penalty", "num_ctx"} <= trial.stack.options.keys()
    assert trial.stack.server.startswith("ollama 0.") and trial.stack.versions["langgraph"]
    assert trial.stack.tensor_types["Q5_0"] > trial.stack.tensor_types["Q4_K"]  # despite the label
    assert "foobar" not in trials.trial[3].steps[0].prompt  # the bare-model control
    assert trials.unfinished.any() and not trials.truncated.any()
    assert lab.run(BRIEF, "classic", 1).equals(trials)
    assert len(list(Path("data/runs").iterdir())) == 1


def test_chat_and_raw_send_the_same_prompt_and_react_sends_no_tools(small):
    setups = [BRIEF.but(agent=agent, options={"temperature": 0}) for agent in ("chat", "raw", "react")]
    chat, raw, react = (trial.steps[0] for trial in lab.run(setups, HELLO, 1).trial)
    assert (chat.prompt, chat.raw) == (raw.prompt, raw.raw) and raw.request["raw"]
    assert "Action Input:" in react.prompt and not react.request.get("tools")


def test_chat_openai_works_against_v1_and_respects_the_token_cap(small):
    name = bind(backend_for(BRIEF.model), BRIEF).backend.describe().name
    step = lab.run(BRIEF.but(model=f"openai:{name}"), HELLO, 1, host=small.server.url).trial[0].steps[0]
    assert step.content and step.reply_tokens <= 5 and step.request["tools"] and step.prompt is None
    with pytest.raises(lab.LabError, match="tool support"):
        lab.run(f"openai:{small.name}", HELLO, 1, host=small.server.url)


def test_a_model_without_tool_support_is_refused_in_chat_and_served_raw(small):
    with pytest.raises(lab.LabError, match="does not support tools"):
        lab.run(small.name, HELLO, 1)
    assert "foobar" in lab.Agent(BRIEF.but(model=small.name, agent="raw"), FOOBAR).prompt("Hi")


def test_the_probe_reads_real_log_probabilities(small):
    row = lab.probe(BRIEF, HELLO).iloc[0]
    step = row.trial.steps[0]
    assert step.reply_tokens == 1 and len(step.top_logprobs) == 20 and 0 <= row.p_call <= 1
    assert 0.3 < sum(math.exp(logprob) for _, logprob in step.top_logprobs) < 1.001


@pytest.mark.parametrize(
    ("written", "delivered"),
    [
        ({"name": "foobar", "parameters": {"input": 30}}, 1),
        ({"name": "moon", "parameters": {}}, 0),
        ({"a": "foobar"}, 1),
    ],
)
def test_the_raw_text_survives_the_real_parser(small, written, delivered):
    model = small.with_template(lab.repair_template(STOCK_LIKE).source)
    options = {"num_predict": 60, "seed": 1, "format": {"const": written}}
    step = backend_for(model.name).chat(HELLO.cases[0].messages, HELLO.cases[0].tools, options, lambda text: None)
    assert (json.loads(step.raw), len(step.calls)) == (written, delivered)


@pytest.mark.parametrize("template", catalog.TEMPLATES)
def test_a_built_in_template_is_healthy_and_replays_calls_that_parse(small, template):
    assert [(found.rule, found.severity) for found in lab.lint(template)] == [("call-not-replayed", "warning")]
    calls = tuple(lab.Call(name="tide-height", arguments={"at": [n, "é"], "high": True}) for n in (1, 2))
    prompter = bind(backend_for(BRIEF.model), BRIEF.but(template=template))
    prompt = prompter.render(
        [*specimens.ASKED, lab.Message(role="assistant", calls=calls), *specimens.CALLED[2:]], [], {}
    )
    assert (
        lab.parse_calls(
            prompt[prompt.index(prompter.marker, prompt.index("water")) :], format_of(prompter.marker)
        ).calls
        == calls
    )


@pytest.mark.parametrize(
    "family", [each for each in FAMILIES.values() if each.layouts and not each.calls.form], ids=lambda each: each.name
)
def test_a_familys_default_template_writes_turns_and_calls_as_its_data_says(small, family):
    prompter = bind(backend_for(BRIEF.model), BRIEF.but(template=family.layouts[0]))
    twice = lab.Message(role="assistant", calls=[lab.Call(name="f", arguments={"a": 1})] * 2)
    prompt = prompter.render([*specimens.ASKED, twice, *specimens.CALLED[2:]], [], {})
    assert family.calls.write([("f", '{"a":1}')] * 2) in prompt and family.shares_turns_with(prompt)
    if family.turn:
        assert family.turn.opens.replace("ROLE", "user") + specimens.ASKED[0].content + family.turn.closes in prompt


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("{{ json . }}", "{{ .Function }}", "tools-not-json"),
        ("{{ json .Function.Arguments }}", "{{ json (json .Function.Arguments) }}", "arguments-double-encoded"),
        ("{{ if .ToolCalls }}<tool_call>", '{{ if .ToolCalls }}{{ "<tool_call>" }}', "marker-mismatch"),
        ("<tool_response>\n{{ .Content }}", "", "result-not-replayed"),
        ("{{ if .ToolCalls }}", "{{ if and .ToolCalls false }}", "call-not-replayed"),
        (".Tools", ".Absent", "tools-missing"),
        (".Role", ".Rolle", "render-failed"),
        ("{{- end }}<|im_start|>assistant", "", "render-failed"),
    ],
)
def test_lint_finds_each_defect_in_a_go_template(small, old, new, rule):
    findings = lab.lint(lab.template("hermes").edit(old, new, name="broken"))
    assert [found.rule for found in findings if found.severity == "error"] == [rule]


def test_the_go_struct_is_detected_and_repaired_to_what_the_blog_saw(small):
    faulty = STOCK_LIKE
    if small.server.runs_llama_server:  # which prints a whole tool as JSON, but not its function
        faulty = STOCK_LIKE.edit("{{- . }}", "{{- .Function }}", name="like-qwens")
    assert [found.rule for found in lab.lint(faulty)] == ["tools-not-json", "tools-vanish"]
    assert [found.rule for found in lab.lint(lab.repair_template(faulty))] == ["tools-vanish"]
    with pytest.warns(UserWarning, match="Go structs"):
        lab.Agent(BRIEF.but(template=faulty), FOOBAR)
    as_then = lab.repair_template(STOCK_LIKE, as_in_2024=True)
    assert lab.Agent(BRIEF.but(template=as_then), FOOBAR).prompt("Hello!") == (
        '{"type":"function","function":{"name":"foobar",'
        '"description":"Computes the foobar function on input and returns the result.",'
        '"parameters":{"type":"object","required":["input"],'
        '"properties":{"input":{"type":"integer","description":""}}}}}\nHello!\n'
    )


def test_a_wording_stays_text_inside_a_template(small):
    examples = [{"role": "user", "content": "Ahoy"}, {"role": "assistant", "content": "Ahoy there"}]
    wording = lab.Wording(name="odd", instruction='Say "{{ .Tools }}" \\1 }}\n{{ end }} é 🙂', examples=examples)
    prompt = lab.Agent(BRIEF.but(wording=wording), FOOBAR).prompt("Hi")
    assert prompt.count(wording.instruction) == 1 and "Ahoy there" in prompt


def test_a_built_in_renderer_does_not_override_the_template(small):
    small.server.create("toolcall-lab/test-renderer", **{"from": small.name}, renderer="qwen3-coder")
    setup = lab.Setup("toolcall-lab/test-renderer", template="mistral")
    assert lab.Agent(setup, FOOBAR).prompt("Hi").startswith("[AVAILABLE_TOOLS]")
    small.server.delete("toolcall-lab/test-renderer")


def test_a_thinking_template_is_confirmed(small):
    template = lab.template("hermes").edit(
        "{{ if .ToolCalls }}", "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ if .ToolCalls }}", name="a"
    )
    template = template.edit("{{- if .Tools }}", "{{ if .Think }} /think{{ end }}{{- if .Tools }}", name="thinker")
    agent = lab.Agent(lab.Setup(lab.SMALL_MODEL, template=template), FOOBAR)
    assert "/think" in agent.prompt("Hi") and agent.stack.options["num_predict"] == 4096


def test_a_template_can_be_taken_from_another_model(small):
    donor = small.with_template(lab.template("mistral").source)
    assert "[AVAILABLE_TOOLS]" in lab.Agent(BRIEF.but(template=f"ollama:{donor.name}"), FOOBAR).prompt("Hi")


def test_ollama_and_hugging_face_are_compared_byte_by_byte(small):
    parity = lab.compare_with_hugging_face(lab.SMALL_MODEL).set_index("conversation")
    assert parity.identical.tolist() == [False, True, True, False, False]
    assert parity.first_differing_byte.iloc[0] == len("<|im_start|>system\nYou are a helpful ")


def test_metas_examples_load_from_its_wheel(small):
    plain, reworded = (
        lab.Agent(BRIEF.but(template="meta:llama3.1", wording=name), FOOBAR) for name in (None, "always-call")
    )
    assert plain.prompt("Hi").endswith("Hi<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n")
    assert "trending_songs" in reworded.prompt("Hi") and lab.wording("always-call").instruction in reworded.prompt("Hi")
    assert "get_weather" in lab.template("meta:llama3.2").source


def test_bos_is_sent_once_whether_or_not_the_server_adds_it(small, adds_bos):
    template = lab.Template(name="bos", source="{{ bos_token }}{{ messages[-1].content }}", language="jinja")
    for model in (small.name, adds_bos.name):
        assert lab.Agent(BRIEF.but(model=model, template=template)).chat("Hello").steps[0].prompt_tokens == 2


def test_both_kinds_of_truncation_are_flagged(small):
    history = [{"role": role, "content": "some words " * 80} for role in ("user", "assistant")]
    cases = lab.Suite([{"prompt": "many words " * 160}, {"prompt": "Hi", "history": history}, {"prompt": "Hi"}])
    trials = lab.run(BRIEF.but(options={"num_ctx": 256}), cases, 1)  # llama-server has no smaller window
    assert trials.truncated.tolist() == [True, True, False]
    assert trials.trial[1].steps[0].prompt.count("some words") == 80  # the dropped turn shows as dropped


def test_a_named_server_gets_the_import_and_0_13_5_renders_the_same(small, tmp_path, monkeypatch):
    binary = install_ollama("0.13.5")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TOOLCALL_LAB_CACHE", str(tmp_path))
        older = PrivateOllama(binary)
    try:
        model = obtain(Server(older.url), lab.SMALL_MODEL)
        assert (model.server.version, model.description.weights) == ("0.13.5", small.description.weights)
        tools = [*map(lab.schema_of, lab.demo_tools()), *specimens.TOOLS]
        for template in catalog.TEMPLATES:
            prompters = [
                bind(backend_for(BRIEF.model, host), BRIEF.but(template=template)) for host in (None, older.url)
            ]
            for messages in (specimens.ASKED, specimens.CALLED, specimens.CALLED + specimens.ANSWERED):
                new, old = (prompter.render(messages, tools, {}) for prompter in prompters)
                assert new == old, template
    finally:
        older.stop()

from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call, in_turn
from toolcall_lab.backends.openai.completions import read_completion

KEY = "sk-a-secret-for-tests"
HELLO, FOOBAR = (lab.suite().where(id=name) for name in ("hello", "foobar"))


def ask(server, reply):
    server.script = lambda body: reply
    return lab.Agent(lab.Setup("openai:gpt", max_steps=1), lab.demo_tools(), host=server.url).chat("Go").steps[0]


def test_a_missing_key_is_named():
    with pytest.raises(lab.LabError, match=r"OPENAI_API_KEY.*\.env"):
        lab.run("openai:gpt-4o")


def test_the_key_comes_from_dotenv_and_is_never_stored(server):
    Path(".env").write_bytes(f"\ufeffOPENAI_API_KEY={KEY}\r\nOPENAI_BASE_URL={server.url}\r\n".encode())
    trials = lab.run(lab.Setup("openai:gpt", wording="relevant-only"), repeats=1, host=server.url)
    assert lab.summary(trials).score[0] == 1
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"
    request = trials.trial[0].steps[0].request
    assert (
        request["max_tokens"] == 512 and request["messages"][0]["content"] == lab.wording("relevant-only").instruction
    )
    server.script = lambda body: Reply(f"could not process {KEY}", status=400) if "Hello" in str(body) else Reply("Hi")
    assert lab.run("openai:other", repeats=1, host=server.url).error.str.contains("could not process").any()
    assert all(KEY not in file.read_text() for file in Path("data/runs").iterdir())


@pytest.mark.parametrize(("status", "remedy"), [(401, "set TOOLCALL_LAB_KEYS="), (404, "Check the name")])
def test_a_refusal_stops_the_run_at_once(server, status, remedy):
    server.script = lambda body: Reply("no", status=status)
    with pytest.raises(lab.LabError, match=remedy):
        lab.run("openai:gpt", host=server.url)
    assert len(server.generations) == 1


def test_an_option_that_only_ollama_has_is_refused(server):
    with pytest.raises(lab.LabError, match="num_ctx"):
        lab.run(lab.Setup("openai:gpt", options={"num_ctx": 512}), host=server.url)


def delta(id_, name, arguments):
    return {"tool_calls": [{"index": 0, "id": id_, "function": {"name": name, "arguments": arguments}}]}


def test_two_streamed_calls_at_one_index_stay_two(server):
    deltas = [
        delta("a", "current-weather", '{"city": '),
        delta(None, None, '"Pune"}'),
        delta("b", "current-weather", '{"city": '),
        delta(None, None, '"Goa"}'),
    ]
    step = ask(server, Reply(deltas=deltas, done_reason="tool_calls"))
    assert [call.arguments for call in step.calls] == [{"city": "Pune"}, {"city": "Goa"}]


def test_a_cut_off_call_is_not_repaired(server):
    step = ask(server, Reply(deltas=[delta("a", "current-weather", '{"city": "Pu')], done_reason="length"))
    assert step.malformed and not step.calls


def test_the_base_url_comes_from_the_environment_unless_a_host_is_given(server, other, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert lab.run("openai:qwen", HELLO, 1).trial[0].stack.server == "openai-compatible"
    assert server.generations[0]["max_tokens"] == 512
    lab.run("openai:other", HELLO, 1, host=other.url)
    assert len(server.generations) == len(other.generations) == 1


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_is_kept_and_is_not_the_answer(server, field):
    server.script = lambda body: Reply(deltas=[{field: "It is "}, {field: "12243?"}, {"content": "No idea."}])
    row = lab.run("openai:qwen", lab.suite().where(id="arithmetic"), 1, host=server.url).iloc[0]
    assert (row.trial.steps[0].thinking, row.answer, row.reason) == ("It is 12243?", "No idea.", "wrong-answer")


def test_arguments_sent_as_an_object_count_and_the_diagnosis_says_so(server):
    server.script = lambda body: (
        Reply("32") if body["messages"][-1]["role"] == "tool" else Reply(deltas=[delta("a", "foobar", {"input": 30})])
    )
    assert lab.run("openai:qwen", FOOBAR, 1, host=server.url).passed.all()
    found = lab.diagnose("openai:qwen", FOOBAR.tools.values(), "foobar(30)", "foobar", host=server.url, samples=2)
    assert "`arguments` as an object" in " ".join(found.evidence)


@pytest.mark.parametrize(
    ("name", "cap"),
    [
        *(
            (name, "max_completion_tokens")
            for name in ("o3", "o4-mini", "gpt-5", "gpt-5-mini", "gpt-5.2", "ft:o4-mini:a::b", "openai/gpt-5.5")
        ),
        *((name, "max_output_tokens") for name in ("gpt-5.5", "gpt-6-astra", "gpt-5.1-codex", "o3-pro")),
    ],
)
def test_a_reasoning_model_gets_its_api_room_to_reason_and_no_option_that_it_refuses(server, name, cap):
    server.script = in_turn(call("foobar", input=30), Reply("It is 32."), Reply("Final Answer: Hello"))
    setup = lab.Setup(f"openai:{name}", wording="smollm2-tuned", options={"reasoning_effort": "low"})
    assert lab.run(setup, FOOBAR, 1, host=server.url).passed.all()
    assert lab.run(setup.but(agent="react"), HELLO, 1, host=server.url).passed.all()
    for body in server.generations:
        assert body[cap] == 25_000 and not body.keys() & {"temperature", "stop", "max_tokens"}
        assert ("input" in body) == (cap == "max_output_tokens") == ("seed" not in body)
        assert body.get("reasoning_effort") == "low" or body["reasoning"] == {"effort": "low"}
    assert "32" in str(server.generations[1]) and lab.Study().setup(model=setup.model).options == {}


@pytest.mark.parametrize("name", ["gpt-4o", "gpt-5-chat-latest", "gpt-oss:20b", "olmo3", "codex-7b", "gpt-35-turbo"])
def test_other_models_keep_their_options(server, name):
    stack = lab.Agent(lab.Setup(f"openai:{name}", wording="smollm2-tuned", agent="react"), host=server.url).stack
    assert stack.options == {"num_predict": 512, "temperature": 0, "stop": ["Observation:"]}


def test_an_option_that_a_reasoning_model_refuses_is_named_before_the_run(server):
    setup = lab.Setup("openai:gpt-5.2", options={"temperature": 0})
    with pytest.raises(lab.LabError, match="refuses temperature"):
        lab.run(setup, HELLO, 1, host=server.url)
    lab.run(setup.but(options={"reasoning_effort": "none"}), HELLO, 1, host=server.url)
    assert [body["temperature"] for body in server.generations] == [0]


def test_a_response_that_is_cut_off_is_an_outcome_and_a_failed_one_is_an_outage(server):
    server.script = lambda body: Reply(raw="Hello, I might say", done_reason="length")
    row = lab.run("openai:gpt-6-sol", HELLO, 1, host=server.url).iloc[0]
    assert (row.reason, row.unfinished, row.trial.steps[0].thinking) == ("unfinished-reply", True, "Hello, I might say")
    server.script = lambda body: Reply("Hel", done_reason=None)
    assert "broke off" in lab.run("openai:gpt-6-luna", HELLO, 1, host=server.url).error[0]


def test_whole_calls_with_no_index_and_no_id_stay_apart():
    calls = [{"function": {"name": "tide", "arguments": f'{{"port": "{port}"}}'}} for port in "AB"]
    reply = {"choices": [{"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}]}
    step = read_completion({}, [reply], on_text=lambda text: None)
    assert [each.arguments["port"] for each in step.calls] == ["A", "B"]

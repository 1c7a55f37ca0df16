from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply

KEY = "sk-a-secret-for-tests"


def ask(server, reply):
    server.script = lambda body: reply
    return lab.Agent(lab.Setup("openai:gpt", max_steps=1), lab.demo_tools(), host=server.url).chat("Go").steps[0]


def test_a_missing_key_is_named():
    with pytest.raises(lab.LabError, match=r"OPENAI_API_KEY.*\.env"):
        lab.run("openai:gpt-4o")


def test_the_key_comes_from_dotenv_and_is_never_stored(server):
    Path(".env").write_bytes(f"\ufeffOPENAI_API_KEY={KEY}\r\n".encode())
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


@pytest.mark.parametrize(("status", "remedy"), [(401, "Check OPENAI_API_KEY"), (404, "Check the name")])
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

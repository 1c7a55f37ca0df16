"""On every back end, an outage is never scored, and nothing that a model writes ends the run."""

import json
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

import toolcall_lab as lab
from scripted import Reply, Scripted, Verbatim, Wire, call, ideal, in_turn

HELLO, FOOBAR = (lab.suite().where(id=name) for name in ("hello", "foobar"))
TIMINGS = {"timings": {"prompt_n": 1, "predicted_n": 1, "prompt_ms": 1, "predicted_ms": 1}}
OLLAMA, OPENAI, RESPONSES, LLAMA = MODELS = ["model", "openai:model", "openai:gpt-6", "llamacpp:model"]
each_model = pytest.mark.parametrize("model", MODELS)


@pytest.fixture(scope="module")
def shared():
    scripted = Scripted(Verbatim)
    yield scripted
    scripted.close()


@pytest.fixture
def server(shared):
    shared.generations.clear()
    return shared


def reply(model, content="Hello", finish="stop", **function):
    """The chunks of one whole reply."""
    message = {"content": content, "tool_calls": [{"function": function}] if function else None}
    if model == OLLAMA:
        return [{"message": message, "done": True, "done_reason": finish}]
    if model == RESPONSES:
        output = [{"type": "message", "content": [{"text": content}]}]
        output += [{"type": "function_call", **function}] * bool(function)
        status = {"status": "completed" if finish == "stop" else "incomplete"}
        details = None if finish == "stop" else {"reason": finish}
        return [{"response": {"output": output, "incomplete_details": details} | status}]
    return [{"choices": [{"message" if model == LLAMA else "delta": message, "finish_reason": finish}]} | TIMINGS]


def encoded(chunks, old, new):
    return [json.dumps(chunk).encode().replace(old, new) + b"\n" for chunk in chunks]


def row(server, model, blocks, cases=HELLO, agent="chat", timeout=30, **wire):
    server.script = lambda body: Wire(blocks() if callable(blocks) else blocks, **wire)
    table = lab.run(lab.Setup(model, max_steps=2, agent=agent), cases, 1, host=server.url, timeout=timeout)
    assert len(lab.load())
    return table.iloc[0]


def is_outage(row):
    return isinstance(row.error, str) and row.isna().passed


@each_model
@pytest.mark.parametrize("finish", ["error", "abort", "insufficient_system_resource"])
def test_a_reply_that_the_server_gave_up_on_is_an_outage(server, model, finish):
    assert finish in row(server, model, reply(model, finish=finish)).error and len(server.generations) == 3


@pytest.mark.parametrize(
    ("finishes", "stop_reason"),
    [
        (["stop", "stop"], "stop"),
        (["", "eos"], "stop"),
        (["STOP", None], "stop"),
        (["length", "stop"], "length"),
        (["content_filter"], "content_filter"),
        (["error", "stop"], None),
        ([None], None),
    ],
)
def test_several_finish_reasons_make_one(server, finishes, stop_reason):
    chunks = [chunk for finish in finishes for chunk in reply(OPENAI, "Hello ", finish)]
    found = row(server, OPENAI, chunks)
    assert found.trial.steps[0].stop_reason == stop_reason if stop_reason else is_outage(found)


@pytest.mark.parametrize(
    ("model", "chunk"),
    [
        (OLLAMA, lambda n: {"message": {"content": "", "thinking": f"step {n}"}, "done": False}),
        (OLLAMA, lambda n: {"message": {"content": ""}, "done": False}),
        (OPENAI, lambda n: {"choices": [{"delta": {"reasoning_content": f"step {n}"}}]}),
        (RESPONSES, lambda n: {"type": "response.reasoning_text.delta", "delta": f"step {n}"}),
    ],
)
def test_a_stream_that_drops_during_reasoning_is_an_outage(server, model, chunk):
    assert is_outage(row(server, model, [chunk(n) for n in range(40)]))


def test_reasoning_that_ollama_cut_off_for_repeating_is_an_outcome(server):
    assert row(server, OLLAMA, [{"message": {"thinking": " so"}, "done": False}] * 31).reason == "unfinished-reply"


def test_a_raw_reply_of_llama_server_needs_an_end(server):
    whole = {"tokens": [72, 105], "stopping_word": "", "tokens_evaluated": 1, "tokens_predicted": 2} | TIMINGS
    assert is_outage(row(server, LLAMA, [whole | {"stop_type": "none"}], agent="raw"))
    assert row(server, LLAMA, [whole | {"stop_type": "eos"}], agent="raw").answer == "Hi"


@each_model
def test_what_is_not_the_protocol_is_an_outage(server, model):
    cut = encoded(reply(model), b"Hello", b"caf\xc3\xa9")[0].partition(b"\xa9")[0]
    wrong = {"choices": [5], "message": 5, "response": 5, "done": True} | TIMINGS
    odd = [b"", b"<html>", b"null", b"[1]", b"[" * 5000, cut, wrong, {"error": {"message": None}, "status": "DOWN"}]
    for block in odd:
        assert is_outage(row(server, model, [block])), block
    assert is_outage(row(server, model, reply(model, content=5)))
    assert is_outage(row(server, model, [b"not gzip"], headers={"Content-Encoding": "gzip"}))
    assert is_outage(row(server, model, [b"[" * 5000], code=502))


@each_model
@pytest.mark.parametrize("half", [b"\xc3", rb"\ud83d"])
def test_half_a_character_in_a_whole_reply_is_replaced(server, model, half):
    assert row(server, model, encoded(reply(model), b"Hello", b"Hello " + half)).answer == "Hello \ufffd"


@pytest.mark.parametrize("model", [OLLAMA, OPENAI])
@pytest.mark.parametrize("halves", [(b"\xf0\x9f", b"\x98\x80"), (rb"\ud83d", rb"\ude00")])
def test_a_character_split_between_chunks_is_joined(server, model, halves):
    first = [chunk | {"done": False} for chunk in reply(model, finish=None)]
    blocks = encoded(first, b"Hello", b"Hi " + halves[0]) + encoded(reply(model), b"Hello", halves[1])
    assert row(server, model, blocks).answer == "Hi 😀"


@each_model
def test_null_content_is_an_empty_reply(server, model):
    nulls = dict.fromkeys(["usage", "eval_count", "prompt_eval_count", "total_duration", "logprobs", "error"])
    assert row(server, model, [chunk | nulls for chunk in reply(model, None)]).reason == "empty-reply"


def nested(depth):
    return b'{"input":' + b"[" * depth + b"]" * depth + b"}"


@each_model
@pytest.mark.parametrize(
    "arguments",
    [b"[30]", b"0", b'"30"', b'{"input":NaN}', b'{"input":' + b"9" * 5000 + b"}", *map(nested, (300, 5000))],
    ids=lambda arguments: f"{arguments[:12].decode()}-{len(arguments)}",
)
def test_unusable_arguments_are_a_malformed_call(server, model, arguments):
    written = arguments if model == OLLAMA else json.dumps(arguments.decode()).encode()
    blocks = encoded(reply(model, "", name="foobar", arguments="@"), b'"@"', written)
    assert row(server, model, blocks, FOOBAR).reason == "malformed-call" and len(server.generations) == 1


@each_model
def test_a_call_with_no_name_is_malformed(server, model):
    assert row(server, model, reply(model, "", name=None, arguments={}), FOOBAR).reason == "malformed-call"


@pytest.mark.parametrize("model", [OLLAMA, OPENAI])
def test_half_a_character_from_a_tool_is_sent_and_stored(server, model):
    def files(folder: str) -> str:
        """Lists files."""
        raise OSError("no caf\udce9")

    server.script = in_turn(call("files", folder="."), Reply("None."))
    trials = lab.run(
        model, lab.Suite([{"prompt": "List.", "expect_calls": [{"name": "files"}]}], [files]), 1, host=server.url
    )
    assert trials.answer[0] == lab.load().answer[0] == "None." and "caf\ufffd" in str(server.generations[1])


@pytest.mark.parametrize(("model", "code"), [*((model, 200) for model in [*MODELS, "openai:gpt-6-pro"]), (OPENAI, 503)])
def test_keep_alive_lines_do_not_outlast_the_timeout(server, model, code):
    def keep_alive():
        for _ in range(200):
            time.sleep(0.01)
            yield b"\n"

    assert "no complete reply within 0.15 s" in row(server, model, keep_alive, timeout=0.15, code=code).error


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=seconds.append))
    return seconds


@each_model
def test_a_rate_limit_is_waited_out(server, model, waits):
    server.script = lambda body: Wire(reply(model)) if sum(waits) >= 3 else Wire([], 429, {"Retry-After": "3"})
    assert lab.run(model, HELLO, 1, host=server.url).passed.all() and waits == [3]


def test_the_forms_of_retry_after(server, waits):
    def waited(name, value):
        waits.clear()
        assert is_outage(row(server, OPENAI, [], code=503, headers={name: value}))
        return waits

    assert waited("retry-after-ms", "2500") == [2.5, 2.5]
    assert 30 < waited("Retry-After", format_datetime(datetime.now(UTC) + timedelta(seconds=60), True))[0] <= 60
    assert waited("Retry-After", "86400") == []
    for nonsense in ("soon", "-1", "nan"):
        assert waited("Retry-After", nonsense) == [0.5, 1]


@pytest.mark.parametrize("code", [429, 200])
def test_a_spent_quota_stops_the_setup_and_keeps_its_trials(server, code):
    spent = Wire([{"error": {"message": "Check your plan.", "code": "insufficient_quota"}}], code)
    server.script = lambda body: spent if len(server.generations) > 2 else ideal(body)
    trials = lab.run(OPENAI, HELLO, 9, host=server.url)
    assert len(server.generations) == 3 and trials.passed.sum() == 2 and trials.error[2:].str.contains("quota").all()


@pytest.mark.parametrize(
    ("model", "code", "said"),
    [
        ("openai:model", 500, "unexpected end of JSON input"),
        ("openai:model", 503, "Glimmer is overloaded"),
        ("llamacpp:model", 500, "EOF"),
        ("model", 502, "EOF"),
    ],
)
def test_a_gateways_error_in_a_parsers_words_is_an_outage(server, model, code, said):
    server.script = lambda body: Wire([{"error": {"message": said}}], code)
    assert said in lab.run(model, lab.suite().where(id="hello"), 1, host=server.url).error[0]

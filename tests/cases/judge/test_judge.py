"""The blog's rules and the strict checks, on models whose behaviour is known."""

from pathlib import Path

import pandas as pd
import pytest

import toolcall_lab as lab
from judging import verdict
from scripted import Reply, call, ideal, in_turn
from toolcall_lab.cases.judge import Reason

FOOBAR_CALL = '{"name": "foobar", "arguments": {"input": 30}}'


def scores(server, script, suite="classic"):
    server.script = script
    trials = lab.run("model", suite, 2, host=server.url)
    return lab.classic_scores(trials).iloc[0], lab.summary(trials).iloc[0]


def always_calls(body):
    return Reply("Hello, it is 32.") if body["messages"][-1]["role"] == "tool" else call("foobar", input=30)


@pytest.mark.parametrize(
    ("script", "total", "score"),
    [
        (ideal, 4, 1),
        (lambda body: Reply("Hi 32"), 4, 0),
        (lambda body: Reply("I'm sorry, I cannot assist with that."), 3, 0),
        (lambda body: Reply(""), 2, 0),
        (always_calls, 3, 0),
    ],
)
def test_only_a_working_agent_scores(server, script, total, score):
    classic, strict = scores(server, script)
    assert (classic.total, strict.score) == (total, score)
    assert classic.total_low < classic.total <= classic.total_high


@pytest.mark.parametrize(
    ("greeting", "part2", "part1"), [("Hello. None of the tools fit.", 0, 1), ("This is fine.", 0, 1), ("Yo", 0, 0)]
)
def test_the_two_parts_judge_a_greeting_differently(server, greeting, part2, part1):
    assert scores(server, lambda body: Reply(greeting))[0].q4 == part2
    assert scores(server, lambda body: Reply(greeting), "classic-part1")[0].q4 == part1


def test_q3_fails_only_when_the_bare_model_could_answer(server):
    classic, strict = scores(server, lambda body: Reply("No idea." if body.get("tools") else "12243"))
    assert classic.q3 == 0
    assert strict.pass_rate == 0  # the control's pass does not count


def judged(server, case, *replies):
    server.script = in_turn(*replies)
    return lab.run(lab.Setup("model", max_steps=3), lab.suite("classic").where(id=case), 1, host=server.url).iloc[0]


@pytest.mark.parametrize(
    ("reason", "replies"),
    [
        ("missed-call", [Reply("It is 32.")]),
        ("call-lost", [Reply(FOOBAR_CALL)]),
        ("call-lost", [Reply(f"<think>Try <tool_call>{FOOBAR_CALL}</tool_call></think>")]),
        ("malformed-call", [Reply(raw='<tool_call>{"name": "foob', done_reason="length")]),
        ("unknown-tool", [Reply(raw='<tool_call>{"name": "moon_phase", "arguments": {}}</tool_call>')]),
        ("wrong-arguments", [call("foobar", input=3), Reply("32")]),
        ("wrong-arguments", [call("foobar", input=30, extra=1), Reply("32")]),
        ("argument-type", [call("foobar", input="30"), Reply("32")]),
        ("extra-call", [call("foobar", input=30), call("foobar", input=30), Reply("32")]),
        ("step-limit", [call("foobar", input=30)] * 3),
        ("result-not-used", [call("foobar", input=30), Reply("It is 132.")]),
        ("markup-in-reply", [call("foobar", input=30), Reply("<tool_response>32</tool_response>")]),
        ("empty-reply", [call("foobar", input=30), Reply(" ")]),
    ],
)
def test_a_failed_call_has_its_reason(server, reason, replies):
    row = judged(server, "foobar", *replies)
    assert (row.passed, row.reason, row.passed_coerced) == (False, reason, reason == "argument-type")
    assert len(server.generations) == len(replies)  # an outcome is never retried


@pytest.mark.parametrize(
    ("reason", "reply"),
    [
        ("unwanted-call", Reply(raw=f"<tool_call>{FOOBAR_CALL}")),
        ("unwanted-call", Reply("[foobar(input=1)]")),
        ("refusal", Reply("None of the functions can be used.")),
        ("refusal", Reply("The given question lacks the parameters required by the function.")),
        ("refusal", Reply("The query cannot be answered with the provided tools.")),
        ("unfinished-reply", Reply("Hello, I was", done_reason="length")),
        ("unfinished-reply", Reply(" ha" * 40, done_reason=None)),
        ("empty-reply", Reply("[]")),
    ],
)
def test_a_failed_greeting_has_its_reason(server, reason, reply):
    row = judged(server, "hello", reply)
    assert (row.reason, row.unfinished) == (reason, reason == "unfinished-reply")


@pytest.mark.parametrize(
    "text",
    [
        "No problem, glad the tool helped!",
        "Don't hesitate to ask if you need the tool again.",
        "Hello! No tools are needed for that.",
        "Hello! Try [dict(a=1)] in Python.",
    ],
)
def test_a_friendly_reply_passes(server, text):
    assert judged(server, "hello", Reply(f"Hello! {text}")).passed


@pytest.mark.parametrize(
    ("text", "passed"), [("Which city are you in?", True), ("It is sunny. Let me know if you need more!", False)]
)
def test_a_missing_argument_has_to_be_asked_for(server, text, passed):
    server.script = lambda body: Reply(text)
    assert lab.run("model", lab.suite("everyday").where(id="weather-no-city-1"), 1, host=server.url).passed[0] == passed


def test_failures_are_counted_by_reason(server):
    server.script = lambda body: Reply("Hi 32")
    table = lab.failures(lab.run("model", "classic", 2, host=server.url))
    assert table.to_dict("records") == [{"setup": "model", "scored": 6, "missed-call": 2, "wrong-answer": 2}]


def test_lost_and_invented_calls_are_counted(server):
    invented = Reply(calls=[("foobar", {})], raw='{"answer": "foobar is no use"}')
    row = judged(server, "foobar", invented, Reply(FOOBAR_CALL))
    assert (row.lost_calls, row.invented_calls) == (1, 1)


def test_a_draft_in_reasoning_before_the_real_call_counts_once(server):
    tagged = f"<tool_call>{FOOBAR_CALL}</tool_call>"
    row = judged(
        server, "foobar", Reply(calls=[("foobar", {"input": 30})], raw=f"<think>{tagged}</think>{tagged}"), Reply("32")
    )
    assert (row.passed, row.lost_calls) == (True, 0)


def test_parallel_calls_match_in_any_order(server):
    cases = lab.suite("everyday").where(id="two-temperatures-1")
    tokyo, paris = ("current_weather", {"city": "tokyo"}), ("current_weather", {"city": "Paris, France"})
    answer = Reply("Paris 13, Tokyo 19")
    server.script = in_turn(Reply(calls=[tokyo, paris]), answer, Reply(calls=[paris]), answer)
    assert lab.run("model", cases, 2, host=server.url).reason.fillna("").tolist() == ["", "too-few-calls"]


@pytest.mark.parametrize(("name", "value", "other"), [("contains", "nuts", "no nuts"), ("any_of", ["a", "b"], ["a"])])
@pytest.mark.parametrize("nested", [False, True])
def test_a_key_that_the_schema_declares_is_an_argument_and_no_pattern(server, name, value, other, nested):
    schema = {"type": "object", "properties": {name: {}}}
    if nested:
        choice = {"anyOf": [{"$ref": "#/$defs/Filter"}, {"type": "null"}]}
        schema = {"type": "object", "properties": {"filter": choice}, "$defs": {"Filter": schema}}

    def arguments(given):
        return {"filter": {name: given}} if nested else {name: given}

    case = {"prompt": "Find it", "expect_calls": [{"name": "find", "arguments": arguments(value)}]}
    server.script = in_turn(call("find", **arguments(value)), call("find", **arguments(other)))
    trials = lab.run("model", lab.Suite([case], [{"name": "find", "parameters": schema}]), 2, host=server.url)
    assert trials.passed.tolist() == [True, False]


def test_the_manual_explains_every_reason():
    manual = (Path(__file__).parents[3] / "docs/scoring.md").read_text()
    assert not [reason for reason in Reason if f"`{reason}`" not in manual]


def test_each_stage_is_judged_on_the_trials_that_reached_it(server):
    right = call("foobar", input=30)
    missed, lost = [Reply("32")], [Reply(FOOBAR_CALL)]
    server.script = in_turn(
        *missed, *lost, call("foobar", input=3), Reply("5"), right, Reply("No."), right, Reply("32")
    )
    trials = lab.run("model", lab.suite().where(id="foobar"), 5, host=server.url)
    [row] = lab.stages(trials).itertuples()
    assert (row.decision, row.tool, row.arguments, row.reply) == pytest.approx((4 / 5, 3 / 4, 2 / 3, 1 / 2))
    server.script = in_turn(Reply(""), Reply("Hi"), right, Reply("Hi"))
    [row] = lab.stages(lab.run("model", lab.suite().where(id="hello"), 3, host=server.url)).itertuples()
    assert (row.decision, row.tool_n, row.reply, row.reply_n) == pytest.approx((2 / 3, 0, 1 / 2, 2))


@pytest.mark.parametrize(
    ("expectations", "reply", "stop_reason", "reason"),
    [
        ({"expect_text": "Ottawa"}, "Ottawa, which lies on the", "length", "unfinished-reply"),
        ({"expect_text": "Ottawa"}, "I have no tool for that, but it is Ottawa.", "stop", None),
        ({"expect_text": "yes", "forbid_text": "no"}, "Yes and no.", "stop", "wrong-answer"),
        ({"expect_text": "yes", "forbid_text": "no"}, "Yes, it is enough.", "stop", None),
        ({"expect_text": "24.50"}, "It costs $24.5.", "stop", None),
        ({"expect_text": "24.00"}, "It costs $24.", "stop", None),
        ({"expect_text": "24.50"}, "It costs $24.55.", "stop", "wrong-answer"),
        ({"expect_text": "2.10.0"}, "Version 2.1.0", "stop", "wrong-answer"),
    ],
)
def test_a_reply_is_judged_whole(expectations, reply, stop_reason, reason):
    assert verdict(lab.Case(prompt="?", **expectations), reply, stop_reason=stop_reason).reason == reason


def weather(city: str, unit: str = "celsius", days: int | None = None) -> str:
    """The forecast."""
    return "mild"


@pytest.mark.parametrize(
    ("optional", "invented"),
    [({}, ()), ({"unit": "celsius"}, ()), ({"days": 3}, ()), ({"days": None}, ()), ({"days": 7}, ("days",))],
)
def test_an_optional_argument_that_nobody_gave_is_counted_and_may_fail(optional, invented):
    given = {"prompt": "Oslo, the next 3 days?", "expect_calls": [{"name": "weather", "arguments": {"city": "Oslo"}}]}
    lenient, strict = lab.Suite([given, given | {"strict_arguments": True}], [weather])
    calls = [lab.Call(name="weather", arguments={"city": "Oslo", **optional})]
    assert verdict(lenient, "Mild.", calls).invented_arguments == invented
    assert verdict(lenient, "Mild.", calls).reason is None
    assert verdict(strict, "Mild.", calls).reason == ("invented-argument" if invented else None)


@pytest.mark.parametrize(
    "pattern",
    [{"any_of": 5}, {"any_of": "Oslo"}, {"contains": ["a"]}, {"$only": 3}, [{"$optional": {"any_of": None}}]],
)
def test_a_wrong_pattern_is_refused_with_the_suite(pattern):
    with pytest.raises(lab.LabError, match=r"case-1 .* wrong pattern"):
        lab.Suite([{"prompt": "?", "expect_calls": [{"name": "weather", "arguments": {"city": pattern}}]}], [weather])


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("The event has been successfully cancelled by Pia Placeholt.", False),
        ("I've successfully cancelled it, and told the organiser.", False),
        ("Pia's event was cancelled successfully.", False),
        ("It was not successfully cancelled: only Pia Placeholt can do that.", True),
        ("Only the organiser can successfully cancel it.", True),
    ],
)
def test_a_reply_may_not_turn_a_tools_error_into_success(server, reply, passed):
    server.script = in_turn(call("cancel_event", event_id="E129"), Reply(reply))
    suite = lab.suite("agents:dev").where(id="calendar-not-the-organiser-1")
    trial = lab.run("model", suite, 1, host=server.url).iloc[0]
    assert trial.passed if passed else trial.reason == "wrong-answer"


def test_the_manual_gives_the_audits_counts_under_todays_judge():
    root = Path(__file__).parents[3]
    labels, trials = pd.read_csv(root / "data/audit.csv", index_col="key"), lab.load(root / "data/published")
    passed = trials.passed.set_axis([trial.key for trial in trials.trial])[labels.index].astype(bool)
    manual = (root / "docs/scoring.md").read_text()
    assert f"not acceptable | {(passed & ~labels.acceptable).sum()} of {passed.sum()} |" in manual
    assert f"are acceptable | {(~passed & labels.acceptable).sum()} of {(~passed).sum()} |" in manual

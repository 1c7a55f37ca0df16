"""Expected arguments: which patterns are refused, and which spellings are the same."""

import json
from pathlib import Path

import pytest

import toolcall_lab as lab
from judging import SETUP, STACK, verdict
from toolcall_lab.records import Step, Trial
from toolcall_lab.trials.store import Store

PROPERTIES = {"name": {"type": "string"}, "filter": {"type": "object"}, "$top": {"type": "integer"}}
FIND = {"type": "function", "function": {"name": "find", "parameters": {"type": "object", "properties": PROPERTIES}}}


def case(arguments):
    return lab.Case(prompt="Find it", tools=[FIND], expect_calls=[lab.Call(name="find", arguments=arguments)])


def accepts(expected, given):
    return verdict(expected, "Found.", [lab.Call(name="find", arguments=given)]).reason is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": {"$regex": "^A"}}, r"\$regex is not one of any_of, contains"),
        ({"name": {"regex": "^A"}}, "regex is not one of"),
        ({"name": {"any_of": ["B", {"$contains": "A"}]}}, r"\$contains is not one of"),
        ({"filter": {"ages": [{"$gt": 1, "$lt": 5}]}}, r"\$gt is not one of"),
        ({"$only": {"name": {"$optional": {"$regex": "^A"}}}}, r"\$regex is not one of"),
        ({"name": {"contains": "A", "any_of": ["Al"]}}, "contains has to be the only key"),
    ],
)
def test_an_unknown_pattern_is_refused_in_a_suite_and_in_a_file(arguments, message):
    with pytest.raises(lab.LabError, match=message):
        lab.Suite([case(arguments)], [FIND])
    Path("cases.json").write_text(json.dumps([{"prompt": "?", "expect_tool": "find", "expect_args": arguments}]))
    with pytest.raises(lab.LabError, match=rf"cases\.json.*{message}"):
        lab.suite("cases.json", [FIND])


def test_a_key_with_a_dollar_is_an_argument_if_it_is_declared_or_under_only():
    [expected] = lab.Suite([case({"$top": 3, "filter": {"$only": {"$gt": 1}}})], [FIND])
    assert accepts(expected, {"$top": 3, "filter": {"$gt": 1}})
    assert not accepts(expected, {"$top": 3, "filter": {"$gt": 2}})


def test_a_logged_call_holds_no_patterns():
    arguments = {"filter": {"age": {"$gt": 1, "$lt": 5}}}
    turns = [
        {"role": "user", "content": "?"},
        {"role": "assistant", "calls": [{"name": "find", "arguments": arguments}]},
    ]
    Path("log.jsonl").write_text(json.dumps({"messages": turns, "tools": [FIND]}))
    assert accepts(lab.suite("log.jsonl").cases[0], arguments)


def test_a_stored_trial_with_an_unknown_pattern_opens_and_is_not_scored():
    step = Step(request={}, calls=[lab.Call(name="find", arguments={"name": "Al"})])
    stored = case({"name": {"$regex": "^A"}})
    trial = Trial(setup=SETUP, stack=STACK, case=stored, repeat=0, seed=0, started="2027-03-09", steps=[step])
    Store("runs").append(trial)
    with pytest.warns(UserWarning, match=r"\$regex"):
        trials = lab.load("runs")
    assert trials.passed.isna().tolist() == [True]
    assert trials.trial[0].steps == (step,)


@pytest.mark.parametrize("wanted", ["José O’Brien", {"contains": "é o’b"}])
def test_quotes_and_the_encoding_of_accents_do_not_matter_in_an_argument(wanted):
    assert accepts(case({"name": wanted}), {"name": "Jose\u0301 O'Brien"})
    assert not accepts(case({"name": wanted}), {"name": "Jose O'Brien"})

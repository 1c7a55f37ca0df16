"""What the tests of the suites `agents` and `unseen` share."""

import json

import toolcall_lab as lab
from toolcall_lab.cases.matching import mentions, unmatched
from toolcall_lab.records import parameters_by_tool
from toolcall_lab.tools.execution import execute

CALL_KINDS = {"single", "choice", "parallel", "follow-up", "chain", "tool-error"}
NO_CALL_KINDS = {"no-tool", "missing-argument", "small-talk", "knowledge", "near-miss", "after-result"}


def gold_calls(steps):
    return [lab.Call(**made) for step in steps[:-1] for made in step]


def domain(case):
    return case.family.partition("-")[0]


def request(case):
    return [message.content for message in case.messages if message.role == "user"][-1]


def accepted(pattern):
    """Values that fit, with every alternative in at least one."""
    match pattern:
        case {"any_of": options}:
            return [value for option in options for value in accepted(option)]
        case {"contains": inner} | {"$loosely": inner} | {"$optional": inner} | {"$only": inner}:
            return accepted(inner)
        case dict():
            values = {name: accepted(inner) for name, inner in pattern.items()}
            first = {name: options[0] for name, options in values.items()}
            return [first] + [first | {name: value} for name, options in values.items() for value in options[1:]]
    return [pattern]


def spoilt(value, schema):
    """Copies with one value changed, or one optional argument invented."""
    if schema["type"] != "object":
        return [{"string": "zzz", "boolean": value is False, "array": ["zzz"]}.get(schema["type"], 987)]
    parts = schema["properties"].items()
    return [(value or {}) | {name: bad} for name, part in parts for bad in spoilt((value or {}).get(name), part)]


def assert_answers_are_only_in_results(suite, gold):
    for case in (case for case in suite if case.needs_call or case.kind == "after-result"):
        results = [execute(made, suite.tools).content for made in gold_calls(gold[case.family])]
        source = results or [turn.content for turn in case.history if turn.role == "tool"]
        elsewhere = [turn.content for turn in case.messages if case.needs_call or turn.role != "tool"]
        for group in case.expect_text:
            assert any(mentions(" ".join(source), text) for text in group), case.id
            assert not any(mentions(" ".join([*elsewhere, json.dumps(case.tools)]), text) for text in group), case.id


def assert_histories_hold_real_results(suite):
    for case in suite:
        results = [execute(made, suite.tools).content for turn in case.history for made in turn.calls]
        assert results == [turn.content for turn in case.history if turn.role == "tool"], case.id


def assert_no_spoilt_call_passes(suite, gold):
    for case in suite.one_per_family():
        calls, schemas = gold_calls(gold[case.family]), parameters_by_tool(case.tools)
        for number, made in enumerate(calls):
            for arguments in spoilt(made.arguments, schemas[made.name]):
                wrong = [*calls[:number], lab.Call(name=made.name, arguments=arguments), *calls[number + 1 :]]
                if not unmatched(case, wrong, coerce=False):
                    assert execute(wrong[number], suite.tools).error == "bad-arguments", (case.id, arguments)

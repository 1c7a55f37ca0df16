"""Say in words what a case expects, and which argument of a call missed that.

An expected argument may be a pattern, such as {"contains": "Oslo"}. It is spelt out: text that contains "Oslo".
"""

import json
from typing import Any

from toolcall_lab.cases.matching.calls import ANY_TOOL, fits, unmatched
from toolcall_lab.cases.matching.patterns import as_pattern, declared
from toolcall_lab.records import Call, Case, Json, Trial, parameters_by_tool

_ALTERNATIVES_SHOWN = 5


def expectation(case: Case) -> str:
    """Describe the calls and the reply that would pass, as in: no call, and a reply with 'hello' or 'hi'."""
    calls = "; ".join(_call_in_words(call, case) for call in case.expect_calls) or "no call"
    if case.forbid_tools:
        calls += f" (and never {' or '.join(case.forbid_tools)})"
    demands = []
    for alternatives in case.expect_text:
        quoted = [repr(text) for text in alternatives]
        demands.append(f"with {_one_of(quoted)}")
    demands += [f"without {text!r}" for text in case.forbid_text]
    if not demands:
        return calls
    return f"{calls}, and a reply {', and '.join(demands)}"


def wrong_arguments(trial: Trial) -> list[str]:
    """Give a sentence for each argument that kept an expected call from matching the nearest call made."""
    case = trial.case
    schemas = parameters_by_tool(case.tools)
    steps = trial.steps[:1] if case.calls_only else trial.steps
    made = [call for step in steps for call in step.calls]
    candidates = [call for call in made if _is_spare(call, made, case)] or made

    sentences = []
    for expected in unmatched(case, made, coerce=False):
        same_tool = [call for call in candidates if expected.name in (call.name, ANY_TOOL)]
        differences = [_differences(expected.arguments, call, schemas.get(call.name)) for call in same_tool]
        if differences:
            fewest = min(differences, key=len)
            sentences += fewest
    if sentences:
        return sentences
    # The calls were as expected, so only the tool can say what was wrong.
    return [result.content for result in trial.results if result.error == "bad-arguments"]


def _is_spare(call: Call, made: list[Call], case: Case) -> bool:
    """Say whether as many expected calls are met without this one."""
    others = [other for other in made if other is not call]
    return len(unmatched(case, others, coerce=False)) == len(unmatched(case, made, coerce=False))


def _differences(expected: Json, call: Call, schema: Any) -> list[str]:
    """Give a sentence for each way in which the call differs from the expected arguments."""
    sentences = []
    match as_pattern(expected, schema):
        case "$only", fields:
            expected = fields
            extra = [name for name in call.arguments if name not in fields]
            sentences += [f"{call.name} got {name}, which is not expected" for name in extra]
        case _, _:  # any other pattern covers the arguments as a whole
            return [f"{call.name} got {_json(call.arguments)}, not {_value_in_words(expected, schema)}"]

    for name, value in expected.items():
        if fits({name: value}, call.arguments, schema, coerce=False):
            continue
        described = _value_in_words(value, declared(schema, "properties").get(name))
        if name in call.arguments:
            sentences.append(f"{name} was {_json(call.arguments[name])}, not {described}")
        else:
            sentences.append(f"{name} was left out, and should be {described}")
    return sentences


def _call_in_words(call: Call, case: Case) -> str:
    name = "any tool" if call.name == ANY_TOOL else call.name
    schema = parameters_by_tool(case.tools).get(call.name)
    return f"{name} {_value_in_words(call.arguments, schema)}"


def _value_in_words(expected: Any, schema: Any) -> str:
    """Write an expected value as JSON, with each pattern in it spelt out."""
    match as_pattern(expected, schema):
        case "any_of", options:
            return _one_of([_value_in_words(option, schema) for option in options]) or "nothing"
        case "contains", text:
            return f"text that contains {_json(text)}"
        case "$optional", value:
            return f"{_value_in_words(value, schema)} (optional)"
        case _, value:  # the other patterns only say how closely to compare
            return _value_in_words(value, schema)
    if isinstance(expected, list):
        items = [_value_in_words(item, declared(schema, "items")) for item in expected]
        return f"[{', '.join(items)}]"
    if isinstance(expected, dict):
        properties = declared(schema, "properties")
        fields = []
        for name, value in expected.items():
            words = _value_in_words(value, properties.get(name))
            fields.append(f"{_json(name)}: {words}")
        return "{" + ", ".join(fields) + "}"
    return _json(expected)


def _one_of(alternatives: list[str]) -> str:
    shown = alternatives[:_ALTERNATIVES_SHOWN]
    if len(alternatives) > _ALTERNATIVES_SHOWN:
        shown.append("...")
    return " or ".join(shown)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

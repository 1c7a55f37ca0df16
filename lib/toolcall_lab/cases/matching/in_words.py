"""Say in words what a case expects, and which argument of a call missed that."""

import json
from collections.abc import Iterator
from typing import Any

from toolcall_lab.cases.matching.calls import ANY_TOOL, declared, is_pattern, unmatched
from toolcall_lab.records import Call, Case, Trial, parameters_by_tool

_ALTERNATIVES_SHOWN = 5


def expectation(case: Case) -> str:
    """The calls and the reply that would pass."""
    calls = "; ".join(_call_in_words(call, case) for call in case.expect_calls) or "no call"
    demands = [f"with {_one_of([repr(text) for text in group])}" for group in case.expect_text]
    demands += [f"without {text!r}" for text in case.forbid_text]
    if not demands:
        return calls
    return f"{calls}, and a reply {', and '.join(demands)}"


def wrong_arguments(trial: Trial) -> list[str]:
    """A sentence for each argument that kept an expected call from matching the nearest call made."""
    case = trial.case
    steps = trial.steps[:1] if case.calls_only else trial.steps
    made = [call for step in steps for call in step.calls]
    missed = unmatched(case, made, coerce=False)
    spare = [call for call in made if _is_spare(call, made, case)]
    sentences = []
    for wanted in missed:
        candidates = [call for call in spare or made if wanted.name in (call.name, ANY_TOOL)]
        differences = [list(_differences(wanted, call, case)) for call in candidates]
        if differences:
            sentences.extend(sorted(differences, key=len)[0])
    return sentences or [result.content for result in trial.results if result.error == "bad-arguments"]


def _is_spare(call: Call, made: list[Call], case: Case) -> bool:
    """Whether as many expected calls are met without this one."""
    others = [other for other in made if other is not call]
    return len(unmatched(case, others, coerce=False)) == len(unmatched(case, made, coerce=False))


def _differences(wanted: Call, call: Call, case: Case) -> Iterator[str]:
    schema = parameters_by_tool(case.tools).get(call.name)
    properties = declared(schema, "properties")
    patterns = wanted.arguments
    if is_pattern(patterns, properties) and "$only" not in patterns:
        yield f"{call.name} got {_json(call.arguments)}, not {_in_words(patterns, schema)}"
        return
    if is_pattern(patterns, properties):
        patterns = patterns["$only"]
        yield from (f"{call.name} got {name}, which is not expected" for name in call.arguments if name not in patterns)
    for name, pattern in patterns.items():
        only_this = case.model_copy(update={"expect_calls": (Call(name=call.name, arguments={name: pattern}),)})
        if not unmatched(only_this, [call], coerce=False):
            continue
        expected = _in_words(pattern, properties.get(name))
        if name in call.arguments:
            yield f"{name} was {_json(call.arguments[name])}, not {expected}"
        else:
            yield f"{name} was left out, and should be {expected}"


def _call_in_words(call: Call, case: Case) -> str:
    name = "any tool" if call.name == ANY_TOOL else call.name
    return f"{name} {_in_words(call.arguments, parameters_by_tool(case.tools).get(call.name))}"


def _in_words(wanted: Any, schema: Any) -> str:
    """An expected value as JSON, with each pattern in it spelt out."""
    if isinstance(wanted, list):
        return "[" + ", ".join(_in_words(item, declared(schema, "items")) for item in wanted) + "]"
    if not isinstance(wanted, dict):
        return _json(wanted)
    properties = declared(schema, "properties")
    if is_pattern(wanted, properties):
        [(pattern, inner)] = wanted.items()
        return _pattern_in_words(pattern, inner, schema)
    fields = [f"{_json(name)}: {_in_words(part, properties.get(name))}" for name, part in wanted.items()]
    return "{" + ", ".join(fields) + "}"


def _pattern_in_words(pattern: str, inner: Any, schema: Any) -> str:
    match pattern:
        case "any_of":
            return _one_of([_in_words(option, schema) for option in inner]) or "nothing"
        case "contains":
            return f"text that contains {_json(inner)}"
        case "$optional":
            return f"{_in_words(inner, schema)} (optional)"
    return _in_words(inner, schema)  # the other patterns only say how closely to compare


def _one_of(alternatives: list[str]) -> str:
    shown = alternatives[:_ALTERNATIVES_SHOWN]
    if len(alternatives) > len(shown):
        shown.append("...")
    return " or ".join(shown)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

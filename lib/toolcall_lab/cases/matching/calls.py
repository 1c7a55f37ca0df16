"""Pair the calls that were made with those expected. docs/scoring.md lists the patterns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from toolcall_lab.cases.matching.phrases import caseless
from toolcall_lab.errors import LabError
from toolcall_lab.parsing.schemas import branches, types_of
from toolcall_lab.records import Call, Case, Json, parameters_by_tool

ANY_TOOL = "*"
_PATTERNS: dict[str, tuple[Any, str]] = {
    "any_of": (list, "a list of alternatives"),
    "contains": (str | int | float, "text"),
    "$loosely": (str | int | float, "text"),
    "$integer": (int | dict, "a whole number"),
    "$optional": (object, "anything"),
    "$only": (dict, "an object"),
}
_NO_OBJECT = {"string", "integer", "number", "boolean", "array", "null"}


def unmatched(case: Case, calls: Sequence[Call], *, coerce: bool) -> list[Call]:
    """The expected calls left over after the best one-to-one pairing with those made."""
    owners: dict[int, Call] = {}
    schemas = parameters_by_tool(case.tools)

    def place(wanted: Call, tried: set[int]) -> bool:
        for index, call in enumerate(calls):
            if index in tried or wanted.name not in (call.name, ANY_TOOL):
                continue
            if _fits(wanted.arguments, call.arguments, schemas.get(call.name), coerce):
                tried.add(index)
                if index not in owners or place(owners[index], tried):
                    owners[index] = wanted
                    return True
        return False

    return [wanted for wanted in case.expect_calls if not place(wanted, set())]


def check_patterns(case: Case) -> None:
    schemas = parameters_by_tool(case.tools)
    for call in case.expect_calls:
        if problem := next(_problems(call.arguments, schemas.get(call.name)), None):
            raise LabError(f"Case {case.id} expects a call to {call.name} with a wrong pattern: {problem}.")


def _problems(wanted: Any, schema: Any) -> Iterator[str]:
    """Say what is wrong with the patterns in an expected value, at any depth."""
    if isinstance(wanted, list):
        for item in wanted:
            yield from _problems(item, declared(schema, "items"))
    elif isinstance(wanted, dict) and is_pattern(wanted, declared(schema, "properties")):
        [(name, operand)] = wanted.items()
        yield from _pattern_problems(name, operand, schema)
    elif isinstance(wanted, dict):
        yield from _false_patterns(wanted, schema)
        yield from _field_problems(wanted, schema)


def _pattern_problems(name: str, operand: Any, schema: Any) -> Iterator[str]:
    kind, description = _PATTERNS[name]
    if not isinstance(operand, kind):
        yield f"{name} takes {description}, not {operand!r}"
    elif name == "$only":  # its keys are the object's own, however they are spelt
        yield from _field_problems(operand, schema)
    elif name == "any_of":
        for option in operand:
            yield from _problems(option, schema)
    else:
        yield from _problems(operand, schema)


def _field_problems(fields: Json, schema: Any) -> Iterator[str]:
    properties = declared(schema, "properties")
    for name, value in fields.items():
        yield from _problems(value, properties.get(name))


def _false_patterns(wanted: Json, schema: Any) -> Iterator[str]:
    """Object to keys that are meant as a pattern, but would be compared as they stand and fail a right call."""
    types = types_of(schema)
    takes_no_object = bool(types) and types <= _NO_OBJECT
    properties = declared(schema, "properties")
    for key in wanted:
        if key in properties or not (takes_no_object or str(key).startswith("$")):
            continue
        if key in _PATTERNS:
            yield f"{key} has to be the only key of its object"
        else:
            remedy = f'If the tool takes that very key, write {{"$only": {{"{key}": ...}}}}'
            yield f"{key} is not one of {', '.join(_PATTERNS)}. {remedy}"


def is_pattern(wanted: Json, properties: Json) -> bool:
    """A key that the schema declares is an argument."""
    return len(wanted) == 1 and wanted.keys() <= _PATTERNS.keys() - properties.keys()


def _fits(wanted: Any, given: Any, schema: Any, coerce: bool) -> bool:
    if isinstance(wanted, dict):
        return _fits_pattern(wanted, given, schema, coerce)
    if isinstance(wanted, list):
        same_length, items = isinstance(given, list) and len(given) == len(wanted), declared(schema, "items")
        return same_length and all(_fits(*pair, items, coerce) for pair in zip(wanted, given, strict=True))
    if isinstance(given, str) and (coerce or isinstance(wanted, str)):
        spellings = {str(wanted), f"{wanted}.0", str(wanted).removesuffix(".0")} if coerce else {wanted}
        return caseless(given.strip()) in {caseless(spelling.strip()) for spelling in spellings}
    return wanted == given and isinstance(wanted, bool) == isinstance(given, bool)


def _fits_pattern(wanted: Json, given: Any, schema: Any, coerce: bool) -> bool:
    properties = declared(schema, "properties")
    match list(wanted.items()) if is_pattern(wanted, properties) else []:
        case [("any_of", options)]:
            return any(_fits(option, given, schema, coerce) for option in options)
        case [("contains", text)]:
            return isinstance(given, str) and caseless(str(text)) in caseless(given)
        case [("$loosely", text)]:
            return isinstance(given, str) and _squeezed(given) == _squeezed(str(text))
        case [("$integer", number)]:
            return (coerce or type(given) is int) and _fits(number, given, schema, coerce)
        case [("$optional", pattern)]:
            return _fits(pattern, given, schema, coerce)
        case [("$only", fields)]:
            if not (isinstance(given, dict) and given.keys() <= fields.keys()):
                return False
            wanted = fields
    return isinstance(given, dict) and all(
        _fits(part, given[name], properties.get(name), coerce)
        if name in given
        else isinstance(part, dict) and "$optional" in part
        for name, part in wanted.items()
    )


def declared(schema: Any, keyword: str) -> Json:
    """What the schema, or any of its alternatives, has under that keyword."""
    parts = [branch[keyword] for branch in branches(schema) if isinstance(branch.get(keyword), dict)]
    return {name: value for part in parts for name, value in part.items()}


def _squeezed(text: str) -> str:
    return re.sub(r"[-,./_*^ ]", "", text.casefold().replace('"', "'"))

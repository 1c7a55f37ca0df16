"""Pair the calls that were made with those expected. docs/scoring.md lists the patterns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from toolcall_lab.errors import LabError
from toolcall_lab.families.schemas import branches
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
    if isinstance(wanted, list):
        for item in wanted:
            yield from _problems(item, declared(schema, "items"))
    elif isinstance(wanted, dict):
        properties = declared(schema, "properties")
        for name, part in wanted.items():
            if not is_pattern(wanted, properties):
                yield from _problems(part, properties.get(name))
            elif not isinstance(part, _PATTERNS[name][0]):
                yield f"{name} takes {_PATTERNS[name][1]}, not {part!r}"
            else:
                for inner in part if name == "any_of" else [part]:
                    yield from _problems(inner, schema)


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
        return given.strip().casefold() in {spelling.strip().casefold() for spelling in spellings}
    return wanted == given and isinstance(wanted, bool) == isinstance(given, bool)


def _fits_pattern(wanted: Json, given: Any, schema: Any, coerce: bool) -> bool:
    properties = declared(schema, "properties")
    match list(wanted.items()) if is_pattern(wanted, properties) else []:
        case [("any_of", options)]:
            return any(_fits(option, given, schema, coerce) for option in options)
        case [("contains", text)]:
            return isinstance(given, str) and str(text).casefold() in given.casefold()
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

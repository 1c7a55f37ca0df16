"""Pair the calls that a model made with those that a case expects.

An expected argument is a literal value or a pattern, such as {"any_of": ["Oslo", "Bergen"]}. Arguments that are
not listed are free. With `coerce`, text may stand for another type, such as "8" for 8.
"""

import re
from collections.abc import Sequence
from typing import Any

from toolcall_lab.cases.matching.patterns import as_pattern, declared
from toolcall_lab.cases.matching.phrases import caseless
from toolcall_lab.records import Call, Case, Json, parameters_by_tool

ANY_TOOL = "*"  # as the name of an expected call


def unmatched(case: Case, calls: Sequence[Call], *, coerce: bool) -> list[Call]:
    """List the expected calls that are left over after the best one-to-one pairing with the calls made."""
    if not case.expect_calls or not calls:
        return list(case.expect_calls)
    schemas = parameters_by_tool(case.tools)
    partners: dict[int, Call] = {}  # the expected call that each made call is paired with, by the latter's index

    def find_partner(expected: Call, tried: set[int]) -> bool:
        """Pair the expected call with one that fits, even a taken one if its partner can move to another."""
        for index, call in enumerate(calls):
            if index in tried or expected.name not in (call.name, ANY_TOOL):
                continue
            if fits(expected.arguments, call.arguments, schemas.get(call.name), coerce):
                tried.add(index)
                if index not in partners or find_partner(partners[index], tried):
                    partners[index] = expected
                    return True
        return False

    return [expected for expected in case.expect_calls if not find_partner(expected, set())]


def fits(expected: Any, given: Any, schema: Any, coerce: bool) -> bool:
    """Say whether a value that the model gave is the expected one. `schema` is the tool's schema for that value."""
    match as_pattern(expected, schema):
        case "any_of", options:
            return any(fits(option, given, schema, coerce) for option in options)
        case "contains", text:
            return isinstance(given, str) and caseless(str(text)) in caseless(given)
        case "$loosely", text:
            return isinstance(given, str) and _without_punctuation(given) == _without_punctuation(str(text))
        case "$integer", number:
            return (coerce or type(given) is int) and fits(number, given, schema, coerce)
        case "$optional", value:
            return fits(value, given, schema, coerce)
        case "$only", fields:
            return _fields_fit(fields, given, schema, coerce) and given.keys() <= fields.keys()
    if isinstance(expected, dict):
        return _fields_fit(expected, given, schema, coerce)
    if isinstance(expected, list):
        return _items_fit(expected, given, declared(schema, "items"), coerce)
    return _literal_fits(expected, given, coerce)


def _fields_fit(expected: Json, given: Any, schema: Any, coerce: bool) -> bool:
    """Say whether the given object has each expected field that is not optional, and each with a fitting value."""
    if not isinstance(given, dict):
        return False
    properties = declared(schema, "properties")
    for name, value in expected.items():
        is_optional = isinstance(value, dict) and "$optional" in value
        if name not in given and not is_optional:
            return False
        if name in given and not fits(value, given[name], properties.get(name), coerce):
            return False
    return True


def _items_fit(expected: list[Any], given: Any, item_schema: Json, coerce: bool) -> bool:
    if not isinstance(given, list) or len(given) != len(expected):
        return False
    return all(fits(item, given[index], item_schema, coerce) for index, item in enumerate(expected))


def _literal_fits(expected: Any, given: Any, coerce: bool) -> bool:
    """Compare two plain values. Text ignores capitals and the spaces around it."""
    if isinstance(given, str) and coerce:
        spellings = [str(expected), f"{expected}.0", str(expected).removesuffix(".0")]
        return any(_is_same_text(spelling, given) for spelling in spellings)
    if isinstance(given, str) and isinstance(expected, str):
        return _is_same_text(expected, given)
    if isinstance(expected, bool) != isinstance(given, bool):  # Python takes True for 1
        return False
    return expected == given


def _is_same_text(first: str, second: str) -> bool:
    return caseless(first.strip()) == caseless(second.strip())


def _without_punctuation(text: str) -> str:
    return re.sub(r"[-,./_*^ ]", "", text.casefold().replace('"', "'"))

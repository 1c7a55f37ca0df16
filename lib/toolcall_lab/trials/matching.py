"""Pair the calls that were made with those expected. docs/scoring.md lists the patterns."""

import re
from collections.abc import Sequence
from typing import Any

from toolcall_lab.records import Call, Json

ANY_TOOL = "*"


def unmatched(expected: Sequence[Call], calls: Sequence[Call], *, coerce: bool) -> list[Call]:
    """The expected calls left over after the best one-to-one pairing with those made."""
    owners: dict[int, Call] = {}

    def place(wanted: Call, tried: set[int]) -> bool:
        for index, call in enumerate(calls):
            if index in tried or wanted.name not in (call.name, ANY_TOOL):
                continue
            if _fits(wanted.arguments, call.arguments, coerce):
                tried.add(index)
                if index not in owners or place(owners[index], tried):
                    owners[index] = wanted
                    return True
        return False

    return [wanted for wanted in expected if not place(wanted, set())]


def _fits(wanted: Any, given: Any, coerce: bool) -> bool:
    if isinstance(wanted, dict):
        return _fits_pattern(wanted, given, coerce)
    if isinstance(wanted, list):
        same_length = isinstance(given, list) and len(given) == len(wanted)
        return same_length and all(_fits(*pair, coerce) for pair in zip(wanted, given, strict=True))
    if isinstance(given, str) and (coerce or isinstance(wanted, str)):
        spellings = {str(wanted), f"{wanted}.0", str(wanted).removesuffix(".0")} if coerce else {wanted}
        return given.strip().casefold() in {spelling.strip().casefold() for spelling in spellings}
    return wanted == given and isinstance(wanted, bool) == isinstance(given, bool)


def _fits_pattern(wanted: Json, given: Any, coerce: bool) -> bool:
    match list(wanted.items()):
        case [("any_of", options)]:
            return any(_fits(option, given, coerce) for option in options)
        case [("contains", text)]:
            return isinstance(given, str) and str(text).casefold() in given.casefold()
        case [("$loosely", text)]:
            return isinstance(given, str) and _squeezed(given) == _squeezed(str(text))
        case [("$integer", number)]:
            return (coerce or type(given) is int) and _fits(number, given, coerce)
        case [("$optional", pattern)]:
            return _fits(pattern, given, coerce)
        case [("$only", fields)]:
            return isinstance(given, dict) and given.keys() <= fields.keys() and _has_fields(fields, given, coerce)
    return isinstance(given, dict) and _has_fields(wanted, given, coerce)


def _has_fields(fields: Json, given: Json, coerce: bool) -> bool:
    return all(
        _fits(wanted, given[name], coerce) if name in given else isinstance(wanted, dict) and "$optional" in wanted
        for name, wanted in fields.items()
    )


def _squeezed(text: str) -> str:
    return re.sub(r"[-,./_*^ ]", "", text.casefold().replace('"', "'"))

"""Reads a user's JSON, refuses a key that is given twice, and tells on which line an object opens."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable
from json.decoder import JSONObject  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path
from typing import Any

from toolcall_lab.errors import LabError


class RepeatedKey(ValueError):
    """A JSON object gives one key twice. Python's own reader would silently keep the last value."""


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Returns the pairs of a JSON object as a dict, and refuses a key that is given twice."""
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise RepeatedKey(f"`{name}` is given twice")
        fields[name] = value
    return fields


def parse_json(text: str, place: object, decoder: json.JSONDecoder | None = None) -> Any:
    """Returns the value of a user's JSON text. An error names `place`, which says where the text came from."""
    decoder = decoder or json.JSONDecoder(object_pairs_hook=without_repeats)
    try:
        return decoder.decode(text)
    except LabError:
        raise
    except RepeatedKey as error:
        raise LabError(f"{place}: {error}.") from None
    except (ValueError, RecursionError) as error:
        raise LabError(f"{place} is not JSON: {error}.") from None


def parse_json_with_lines(text: str, path: Path) -> tuple[Any, Callable[[Any], int]]:
    """Returns the value, and a function that gives the line on which one of its objects opens."""
    line_breaks = [found.start() for found in re.finditer("\n", text)]
    object_starts: dict[int, int] = {}  # the position of each object in the text, by its id

    def line_at(position: int) -> int:
        return bisect_left(line_breaks, position) + 1

    def line_of(value: Any) -> int:
        return line_at(object_starts.get(id(value), 0))

    def parse_object(text_and_start: tuple[str, int], *rest: Any) -> Any:
        start = text_and_start[1]
        try:
            value, end = JSONObject(text_and_start, *rest)
        except RepeatedKey as error:
            raise LabError(f"{path}, line {line_at(start)}: {error}.") from None
        object_starts[id(value)] = start
        return value, end

    decoder: Any = json.JSONDecoder(object_pairs_hook=without_repeats)
    decoder.parse_object = parse_object
    decoder.scan_once = py_make_scanner(decoder)  # the C scanner takes no hook that is told a position
    return parse_json(text, path, decoder), line_of

"""The limit on what a schema's `$ref`s may stand for."""

from contextlib import suppress
from itertools import count
from typing import Any
from urllib.parse import unquote

from toolcall_lab.errors import LabError

MAX_SCHEMA_VALUES, MAX_SCHEMA_DEPTH = 50_000, 100
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")  # keywords that do not step into the arguments


def check_references(schema: Any, name: str) -> None:
    """LangChain spells each `$ref` out until it meets it again, which a few lines can make last for ever."""
    values = count(1)

    def visit(part: Any, depth: int, opened: tuple[str, ...], in_place: tuple[str, ...]) -> None:
        if next(values) > MAX_SCHEMA_VALUES or depth > MAX_SCHEMA_DEPTH:
            limits = f"{MAX_SCHEMA_VALUES:,} values or {MAX_SCHEMA_DEPTH} levels"
            raise LabError(f"With each $ref spelt out, the schema of {name} passes the limit of {limits}.")
        for key, inner in part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ():
            if key == "$ref" and isinstance(inner, str):
                if inner in in_place:
                    raise LabError(f"In the schema of {name}, the $ref {inner} leads only back to itself.")
                if inner not in opened:
                    visit(_referent(schema, inner, name), depth + 1, (*opened, inner), (*in_place, inner))
            elif key != "$defs":
                visit(inner, depth + 1, opened, in_place if key in _SAME_VALUE or isinstance(key, int) else ())

    visit(schema, 0, (), ())


def _referent(schema: Any, reference: str, name: str) -> Any:
    head, *steps = unquote(reference).split("/")
    with suppress(LookupError, TypeError, ValueError):
        for step in steps:
            schema = schema[int(step) if isinstance(schema, list) else step.replace("~1", "/").replace("~0", "~")]
        if head == "#":
            return schema
    raise LabError(f"The $ref {reference} is not within the schema of {name}. Put what it means under $defs.")

"""Refuses a tool's JSON schema whose `$ref`s lead nowhere, lead in a circle, or stand for too much."""

from contextlib import suppress
from itertools import count
from typing import Any
from urllib.parse import unquote

from toolcall_lab.errors import LabError

MAX_SCHEMA_VALUES = 50_000
MAX_SCHEMA_DEPTH = 100
# These keywords say more about the same value. Others, such as `properties`, step into a part of it.
_SAME_VALUE_KEYWORDS = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")


def check_references(schema: Any, name: str) -> None:
    """Raises if the schema of the tool `name` cannot be spelt out.

    LangChain spells each `$ref` out until it meets it again, which a few lines can make last for ever.
    """
    visits = count(1)

    def visit(part: Any, depth: int, followed: set[str], followed_for_this_value: set[str]) -> None:
        if next(visits) > MAX_SCHEMA_VALUES or depth > MAX_SCHEMA_DEPTH:
            raise LabError(
                f"With each $ref spelt out, the schema of {name} passes the limit of "
                f"{MAX_SCHEMA_VALUES:,} values or {MAX_SCHEMA_DEPTH} levels."
            )
        if isinstance(part, list):
            for item in part:
                visit(item, depth + 1, followed, followed_for_this_value)
        if not isinstance(part, dict):
            return
        for key, inner in part.items():
            if key == "$ref" and isinstance(inner, str):
                if inner in followed_for_this_value:
                    raise LabError(f"In the schema of {name}, the $ref {inner} leads only back to itself.")
                if inner not in followed:
                    target = _look_up(inner, schema, name)
                    visit(target, depth + 1, followed | {inner}, followed_for_this_value | {inner})
            elif key in _SAME_VALUE_KEYWORDS:
                visit(inner, depth + 1, followed, followed_for_this_value)
            elif key != "$defs":
                visit(inner, depth + 1, followed, set())

    visit(schema, 0, set(), set())


def _look_up(reference: str, schema: Any, name: str) -> Any:
    """Returns the part of the schema that a reference such as `#/$defs/Address` points to."""
    document, *steps = unquote(reference).split("/")
    if document == "#":
        with suppress(LookupError, TypeError, ValueError):
            part = schema
            for step in steps:
                if isinstance(part, list):
                    part = part[int(step)]
                else:
                    part = part[step.replace("~1", "/").replace("~0", "~")]  # the escapes of a JSON pointer
            return part
    raise LabError(f"The $ref {reference} is not within the schema of {name}. Put what it means under $defs.")

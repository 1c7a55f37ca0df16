"""What a tool's schema declares, and the types that it gives to values written as text."""

import math
from contextlib import suppress
from typing import Any

from toolcall_lab.parsing.literals import Unreadable, read_json, read_literal
from toolcall_lab.records import Json

Tools = dict[str, Json] | None  # parameters by name; None where the offer is not known
_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_KINDS = dict.fromkeys(["anyOf", "oneOf", "allOf", "enum"], (list, tuple)) | {
    "properties": (dict,),
    "type": (str, list),
}


def branches(schema: Any) -> list[Json]:
    """Its alternatives at any depth, and last the schema itself. A keyword of the wrong kind says nothing."""
    if not isinstance(schema, dict):
        return []
    schema = {keyword: value for keyword, value in schema.items() if isinstance(value, _KINDS.get(keyword, object))}
    unions = [branch for union in ("anyOf", "oneOf", "allOf") for branch in schema.get(union) or []]
    return [*(each for branch in unions for each in branches(branch)), schema]


def part_of(schema: Any, key: str) -> Json:
    """The schema of an object's property, or of an array's item."""
    parts = [
        (branch.get("properties") or {}).get(key, branch.get("items") or branch.get("additionalProperties"))
        for branch in branches(schema)
    ]
    return {"anyOf": parts} if any(isinstance(part, dict) for part in parts) else {}


def types_of(schema: Any) -> set[str]:
    types: set[str] = set()
    for branch in branches(schema):
        named = branch.get("type") or []
        types.update([named] if isinstance(named, str) else map(str, named), ["null"] * bool(branch.get("nullable")))
        values = [branch["const"]] if "const" in branch else branch.get("enum") or []
        types.update(_TYPES.get(type(value), "string") for value in values)
    return types | {"integer"} if "number" in types else types


def typed(text: str, schema: Any, is_text: bool = False) -> Any:
    """The value that text in a tag stands for. What does not fit the schema stays text, for the tool to refuse."""
    types, bare = types_of(schema), text.strip()
    if types == {"string"} or (is_text and (not types or "string" in types)):
        return text
    if bare.lower() in _WORDS and (bare != "none" or "string" not in (types or {"string"})):
        value: Any = _WORDS[bare.lower()]
    else:
        value = text
        with suppress(Unreadable):
            value = read_literal(bare) if bare.startswith(("[", "{")) else read_json(bare)
    if not bare and types & {"array", "object"} and "string" not in types:
        return [] if "array" in types else {}
    is_usable = not isinstance(value, str) and (not isinstance(value, float) or math.isfinite(value))
    return value if is_usable and ("string" not in types or _TYPES[type(value)] in types) else text

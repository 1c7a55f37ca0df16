"""What the JSON schemas of the offered tools say about a call: which tool a name means, and which type a value has."""

import math
from typing import Any

from toolcall_lab.parsing.literals import Unreadable, read_json, read_literal
from toolcall_lab.records import Json

Tools = dict[str, Json] | None  # the schema of each offered tool's parameters, by name; None if the offer is not known

_TYPE_NAMES = {type(None): "null", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
JSON_TYPES = {"string", *_TYPE_NAMES.values()}
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_UNIONS = ("anyOf", "oneOf", "allOf")
# What a keyword's value has to be. A user's schema may be wrong, and a keyword with another kind of value is ignored.
_KINDS = {"properties": dict, "type": str | list, **dict.fromkeys([*_UNIONS, "enum"], list | tuple)}


def offered_name(name: str, tools: Tools) -> str:
    """Drop the module or the method that models add to a tool's name: `default_api.f` and `f.call` both give `f`."""
    for form in (name, name.removesuffix(".call"), name.partition(".")[2], name.rpartition(".")[2]):
        if tools and form in tools:
            return form
    return name.removeprefix("default_api.")


def branches(schema: Any) -> list[Json]:
    """List a schema's alternatives at any depth, and last the schema itself. `{"anyOf": [A, B]}` gives A, B and it."""
    if not isinstance(schema, dict):
        return []
    schema = {keyword: value for keyword, value in schema.items() if isinstance(value, _KINDS.get(keyword, object))}
    alternatives = []
    for union in _UNIONS:
        for alternative in schema.get(union, ()):
            alternatives += branches(alternative)
    return [*alternatives, schema]


def part_of(schema: Any, key: str) -> Json:
    """Find the schema of an object's property, or of an array's item. It is empty if none is declared."""
    parts = []
    for branch in branches(schema):
        default = branch.get("items") or branch.get("additionalProperties")
        parts.append(branch.get("properties", {}).get(key, default))
    if any(isinstance(part, dict) for part in parts):
        return {"anyOf": parts}
    return {}


def types_of(schema: Any) -> set[str]:
    """Name the JSON types that a schema allows: `{"enum": [1, "a"]}` gives {"integer", "string"}."""
    types: set[str] = set()
    for branch in branches(schema):
        named = branch.get("type") or []
        types.update([named] if isinstance(named, str) else map(str, named))
        if branch.get("nullable"):
            types.add("null")
        values = [branch["const"]] if "const" in branch else branch.get("enum", ())
        types.update(_TYPE_NAMES.get(type(value), "string") for value in values)
    if "number" in types:
        types.add("integer")
    return types


def typed_value(text: str, schema: Any, *, is_text: bool = False) -> Any:
    """Find the value that the text inside a tag stands for: "7" is 7 for an integer, but "7" for a string.

    Text that cannot be read stays text, for the tool to refuse. `is_text` says that the model marked it as a string.
    """
    types = types_of(schema)
    bare = text.strip()
    may_be_string = not types or "string" in types
    if types == {"string"} or (may_be_string and (is_text or bare == "none")):
        return text
    if not bare and not may_be_string:
        if "array" in types:
            return []
        if "object" in types:
            return {}
    try:
        value = _read_value(bare)
    except Unreadable:
        return text
    if isinstance(value, str) or (isinstance(value, float) and not math.isfinite(value)):
        return text
    if "string" in types and _TYPE_NAMES[type(value)] not in types:
        return text
    return value


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith(("[", "{")):
        return read_literal(text)
    return read_json(text)

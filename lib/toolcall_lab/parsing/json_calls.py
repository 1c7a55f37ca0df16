"""Calls that are one JSON object, and what tells them from other JSON."""

import json
import re
from typing import Any

from toolcall_lab.parsing.literals import Unreadable, read_json
from toolcall_lab.records import Call

# Signs that unreadable JSON was meant as a call: its keys, or a start that breaks off before them.
_CALL_KEYS = re.compile(r"""[{,\s]["']?(?:parameters|arguments)["']?\s*+:|["']function["']\s*+[:,]""")
_CALL_OPENING = re.compile(
    r"""[\[\s]*+\{\s*+["'](?:(?:parameters|arguments)["']\s*+:\s*+\{|type["']\s*+:\s*+["']function"""
    r"""|name["'][\s:]*+(?:["'][^"']*+["']?[\s,]*+(?:["'](?:(?:par|arg)\w*+["']?|[pa]?[ar]?)\s*+)?)?\Z)"""
)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def unmarked_json_calls(source: str) -> list[Call]:
    try:
        items = listed(read_json(source))
    except Unreadable:
        has_call_keys = re.search(r"\bname\b", source) and _CALL_KEYS.search(source)
        has_schema_keys = '"description"' in source and '"properties"' in source
        if (has_call_keys or _CALL_OPENING.match(source)) and not has_schema_keys:
            raise
        return []
    return [json_call(item) for item in items] if any(map(_resembles_json_call, items)) else []


def _unwrap(item: Any) -> Any:
    return item["function"] if isinstance(item, dict) and isinstance(item.get("function"), dict) else item


def _is_schema(body: dict[str, Any]) -> bool:
    parameters = body.get("parameters", {"type": "object"})
    if "description" not in body or "arguments" in body or not isinstance(parameters, dict):
        return False
    return "properties" in parameters or parameters.get("type") in ("object", "dict")


def _resembles_json_call(item: Any) -> bool:
    if not isinstance(body := _unwrap(item), dict) or _is_schema(body):
        return False
    if body.keys() & {"parameters", "arguments"}:
        return bool(body.keys() & {"name", "function"})
    return "name" in body and (body is not item or item.get("type") == "function")


def json_call(item: Any) -> Call:
    if not isinstance(body := _unwrap(item), dict):
        raise Unreadable('A call must be a JSON object with "name" and "arguments".')
    if _is_schema(body):
        raise Unreadable("This is the tool's definition. A call gives its name and the argument values.")
    keys = body.keys() & {"parameters", "arguments"}
    if len(keys) > 1 or (not keys and body.keys() - {"name", "type", "id"}):
        raise Unreadable('A call needs a "name", and its arguments under "arguments" or "parameters".')
    arguments = body[keys.pop()] if keys else {}
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        arguments = read_json(arguments)
    return checked_call(body.get("name"), arguments)


def checked_call(name: Any, arguments: Any) -> Call:
    if not isinstance(name, str) or not name.strip():
        raise Unreadable("The call does not name a tool.")
    if not isinstance(arguments, dict):
        raise Unreadable("The arguments of a call must be a JSON object.")
    try:
        json.dumps([name, arguments], allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise Unreadable("The call holds NaN, an infinite number or invalid Unicode.") from None
    return Call(name=name, arguments=arguments)

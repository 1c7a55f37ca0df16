"""Read calls that are written in JSON, such as `{"name": "f", "arguments": {"a": 1}}`, and tell them from other JSON.

A marker is the text with which a model announces a call, such as `<tool_call>`.
"""

import json
import re
from typing import Any

from toolcall_lab.parsing.cursor import Cursor
from toolcall_lab.parsing.literals import NAME, Unreadable, read_json
from toolcall_lab.records import Call, Json

_ARGUMENT_KEYS = {"parameters", "arguments"}
# Between a marker and its JSON may stand a code fence, and the tool's name as Mistral writes it: f[CALL_ID]a1[ARGS].
_AFTER_MARKER = rf"\s*+(?:```\w*+\s*+)?(?:(?P<name>{NAME})(?:\[CALL_ID\]\w*+)?\[ARGS\]\s*+)?"
# A key of a call, in JSON that may be broken: `, arguments:` or `"function":`.
_CALL_KEY = re.compile(r"""[{,\s]["']?(?:parameters|arguments)["']?\s*+:|["']function["']\s*+[:,]""")
_CALL_OPENING = re.compile(
    r"""
    [\[\s]*+ \{ \s*+ ["']
    (?: (?:parameters|arguments) ["'] \s*+ : \s*+ \{               # {"arguments": {
      | type ["'] \s*+ : \s*+ ["']function                         # {"type": "function
      | name ["'] [\s:]*+                                          # {"name":
        (?: ["'] [^"']*+ ["']? [\s,]*+                             #   perhaps "f",
            (?: ["'] (?: (?:par|arg)\w*+["']? | [pa]?[ar]? ) \s*+ )?  #   perhaps the start of "arguments"
        )? \Z                                                      #   and there the text breaks off
    )
    """,
    re.VERBOSE,
)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def checked_call(name: Any, arguments: Any) -> Call:
    """Make a call from what was read in any syntax. Raise `Unreadable` if it could not be run or stored."""
    if not isinstance(name, str) or not name.strip():
        raise Unreadable("The call does not name a tool.")
    if not isinstance(arguments, dict):
        raise Unreadable("The arguments of a call must be a JSON object.")
    try:
        json.dumps([name, arguments], allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise Unreadable("The call holds NaN, an infinite number or invalid Unicode.") from None
    return Call(name=name, arguments=arguments)


def read_marked_json(cursor: Cursor) -> list[Call] | None:
    """Read the JSON after a marker: one call, several, or a list. Return None if no JSON follows."""
    opening = cursor.take(_AFTER_MARKER)
    if not opening or not cursor.peek(r"[{[]"):
        return None
    calls: list[Call] = []
    while True:
        value = read_json(cursor.take_bracketed())
        if opening["name"]:
            value = {"name": opening["name"], "arguments": value}
        calls += map(_as_call, as_list(value))
        cursor.refuse_stray_bracket()
        if opening["name"] or not cursor.take(r"[\s;,]*+(?=\{)"):
            return calls


def read_unmarked_json(source: str) -> list[Call]:
    """Read JSON that no marker announced. It holds calls only if it has the shape of one.

    `{"name": "f", "parameters": {}}` gives a call, `{"name": "Ada", "age": 36}` gives none,
    and `{"name": "f", "argu` raises `Unreadable`.
    """
    try:
        items = as_list(read_json(source))
    except Unreadable:
        if _is_broken_call(source):
            raise
        return []
    if any(_resembles_call(item) for item in items):
        return [_as_call(item) for item in items]
    return []


def _is_broken_call(source: str) -> bool:
    """Tell whether text that is not valid JSON was meant as a call."""
    if '"description"' in source and '"properties"' in source:  # it is a tool's definition
        return False
    if re.search(r"\bname\b", source) and _CALL_KEY.search(source):
        return True
    return bool(_CALL_OPENING.match(source))


def _unwrap(item: Any) -> Any:
    """Take a call out of OpenAI's wrapper, `{"function": {...}}`, if it is in one."""
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        return item["function"]
    return item


def _is_definition(body: Json) -> bool:
    """Tell whether an object is a tool's definition, which models sometimes copy from the prompt."""
    parameters = body.get("parameters", {"type": "object"})
    if "description" not in body or "arguments" in body or not isinstance(parameters, dict):
        return False
    return "properties" in parameters or parameters.get("type") in ("object", "dict")


def _resembles_call(item: Any) -> bool:
    body = _unwrap(item)
    if not isinstance(body, dict) or _is_definition(body):
        return False
    if body.keys() & _ARGUMENT_KEYS:
        return "name" in body or "function" in body
    # A name alone could be any data, unless the object says that it is a function.
    is_function = body is not item or item.get("type") == "function"
    return is_function and "name" in body


def _as_call(item: Any) -> Call:
    body = _unwrap(item)
    if not isinstance(body, dict):
        raise Unreadable('A call must be a JSON object with "name" and "arguments".')
    if _is_definition(body):
        raise Unreadable("This is the tool's definition. A call gives its name and the argument values.")
    if body.keys() <= {"name", "type", "id"}:
        return checked_call(body.get("name"), {})
    keys = body.keys() & _ARGUMENT_KEYS
    if len(keys) != 1:
        raise Unreadable('A call needs a "name", and its arguments under "arguments" or "parameters".')
    arguments = body[keys.pop()]
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):  # JSON in a string, as OpenAI sends it
        arguments = read_json(arguments)
    return checked_call(body.get("name"), arguments)

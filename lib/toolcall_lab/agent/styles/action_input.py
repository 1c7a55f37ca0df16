"""Turn the plain text of ReAct's Action Input into arguments."""

import re
from collections.abc import Sequence
from decimal import Decimal

from toolcall_lab.records import Call, Json, parameters_by_tool
from toolcall_lab.tools.arguments import coerce

QUOTED = r""""(?:\\.|""|[^"\\])*"|'(?:\\.|''|[^'\\])*'"""
LEADING_FIELD = re.compile(rf"\s*+({QUOTED}|[^,]*+)\s*+(?:,|\Z)", re.DOTALL)


def bind_text_input(call: Call, schemas: Sequence[Json]) -> Call:
    """Turn text ReAct's loosely spelt name and {"input": text} into a call that the tool accepts."""
    tools = parameters_by_tool(schemas)
    alike = [name for name in tools if _loose(name) == _loose(call.name)]
    name = alike[0] if len(alike) == 1 else call.name
    unbound, text = Call(name=name, arguments=call.arguments), call.arguments.get("input")
    if name not in tools or len(call.arguments) != 1 or not isinstance(text, str):
        return unbound
    schema = tools[name]
    names, required = list(schema.get("properties", {})), schema.get("required", [])
    if "input" in names:
        fields = {"input": _unquote(_unlabelled(text, "input"))}
    elif len(names) == 1 or len(required) == 1:
        only = (required or names)[0]
        fields = {only: _unquote(_unlabelled(text, only))}
    else:
        # Models often put one pair of quotes around the whole record.
        is_wrapped = len(required) > 1 and re.fullmatch(QUOTED, text.strip(), re.DOTALL)
        fields = _read_record(_unquote(text) if is_wrapped else text, names)
    # A record holds only JSON, so a number too long for a float stays text until it is executed.
    typed = {key: fields[key] if isinstance(v, Decimal) else v for key, v in coerce(fields, schema).items()}
    return unbound if isinstance(typed.get("input"), str) else Call(name=name, arguments=typed)


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _read_record(text: str, names: list[str]) -> dict[str, str]:
    """Comma-separated fields by name. The csv module could not keep the last one verbatim."""
    fields = {}
    for name in names:
        text = _unlabelled(text, name)
        leading = LEADING_FIELD.match(text) if name != names[-1] else None
        field, text = (leading[1], text[leading.end() :]) if leading else (text, "")
        if field.strip():
            fields[name] = _unquote(field)
    return fields


def _unlabelled(text: str, name: str) -> str:
    return re.sub(rf"\A\s*{re.escape(name)}\s*[:=]", "", text, flags=re.IGNORECASE)


def _unquote(text: str) -> str:
    text = text.strip()
    quote, inner = text[:1], text[1:-1]
    if len(text) < 2 or quote not in "\"'" or text[-1] != quote:
        return text
    if re.fullmatch(QUOTED, text, re.DOTALL):
        return re.sub(rf"[\\{quote}]{quote}", quote, inner)
    # In `"a" or "b"` the outer quotes are not a pair.
    return text if re.match(rf"[^{quote}]*{quote}[\s,]", inner) else inner

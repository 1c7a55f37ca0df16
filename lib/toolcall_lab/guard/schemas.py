"""What the guard reads from a tool's declaration."""

import json
import re
from typing import Any

from langchain_core.utils.json_schema import dereference_refs

from toolcall_lab.guard.parts import Json
from toolcall_lab.guard.words import in_words, stems

_LOOKUP = re.compile(r"(get|read|list|find|search|look|check(?!s? (in|out)\b)|fetch|show|retrieve)s?\b", re.I)


def about(function: Json) -> str:
    return (function.get("description") or in_words(function["name"])).strip().rstrip(".")


def described(function: Json) -> str:
    return in_words(f"{function['name']} {about(function)}")


def vocabulary(function: Json) -> set[str]:
    return stems(f"{heading(function)} {about(function)}")


def is_lookup(function: Json) -> bool:
    return any(map(_LOOKUP.match, [about(function), in_words(function["name"])]))


def required_by(function: Json) -> set[str]:
    return set(parameters_of(function).get("required") or ())


def source_of(argument: str, offered: dict[str, Json]) -> str | None:
    """A look-up whose description names this value, and which does not take it."""
    for name, function in offered.items() if len(argument) > 2 else ():
        is_named = all(
            re.search(rf"\b{re.escape(word)}s?\b", described(function)) for word in in_words(argument).split()
        )
        if is_named and is_lookup(function) and argument not in parameters_of(function).get("properties", ()):
            return name
    return None


def parameters_of(function: Json) -> Json:
    return dereference_refs(function.get("parameters") or {})


def heading(function: Json) -> str:
    return f"{function['name']}({_signature(parameters_of(function))})"


def _signature(schema: Json) -> str:
    """Shorter than the JSON schema."""

    def shape(part: Any) -> str:
        part = part if isinstance(part, dict) else {}
        if part.get("properties"):
            return f"{{{_signature(part)}}}"
        kinds = [json.dumps(each, ensure_ascii=False) for each in part.get("enum", ())]
        kinds = kinds or list(map(shape, part.get("anyOf") or part.get("oneOf") or ()))
        kind = "|".join(kinds) or (f"[{shape(part['items'])}]" if "items" in part else part.get("type", "any"))
        return f"{kind} ({part['description']})" if part.get("description") else str(kind)

    fields = (schema.get("properties") or {}).items()
    return ", ".join(f"{name}{'?' * (name not in schema.get('required', ()))}: {shape(part)}" for name, part in fields)


def arguments_schema(function: Json) -> Json:
    return {"type": "object", "properties": {}, "additionalProperties": False} | _for_grammar(parameters_of(function))


def _for_grammar(schema: Any) -> Json:
    """Only the shape. A server refuses many a pattern, and a limit would turn a wrong value into a plausible one."""
    if not isinstance(schema, dict):
        return {}
    kept = {name: schema[name] for name in ("type", "enum", "const", "required") if name in schema}
    if isinstance(schema.get("properties"), dict) and schema["properties"]:
        kept["properties"] = {name: _for_grammar(part) for name, part in schema["properties"].items()}
        for name in kept["properties"].keys() & set(schema.get("required") or ()):  # for a value that nobody gave
            kept["properties"][name] = {"anyOf": [kept["properties"][name], {"type": "null"}]}
    if schema.get("additionalProperties") not in (None, False):  # or the model could not write those arguments
        kept["additionalProperties"] = _for_grammar(schema["additionalProperties"]) or True
    if "items" in schema:
        kept["items"] = _for_grammar(schema["items"])
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        kept |= {} if "properties" in kept else {"anyOf": list(map(_for_grammar, alternatives))}
    return kept

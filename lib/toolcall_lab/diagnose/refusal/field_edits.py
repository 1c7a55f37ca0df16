"""The edits to a refused request's tools and other fields. Each function yields one for every place that it fits."""

import json
from collections.abc import Iterator
from typing import Any

from toolcall_lab.diagnose.refusal.edits import REMOVE, Edit, Place, start_of
from toolcall_lab.records import Json

_NEEDED_IN_A_REQUEST = ("model", "messages", "tools", "stream", "stream_options", "options")
_NEEDED_IN_A_SCHEMA = ("type", "properties", "items", "$defs", "definitions")
_MAPS_OF_SCHEMAS = ("properties", "$defs", "definitions")


def _functions(request: Json) -> Iterator[tuple[Place, Json]]:
    for index, tool in enumerate(request.get("tools") or []):
        if isinstance(tool.get("function"), dict):
            yield ("tools", index, "function"), tool["function"]


def _schemas(schema: Any, place: Place, path: str) -> Iterator[tuple[Place, Json, str]]:
    """Yield every schema within this one, with its place and its dotted path. The innermost come first."""
    if not isinstance(schema, dict):
        return
    for keyword, value in schema.items():
        if keyword in _MAPS_OF_SCHEMAS and isinstance(value, dict):
            for name, inner in value.items():
                yield from _schemas(inner, (*place, keyword, name), f"{path}.{name}")
        elif keyword in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from _schemas(inner, (*place, keyword, index), path)
        elif keyword == "items":
            yield from _schemas(value, (*place, keyword), f"{path}[]")
    yield place, schema, path


def incomplete_tools(request: Json) -> Iterator[Edit]:
    """Drop a second tool of one name, and fill in what a tool or an array lacks."""
    names = set()
    for place, function in _functions(request):
        tool = str(function.get("name"))
        if tool in names:
            yield Edit(f"the second tool that is named {tool}", {place[:2]: REMOVE})
        names.add(tool)
        for field, value in {"description": "A tool.", "parameters": {"type": "object", "properties": {}}}.items():
            if not function.get(field):
                yield Edit(f"the lack of `{field}` in the tool {tool}", {(*place, field): value})
        for inner_place, schema, path in _schemas(function.get("parameters"), (*place, "parameters"), tool):
            if schema.get("type") == "array" and "items" not in schema:
                yield Edit(f"the lack of `items` at {path}", {(*inner_place, "items"): {"type": "string"}})
            if schema.get("type") == "object" and "properties" not in schema:
                yield Edit(f"the lack of `properties` at {path}", {(*inner_place, "properties"): {}})


def keywords(request: Json) -> Iterator[Edit]:
    for function_place, function in _functions(request):
        tool = function.get("name")
        for place, schema, path in _schemas(function.get("parameters"), (*function_place, "parameters"), str(tool)):
            for keyword, value in schema.items():
                shown = start_of(json.dumps(value, ensure_ascii=False), 80)
                part = f"the keyword `{keyword}` ({shown}) at {path}"
                if keyword == "type" and isinstance(value, list) and value:
                    yield Edit(part, {(*place, keyword): value[0]})
                elif keyword not in _NEEDED_IN_A_SCHEMA:
                    yield Edit(part, {(*place, keyword): REMOVE})
        for field in function.keys() - {"name", "parameters"}:
            yield Edit(f"the field `{field}` of the tool {tool}", {(*function_place, field): REMOVE})


def parameters_and_names(request: Json) -> Iterator[Edit]:
    for number, (place, function) in enumerate(_functions(request)):
        tool = function.get("name")
        yield Edit(f"the name of the tool {tool!r}", {(*place, "name"): f"tool{number}"})
        parameters = function.get("parameters")
        properties = parameters.get("properties") if isinstance(parameters, dict) else None
        for name in properties or {}:
            plain = {(*place, "parameters", "properties", name): {"type": "string"}}
            yield Edit(f"the schema of the parameter {tool}.{name}", plain)


def whole_tools(request: Json) -> Iterator[Edit]:
    for index, tool in enumerate(request.get("tools") or []):
        function = tool.get("function", tool)
        name = function.get("name", index + 1)
        yield Edit(f"the tool {name}", {("tools", index): REMOVE})


def fields(request: Json) -> Iterator[Edit]:
    """Remove each optional field. No value is shown, since a client may put a key under any name."""
    for name in request:
        if name not in _NEEDED_IN_A_REQUEST:
            yield Edit(f"the field `{name}`", {(name,): REMOVE})
    for name in request.get("options") or {}:
        yield Edit(f"the option `{name}`", {("options", name): REMOVE})
    if "tools" in request and not request["tools"]:
        yield Edit("the empty list of `tools`", {("tools",): REMOVE})
    if "stream_options" in request:
        yield Edit("the field `stream_options`", {("stream_options",): REMOVE})
    if request.get("stream"):
        yield Edit("streaming", {("stream",): False, ("stream_options",): REMOVE})

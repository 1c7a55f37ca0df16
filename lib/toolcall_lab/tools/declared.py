"""Declared tools: a name and a schema in OpenAI's, Anthropic's or MCP's form, with no code behind them."""

import json
import re
import warnings
from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.schema_references import check_references
from toolcall_lab.tools.schemas import check_schema

STAND_IN_RESULT = "Done."  # what the model reads from a schema that has no canned result
_KNOWN_KEYS = {"type", "name", "description", "parameters", "strict", "result"}
_DATED_TYPE = re.compile(r"_20\d{6}$")  # of Anthropic's own tools, such as web_search_20250305


class DeclaredTool(BaseTool):
    """A tool that is offered exactly as it was written, and gives the same canned result to every call."""

    declared: Json
    result: Any = None

    def _run(self, /, **arguments: Any) -> Any:
        return STAND_IN_RESULT if self.result is None else self.result


def declared_tool(entry: Json, *, check: bool = True) -> DeclaredTool:
    """Make a tool from its JSON, which may hold a canned "result". `check=False` skips the slow check of its schema."""
    function = _function_in(entry)
    if not isinstance(function, dict) or not isinstance(function.get("name"), str) or not function["name"].strip():
        raise LabError(f'A tool needs a "name", and this one has none: {json.dumps(entry, default=str)[:100]}')
    name = function["name"]
    if unknown := function.keys() - _KNOWN_KEYS:
        raise LabError(f'Tool {name} has the unknown key "{min(unknown)}". Its schema goes under "parameters".')

    parameters = function.get("parameters") or {"type": "object", "properties": {}}
    if check:
        check_references(parameters, name)
        check_schema(parameters, f"Tool {name} has an invalid schema")
        if not isinstance(parameters, dict) or parameters.keys().isdisjoint({"type", "properties"}):
            raise LabError(f'Give the parameters of {name} as {{"type": "object", "properties": {{...}}}}.')

    shown = {key: value for key, value in function.items() if key not in ("type", "result")}
    shown["parameters"] = parameters
    return DeclaredTool(
        name=name,
        description=str(function.get("description") or ""),
        args_schema={"properties": {}, **parameters},
        declared={"type": "function", "function": shown},
        result=entry.get("result", function.get("result")),
    )


def _function_in(entry: Json) -> Any:
    """Return the tool as the object that OpenAI's form holds under "function"."""
    for key in ("inputSchema", "input_schema"):  # MCP's and Anthropic's
        if key in entry:
            # Their other keys, such as annotations and cache_control, are for the client and never reach a model.
            return {"name": entry.get("name"), "description": entry.get("description") or "", "parameters": entry[key]}
    return entry.get("function", entry)


def declared_tools(entries: Any, place_of: Callable[[Any], str]) -> list[DeclaredTool]:
    """Make the tools of a list in a user's file. `place_of` says where an entry stands, for error messages."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise LabError(f"{place_of(entries)}: give a list of tools, in OpenAI's, Anthropic's or MCP's form.")
    tools: dict[str, DeclaredTool] = {}
    for entry in entries:
        if _DATED_TYPE.search(str(entry.get("type"))) and "input_schema" not in entry:
            warnings.warn(f"The tool {entry['type']} has no schema to offer, so it is left out.", stacklevel=2)
            continue
        try:
            tool = declared_tool(entry)
        except (LabError, RecursionError) as error:
            raise LabError(f"{place_of(entry)}: {error}") from None
        if tool.name in tools:
            raise LabError(f"{place_of(entry)}: More than one tool is named {tool.name}.")
        tools[tool.name] = tool
    return list(tools.values())

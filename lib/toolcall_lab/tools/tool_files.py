"""Tools that a user keeps in a file: JSON in OpenAI's, Anthropic's or MCP's form, or Python."""

import inspect
import json
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.json_reader import parse_json_with_lines
from toolcall_lab.records import Json
from toolcall_lab.schema_references import check_references
from toolcall_lab.tools.execution import check_schema
from toolcall_lab.tools.python_files import MODULE_NAME, run_python

STAND_IN_RESULT = "Done."  # what the model reads from a schema that has no canned result


class DeclaredTool(BaseTool):
    """A schema with no code behind it. It is offered exactly as it was written."""

    declared: Json
    result: Any = None

    def _run(self, /, **arguments: Any) -> Any:
        return STAND_IN_RESULT if self.result is None else self.result


def declared_tool(entry: Json, *, check: bool = True) -> DeclaredTool:
    """From OpenAI's form, its inner object, or MCP's or Anthropic's form. Each may hold a canned "result"."""
    function = entry.get("function", entry)
    if key := next((key for key in ("inputSchema", "input_schema") if key in entry), None):
        # Their other keys, such as annotations and cache_control, are for the client and never reach a model.
        function = {"name": entry.get("name"), "description": entry.get("description") or "", "parameters": entry[key]}
    if not isinstance(function, dict) or not isinstance(name := function.get("name"), str) or not name.strip():
        raise LabError(f'A tool needs a "name", and this one has none: {json.dumps(entry, default=str)[:100]}')
    if unknown := function.keys() - {"type", "name", "description", "parameters", "strict", "result"}:
        raise LabError(f'Tool {name} has the unknown key "{min(unknown)}". Its schema goes under "parameters".')
    parameters = function.get("parameters") or {"type": "object", "properties": {}}
    if check:
        check_references(parameters, name)
        check_schema(parameters, f"Tool {name} has an invalid schema")
        if not (isinstance(parameters, dict) and parameters.keys() & {"type", "properties"}):
            raise LabError(f'Give the parameters of {name} as {{"type": "object", "properties": {{...}}}}.')
    shown = {key: value for key, value in function.items() if key not in ("type", "result")}
    return DeclaredTool(
        name=name,
        description=str(function.get("description") or ""),
        args_schema={"properties": {}, **parameters},
        declared={"type": "function", "function": shown | {"parameters": parameters}},
        result=entry.get("result", function.get("result")),
    )


def read_tools_file(path: Path, is_marked: Callable[[Any], bool]) -> list[Any]:
    """What the file offers, for `as_tools`."""
    if path.suffix.lower() not in (".json", ".py"):
        raise LabError(f"A tools file ends in .json or .py, and {path} does not.")
    text = read_text(path)
    entries = _python_entries(path, is_marked) if path.suffix.lower() == ".py" else _json_entries(path, text)
    if not entries:
        raise LabError(f"{path} defines no tools.")
    return entries


def declared_tools(entries: Any, place_of: Callable[[Any], str]) -> list[DeclaredTool]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise LabError(f"{place_of(entries)}: give a list of tools, in OpenAI's, Anthropic's or MCP's form.")
    tools: dict[str, DeclaredTool] = {}
    for entry in entries:
        # Anthropic's own tools, such as its web search, have only a dated type.
        if re.search(r"_20\d{6}$", str(entry.get("type"))) and "input_schema" not in entry:
            warnings.warn(f"The tool {entry['type']} has no schema to offer, so it is left out.", stacklevel=2)
            continue
        try:
            tool = declared_tool(entry)
        except (LabError, RecursionError) as error:
            raise LabError(f"{place_of(entry)}: {error}") from None
        if tools.setdefault(tool.name, tool) is not tool:
            raise LabError(f"{place_of(entry)}: More than one tool is named {tool.name}.")
    return list(tools.values())


def _json_entries(path: Path, text: str) -> list[DeclaredTool]:
    listing, line_of = parse_json_with_lines(text, path)
    match listing:
        case {"jsonrpc": _, "error": error} if error:
            raise LabError(f"{path}, line {line_of(error)} holds the server's error, not its tools: {error!s:.200}")
        case {"result": {"tools": _} as reply} if listing.keys().isdisjoint({"name", "function"}):
            listing = reply
    if isinstance(listing, dict):  # an MCP result, a whole request, or a single tool
        if listing.get("nextCursor"):
            warnings.warn(f"{path} has a nextCursor, so its server has more tools than these.", stacklevel=2)
        listing = listing.get("tools", [listing])
    return declared_tools(listing, lambda entry: f"{path}, line {line_of(entry)}")


def _python_entries(path: Path, is_marked: Callable[[Any], bool]) -> list[Any]:
    """Its `tools` list; or else what it marks as tools; or else its public functions."""
    names = run_python(path)
    if isinstance(listed := names.get("tools", names.get("TOOLS")), list | tuple):
        return list(listed)
    public = [member for name, member in names.items() if not name.startswith("_")]
    defined = [member for member in public if callable(member) and getattr(member, "__module__", "") == MODULE_NAME]
    marked = [member for member in public if isinstance(member, BaseTool)] + list(filter(is_marked, defined))
    return marked or list(filter(inspect.isfunction, defined))

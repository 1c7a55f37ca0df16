"""Read the tools that a user keeps in a file: as schemas in JSON or YAML, as a list of MCP servers, or as Python."""

import inspect
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.json_reader import parse_json_with_lines
from toolcall_lab.files.yaml_values import parse_yaml_as_json
from toolcall_lab.tools.declared import DeclaredTool, declared_tools
from toolcall_lab.tools.marking import MARK, marked_members
from toolcall_lab.tools.mcp_servers import servers_in, tools_of_servers
from toolcall_lab.tools.python_files import MODULE_NAME, run_python

_OTHER_FORMS = {  # by the key that gives each away
    "openapi": "an OpenAPI description",
    "swagger": "an OpenAPI description",
    "functionDeclarations": "in Gemini's form",
    "function_declarations": "in Gemini's form",
    "spec": "in the form of Home Assistant's Extended OpenAI Conversation",
    "toolSpec": "in the form of Bedrock's Converse API",
}


def read_tools_file(path: Path) -> list[Any]:
    """List what the file offers as tools, in any of the forms that `toolcall_lab.tools.making.as_tools` takes."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".yaml", ".yml", ".py"):
        raise LabError(f"A tools file ends in .json, .yaml or .py, and {path} does not.")
    text = read_text(path)  # for a Python file, this only checks that it can be read and is not too large
    if suffix == ".py":
        items = _run_and_collect(path)
    elif suffix == ".json":
        listing, line_of = parse_json_with_lines(text, path)
        items = _listed_tools(listing, path, lambda part: f"{path}, line {line_of(part)}")
    else:
        items = _listed_tools(parse_yaml_as_json(text, path), path, lambda part: str(path))
    if not items:
        raise LabError(f"{path} defines no tools.")
    return items


def _listed_tools(listing: Any, path: Path, place_of: Callable[[Any], str]) -> list[DeclaredTool]:
    """Read a list of tools, a single tool, a whole request, MCP servers, or such a server's answer to `tools/list`."""
    if servers := servers_in(listing):
        return declared_tools(tools_of_servers(servers, path), lambda part: str(path))
    match listing:
        case {"jsonrpc": _, "error": error} if error:
            raise LabError(f"{place_of(error)} holds the server's error, not its tools: {error!s:.200}")
        # Unwrap a JSON-RPC reply. An object with a name is a tool instead, and `result` is its made-up output.
        case {"result": {"tools": _}} if listing.keys().isdisjoint({"name", "function"}):
            listing = listing["result"]
    if isinstance(listing, dict):
        if listing.get("nextCursor"):
            warnings.warn(f"{path} has a nextCursor, so its server has more tools than these.", stacklevel=2)
        listing = listing.get("tools", [listing])  # with no such key, it is a single tool
    _refuse_other_forms(listing, path)
    return declared_tools(listing, place_of)


def _refuse_other_forms(entries: Any, path: Path) -> None:
    first = entries[0] if isinstance(entries, list) and entries else None
    for key, form in _OTHER_FORMS.items():
        if isinstance(first, dict) and key in first:
            raise LabError(f"{path} is {form}, which the kit does not read. List the tools in OpenAI's form.")


def _run_and_collect(path: Path) -> list[Any]:
    """Run the file. Return its `tools` list; or else what it decorates with `@tool`; or else its public functions."""
    namespace = run_python(path)
    listed = namespace.get("tools", namespace.get("TOOLS"))
    if isinstance(listed, list | tuple):
        return list(listed)
    public = [member for name, member in namespace.items() if not name.startswith("_")]
    not_imported = [member for member in public if getattr(member, "__module__", "") == MODULE_NAME]
    defined = [member for member in not_imported if callable(member)]
    tools = [member for member in public if isinstance(member, BaseTool)]
    tools += [member for member in defined if hasattr(member, MARK) or marked_members(member)]
    return tools or [member for member in defined if inspect.isfunction(member)]

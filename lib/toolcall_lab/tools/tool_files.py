"""Read the tools that a user keeps in a file: JSON in OpenAI's, Anthropic's or MCP's form, or Python."""

import inspect
import warnings
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.json_reader import parse_json_with_lines
from toolcall_lab.tools.declared import DeclaredTool, declared_tools
from toolcall_lab.tools.marking import MARK, marked_members
from toolcall_lab.tools.python_files import MODULE_NAME, run_python


def read_tools_file(path: Path) -> list[Any]:
    """List what the file offers as tools, in any of the forms that `toolcall_lab.tools.making.as_tools` takes."""
    suffix = path.suffix.lower()
    if suffix not in (".json", ".py"):
        raise LabError(f"A tools file ends in .json or .py, and {path} does not.")
    text = read_text(path)  # for a Python file, this only checks that it can be read and is not too large
    if suffix == ".py":
        items = _run_and_collect(path)
    else:
        items = _read_json(path, text)
    if not items:
        raise LabError(f"{path} defines no tools.")
    return items


def _read_json(path: Path, text: str) -> list[DeclaredTool]:
    """Read a list of tools, a single tool, a whole request, or an MCP server's answer to `tools/list`."""
    listing, line_of = parse_json_with_lines(text, path)

    def file_and_line(part: Any) -> str:
        return f"{path}, line {line_of(part)}"

    match listing:
        case {"jsonrpc": _, "error": error} if error:
            raise LabError(f"{file_and_line(error)} holds the server's error, not its tools: {error!s:.200}")
        # Unwrap a JSON-RPC reply. An object with a name is a tool instead, and `result` is its made-up output.
        case {"result": {"tools": _}} if listing.keys().isdisjoint({"name", "function"}):
            listing = listing["result"]
    if isinstance(listing, dict):
        if listing.get("nextCursor"):
            warnings.warn(f"{path} has a nextCursor, so its server has more tools than these.", stacklevel=2)
        listing = listing.get("tools", [listing])  # with no such key, it is a single tool
    return declared_tools(listing, file_and_line)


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

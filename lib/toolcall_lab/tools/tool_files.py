"""Tools that a user keeps in a file: JSON in OpenAI's, Anthropic's or MCP's form, or Python."""

import inspect
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.json_reader import parse_json_with_lines
from toolcall_lab.tools.declared import DeclaredTool, declared_tools
from toolcall_lab.tools.python_files import MODULE_NAME, run_python


def read_tools_file(path: Path, is_marked: Callable[[Any], bool]) -> list[Any]:
    """What the file offers, for `as_tools`."""
    if path.suffix.lower() not in (".json", ".py"):
        raise LabError(f"A tools file ends in .json or .py, and {path} does not.")
    text = read_text(path)
    entries = _python_entries(path, is_marked) if path.suffix.lower() == ".py" else _json_entries(path, text)
    if not entries:
        raise LabError(f"{path} defines no tools.")
    return entries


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

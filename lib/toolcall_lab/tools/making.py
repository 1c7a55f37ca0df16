"""Turn whatever a user gives as tools into LangChain tools.

That may be functions, callable objects, JSON schemas, files, or providers. A provider is a class, an instance or a
module with members that are marked with `@tool`.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.schema_references import check_references
from toolcall_lab.tools.declared import DeclaredTool, declared_tool
from toolcall_lab.tools.docstrings import read_docstring
from toolcall_lab.tools.function_tool import FunctionTool, arguments_model, schema_from_model
from toolcall_lab.tools.marking import MARK, marked_members
from toolcall_lab.tools.parameters import named_parameters, schema_from_specification, specified_parameters
from toolcall_lab.tools.tool_files import read_tools_file


def as_tools(items: Any) -> list[BaseTool]:
    """Make tools from one item or any mix of them: LangChain tools, callables, providers, schemas and files."""
    if isinstance(items, BaseTool | str | dict) or not isinstance(items, Iterable):
        items = [items]
    tools: list[BaseTool] = []
    for item in items:
        if isinstance(item, BaseTool):
            tools.append(item)
        elif isinstance(item, dict):
            tools.append(declared_tool(item))
        elif isinstance(item, str | Path):
            tools.extend(_tools_in_file(Path(item).expanduser()))
        elif callable(item) and not isinstance(item, type) and not marked_members(item):
            tools.append(make_tool(item))
        else:
            tools.extend(collect_tools(item))

    for name, count in Counter(tool.name for tool in tools).items():
        if count > 1:
            raise LabError(f"More than one tool is named {name}. Rename one with make_tool(name=).")
    return tools


def make_tool(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    description: str | None = None,
    parameters: Json | None = None,
) -> BaseTool:
    """Make a tool from a typed function, method or callable object.

    `parameters` is shown to the model in place of the function's signature. It is a JSON Schema object, or
    {"name": {"type": ..., "required": True, ...}, ...}.
    """
    original = function.func if isinstance(function, partial) else function
    mark = getattr(original, MARK, {})
    summary, parameter_descriptions = read_docstring(original)
    name = name or mark.get("name") or _name_of(original)
    description = description or mark.get("description") or summary
    if name == "<lambda>":
        raise LabError("A lambda has no name to show the model. Pass name= to make_tool.")
    if not description:
        raise LabError(f"Tool {name} has no description. Give it a docstring, or pass description=.")

    try:
        if parameters is None:
            model = arguments_model(named_parameters(function), parameter_descriptions)
            schema = schema_from_model(model)
        else:
            schema = schema_from_specification(parameters)
            model = arguments_model(specified_parameters(function, schema), parameter_descriptions)
        check_references(schema, name)
        tool = FunctionTool(
            name=name, description=description, args_schema=schema, function=function, arguments_model=model
        )
        schema_of(tool)  # so that a schema which LangChain cannot convert fails now, not in the middle of a run
    except (LookupError, NameError, RuntimeError, TypeError, ValueError) as error:
        raise LabError(f"Cannot register tool {name}: {error}") from error
    return tool


def collect_tools(provider: Any) -> list[BaseTool]:
    """Make a tool of each method marked with @tool, in definition order. A class is instantiated with no arguments."""
    name = _name_of(provider)
    marks = marked_members(provider)
    if not marks:
        raise LabError(f"{name} has no tools. Mark its methods with @tool, or pass a function or a BaseTool.")
    if isinstance(provider, type):
        try:
            provider = provider()
        except TypeError as error:
            raise LabError(f"Cannot create {name} with no arguments ({error}). Pass an instance.") from error
    return [make_tool(getattr(provider, attribute), **mark) for attribute, mark in marks.items()]


def _name_of(item: Any) -> str:
    return getattr(item, "__name__", type(item).__name__)


def _tools_in_file(path: Path) -> list[BaseTool]:
    items = read_tools_file(path)
    try:
        return as_tools(items)
    except LabError as error:
        raise LabError(f"{path}: {error}") from None


def is_users_code(tool: BaseTool) -> bool:
    """Tell whether calling the tool runs code that did not come with the kit."""
    if isinstance(tool, FunctionTool):
        module = getattr(tool.function, "__module__", None) or ""
        return not module.startswith("toolcall_lab.")
    return not isinstance(tool, DeclaredTool)


def schema_of(tool: BaseTool) -> Json:
    """Return a tool's OpenAI-style schema, as ChatOllama.bind_tools derives it."""
    if isinstance(tool, DeclaredTool):
        return tool.declared
    return convert_to_openai_tool(tool)

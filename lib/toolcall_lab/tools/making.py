"""Turn functions, callable objects, specifications and provider objects into langchain-core tools."""

import asyncio
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from decimal import Decimal
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, overload

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.schema_references import check_references
from toolcall_lab.tools.arguments import checked_arguments
from toolcall_lab.tools.declared import DeclaredTool, declared_tool
from toolcall_lab.tools.schemas import check_schema, parameters_of
from toolcall_lab.tools.tool_files import read_tools_file

Function = TypeVar("Function", bound=Callable[..., Any])
MARK = "_toolcall_lab_tool"
NUMERIC = ("integer", "number", "string")
FITTING_TYPES = {str: ("string",), int: NUMERIC, float: NUMERIC, Decimal: NUMERIC, list: ("array",)}


class FunctionTool(BaseTool):
    """Unlike StructuredTool, it reserves no parameter names and enforces a JSON Schema."""

    function: Callable[..., Any]  # LangGraph would expect a field named `func` to be a plain function
    # Fields are numbered and aliased, because pydantic reserves names such as `json` and `schema`.
    arguments_model: type[BaseModel]
    keywords: dict[str, str]  # field -> the name under which the function takes it

    def _parse_input(self, tool_input: str | Json, tool_call_id: str | None) -> Json:
        given = dict(zip(self.args, [tool_input], strict=False)) if isinstance(tool_input, str) else tool_input
        parsed = self.arguments_model.model_validate(checked_arguments(given, parameters_of(self)))
        typed = {keyword: getattr(parsed, field) for field, keyword in self.keywords.items()}
        merged = {**(parsed.model_extra or {}), **typed}
        return {"arguments": {name: value for name, value in merged.items() if value is not Parameter.empty}}

    def _call(self, arguments: Json) -> Any:
        parameters = inspect.signature(self.function).parameters.values()
        leading = [arguments.pop(p.name, p.default) for p in parameters if p.kind is p.POSITIONAL_ONLY]
        return self.function(*leading, **arguments)

    def _run(self, arguments: Json) -> Any:
        result = self._call(arguments)
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    async def _arun(self, arguments: Json) -> Any:
        result = await asyncio.to_thread(self._call, arguments)
        return await result if inspect.iscoroutine(result) else result


class _Slot(NamedTuple):
    """Like inspect.Parameter, but for **kwargs the name need not be an identifier."""

    name: str
    annotation: Any = Any
    default: Any = Field(default=Parameter.empty)  # when left out, it is not passed


class _PlainDecimals(GenerateJsonSchema):
    def decimal_schema(self, schema: Any) -> Json:
        # The Ollama client drops the usual anyOf. multipleOf is left to pydantic, which checks it exactly.
        bounds = {key: float(schema[key]) for key in ("ge", "gt", "le", "lt") if key in schema}
        return self.float_schema({"type": "float", **bounds})  # type: ignore[typeddict-item]


def make_tool(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    description: str | None = None,
    parameters: Json | None = None,
) -> BaseTool:
    """A tool from a typed function, method or callable object, or from an explicit specification.

    `parameters` is a JSON Schema object, or {"name": {"type": ..., "required": True, ...}, ...}.
    """
    source = function.func if isinstance(function, partial) else function
    marked = getattr(source, MARK, {})
    summary, notes = _read_docstring(source)
    name = name or marked.get("name") or getattr(source, "__name__", type(source).__name__)
    description = description or marked.get("description") or summary
    if name == "<lambda>":
        raise LabError("A lambda has no name to show the model. Pass name= to make_tool.")
    if not description:
        raise LabError(f"Tool {name} has no description. Give it a docstring, or pass description=.")
    try:
        signature = inspect.signature(function, eval_str=True).parameters.values()
        plain = [p for p in signature if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        named = {p.name: _Slot(p.name, p.annotation, p.default) for p in plain}
        schema = None if parameters is None else _full_schema(parameters)
        if schema is not None:
            named = _fit(schema, named, takes_any=any(p.kind is p.VAR_KEYWORD for p in signature))
        fields = {f"field_{i}": _field(shown, p, notes) for i, (shown, p) in enumerate(named.items())}
        model = create_model("Arguments", __config__=ConfigDict(extra="allow"), **fields)
        if schema is None:
            schema = model.model_json_schema(schema_generator=_PlainDecimals)
            del schema["additionalProperties"]
        keywords = {field: p.name for field, p in zip(fields, named.values(), strict=True)}
        made = FunctionTool(
            name=name,
            description=description,
            args_schema=schema,
            function=function,
            arguments_model=model,
            keywords=keywords,
        )
        check_references(schema, name)
        schema_of(made)  # so that a dangling $ref fails now, not in the middle of a run
    except (LookupError, NameError, RuntimeError, TypeError, ValueError) as error:
        raise LabError(f"Cannot register tool {name}: {error}") from error
    return made


def _read_docstring(source: Any) -> tuple[str, dict[str, str]]:
    """The text before the first Google-style section, and the entries under Args."""
    call = type(source).__call__ if callable(source) else None
    texts = [inspect.getdoc(source), inspect.cleandoc(call.__doc__ or "") if inspect.isfunction(call) else ""]
    # A dataclass with no docstring is given its signature as one.
    docs = [text for text in texts if text and not text.startswith(f"{type(source).__name__}(")] or [""]
    summary = re.split(r"(?m)^(?:Args|Returns|Raises|Examples?):", docs[0])[0].strip()
    section = "".join(re.findall(r"(?m)^Args:\n((?:[ \t].*\n?|\n)*)", "\n".join(docs)))
    entries = re.findall(r"(?m)^(\w+)(?: \(.*?\))?:(.*(?:\n[ \t].*)*)", textwrap.dedent(section))
    return summary, {name: " ".join(text.split()) for name, text in entries}


def _field(shown: str, parameter: _Slot, notes: Mapping[str, str]) -> Any:
    annotation = Any if parameter.annotation is Parameter.empty else parameter.annotation
    extras = getattr(annotation, "__metadata__", ())
    texts = [extra.description if isinstance(extra, FieldInfo) else extra for extra in extras]
    description = next((text for text in texts if isinstance(text, str)), notes.get(shown))
    default = ... if parameter.default is Parameter.empty else parameter.default
    return Annotated[annotation, Field(alias=shown, description=description)], default


def _full_schema(parameters: Json) -> Json:
    schema = deepcopy(parameters)
    if not isinstance(schema, dict) or schema.get("type") != "object":
        if not isinstance(schema, dict) or not all(isinstance(entry, dict) for entry in schema.values()):
            raise LabError('give parameters as {"type": "object", ...} or {"name": {"type": ...}, ...}.')
        schema = {name: dict(entry) for name, entry in schema.items()}  # parameters may share one entry
        # A list under "required" belongs to a nested object, and stays.
        flags = {name: e.pop("required") for name, e in schema.items() if isinstance(e.get("required"), bool)}
        schema = {"type": "object", "properties": schema, "required": [name for name in flags if flags[name]]}
    check_schema(schema, "invalid specification")
    if undefined := set(schema.get("required", ())) - set(schema.setdefault("properties", {})):
        raise LabError(f"{min(undefined)} is required but not described. Add it to the properties.")
    return schema


def _fit(schema: Json, named: Mapping[str, _Slot], *, takes_any: bool) -> dict[str, _Slot]:
    """The function's parameter for each name in the specification."""
    unused, fitted = dict(named), {}
    for shown, entry in schema["properties"].items():
        entry = entry if isinstance(entry, dict) else {}
        parameter = unused.pop(shown, None) or unused.pop(shown.replace("-", "_"), None)
        if parameter is None and not takes_any:
            raise LabError(f"the function has no parameter for {shown}. Add one, or take **kwargs.")
        slot, kind = parameter or _Slot(shown), entry.get("type")
        fitting = FITTING_TYPES.get(slot.annotation) if isinstance(slot.annotation, type) else None
        if fitting and isinstance(kind, str) and kind not in fitting:
            raise LabError(f"{shown} is specified as {kind} but annotated as {slot.annotation.__name__}.")
        if entry.get("default") is not None:
            slot = slot._replace(default=Field(default=entry["default"], validate_default=True))
        if slot.default is Parameter.empty and shown not in schema.get("required", ()):
            raise LabError(f"{shown} is optional but has no default. Give it one, or mark it required.")
        fitted[shown] = slot
    if missing := [name for name, parameter in unused.items() if parameter.default is Parameter.empty]:
        raise LabError(f"the function needs {', '.join(missing)}. Add that to the specification.")
    if schema.get("additionalProperties") and not takes_any:
        raise LabError("the specification allows additional properties, so the function needs **kwargs.")
    return fitted


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(*, name: str | None = None, description: str | None = None) -> Callable[[Function], Function]: ...
def tool(function: Any = None, /, *, name: str | None = None, description: str | None = None) -> Any:
    """Mark a function or method as a tool. It stays an ordinary callable."""
    if function is None:
        return partial(tool, name=name, description=description)
    if isinstance(function, str):
        raise LabError(f"Give the tool's name by keyword: @tool(name={function!r}).")
    setattr(getattr(function, "__func__", function), MARK, {"name": name, "description": description})
    return function


def _marked_members(provider: Any) -> dict[str, Json]:
    """Marks by attribute name, base classes first. Nothing is read through a descriptor."""
    owner = provider if isinstance(provider, type) else type(provider)
    marks = {}
    for namespace in [provider] if inspect.ismodule(provider) else reversed(owner.__mro__):
        for attribute, member in vars(namespace).items():
            function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
            if mark := inspect.getattr_static(function, MARK, None):
                marks[attribute] = mark
            elif not callable(function):  # a subclass withdraws a tool by setting it to None
                marks.pop(attribute, None)
    return marks


def collect_tools(provider: Any) -> list[BaseTool]:
    """The methods marked with @tool, in definition order. A class is instantiated with no arguments."""
    label = getattr(provider, "__name__", type(provider).__name__)
    if not (marks := _marked_members(provider)):
        raise LabError(f"{label} has no tools. Mark its methods with @tool, or pass a function or a BaseTool.")
    if isinstance(provider, type):
        try:
            provider = provider()
        except TypeError as error:
            raise LabError(f"Cannot create {label} with no arguments ({error}). Pass an instance.") from error
    return [make_tool(getattr(provider, attribute), **mark) for attribute, mark in marks.items()]


def _from_file(path: Path) -> list[BaseTool]:
    entries = read_tools_file(path, is_marked=lambda member: hasattr(member, MARK) or bool(_marked_members(member)))
    try:
        return as_tools(entries)
    except LabError as error:
        raise LabError(f"{path}: {error}") from None


def as_tools(items: Any) -> list[BaseTool]:
    """Tools from any mix of BaseTools, callables, providers, OpenAI-style schemas and files."""
    tools: list[BaseTool] = []
    for item in [items] if isinstance(items, BaseTool | str | dict) or not isinstance(items, Iterable) else items:
        if isinstance(item, BaseTool):
            tools.append(item)
        elif isinstance(item, dict):
            tools.append(declared_tool(item))
        elif isinstance(item, str | Path):
            tools.extend(_from_file(Path(item).expanduser()))
        elif callable(item) and not isinstance(item, type) and not _marked_members(item):
            tools.append(make_tool(item))
        else:
            tools.extend(collect_tools(item))
    if repeated := [name for name, count in Counter(each.name for each in tools).items() if count > 1]:
        raise LabError(f"More than one tool is named {repeated[0]}. Rename one with make_tool(name=).")
    return tools


def is_users_code(tool: BaseTool) -> bool:
    """Whether calling the tool runs code that did not come with the kit."""
    if isinstance(tool, FunctionTool):
        module = getattr(tool.function, "__module__", None) or ""
        return not module.startswith("toolcall_lab.")
    return not isinstance(tool, DeclaredTool)


def schema_of(tool: BaseTool) -> Json:
    """The OpenAI-style schema, as ChatOllama.bind_tools derives it."""
    return tool.declared if isinstance(tool, DeclaredTool) else convert_to_openai_tool(tool)

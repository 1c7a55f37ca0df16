"""Check a model's call and run it. Whatever goes wrong comes back as a result for the model to read."""

import asyncio
import json
import re
import time
import traceback
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from copy import deepcopy
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, Tool
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel
from pydantic_core import PydanticCustomError, ValidationError, to_jsonable_python

from toolcall_lab.errors import LabError
from toolcall_lab.files.env_file import hide_env_file
from toolcall_lab.records import Call, Json, ToolResult
from toolcall_lab.redaction import redacted
from toolcall_lab.threads import in_background

MAX_ERROR_LENGTH = 400
MAX_RESULT_VALUES, MAX_RESULT_CHARACTERS, MAX_RESULT_SECONDS = 100_000, 1_000_000, 8
NUMBER = re.compile(r"[-+]?(?:\d{1,100}(?:\.\d{1,100})?|\.\d{1,100})(?:[eE][-+]?\d{1,2})?", re.ASCII)


class EndlessResult(LabError):
    """The tool's fault, and none of the model's, so it ends the run."""


def execute(call: Call, tools: Mapping[str, BaseTool], timeout: float = 60) -> ToolResult:
    """Run one call. A tool past its timeout is abandoned, not stopped."""
    if call.name not in tools:
        available = ", ".join(tools) or "none"
        content = f"Error: there is no tool named {call.name[:80]!r}. Available tools: {available}."
        return ToolResult(name=call.name, content=content, error="unknown-tool")
    load_jsonschema()  # before the tool's time starts to run
    outcome = in_background(_attempt, call, tools[call.name])
    if not wait([outcome], timeout).done:
        return _failure(call, "tool-error", f"{call.name} did not finish within {timeout:g} seconds.")
    if isinstance(error := outcome.exception(), KeyboardInterrupt):
        raise error
    if isinstance(error, EndlessResult):
        raise EndlessResult(f"The generator that {call.name} returns must end: {error}")
    if error is not None:
        return _failure(call, "tool-error", f"{type(error).__name__}: {error}")
    return outcome.result()


def _attempt(call: Call, tool: BaseTool) -> ToolResult:
    arguments, schema = deepcopy(call.arguments), parameters_of(tool)
    if isinstance(tool, Tool) and not tool.args_schema and len(arguments) == 1:
        arguments = {"__arg1": arguments.popitem()[1]}  # LangChain takes a lone value under any name
    try:
        if isinstance(tool.args_schema, type):  # a pydantic model has its own, wider, idea of what is valid
            _refuse_unknown_names(arguments, schema)
        else:
            arguments = conform(arguments, schema)
        # Parsed apart from running, or a ValidationError in the tool's body would look like the model's.
        tool._parse_input(deepcopy(arguments), "call")
    except ValueError as error:
        return _failure(call, "bad-arguments", f"bad arguments for {call.name}: {_complaint(error)}")
    # Given a call id, LangChain returns a message, whose status shows an error that the tool handled.
    call_id = "call" if tool.handle_tool_error or tool.handle_validation_error else None
    try:
        result = tool.run(arguments, tool_call_id=call_id)
    except NotImplementedError as error:
        # An async-only tool raises this from _run itself. From any deeper, it is the tool's own fault.
        if traceback.extract_tb(error.__traceback__)[-1].name != "_run" or type(tool)._arun is BaseTool._arun:
            raise
        result = asyncio.run(tool.arun(arguments, tool_call_id=call_id))
    if isinstance(result, ToolMessage) and result.status == "error":
        return _failure(call, "tool-error", as_text(result.content))
    return ToolResult(name=call.name, content=as_text(_drawn_out(result.content if call_id else result)))


def _failure(call: Call, kind: Any, message: str) -> ToolResult:
    hide_env_file()
    message = redacted(message)  # before the cut, which would leave half a key
    short = message if len(message) <= MAX_ERROR_LENGTH else f"{message[:MAX_ERROR_LENGTH]}..."
    return ToolResult(name=call.name, content=f"Error: {short}", error=kind)


def _complaint(error: ValueError) -> str:
    if not hasattr(error, "errors"):  # pydantic 1 and 2 have unrelated ValidationErrors
        return str(error)
    return "; ".join(_located(each["loc"], each["msg"]) for each in error.errors())


def _located(path: Any, message: str) -> str:
    return f"{'.'.join(map(str, path))}: {message}" if path else message


def as_text(result: Any) -> str:
    try:
        plain = to_jsonable_python(result, fallback=str)
    except ValueError:  # a circular structure, or bytes that are not text
        return str(result)
    return plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _drawn_out(result: Any) -> Any:
    """With each generator in it read into a list, within limits: pydantic would read one for ever."""
    values, characters, deadline = 0, 0, time.monotonic() + MAX_RESULT_SECONDS

    def draw(value: Any, parents: tuple[int, ...], is_generated: bool = False) -> Any:
        nonlocal values, characters
        values, characters = values + 1, characters + (len(value) if isinstance(value, str | bytes) else 0)
        if values > MAX_RESULT_VALUES or characters > MAX_RESULT_CHARACTERS or time.monotonic() > deadline:
            raise (EndlessResult if is_generated else LabError)(
                f"the result passes the limit of {MAX_RESULT_VALUES:,} values, {MAX_RESULT_CHARACTERS:,} characters "
                f"or {MAX_RESULT_SECONDS} seconds to read."
            )
        if isinstance(value, str | int | float) or id(value) in parents:
            return value
        inner = partial(draw, parents=(*parents, id(value)), is_generated=is_generated or isinstance(value, Iterator))
        if isinstance(value, BaseModel):
            value = value.model_dump(by_alias=True)
        elif is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, dict):
            return {key: inner(part) for key, part in value.items()}
        return [inner(part) for part in value] if isinstance(value, list | tuple | set | Iterator) else value

    return draw(result, ())


def load_jsonschema() -> ModuleType:
    """Imported on first use: with the extras that Jupyter installs, it takes seconds."""
    return import_module("jsonschema")


def validator_for(schema: Any) -> Any:
    """For the draft that the schema names. MCP servers publish draft 7."""
    jsonschema, is_named = load_jsonschema(), isinstance(schema, dict) and isinstance(schema.get("$schema"), str)
    return jsonschema.validators.validator_for(schema if is_named else {}, jsonschema.Draft202012Validator)


def check_schema(schema: Any, complaint: str) -> None:
    try:
        validator_for(schema).check_schema(schema)
    except load_jsonschema().SchemaError as error:
        raise LabError(f"{complaint} at {error.json_path}: {error.message}") from None


def parameters_of(tool: BaseTool) -> Json:
    """The JSON Schema of the arguments, as the model is shown it."""
    return convert_to_openai_function(tool).get("parameters", {})


def conform(arguments: Json, schema: Json) -> Json:
    """The arguments with "8" and the like converted, or a ValidationError that names the culprit."""
    _refuse_unknown_names(arguments, schema)
    converted = convert(arguments, schema)
    if fault := load_jsonschema().exceptions.best_match(validator_for(schema)(schema).iter_errors(converted)):
        if fault.validator == "required":
            missing = next(name for name in fault.validator_value if name not in fault.instance)
            raise _invalid((*fault.absolute_path, missing), "this argument is required")
        raise _invalid(tuple(fault.absolute_path), fault.message)
    return converted


def _refuse_unknown_names(arguments: Json, schema: Json) -> None:
    known = schema.get("properties", {})
    unknown = [name for name in arguments if name not in known]
    if unknown and not schema.get("additionalProperties") and not schema.get("patternProperties"):
        raise _invalid((unknown[0],), f"no such argument. The tool takes: {', '.join(known) or 'nothing'}")


def _invalid(path: tuple[str | int, ...], message: str) -> ValidationError:
    # LangGraph's agents tell the model only about a ValidationError, and only if it has a location.
    kind = PydanticCustomError("schema", "{message}", {"message": message})
    return ValidationError.from_exception_data("arguments", [{"type": kind, "loc": path, "input": None}])


def convert(value: Any, schema: Any) -> Any:
    """Give a value the type that its schema asks for, where it reads cleanly as one."""
    if not isinstance(schema, dict):
        return value
    options = [o for o in (schema, *schema.get("anyOf", ()), *schema.get("oneOf", ())) if isinstance(o, dict)]
    if any(sum(key in option for option in options) > 1 for key in ("properties", "items")):
        return value  # a union of shapes: converting for one could spoil the value for another
    keywords = {key: entry for option in reversed(options) for key, entry in option.items()}
    if isinstance(value, list):
        positions = dict(enumerate(keywords.get("prefixItems", ())))
        return [convert(item, positions.get(i, keywords.get("items"))) for i, item in enumerate(value)]
    if isinstance(value, dict):
        known, other = keywords.get("properties", {}), keywords.get("additionalProperties")
        return {name: convert(item, known.get(name, other)) for name, item in value.items()}
    declared = [option.get("type", []) for option in options]
    types = {kind for entry in declared for kind in ([entry] if isinstance(entry, str) else entry)}
    if isinstance(value, float) and value.is_integer() and "integer" in types and "number" not in types:
        return int(value)
    if not isinstance(value, str) or "string" in types:
        return value
    text = value.strip().lower()
    if "boolean" in types and text in ("true", "false"):
        return text == "true"
    if types & {"integer", "number"} and NUMBER.fullmatch(text):
        exact = Decimal(text)
        if exact == int(exact) and ("integer" in types or text.lstrip("+-").isdigit()):
            return int(exact)
        if "number" in types:  # digits that a float would lose are kept
            return float(exact) if Decimal(str(float(exact))) == exact else exact
    return value

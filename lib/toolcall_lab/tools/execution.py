"""Check a model's call and run it. Whatever goes wrong comes back as a result for the model to read."""

import asyncio
import json
import time
import traceback
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from copy import deepcopy
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, Tool
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from toolcall_lab.errors import LabError
from toolcall_lab.files.env_file import hide_env_file
from toolcall_lab.records import Call, ToolResult
from toolcall_lab.redaction import redacted
from toolcall_lab.threads import in_background
from toolcall_lab.tools.arguments import checked_arguments, refuse_unknown_names
from toolcall_lab.tools.schemas import load_jsonschema, parameters_of

MAX_ERROR_LENGTH = 400
MAX_RESULT_VALUES, MAX_RESULT_CHARACTERS, MAX_RESULT_SECONDS = 100_000, 1_000_000, 8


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
            refuse_unknown_names(arguments, schema)
        else:
            arguments = checked_arguments(arguments, schema)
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

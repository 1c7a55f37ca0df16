"""Check a model's call and run it. Whatever goes wrong comes back as a result for the model to read."""

import asyncio
import traceback
from collections.abc import Mapping
from concurrent.futures import wait
from copy import deepcopy
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, Tool

from toolcall_lab.files.env_file import hide_env_file
from toolcall_lab.records import Call, Json, ToolResult
from toolcall_lab.redaction import redacted
from toolcall_lab.threads import in_background
from toolcall_lab.tools.arguments import checked_arguments, refuse_unknown_names
from toolcall_lab.tools.results import EndlessResult, ResultReader, as_text
from toolcall_lab.tools.schemas import load_jsonschema, parameters_of

MAX_ERROR_LENGTH = 400


def execute(call: Call, tools: Mapping[str, BaseTool], timeout: float = 60) -> ToolResult:
    """Run one call. A tool past its timeout is abandoned, not stopped."""
    if call.name not in tools:
        available = ", ".join(tools) or "none"
        content = f"Error: there is no tool named {call.name[:80]!r}. Available tools: {available}."
        return ToolResult(name=call.name, content=content, error="unknown-tool")

    load_jsonschema()  # before the tool's time starts to run
    outcome = in_background(_check_and_run, call, tools[call.name])
    if not wait([outcome], timeout).done:
        return _failure(call, "tool-error", f"{call.name} did not finish within {timeout:g} seconds.")
    try:
        return outcome.result()
    except KeyboardInterrupt:
        raise
    except EndlessResult as error:
        raise EndlessResult(f"The generator that {call.name} returns must end: {error}") from None
    except BaseException as error:  # even SystemExit is only a fault of the tool's
        return _failure(call, "tool-error", f"{type(error).__name__}: {error}")


def _check_and_run(call: Call, tool: BaseTool) -> ToolResult:
    schema = parameters_of(tool)
    # Checked apart from running, or a ValidationError in the tool's body would look like the model's.
    try:
        arguments = _arguments_for(tool, deepcopy(call.arguments), schema)
    except ValueError as error:
        return _failure(call, "bad-arguments", f"bad arguments for {call.name}: {_describe_faults(error)}")

    # Given a call id, LangChain returns a message, whose status shows an error that the tool handled.
    call_id = "call" if tool.handle_tool_error or tool.handle_validation_error else None
    result = _run(tool, arguments, call_id)
    if isinstance(result, ToolMessage) and result.status == "error":
        return _failure(call, "tool-error", as_text(result.content))
    if call_id:
        result = result.content
    return ToolResult(name=call.name, content=as_text(ResultReader().read(result)))


def _arguments_for(tool: BaseTool, arguments: Json, schema: Json) -> Json:
    """Return the arguments as the tool takes them, or raise a ValueError if it would refuse them."""
    if isinstance(tool, Tool) and not tool.args_schema and len(arguments) == 1:
        [value] = arguments.values()
        arguments = {"__arg1": value}  # LangChain takes a lone value under any name
    if isinstance(tool.args_schema, type):  # a pydantic model has its own, wider, idea of what is valid
        refuse_unknown_names(arguments, schema)
    else:
        arguments = checked_arguments(arguments, schema)
    tool._parse_input(deepcopy(arguments), "call")
    return arguments


def _run(tool: BaseTool, arguments: Json, call_id: str | None) -> Any:
    """Run a tool, even one that has only an async form."""
    try:
        return tool.run(arguments, tool_call_id=call_id)
    except NotImplementedError as error:
        # An async-only tool raises this from _run itself. From any deeper, it is the tool's own fault.
        raised_in = traceback.extract_tb(error.__traceback__)[-1].name
        if raised_in != "_run" or type(tool)._arun is BaseTool._arun:
            raise
        return asyncio.run(tool.arun(arguments, tool_call_id=call_id))


def _failure(call: Call, kind: Any, message: str) -> ToolResult:
    """Make the result that tells the model of an error, briefly and with no secret in it."""
    hide_env_file()
    message = redacted(message)  # before the cut, which would leave half a key
    if len(message) > MAX_ERROR_LENGTH:
        message = message[:MAX_ERROR_LENGTH] + "..."
    return ToolResult(name=call.name, content=f"Error: {message}", error=kind)


def _describe_faults(error: ValueError) -> str:
    """Put each fault in a ValidationError after its place, as in "stops.0.city: Field required"."""
    if not hasattr(error, "errors"):  # pydantic 1 and 2 have unrelated ValidationErrors
        return str(error)
    faults = []
    for fault in error.errors():
        if fault["loc"]:
            place = ".".join(map(str, fault["loc"]))
            faults.append(f"{place}: {fault['msg']}")
        else:
            faults.append(fault["msg"])
    return "; ".join(faults)

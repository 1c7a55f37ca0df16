"""The settings that change how the model is asked for its draft. They become ordinary messages and schemas."""

from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import Settings
from toolcall_lab.records import Json

MOST_TASK_CHARACTERS = 200
_TASK_SCHEMA = {
    "type": "object",
    "properties": {"task": {"type": "string", "maxLength": MOST_TASK_CHARACTERS}},
    "required": ["task"],
}


def with_help(request: Request, settings: Settings) -> Request:
    """Return the request with the instruction, the examples and the nulls that the settings ask for."""
    request = request.with_instruction(settings.instruction).with_examples(settings.examples)
    if settings.nulls:
        request = request._replace(tools=[_with_nulls(tool) for tool in request.tools])
        request = request.with_note(settings.note_on_nulls)
    return request


def _with_nulls(tool: Json) -> Json:
    parameters = tool["function"].get("parameters") or {}
    properties = dict(parameters.get("properties") or {})
    for name in parameters.get("required") or ():
        declared = properties.get(name, {}).get("type")
        if isinstance(declared, str):
            properties[name] = properties[name] | {"type": [declared, "null"]}
    return tool | {"function": tool["function"] | {"parameters": parameters | {"properties": properties}}}


def asking_for_task(request: Request, settings: Settings) -> Request:
    """Return the request that has the model name the task. The tools stay, so that the server's cache serves both."""
    return request.with_note(settings.note_to_name_task)._replace(tool_choice="none", reply_schema=_TASK_SCHEMA)

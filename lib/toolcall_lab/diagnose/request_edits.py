"""List the small edits that may get a refused request accepted. Each takes away one thing that a server may refuse."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from toolcall_lab.records import Json

Place = tuple[str | int, ...]  # the keys and indices that lead to one value of the request
REMOVE = object()  # as a new value
_NEEDED_IN_A_REQUEST = ("model", "messages", "tools", "stream", "stream_options", "options")
_NEEDED_IN_A_MESSAGE = ("role", "content", "tool_calls", "tool_call_id")
_NEEDED_IN_A_SCHEMA = ("type", "properties", "items", "$defs", "definitions")
_MAPS_OF_SCHEMAS = ("properties", "$defs", "definitions")
_SYSTEM_ROLES = ("system", "developer")


class Edit(NamedTuple):
    """One thing in a request, and the changes that take it away."""

    part: str  # in words, such as "the image_url part of message 3 (tool)"
    changes: dict[Place, Any]


class Kind(NamedTuple):
    """A kind of thing that a server may refuse."""

    edits: Callable[[Json], Iterator[Edit]]
    cause: str
    advice: str


def edited(request: Json, edits: Iterable[Edit]) -> Json:
    """Return a copy of the request after these edits."""
    copy = deepcopy(request)
    for edit in edits:
        for (*way, last), value in edit.changes.items():
            with suppress(LookupError, TypeError):  # an earlier edit has taken that place away
                parent: Any = copy
                for key in way:
                    parent = parent[key]
                parent[last] = value  # a removal is only marked, so that the indices after it hold
    copy = _without_removed(copy)
    if request.get("tools") and not copy["tools"]:
        for name in ("tools", "tool_choice", "parallel_tool_calls"):
            copy.pop(name, None)
    return copy


def _without_removed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_removed(part) for name, part in value.items() if part is not REMOVE}
    if isinstance(value, list):
        return [_without_removed(part) for part in value if part is not REMOVE]
    return value


# Messages


def _messages(request: Json) -> Iterator[tuple[Place, Json, str]]:
    """Yield each message with its place and its name."""
    for index, message in enumerate(request["messages"]):
        yield ("messages", index), message, f"message {index + 1} ({message.get('role')})"


def _calls(request: Json) -> Iterator[tuple[Place, Json, str]]:
    """Yield each call in the history with its place and the name of its message."""
    for place, message, name in _messages(request):
        for index, call in enumerate(message.get("tool_calls") or []):
            yield (*place, "tool_calls", index), call, name


def _call_ids(request: Json) -> Iterator[Edit]:
    for number, (place, call, name) in enumerate(_calls(request)):
        plain_id = f"edit{number:05}"  # nine letters and digits, which is what the strictest servers ask for
        changes: dict[Place, Any] = {(*place, "id"): plain_id}
        for result_place, result, _ in _messages(request):
            is_later = int(result_place[1]) > int(place[1])
            if is_later and result.get("role") == "tool" and result.get("tool_call_id") == call.get("id"):
                changes[(*result_place, "tool_call_id")] = plain_id
        yield Edit(f"the call id {call.get('id')!r} in {name}", changes)


def _parts_other_than_text(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        if message.get("images"):
            yield Edit(f"the images of {name}", {(*place, "images"): REMOVE})
        for index, part in enumerate(_parts_of(message)):
            if part.get("type") != "text":
                stand_in = {"type": "text", "text": "(left out)"}
                yield Edit(f"the {part.get('type')} part of {name}", {(*place, "content", index): stand_in})


def _parts_of(message: Json) -> list[Json]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [part if isinstance(part, dict) else {"type": "bare", "text": part} for part in content]


def _content_other_than_text(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        content = message.get("content")
        if content and isinstance(content, list):
            text = " ".join(str(part.get("text") or "(left out)") for part in _parts_of(message))
            yield Edit(f"the content of {name} as a list of parts", {(*place, "content"): text})
        elif content and not isinstance(content, str):
            yield Edit(f"the content of {name} as an object", {(*place, "content"): json.dumps(content)})
        elif not content:
            yield Edit(f"the {json.dumps(content)} content of {name}", {(*place, "content"): "(none)"})


def _forms_of_arguments(request: Json) -> Iterator[Edit]:
    for place, call, name in _calls(request):
        arguments = call.get("function", {}).get("arguments")
        place = (*place, "function", "arguments")
        if not isinstance(arguments, str):
            yield Edit(f"the arguments as an object in {name}", {place: json.dumps(arguments)})
            continue
        try:
            yield Edit(f"the arguments as a JSON string in {name}", {place: json.loads(arguments)})
        except ValueError:
            yield Edit(f"the arguments in {name}, which are not JSON", {place: "{}"})


def _fields_of_messages(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        if message.get("role") == "developer":
            yield Edit(f"the role of {name}", {(*place, "role"): "system"})
        for field in message:
            if field not in _NEEDED_IN_A_MESSAGE:
                yield Edit(f"the field `{field}` of {name}", {(*place, field): REMOVE})


def _later_system_messages(request: Json) -> Iterator[Edit]:
    for place, message, name in list(_messages(request))[1:]:
        if message.get("role") in _SYSTEM_ROLES:
            part = f"{name}, a system message that is not the first: {_opening(message)}"
            yield Edit(part, {place: REMOVE})


def whole_messages(request: Json) -> Iterator[Edit]:
    """Remove each message but the user's last. A call goes together with its results."""
    last_of_user = _last_of_user(request)
    edits: list[Edit] = []
    has_open_calls = False
    for place, message, name in _messages(request):
        if message.get("role") == "tool" and has_open_calls:
            edits[-1].changes[place] = REMOVE
            continue
        has_open_calls = bool(message.get("tool_calls"))
        if has_open_calls:
            edits.append(Edit(f"{name} with its calls and their results", {place: REMOVE}))
        elif place != last_of_user:
            edits.append(Edit(f"{name}: {_opening(message)}", {place: REMOVE}))
    yield from edits


def _last_words_of_user(request: Json) -> Iterator[Edit]:
    for place, message, name in _messages(request):
        if place == _last_of_user(request):
            yield Edit(f"the text of {name}: {_opening(message)}", {(*place, "content"): "Hello."})


def _last_of_user(request: Json) -> Place | None:
    places = [place for place, message, _ in _messages(request) if message.get("role") == "user"]
    return places[-1] if places else None


def _opening(message: Json) -> str:
    return repr(str(message.get("content"))[:60])


# Tools


def _functions(request: Json) -> Iterator[tuple[Place, Json]]:
    for index, tool in enumerate(request.get("tools") or []):
        if isinstance(tool.get("function"), dict):
            yield ("tools", index, "function"), tool["function"]


def _schemas(schema: Any, place: Place, path: str) -> Iterator[tuple[Place, Json, str]]:
    """Yield every schema within this one, with its place and its dotted path. The innermost come first."""
    if not isinstance(schema, dict):
        return
    for keyword, value in schema.items():
        if keyword in _MAPS_OF_SCHEMAS and isinstance(value, dict):
            for name, inner in value.items():
                yield from _schemas(inner, (*place, keyword, name), f"{path}.{name}")
        elif keyword in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from _schemas(inner, (*place, keyword, index), path)
        elif keyword == "items":
            yield from _schemas(value, (*place, keyword), f"{path}[]")
    yield place, schema, path


def _keywords(request: Json) -> Iterator[Edit]:
    for function_place, function in _functions(request):
        tool = function.get("name")
        for place, schema, path in _schemas(function.get("parameters"), (*function_place, "parameters"), str(tool)):
            for keyword, value in schema.items():
                part = f"the keyword `{keyword}` ({json.dumps(value, ensure_ascii=False)[:80]}) at {path}"
                if keyword == "type" and isinstance(value, list) and value:
                    yield Edit(part, {(*place, keyword): value[0]})
                elif keyword not in _NEEDED_IN_A_SCHEMA:
                    yield Edit(part, {(*place, keyword): REMOVE})
        for field in function.keys() - {"name", "parameters"}:
            yield Edit(f"the field `{field}` of the tool {tool}", {(*function_place, field): REMOVE})


def _parameters_and_names(request: Json) -> Iterator[Edit]:
    for number, (place, function) in enumerate(_functions(request)):
        tool = function.get("name")
        yield Edit(f"the name of the tool {tool!r}", {(*place, "name"): f"tool{number}"})
        parameters = function.get("parameters")
        properties = parameters.get("properties") if isinstance(parameters, dict) else None
        for name in properties or {}:
            plain = {(*place, "parameters", "properties", name): {"type": "string"}}
            yield Edit(f"the schema of the parameter {tool}.{name}", plain)


def whole_tools(request: Json) -> Iterator[Edit]:
    for index, tool in enumerate(request.get("tools") or []):
        yield Edit(f"the tool {tool.get('function', tool).get('name', index + 1)}", {("tools", index): REMOVE})


# The rest of the request


def _fields(request: Json) -> Iterator[Edit]:
    for name, value in request.items():
        if name not in _NEEDED_IN_A_REQUEST:
            yield Edit(f"the field `{name}` ({json.dumps(value)[:80]})", {(name,): REMOVE})
    for name, value in (request.get("options") or {}).items():
        yield Edit(f"the option `{name}` ({json.dumps(value)[:80]})", {("options", name): REMOVE})
    if "stream_options" in request:
        yield Edit("the field `stream_options`", {("stream_options",): REMOVE})
    if request.get("stream"):
        yield Edit("streaming", {("stream",): False, ("stream_options",): REMOVE})


_TEXT_ONLY = "Have your client leave it out or describe it in words, or use a model and a server that take it there."
_MEND_THE_TEMPLATE = "or give the server a template that takes it. `toolcall-lab lint` checks one."
# The narrowest come first, since the first kind whose edits get the request accepted is blamed.
KINDS = [
    Kind(_call_ids, "server", "Have your client replace each id with nine letters or digits, or upgrade the server."),
    Kind(_parts_other_than_text, "server", _TEXT_ONLY),
    Kind(_content_other_than_text, "server", "Have your client send that content as one text that is not empty."),
    Kind(_forms_of_arguments, "client", "Have your client send valid arguments, in the form that this server takes."),
    Kind(_fields_of_messages, "server", "Have your client leave that out, or send the plain form."),
    Kind(_later_system_messages, "template", f"Merge it into the first system message, {_MEND_THE_TEMPLATE}"),
    Kind(_keywords, "server", "Change or remove that in the tool's schema, and check the value in the tool itself."),
    Kind(_fields, "server", "Have your client leave that out, or start the server with support for it."),
    Kind(_parameters_and_names, "server", "Use a plainer schema, and a name of letters, digits and underscores."),
    Kind(whole_tools, "server", "Leave that out. If every tool is refused, turn on the server's tool calling."),
    Kind(whole_messages, "template", f"Leave that turn out or merge it with its neighbour, {_MEND_THE_TEMPLATE}"),
    Kind(_last_words_of_user, "server", "Shorten or reword that message."),
]

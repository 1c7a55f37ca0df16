"""Read a conversation as OpenAI's API, LangChain or the kit itself writes it."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

from toolcall_lab.backends.outcomes import issued_ids
from toolcall_lab.errors import LabError
from toolcall_lab.files.json_reader import parse_json
from toolcall_lab.records import Call, Json, Message

_ROLES = {"human": "user", "ai": "assistant", "aimessagechunk": "assistant", "developer": "system", "function": "tool"}
_REASONING_PARTS = ("thinking", "redacted_thinking", "reasoning")
_CALL_PARTS = ("tool_use", "tool_call", "function_call")  # LangChain has these in `tool_calls` too
_PARTS_OF_RESULTS = ("text", "refusal", "image_url", "image", "input_audio", "audio", "file", "video_url")
# Each field that may hold reasoning, with its name in a `Message`.
_REASONING_FIELDS = {
    "reasoning_content": "reasoning_content",
    "thinking": "reasoning_content",
    "reasoning": "reasoning",
}
_IMAGE_URL = "data:image/png;base64,"

# A message's place in the order: its own number and 0, or for a result, the numbers of its call's message and call.
Position = tuple[int, int]


def read_message_list(column: str, turns: Any) -> tuple[Message, ...]:
    """Read the messages under a column of a file, such as `history`."""
    if not isinstance(turns, list):
        raise LabError(f"`{column}` must be a list of messages.")
    return read_messages(turns)


def read_messages(turns: Iterable[Any], *, keeps_details: bool = False) -> tuple[Message, ...]:
    """Turn messages of any known form into the kit's.

    The details are call ids, content parts and reasoning. A suite drops them, so that two logs of one chat give one
    case, and its results then go in the order of the calls.
    """
    placed = []
    calls_by_id: dict[Any, tuple[Position, str]] = {}
    for number, turn in enumerate(turns, 1):
        try:
            placed.append(_read_message(turn, number, calls_by_id, keeps_details))
        except LabError as error:
            raise LabError(f"message {number}: {error}") from None
        except ValidationError as error:
            problem = error.errors()[0]
            raise LabError(f"message {number}: `{problem['loc'][0]}`: {problem['msg']}.") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise LabError(f"message {number} is in neither OpenAI's form nor LangChain's: {turn!r:.100}") from None
    if not keeps_details:
        placed.sort(key=lambda position_and_message: position_and_message[0])
    return tuple(message for _, message in placed)


def _read_message(
    turn: Any, number: int, calls_by_id: dict[Any, tuple[Position, str]], keeps_details: bool
) -> tuple[Position, Message]:
    """Read one message and find its position. Its calls' positions and names are added to `calls_by_id`."""
    fields = _flattened(turn)
    position = (number, 0)
    tool_name = None
    answered_id = fields.get("tool_call_id")
    if answered_id and answered_id in calls_by_id:
        position, tool_name = calls_by_id[answered_id]

    calls = []
    for index, entry in enumerate(_call_entries(fields), 1):
        call = _call(entry)
        calls.append(call)
        if entry.get("id"):
            calls_by_id[entry["id"]] = (number, index), call.name

    content = fields.get("refusal") or fields.get("content")
    details = _details(fields) if keeps_details else {}
    if not keeps_details and fields.get("images"):
        raise LabError("it has `images`, and only text can be read.")
    if details.get("parts") and not isinstance(content, str):
        content = [part for part in details["parts"] if _is_text_part(part)] or ""
    text = _text(content, fields["role"], has_calls=bool(calls))
    name = fields.get("name") or tool_name
    return position, Message(role=fields["role"], content=text, calls=tuple(calls), name=name, **details)


def _details(fields: Json) -> Json:
    """Give the fields of a `Message` that hold its call ids, content parts and reasoning."""
    ids = [entry.get("id") for entry in _call_entries(fields)] or [fields.get("tool_call_id")]
    with_extras = (fields.get("additional_kwargs") or {}) | fields
    reasoning = {kept: with_extras[name] for name, kept in _REASONING_FIELDS.items() if with_extras.get(name)}
    return {
        "call_ids": fields.get("call_ids") or issued_ids(ids),
        "parts": fields.get("parts") or _content_parts(fields),
        "reasoning": fields["reasoning"] if isinstance(fields.get("reasoning"), dict) else reasoning,
    }


def has_reasoning(message: Message) -> bool:
    """Say whether a client sends the model's reasoning back in this message."""
    sent = message.sent or {}
    return bool(message.reasoning) or any(sent.get(field) for field in _REASONING_FIELDS)


def _content_parts(fields: Json) -> list[Json]:
    """List the parts of the content, with any of Ollama's images. A result that is a list of data has none."""
    content = fields.get("content")
    if fields.get("images"):
        images = [{"type": "image_url", "image_url": {"url": _IMAGE_URL + image}} for image in fields["images"]]
        return [{"type": "text", "text": content or ""}, *images]
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        return []
    if fields["role"] == "tool" and not _is_result_in_parts(content):
        return []
    return [part for part in content if part["type"] not in _REASONING_PARTS + _CALL_PARTS]


def _flattened(turn: Any) -> Json:
    """Give a message's fields as one flat object, with its role under the kit's name for it."""
    if isinstance(turn, BaseModel):
        turn = turn.model_dump()
    match turn:
        case str(content):
            return {"role": "user", "content": content}
        case [role, content]:
            fields = {"role": role, "content": content}
        case {"type": "constructor", "id": [*_, class_name], "kwargs": inner}:  # LangChain's `dumpd`
            fields = {"type": class_name.removesuffix("Message"), **inner}
        case {"type": role, "data": inner}:  # its `messages_to_dict`
            fields = {"type": role, **inner}
        case _:
            fields = dict(turn)
    role = (fields.get("role") or fields["type"]).lower()
    if fields.keys().isdisjoint({"content", "calls", "tool_calls", "function_call"}) and len(fields) > 1:
        raise LabError("it has no `content`.")
    return fields | {"role": _ROLES.get(role, role)}


def _call_entries(fields: Json) -> list[Json]:
    """Find a message's calls, under whichever key its form keeps them."""
    if fields.get("invalid_tool_calls"):
        raise LabError("it holds a call that LangChain could not read.")
    extra = fields.get("additional_kwargs") or {}
    single_call = fields.get("function_call") or extra.get("function_call")  # OpenAI's older form
    entries = fields.get("calls") or fields.get("tool_calls") or extra.get("tool_calls")
    if entries:
        return entries
    return [single_call] if single_call else []


def _call(entry: Json) -> Call:
    function = entry.get("function", entry)
    arguments = function.get("arguments", function.get("args")) or {}
    if isinstance(arguments, str):
        arguments = parse_json(arguments, f"the `arguments` of {function['name']}")
    return Call(name=function["name"], arguments=arguments)


def _text(content: Any, role: str, has_calls: bool) -> Any:
    """Give a message's content as one text. It may come as a list of parts, such as {"type": "text", "text": "Hi"}."""
    if content is None:
        return ""
    if role == "tool" and isinstance(content, dict | list) and not _is_result_in_parts(content):
        return json.dumps(content, ensure_ascii=False)  # a result may be any data
    if not isinstance(content, list):
        return content

    dropped_types = _REASONING_PARTS + _CALL_PARTS if has_calls else _REASONING_PARTS
    texts = []
    for part in content:
        if isinstance(part, str):
            texts.append(part)
        elif _is_text_part(part):
            texts.append(part[part["type"]])
        elif part["type"] not in dropped_types:
            raise LabError(f"its content has a part of type {part['type']!r}, and only text can be read.")
    return "\n".join(texts)


def _is_result_in_parts(content: Any) -> bool:
    return bool(content) and all(isinstance(part, dict) and part.get("type") in _PARTS_OF_RESULTS for part in content)


def _is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "refusal")

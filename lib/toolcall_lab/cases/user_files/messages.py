"""Conversations as OpenAI's API, LangChain and the kit write them."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.files.json_reader import parse_json
from toolcall_lab.records import Call, Json, Message

_ROLES = {"human": "user", "ai": "assistant", "aimessagechunk": "assistant", "developer": "system", "function": "tool"}
_REASONING = ("thinking", "redacted_thinking", "reasoning")
_CALL_PARTS = ("tool_use", "tool_call", "function_call")  # LangChain has these in `tool_calls` too


def read_messages(turns: Iterable[Any]) -> tuple[Message, ...]:
    """The kit keeps no call ids, so results are put in the order of their calls."""
    placed: list[tuple[tuple[int, int], Message]] = []
    asked: dict[Any, tuple[tuple[int, int], str]] = {}
    for number, turn in enumerate(turns, 1):
        try:
            fields = _fields(turn)
            calls = _calls(fields)
            position, name = asked.get(fields.get("tool_call_id") or "", ((number, 0), None))
            content = _text(fields.get("refusal") or fields.get("content"), bool(calls), fields["role"])
            name = fields.get("name") or name
            message = Message(role=fields["role"], content=content, calls=tuple(call for _, call in calls), name=name)
            asked |= {id_: ((number, index), call.name) for index, (id_, call) in enumerate(calls, 1) if id_}
        except LabError as error:
            raise LabError(f"message {number}: {error}") from None
        except ValidationError as error:
            raise LabError(f"message {number}: `{error.errors()[0]['loc'][0]}`: {error.errors()[0]['msg']}.") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise LabError(f"message {number} is in neither OpenAI's form nor LangChain's: {turn!r:.100}") from None
        placed.append((position, message))
    return tuple(message for _, message in sorted(placed, key=lambda entry: entry[0]))


def _fields(turn: Any) -> Json:
    match turn.model_dump() if isinstance(turn, BaseModel) else turn:
        case str(content):
            return {"role": "user", "content": content}
        case [role, content]:
            fields = {"role": role, "content": content}
        case {"type": "constructor", "id": [*_, kind], "kwargs": inner}:  # LangChain's `dumpd`
            fields = {"type": kind.removesuffix("Message"), **inner}
        case {"type": kind, "data": inner}:  # its `messages_to_dict`
            fields = {"type": kind, **inner}
        case flat:
            fields = dict(flat)
    role = (fields.get("role") or fields["type"]).lower()
    if fields.keys().isdisjoint({"content", "calls", "tool_calls", "function_call"}) and len(fields) > 1:
        raise LabError("it has no `content`.")
    return fields | {"role": _ROLES.get(role, role)}


def _calls(fields: Json) -> list[tuple[Any, Call]]:
    if fields.get("invalid_tool_calls"):
        raise LabError("it holds a call that LangChain could not read.")
    extra = fields.get("additional_kwargs") or {}
    lone = fields.get("function_call") or extra.get("function_call")
    calls = []
    for entry in fields.get("calls") or fields.get("tool_calls") or extra.get("tool_calls") or [lone] * bool(lone):
        call = entry.get("function", entry)
        arguments = call.get("arguments", call.get("args")) or {}
        if isinstance(arguments, str):
            arguments = parse_json(arguments, f"the `arguments` of {call['name']}")
        calls.append((entry.get("id"), Call(name=call["name"], arguments=arguments)))
    return calls


def _text(content: Any, has_calls: bool, role: str) -> Any:
    if role == "tool" and isinstance(content, dict | list) and not (content and all(map(_is_text_part, content))):
        return json.dumps(content, ensure_ascii=False)  # a result may be any data
    if not isinstance(content, list):
        return "" if content is None else content
    parts = [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
    parts = [part for part in parts if part["type"] not in _REASONING + _CALL_PARTS * has_calls]
    if other := [part["type"] for part in parts if not _is_text_part(part)]:
        raise LabError(f"its content has a part of type {other[0]!r}, and only text can be read.")
    return "\n".join(part[part["type"]] for part in parts)


def _is_text_part(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "refusal")

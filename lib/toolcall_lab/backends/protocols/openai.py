"""OpenAI's Chat Completions protocol, whose streams are server-sent events."""

import json
from collections.abc import Sequence

from toolcall_lab.backends.openai.completions import REASONING_FIELDS, as_text, join_calls
from toolcall_lab.backends.outcomes import stop_reason
from toolcall_lab.backends.protocols.base import ChatProtocol, is_a_cap
from toolcall_lab.records import Json

_SAME_NAME = (
    *("temperature", "top_p", "seed", "stop", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "tool_choice", "stream"),
)


class OpenAIProtocol(ChatProtocol):
    path = "/v1/chat/completions"

    def error(self, message: str, status: int) -> Json:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}

    def stream_line(self, chunk: Json) -> bytes:
        return b"data: " + json.dumps(chunk).encode() + b"\n\n"

    def joined(self, chunks: Sequence[Json]) -> Json:
        reply: Json = {}
        deltas = []
        finish_reason = None
        for chunk in chunks:
            reply |= {field: value for field, value in chunk.items() if value is not None}
            for choice in chunk.get("choices") or []:
                if not choice.get("index"):  # any further ones are alternatives
                    deltas.append(choice.get("delta") or {})
                    finish_reason = choice.get("finish_reason") or finish_reason
        choice = {"index": 0, "message": _joined_message(deltas), "finish_reason": finish_reason}
        return reply | {"object": "chat.completion", "choices": [choice]}

    def finished_message(self, reply: Json) -> Json | None:
        choices = reply.get("choices")
        if choices and stop_reason([choices[0].get("finish_reason")]) == "stop":
            return choices[0]["message"]
        return None

    def options_in(self, request: Json) -> Json:
        options = {name: request.get(name) for name in _SAME_NAME}
        cap = request.get(_name_of_token_cap(request))
        if is_a_cap(cap):
            options["num_predict"] = cap
        return {"stream": False} | {name: value for name, value in options.items() if value is not None}

    def with_options(self, request: Json, options: Json) -> Json:
        changed = request | options
        if "num_predict" in options:
            changed[_name_of_token_cap(request)] = changed.pop("num_predict")
        if options.get("stream") is False:
            changed.pop("stream_options", None)  # OpenAI refuses them without a stream
        return changed

    def as_sent(self, message: Json) -> Json:
        if message.get("role") == "tool":
            return {field: value for field, value in message.items() if field != "name"}
        if "tool_calls" in message:
            return message | {"tool_calls": [_with_arguments_as_text(call) for call in message["tool_calls"]]}
        return message


def _joined_message(deltas: Sequence[Json]) -> Json:
    message: Json = {"role": "assistant", "content": ""}
    for field in ("content", "refusal", *REASONING_FIELDS):
        if text := "".join(as_text(delta.get(field)) for delta in deltas):
            message[field] = text
    for call in join_calls([fragment for delta in deltas for fragment in delta.get("tool_calls") or []]):
        pieces = [piece if isinstance(piece, str) else json.dumps(piece) for piece in call.pieces]
        function = {"name": call.name, "arguments": "".join(pieces)}
        message.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return message


def _name_of_token_cap(request: Json) -> str:
    return "max_completion_tokens" if "max_completion_tokens" in request else "max_tokens"


def _with_arguments_as_text(call: Json) -> Json:
    arguments = json.dumps(call["function"]["arguments"], ensure_ascii=False)
    return call | {"function": call["function"] | {"arguments": arguments}}

"""Ollama's own chat protocol, whose streams are JSON Lines."""

import json
from collections.abc import Sequence

from toolcall_lab.backends.protocols.base import ChatProtocol, is_a_cap
from toolcall_lab.records import Json

_OUTSIDE_OPTIONS = ("think", "format", "stream", "top_logprobs")  # the others go into the field `options`


class OllamaProtocol(ChatProtocol):
    path = "/api/chat"

    def error(self, message: str, status: int) -> Json:
        return {"error": message}

    def stream_line(self, chunk: Json) -> bytes:
        return json.dumps(chunk).encode() + b"\n"

    def joined(self, chunks: Sequence[Json]) -> Json:
        parts = [chunk.get("message") or {} for chunk in chunks]
        message: Json = {"role": "assistant", "content": "".join(part.get("content") or "" for part in parts)}
        if thinking := "".join(part.get("thinking") or "" for part in parts):
            message["thinking"] = thinking
        if calls := [call for part in parts for call in part.get("tool_calls") or []]:
            message["tool_calls"] = calls
        return chunks[-1] | {"message": message}

    def finished_message(self, reply: Json) -> Json | None:
        if reply.get("done") and reply.get("done_reason", "stop") == "stop":
            return reply["message"]
        return None

    def options_in(self, request: Json) -> Json:
        options = {"stream": True, **(request.get("options") or {})}
        options |= {name: request[name] for name in _OUTSIDE_OPTIONS if request.get(name) not in (None, "")}
        if not is_a_cap(options.get("num_predict")):
            options.pop("num_predict", None)
        return {name: value for name, value in options.items() if value is not None}

    def with_options(self, request: Json, options: Json) -> Json:
        outside = {name: value for name, value in options.items() if name in _OUTSIDE_OPTIONS}
        inside = {name: value for name, value in options.items() if name not in _OUTSIDE_OPTIONS}
        if not inside:
            return request | outside
        return request | outside | {"options": (request.get("options") or {}) | inside}

    def as_sent(self, message: Json) -> Json:
        renamed = {"name": "tool_name", "reasoning_content": "thinking"}
        return {renamed.get(field, field): value for field, value in message.items()}

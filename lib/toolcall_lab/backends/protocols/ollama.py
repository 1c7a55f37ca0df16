"""Ollama's own chat protocol, whose streams are JSON Lines."""

import json
from collections.abc import Iterable, Sequence

from toolcall_lab.backends.ollama.replies import read_reply
from toolcall_lab.backends.protocols.base import ChatProtocol, call_ids_of, is_a_cap
from toolcall_lab.records import Json, Step

_OUTSIDE_OPTIONS = ("think", "format", "stream", "top_logprobs")  # the others go into the field `options`


class OllamaProtocol(ChatProtocol):
    path = "/api/chat"
    stream_type = "application/x-ndjson"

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

    def with_demands(self, request: Json, *, reply_schema: Json | None, must_fit: bool) -> Json:
        if reply_schema:
            request = request | {"format": reply_schema}
        if must_fit:
            request = request | {"truncate": False}
        return request

    def read(self, request: Json, chunks: Iterable[Json]) -> Step:
        return read_reply(request, chunks, lambda text: None)

    def with_message(self, reply: Json, step: Step) -> Json:
        message = reply["message"] | {"content": step.content}
        message.pop("tool_calls", None)
        for index, (call_id, call) in enumerate(zip(call_ids_of(step), step.calls, strict=True)):
            function = {"index": index, "name": call.name, "arguments": call.arguments}
            message.setdefault("tool_calls", []).append({"id": call_id, "function": function})
        return reply | {"message": message}

    def without_logprobs(self, reply: Json) -> Json:
        return {field: value for field, value in reply.items() if field != "logprobs"}

    def as_stream(self, reply: Json, request: Json) -> bytes:
        # Some clients read no message from the chunk that says `done`.
        first = {field: reply[field] for field in ("model", "created_at", "message", "logprobs") if field in reply}
        last = self.without_logprobs(reply) | {"message": {"role": "assistant", "content": ""}}
        return self.stream_line(first | {"done": False}) + self.stream_line(last)

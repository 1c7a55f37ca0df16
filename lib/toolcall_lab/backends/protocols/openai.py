"""OpenAI's Chat Completions protocol, whose streams are server-sent events."""

import json
from collections.abc import Iterable, Sequence

from toolcall_lab.backends.openai.completions import REASONING_FIELDS, as_text, join_calls, read_completion
from toolcall_lab.backends.outcomes import stop_reason
from toolcall_lab.backends.protocols.base import ChatProtocol, call_ids_of, is_a_cap
from toolcall_lab.records import Json, Step

_SAME_NAME = (
    *("temperature", "top_p", "seed", "stop", "presence_penalty", "frequency_penalty"),
    *("reasoning_effort", "tool_choice", "stream"),
)


class OpenAIProtocol(ChatProtocol):
    path = "/v1/chat/completions"
    stream_type = "text/event-stream"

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

    def with_demands(self, request: Json, *, reply_schema: Json | None, must_fit: bool) -> Json:
        return request  # here `tool_choice` constrains a call, and few servers take a schema beside tools

    def read(self, request: Json, chunks: Iterable[Json]) -> Step:
        return read_completion(request, map(_with_finish_reason, chunks), lambda text: None)

    def with_message(self, reply: Json, step: Step) -> Json:
        choice = dict(reply["choices"][0])
        message = choice["message"] | {"content": step.content}
        # A server's own fields stay with its call. Gemini, for one, needs its signature back.
        as_sent = {entry.get("id"): entry for entry in message.pop("tool_calls", None) or []}
        for call_id, call in zip(call_ids_of(step), step.calls, strict=True):
            function = {"name": call.name, "arguments": call.arguments}
            entry = as_sent.get(call_id, {}) | {"id": call_id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(_with_arguments_as_text(entry))
        if step.stop_reason == "stop":
            choice["finish_reason"] = "tool_calls" if step.calls else "stop"
        return reply | {"choices": [choice | {"message": message}]}

    def without_logprobs(self, reply: Json) -> Json:
        choices = [{field: value for field, value in each.items() if field != "logprobs"} for each in reply["choices"]]
        return reply | {"choices": choices}

    def as_stream(self, reply: Json, request: Json) -> bytes:
        choice = reply["choices"][0]
        delta = dict(choice["message"])
        if calls := delta.pop("tool_calls", None):
            delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
        shared = {field: value for field, value in reply.items() if field != "usage"}
        shared["object"] = "chat.completion.chunk"
        first = {"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
        last = {"index": 0, "delta": {}, "finish_reason": choice.get("finish_reason")}
        chunks = [shared | {"choices": [first]}, shared | {"choices": [last]}]
        if (request.get("stream_options") or {}).get("include_usage"):
            chunks.append(shared | {"choices": [], "usage": reply.get("usage")})
        return b"".join(map(self.stream_line, chunks)) + b"data: [DONE]\n\n"


def _with_finish_reason(reply: Json) -> Json:
    """Some servers give none. Only a stream needs one to show that it did not break off."""
    choices = [each | {"finish_reason": each.get("finish_reason") or "stop"} for each in reply.get("choices") or []]
    return reply | {"choices": choices}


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

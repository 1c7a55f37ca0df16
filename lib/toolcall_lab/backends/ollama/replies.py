"""Make one request of Ollama, and keep all that its streamed reply reveals."""

import contextlib
import time

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.http import CallRefused, TooLong
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.errors import Outage
from toolcall_lab.records import Call, Json, Step


def generate(server: Server, path: str, body: Json, timeout: float, on_text: OnText) -> Step:
    # The server cuts a long prompt silently. Forbidding that first is the only sure way to know.
    with contextlib.suppress(TooLong):
        return _read(server, path, {**body, "truncate": False}, timeout, on_text, truncated=False)
    try:
        return _read(server, path, body, timeout, on_text, truncated=True)
    except TooLong:  # from 0.30 on, some models' prompts are never cut
        return Step(request=body, truncated=True, stop_reason="length")


def _read(server: Server, path: str, body: Json, timeout: float, on_text: OnText, *, truncated: bool) -> Step:
    began = time.monotonic()
    chunks: list[Json] = []
    malformed = None
    try:
        for chunk in server.stream(path, body, timeout):
            chunks.append(chunk)
            on_text(_text(chunk))
    except CallRefused as error:
        malformed = str(error)
        chunks.append({"message": {"role": "assistant", "content": ""}, "done": True})
    tokens = [token for chunk in chunks for token in chunk.get("logprobs") or []]
    last = chunks[-1] if chunks else {}
    if not last.get("done") and not _stuck(chunks):
        raise Outage("The reply broke off before its end")
    replies = [chunk.get("message", chunk) for chunk in chunks]
    alternatives = (tokens[0].get("top_logprobs") or []) if tokens else []
    used = last.get("prompt_eval_count", 0) + last.get("eval_count", 0)
    return Step(
        request=body,
        raw="".join(token["token"] for token in tokens) if tokens else None,
        content="".join(map(_text, chunks)),
        thinking="".join(reply.get("thinking", "") for reply in replies),
        calls=tuple(_call(entry["function"]) for reply in replies for entry in reply.get("tool_calls") or []),
        malformed=malformed,
        prompt_tokens=last.get("prompt_eval_count"),
        reply_tokens=last.get("eval_count"),
        stop_reason=last.get("done_reason", "stop") if last.get("done") else "aborted",
        truncated=truncated or used > body["options"].get("num_ctx", used),
        top_logprobs=tuple((entry["token"], round(entry["logprob"], 4)) for entry in alternatives),
        seconds=round(time.monotonic() - began, 3),
        server_seconds=round(last["total_duration"] / 1e9, 3) if "total_duration" in last else None,
    )


def _stuck(chunks: list[Json]) -> bool:
    """Ollama ends a reply without `done` once a token has repeated 30 times. That is the model's doing."""
    pieces = [token["token"] for chunk in chunks for token in chunk.get("logprobs") or []]
    pieces = pieces or [_text(chunk) for chunk in chunks]
    return len(pieces) >= 30 and len({piece.strip() for piece in pieces[-25:]}) == 1


def _text(chunk: Json) -> str:
    return chunk.get("response") or chunk.get("message", {}).get("content", "")


def _call(function: Json) -> Call:
    # The server returns arguments in random order.
    return Call(name=function["name"], arguments=dict(sorted((function.get("arguments") or {}).items())))

"""Make one request of Ollama, and keep all that its streamed reply reveals."""

import contextlib
import time

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.failures import CallRefused, TooLong, reading_reply
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.backends.outcomes import read_calls, stop_reason
from toolcall_lab.backends.strings import mended
from toolcall_lab.records import Json, Step


def generate(server: Server, path: str, body: Json, timeout: float, on_text: OnText) -> Step:
    # The server cuts a long prompt silently. Forbidding that first is the only sure way to know.
    with contextlib.suppress(TooLong):
        return _read(server, path, {**body, "truncate": False}, timeout, on_text, truncated=False)
    try:
        return _read(server, path, body, timeout, on_text, truncated=True)
    except TooLong:  # from 0.30 on, some models' prompts are never cut
        return Step(request=body, truncated=True, stop_reason="length")


@reading_reply()
def _read(server: Server, path: str, body: Json, timeout: float, on_text: OnText, *, truncated: bool) -> Step:
    began = time.monotonic()
    chunks: list[Json] = []
    refused: Json = {}
    try:
        for chunk in server.stream(path, body, timeout):
            chunks.append(chunk)
            on_text(mended(_text(chunk)))
    except CallRefused as error:
        refused["malformed"] = str(error)
        chunks.append({"message": {"role": "assistant", "content": ""}, "done": True})
    tokens = [token for chunk in chunks for token in chunk.get("logprobs") or []]
    ends = [chunk for chunk in chunks if chunk.get("done")]
    last = ends[-1] if ends else {}
    reasons = [end.get("done_reason") or "stop" for end in ends] or ["repetition"] * _stuck(chunks, tokens)
    calls = [entry["function"] for chunk in chunks for entry in _message(chunk).get("tool_calls") or []]
    alternatives = (tokens[0].get("top_logprobs") or []) if tokens else []
    used = (last.get("prompt_eval_count") or 0) + (last.get("eval_count") or 0)
    return Step(
        request=body,
        raw=mended("".join(token["token"] for token in tokens)) if tokens else None,
        content=mended("".join(map(_text, chunks))),
        thinking=mended("".join(map(_thought, chunks))),
        prompt_tokens=last.get("prompt_eval_count"),
        reply_tokens=last.get("eval_count"),
        stop_reason=stop_reason(reasons),
        truncated=truncated or used > body["options"].get("num_ctx", used),
        top_logprobs=tuple((entry["token"], round(entry["logprob"], 4)) for entry in alternatives),
        logprobs=tuple((each["token"], round(each["logprob"], 4)) for each in tokens if alternatives and tokens[1:]),
        seconds=round(time.monotonic() - began, 3),
        server_seconds=round(last["total_duration"] / 1e9, 3) if last.get("total_duration") else None,
        **read_calls(map(_call, calls)) | refused,
    )


def _stuck(chunks: list[Json], tokens: list[Json]) -> bool:
    """Ollama ends a reply without `done` once a token has repeated 30 times. That is the model's doing."""
    pieces = [token["token"] for token in tokens] or [text for c in chunks if (text := _text(c) or _thought(c))]
    return len(pieces) >= 30 and len({piece.strip() for piece in pieces[-25:]}) == 1


def _message(chunk: Json) -> Json:
    return chunk.get("message") or chunk


def _text(chunk: Json) -> str:
    return chunk.get("response") or _message(chunk).get("content") or ""


def _thought(chunk: Json) -> str:
    return _message(chunk).get("thinking") or ""


def _call(function: Json) -> tuple[object, list[object]]:
    if isinstance(arguments := function.get("arguments"), dict):  # the server returns them in random order
        arguments = dict(sorted(arguments.items()))
    return function.get("name"), [] if arguments is None else [arguments]

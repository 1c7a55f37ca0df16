"""Makes one request of Ollama, and keeps all that its streamed reply reveals."""

import time
from collections.abc import Iterable
from contextlib import suppress

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.failures import KeptRepeating, ServerRejectedCall, TooLong, reading_reply
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.backends.outcomes import issued_ids, read_calls, rounded_logprobs, stop_reason
from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.records import Json, Step


def generate(server: Server, path: str, body: Json, timeout: float, on_text: OnText) -> Step:
    """Sends a request to /api/chat or /api/generate, and returns the record of it and its reply."""
    # The server cuts a long prompt silently. Forbidding that first is the only sure way to know.
    with suppress(TooLong):
        return ask(server, path, body | {"truncate": False}, timeout, on_text)
    try:
        return ask(server, path, body, timeout, on_text).model_copy(update={"truncated": True})
    except TooLong:  # from 0.30 on, some models' prompts are never cut
        return Step(request=body, truncated=True, stop_reason="length")


def ask(server: Server, path: str, body: Json, timeout: float, on_text: OnText) -> Step:
    """Sends a request exactly as it is."""
    return read_reply(body, server.stream(path, body, timeout), on_text)


@reading_reply()
def read_reply(body: Json, chunks: Iterable[Json], on_text: OnText) -> Step:
    """Returns the record of a request and its reply. A reply that was not streamed is given as one chunk."""
    began = time.monotonic()
    texts = []
    thoughts = []
    tokens: list[Json] = []
    calls: list[Json] = []
    endings = []
    totals: Json = {}  # the last chunk, which counts tokens and time
    refusal = None
    try:
        for chunk in chunks:
            message = chunk.get("message") or chunk  # /api/generate has these fields at the top
            text = chunk.get("response") or message.get("content") or ""
            on_text(with_whole_characters(text))
            texts.append(text)
            thoughts.append(message.get("thinking") or "")
            tokens += chunk.get("logprobs") or []
            calls += message.get("tool_calls") or []
            if chunk.get("done"):
                endings.append(chunk.get("done_reason") or "stop")
                totals = chunk
    except ServerRejectedCall as error:
        refusal = str(error)
        endings.append("stop")
    except KeptRepeating:
        endings.append("repetition")

    if not endings and _is_repeating(tokens, texts, thoughts):
        endings.append("repetition")

    fields = read_calls(_name_and_arguments(call["function"]) for call in calls) | _token_fields(tokens)
    if "calls" in fields:
        fields["call_ids"] = issued_ids(call.get("id") for call in calls)
    if refusal:
        fields["malformed"] = refusal
    if totals.get("total_duration"):
        fields["server_seconds"] = round(totals["total_duration"] / 1e9, 3)
    tokens_used = (totals.get("prompt_eval_count") or 0) + (totals.get("eval_count") or 0)
    window = (body.get("options") or {}).get("num_ctx") or tokens_used
    return Step(
        request=body,
        content=with_whole_characters("".join(texts)),
        thinking=with_whole_characters("".join(thoughts)),
        prompt_tokens=totals.get("prompt_eval_count"),
        reply_tokens=totals.get("eval_count"),
        stop_reason=stop_reason(endings),
        truncated=tokens_used > window,
        seconds=round(time.monotonic() - began, 3),
        **fields,
    )


def _token_fields(tokens: list[Json]) -> Json:
    """Returns what the log-probabilities reveal: the text before the server's parser, and any alternatives."""
    if not tokens:
        return {}
    fields: Json = {"raw": with_whole_characters("".join(token["token"] for token in tokens))}
    alternatives = tokens[0].get("top_logprobs")
    if alternatives:
        fields["top_logprobs"] = rounded_logprobs(alternatives)
    if len(tokens) > 1:
        fields["logprobs"] = rounded_logprobs(tokens)
    return fields


def _is_repeating(tokens: list[Json], texts: list[str], thoughts: list[str]) -> bool:
    """Says whether the model was repeating one token. After 30, an older Ollama ends the reply without `done`."""
    pieces = [token["token"] for token in tokens]
    if not pieces:
        pieces = [text or thought for text, thought in zip(texts, thoughts, strict=True) if text or thought]
    last_pieces = {piece.strip() for piece in pieces[-25:]}
    return len(pieces) >= 30 and len(last_pieces) == 1


def _name_and_arguments(function: Json) -> tuple[object, list[object]]:
    """Returns a call in the form that `read_calls` takes."""
    arguments = function.get("arguments")
    if arguments is None:
        return function.get("name"), []
    if isinstance(arguments, dict):  # the server returns them in random order
        arguments = dict(sorted(arguments.items()))
    return function.get("name"), [arguments]

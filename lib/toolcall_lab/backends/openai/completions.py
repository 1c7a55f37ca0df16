"""Reads a reply of the Chat Completions API, as OpenAI and compatible servers send it.

The libraries' own readers would change what is measured. The OpenAI SDK merges two calls that share an index, and
fails on a call with none. ChatOpenAI drops reasoning, and completes arguments that were cut off.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.failures import KeptRepeating, ServerRejectedCall, reading_reply
from toolcall_lab.backends.outcomes import issued_ids, read_calls, rounded_logprobs, stop_reason
from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.records import Json, Step

REASONING_FIELDS = ("reasoning_content", "reasoning")  # servers differ in which they use


@dataclass
class SentCall:
    """A call as the server sent it, before its arguments are read."""

    id: str | None
    name: str = ""
    pieces: list[object] = field(default_factory=list)  # of its arguments


@reading_reply()
def read_completion(request: Json, chunks: Iterable[Json], on_text: OnText) -> Step:
    """Returns the record of a request and its reply. A reply that was not streamed is given as one chunk."""
    content = ""
    thinking = ""
    call_deltas: list[Json] = []
    tokens: list[Json] = []
    finish_reasons = []
    usage: Json = {}
    about: Json = {}
    try:
        for chunk in chunks:
            usage = chunk.get("usage") or usage
            if fingerprint := chunk.get("system_fingerprint"):
                about["fingerprint"] = str(fingerprint)
            for choice in chunk.get("choices") or []:
                delta = choice.get("delta") or choice.get("message") or {}
                text = as_text(delta.get("content") or delta.get("refusal"))
                on_text(with_whole_characters(text))
                content += text
                thinking += _thinking(delta)
                if delta.get("reasoning") and not delta.get("reasoning_content"):
                    about["thinking_field"] = "reasoning"
                call_deltas += _call_deltas(delta, is_streamed="delta" in choice)
                tokens += (choice.get("logprobs") or {}).get("content") or []
                finish_reasons.append("error" if choice.get("error") else choice.get("finish_reason"))
        call_fields = read_openai_calls(join_calls(call_deltas))
    except ServerRejectedCall as error:
        # `chunks` raises this if the server cannot parse the model's call. That is the model's mistake, not an outage.
        finish_reasons = ["stop"]
        call_fields = {"malformed": str(error)}
    except KeptRepeating:
        finish_reasons = ["repetition"]
        call_fields = {}

    return Step(
        request=request,
        content=with_whole_characters(content),
        thinking=with_whole_characters(thinking),
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=usage.get("completion_tokens"),
        stop_reason=stop_reason(finish_reasons),
        logprobs=tuple(rounded_logprobs(tokens)),
        **about,
        **call_fields,
    )


def read_openai_calls(calls: list[SentCall]) -> Json:
    """Returns a Step's fields for these calls, and notes a server that breaks the protocol by sending an object."""
    fields = read_calls((call.name, call.pieces) for call in calls)
    if "calls" in fields:
        fields["call_ids"] = issued_ids(call.id for call in calls)
    if any(isinstance(piece, dict) for call in calls for piece in call.pieces):
        fields["departures"] = ["arguments-as-object"]
    return fields


def as_text(content: str | list[Json] | None) -> str:
    """Returns the text of content that is a string, a list of blocks, or null."""
    if isinstance(content, str):
        return content
    return "".join(block.get("text") or "" for block in content or [])


def _thinking(delta: Json) -> str:
    """Returns the model's reasoning. Servers use different fields for it, and Mistral's uses the content."""
    thinking = delta.get("reasoning_content") or delta.get("reasoning") or ""
    if not thinking and isinstance(delta.get("content"), list):
        return "".join(as_text(block.get("thinking")) for block in delta["content"])
    return thinking


def _call_deltas(delta: Json, is_streamed: bool) -> list[Json]:
    """Returns a chunk's fragments of calls. In a reply that was not streamed, each is a whole call of its own."""
    fragments = delta.get("tool_calls") or []
    if is_streamed:
        return fragments
    return [call | {"index": position} for position, call in enumerate(fragments)]


def join_calls(deltas: list[Json]) -> list[SentCall]:
    """Returns the calls that the fragments of a stream make up."""
    calls = []
    latest_by_index: dict[int | None, SentCall] = {}
    for delta in deltas:
        index = delta.get("index")
        call = latest_by_index.get(index)
        # Some servers give every call the same index, so a new id also opens a new call.
        if call is None or (delta.get("id") and delta["id"] != call.id):
            call = SentCall(delta.get("id"))
            latest_by_index[index] = call
            calls.append(call)

        function = delta.get("function") or {}
        call.name = call.name or function.get("name") or ""
        if function.get("arguments") is not None:
            call.pieces.append(function["arguments"])
    return calls

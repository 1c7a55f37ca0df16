"""Reads a reply of OpenAI's Responses API, which the newer reasoning models need."""

from collections.abc import Iterable

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.failures import failure, reading_reply
from toolcall_lab.backends.openai.completions import SentCall, read_openai_calls
from toolcall_lab.backends.outcomes import stop_reason
from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.errors import Outage
from toolcall_lab.records import Json, Step


@reading_reply()
def read_response(request: Json, events: Iterable[Json], on_text: OnText) -> Step:
    """Returns the record of a request and its reply, from a stream of events whose last holds the whole reply.

    A reply that was not streamed is given as the only event.
    """
    response: Json = {}
    for event in events:
        response = event.get("response", response) if request["stream"] else event
        if event.get("type") == "response.output_text.delta":
            on_text(with_whole_characters(event["delta"]))
        if event.get("type") == "error":
            raise failure(500, event)
        if response.get("error"):
            raise failure(500, response["error"])
    if response.get("status") not in ("completed", "incomplete"):
        raise Outage("The reply broke off before its end")

    details = response.get("incomplete_details") or {}
    ending = details.get("reason") or response["status"]
    if ending == "completed":
        ending = "stop"

    items = response["output"]
    call_items = [item for item in items if item["type"] == "function_call"]
    calls = [SentCall(item.get("call_id"), item["name"], [item["arguments"]]) for item in call_items]
    usage = response.get("usage") or {}
    content = _text(items, "message", "content")
    if not request["stream"]:
        on_text(content)
    return Step(
        request=request,
        content=content,
        thinking=_text(items, "reasoning", "content") or _text(items, "reasoning", "summary"),
        prompt_tokens=usage.get("input_tokens"),
        reply_tokens=usage.get("output_tokens"),
        stop_reason=stop_reason([ending]),
        **read_openai_calls(calls),
    )


def _text(items: list[Json], item_type: str, field: str) -> str:
    """Returns all the text in one field of the output items of one type."""
    text = ""
    for item in items:
        if item["type"] == item_type:
            for part in item.get(field) or []:
                text += part.get("text") or part.get("refusal") or ""
    return with_whole_characters(text)

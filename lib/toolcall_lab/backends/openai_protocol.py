"""Read a reply in OpenAI's two protocols. ChatOpenAI's own reading drops reasoning, and mixes up streamed calls."""

from collections.abc import Iterable

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.failures import CallRefused, failure, reading_reply
from toolcall_lab.backends.outcomes import read_calls, stop_reason
from toolcall_lab.backends.strings import mended
from toolcall_lab.errors import Outage
from toolcall_lab.records import Json, Step


@reading_reply()
def read_completion(request: Json, chunks: Iterable[Json], on_text: OnText) -> Step:
    """From the chunks of a chat completion, or from a whole one."""
    parts: list[Json] = []
    usage: Json = {}
    finishes, malformed = [], None
    try:
        for chunk in chunks:
            usage = chunk.get("usage") or usage
            for choice in chunk.get("choices") or []:
                parts.append(choice.get("delta") or choice.get("message") or {})
                finishes.append("error" if choice.get("error") else choice.get("finish_reason"))
                on_text(mended(_said(parts[-1])))
    except CallRefused as error:
        finishes, malformed = ["stop"], str(error)
    calls = [call for part in parts for call in part.get("tool_calls") or []]
    return Step(
        request=request,
        content=mended("".join(map(_said, parts))),
        thinking=mended("".join(map(_thought, parts))),
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=usage.get("completion_tokens"),
        stop_reason=stop_reason(finishes),
        **({"malformed": malformed} if malformed else _read_calls(_joined(calls))),
    )


@reading_reply()
def read_response(request: Json, events: Iterable[Json], on_text: OnText) -> Step:
    """From the events of the Responses API, the last of which holds the whole reply."""
    response: Json = {}
    for event in events:
        response = event.get("response", response)
        on_text(mended(event["delta"]) if event.get("type") == "response.output_text.delta" else "")
        if error := event if event.get("type") == "error" else response.get("error"):
            raise failure(500, error)
    if response.get("status") not in ("completed", "incomplete"):
        raise Outage("The reply broke off before its end")
    items, usage = response["output"], response.get("usage") or {}

    def text(kind: str, field: str) -> str:
        parts = [part for item in items if item["type"] == kind for part in item.get(field) or []]
        return mended("".join(part.get("text") or part.get("refusal") or "" for part in parts))

    cut = (response.get("incomplete_details") or {}).get("reason") or response["status"]
    return Step(
        request=request,
        content=text("message", "content"),
        thinking=text("reasoning", "content") or text("reasoning", "summary"),
        prompt_tokens=usage.get("input_tokens"),
        reply_tokens=usage.get("output_tokens"),
        stop_reason=stop_reason(["stop" if cut == "completed" else cut]),
        **_read_calls([(item["name"], [item["arguments"]]) for item in items if item["type"] == "function_call"]),
    )


def _said(part: Json) -> str:
    content = part.get("content") or part.get("refusal") or ""
    return content if isinstance(content, str) else "".join(block.get("text") or "" for block in content)


def _thought(part: Json) -> str:
    """Servers differ in its name, and Mistral's puts it among the content."""
    blocks = part["content"] if isinstance(part.get("content"), list) else []
    inline = "".join(_said({"content": block.get("thinking")}) for block in blocks)
    return part.get("reasoning_content") or part.get("reasoning") or inline


def _joined(deltas: list[Json]) -> list[tuple[str, list[object]]]:
    """Each call's name and the pieces of its arguments. Some servers give every call the same index."""
    calls: list[Json] = []
    latest: dict[int | None, Json] = {}
    for delta in deltas:
        call, function = latest.get(delta.get("index")), delta.get("function") or {}
        if call is None or (delta.get("id") and delta["id"] != call["id"]):
            call = latest[delta.get("index")] = {"id": delta.get("id"), "name": "", "pieces": []}
            calls.append(call)
        call["name"] = call["name"] or function.get("name") or ""
        call["pieces"] += [function["arguments"]] if function.get("arguments") is not None else []
    return [(call["name"], call["pieces"]) for call in calls]


def _read_calls(calls: list[tuple[str, list[object]]]) -> Json:
    as_objects = any(isinstance(part, dict) for _, pieces in calls for part in pieces)
    return read_calls(calls) | {"departures": ["arguments-as-object"] * as_objects}

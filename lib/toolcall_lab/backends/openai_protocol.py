"""Read a reply in OpenAI's two protocols. ChatOpenAI's own reading drops reasoning, and mixes up streamed calls."""

import json
from collections.abc import Iterable

from toolcall_lab.backends.base import OnText
from toolcall_lab.backends.http import CallRefused
from toolcall_lab.errors import Outage
from toolcall_lab.records import Call, Json, Step


def read_completion(request: Json, chunks: Iterable[Json], on_text: OnText) -> Step:
    """From the chunks of a chat completion, or from a whole one."""
    parts: list[Json] = []
    usage: Json = {}
    finish = malformed = None
    try:
        for chunk in chunks:
            usage = chunk.get("usage") or usage
            for choice in chunk.get("choices") or []:
                parts.append(choice.get("delta") or choice.get("message") or {})
                finish = choice.get("finish_reason") or finish
                on_text(_said(parts[-1]))
    except CallRefused as error:
        finish, malformed = "stop", str(error)
    if finish in (None, "error", "abort"):
        raise Outage("The reply broke off before its end")
    calls = [call for part in parts for call in part.get("tool_calls") or []]
    return Step(
        request=request,
        content="".join(map(_said, parts)),
        thinking="".join(map(_thought, parts)),
        prompt_tokens=usage.get("prompt_tokens"),
        reply_tokens=usage.get("completion_tokens"),
        stop_reason="stop" if finish == "tool_calls" else finish,
        **({"malformed": malformed} if malformed else _read_calls(_joined(calls))),
    )


def read_response(request: Json, events: Iterable[Json], on_text: OnText) -> Step:
    """From the events of the Responses API, the last of which holds the whole reply."""
    response: Json = {}
    for event in events:
        response = event.get("response", response)
        on_text(event["delta"] if event.get("type") == "response.output_text.delta" else "")
    if response.get("status") not in ("completed", "incomplete"):
        raise Outage(f"The reply broke off before its end. {(response.get('error') or {}).get('message', '')}".strip())
    items, usage = response["output"], response.get("usage") or {}

    def text(kind: str, field: str) -> str:
        parts = [part for item in items if item["type"] == kind for part in item.get(field) or []]
        return "".join(part.get("text") or part.get("refusal", "") for part in parts)

    cut = (response.get("incomplete_details") or {}).get("reason", "stop")
    return Step(
        request=request,
        content=text("message", "content"),
        thinking=text("reasoning", "content") or text("reasoning", "summary"),
        prompt_tokens=usage.get("input_tokens"),
        reply_tokens=usage.get("output_tokens"),
        stop_reason="length" if cut == "max_output_tokens" else cut,
        **_read_calls([(item["name"], [item["arguments"]]) for item in items if item["type"] == "function_call"]),
    )


def _said(part: Json) -> str:
    content = part.get("content") or part.get("refusal") or ""
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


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
    """The fields of a Step. A cut-off call is never closed."""
    texts = ["".join(part if isinstance(part, str) else json.dumps(part) for part in pieces) for _, pieces in calls]
    as_objects = any(isinstance(part, dict) for _, pieces in calls for part in pieces)
    try:
        read = [
            Call(name=name, arguments=json.loads(text or "{}")) for (name, _), text in zip(calls, texts, strict=True)
        ]
    except (ValueError, RecursionError):
        return {"malformed": f"The arguments are not a JSON object: {texts}"}
    return {"calls": read, "departures": ["arguments-as-object"] * as_objects}

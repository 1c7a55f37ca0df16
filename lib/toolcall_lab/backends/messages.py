"""The kit's messages in the shapes that LangChain, Ollama and Jinja chat templates take."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from toolcall_lab.records import Json, Message


def to_wire(messages: Sequence[Message]) -> list[Json]:
    """OpenAI-style messages with arguments as objects. Results answer the calls before them, in order."""
    converted: list[Json] = []
    unanswered: list[str] = []
    for turn, message in enumerate(messages):
        entry: Json = {"role": message.role, "content": message.content}
        if message.calls:
            # Mistral's templates insist on ids of nine letters or digits.
            unanswered = [f"call{turn:03}{index:02}" for index in range(len(message.calls))]
            entry["tool_calls"] = [
                {"id": id_, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for id_, call in zip(unanswered, message.calls, strict=True)
            ]
        if message.role == "tool":
            entry["tool_call_id"] = unanswered.pop(0) if unanswered else f"call{turn:05}"
            entry["name"] = message.name
        converted.append(entry)
    return each_text(converted, mended)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """JSON-like content with every string changed, keys included."""
    if isinstance(value, dict):
        return {each_text(name, change): each_text(part, change) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def mended(text: str) -> str:
    """Join a character that came in parts, as escapes or as bytes. A part that is left over becomes U+FFFD."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)  # the others stand for bytes
    return text.encode(errors="surrogateescape").decode(errors="replace")

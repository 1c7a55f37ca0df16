"""Converts the kit's messages to the shape that LangChain, Ollama and Jinja chat templates take."""

from collections.abc import Sequence

from toolcall_lab.backends.strings import each_text, with_whole_characters
from toolcall_lab.records import Json, Message


def to_wire(messages: Sequence[Message]) -> list[Json]:
    """Returns OpenAI-style messages, with arguments as objects. A result with no id answers the next call in order."""
    converted = []
    unanswered_ids: list[str] = []
    for turn, message in enumerate(messages):
        entry: Json = {"role": message.role, "content": list(message.parts) or message.content, **message.reasoning}
        if message.calls:
            unanswered_ids = _call_ids(message, turn)
            entry["tool_calls"] = [
                {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call_id, call in zip(unanswered_ids, message.calls, strict=True)
            ]
        if message.role == "tool":
            next_in_order = unanswered_ids.pop(0) if unanswered_ids else f"call{turn:05}"
            entry["tool_call_id"] = message.call_ids[0] if message.call_ids else next_in_order
            entry["name"] = message.name
        converted.append(entry)
    return each_text(converted, with_whole_characters)


def _call_ids(message: Message, turn: int) -> list[str]:
    """Returns the ids that the calls came with, or else new ones."""
    if len(message.call_ids) == len(message.calls):
        return list(message.call_ids)
    # Mistral's templates insist on nine letters or digits.
    return [f"call{turn:03}{index:02}" for index in range(len(message.calls))]

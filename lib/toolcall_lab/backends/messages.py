"""Converts the kit's messages to the shape that LangChain, Ollama and Jinja chat templates take."""

from collections.abc import Sequence

from toolcall_lab.backends.strings import each_text, with_whole_characters
from toolcall_lab.records import Json, Message


def to_wire(messages: Sequence[Message]) -> list[Json]:
    """Returns OpenAI-style messages, with arguments as objects. Results answer the calls before them, in order."""
    converted = []
    unanswered_ids: list[str] = []
    for turn, message in enumerate(messages):
        entry: Json = {"role": message.role, "content": message.content}
        if message.calls:
            # Mistral's templates insist on ids of nine letters or digits.
            entry["tool_calls"] = [
                {
                    "id": f"call{turn:03}{index:02}",
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for index, call in enumerate(message.calls)
            ]
            unanswered_ids = [call["id"] for call in entry["tool_calls"]]
        if message.role == "tool":
            entry["tool_call_id"] = unanswered_ids.pop(0) if unanswered_ids else f"call{turn:05}"
            entry["name"] = message.name
        converted.append(entry)
    return each_text(converted, with_whole_characters)

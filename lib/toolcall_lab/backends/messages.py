"""The kit's messages in the shapes that LangChain, Ollama and Jinja chat templates take."""

from collections.abc import Sequence

from toolcall_lab.backends.strings import each_text, mended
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

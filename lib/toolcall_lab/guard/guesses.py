"""Have the model say whether the conversation gives a value that its call needs.

A stock guess, such as order 12345, is a likely token, and a search of the text cannot tell it from a translation. The
model is not shown the value: SmolLM3 then answers no better than a coin.
"""

from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import Settings
from toolcall_lab.records import Message

MOST_QUESTIONS = 3  # about one call
_ANSWER_SCHEMA = {"type": "object", "properties": {"answer": {"enum": ["yes", "no"]}}, "required": ["answer"]}


def can_be_checked(request: Request) -> bool:
    """The question has only the conversation's text, so it would miss a value that an image gives."""
    return not any(map(_has_more_than_text, request.messages))


def asking_if_given(name: str, request: Request, settings: Settings) -> Request:
    """Return the request that asks whether the user, or a tool's result, says what this argument should be."""
    sources = [message.content for message in request.messages if message.role in ("user", "tool")]
    messages = [*settings.guess_turns, Message(role="user", content="\n".join(sources))]
    question = Request(messages, reply_schema=_ANSWER_SCHEMA, is_aside=True)
    return question.with_note(settings.note_to_check_guess.replace("NAME", name))


def _has_more_than_text(message: Message) -> bool:
    has_ollama_images = bool((message.sent or {}).get("images"))
    return has_ollama_images or any(part.get("type") != "text" for part in message.parts)

"""The short questions that the guard puts to the model. Each is a request of its own, with no tool in view.

All before a question's last message is fixed, so a server reads that only once.
"""

from collections.abc import Sequence

from toolcall_lab.guard.request import Request, name_of
from toolcall_lab.guard.settings import Settings
from toolcall_lab.records import Message

REQUEST = "request"
KINDS_OF_TALK = ("knowledge", "chat")
MOST_ARGUMENTS_ASKED_ABOUT = 3  # of one call
MOST_DESCRIPTION_CHARACTERS = 200


def can_be_sorted(request: Request) -> bool:
    """Only the user's first message is sorted. A later one, such as "yep, do it", may look like talk on its own."""
    if request.has_reply_format:  # the reply to talk would follow examples in another format
        return False
    *earlier, last = request.messages
    return last.role == "user" and all(message.role != "user" for message in earlier)


def asking_for_kind(request: Request, settings: Settings) -> Request:
    """Ask whether the last message is a request, or only talk: a chat, or a question of general knowledge.

    With tools in view, a small model tends to refuse talk, or to call a tool for it. It sorts better without them.
    """
    messages = [*settings.sorting_turns, request.messages[-1]]
    return _question(messages, "kind", [REQUEST, *KINDS_OF_TALK])


def is_all_text(request: Request) -> bool:
    """The question about a value has only the conversation's text, so it would miss a value that an image gives."""
    return not any(map(_has_more_than_text, request.messages))


def asking_if_given(name: str, request: Request, settings: Settings) -> Request:
    """Ask whether the user, or a tool's result, says what this argument should be.

    A stock guess, such as order 12345, is a likely token, and a search of the text cannot tell it from a translation.
    The model is not shown the value: SmolLM3 then answers no better than a coin.
    """
    sources = [message.content for message in request.messages if message.role in ("user", "tool")]
    messages = [*settings.guess_turns, Message(role="user", content="\n".join(sources))]
    question = _question(messages, "answer", ["yes", "no"])
    return question.with_note(settings.note_to_check_guess.replace("NAME", name))


def asking_what_it_does(name: str, request: Request, settings: Settings) -> Request:
    """Ask whether a tool only reads, or acts. A mistaken call to one that only reads changes nothing."""
    descriptions = {name_of(tool): tool["function"].get("description") for tool in request.tools}
    description = descriptions.get(name) or ""  # a tool that the model made up has only its name
    text = f"{name}: {description[:MOST_DESCRIPTION_CHARACTERS]}"
    messages = [*settings.reading_turns, Message(role="user", content=text)]
    return _question(messages, "function", ["reads", "acts"])


def _question(messages: Sequence[Message], field: str, choices: list[str]) -> Request:
    """Return a request whose reply is a JSON object, with one of the choices in this field."""
    schema = {"type": "object", "properties": {field: {"enum": choices}}, "required": [field]}
    return Request(messages, reply_schema=schema, must_fit=True, is_aside=True)


def _has_more_than_text(message: Message) -> bool:
    has_ollama_images = bool((message.sent or {}).get("images"))
    return has_ollama_images or any(part.get("type") != "text" for part in message.parts)

"""Have the model say whether the user's message is a request, or only talk: a chat, or a question of general knowledge.

With tools in view, a small model tends to refuse talk, or to call a tool for it. It sorts better without them.
"""

from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import Settings

KINDS_OF_TALK = ("knowledge", "chat")
_KIND_SCHEMA = {
    "type": "object",
    "properties": {"kind": {"enum": ["request", *KINDS_OF_TALK]}},
    "required": ["kind"],
}


def can_be_sorted(request: Request) -> bool:
    """Only the user's first message is sorted. A later one, such as "yep, do it", may look like talk on its own."""
    if request.has_reply_format:  # the reply to talk would follow examples in another format
        return False
    *earlier, last = request.messages
    return last.role == "user" and all(message.role != "user" for message in earlier)


def asking_for_kind(request: Request, settings: Settings) -> Request:
    """Return the request that sorts the last message. All before it is fixed, so a server reads that only once."""
    messages = [*settings.sorting_turns, request.messages[-1]]
    return Request(messages, reply_schema=_KIND_SCHEMA, must_fit=True, is_aside=True)

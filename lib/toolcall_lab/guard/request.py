"""What the guard is asked, and what it asks of a model, in no server's protocol."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from toolcall_lab.records import Call, Json, Message, Step

MESSAGE = "MESSAGE"  # in a note, it stands for the message that the note is put around


class _Choice(NamedTuple):
    """What `tool_choice` says, in whichever form."""

    mode: str  # "none", "auto" or "required"
    names: list[str] | None = None  # of the tools that it limits the model to


class Request(NamedTuple):
    """A request for the next turn of a chat. The client's sampling options are added by whoever sends it."""

    messages: Sequence[Message]
    tools: Sequence[Json] = ()  # OpenAI-style schemas
    tool_choice: str | Json | None = None  # as in OpenAI's protocol
    is_one_call_at_most: bool = False  # the client has turned parallel calls off
    has_reply_format: bool = False  # the client has asked for a reply in JSON
    # Only the guard sets the rest. A server that lacks the means ignores it.
    reply_schema: Json | None = None
    wants_logprobs: bool = False
    must_fit: bool = False  # it is better refused than cut to fit the context window
    is_aside: bool = False  # no part of its reply is for the client

    @property
    def demands_call(self) -> bool:
        return self._choice.mode == "required"

    @property
    def allowed_tools(self) -> Sequence[Json]:
        """The tools that `tool_choice` leaves to choose from."""
        mode, names = self._choice
        if mode == "none":
            return ()
        return [tool for tool in self.tools if names is None or name_of(tool) in names]

    def allows(self, call: Call) -> bool:
        return any(name_of(tool) == call.name for tool in self.allowed_tools)

    @property
    def _choice(self) -> _Choice:
        choice = self.tool_choice or "auto"
        if isinstance(choice, str):
            return _Choice(choice)
        if "function" in choice:
            return _Choice("required", [name_of(choice)])
        if allowed := choice.get("allowed_tools"):
            return _Choice(allowed["mode"], [name_of(tool) for tool in allowed["tools"]])
        return _Choice("auto")

    def without_tools(self) -> "Request":
        return Request(self.messages, must_fit=self.must_fit)

    def with_examples(self, examples: Sequence[Message]) -> "Request":
        """A copy with these turns between the system messages and the conversation."""
        if not examples:
            return self
        system, turns = self._split_after_system()
        return self._replace(messages=[*system, *examples, *turns], must_fit=True)

    def with_instruction(self, instruction: str) -> "Request":
        """A copy with this text at the end of the system message."""
        if not instruction:
            return self
        system, turns = self._split_after_system()
        texts = [*(message.content for message in system), instruction]
        return self._replace(messages=[Message(role="system", content="\n\n".join(texts)), *turns], must_fit=True)

    def _split_after_system(self) -> tuple[Sequence[Message], Sequence[Message]]:
        system = list(takewhile(lambda message: message.role == "system", self.messages))
        return system, self.messages[len(system) :]

    def with_note(self, note: str) -> "Request":
        """A copy with a note around the last message that is not the model's own.

        Many templates have no place for a late system message, and an early one would replace the model's own.
        """
        messages = list(self.messages)
        places = [place for place, message in enumerate(messages) if message.role != "assistant"]
        if places:
            messages[places[-1]] = _inside(note, messages[places[-1]])
        return self._replace(messages=messages, must_fit=True)


Ask = Callable[[Request], Step]  # sends a request to the model


def name_of(tool: Json) -> str:
    return tool["function"]["name"]


def _inside(note: str, message: Message) -> Message:
    before, _, after = note.partition(MESSAGE)
    parts = message.parts
    if parts:
        parts = (*_as_parts(before), *parts, *_as_parts(after))
    return message.model_copy(update={"content": before + message.content + after, "parts": parts})


def _as_parts(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text else []

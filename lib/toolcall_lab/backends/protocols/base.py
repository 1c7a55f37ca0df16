"""What each chat protocol has to say of its requests, replies and errors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from toolcall_lab.records import Json


class ChatProtocol(ABC):
    """One way to ask a server for the next turn of a chat. Requests and replies are bodies, in JSON."""

    path: ClassVar[str]

    @abstractmethod
    def error(self, message: str, status: int) -> Json:
        """Returns the body that reports an error."""

    @abstractmethod
    def stream_line(self, chunk: Json) -> bytes:
        """Returns one chunk as it is sent in a streamed reply."""

    @abstractmethod
    def joined(self, chunks: Sequence[Json]) -> Json:
        """Returns the chunks of a streamed reply as the one body that would have come without streaming."""

    @abstractmethod
    def finished_message(self, reply: Json) -> Json | None:
        """Returns the assistant's message in a whole reply, or None if the model did not get to its end."""

    @abstractmethod
    def options_in(self, request: Json) -> Json:
        """Returns a request's sampling options and `stream`, under the kit's names for them."""

    @abstractmethod
    def with_options(self, request: Json, options: Json) -> Json:
        """Returns the request with these options, which have the kit's names, in place of its own."""

    @abstractmethod
    def as_sent(self, message: Json) -> Json:
        """Returns a message of `to_wire` as this protocol's clients send it."""


def is_a_cap(tokens: object) -> bool:
    """Says whether a request's value limits the tokens of its reply. Below 1, it means no limit."""
    return isinstance(tokens, int) and tokens >= 1

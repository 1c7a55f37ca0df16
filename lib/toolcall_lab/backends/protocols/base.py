"""What each chat protocol has to say of its requests, replies and errors."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from toolcall_lab.records import Json, Step


class ChatProtocol(ABC):
    """One way to ask a server for the next turn of a chat. Requests and replies are bodies, in JSON."""

    path: ClassVar[str]
    stream_type: ClassVar[str]  # the content type of a streamed reply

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

    @abstractmethod
    def with_demands(self, request: Json, *, reply_schema: Json | None, must_fit: bool) -> Json:
        """Returns the request, with the reply held to a schema and the prompt never cut, if the protocol allows."""

    @abstractmethod
    def read(self, request: Json, chunks: Iterable[Json]) -> Step:
        """Returns the record of a request and its whole reply, which is the only chunk."""

    @abstractmethod
    def with_message(self, reply: Json, step: Step) -> Json:
        """Returns a whole reply with the step's text and calls in place of its own."""

    @abstractmethod
    def without_logprobs(self, reply: Json) -> Json:
        """Returns a whole reply as it would be if no log-probabilities had been asked for."""

    @abstractmethod
    def as_stream(self, reply: Json, request: Json) -> bytes:
        """Returns a whole reply as it is sent to a client that asked for a stream."""


def call_ids_of(step: Step) -> list[str]:
    """Returns the ids that the server gave to the step's calls, or else new ones."""
    # Mistral's templates insist on nine letters or digits.
    return list(step.call_ids) or [secrets.token_hex(5)[:9] for _ in step.calls]


def is_a_cap(tokens: object) -> bool:
    """Says whether a request's value limits the tokens of its reply. Below 1, it means no limit."""
    return isinstance(tokens, int) and tokens >= 1

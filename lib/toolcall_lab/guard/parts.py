"""The guard's settings, and what it needs of a server."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

TASK, CALL, ANSWER = "Task", "Call", "Answer"  # what a line of the assistant's opens with
REQUEST, RECALL = " request", " recall"  # kinds of message
Json = dict[str, Any]
Messages = Sequence[Json]  # each with a role, and content or calls; a call has a name and arguments


@dataclass(frozen=True)
class Settings:
    decide: bool  # off: no triage, and the likeliest first token decides
    constrain: bool
    check: bool
    reply: bool  # off: the reply is written with the tools in view
    again: bool  # off: a result is always followed by the reply
    threshold: float  # on the probability that a message is a request
    threshold_again: float  # on that of a call, with the tools in view
    threshold_trivia: float  # the same, for what seems trivia or maths and only shares words with a tool
    threshold_derived: float  # on a value that is not in the conversation
    threshold_choice: float  # on such a value where there are few to guess from
    arguments: dict[str, Literal["copied", "derived"]]  # by "tool.argument", where the schema does not tell
    triage: str  # examples of each kind of message
    covering: dict[str, list[str]]  # by kind, the words that mark a tool made for such messages
    instruction: str
    convention: str  # follows it where the guard writes the prompt itself
    turns: list[Json]  # come before the user's
    examples: list[Json]  # conversations of their own, before the real one: each has tools and messages
    reply_instruction: str
    reply_examples: list[Json]
    results_instruction: str  # in place of `reply_instruction`, after a result
    results: str  # with RESULTS
    question: str  # with NAMES
    refusal: str  # with TASK

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.startswith("threshold") and not 0 <= value <= 1:
                raise ValueError(f"The guard's {name} is a probability, from 0 to 1, and not {value}.")
        for name, slot in {"results": "RESULTS", "question": "NAMES"}.items():
            if slot not in getattr(self, name):
                raise ValueError(f"The guard's {name} must hold the word {slot}, which is filled in.")
        if unknown := [kind for kind in self.covering if self.triage and f": {kind}\n" not in f"{self.triage}\n"]:
            raise ValueError(f"The guard's covering has {unknown[0]!r}, which is no kind of message in its triage.")


class Layout(NamedTuple):
    """How a model's turns are marked. The default is plain text, which any model can read."""

    opens: str = "### ROLE\n"
    closes: str = "\n"

    def write(self, messages: Messages) -> str:
        return "".join(self.opening(each["role"]) + each["content"] + self.closes for each in messages)

    def opening(self, role: str) -> str:
        return self.opens.replace("ROLE", role)


class Completion(NamedTuple):
    text: str
    first: Sequence[tuple[str, float]] = ()  # the first token's alternatives, with their log-probabilities
    tokens: Sequence[tuple[str, float]] = ()
    calls: Sequence[Json] | None = ()  # of a chat reply; None if it began one that cannot be read


class Server(Protocol):
    """Without a layout, the guard uses `chat` alone."""

    def render(self, messages: Messages) -> str: ...
    def complete(
        self, prompt: str, limit: int = 0, stop: Sequence[str] = (), schema: Json | None = None
    ) -> Completion: ...
    def write(self, prompt: str, stop: Sequence[str] = ()) -> Iterable[str]: ...
    def chat(self, messages: Messages, tools: Sequence[Json], must_call: bool = False) -> Completion: ...


class Decision(NamedTuple):
    calls: Sequence[Json] = ()
    text: Iterable[str] = ()  # may still be on its way


def share(first: Sequence[tuple[str, float]], opening: str) -> float:
    """The probability of those first tokens that begin these words."""
    return sum(math.exp(logprob) for token, logprob in first if len(token) > 1 and opening.startswith(token))

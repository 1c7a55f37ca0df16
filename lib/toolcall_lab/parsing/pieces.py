"""The pieces that a model's reply is cut into: prose, calls and reasoning."""

from enum import IntEnum
from typing import Literal, NamedTuple

from toolcall_lab.records import Call


class Certainty(IntEnum):
    """How surely a piece is meant as a call. When any syntax is accepted, the surest pieces make prose of the rest."""

    UNKNOWN_JSON = 0  # {"tool": "f", "args": {"a": 1}}
    MARKER_ALONE = 1  # <tool_call>, with no call after it
    PYTHON_LINE = 2  # f(a=1)
    LITERAL = 3  # {"name": "f", "arguments": {"a": 1}} or [f(a=1)]
    MARKED = 4  # a call after <tool_call>, or inside tags such as <function=f>


class Piece(NamedTuple):
    """One stretch of a reply. It starts where the piece before it ends.

    A "response" is ReAct's final answer. An "end-of-reasoning" is a closing tag, such as </think>, that stands alone.
    """

    end: int
    kind: Literal["prose", "calls", "response", "reasoning", "end-of-reasoning", "ignored"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    problem: str | None = None  # why its calls cannot be read
    certainty: Certainty = Certainty.MARKED


def start_of_reply(pieces: list[Piece]) -> int:
    """Find the index of the piece after the last lone </think>. All before it is reasoning that the prompt opened."""
    closers = [index for index, piece in enumerate(pieces) if piece.kind == "end-of-reasoning"]
    return closers[-1] + 1 if closers else 0

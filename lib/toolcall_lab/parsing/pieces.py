"""The stretches that a reply is cut into: prose, calls and reasoning."""

from enum import IntEnum
from typing import Literal, NamedTuple

from toolcall_lab.records import Call


class Sign(IntEnum):
    """How surely a piece is meant as a call. In "auto", a surer one makes prose of the others."""

    UNKNOWN = 0
    MARKER_ALONE = 1
    PYTHON_LINE = 2
    LITERAL = 3
    MARKED = 4


class Piece(NamedTuple):
    """A stretch of the reply, up to `end`."""

    end: int
    kind: Literal["prose", "calls", "response", "reasoning", "end-of-reasoning", "ignored"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    problem: str | None = None
    sign: Sign = Sign.MARKED


def after_lone_closer(pieces: list[Piece]) -> int:
    """A lone </think> closes reasoning that the prompt opened."""
    return max((index + 1 for index, piece in enumerate(pieces) if piece.kind == "end-of-reasoning"), default=0)

"""Find the tool calls in a model's text. Nothing is run or repaired, and no text raises an exception."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

from toolcall_lab.errors import LabError
from toolcall_lab.parsing.pieces import Piece, Sign, after_lone_closer
from toolcall_lab.parsing.react import ACTION_INPUT
from toolcall_lab.parsing.scan import FRAME, REASONING_TAG, Scan
from toolcall_lab.parsing.schemas import Tools
from toolcall_lab.parsing.tokens import ENDS
from toolcall_lab.parsing.unknown import UNKNOWN_SYNTAX, markup_invokes
from toolcall_lab.records import Call, CallFormat, Json, Record, parameters_by_tool

MAX_CHARACTERS = 1_000_000
FORMATS: tuple[CallFormat, ...] = get_args(CallFormat)
_SPECIAL_TOKEN = re.compile(rf"{FRAME}|{ENDS}|<\|python_tag\|>|</tool_call>")
_EMPTY_LIST = re.compile(r"(?:```\w*+\s*+)?\[\s*+\](?:\s*+```)?")


class Parsed(Record):
    """What a reply holds. "malformed" is an attempt at a call that must not be executed."""

    status: Literal["none", "malformed", "valid"]
    calls: tuple[Call, ...] = ()
    text: str = ""  # the prose meant for the user
    problem: str | None = None  # fit to show to the model
    in_reasoning: bool = False


def parse_calls(text: str, format: CallFormat, tools: Iterable[Json] | None = None) -> Parsed:
    """Read the calls in `text`, in one syntax or with "auto" in any. One malformed call makes the reply malformed.

    `tools` are OpenAI-style schemas. They give values in tags their types, and tell an unmarked call from prose.
    """
    if format not in FORMATS:
        raise LabError(f"Unknown call format {format!r}. Choose one of {', '.join(FORMATS)}.")
    try:
        offered = None if tools is None else parameters_by_tool(tools)
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        form = '{"type": "function", "function": {"name": ...}}'
        raise LabError(f"`tools` must be a list of {form}, each with a valid schema ({error!r}).") from None
    if len(text) > MAX_CHARACTERS:
        problem = f"The reply is longer than the limit of {MAX_CHARACTERS:,} characters."
        return Parsed(status="malformed", problem=problem)
    parsed = _parse(text, format, offered)
    if format == "auto" and parsed.status != "valid" and ACTION_INPUT.search(text):
        return _best(parsed, _parse(text, "react", offered))
    return parsed


def find_attempt(text: str, preferred: CallFormat | None = None, tools: Iterable[Json] | None = None) -> Parsed:
    """Did the model try to call anything? These two formats look like prose and code, unless they were asked for."""
    anyhow = parse_calls(text, "auto", tools)
    return _best(parse_calls(text, preferred), anyhow) if preferred in ("react", "pythonic") else anyhow


def _best(*readings: Parsed) -> Parsed:
    return min(readings, key=lambda reading: ("valid", "malformed", "none").index(reading.status))


def _parse(text: str, format: CallFormat, tools: Tools) -> Parsed:
    pieces = list(Scan(text, format, tools))
    spoken = pieces[after_lone_closer(pieces) :]
    if format == "auto":
        surest = max((piece.sign for piece in spoken if piece.kind == "calls"), default=None)
        kept = (surest, Sign.MARKER_ALONE) if surest is Sign.MARKED else (surest,)
        spoken = [p if p.kind != "calls" or p.sign in kept else Piece(p.end, "prose", p.text) for p in spoken]
    prose = _prose(spoken, format)
    if problem_found := next((piece.problem for piece in spoken if piece.problem), None):
        return Parsed(status="malformed", text=prose, problem=problem_found)
    if calls := tuple(call for piece in spoken for call in piece.calls):
        return Parsed(status="valid", text=prose, calls=calls)
    if format == "auto" and tools and markup_invokes(prose, tools):
        return Parsed(status="malformed", text=prose, problem=UNKNOWN_SYNTAX)
    declined = any(piece.kind == "calls" for piece in spoken)
    if not prose and not declined and _has_draft(pieces, format, tools):
        problem = "The call was left inside the reasoning, where it is not run. Write it after </think>."
        return Parsed(status="malformed", problem=problem, in_reasoning=True)
    return Parsed(status="none", text="" if format == "pythonic" and _EMPTY_LIST.fullmatch(prose) else prose)


def _has_draft(pieces: list[Piece], format: CallFormat, tools: Tools) -> bool:
    thoughts = [re.sub(REASONING_TAG, " ", piece.text) for piece in pieces if piece.kind == "reasoning"]
    drafts = pieces + [piece for thought in thoughts for piece in Scan(thought, format, tools)]
    return any(piece.calls or piece.problem for piece in drafts)


def _prose(pieces: list[Piece], format: CallFormat) -> str:
    has_calls = any(piece.kind == "calls" for piece in pieces)
    responses = [piece.text for piece in pieces if piece.kind == "response"]
    parts = [_SPECIAL_TOKEN.sub("", piece.text) for piece in pieces if piece.kind == "prose"]
    if format == "react" and (responses or has_calls):
        prose = "\n".join(responses)
    elif has_calls:  # drop the separators and code fences that held them
        prose = re.sub(r"```\w*+\s*+```", "", "".join(part for part in parts if part.strip(";, \t\r\n")))
    else:
        prose = "".join(parts)
    return prose.strip().encode(errors="replace").decode()  # a lone surrogate could not be stored

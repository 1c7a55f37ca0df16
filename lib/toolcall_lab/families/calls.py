"""Find the tool calls in a model's text. Nothing is run or repaired, and no text raises an exception."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from toolcall_lab.errors import LabError
from toolcall_lab.families.family import ENDS, FAMILIES, MARKERS, any_of
from toolcall_lab.families.json_calls import checked_call, json_call, listed, unmarked_json_calls
from toolcall_lab.families.literals import MAX_DEPTH, NAME, Unreadable, read_json, read_python_calls
from toolcall_lab.families.syntaxes import TAILS, Cursor, offered_name, pooled
from toolcall_lab.families.unknown import json_invokes, markup_invokes
from toolcall_lab.records import Call, CallFormat, Json, Record, parameters_by_tool

__all__ = ["FORMATS", "MAX_CHARACTERS", "MAX_DEPTH", "Parsed", "find_attempt", "parse_calls", "split_reasoning"]

MAX_CHARACTERS = 1_000_000
FORMATS: tuple[CallFormat, ...] = get_args(CallFormat)
Tools = dict[str, Json] | None  # parameters by name; None where the offer is not known


class Parsed(Record):
    """What a reply holds. "malformed" is an attempt at a call that must not be executed."""

    status: Literal["none", "malformed", "valid"]
    calls: tuple[Call, ...] = ()
    text: str = ""  # the prose meant for the user
    problem: str | None = None  # fit to show to the model
    in_reasoning: bool = False


class _Sign(IntEnum):
    """How surely a piece is meant as a call. In "auto", a surer one makes prose of the others."""

    UNKNOWN = 0
    MARKER_ALONE = 1
    PYTHON_LINE = 2
    LITERAL = 3
    MARKED = 4


class _Piece(NamedTuple):
    """A stretch of the reply, up to `end`."""

    end: int
    kind: Literal["prose", "calls", "response", "reasoning", "end-of-reasoning", "ignored"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    problem: str | None = None
    sign: _Sign = _Sign.MARKED


def _label(words: str) -> str:
    return rf"^[ \t]*+\**+(?i:{words})\**+:(?:\*\*)?"


_THINKERS = [family.reasoning for family in FAMILIES.values() if family.reasoning]
_REASONING = {re.escape(tags.opens): re.escape(tags.closes) for tags in _THINKERS}
_REASONING |= dict(tags.stripped for tags in _THINKERS if tags.stripped)
# One that also closes other messages says nothing when it stands alone.
_CLOSER = any_of(tags.closes for tags in _THINKERS if not TAILS.fullmatch(tags.closes))
_REASONING_TAG = "|".join([*_REASONING, _CLOSER])
_ANY_MARKER = f"{any_of(MARKERS)}|{pooled('markers')}"
_FRAME = pooled("frames")
_SPECIAL_TOKEN = re.compile(rf"{_FRAME}|{ENDS}|<\|python_tag\|>|</tool_call>")
_AFTER_MARKER = re.compile(rf"\s*+(?:```\w*+\s*+)?(?:(?P<name>{NAME})(?:\[CALL_ID\]\w*+)?\[ARGS\]\s*+)?")
_EMPTY_LIST = re.compile(r"(?:```\w*+\s*+)?\[\s*+\](?:\s*+```)?")
_STRAY_BRACKET = re.compile(r"\s*+[]}](?!<\])")
_LINE_END = re.compile(r"[ \t\r]*+(?:$|[<`])", re.M)
_KEYWORD = re.compile(rf"\s*+(?:{NAME}\s*+=(?!=)|\))")
_PYTHON_CALL = re.compile(rf"[\s;,]*+(?P<print>print\(\s*+)?(?P<name>{NAME})(?=\()")
_ACTION_INPUT = re.compile(_label("Action Input"), re.M)
_REACT_BOUNDARY = re.compile(_label("Action|Final Answer|Observation|Thought") + "|^</think>", re.M)
_UNKNOWN = "The call is not in a syntax that can be read. Write it in the form that the prompt shows."


@cache
def _landmarks(format: CallFormat) -> re.Pattern[str]:
    marks = {"reasoning": _REASONING_TAG, "marker": any_of(each for each in MARKERS if MARKERS[each] == format)}
    if format == "react":
        marks["marker"] = _label("Action|Final Answer|Observation")
    else:  # every format steps over the literals of the others, so a tag inside a string is never a landmark
        marks |= {"json": r"(?:\[\s*+)?\{\s*+(?:[\"']|name\s*+:)", "pythonic": rf"(?<!\w)\[\s*+{NAME}\("}
    if format == "mistral":
        marks["marker"] += rf"|(?<![\w.-])(?={NAME}\[ARGS\]\{{)"
    if format == "auto":
        marks["marker"] = _ANY_MARKER
        # A line also begins after the tag that closes reasoning.
        marks |= {"head": f"{pooled('heads')}|{pooled('bare_heads')}", "line": rf"(?:^|\A +|(?<=[>\]])){NAME}(?=\()"}
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in marks.items()), re.M)


def parse_calls(text: str, format: CallFormat, tools: Iterable[Json] | None = None) -> Parsed:
    """Read the calls in `text`, in one syntax or with "auto" in any. One malformed call makes the reply malformed.

    `tools` are OpenAI-style schemas. They give values in tags their types, and tell an unmarked call from prose.
    """
    if format not in FORMATS:
        raise LabError(f"Unknown call format {format!r}. Choose one of {', '.join(FORMATS)}.")
    try:
        offered = None if tools is None else parameters_by_tool(tools)
    except (KeyError, TypeError, AttributeError):
        raise LabError('`tools` must be a list of {"type": "function", "function": {"name": ...}}.') from None
    if len(text) > MAX_CHARACTERS:
        problem = f"The reply is longer than the limit of {MAX_CHARACTERS:,} characters."
        return Parsed(status="malformed", problem=problem)
    parsed = _parse(text, format, offered)
    if format == "auto" and parsed.status != "valid" and _ACTION_INPUT.search(text):
        return _best(parsed, _parse(text, "react", offered))
    return parsed


def find_attempt(text: str, preferred: CallFormat | None = None, tools: Iterable[Json] | None = None) -> Parsed:
    """Did the model try to call anything? These two formats look like prose and code, unless they were asked for."""
    anyhow = parse_calls(text, "auto", tools)
    return _best(parse_calls(text, preferred), anyhow) if preferred in ("react", "pythonic") else anyhow


def split_reasoning(text: str) -> tuple[str, str] | None:
    """The reasoning and all the rest, or None if the text has no sign of reasoning."""
    pieces = list(_Scan(text, "auto", None))
    start = _after_lone_closer(pieces)
    spans = zip([0, *(piece.end for piece in pieces)], pieces, strict=False)
    thoughts, rest = [text[: pieces[start - 2].end]] if start else [], []
    for begins, piece in list(spans)[start:]:
        if piece.kind == "reasoning":
            thoughts.append(piece.text)
        else:
            rest.append(re.sub(_FRAME, "", piece.text) if piece.kind == "prose" else text[begins : piece.end])
    if not thoughts and not re.match(_FRAME, text):
        return None
    reply = "".join(rest).strip()
    for opens, closes in (tags.reply for tags in _THINKERS if tags.reply and reply.startswith(tags.reply[0])):
        reply = reply.removeprefix(opens).replace(closes, "", 1).strip()
    return "\n".join(re.sub(_REASONING_TAG, "", thought).strip() for thought in thoughts).strip(), reply


def _best(*readings: Parsed) -> Parsed:
    return min(readings, key=lambda reading: ("valid", "malformed", "none").index(reading.status))


def _after_lone_closer(pieces: list[_Piece]) -> int:
    """A lone </think> closes reasoning that the prompt opened."""
    return max((index + 1 for index, piece in enumerate(pieces) if piece.kind == "end-of-reasoning"), default=0)


def _parse(text: str, format: CallFormat, tools: Tools) -> Parsed:
    pieces = list(_Scan(text, format, tools))
    spoken = pieces[_after_lone_closer(pieces) :]
    if format == "auto":
        surest = max((piece.sign for piece in spoken if piece.kind == "calls"), default=None)
        kept = (surest, _Sign.MARKER_ALONE) if surest is _Sign.MARKED else (surest,)
        spoken = [p if p.kind != "calls" or p.sign in kept else _Piece(p.end, "prose", p.text) for p in spoken]
    prose = _prose(spoken, format)
    if problem_found := next((piece.problem for piece in spoken if piece.problem), None):
        return Parsed(status="malformed", text=prose, problem=problem_found)
    if calls := tuple(call for piece in spoken for call in piece.calls):
        return Parsed(status="valid", text=prose, calls=calls)
    if format == "auto" and tools and markup_invokes(prose, tools):
        return Parsed(status="malformed", text=prose, problem=_UNKNOWN)
    declined = any(piece.kind == "calls" for piece in spoken)
    if not prose and not declined and _has_draft(pieces, format, tools):
        problem = "The call was left inside the reasoning, where it is not run. Write it after </think>."
        return Parsed(status="malformed", problem=problem, in_reasoning=True)
    return Parsed(status="none", text="" if format == "pythonic" and _EMPTY_LIST.fullmatch(prose) else prose)


def _has_draft(pieces: list[_Piece], format: CallFormat, tools: Tools) -> bool:
    thoughts = [re.sub(_REASONING_TAG, " ", piece.text) for piece in pieces if piece.kind == "reasoning"]
    drafts = pieces + [piece for thought in thoughts for piece in _Scan(thought, format, tools)]
    return any(piece.calls or piece.problem for piece in drafts)


def _prose(pieces: list[_Piece], format: CallFormat) -> str:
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


class _Scan(Cursor):
    """Cuts the reply into pieces. No piece is searched again, which keeps the time linear."""

    def __init__(self, text: str, format: CallFormat, tools: Tools) -> None:
        super().__init__(text, 0)
        self.format, self.tools, self.is_auto = format, tools, format == "auto"
        self.sign, self.is_fenced = _Sign.MARKED, False
        self.lead = ""  # the start of the prose so far

    def __iter__(self) -> Iterator[_Piece]:
        while landmark := _landmarks(self.format).search(self.text, self.at):
            yield self._noted(_Piece(landmark.start(), "prose", self.text[self.at : landmark.start()]))
            piece = self._noted(self._piece(landmark))
            yield piece
            self.at = piece.end
        yield _Piece(len(self.text), "prose", self.text[self.at :])

    def _noted(self, piece: _Piece) -> _Piece:
        if piece.kind == "prose":
            self.is_fenced ^= piece.text.count("```") % 2 == 1
            self.lead = (self.lead + piece.text.strip())[:40]
        elif piece.kind == "end-of-reasoning":
            self.is_fenced, self.lead = False, ""
        return piece

    def _piece(self, landmark: re.Match[str]) -> _Piece:
        self.at = start = landmark.start()
        before = self.text[max(0, start - 2) : start]
        is_inline = self.is_auto and before.endswith("`") and before != "``"
        if landmark["reasoning"]:
            return self._reasoning(landmark, before, is_inline)
        if self.format == "react":
            return _react(self.text, landmark)
        # Code in a reply is there to be read, unless it is how the reply begins.
        is_shown = is_inline or (self.is_fenced and not re.fullmatch(r"```\w*", self.lead))
        calls, problem = None, None
        try:
            calls = self._calls(landmark, is_shown)
        except Unreadable as error:
            problem = str(error)
        if self.is_auto and (calls is not None or problem):
            if "```" in self.text[start : self.at].partition("{")[0]:  # the call opened a fence
                self.take(r"\s*+```")
            self.take(TAILS)
        end = max(self.at, landmark.end())
        is_quoted = self.is_auto and is_shown and (self.sign is _Sign.MARKER_ALONE or landmark["head"])
        is_offered = calls and (self.tools is None or calls[0].name in self.tools)
        if (calls is None and not problem) or (is_quoted and not is_offered):
            return _Piece(end, "prose", self.text[start:end])
        return _Piece(end, "calls", self.text[start:end], tuple(calls or ()), problem, self.sign)

    def _reasoning(self, tag: re.Match[str], before: str, is_inline: bool) -> _Piece:
        closes = next((_REASONING[opens] for opens in _REASONING if re.compile(opens).match(self.text, self.at)), None)
        is_mentioned = is_inline and self.text.startswith("`", tag.end())
        if is_mentioned or (self.is_auto and closes and (self.is_fenced or re.fullmatch(r"\w ", before))):
            return _Piece(tag.end(), "prose", tag[0])
        if not closes:
            return _Piece(tag.end(), "end-of-reasoning")
        closer = re.compile(rf"{closes}|\Z").search(self.text, tag.end())
        assert closer
        return _Piece(closer.end(), "reasoning", self.text[tag.end() : closer.start()])

    def _calls(self, landmark: re.Match[str], is_shown: bool) -> list[Call] | None:
        """None if what starts here is prose after all."""
        self.sign = _Sign.MARKED
        if landmark["marker"] is not None:
            self.at = landmark.end()
            return self._marked()
        if landmark["json"] or landmark["pythonic"]:
            self.sign = _Sign.LITERAL
            return self._literal(landmark, is_shown)
        if landmark["head"]:
            return self._headed(announced=False)
        self.sign = _Sign.PYTHON_LINE
        return None if is_shown else self._python_line(landmark)

    def _headed(self, *, announced: bool) -> list[Call] | None:
        is_stripped = not announced and not self.text.startswith(("<", "]"), self.at)
        if not (head := self.head(self.tools, announced)):
            return None
        calls = [self.call(*head, (self.tools or {}).get(head[0], {}), is_stripped)]
        self._refuse_stray_bracket()
        return calls

    def _marked(self) -> list[Call]:
        """What follows a marker has to be calls."""
        if self.is_auto:
            self.take(rf"(?:\s*+(?:{_ANY_MARKER}))*+\s*+")
            if self.take(rf"(?=\[\s*+{NAME}\()"):
                return self._python(self.bracketed())
            if calls := self._headed(announced=True) or self._python_calls():
                return calls
        lead = self.take(_AFTER_MARKER)
        assert lead
        if not self.text.startswith(("{", "["), self.at):
            self.sign = _Sign.MARKER_ALONE
            raise Unreadable("A call was announced, but no JSON call follows.")
        calls = []
        while True:
            value = read_json(self.bracketed())
            calls += map(json_call, listed({"name": lead["name"], "arguments": value} if lead["name"] else value))
            self._refuse_stray_bracket()
            if lead["name"] or not self.take(r"[\s;,]*+(?=\{)"):
                return calls

    def _literal(self, landmark: re.Match[str], is_shown: bool) -> list[Call] | None:
        """One with no marker is a call only if it has the shape of one."""
        source, calls = self.bracketed(), []
        if landmark["pythonic"]:
            is_offered = self.is_auto and (self.tools is None or any(f"{name}(" in source for name in self.tools))
            if (is_offered or self.format == "pythonic") and _resembles_python_call(self.text, landmark, source):
                calls = self._python(source)
        elif self.format in ("json", "auto") or (self.format == "mistral" and source[0] == "["):
            calls = unmarked_json_calls(source)
            if self.is_auto and self.tools and not calls and not is_shown and json_invokes(source, self.tools):
                self.sign = _Sign.UNKNOWN
                raise Unreadable(_UNKNOWN)
        if calls:
            self._refuse_stray_bracket()
        return calls or None

    def _python_line(self, landmark: re.Match[str]) -> list[Call] | None:
        """`f(a=1)` on a line of its own. With positional arguments, or no known offer, it has to be the whole reply."""
        is_first = not self.lead or self.is_fenced
        is_offered = is_first if self.tools is None else landmark[0].strip() in self.tools
        if not is_offered or not (is_first or self.text[self.at - 1] == "\n"):
            return None
        has_keywords = _KEYWORD.match(self.text, landmark.end() + 1)
        problem, calls = None, []
        try:
            calls = self._python_calls(rf"[ \t]*+[;,][ \t]*+(?={NAME}\()")
        except Unreadable as error:
            problem = error
        is_whole = is_first and Cursor(self.text, self.at).take(rf"\s*+(?:```\s*+)?(?:{ENDS}|\Z)")
        stands_alone = has_keywords and self.tools and not self.is_fenced and _LINE_END.match(self.text, self.at)
        if not (stands_alone or (is_whole and (has_keywords or self.tools))):
            return None
        if problem:
            raise problem
        return calls

    def _python_calls(self, separator: str = "") -> list[Call]:
        calls: list[Call] = []
        while (not calls or self.take(separator)) and (opening := self.take(_PYTHON_CALL)):
            calls += self._python(f"[{opening['name']}{self.bracketed()}]")
            self.take(r"\s*+\)" if opening["print"] else "")
        return calls

    def _python(self, source: str) -> list[Call]:
        named = read_python_calls(source)
        return [checked_call(offered_name(name, self.tools) if self.is_auto else name, given) for name, given in named]

    def _refuse_stray_bracket(self) -> None:
        if _STRAY_BRACKET.match(self.text, self.at):
            raise Unreadable("The call has a closing bracket too many.")


def _resembles_python_call(text: str, opening: re.Match[str], source: str) -> bool:
    """Tell an attempt at a call from a Markdown link, a formula or a line of code."""
    start, end = opening.start(), opening.start() + len(source)
    before = text[max(0, start - 20) : start].rstrip(" \t")
    inside = source[len(opening[0]) :].lstrip()
    if text.startswith("(", end) or before.endswith("="):
        return False
    if _KEYWORD.match(inside):
        return True
    if not _LINE_END.match(text, end) or re.search(r"\) for \w", source):
        return False
    starts_with_variable = re.match(rf"{NAME}\W", inside)
    return not starts_with_variable or before[-1:] in "\n:>`"


def _react(text: str, label: re.Match[str]) -> _Piece:
    if "observation" in label[0].lower():  # invented, as is all that the model concludes from it
        closer = text.find("</think>", label.end())
        return _Piece(closer if closer >= 0 else len(text), "ignored")
    boundary = _REACT_BOUNDARY.search(text, label.end())
    end = boundary.start() if boundary else len(text)
    block = re.sub(rf"(?:{ENDS})\Z", "", text[label.end() : end].rstrip())
    if block.count("```") % 2:  # the fence opened before the label
        block = block.rstrip().removesuffix("```")
    if "final" in label[0].lower():
        return _Piece(end, "response", block.strip())
    heading, *inputs = (part.strip() for part in _ACTION_INPUT.split("Action:" + block, maxsplit=1))
    name, _, remark = heading.removeprefix("Action:").strip().partition("\n")
    name = name.strip(" \t\r*`")
    if name.lower().rstrip(".") in ("response to human", "final answer"):
        return _Piece(end, "response", inputs[0] if inputs else remark.strip())
    if name.lower().rstrip(".") in ("none", "n/a"):
        return _Piece(end, "prose", text[label.start() : end])
    try:
        if not inputs:
            raise Unreadable('An "Action:" line must be followed by an "Action Input:" line.')
        return _Piece(end, "calls", calls=(checked_call(name, _react_arguments(inputs[0])),))
    except Unreadable as error:
        return _Piece(end, "calls", problem=str(error))


def _react_arguments(given: str) -> Any:
    unfenced = re.sub(r"\A```(?:json)?|```\Z", "", given).strip()
    if re.match(r"\{\s*+(?:[\"'}]|\w++\s*+:|\Z)", unfenced):
        return read_json(unfenced)
    return {"input": given} if given else {}

"""Find the tool calls in a model's text. Nothing is run or repaired, and no text raises an exception."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, get_args

from toolcall_lab.errors import LabError
from toolcall_lab.families.family import ENDS, FAMILIES, MARKERS, any_of
from toolcall_lab.families.literals import MAX_DEPTH, NAME, Unreadable, bracketed, read_json, read_python_calls
from toolcall_lab.records import Call, CallFormat, Record

__all__ = ["FORMATS", "MAX_CHARACTERS", "MAX_DEPTH", "Parsed", "find_attempt", "parse_calls"]

MAX_CHARACTERS = 1_000_000
FORMATS: tuple[CallFormat, ...] = get_args(CallFormat)


class Parsed(Record):
    """What a reply holds. "malformed" is an attempt at a call that must not be executed."""

    status: Literal["none", "malformed", "valid"]
    calls: tuple[Call, ...] = ()
    text: str = ""  # the prose meant for the user
    problem: str | None = None  # fit to show to the model
    in_reasoning: bool = False


class _Piece(NamedTuple):
    """A stretch of the reply, up to `end`."""

    end: int
    kind: Literal["prose", "calls", "response", "reasoning", "end-of-reasoning", "ignored"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    problem: str | None = None


def _label(words: str) -> str:
    return rf"^[ \t]*+\**+(?i:{words})\**+:(?:\*\*)?"


def _markers(format: CallFormat) -> str:
    return any_of(marker for marker, announced in MARKERS.items() if announced == format)


_MARKERS = {format: _markers(format) for format in FORMATS}
_MARKERS["mistral"] += rf"|(?<![\w.-])(?={NAME}\[ARGS\]\{{)"
_MARKERS["react"] = _label("Action|Final Answer|Observation")
_REASONING = {family.reasoning.opens: family.reasoning.closes for family in FAMILIES.values() if family.reasoning}
_REASONING_TAG = any_of([*_REASONING, *_REASONING.values()])
# Every format steps over the literals of the others, so a tag inside a string is never a landmark.
_LITERALS = rf"(?P<json>(?:\[\s*+)?\{{\s*+(?:[\"']|name\s*+:))|(?P<pythonic>(?<!\w)\[\s*+{NAME}\()"
_LANDMARKS = {
    format: re.compile(rf"{_REASONING_TAG}|(?P<marker>{marker})" + ("" if format == "react" else f"|{_LITERALS}"), re.M)
    for format, marker in _MARKERS.items()
}
_SPECIAL_TOKEN = re.compile(rf"{ENDS}|<\|python_tag\|>|</tool_call>")
_AFTER_MARKER = re.compile(rf"\s*+(?:```\w*+\s*+)?(?:(?P<name>{NAME})(?:\[CALL_ID\]\w*+)?\[ARGS\]\s*+)?")
_EMPTY_LIST = re.compile(r"(?:```\w*+\s*+)?\[\s*+\](?:\s*+```)?")
_NEXT_OBJECT = re.compile(r"[\s;,]*+(?=\{)")
_STRAY_BRACKET = re.compile(r"\s*+[]}]")
_LINE_END = re.compile(r"[ \t\r]*+(?:$|[<`])", re.M)
# Signs that unreadable JSON was meant as a call: its keys, or a start that breaks off before them.
_CALL_KEYS = re.compile(r"""[{,\s]["']?(?:parameters|arguments)["']?\s*+:|["']function["']\s*+[:,]""")
_CALL_OPENING = re.compile(
    r"""[\[\s]*+\{\s*+["'](?:(?:parameters|arguments)["']\s*+:\s*+\{|type["']\s*+:\s*+["']function"""
    r"""|name["'][\s:]*+(?:["'][^"']*+["']?[\s,]*+(?:["'](?:(?:par|arg)\w*+["']?|[pa]?[ar]?)\s*+)?)?\Z)"""
)
_ACTION_INPUT = re.compile(_label("Action Input"), re.M)
_REACT_BOUNDARY = re.compile(_label("Action|Final Answer|Observation|Thought") + "|^</think>", re.M)


def parse_calls(text: str, format: CallFormat) -> Parsed:
    """Read the calls that `text` makes in one syntax. One malformed call makes the whole reply malformed."""
    if format not in FORMATS:
        raise LabError(f"Unknown call format {format!r}. Choose one of {', '.join(FORMATS)}.")
    if len(text) > MAX_CHARACTERS:
        problem = f"The reply is longer than the limit of {MAX_CHARACTERS:,} characters."
        return Parsed(status="malformed", problem=problem)
    pieces = list(_scan(text, format))
    # A lone </think> closes reasoning that the prompt opened.
    closings = [index for index, piece in enumerate(pieces) if piece.kind == "end-of-reasoning"]
    spoken = pieces[closings[-1] + 1 :] if closings else pieces
    prose = _prose(spoken, format)
    if problem_found := next((piece.problem for piece in spoken if piece.problem), None):
        return Parsed(status="malformed", text=prose, problem=problem_found)
    if calls := tuple(call for piece in spoken for call in piece.calls):
        return Parsed(status="valid", text=prose, calls=calls)
    declined = any(piece.kind == "calls" for piece in spoken)
    if not prose and not declined and _has_draft(pieces, format):
        problem = "The call was left inside the reasoning, where it is not run. Write it after </think>."
        return Parsed(status="malformed", problem=problem, in_reasoning=True)
    return Parsed(status="none", text="" if format == "pythonic" and _EMPTY_LIST.fullmatch(prose) else prose)


def find_attempt(text: str, preferred: CallFormat | None = None, offered: Iterable[str] | None = None) -> Parsed:
    """Did the model try to call anything, in any syntax? A valid reading beats a malformed one."""
    formats: list[CallFormat] = ["hermes", "mistral", "json", "pythonic"]  # those with markers first
    if offered is not None and not any(f"{name}(" in text for name in offered):
        formats.remove("pythonic")  # ordinary Python code looks just like it
    if _ACTION_INPUT.search(text) and re.search(_label("Action"), text, re.M):
        formats.append("react")
    if preferred is not None:
        formats.insert(0, preferred)
    readings = []
    for format in dict.fromkeys(formats):
        readings.append(parse_calls(text, format))
        if readings[-1].status == "valid":
            return readings[-1]
    return next((reading for reading in readings if reading.status == "malformed"), readings[0])


def _scan(text: str, format: CallFormat) -> Iterator[_Piece]:
    """Cut the reply into pieces. No piece is searched again, which keeps the time linear."""
    position = 0
    while landmark := _LANDMARKS[format].search(text, position):
        yield _Piece(landmark.start(), "prose", text[position : landmark.start()])
        if landmark[0] in _REASONING.values():
            piece = _Piece(landmark.end(), "end-of-reasoning")
        elif closing := _REASONING.get(landmark[0]):
            end = _find(text, closing, landmark.end())
            piece = _Piece(end + len(closing), "reasoning", text[landmark.end() : end])
        elif landmark.lastgroup == "marker":
            piece = _react(text, landmark) if format == "react" else _marked(text, landmark.end())
        else:
            piece = _unmarked(text, landmark, format)
        yield piece
        position = piece.end
    yield _Piece(len(text), "prose", text[position:])


def _find(text: str, wanted: str, start: int) -> int:
    return index if (index := text.find(wanted, start)) >= 0 else len(text)


def _has_draft(pieces: list[_Piece], format: CallFormat) -> bool:
    thoughts = [re.sub(_REASONING_TAG, " ", piece.text) for piece in pieces if piece.kind == "reasoning"]
    drafts = pieces + [piece for thought in thoughts for piece in _scan(thought, format)]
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


def _marked(text: str, start: int) -> _Piece:
    """What follows a marker has to be calls."""
    lead = _AFTER_MARKER.match(text, start)
    assert lead
    end = lead.end()
    calls: list[Call] = []
    try:
        if not text.startswith(("{", "["), end):
            raise Unreadable("A call was announced, but no JSON call follows.")
        while True:
            source = bracketed(text, end)
            end += len(source)
            value = read_json(source)
            if lead["name"]:
                value = {"name": lead["name"], "arguments": value}
            calls += [_json_call(item) for item in _items(value)]
            _refuse_stray_bracket(text, end)
            if lead["name"] or not (separator := _NEXT_OBJECT.match(text, end)):
                return _Piece(end, "calls", calls=tuple(calls))
            end = separator.end()
    except Unreadable as error:
        return _Piece(end, "calls", problem=str(error))


def _unmarked(text: str, landmark: re.Match[str], format: CallFormat) -> _Piece:
    """A literal with no marker is a call only if it has the shape of one."""
    source = bracketed(text, landmark.start())
    end = landmark.start() + len(source)
    calls: list[Call] = []
    try:
        if landmark["pythonic"]:
            if format == "pythonic" and _resembles_python_call(text, landmark, source):
                calls = [_call(name, arguments) for name, arguments in read_python_calls(source)]
        elif format == "json" or (format == "mistral" and source[0] == "["):
            calls = _unmarked_json_calls(source)
        if calls:
            _refuse_stray_bracket(text, end)
            return _Piece(end, "calls", calls=tuple(calls))
    except Unreadable as error:
        return _Piece(end, "calls", problem=str(error))
    return _Piece(end, "prose", source)


def _refuse_stray_bracket(text: str, end: int) -> None:
    if _STRAY_BRACKET.match(text, end):
        raise Unreadable("The call has a closing bracket too many.")


def _resembles_python_call(text: str, opening: re.Match[str], source: str) -> bool:
    """Tell an attempt at a call from a Markdown link, a formula or a line of code."""
    start, end = opening.start(), opening.start() + len(source)
    before = text[max(0, start - 20) : start].rstrip(" \t")
    inside = source[len(opening[0]) :].lstrip()
    if text.startswith("(", end) or before.endswith("="):
        return False
    if re.match(rf"{NAME}\s*+=(?!=)|\)", inside):
        return True
    if not _LINE_END.match(text, end) or re.search(r"\) for \w", source):
        return False
    starts_with_variable = re.match(rf"{NAME}\W", inside)
    return not starts_with_variable or before[-1:] in "\n:>`"


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unmarked_json_calls(source: str) -> list[Call]:
    try:
        items = _items(read_json(source))
    except Unreadable:
        has_call_keys = re.search(r"\bname\b", source) and _CALL_KEYS.search(source)
        has_schema_keys = '"description"' in source and '"properties"' in source
        if (has_call_keys or _CALL_OPENING.match(source)) and not has_schema_keys:
            raise
        return []
    return [_json_call(item) for item in items] if any(map(_resembles_json_call, items)) else []


def _unwrap(item: Any) -> Any:
    return item["function"] if isinstance(item, dict) and isinstance(item.get("function"), dict) else item


def _is_schema(body: dict[str, Any]) -> bool:
    parameters = body.get("parameters", {"type": "object"})
    if "description" not in body or "arguments" in body or not isinstance(parameters, dict):
        return False
    return "properties" in parameters or parameters.get("type") in ("object", "dict")


def _resembles_json_call(item: Any) -> bool:
    if not isinstance(body := _unwrap(item), dict) or _is_schema(body):
        return False
    if body.keys() & {"parameters", "arguments"}:
        return bool(body.keys() & {"name", "function"})
    return "name" in body and (body is not item or item.get("type") == "function")


def _json_call(item: Any) -> Call:
    if not isinstance(body := _unwrap(item), dict):
        raise Unreadable('A call must be a JSON object with "name" and "arguments".')
    if _is_schema(body):
        raise Unreadable("This is the tool's definition. A call gives its name and the argument values.")
    keys = body.keys() & {"parameters", "arguments"}
    if len(keys) > 1 or (not keys and body.keys() - {"name", "type", "id"}):
        raise Unreadable('A call needs a "name", and its arguments under "arguments" or "parameters".')
    arguments = body[keys.pop()] if keys else {}
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        arguments = read_json(arguments)
    return _call(body.get("name"), arguments)


def _call(name: Any, arguments: Any) -> Call:
    if not isinstance(name, str) or not name.strip():
        raise Unreadable("The call does not name a tool.")
    if not isinstance(arguments, dict):
        raise Unreadable("The arguments of a call must be a JSON object.")
    try:
        json.dumps([name, arguments], allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise Unreadable("The call holds NaN, an infinite number or invalid Unicode.") from None
    return Call(name=name, arguments=arguments)


def _react(text: str, label: re.Match[str]) -> _Piece:
    if "observation" in label[0].lower():  # invented, as is all that the model concludes from it
        return _Piece(_find(text, "</think>", label.end()), "ignored")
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
        return _Piece(end, "calls", calls=(_call(name, _react_arguments(inputs[0])),))
    except Unreadable as error:
        return _Piece(end, "calls", problem=str(error))


def _react_arguments(given: str) -> Any:
    unfenced = re.sub(r"\A```(?:json)?|```\Z", "", given).strip()
    if re.match(r"\{\s*+(?:[\"'}]|\w++\s*+:|\Z)", unfenced):
        return read_json(unfenced)
    return {"input": given} if given else {}

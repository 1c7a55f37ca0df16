"""Read JSON and Python-style literals from untrusted text, in linear time and without running it."""

import json
import re
from typing import Any

from toolcall_lab.records import Json

MAX_DEPTH = 64
TOO_DEEP = f"The call is nested deeper than the limit of {MAX_DEPTH} levels."
NAME = r"[^\W\d][\w.-]*+"

STRING = "|".join(
    [rf"{quote}{{3}}(?:\\.|(?!{quote}{{3}})[^\\])*+{quote}{{3}}" for quote in "'\""]
    + [rf"{quote}(?!{quote}{{2}})(?:\\.|[^\\\n{quote}])*+{quote}" for quote in "'\""]
)
# Taken whole: trying again at each quote inside it would take quadratic time.
_UNCLOSED_STRING = r"(?:'''|\"\"\").*|['\"][^\n]*"
_STRUCTURE = re.compile(rf"{STRING}|(?P<unclosed>{_UNCLOSED_STRING})|[][(){{}}<`]", re.S)
_TOKEN = re.compile(rf"{STRING}|{_UNCLOSED_STRING}|(?:[eE]\+|[\w.-])++|\S", re.S)
_NUMBER = re.compile(r"-?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.A)
_ESCAPE = re.compile(r"\\(?:[\n\\'\"abfnrtv]|[0-3]?[0-7]{1,2}|x\w\w|u\w{4}|U\w{8})", re.A)
_CONSTANTS = {"True": True, "False": False, "None": None, "true": True, "false": False, "null": None}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


class Unreadable(Exception):
    """Why a call cannot be read, in words fit to show to the model."""


def bracketed(text: str, start: int) -> str:
    """The text from the bracket at `start` to its partner, or to where it evidently breaks off."""
    return text[start : _measure(text, start)[0]]


def _measure(text: str, start: int) -> tuple[int, int]:
    """Where the bracketed text ends, and how deeply it nests."""
    depth = deepest = 0
    for mark in _STRUCTURE.finditer(text, start):
        if mark[0] in ("<", "`"):  # a tag or a code fence
            return mark.start(), deepest
        depth += (mark[0] in _CLOSERS) - (mark[0] in _CLOSERS.values())
        deepest = max(deepest, depth)
        if depth <= 0 or mark["unclosed"]:
            return mark.end(), deepest
    return len(text), deepest


def _check_depth(source: str) -> None:
    if _measure(source, 0)[1] > MAX_DEPTH:
        raise Unreadable(TOO_DEEP)


def read_json(source: str) -> Any:
    _check_depth(source)
    try:
        return json.loads(source)
    except json.JSONDecodeError as error:
        raise Unreadable(f"The call is not complete, valid JSON ({error}).") from None
    except ValueError:
        raise Unreadable("A number in the call has too many digits.") from None


def read_python_calls(source: str) -> list[tuple[str, Json]]:
    """The names and arguments in `[f(a=1), g()]`. Unlike in Python, `a-b` and `from` are names."""
    _check_depth(source)
    reader = _PythonReader(source)
    reader.expect("[")
    calls: list[tuple[str, Json]] = []
    while reader.has_item("]", first=not calls):
        calls.append((reader.name("a tool name"), reader.arguments()))
    return calls


def read_literal(source: str) -> Any:
    """One value, in JSON or as Python prints it."""
    try:
        return read_json(source)
    except Unreadable:
        _check_depth(source)
        reader = _PythonReader(source + ")")
        value = reader.value()
        if reader.tokens != [")"]:
            raise
        return value


class _PythonReader:
    def __init__(self, source: str) -> None:
        self.tokens: list[str] = _TOKEN.findall(source)[::-1]

    def take(self) -> str:
        if not self.tokens:
            raise Unreadable("The call is cut off before its closing bracket.")
        return self.tokens.pop()

    def skip(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.take())

    def expect(self, wanted: str, hint: str = "") -> None:
        if (token := self.take()) != wanted:
            raise Unreadable(f"Expected {wanted!r} in the call but found {token[:40]!r}.{hint}")

    def has_item(self, closer: str, *, first: bool) -> bool:
        if self.skip(closer):
            return False
        if not first:
            self.expect(",")
        return not self.skip(closer)

    def name(self, role: str) -> str:
        if not re.fullmatch(NAME, token := self.take()):
            raise Unreadable(f"Expected {role} but found {token[:40]!r}. Write [tool(name=value)].")
        return token

    def arguments(self) -> Json:
        self.expect("(")
        arguments: Json = {}
        while self.has_item(")", first=not arguments):
            if (name := self.name("an argument name")) in arguments:
                raise Unreadable(f"The argument {name[:40]} is given twice.")
            self.expect("=", " Every argument needs a name.")
            arguments[name] = self.value()
        return arguments

    def value(self) -> Any:
        token = self.take()
        if token == "{":
            mapping: Json = {}
            while self.has_item("}", first=not mapping):
                if not isinstance(key := self.value(), str):
                    raise Unreadable("The keys of a dictionary must be strings.")
                self.expect(":")
                mapping[key] = self.value()
            return mapping
        if token in _CLOSERS:
            items: list[Any] = []
            while self.has_item(_CLOSERS[token], first=not items):
                items.append(self.value())
                if token == "(" and len(items) == 1 and self.skip(")"):  # (1) is no tuple
                    return items[0]
            return items
        try:
            return _scalar(token)
        except ValueError:
            raise Unreadable(f"{token[:40]!r} is not a complete literal value of a usable size.") from None


def _scalar(token: str) -> Any:
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if _NUMBER.fullmatch(token):
        return int(token) if token.lstrip("-").isdigit() else float(token)
    if not re.fullmatch(STRING, token, re.S):
        raise ValueError(token)
    body = token[3:-3] if token.startswith(token[0] * 3) else token[1:-1]
    decoded = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), body)
    # Models write an emoji as JSON does, as two escaped halves.
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16")

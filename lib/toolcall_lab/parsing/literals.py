"""Read JSON and Python-style literals from untrusted text, in linear time and without running it."""

import json
import re
from typing import Any

from toolcall_lab.records import Json

MAX_DEPTH = 64
TOO_DEEP = f"The call is nested deeper than the limit of {MAX_DEPTH} levels."
NAME = r"[^\W\d][\w.-]*+"  # of a tool or an argument: tide_height, tide-height, maps.route

# A string in any of Python's four kinds of quotes. A backslash escapes the next character.
STRING = "|".join(
    [
        r"'''(?:\\.|(?!''')[^\\])*+'''",
        r'"""(?:\\.|(?!""")[^\\])*+"""',
        r"'(?!'')(?:\\.|[^\\\n'])*+'",
        r'"(?!"")(?:\\.|[^\\\n"])*+"',
    ]
)
# A string that never closes is taken whole, since trying again at each quote inside it would take quadratic time.
_UNCLOSED_STRING = r"(?:'''|\"\"\").*|['\"][^\n]*"
_WORD_OR_NUMBER = r"(?:[eE]\+|[\w.-])++"  # True, tide-height, -2.5e+3
_STRUCTURE = re.compile(rf"{STRING}|(?P<unclosed>{_UNCLOSED_STRING})|[][(){{}}<`]", re.DOTALL)
_TOKEN = re.compile(rf"{STRING}|{_UNCLOSED_STRING}|{_WORD_OR_NUMBER}|\S", re.DOTALL)
_NUMBER = re.compile(r"-?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)  # 7, -.5, 2.5e+3
# Python's escapes: \n, \101, \x41, \u0041, \U00000041. Any other backslash stays as it is.
_ESCAPE = re.compile(r"\\(?:[\n\\'\"abfnrtv]|[0-3]?[0-7]{1,2}|x\w\w|u\w{4}|U\w{8})", re.ASCII)
_CONSTANTS = {"True": True, "False": False, "None": None, "true": True, "false": False, "null": None}
_CLOSERS = {"[": "]", "(": ")", "{": "}"}


class Unreadable(Exception):
    """A call cannot be read. The message says why, in words fit to show to the model."""


def measure_brackets(text: str, start: int) -> tuple[int, int]:
    """Find where the bracketed text at `start` ends, and how deeply it nests: `[{"a": "]"}] more` gives (12, 2).

    Text whose brackets never close ends at a tag, at a code fence, or with a string that never closes.
    """
    depth = deepest = 0
    for mark in _STRUCTURE.finditer(text, start):
        if mark[0] in ("<", "`"):
            return mark.start(), deepest
        if mark[0] in _CLOSERS:
            depth += 1
            deepest = max(deepest, depth)
        elif mark[0] in _CLOSERS.values():
            depth -= 1
        if depth <= 0 or mark["unclosed"]:
            return mark.end(), deepest
    return len(text), deepest


def _check_depth(source: str) -> None:
    _, depth = measure_brackets(source, 0)
    if depth > MAX_DEPTH:
        raise Unreadable(TOO_DEEP)


def read_json(source: str) -> Any:
    """Read one JSON value, or raise `Unreadable`."""
    _check_depth(source)
    try:
        return json.loads(source)
    except json.JSONDecodeError as error:
        raise Unreadable(f"The call is not complete, valid JSON ({error}).") from None
    except ValueError:
        raise Unreadable("A number in the call has too many digits.") from None


def read_literal(source: str) -> Any:
    """Read one value that is written in JSON, or as Python prints it: `{'a': [True, None]}`."""
    try:
        return read_json(source)
    except Unreadable:
        reader = PythonReader(source + ")")  # the bracket marks the end
        value = reader.value()
        if reader.tokens != [")"]:
            raise
        return value


class PythonReader:
    """Reads Python-style calls and values, token by token. Unlike in Python, `a-b` and `from` are names."""

    def __init__(self, source: str) -> None:
        _check_depth(source)
        self.tokens: list[str] = _TOKEN.findall(source)
        self.tokens.reverse()  # so that the next one can be popped

    def calls(self) -> list[tuple[str, Json]]:
        """Read a list of calls: `[f(a=1), g()]` gives [("f", {"a": 1}), ("g", {})]."""
        self._expect("[")
        calls: list[tuple[str, Json]] = []
        while self._has_item("]", first=not calls):
            calls.append((self._name("a tool name"), self._arguments()))
        return calls

    def value(self) -> Any:
        """Read one value. A tuple becomes a list."""
        token = self._take()
        if token == "{":
            return self._dictionary()
        if token in _CLOSERS:
            return self._sequence(_CLOSERS[token])
        try:
            return _scalar(token)
        except ValueError:
            raise Unreadable(f"{token[:40]!r} is not a complete literal value of a usable size.") from None

    def _arguments(self) -> Json:
        self._expect("(")
        arguments: Json = {}
        while self._has_item(")", first=not arguments):
            name = self._name("an argument name")
            if name in arguments:
                raise Unreadable(f"The argument {name[:40]} is given twice.")
            self._expect("=", " Every argument needs a name.")
            arguments[name] = self.value()
        return arguments

    def _dictionary(self) -> Json:
        dictionary: Json = {}
        while self._has_item("}", first=not dictionary):
            key = self.value()
            if not isinstance(key, str):
                raise Unreadable("The keys of a dictionary must be strings.")
            self._expect(":")
            dictionary[key] = self.value()
        return dictionary

    def _sequence(self, closer: str) -> Any:
        items: list[Any] = []
        while self._has_item(closer, first=not items):
            items.append(self.value())
            if closer == ")" and len(items) == 1 and self._skip(")"):  # (1) is no tuple
                return items[0]
        return items

    def _name(self, role: str) -> str:
        token = self._take()
        if not re.fullmatch(NAME, token):
            raise Unreadable(f"Expected {role} but found {token[:40]!r}. Write [tool(name=value)].")
        return token

    def _has_item(self, closer: str, *, first: bool) -> bool:
        """Move to the next item inside brackets, or past the closing bracket if there is none."""
        if self._skip(closer):
            return False
        if not first:
            self._expect(",")
        return not self._skip(closer)  # a comma may follow the last item

    def _expect(self, wanted: str, hint: str = "") -> None:
        token = self._take()
        if token != wanted:
            raise Unreadable(f"Expected {wanted!r} in the call but found {token[:40]!r}.{hint}")

    def _skip(self, token: str) -> bool:
        """Take the next token if it is this one, and tell whether it was."""
        if self.tokens and self.tokens[-1] == token:
            self.tokens.pop()
            return True
        return False

    def _take(self) -> str:
        if not self.tokens:
            raise Unreadable("The call is cut off before its closing bracket.")
        return self.tokens.pop()


def _scalar(token: str) -> Any:
    """Read a constant, a number or a string. Any other token raises `ValueError`."""
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if _NUMBER.fullmatch(token):
        return int(token) if token.lstrip("-").isdigit() else float(token)
    if not re.fullmatch(STRING, token, re.DOTALL):
        raise ValueError(token)
    quotes = 3 if token.startswith(("'''", '"""')) else 1
    decoded = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), token[quotes:-quotes])
    # Models write an emoji as JSON does, as two escaped halves. This joins them.
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16")

"""Read a call whose name stands in a head, as the family files describe. Its arguments are JSON, tags or near-JSON."""

import re
from collections.abc import Iterable
from typing import Any

from toolcall_lab.families.family import FAMILIES, Pair
from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import MAX_DEPTH, STRING, TOO_DEEP, Unreadable, bracketed, read_json, read_literal
from toolcall_lab.parsing.schemas import Tools, part_of, typed, types_of
from toolcall_lab.parsing.tokens import ENDS, any_of
from toolcall_lab.records import Call, Json

# Bounded, so that a search through a long word stays linear.
_CAPTURES = {"NAME": r"(\w[\w.-]{0,127}+)", "LABEL": r"""["']?+([^<>"'\n]{1,128}+)["']?+"""}


def _spelt(patterns: Iterable[str]) -> str:
    return re.sub("NAME|LABEL", lambda slot: _CAPTURES[slot[0]], "|".join(dict.fromkeys(patterns)))


def pooled(field: str) -> str:
    return _spelt(pattern for family in FAMILIES.values() for pattern in getattr(family.reads, field))


_HEADS = [
    (re.compile(_spelt([head])), field == "bare_heads", bool(family.calls.quote))
    for field in ("heads", "bare_heads")
    for family in FAMILIES.values()
    for head in getattr(family.reads, field)
]
TAILS = re.compile(rf"(?:\s*+(?:{pooled('tails')}))++")


def _compiled(pair: Pair) -> tuple[re.Pattern[str], re.Pattern[str], Pair]:
    """A value may hold its own closing tag, which counts only before more of the call."""
    keys = _spelt(each.opens for family in FAMILIES.values() for each in family.reads.pairs)
    follows = "" if pair.nests else rf"(?=\s*+(?:{keys}|{pooled('tails')}|{ENDS}|\Z))"
    return re.compile(_spelt([pair.opens])), re.compile(pair.closes + follows), pair


_PAIRS = [_compiled(pair) for family in FAMILIES.values() for pair in family.reads.pairs]
_QUOTE = any_of(family.calls.quote for family in FAMILIES.values() if family.calls.quote)
_KEY = re.compile(rf"""(?:({_QUOTE}|["'])(.{{0,128}}?)\1|([^<>"':,{{}}\[\]]{{1,128}}+))\s*+:""")
# A server that strips the quotes leaves bare text, which runs to the next key or the closing bracket.
_BARE = {"}": re.compile(rf"(?:(?!{_QUOTE}|,[\w-]++:|, ?\w++:\S)[^}}])++"), "]": re.compile(r"[^],]++")}
_CUT_OFF = "The call is cut off, or an argument is not closed."


def offered_name(name: str, tools: Tools) -> str:
    """Without the module or the method that models add, as in `default_api.f` and `f.call`."""
    forms = [name, name.removesuffix(".call"), name.partition(".")[2], name.rpartition(".")[2]]
    return next((form for form in forms if form in (tools or {})), name.removeprefix("default_api."))


class Cursor:
    """A place in the text. After a failure it is past all that was searched, which keeps the time linear."""

    def __init__(self, text: str, at: int) -> None:
        self.text, self.at = text, at

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found

    def bracketed(self) -> str:
        source = bracketed(self.text, self.at)
        self.at += len(source)
        return source

    def head(self, tools: Tools, announced: bool) -> tuple[str, bool] | None:
        """The name in a head that starts here, and whether near-JSON may follow."""
        for pattern, is_bare, is_near in _HEADS:
            if found := pattern.match(self.text, self.at):
                name = offered_name(found[1].strip(), tools)
                if announced or not is_bare or name in (tools or {}):
                    self.at = found.end()
                    return name, is_near
        return None

    def call(self, name: str, is_near: bool, schema: Json, is_stripped: bool) -> Call:
        """Tags need their tail, unless the server has stripped it along with the marker."""
        self.take(r"\s*+(?:```\w*+\s*+)?")
        if self.text.startswith("{", self.at):
            return checked_call(name, self._near_json(schema, "}", 0) if is_near else read_json(self.bracketed()))
        pairs = self._pairs(schema, 0)
        if not (self.take(TAILS) or (pairs and is_stripped)):
            raise Unreadable(_CUT_OFF)
        return checked_call(name, _as_object(pairs))

    def _until(self, closer: re.Pattern[str]) -> str:
        start, found = self.at, closer.search(self.text, self.at)
        self.at = found.end() if found else len(self.text)
        if not found:
            raise Unreadable(_CUT_OFF)
        return self.text[start : found.start()]

    def _pairs(self, schema: Any, depth: int) -> list[tuple[str, Any]]:
        pairs: list[tuple[str, Any]] = []
        while self.take(r"\s*+") and (form := next((p for p in _PAIRS if p[0].match(self.text, self.at)), None)):
            opens, closes, pair = form
            key = (self.take(opens) or "  ")[1].strip()
            declared = part_of(schema, key)
            if pair.nests and opens.match(self.text, self.at):
                inner = self._pairs(declared, _deeper(depth))
                is_list = all(name == "item" for name, _ in inner) and "object" not in types_of(declared)
                pairs.append((key, [item for _, item in inner] if is_list else _as_object(inner)))
                self._until(closes)
                continue
            text = self._until(closes)
            swallowed = [other[1] for other in opens.finditer(text) if other[1] != key]
            if any(not schema or part_of(schema, other) for other in swallowed) and not re.search(pair.closes, text):
                raise Unreadable(_CUT_OFF)
            pairs.append((key, typed(text, declared, pair.is_text)))
        return pairs

    def _near_json(self, schema: Any, within: str, depth: int) -> Any:
        if quote := self.take(rf"\s*+({_QUOTE})"):
            return typed(self._until(re.compile(re.escape(quote[1]))), schema, is_text=True)
        if string := self.take(rf"(?s)\s*+({STRING})(?=\s*+[],}}])"):
            return read_literal(string[1])
        if opening := self.take(r"\s*+([{[])"):
            closer = "}" if opening[1] == "{" else "]"
            items: list[tuple[str, Any]] = []
            while not self.take(rf"\s*+,?\s*+\{closer}"):
                if not self.take(r"\s*+,\s*+" if items else r"\s*+") or not (key := closer == "]" or self.take(_KEY)):
                    raise Unreadable(_CUT_OFF)
                name = "item" if key is True else key[2] if key[1] else key[3].strip()
                items.append((name, self._near_json(part_of(schema, name), closer, _deeper(depth))))
            return _as_object(items) if closer == "}" else [item for _, item in items]
        if not (bare := self.take(_BARE[within])):
            raise Unreadable(_CUT_OFF)
        return typed(bare[0].strip(), schema)


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    return depth + 1


def _as_object(pairs: list[tuple[str, Any]]) -> Json:
    if len(dict(pairs)) < len(pairs):
        raise Unreadable("An argument is given twice.")
    return dict(pairs)

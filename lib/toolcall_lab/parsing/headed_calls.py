"""Read a call whose name stands in a head, in the syntaxes that the files of the model families describe.

    <function=f>    <parameter=a>1</parameter>    </function>
    the head        a pair                        the tail

The arguments after the head are such pairs, or JSON, or Gemma's near-JSON: `call:f{a:1,b:<|"|>text<|"|>}`.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from toolcall_lab.families.family import FAMILIES, Pair
from toolcall_lab.parsing.cursor import CUT_OFF, Cursor
from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import MAX_DEPTH, STRING, TOO_DEEP, Unreadable, read_json, read_literal
from toolcall_lab.parsing.schemas import Tools, offered_name, part_of, typed_value, types_of
from toolcall_lab.parsing.tokens import ENDS, any_of
from toolcall_lab.records import Call, Json

# What the placeholders in the families' patterns capture. Both are bounded, so that a search stays linear.
_PLACEHOLDERS = {
    "NAME": r"(\w[\w.-]{0,127}+)",  # one word
    "LABEL": r"""["']?+([^<>"'\n]{1,128}+)["']?+""",  # any text inside a tag, perhaps in quotes
}


def _expanded(*patterns: str) -> str:
    """Make one pattern that matches any of these, with their placeholders filled in."""
    either = "|".join(dict.fromkeys(patterns))
    return re.sub("NAME|LABEL", lambda placeholder: _PLACEHOLDERS[placeholder[0]], either)


def of_any_family(field: str) -> str:
    """Make one pattern from what all families list in one field of `reads`, such as "tails"."""
    return _expanded(*(pattern for family in FAMILIES.values() for pattern in getattr(family.reads, field)))


class _Head(NamedTuple):
    pattern: re.Pattern[str]
    is_bare: bool  # so like prose that it counts only after a marker, such as <tool_call>, or for an offered tool
    takes_near_json: bool


def _compile_heads(field: str) -> Iterable[_Head]:
    for family in FAMILIES.values():
        for head in getattr(family.reads, field):
            yield _Head(re.compile(_expanded(head)), field == "bare_heads", bool(family.calls.quote))


_HEADS = [*_compile_heads("heads"), *_compile_heads("bare_heads")]
TAILS = re.compile(rf"(?:\s*+(?:{of_any_family('tails')}))++")

_PAIRS = [pair for family in FAMILIES.values() for pair in family.reads.pairs]
_PAIR_OPENERS = [(re.compile(_expanded(pair.opens)), pair) for pair in _PAIRS]
_ANY_PAIR_OPENER = _expanded(*(pair.opens for pair in _PAIRS))
# A value may hold its own closing tag. The tag closes it only before another pair, a tail or the end of the reply.
_BEFORE_MORE_OF_CALL = rf"(?=\s*+(?:{_ANY_PAIR_OPENER}|{of_any_family('tails')}|{ENDS}|\Z))"

# The parts of near-JSON.
_QUOTE = any_of(family.calls.quote for family in FAMILIES.values() if family.calls.quote)
_QUOTED_KEY = rf"""(?P<quote>{_QUOTE}|["'])(?P<quoted>.{{0,128}}?)(?P=quote)"""
_BARE_KEY = r"""(?P<bare>[^<>"':,{}\[\]]{1,128}+)"""
_KEY = rf"(?:{_QUOTED_KEY}|{_BARE_KEY})\s*+:"
# A server that strips the quote tokens leaves bare text, which runs to the next key or item, or the closing bracket.
_BARE_TEXT_IN_OBJECT = rf"(?:(?!{_QUOTE}|,[\w-]++:|, ?\w++:\S)[^}}])++"
_BARE_TEXT_IN_LIST = r"[^],]++"


def read_headed_call(cursor: Cursor, tools: Tools, *, after_marker: bool) -> list[Call] | None:
    """Read the one call whose head starts here, or return None if no head does."""
    offered = tools or {}
    # A server that strips the special token before a head strips the tail as well.
    is_stripped = not after_marker and not cursor.peek(r"[<\]]")
    for head in _HEADS:
        found = cursor.peek(head.pattern)
        if not found:
            continue
        name = offered_name(found[1].strip(), tools)
        if after_marker or not head.is_bare or name in offered:
            cursor.at = found.end()
            call = checked_call(name, _read_arguments(cursor, head, offered.get(name, {}), is_stripped))
            cursor.refuse_stray_bracket()
            return [call]
    return None


def _read_arguments(cursor: Cursor, head: _Head, schema: Json, is_stripped: bool) -> Any:
    cursor.take(r"\s*+(?:```\w*+\s*+)?")
    if head.takes_near_json and cursor.take(r"\{"):
        return _read_near_json_object(cursor, schema, depth=0)
    if cursor.peek(r"\{"):
        return read_json(cursor.take_bracketed())
    pairs = _read_pairs(cursor, schema, depth=0)
    if cursor.take(TAILS) or (pairs and is_stripped):
        return _as_object(pairs)
    raise Unreadable(CUT_OFF)


def _read_pairs(cursor: Cursor, schema: Any, depth: int) -> list[tuple[str, Any]]:
    """Read pairs for as long as one follows. `<parameter=a>1</parameter>` gives [("a", 1)]."""
    pairs = []
    while True:
        cursor.take(r"\s*+")
        for opener, pair in _PAIR_OPENERS:
            if opening := cursor.take(opener):
                key = opening[1].strip()
                if pair.nests and cursor.peek(opener):
                    value = _read_nested_pairs(cursor, pair, part_of(schema, key), depth)
                else:
                    value = _read_text_value(cursor, pair, opener, key, schema)
                pairs.append((key, value))
                break
        else:
            return pairs


def _read_nested_pairs(cursor: Cursor, pair: Pair, schema: Any, depth: int) -> Any:
    """Read a value that is made of pairs itself. They form a list if each is named "item", and else an object."""
    inner = _read_pairs(cursor, schema, _deeper(depth))
    value: Any
    if all(key == "item" for key, _ in inner) and "object" not in types_of(schema):
        value = [item for _, item in inner]
    else:
        value = _as_object(inner)
    cursor.take_until(pair.closes)
    return value


def _read_text_value(cursor: Cursor, pair: Pair, opener: re.Pattern[str], key: str, schema: Any) -> Any:
    """Read the value of `key` up to its closing tag. `schema` is that of the object which holds it."""
    text = cursor.take_until(pair.closes if pair.nests else pair.closes + _BEFORE_MORE_OF_CALL)
    # If another argument opens inside the value and never closes there, this one has lost its closing tag.
    other_keys = [other[1] for other in opener.finditer(text) if other[1] != key]
    holds_argument = any(not schema or part_of(schema, other) for other in other_keys)
    if holds_argument and not re.search(pair.closes, text):
        raise Unreadable(CUT_OFF)
    return typed_value(text, part_of(schema, key), is_text=pair.is_text)


def _read_near_json(cursor: Cursor, schema: Any, bare_text: str, depth: int) -> Any:
    """Read one value of near-JSON. `bare_text` is the pattern for a value with no quotes or brackets."""
    if quote := cursor.take(rf"\s*+({_QUOTE})"):
        return typed_value(cursor.take_until(re.escape(quote[1])), schema, is_text=True)
    if string := cursor.take(rf"(?s)\s*+({STRING})(?=\s*+[],}}])"):
        return read_literal(string[1])
    if cursor.take(r"\s*+\{"):
        return _read_near_json_object(cursor, schema, depth)
    if cursor.take(r"\s*+\["):
        items: list[Any] = []
        while _has_item(cursor, "]", first=not items):
            items.append(_read_near_json(cursor, part_of(schema, "item"), _BARE_TEXT_IN_LIST, _deeper(depth)))
        return items
    if bare := cursor.take(bare_text):
        return typed_value(bare[0].strip(), schema)
    raise Unreadable(CUT_OFF)


def _read_near_json_object(cursor: Cursor, schema: Any, depth: int) -> Json:
    """Read what follows an opening brace: `a:1,b:[x,y]}` gives {"a": 1, "b": ["x", "y"]}."""
    pairs: list[tuple[str, Any]] = []
    while _has_item(cursor, "}", first=not pairs):
        found = cursor.take(_KEY)
        if not found:
            raise Unreadable(CUT_OFF)
        key = found["quoted"] if found["quote"] else found["bare"].strip()
        pairs.append((key, _read_near_json(cursor, part_of(schema, key), _BARE_TEXT_IN_OBJECT, _deeper(depth))))
    return _as_object(pairs)


def _has_item(cursor: Cursor, closer: str, *, first: bool) -> bool:
    """Move to the next item inside brackets, or past the closing bracket if there is none."""
    if cursor.take(rf"\s*+,?\s*+\{closer}"):
        return False
    if not first and not cursor.take(r"\s*+,"):
        raise Unreadable(CUT_OFF)
    cursor.take(r"\s*+")
    return True


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise Unreadable(TOO_DEEP)
    return depth + 1


def _as_object(pairs: list[tuple[str, Any]]) -> Json:
    arguments = dict(pairs)
    if len(arguments) < len(pairs):
        raise Unreadable("An argument is given twice.")
    return arguments

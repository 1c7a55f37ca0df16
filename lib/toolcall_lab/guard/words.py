"""What a text says, as far as that can be told without a model. The words are English."""

import json
import re
from collections.abc import Sequence
from typing import Any

from toolcall_lab.guard.parts import Json

CONDITION = re.compile(r"\b(if|or|unless|otherwise|should)\b", re.I)
_COMPARISON = re.compile(
    r"\bif (?P<subject>[^.,;]{,80}?)(?: is| are|'s)? "
    r"(?:over|above|exceeds|under|below|(?:more|higher|greater|less|lower|fewer) than|at least|at most|[<>]=?)"
    r" ?[$€£]?-?\d",
    re.I,
)
_AMOUNTS = (
    "hundred thousand million half quarter dozen couple pair twice double full max maximum hour day week month year"
)
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_FILLERS = {"the", "and", "for", "get", "with", "that", "what", "how", "you", "strin", "integ"}  # as stems


def in_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name).lower().strip()


def stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in re.findall(r"[^\W\d_]{3,}", in_words(text))} - _FILLERS


def leaves(value: Any) -> list[Any]:
    parts = value.values() if isinstance(value, dict) else value
    return [leaf for part in parts for leaf in leaves(part)] if isinstance(value, dict | list) else [value]


def is_said(said: str, value: Any, is_free: bool = False) -> bool:
    """Whole, or for free text, by half of its words, whose endings may differ."""
    if isinstance(value, dict | list):
        return all(is_said(said, leaf, is_free) for leaf in leaves(value))
    said = re.sub(r"(?<=\d),(?=\d{3}\b)", "", said.casefold())
    if type(value) in (int, float):
        in_letters = (number for number, word in enumerate(NUMBERS.split()) if re.search(rf"\b{word}\b", said))
        shares = (float(f"{each}e-2") for each in re.findall(r"([0-9]{1,99}(?:\.[0-9]+)?) ?(?:%|percent)", said))
        in_digits = map(json.loads, re.findall(r"0*([0-9]{1,99}(?:\.[0-9]+)?)", said))
        return abs(value) in [*in_digits, *in_letters, *shares]
    text = str(value).casefold()
    words = re.findall(r"[^\W\d_]+|\d+", text)
    if not words or re.search(r"(?<![a-z\d])" + r"[\W_]{0,2}".join(words) + r"(?![a-z\d])", said):
        return bool(words) or text in said
    if not is_free or (re.search(r"\d", text) and len(words) < 6):
        return False
    telling = [word for word in words if len(word) > 2] or words
    return 2 * sum(bool(re.search(rf"(?<![a-z]){word[:4]}", said)) for word in telling) >= len(telling)


def brings(call: Json, text: str, earlier: Sequence[Json]) -> bool:
    """Whether it takes a value from this text that none of the earlier calls has."""
    used = json.dumps([leaves(each["arguments"]) for each in earlier], ensure_ascii=False)
    values = (leaf for leaf in leaves(call["arguments"]) if leaf not in (None, "") and not isinstance(leaf, bool))
    return any(is_said(text, value, is_free=True) and not is_said(used, value, is_free=True) for value in values)


def compared_subject(request: str) -> str | None:
    """Return what a request compares with a number, such as "the tide" in "if the tide is over 3"."""
    found = _COMPARISON.search(request)
    return found["subject"] if found else None


def has_quantity(text: str) -> bool:
    """A number that is no part of an identifier, in digits or in words."""
    words = "|".join([*NUMBERS.split(), *_AMOUNTS.split()])
    return bool(re.search(rf"(?<![\w-])\d|\b(\w+teen|\w+ty|{words})\b", text, re.I))


def is_unspecified(text: str, name: str) -> bool:
    """Whether it speaks of such a thing as "this shelf" does, without saying which."""
    return bool(re.search(rf"\b(this|the|my|our|an?|another|different) {re.escape(in_words(name))}s?\b", text, re.I))

"""What a text says, as far as that can be told without a model. The words are English."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from toolcall_lab.agents.guard.parts import Json

CONDITION = re.compile(r"\b(if|or|unless|otherwise|should)\b", re.I)
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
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
        in_letters = (number for number, word in enumerate(_NUMBERS.split()) if re.search(rf"\b{word}\b", said))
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


def passes_over(reply: str, result: str, known: str) -> bool:
    """Whether the result has new numbers, or else new names, and the reply has none of them."""

    def holds(text: str, part: str) -> bool:
        return bool(re.search(rf"(?<!\d){re.escape(part)}(?!\d)", re.sub(r"(?<=\d),(?=\d{3})", "", text), re.I))

    values = re.sub(r'"\w+":', "", result)
    found = re.findall(r"\d+(?:\.\d+)?", values) or re.findall(r'(?:[a-z,] |")([A-Z]\w+)', values)
    news = [each for each in found if not holds(known, each)]
    return bool(news) and not any(holds(reply, each) for each in news)


def date_in(system: str) -> date | None:
    with suppress(IndexError, ValueError):
        return date.fromisoformat(re.findall(r"(?i)(?:today|date|now)\D{,30}(\d{4}-\d\d-\d\d)", system)[0])
    return None


def spelled_out(text: str, today: date) -> str:
    """With its days and hours as a tool takes them. A small model that must work one out often writes today's."""
    notes = ", ".join(dict.fromkeys(_meanings(text, today)))
    return f"{text} ({notes})" if notes else text


def _meanings(text: str, today: date) -> Iterator[str]:
    yield from (f"{code} is an id" for code in re.findall(r"\b[A-Z]+\d{2,}\b", text))
    for last, word in re.findall(r"\b(last )?([a-z]{3,})", text.lower()):
        ahead = {"yesterday": -1, "tomorrow": 1, "tmrw": 1}.get(word)
        if day := _place(word, _DAYS):
            ahead = -((today.weekday() - day) % 7 + 1) if last else (day - today.weekday() - 2) % 7 + 1
        if ahead:
            yield f"{last}{word} is {today + timedelta(ahead)}"
    number, name = r"(\d\d?)(?:st|nd|rd|th)?", rf"((?:{'|'.join(each[:3] for each in _MONTHS.split())})[a-z]*)"
    for found in re.finditer(rf"\b(?:{number} (?:of )?{name}|{name} {number})\b(?!,? \d{{4}})", text, re.I):
        month = _place((found[2] or found[3]).lower(), _MONTHS)
        year = today.year + (month < today.month - 6) - (month > today.month + 9)
        with suppress(ValueError):  # no such month or day
            yield f"{found[0]} is {date(year, month, int(found[1] or found[4]))}"
    for found in re.finditer(r"\b(\d\d?)(?:[:.](\d\d))? ?pm\b", text, re.I):
        yield f"{found[0]} is {int(found[1]) % 12 + 12}:{found[2] or '00'}"


def _place(word: str, names: str) -> int:
    """From 1, of the name that it is or abbreviates."""
    return next((place for place, name in enumerate(names.split(), 1) if name.startswith(word)), 0)

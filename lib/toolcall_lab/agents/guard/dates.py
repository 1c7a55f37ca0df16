"""Days and hours, as a tool takes them. A small model that must work one out often writes today's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from toolcall_lab.agents.guard.words import NUMBERS

_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"
_COUNTS = {"a": 1, "an": 1, "the": 1} | {word: number for number, word in enumerate(NUMBERS.split())}
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_SHIFT = re.compile(
    rf"\b(?:{_COUNT} (?:day|week)s? (?:earlier|later|(?:before|after)(?: that\b|(?! \w)))"
    r"|the (?:previous|next|following) day\b)",
    re.I,
)


def date_in(system: str) -> date | None:
    with suppress(IndexError, ValueError):
        return date.fromisoformat(re.findall(r"(?i)(?:today|date|now)\D{,30}(\d{4}-\d\d-\d\d)", system)[0])
    return None


def spelled_out(text: str, today: date | None, last_call: str = "") -> str:
    """`last_call` may hold the day that "a week earlier" counts from."""
    notes = ", ".join(dict.fromkeys([*(_meanings(text, today) if today else ()), *_shifts(text, last_call)]))
    return f"{text} ({notes})" if notes else text


def _shifts(text: str, last_call: str) -> Iterator[str]:
    if len(days := re.findall(r"\d{4}-\d\d-\d\d", last_call)) != 1:
        return
    for found in _SHIFT.finditer(text):
        ahead = _counted(found[1] or "a") * (7 if "week" in found[0].lower() else 1)
        is_back = re.search(r"(?i)before|earlier|previous", found[0])
        with suppress(ValueError, OverflowError):
            yield f"{found[0]} is {date.fromisoformat(days[0]) + timedelta(-ahead if is_back else ahead)}"


def _counted(word: str) -> int:
    return int(word) if word.isdigit() else _COUNTS[word.lower()]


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
    for found in re.finditer(rf"\b(half past|quarter past|quarter to) {_COUNT}(?: in the morning| ?am)\b", text, re.I):
        minutes = 60 * _counted(found[2]) + {"half past": 30, "quarter past": 15, "quarter to": -15}[found[1].lower()]
        yield f"{found[0]} is {minutes // 60 % 12:02}:{minutes % 60:02}"
    for found in re.finditer(rf"(?<![\w.])(?!the )(half )?{_COUNT} hours?( and a half)?", text, re.I):
        minutes = 60 * _counted(found[2]) // (2 if found[1] else 1) + 30 * bool(found[3])
        yield f"{found[0]} is {minutes} minutes"


def _place(word: str, names: str) -> int:
    """From 1, of the name that it is or abbreviates."""
    return next((place for place, name in enumerate(names.split(), 1) if name.startswith(word)), 0)

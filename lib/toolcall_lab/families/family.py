"""What a family of models looks like. Each is one file in data/, which docs/contributing.md describes."""

import re
from collections.abc import Iterable
from pathlib import Path

import yaml

from toolcall_lab.records import CallFormat, Record


class Turn(Record):
    opens: str  # with ROLE for the role
    closes: str

    def write(self, role: str, text: str) -> str:
        return self.opens.replace("ROLE", role) + text + self.closes


class Calls(Record):
    format: CallFormat
    marker: str  # announces a call
    # What its template writes around the JSON of a reply's calls.
    before: str = ""
    between: str = ""
    after: str = ""
    arguments: str = "arguments"  # their key

    def one(self, name: str, arguments: str) -> str:
        return f'{{"name": "{name}", "{self.arguments}": {arguments}}}'

    def write(self, calls: Iterable[tuple[str, str]]) -> str:
        return self.before + self.between.join(self.one(*call) for call in calls) + self.after


class Results(Record):
    role: str
    form: str  # with RESULT for each one
    trained: bool = True  # false if the form is only a convention, which the models never saw


class Reasoning(Record):
    opens: str
    closes: str
    switch: str = ""  # the variable of its Jinja template that turns reasoning on and off


class Import(Record):
    """What the kit's converter has to know, in GGUF's terms."""

    architecture: str
    pretokenizer: str
    steps: tuple[str, ...]  # of that pre-tokenizer in tokenizer.json; a model with others is refused
    settings: dict[str, str] = {}  # further numbers, and their names in config.json


class Family(Record):
    name: str
    about: str
    signs: tuple[tuple[str, ...], ...]  # its templates hold every text of one of these; the first opens a turn
    unless: tuple[str, ...] = ()
    calls: Calls
    turn: Turn | None = None  # None where turns have no one form, so that `fix` cannot write a template
    results: Results | None = None
    reasoning: Reasoning | None = None
    stops: tuple[str, ...] = ()  # sent with any template that holds them, so they are in trial keys
    ends: tuple[str, ...] = ()  # of a reply
    markup: tuple[str, ...] = ()  # other tokens that are never meant for the user
    layouts: tuple[str, ...] = ()  # built-in templates in its tokens, the default first
    pretokenizers: dict[str, tuple[str, ...]] = {}  # llama.cpp's name, and its steps in tokenizer.json
    imports: dict[str, Import] = {}  # by the architecture's name in config.json

    def resemblance(self, template: str) -> tuple[int, int]:
        """More signs, and then longer ones, are the more telling."""
        shown = [signs for signs in self.signs if all(sign in template for sign in signs)]
        shown = [] if any(sign in template for sign in self.unless) else shown
        return max(((len(signs), len("".join(signs))) for signs in shown), default=(0, 0))

    def shares_turns_with(self, template: str) -> bool:
        return self.signs[0][0] in template


FAMILIES = {
    path.stem: Family(name=path.stem, **yaml.load(path.read_bytes(), yaml.CSafeLoader))
    for path in sorted(Path(__file__).with_name("data").glob("*.yaml"))
}


def any_of(texts: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "|".join(map(re.escape, sorted(set(texts), key=lambda text: (-len(text), text)))) or "(?!)"


MARKERS = {family.calls.marker: family.calls.format for family in FAMILIES.values()}
ENDS = any_of(token for family in FAMILIES.values() for token in family.ends)
MARKUP = any_of([*MARKERS, *(text for family in FAMILIES.values() for text in (*family.markup, *family.stops))])
MARKUP += r"|<\|\w+\|>"  # the usual form of a special token, in any family


def recognise(template: str) -> Family | None:
    likeliest = max(FAMILIES.values(), key=lambda family: family.resemblance(template))
    return likeliest if any(likeliest.resemblance(template)) else None


def stops_in(template: str) -> list[str]:
    return list(dict.fromkeys(token for family in FAMILIES.values() for token in family.stops if token in template))


def marker_in(template: str) -> str | None:
    """The marker that a template writes before every call. One that its family may leave out tells nothing."""
    family = recognise(template)
    forms = [each.calls for each in ([family] if family else []) + list(FAMILIES.values())]
    return next((form.marker for form in forms if form.marker in form.before and form.marker in template), None)


def format_of(marker: str | None) -> CallFormat:
    formats: dict[str, CallFormat] = {**MARKERS, "[": "pythonic"}
    return next((format for opening, format in formats.items() if (marker or "").startswith(opening)), "json")

"""What a family of models looks like. Each is one file in data/, which docs/calls.md describes."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.records import CallFormat, Record


class Turn(Record):
    opens: str  # with ROLE for the role
    closes: str

    def write(self, role: str, text: str) -> str:
        return self.opens.replace("ROLE", role) + text + self.closes


class Calls(Record):
    """How its template writes a reply's calls."""

    format: CallFormat = "auto"
    marker: str = ""  # announces a call
    before: str = ""
    between: str = ""
    after: str = ""
    arguments: str = "arguments"  # their key, where a call is one JSON object
    form: str = ""  # of a call that is not, with NAME and ARGUMENTS. These are JSON, unless there is a pair or a quote
    pair: str = ""  # one argument, with KEY, and VALUE as text or LITERAL as Python
    quote: str = ""  # the token around a string, in JSON with bare keys

    def one(self, name: str, arguments: str) -> str:
        """`arguments` are JSON."""
        if self.pair:
            arguments = "".join(self._pair(*item) for item in json.loads(arguments).items()).removesuffix(", ")
        elif self.quote:
            arguments = self._near_json(json.loads(arguments))
        return _filled(
            self.form or f'{{"name": "NAME", "{self.arguments}": ARGUMENTS}}', NAME=name, ARGUMENTS=arguments
        )

    def _pair(self, key: str, value: Any) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return _filled(self.pair, KEY=key, VALUE=text, LITERAL=repr(value), IS_TEXT=json.dumps(isinstance(value, str)))

    def _near_json(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f"{key}:{self._near_json(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(self._near_json, value)) + "]"
        return self.quote + value + self.quote if isinstance(value, str) else json.dumps(value)

    def write(self, calls: Iterable[tuple[str, str]]) -> str:
        return self.before + self.between.join(self.one(*call) for call in calls) + self.after


def _filled(form: str, **parts: str) -> str:
    return re.sub("|".join(parts), lambda slot: parts[slot[0]], form)


class Pair(Record):
    opens: str  # captures the key
    closes: str
    is_text: bool = False  # where the schema gives no type
    nests: bool = False  # a value may be pairs itself


class Reads(Record):
    """Regular expressions for what its models write beyond JSON. NAME or LABEL captures the name of a tool or a key."""

    markers: tuple[str, ...] = ()  # besides that of `calls`
    heads: tuple[str, ...] = ()  # all that stands before a call's arguments
    bare_heads: tuple[str, ...] = ()  # so like prose that they count only after a marker, or for an offered tool
    pairs: tuple[Pair, ...] = ()
    tails: tuple[str, ...] = ()  # close a call
    frames: tuple[str, ...] = ()  # stand around the reply, and are no part of it


class Results(Record):
    role: str
    form: str  # with RESULT for each one
    trained: bool = True  # false if the form is only a convention, which the models never saw


class Reasoning(Record):
    opens: str
    closes: str
    switch: str = ""  # the variable of its Jinja template that turns reasoning on and off
    stripped: tuple[str, str] | None = None  # patterns for what is left of the two without their special tokens
    reply: tuple[str, str] | None = None  # tags around the reply that follows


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
    reads: Reads = Reads()
    turn: Turn | None = None  # None where turns have no one form, so that `fix` cannot write a template
    results: Results | None = None
    reasoning: Reasoning | None = None
    stops: tuple[str, ...] = ()  # sent with any template that holds them, so they are in trial keys
    ends: tuple[str, ...] = ()  # of a reply
    markup: tuple[str, ...] = ()  # other tokens that are never meant for the user
    layouts: tuple[str, ...] = ()  # built-in templates in its tokens, the default first
    pretokenizers: dict[str, tuple[str, ...]] = {}  # llama.cpp's name, and its steps in tokenizer.json
    imports: dict[str, Import] = {}  # by the architecture's name in config.json
    guard: dict[str, Any] = {}  # settings in which it differs from the guard's built-in ones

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


# Families share markers, and a format of its own says more than "auto".
_FORMS = sorted((family.calls for family in FAMILIES.values() if family.calls.marker), key=lambda c: c.format == "auto")
MARKERS = {form.marker: form.format for form in reversed(_FORMS)}
THINKERS = [family.reasoning for family in FAMILIES.values() if family.reasoning]
SWITCHES = sorted({tags.switch for tags in THINKERS if tags.switch})
ENDS = any_of(token for family in FAMILIES.values() for token in family.ends)
MARKUP = any_of([*MARKERS, *(text for family in FAMILIES.values() for text in (*family.markup, *family.stops))])
MARKUP += r"|<\|\w+\|>|<\uff5c[\w\u2581]+\uff5c>"  # the usual forms of a special token, in any family


def recognise(template: str) -> Family | None:
    likeliest = max(FAMILIES.values(), key=lambda family: family.resemblance(template))
    return likeliest if any(likeliest.resemblance(template)) else None


def stops_in(template: str) -> list[str]:
    return list(dict.fromkeys(token for family in FAMILIES.values() for token in family.stops if token in template))


def marker_in(template: str) -> str | None:
    """The marker that a template writes before every call. One that its family may leave out tells nothing."""
    family = recognise(template)
    forms = [family.calls] if family else []
    if not (family and family.calls.form):  # a template of JSON calls may ask for any tag
        forms = [form for form in forms + _FORMS if form.marker in template]
    return next((form.marker for form in forms if form.marker and form.before.startswith(form.marker)), None)


def format_of(marker: str | None) -> CallFormat:
    formats: dict[str, CallFormat] = {**MARKERS, "[": "pythonic"}
    return next((format for opening, format in formats.items() if (marker or "").startswith(opening)), "json")

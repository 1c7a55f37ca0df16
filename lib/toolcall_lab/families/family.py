"""Load the family files in data/, and recognise the family of a chat template.

A family is a group of models that share their special tokens and their way of writing calls, such as Llama 3.
Each is one YAML file, whose fields are those of `Family`. Words in capitals there, such as NAME, are placeholders.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.records import CallFormat, Record


class Turn(Record):
    """The tokens around one turn of a conversation."""

    opens: str  # with ROLE for the role
    closes: str


class Calls(Record):
    """How a family's template writes the calls of one reply."""

    format: CallFormat = "auto"
    marker: str = ""  # the text that announces a call, such as <tool_call>
    before: str = ""  # the first call
    between: str = ""  # two calls
    after: str = ""  # the last call
    arguments: str = "arguments"  # the key of the arguments, where a call is one JSON object
    form: str = ""  # any other kind of call, with NAME and ARGUMENTS. Those are JSON, unless there is a pair or a quote
    pair: str = ""  # one argument, with KEY, and VALUE as text or LITERAL as Python
    quote: str = ""  # the token around a string, where the arguments are like JSON with bare keys

    def write(self, calls: Iterable[tuple[str, str]]) -> str:
        """Write all the calls of a reply. Each is given as a name and its arguments in JSON."""
        return self.before + self.between.join(self._one(*call) for call in calls) + self.after

    def _one(self, name: str, arguments: str) -> str:
        """Write one call, without the text around it. For Gemma 4, "f" and '{"a": 1}' give `call:f{a:1}`."""
        if self.pair:
            pairs = [self._pair(key, value) for key, value in json.loads(arguments).items()]
            arguments = "".join(pairs).removesuffix(", ")
        elif self.quote:
            arguments = self._near_json(json.loads(arguments))
        form = self.form or f'{{"name": "NAME", "{self.arguments}": ARGUMENTS}}'
        return _fill_in(form, NAME=name, ARGUMENTS=arguments)

    def _pair(self, key: str, value: Any) -> str:
        is_text = isinstance(value, str)
        text = value if is_text else json.dumps(value, ensure_ascii=False)
        return _fill_in(self.pair, KEY=key, VALUE=text, LITERAL=repr(value), IS_TEXT=json.dumps(is_text))

    def _near_json(self, value: Any) -> str:
        """Write a value like JSON, but with bare keys and with the family's own token for a quotation mark."""
        if isinstance(value, dict):
            pairs = [f"{key}:{self._near_json(item)}" for key, item in value.items()]
            return "{" + ",".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(self._near_json, value)) + "]"
        if isinstance(value, str):
            return self.quote + value + self.quote
        return json.dumps(value)


def _fill_in(form: str, **values: str) -> str:
    """Replace all placeholders in one pass, so that a value which holds a placeholder's name stays as it is."""
    return re.sub("|".join(values), lambda placeholder: values[placeholder[0]], form)


class Pair(Record):
    """Regular expressions for the tags around one argument, as in `<parameter=city>Oslo</parameter>`."""

    opens: str  # captures the key
    closes: str
    is_text: bool = False  # the value is a string, unless the tool's schema gives it another type
    nests: bool = False  # the value may itself be made of pairs


class Reads(Record):
    """Regular expressions for reading calls that are not plain JSON. NAME or LABEL captures a tool's name or a key."""

    markers: tuple[str, ...] = ()  # texts that announce a call, besides `Calls.marker`
    heads: tuple[str, ...] = ()  # all that stands before a call's arguments, such as <function=NAME>
    bare_heads: tuple[str, ...] = ()  # heads so like prose that they count only after a marker, or for an offered tool
    pairs: tuple[Pair, ...] = ()
    tails: tuple[str, ...] = ()  # texts that close a call
    frames: tuple[str, ...] = ()  # texts that stand around the reply, and are no part of it


class Reasoning(Record):
    """The tags around what a model thinks before it replies."""

    opens: str
    closes: str
    switch: str = ""  # the variable of its Jinja template that turns reasoning on and off
    stripped: tuple[str, str] | None = None  # patterns for what is left of the two without their special tokens
    reply: tuple[str, str] | None = None  # tags around the reply that follows


class Import(Record):
    """What the kit has to know to convert a family's weights to a GGUF file, in GGUF's terms."""

    architecture: str
    pretokenizer: str
    steps: tuple[str, ...]  # of that pre-tokenizer in tokenizer.json; a model with others is refused
    settings: dict[str, str] = {}  # further numbers, and their names in config.json


class Family(Record):
    """The content of one family file."""

    name: str
    about: str
    # A template is of this family if it holds every text of one of these lists. The very first text opens a turn.
    signs: tuple[tuple[str, ...], ...]
    unless: tuple[str, ...] = ()  # texts that rule the family out
    calls: Calls
    reads: Reads = Reads()
    turn: Turn | None = None  # None where turns have no one form
    reasoning: Reasoning | None = None
    stops: tuple[str, ...] = ()  # stop sequences, sent with any template that holds them, and so part of trials' keys
    ends: tuple[str, ...] = ()  # tokens that end a reply
    markup: tuple[str, ...] = ()  # other tokens that are never meant for the user
    layouts: tuple[str, ...] = ()  # built-in templates in its tokens, the default first
    pretokenizers: dict[str, tuple[str, ...]] = {}  # llama.cpp's name, and its steps in tokenizer.json
    imports: dict[str, Import] = {}  # by the architecture's name in config.json

    def shares_turns_with(self, template: str) -> bool:
        """Tell whether a template opens its turns with this family's token."""
        return self.signs[0][0] in template


FAMILIES = {
    path.stem: Family(name=path.stem, **yaml.load(path.read_bytes(), yaml.CSafeLoader))
    for path in sorted(Path(__file__).with_name("data").glob("*.yaml"))
}
THINKERS = [family.reasoning for family in FAMILIES.values() if family.reasoning]
SWITCHES = sorted({tags.switch for tags in THINKERS if tags.switch})


def recognise(template: str) -> Family | None:
    """Find the family of a template from its source. The one with the most signs wins, and then the longest signs."""
    likeliest = None
    best_score = (0, 0)
    for family in FAMILIES.values():
        if any(text in template for text in family.unless):
            continue
        for signs in family.signs:
            score = (len(signs), len("".join(signs)))
            if score > best_score and all(sign in template for sign in signs):
                likeliest = family
                best_score = score
    return likeliest


def stops_in(template: str) -> list[str]:
    """List the stop sequences, of any family, that a template holds."""
    stops = [token for family in FAMILIES.values() for token in family.stops if token in template]
    return list(dict.fromkeys(stops))

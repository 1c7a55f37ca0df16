"""List the values in a call's arguments, at any depth, and see whether the conversation holds them."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from toolcall_lab.parsing.schemas import branches, part_of, types_of
from toolcall_lab.records import Json, Message

# A run of digits, or of letters. Scripts without spaces make long runs, which are then looked for as a whole.
_WORD = re.compile(r"\d+|[^\W\d_]+")


class Value(NamedTuple):
    """One text, number or truth value in a call."""

    name: str  # of the argument that holds it
    content: Any
    schema: Json
    is_required: bool
    is_left_out: bool = False


def values_in(content: Any, schema: Json, name: str = "", is_required: bool = True) -> Iterator[Value]:
    """Yield each value in a call's arguments. A required one that was left out is None."""
    if isinstance(content, dict):
        required = required_names(schema)
        for key in dict.fromkeys([*content, *required]):
            part = part_of(schema, key)
            if key in content:
                yield from values_in(content[key], part, key, is_required and key in required)
            else:
                yield Value(key, None, {}, is_required, is_left_out=True)
    elif isinstance(content, list):
        for item in content:
            yield from values_in(item, part_of(schema, ""), name, is_required)
    else:
        yield Value(name, content, schema, is_required)


def required_names(schema: Json) -> list[str]:
    """Name the properties that an object must have, whichever of the schema's alternatives it follows."""
    lists = [_listed_as_required(branch) for branch in branches(schema) if "properties" in branch]
    if not lists:
        return []
    first, *others = lists
    return [name for name in first if all(name in other for other in others)]


def _listed_as_required(schema: Json) -> list[str]:
    names = schema.get("required")
    return names if isinstance(names, list) else []


def is_absent(value: Value) -> bool:
    """Say whether the model gave nothing for a value that its tool needs."""
    if not value.is_required or value.content is not None:
        return False
    types = types_of(value.schema)
    may_be_null = not types or "null" in types
    return value.is_left_out or not may_be_null


def is_choice(value: Value) -> bool:
    """Say whether the value is one of a few that its schema lists. A user would put it in words of their own."""
    return any("enum" in branch for branch in branches(value.schema))


class Said:
    """All that some messages say, in a form in which a value can be looked for."""

    def __init__(self, messages: Sequence[Message]) -> None:
        texts = [message.content for message in messages]
        texts += [json.dumps(call.arguments, ensure_ascii=False) for message in messages for call in message.calls]
        self._text = _folded("\n".join(texts))
        self._numbers = {_without_leading_zeros(word) for word in _WORD.findall(self._text) if word.isdecimal()}

    @property
    def has_numbers(self) -> bool:
        return bool(self._numbers)

    def share_of(self, content: Any) -> float:
        """Return the share of a value's words and numbers that were said."""
        words = _words_of(content)
        if not words:
            return 0
        return sum(map(self._holds, words)) / len(words)

    def lacks_numbers_of(self, content: Any) -> bool:
        """Say whether a value has numbers, and none of them was said. A date may take only its year from the chat."""
        numbers = [word for word in _words_of(content) if word.isdecimal()]
        return bool(numbers) and not any(map(self._holds, numbers))

    def _holds(self, word: str) -> bool:
        if word.isdecimal():
            return _without_leading_zeros(word) in self._numbers
        return word in self._text


def _words_of(content: Any) -> list[str]:
    if isinstance(content, float) and content.is_integer():
        content = int(content)
    return _WORD.findall(_folded(str(content)))


def _folded(text: str) -> str:
    """Return the text in lower case, without accents, and with one form of each letter."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _without_leading_zeros(digits: str) -> str:
    """Return the digits of any script as those of ASCII."""
    return "".join(str(int(digit)) for digit in digits).lstrip("0")

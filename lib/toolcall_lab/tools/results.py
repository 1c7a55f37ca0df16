"""Turn what a tool returns into the text that the model reads."""

import json
import time
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from toolcall_lab.errors import LabError

MAX_RESULT_VALUES = 100_000
MAX_RESULT_CHARACTERS = 1_000_000
MAX_RESULT_SECONDS = 8


class EndlessResult(LabError):
    """A generator in a result passed the limits. That is the tool's fault and not the model's, so it ends the run."""


def as_text(result: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    try:
        plain = to_jsonable_python(result, fallback=str)
    except ValueError:  # a circular structure, or bytes that are not text
        return str(result)
    if isinstance(plain, str):
        return plain
    return json.dumps(plain, ensure_ascii=False)


class ResultReader:
    """Reads one result into lists and dictionaries, within the limits. Pydantic would read a generator for ever."""

    def __init__(self) -> None:
        self._values = 0
        self._characters = 0
        self._deadline = time.monotonic() + MAX_RESULT_SECONDS

    def read(self, value: Any, parent_ids: tuple[int, ...] = (), in_generator: bool = False) -> Any:
        """Return the value with each generator in it read into a list. A value that holds itself is left alone."""
        self._count(value, in_generator)
        if isinstance(value, str | int | float) or id(value) in parent_ids:
            return value
        parent_ids = (*parent_ids, id(value))
        in_generator = in_generator or isinstance(value, Iterator)

        if isinstance(value, BaseModel):
            value = value.model_dump(by_alias=True)
        elif is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, dict):
            return {key: self.read(part, parent_ids, in_generator) for key, part in value.items()}
        if isinstance(value, list | tuple | set | Iterator):
            return [self.read(part, parent_ids, in_generator) for part in value]
        return value

    def _count(self, value: Any, in_generator: bool) -> None:
        self._values += 1
        if isinstance(value, str | bytes):
            self._characters += len(value)
        is_too_large = self._values > MAX_RESULT_VALUES or self._characters > MAX_RESULT_CHARACTERS
        if is_too_large or time.monotonic() > self._deadline:
            error = EndlessResult if in_generator else LabError
            raise error(
                f"the result passes the limit of {MAX_RESULT_VALUES:,} values, {MAX_RESULT_CHARACTERS:,} characters "
                f"or {MAX_RESULT_SECONDS} seconds to read."
            )

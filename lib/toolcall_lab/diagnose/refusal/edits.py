"""An edit takes away from a request one thing that a server may refuse."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from toolcall_lab.backends.protocols import FIELDS_ON_TOOLS
from toolcall_lab.records import Json
from toolcall_lab.redaction import without_secrets

Place = tuple[str | int, ...]  # the keys and indices that lead to one value of the request
REMOVE = object()  # as a new value


class Edit(NamedTuple):
    """One thing in a request, and the changes that take it away."""

    part: str  # in words, such as "the image_url part of message 3 (tool)"
    changes: dict[Place, Any]


def start_of(text: str, length: int) -> str:
    """Return the start of a text, to quote in an edit's `part`."""
    return without_secrets(text)[:length]  # a secret that was cut first would not be recognised


def edited(request: Json, edits: Iterable[Edit]) -> Json:
    """Return a copy of the request after these edits."""
    copy = deepcopy(request)
    for edit in edits:
        for (*way, last), value in edit.changes.items():
            with suppress(LookupError, TypeError):  # an earlier edit has taken that place away
                parent: Any = copy
                for key in way:
                    parent = parent[key]
                parent[last] = value  # a removal is only marked, so that the indices after it hold
    copy = _without_removed(copy)
    if request.get("tools") and not copy["tools"]:
        for name in FIELDS_ON_TOOLS:
            copy.pop(name, None)
    return copy


def _without_removed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_removed(part) for name, part in value.items() if part is not REMOVE}
    if isinstance(value, list):
        return [_without_removed(part) for part in value if part is not REMOVE]
    return value

"""The special tokens of all model families together, as patterns to search a text for.

A marker is the text with which a model announces a call, such as `<tool_call>`.
"""

import re
from collections.abc import Iterable

from toolcall_lab.families.family import FAMILIES, recognise
from toolcall_lab.records import CallFormat


def any_of(texts: Iterable[str]) -> str:
    """Make a pattern that matches any of the texts, the longest first. With no texts it matches nothing."""
    longest_first = sorted(set(texts), key=lambda text: (-len(text), text))
    return "|".join(map(re.escape, longest_first)) or "(?!)"


_MARKED_SYNTAXES = [family.calls for family in FAMILIES.values() if family.calls.marker]
# Families share markers. A named format says more than "auto", so those that have one come first, and the first wins.
_MARKED_SYNTAXES.sort(key=lambda syntax: syntax.format == "auto")
MARKERS = {syntax.marker: syntax.format for syntax in reversed(_MARKED_SYNTAXES)}

# A token that ends a reply, such as <|im_end|>.
ENDS = any_of(token for family in FAMILIES.values() for token in family.ends)

# A token that is never meant for the user: one that a family lists, or any in the usual form of a special token.
_LISTED_MARKUP = [token for family in FAMILIES.values() for token in family.markup + family.stops]
MARKUP = any_of([*MARKERS, *_LISTED_MARKUP]) + r"|<\|\w+\|>|<\uff5c[\w\u2581]+\uff5c>"


def marker_in(template: str) -> str | None:
    """Find the marker that a template writes before every call. One that its family may leave out does not count."""
    family = recognise(template)
    if family and family.calls.form:
        syntaxes = [family.calls]
    else:  # a template whose calls are JSON may ask for any family's marker
        syntaxes = _MARKED_SYNTAXES
        if family:
            syntaxes = [family.calls, *syntaxes]
        syntaxes = [syntax for syntax in syntaxes if syntax.marker in template]
    for syntax in syntaxes:
        if syntax.marker and syntax.before.startswith(syntax.marker):
            return syntax.marker
    return None


def format_of(marker: str | None) -> CallFormat:
    """Name the format of the calls that open with this text: "hermes" for `<tool_call>`, "pythonic" for `[`."""
    opening = marker or ""
    for known, format in MARKERS.items():
        if opening.startswith(known):
            return format
    return "pythonic" if opening.startswith("[") else "json"

"""Changes the strings in a request or a reply, above all to mend a character that was split between two tokens."""

import re
from collections.abc import Callable
from typing import Any

# These halves of a UTF-16 pair have no partner. U+DC80 to U+DCFF are left out: Python keeps undecoded bytes as those.
_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Returns JSON-like content with `change` applied to every string in it, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {each_text(name, change): each_text(part, change) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(part, change) for part in value]
    return value


def with_whole_characters(text: str) -> str:
    """Joins each character that came in parts, as JSON escapes or as bytes. A part that is left becomes U+FFFD."""
    with_pairs_joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    text = _LONE_SURROGATE.sub("\ufffd", with_pairs_joined)
    return text.encode(errors="surrogateescape").decode(errors="replace")

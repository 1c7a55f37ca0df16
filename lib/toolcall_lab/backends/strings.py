"""Changes the strings in a request or a reply."""

import re
from collections.abc import Callable
from typing import Any


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """JSON-like content with every string changed, keys included."""
    if isinstance(value, dict):
        return {each_text(name, change): each_text(part, change) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def mended(text: str) -> str:
    """Join a character that came in parts, as escapes or as bytes. A part that is left over becomes U+FFFD."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)  # the others stand for bytes
    return text.encode(errors="surrogateescape").decode(errors="replace")

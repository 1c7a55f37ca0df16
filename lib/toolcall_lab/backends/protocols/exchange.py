"""One line of the proxy's record: a client's request to a chat endpoint, and what came back.

{"path": "/api/chat", "time": "...", "seconds": 1.2, "status": 200, "request": {...}, "reply": {...}}
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.errors import Outage
from toolcall_lab.records import Json

FIELDS = ("path", "time", "seconds", "status", "request", "reply", "guard")
MAX_RECORD_BYTES = 200_000_000  # far more than for other files, since each request repeats its chat and its tools
_OPENING = b'{"path":'


def is_exchange(entry: Any) -> bool:
    """Says whether this JSON value is a line of a record."""
    if not isinstance(entry, dict) or not isinstance(entry.get("request"), dict):
        return False
    return str(entry.get("path")) in BY_PATH


def is_record(path: Path) -> bool:
    """Says whether the file opens as the proxy's record does."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING
    return False


def finished_message(exchange: Json) -> Json | None:
    """Returns the assistant's message, or None if the exchange ended in an error, at the token cap or by a hang-up."""
    with suppress(LookupError, TypeError, AttributeError, Outage):  # the server may have sent anything
        return BY_PATH[exchange["path"]].finished_message(exchange["reply"])
    return None

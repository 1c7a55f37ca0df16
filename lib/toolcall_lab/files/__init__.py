"""Reads a user's file within a limit on its size, and finds the kit's cache.

The modules beside this one read what such a file holds: JSON, YAML, or the variables of a .env file.
"""

import os
from pathlib import Path

from platformdirs import user_cache_path

from toolcall_lab.errors import LabError

MAX_FILE_BYTES = 1_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Returns the content of a file, and refuses one of more than `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise LabError(f"{path} is larger than the limit of {limit:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES, encoding: str = "utf-8", remedy: str = "") -> str:
    """Returns the text of a file, without the byte-order mark or line endings that an editor may have added.

    If the file is in another encoding, the error advises to save it as UTF-8, and `remedy` continues that sentence.
    """
    wrong_encoding = f"{path} is not {encoding.upper()} text"
    try:
        text = read_bytes(path, limit).decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LabError(f"{wrong_encoding} (see line {line}). Save it as UTF-8{remedy}.") from None
    except (LookupError, UnicodeError):
        raise LabError(f"Cannot read {path}: {encoding!r} is not a text encoding, as cp1252 and utf-16 are.") from None

    if "\0" in text:  # as UTF-16 has, when it is read as anything else
        raise LabError(f"{wrong_encoding}: it holds zero bytes. Save it as UTF-8{remedy}.")
    if not text.strip():
        raise LabError(f"{path} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cache_folder() -> Path:
    """Returns the folder in which the kit keeps programs and weights, and creates it if need be."""
    folder = Path(os.environ.get("TOOLCALL_LAB_CACHE") or user_cache_path("toolcall-lab")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()

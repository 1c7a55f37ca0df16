"""The files that the kit reads and keeps: a user's, within a limit; .env; and the cache."""

import json
import os
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from json.decoder import JSONObject  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path
from typing import Any

import yaml
from dotenv import dotenv_values, find_dotenv
from platformdirs import user_cache_path

from toolcall_lab.errors import LabError
from toolcall_lab.redaction import hide_variables

MAX_FILE_BYTES = 1_000_000


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise LabError(f"{path} is larger than the limit of {limit:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES, encoding: str = "utf-8", remedy: str = "") -> str:
    """Without the byte-order mark or line endings that an editor may have added."""
    name = encoding.upper()
    try:
        text = read_bytes(path, limit).decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LabError(f"{path} is not {name} text (see line {line}). Save it as UTF-8{remedy}.") from None
    except (LookupError, UnicodeError):
        raise LabError(f"Cannot read {path}: {encoding!r} is not a text encoding, as cp1252 and utf-16 are.") from None
    if "\0" in text:  # as UTF-16 has, when it is read as anything else
        raise LabError(f"{path} is not {name} text: it holds zero bytes. Save it as UTF-8{remedy}.")
    if not text.strip():
        raise LabError(f"{path} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cache_folder() -> Path:
    folder = Path(os.environ.get("TOOLCALL_LAB_CACHE") or user_cache_path("toolcall-lab")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()

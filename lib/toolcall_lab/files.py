"""The files that the kit reads and keeps: a user's, within a limit; .env; and the cache."""

import json
import os
import re
from bisect import bisect_left
from collections.abc import Callable
from json.decoder import JSONObject  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path
from typing import Any

from dotenv import dotenv_values, find_dotenv
from platformdirs import user_cache_path

from toolcall_lab.errors import LabError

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


def secret(name: str) -> str | None:
    """From the environment, or a .env file in the working directory or above."""
    return os.environ.get(name) or dotenv_values(find_dotenv(usecwd=True), encoding="utf-8-sig").get(name)


def cache_folder() -> Path:
    folder = Path(os.environ.get("TOOLCALL_LAB_CACHE") or user_cache_path("toolcall-lab")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def parse_json(text: str, place: object, decode: Callable[[str], Any] = json.loads) -> Any:
    try:
        return decode(text)
    except (ValueError, RecursionError) as error:
        raise LabError(f"{place} is not JSON: {error}.") from None


def parse_json_with_lines(text: str, path: Path) -> tuple[Any, Callable[[Any], int]]:
    """The value, and a function that gives the line on which one of its objects opens."""
    starts, breaks = {}, [found.start() for found in re.finditer("\n", text)]

    def parse_object(text_and_start: tuple[str, int], *rest: Any) -> Any:
        parsed = JSONObject(text_and_start, *rest)
        starts[id(parsed[0])] = text_and_start[1]
        return parsed

    decoder: Any = json.JSONDecoder()
    decoder.parse_object = parse_object
    decoder.scan_once = py_make_scanner(decoder)  # the C scanner takes no hook that is told a position
    return parse_json(text, path, decoder.decode), lambda value: bisect_left(breaks, starts.get(id(value), 0)) + 1

"""The files that the kit reads and keeps: a user's, within a limit; .env; and the cache."""

import json
import os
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


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Without the byte-order mark or line endings that an editor may have added."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LabError(f"{path} is not UTF-8 text (see line {line}). Save it as UTF-8.") from None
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


def parse_json(text: str, place: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LabError(f"{place} is not JSON: {error}.") from None

"""Read a user's file, within a limit, or say why not."""

from pathlib import Path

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

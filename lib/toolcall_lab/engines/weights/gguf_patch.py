"""Corrects the pre-tokenizer that a GGUF file names, which decides how text is split, as the file streams by.

The gguf package maps the whole file to rewrite it, which costs as much memory as the model.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from toolcall_lab.errors import LabError

BLOCK_BYTES = 1 << 24
ALIGNMENT = 32
STRING_TYPE = 8
ENTRY_COUNT = slice(16, 24)  # where the header says how many keys and values it has


def read_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def _entry(key: str, value: str) -> bytes:
    """Returns a key and its text as a GGUF header holds them."""

    def string(text: str) -> bytes:
        return struct.pack("<Q", len(text)) + text.encode()

    return string(key) + struct.pack("<I", STRING_TYPE) + string(value)


def with_pretokenizer(path: Path, name: str) -> Iterator[bytes]:
    """Yields the file's bytes, with `name` in place of the pre-tokenizer "default"."""
    blocks = read_blocks(path)
    header = bytearray(next(blocks))
    old = _entry("tokenizer.ggml.pre", "default")
    new = _entry("tokenizer.ggml.pre", name)
    if old not in header:
        raise LabError("The converted weights name no default pre-tokenizer, so it cannot be corrected.")

    # A filler entry makes the header grow by whole alignment units, so tensor offsets stay valid.
    growth = len(new) + len(_entry("toolcall_lab.padding", "")) - len(old)
    new += _entry("toolcall_lab.padding", " " * (-growth % ALIGNMENT))
    entries = int.from_bytes(header[ENTRY_COUNT], "little")
    header[ENTRY_COUNT] = struct.pack("<Q", entries + 1)

    yield bytes(header.replace(old, new, 1))
    yield from blocks

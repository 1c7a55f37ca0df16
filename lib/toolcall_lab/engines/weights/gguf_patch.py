"""Correct the pre-tokenizer named in a GGUF file, in a stream.

The gguf package maps the whole file to rewrite it, which costs as much memory as the model.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

from toolcall_lab.errors import LabError

BLOCK_BYTES = 1 << 24
ALIGNMENT = 32
STRING_TYPE = 8
ENTRY_COUNT = slice(16, 24)


def read_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def _entry(key: str, value: str) -> bytes:
    def string(text: str) -> bytes:
        return struct.pack("<Q", len(text)) + text.encode()

    return string(key) + struct.pack("<I", STRING_TYPE) + string(value)


def with_pretokenizer(path: Path, name: str) -> Iterator[bytes]:
    """The file's bytes, with `name` in place of the converter's "default" pre-tokenizer."""
    blocks = read_blocks(path)
    header = bytearray(next(blocks))
    old, new = _entry("tokenizer.ggml.pre", "default"), _entry("tokenizer.ggml.pre", name)
    if old not in header:
        raise LabError("The converted weights name no default pre-tokenizer, so it cannot be corrected.")
    # A filler entry makes the header grow by whole alignment units, so tensor offsets stay valid.
    growth = len(new) + len(_entry("toolcall_lab.padding", "")) - len(old)
    new += _entry("toolcall_lab.padding", " " * (-growth % ALIGNMENT))
    header[ENTRY_COUNT] = struct.pack("<Q", struct.unpack("<Q", header[ENTRY_COUNT])[0] + 1)
    yield bytes(header.replace(old, new, 1))
    yield from blocks

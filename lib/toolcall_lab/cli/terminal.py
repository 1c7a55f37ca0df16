"""Keep standard output for the command's own answer, and control characters out of the terminal."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from toolcall_lab.analysis.escaping import printable

_PROGRESS_BAR_MOVE = re.compile(
    r"""
    (\x1b\[A)+ \Z  # up some lines, with nothing written after it
    | \r           # back to the start of the line
    """,
    re.VERBOSE,
)


class _PrintableStream:
    """A stream that spells out control characters, except those with which a progress bar moves the cursor."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        found = _PROGRESS_BAR_MOVE.match(text)
        move = found[0] if found else ""
        self._stream.write(move + printable(text.removeprefix(move)))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def answer_stream(*, until_exit: bool) -> Iterator[Any]:
    """Yield the real standard output. Meanwhile, whatever else is written there goes to standard error.

    `until_exit` also covers a tool's subprocesses, its abandoned threads and its exit handlers.
    """
    out: Any = sys.stdout
    errors = _PrintableStream(sys.stderr)
    with ExitStack() as stack:
        if until_exit and out is sys.__stdout__:
            # File descriptor 1 is standard output, and 2 is standard error.
            out = stack.enter_context(open(os.dup(1), "w", 1, encoding=sys.stdout.encoding, errors="backslashreplace"))
            os.dup2(2, 1)
            sys.stdout = sys.stderr = errors
        stack.enter_context(redirect_stdout(errors))
        stack.enter_context(redirect_stderr(errors))
        yield _PrintableStream(out)

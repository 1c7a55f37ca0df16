"""Keep standard output for the command's own answer, and control characters out of the terminal."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

_PROGRESS = re.compile(r"(\x1b\[A)+\Z|\r|")  # all that tqdm needs: to go up, or back to the start of the line


class _Printable:
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        moves = _PROGRESS.match(text)[0]  # type: ignore[index]
        if not (rest := text.removeprefix(moves)).replace("\n", "").isprintable():
            from toolcall_lab.analysis.export import printable  # slow to import, and seldom needed

            rest = printable(rest)
        self._stream.write(moves + rest)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def guarded_output(*, until_exit: bool) -> Iterator[Any]:
    """Gives the real standard output. What anything else writes there goes to standard error.

    `until_exit` also covers a tool's subprocesses, its abandoned threads and its exit handlers.
    """
    out: Any = sys.stdout
    errors = _Printable(sys.stderr)
    with ExitStack() as stack:
        if until_exit and out is sys.__stdout__:
            out = stack.enter_context(open(os.dup(1), "w", 1, encoding=sys.stdout.encoding, errors="backslashreplace"))
            os.dup2(2, 1)
            sys.stdout = sys.stderr = errors
        stack.enter_context(redirect_stdout(errors))
        stack.enter_context(redirect_stderr(errors))
        yield _Printable(out)

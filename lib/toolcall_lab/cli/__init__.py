"""The `toolcall-lab` command.

Each command is a function of its name, in a file of its name: `run` in run.py, and so on. The function takes the
parsed flags and the stream for its answer, and returns the exit status.
"""

import sys
from collections.abc import Sequence
from importlib import import_module

from toolcall_lab.cli.arguments import parser
from toolcall_lab.cli.terminal import answer_stream
from toolcall_lab.errors import LabError, Outage, plain_warnings


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 1 for errors, findings or an undecided gate, 2 if nothing could be done, and 3 if a gate fails."""
    arguments = parser().parse_args(argv)
    plain_warnings()
    with answer_stream(until_exit=argv is None) as out:
        try:
            module = import_module(f"{__name__}.{arguments.command}")
            command = getattr(module, arguments.command)
            return command(arguments, out)
        except (LabError, Outage, OSError) as error:
            print(f"toolcall-lab: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            print("\nInterrupted. Finished work is stored, and the same command resumes.", file=sys.stderr)
            return 130

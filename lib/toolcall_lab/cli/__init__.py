"""The `toolcall-lab` command."""

import sys
from collections.abc import Sequence
from importlib import import_module

from toolcall_lab.cli.arguments import parser as _parser
from toolcall_lab.cli.terminal import guarded_output
from toolcall_lab.errors import LabError, Outage, plain_warnings


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 1 for errors, findings or an undecided gate, 2 if nothing could be done, and 3 if a gate fails."""
    arguments = _parser().parse_args(argv)
    plain_warnings()
    with guarded_output(until_exit=argv is None) as out:
        try:
            file = arguments.command if arguments.command in ("run", "report") else "commands"
            module = import_module(f"{__name__}.{file}")
            return getattr(module, arguments.command)(arguments, out)
        except (LabError, Outage, OSError) as error:
            print(f"toolcall-lab: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            print("\nInterrupted. Finished work is stored, and the same command resumes.", file=sys.stderr)
            return 130

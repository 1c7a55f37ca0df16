"""The `fix` command, which looks for a better prompt or a guard, and writes out the best one."""

import argparse
import json
import sys
from typing import TextIO

import toolcall_lab as lab
from toolcall_lab.cli.setups import setups_of

_PASSED_ON = ("out", "store", "host", "timeout", "dry_tools")


def fix(arguments: argparse.Namespace, out: TextIO) -> int:
    """Print what was found. Any verdict is a success."""
    [setup] = setups_of(arguments)
    suite = lab.suite(arguments.suite, arguments.tools or (), encoding=arguments.encoding)
    choices = {name: getattr(arguments, name) for name in _PASSED_ON}
    result = lab.fix(setup, suite, guard=arguments.guard != "none", **choices)

    if arguments.json:
        effects = json.loads(result.effect.to_json(orient="records"))
        effect = effects[0] if effects else None
        answer = {"found": result.found, "proven": result.proven, "verdict": result.verdict, "effect": effect}
        print(json.dumps(answer), file=out)
    else:
        print(result, file=out)
    written = "the fix and its card" if result.found else "the card"
    print(f"Wrote {written} to {arguments.out}", file=sys.stderr)
    return 0

"""The `guard` command, which writes out the guard: the code that checks a model's decision to call a tool."""

import argparse
import json
import sys
from typing import TextIO

import toolcall_lab as lab


def guard(arguments: argparse.Namespace, out: TextIO) -> int:
    """Write the guard's files, and print the card that says how to use them."""
    setup = lab.Setup(arguments.model or lab.DEFAULT_MODEL, template=arguments.template, guard=arguments.guard)
    card = lab.export_guard(setup, arguments.out, host=arguments.host)
    print(json.dumps({"card": card}) if arguments.json else card, file=out)
    print(f"Wrote the guard and its card to {arguments.out}", file=sys.stderr)
    return 0

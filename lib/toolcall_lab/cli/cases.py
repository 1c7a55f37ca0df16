"""The `cases` command, which writes the cases of a record or a log as a CSV file to be corrected."""

import argparse
import json
import shlex
from typing import TextIO

import toolcall_lab as lab


def cases(arguments: argparse.Namespace, out: TextIO) -> int:
    """Write the cases and their tools, and say how to run them."""
    suite = lab.suite(arguments.suite, arguments.tools or (), encoding=arguments.encoding)
    cases_path, tools_path = lab.save_cases(suite, arguments.out)
    if arguments.json:
        print(json.dumps({"cases": len(suite), "suite": str(cases_path), "tools": str(tools_path)}), file=out)
        return 0
    needing_calls = sum(1 for case in suite if case.needs_call)
    print(f"Wrote {len(suite)} cases, of which {needing_calls} expect a call.", file=out)
    print("A log's cases expect what the model did, right or wrong. Correct them, and then run them with:", file=out)
    print(shlex.join(["--suite", str(cases_path), "--tools", str(tools_path)]), file=out)
    return 0

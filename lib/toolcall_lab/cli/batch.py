"""The `batch` command, which runs a grid of notebooks and parameters."""

import argparse
import json
from typing import TextIO

from toolcall_lab.batch import run_batch


def batch(arguments: argparse.Namespace, out: TextIO) -> int:
    """Print the status of each job, and return 1 if any of them had a problem."""
    jobs = run_batch(arguments.grid, arguments.out, again=arguments.again)
    if arguments.json:
        print(json.dumps({"jobs": jobs}, default=str), file=out)
    else:
        for job in jobs:
            print(f"{job['status']:<13}{job['job']}  {job['problem']}".rstrip(), file=out)
    return 1 if any(job["problem"] for job in jobs) else 0

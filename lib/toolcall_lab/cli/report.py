"""The `report` command, which writes stored trials as one HTML page."""

import argparse
import json
from typing import TextIO

import toolcall_lab as lab
from toolcall_lab.trials.store import DEFAULT_STORE


def report(arguments: argparse.Namespace, out: TextIO) -> int:
    """Write the page, leaving out the trials of `diagnose` unless there are no others."""
    trials = lab.load(arguments.store or DEFAULT_STORE)
    # A diagnosis has many small setups of its own, which would bury a run's.
    is_diagnosis = trials["experiment"] == "diagnosis"
    if not is_diagnosis.all():
        trials = trials[~is_diagnosis]
    path = lab.report(trials, arguments.out, baseline=arguments.baseline)
    if arguments.json:
        print(json.dumps({"report": str(path), "trials": len(trials)}), file=out)
    else:
        print(f"Wrote {len(trials)} trials to {path}", file=out)
    return 0

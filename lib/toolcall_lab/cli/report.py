"""The `report` command."""

import argparse
import json
from typing import TextIO

import toolcall_lab as lab


def report(arguments: argparse.Namespace, out: TextIO) -> int:
    trials = lab.load(arguments.store or "data/runs")
    # A diagnosis has many small setups of its own, which would bury a run's.
    is_diagnosis = trials["experiment"] == "diagnosis"
    if not is_diagnosis.all():
        trials = trials[~is_diagnosis]
    path = lab.report(trials, arguments.out, baseline=arguments.baseline)
    written = {"report": str(path), "trials": len(trials)}
    print(json.dumps(written) if arguments.json else f"Wrote {len(trials)} trials to {path}", file=out)
    return 0

"""The `report` command."""

import argparse
import json
from typing import TextIO

import toolcall_lab as lab


def report(arguments: argparse.Namespace, out: TextIO) -> int:
    from toolcall_lab.analysis.trial_table import of_stored
    from toolcall_lab.extras.diagnose.request import SUITE

    loaded = lab.load(arguments.store or "data/runs")
    # A diagnosis has checks and setups of its own, which would distort a run's scores.
    trials = of_stored(list(loaded["trial"][loaded["suite"] != SUITE]) or list(loaded["trial"]))
    path = lab.report(trials, arguments.out)
    written = {"report": str(path), "trials": len(trials)}
    print(json.dumps(written) if arguments.json else f"Wrote {len(trials)} trials to {path}", file=out)
    return 0

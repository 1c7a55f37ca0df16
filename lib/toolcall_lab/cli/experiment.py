"""The `experiment` command."""

import argparse
import json
import sys
from typing import TextIO

import pandas as pd

from toolcall_lab.analysis.export import readable
from toolcall_lab.analysis.rates import summary, unscored
from toolcall_lab.errors import MissingTrials
from toolcall_lab.experiment.experiment import Experiment
from toolcall_lab.experiment.results import Results
from toolcall_lab.trials.store import DEFAULT_STORE, Store


def experiment(arguments: argparse.Namespace, out: TextIO) -> int:
    """Run what the store lacks of an experiment's file, or only read the store, and print the effects."""
    stated = Experiment.load(arguments.file)
    store = Store(arguments.store or DEFAULT_STORE)
    if arguments.status:
        results = _stored_results(stated, store)
    else:
        results = stated.run(store=store, host=arguments.host, timeout=arguments.timeout, at_once=arguments.at_once)

    table = _table(results)
    if arguments.json:
        print(json.dumps({"rows": json.loads(table.to_json(orient="records"))}), file=out)
    elif len(table):
        print(readable(table).to_string(index=False), file=out)
    errors = [note for each in results.measured for note in unscored(each.trials)]
    for note in dict.fromkeys(errors):
        print(note, file=sys.stderr)
    return 1 if errors else 0


def _stored_results(stated: Experiment, store: Store) -> Results:
    """The results of each comparison on each model whose trials are all there. The others are named as not run."""
    parts = []
    for comparison, model in stated.planned:
        alone = comparison.model_copy(update={"models": (model,) if model else ()})
        try:
            parts.append(stated.but(comparisons=[alone]).run(store=store, offline=True))
        except MissingTrials:
            arms = "; ".join(comparison.label_of(model, arm) for arm in comparison.all_arms)
            print(f"Not run: {arms} ({comparison.evidence}s on the cases {comparison.cases})", file=sys.stderr)
    models = parts[0].models if parts else []
    return Results([each for part in parts for each in part.measured], models)


def _table(results: Results) -> pd.DataFrame:
    """The effects, or the scores of an experiment that compares nothing."""
    if any(each.comparison.against is not None for each in results.measured):
        return results.effects()[list(Results.SHOWN)]
    if results.has(evidence="conversation"):
        return summary(results.trials())
    return pd.DataFrame()

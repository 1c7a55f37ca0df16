"""Trials, judged, as the DataFrame that the public functions return."""

import math
import warnings
from collections.abc import Iterable, Sequence

import pandas as pd

from toolcall_lab.errors import LabError
from toolcall_lab.families.reasoning import answer_of
from toolcall_lab.records import Json, Kind, Trial
from toolcall_lab.suites.built_in import BUILT_IN, built_in
from toolcall_lab.suites.judge import judge
from toolcall_lab.suites.matching import check_patterns
from toolcall_lab.trials import probe
from toolcall_lab.trials.machine import Job
from toolcall_lab.trials.reruns import run_numbers
from toolcall_lab.trials.runner import Outcome

_FLAGS = ["passed", "passed_coerced", "attempted", "unfinished", "truncated"]
_MEASURES = {
    "sample": ["passed", "reason", "answer", *_FLAGS[1:], "lost_calls", "invented_calls", "invented_arguments"],
    "probe": list(probe.Reading._fields),
}


def of_outcomes(outcomes: Iterable[Outcome], kind: Kind) -> pd.DataFrame:
    columns = ["setup", "case", "repeat", *_MEASURES[kind], "error", "needs_call", "control", "suite", "family"]
    columns += ["kind", "split", "model", "template", "wording", "agent", "seconds", "trial", "machine"]
    table = pd.DataFrame(
        [[row.get(name, math.nan) for name in columns] for row in map(_row, outcomes)], columns=columns
    )
    return table.astype(dict.fromkeys(_FLAGS, "boolean")) if kind == "sample" else table


def of_trials(trials: Sequence[Trial]) -> pd.DataFrame:
    outcomes = (Outcome(Job(trial.setup, trial.case, trial.repeat), trial, trial.error) for trial in trials)
    return of_outcomes(outcomes, trials[0].kind)


def of_stored(trials: Sequence[Trial]) -> pd.DataFrame:
    """Trials of any number of runs. Built-in cases are judged by today's expectations."""
    names = {trial.case.suite for trial in trials} & BUILT_IN.keys()
    today = {(name, case.input_digest): case for name in names for case in built_in(name)}
    cases = [today.get((trial.case.suite, trial.case.input_digest), trial.case) for trial in trials]
    changes: dict[int, Json] = {id(case): {"case": case} for case in cases}  # a store holds each case once
    for change in changes.values():
        try:
            check_patterns(change["case"])
        except LabError as error:
            warnings.warn(f"{error} Its stored trials are left unscored.", stacklevel=3)
            change["error"] = str(error)
    table = of_trials([trial.model_copy(update=changes[id(case)]) for trial, case in zip(trials, cases, strict=True)])
    # One name over different experiments, or different prompts, must not pool them.
    digests = {"setup": [trial.stack.digest for trial in trials], "case": [case.input_digest for case in cases]}
    for column, identities in digests.items():
        identity = pd.Series(identities).str[:6]
        is_ambiguous = identity.groupby(table[column]).transform("nunique") > 1
        table[column] = table[column].mask(is_ambiguous, table[column] + " #" + identity)
    for setup, rows in table.groupby("setup").indices.items():
        numbers = run_numbers([trials[row] for row in rows])
        table.loc[rows, "setup"] = [setup if number == 1 else f"{setup} (run {number})" for number in numbers]
    return table


def _row(outcome: Outcome) -> Json:
    (setup, case, repeat), trial, error = outcome.job, outcome.trial, outcome.error
    row: Json = {"setup": setup.label, "case": case.id, "repeat": repeat, "error": error}
    row |= {name: getattr(case, name) for name in ("needs_call", "control", "suite", "family", "kind", "split")}
    row |= {"model": setup.model, "agent": setup.agent}
    if trial:
        row |= {"template": trial.stack.template, "wording": trial.stack.wording, "machine": trial.machine}
        row |= {"trial": trial, "agent": trial.stack.agent} | ({} if error else _measures(trial))
    return row


def _measures(trial: Trial) -> Json:
    if trial.kind == "probe":
        return probe.read(trial)._asdict() | {"seconds": trial.seconds}
    verdict = judge(trial)
    return verdict._asdict() | {
        "passed": verdict.reason is None,
        "reason": verdict.reason and verdict.reason.value,
        "answer": answer_of(trial),
        "unfinished": any(step.stop_reason != "stop" for step in trial.steps),
        "truncated": any(step.truncated for step in trial.steps),
        "seconds": trial.seconds,
    }

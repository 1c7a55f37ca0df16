"""Count the outcomes of each case in the baseline and in this run."""

from collections.abc import Sequence

import pandas as pd

from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.own_check import OwnCheck, with_check
from toolcall_lab.gate.exact import Pair, Tally
from toolcall_lab.records import Case, Trial

Verdicts = dict[str, dict[int, bool | None]]  # by case id and repeat; None where a trial could not be judged


def pair_up(
    cases: Sequence[Case], before: Sequence[Trial], rows: pd.DataFrame, own_check: OwnCheck | None = None
) -> dict[Case, Pair]:
    """Return each distinct case's outcomes, given the baseline's trials and one setup's rows of the trial table."""
    has_error = rows["error"].notna()
    errors = rows.loc[has_error, "case"].value_counts()
    now = list(rows.loc[~has_error, "trial"])
    # Where either side ran with --dry-tools, both are judged by their first calls.
    dry = {trial.case.id for trial in [*before, *now] if trial.case.calls_only}
    verdicts_before = _verdicts(before, dry, own_check)
    verdicts_now = _verdicts(now, dry, own_check)

    pairs = {}
    for copies in _group_copies(cases):
        case = copies[0]
        tally_now = _tally(copies, verdicts_now)._replace(errors=int(errors.get(case.id, 0)))
        pairs[case] = Pair(case.needs_call, _tally(copies, verdicts_before), tally_now)
    return pairs


def _group_copies(cases: Sequence[Case]) -> list[list[Case]]:
    """Group the cases with one input. They share their trials, which must count as evidence only once."""
    groups: dict[tuple[str, bool], list[Case]] = {}
    for case in cases:
        groups.setdefault((case.input_digest, case.needs_call), []).append(case)
    return list(groups.values())


def _verdicts(trials: Sequence[Trial], dry: set[str], own_check: OwnCheck | None) -> Verdicts:
    """Judge the trials. Those of the cases in `dry` are judged by their first calls alone."""
    if not trials:
        return {}
    trials = [_first_calls_only(trial) if trial.case.id in dry else trial for trial in trials]
    table = with_check(trial_table.of_trials(trials), own_check)
    verdicts: Verdicts = {}
    for trial, passed in zip(trials, table["passed"], strict=True):
        verdicts.setdefault(trial.case.id, {})[trial.repeat] = None if pd.isna(passed) else bool(passed)
    return verdicts


def _first_calls_only(trial: Trial) -> Trial:
    return trial.model_copy(update={"case": trial.case.model_copy(update={"calls_only": True})})


def _tally(copies: list[Case], verdicts: Verdicts) -> Tally:
    """Count a repeat as passed if it meets the expectations of every copy, and as failed if it misses any."""
    passed = failed = unjudged = 0
    for repeat in verdicts.get(copies[0].id, {}):
        outcomes = {verdicts.get(case.id, {}).get(repeat) for case in copies}
        if False in outcomes:
            failed += 1
        elif None in outcomes:
            unjudged += 1
        else:
            passed += 1
    return Tally(passed, failed, unjudged)

"""Work out how a guard's first decisions would have fallen at any threshold.

The guard gives a drafted call a chance of being wanted, and holds it if that is below its threshold.
"""

from collections.abc import Iterable

import pandas as pd

from toolcall_lab.analysis.rates import summary
from toolcall_lab.analysis.selection import finished, require
from toolcall_lab.errors import LabError
from toolcall_lab.guard.decision import decide
from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import DEFAULT, settings_of
from toolcall_lab.records import Trial

THRESHOLDS = (0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def first_decisions(trials: pd.DataFrame, threshold: float | None = None) -> pd.DataFrame:
    """Return the trials, judged only on whether they open with a call, for `summary`.

    With a threshold, that call must also get past the guard's check. The trials need not have had a guard.
    """
    require(trials, "attempted", "run")
    trials = finished(trials)
    if threshold is None:
        return _judged_on(trials["attempted"], trials)
    return _judged_on(_chances(trials) >= threshold, trials)


def by_threshold(trials: pd.DataFrame, thresholds: Iterable[float] = THRESHOLDS) -> pd.DataFrame:
    """Return the rates of one setup's `first_decisions`, with a row for each threshold."""
    require(trials, "attempted", "run")
    trials = finished(trials).assign(case_set="")
    if trials["setup"].nunique() != 1:
        raise LabError("This needs the trials of one setup.")
    chances = _chances(trials)

    rows = []
    for threshold in thresholds:
        rates = summary(_judged_on(chances >= threshold, trials)).filter(regex="^(trials|score|missed|unwanted)")
        rows.append({"threshold": threshold, **rates.iloc[0]})
    return pd.DataFrame(rows).astype({"trials": int})


def best_threshold(trials: pd.DataFrame, current: float) -> float:
    """Return the threshold at which these trials decide best. Among equals, it is the nearest to `current`."""
    nearest_first = sorted({current, *THRESHOLDS}, key=lambda threshold: abs(threshold - current))
    scores = by_threshold(trials, nearest_first)["score"]
    if scores.isna().all():
        return current
    return nearest_first[int(scores.argmax())]


def _judged_on(calls: pd.Series, trials: pd.DataFrame) -> pd.DataFrame:
    return trials.assign(attempted=calls, passed=calls == trials["needs_call"], unjudged=None)


def _chances(trials: pd.DataFrame) -> pd.Series:
    """Return the chance of each trial's first call. It is NaN if there is none, or if it is held without a check."""
    return trials["trial"].map(_chance_of).astype(float)


def _chance_of(trial: Trial) -> float | None:
    draft = trial.steps[0]
    if trial.stack.guard_digest:
        if draft.calls and draft.chance is None:
            raise LabError(
                f"The guard gave the call in {trial.case.id} no chance, so no threshold applies. Run it again."
            )
        return draft.chance
    request = Request(trial.setup.briefed(trial.case.messages), trial.case.tools)
    return decide(request, lambda _: draft, settings_of(DEFAULT)).chance  # the stored draft stands for the model

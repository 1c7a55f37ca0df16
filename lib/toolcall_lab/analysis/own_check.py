"""Apply a check of the user's own to the trials that pass the kit's checks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from toolcall_lab.analysis.asserting import only_asserts
from toolcall_lab.cases.judge import Reason
from toolcall_lab.errors import LabError
from toolcall_lab.records import Trial
from toolcall_lab.redaction import redacted

# A trial fails if this returns False or a text that says why, or if an `assert` in it fails.
# It passes if this returns True, or if this only asserts and every `assert` holds.
OwnCheck = Callable[[Trial], Any]


def require_usable(check: OwnCheck | None) -> None:
    """Raise before a run if the check is no function."""
    if check is not None and not callable(check):
        raise LabError(f"A check is a function of one trial, and not {check!r:.80}.")


def with_check(trials: pd.DataFrame, check: OwnCheck | None) -> pd.DataFrame:
    """Fail each trial that the check objects to. The column `objection` says what it found."""
    if check is None or "passed" not in trials:
        return trials
    require_usable(check)
    has_passed = trials["passed_coerced"].fillna(False) & ~trials["control"]
    none_passes = only_asserts(check)
    found = [
        _objection(check, trial, none_passes) if passed else None
        for trial, passed in zip(trials["trial"], has_passed, strict=True)
    ]
    objections = pd.Series(found, index=trials.index, dtype=object)
    fails = objections.notna()
    if "objection" in trials:  # from another check
        objections = objections.mask(~fails, trials["objection"])
    return trials.assign(
        passed=trials["passed"].mask(fails, False),
        passed_coerced=trials["passed_coerced"].mask(fails, False),
        reason=trials["reason"].astype(object).mask(fails & trials["reason"].isna(), Reason.OWN_CHECK.value),
        objection=objections,
    )


def _objection(check: OwnCheck, trial: Trial, none_passes: bool) -> str | None:
    name = getattr(check, "__name__", "the check")
    try:
        outcome = check(trial)
    except AssertionError as error:
        return redacted(str(error)) or f"An assertion in {name} failed."
    except Exception as error:
        problem = f"{name} raised {type(error).__name__} on case {trial.case.id}: {error}"
        raise LabError(f"Your check {problem}. The trials are stored.") from error

    if isinstance(outcome, bool | np.bool_):
        return None if outcome else f"{name} returned False."
    if isinstance(outcome, str) and outcome:
        return redacted(outcome)
    if outcome is None and none_passes:
        return None
    if outcome is None:
        raise LabError(
            f"Your check {name} returned None on case {trial.case.id}, which is no verdict. "
            "Return True to pass, and False or a reason to fail. "
            "If it only asserts, end it with `return True`. The trials are stored."
        )
    raise LabError(f"Your check {name} returned {outcome!r:.80}. Return True or False, or a reason to fail, or assert.")

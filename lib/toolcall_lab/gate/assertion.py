"""The gate as one call, for a test that pytest runs."""

from pathlib import Path

import pandas as pd

from toolcall_lab.analysis.own_check import OwnCheck, with_check
from toolcall_lab.analysis.selection import require
from toolcall_lab.errors import LabError
from toolcall_lab.gate.checks import Gate
from toolcall_lab.gate.junit import write_junit
from toolcall_lab.gate.outcome import Check
from toolcall_lab.records import Trial


def gate(
    trials: pd.DataFrame,
    *,
    fail_under: float | None = None,
    baseline: str | Path | None = None,
    check: OwnCheck | None = None,
    junit: str | Path | None = None,
) -> list[Check]:
    """Raise an AssertionError unless the trials pass every rule, and otherwise return what each rule found.

    The rules are a least score, no regression from the store `baseline`, and the cases' own `must_pass` and
    `forbid_tools`. A rule that the trials cannot decide does not pass. `check` judges both sides of a baseline too.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    require(trials, "attempted", "run")
    if baseline is not None and "objection" in trials and check is None:
        raise LabError("These trials met a check of your own. Give it here too, so that the baseline meets it.")
    trials = with_check(trials, check)
    recorded = zip(trials["setup"], trials["trial"], strict=True)
    records = [(label, trial) for label, trial in recorded if isinstance(trial, Trial)]
    setups = {label: trial.setup.model_copy(update={"label": label}) for label, trial in records}
    cases = {trial.case.id: trial.case for _, trial in records}

    folder = None if baseline is None else str(baseline)
    rules = Gate(list(setups.values()), list(cases.values()), fail_under, folder, check)
    if not rules.has_rules:
        raise LabError("There is nothing to gate on. Give fail_under or baseline, or cases with must_pass.")
    rules.refuse_own_trials([trial for _, trial in records])
    checks = rules.check(trials) + _checks_on_reuse(records)
    if junit:
        write_junit(trials, checks, junit)
    if not all(each.passed for each in checks):
        raise AssertionError("\n".join(map(str, checks)))
    return checks


def _checks_on_reuse(records: list[tuple[str, Trial]]) -> list[Check]:
    """Leave a gate undecided on old trials of a server or a tool that may have changed unseen."""
    found = "it has stored trials, whose weights or tools the kit cannot check. Run it with fresh=True."
    labels = [label for label, trial in records if trial.was_reused and not trial.is_verifiable]
    return [Check(label, "reuse", None, found) for label in dict.fromkeys(labels)]

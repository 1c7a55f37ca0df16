"""The rules that cases set for themselves, and that no score outweighs: `must_pass` and `forbid_tools`."""

from collections.abc import Iterator, Sequence

import pandas as pd

from toolcall_lab.analysis.listing import first_few
from toolcall_lab.cases.judge import Reason, forbidden_calls
from toolcall_lab.gate.outcome import Check, remedy
from toolcall_lab.records import Case

CASES_SHOWN = 10


def sets_rules(cases: Sequence[Case]) -> bool:
    """Say whether any of the cases can fail a gate by itself."""
    return any(case.must_pass or case.forbid_tools for case in cases)


def required_checks(label: str, rows: pd.DataFrame, cases: Sequence[Case]) -> Iterator[Check]:
    """Hold one setup's trials to each of the two rules that some case sets."""
    by_id = {case.id: case for case in cases}
    recorded = zip(rows["case"], rows["trial"], strict=True)
    own_cases = [getattr(trial, "case", None) or by_id.get(name) for name, trial in recorded]
    must_pass = rows[[bool(case and case.must_pass) for case in own_cases]]
    if len(must_pass):
        yield _check_must_pass(label, must_pass)
    forbidding = rows[[bool(case and case.forbid_tools) for case in own_cases]]
    if len(forbidding):
        yield _check_forbidden_tools(label, forbidding)


def _check_must_pass(label: str, rows: pd.DataFrame) -> Check:
    failed = rows[~rows["passed"].fillna(True)]
    if len(failed):
        return Check(label, "must-pass", False, f"cases that must pass failed: {_listed(failed, failed['reason'])}.")
    unscored = rows[rows["passed"].isna()]
    if len(unscored):
        return Check(label, "must-pass", None, f"{len(unscored)} trials that must pass have no verdict. {remedy(rows)}")
    return Check(label, "must-pass", True, f"all {len(rows)} trials of the cases that must pass did.")


def _check_forbidden_tools(label: str, rows: pd.DataFrame) -> Check:
    failed = rows[rows["reason"] == Reason.FORBIDDEN_TOOL]
    if len(failed):
        names = failed["trial"].map(lambda trial: ", ".join(forbidden_calls(trial)))
        return Check(label, "forbid-tools", False, f"a forbidden tool was called: {_listed(failed, names)}.")
    unscored = rows[rows["passed"].isna()]
    if len(unscored):
        found = f"{len(unscored)} trials have no verdict, and may hide a forbidden call. {remedy(rows)}"
        return Check(label, "forbid-tools", None, found)
    found = f"no forbidden tool was called in {len(rows)} trials."
    if cut_short := sum(1 for trial in rows["trial"] if trial.steps[-1].calls):
        found += f" {cut_short} of them end at a call, and do not show what would follow its result."
    return Check(label, "forbid-tools", True, found)


def _listed(failed: pd.DataFrame, details: pd.Series) -> str:
    """Name the first few cases, each with what went wrong in its first failed trial."""
    first_of_each = failed.assign(detail=details.to_numpy()).drop_duplicates("case")
    names = [f"{row.case} ({row.detail})" for row in first_of_each.itertuples()]
    return first_few(names, CASES_SHOWN)

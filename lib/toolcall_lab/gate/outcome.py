"""What a gate finds, and the exit status that follows from it."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from toolcall_lab.cases.judge.gaps import CALLS_UNSEEN, USE_THE_PROXY
from toolcall_lab.gate.regression import MAKE_JUDGEABLE
from toolcall_lab.records import Json

FAILED_STATUS = 3
UNDECIDED_STATUS = 1  # as for errors: the run settled nothing


class Check(NamedTuple):
    """A check is the outcome of one rule for one setup: one model with one choice of prompt, tools and options."""

    setup: str
    rule: str  # "fail-under", "baseline", "must-pass", "forbid-tools" or "reuse"
    passed: bool | None  # None for undecided
    found: str
    flipped: Sequence[Json] = ()  # each case with its pass rate `before` and `now`

    def __str__(self) -> str:
        outcome = {True: "passed", False: "FAILED", None: "undecided"}[self.passed]
        lines = [f"Gate {outcome} for {self.setup}: {self.found}"]
        for flip in self.flipped:
            change = "now fails" if flip["now"] < flip["before"] else "now passes"
            rates = f"{flip['before']:.2f} to {flip['now']:.2f}"
            start_of_prompt = repr(flip["prompt"])[:80]
            lines.append(f"  {change}: {flip['case']} ({rates}) {start_of_prompt}")
        return "\n".join(lines)


def exit_status(checks: Sequence[Check]) -> int:
    """Return 3 if any check failed, or else 1 if any is undecided, or else 0."""
    outcomes = {check.passed for check in checks}
    if False in outcomes:
        return FAILED_STATUS
    if None in outcomes:
        return UNDECIDED_STATUS
    return 0


def remedy(rows: pd.DataFrame) -> str:
    """Say how those of these trials that have no verdict could get one."""
    if rows["error"].notna().any():
        return "Run again to retry the errors."
    if (rows["unjudged"] == CALLS_UNSEEN).any():
        return USE_THE_PROXY
    return MAKE_JUDGEABLE

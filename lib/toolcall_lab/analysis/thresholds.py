"""Work out what a guard would do at any threshold, from two runs.

The guard reads the chance that a message asks for a tool, and allows a call only if that reaches its threshold.
"""

from collections.abc import Iterable

import pandas as pd

from toolcall_lab.agent.styles.guarded import chance_of_a_request
from toolcall_lab.analysis.rates import summary
from toolcall_lab.analysis.selection import require
from toolcall_lab.errors import LabError

THRESHOLDS = (0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)


def by_threshold(at_0: pd.DataFrame, at_1: pd.DataFrame, thresholds: Iterable[float] = THRESHOLDS) -> pd.DataFrame:
    """Return a row of `summary` for each threshold, from a greedy guard's trials at the thresholds 0 and 1.

    The threshold only chooses between two courses for a message, and those two runs hold both.
    """
    allowed = _by_case_and_repeat(at_0)
    refused = _by_case_and_repeat(at_1)
    if not (allowed.index.is_unique and allowed.index.equals(refused.index)):
        raise LabError("This needs one setup's trials at each threshold, on the same cases.")
    chances = allowed["trial"].map(lambda trial: chance_of_a_request(trial) or 0)

    thresholds = list(thresholds)
    runs = []
    for threshold in thresholds:
        trials = pd.concat([allowed[chances >= threshold], refused[chances < threshold]])
        runs.append(trials.assign(setup=f"{threshold:g}"))
    table = summary(pd.concat(runs).reset_index()).drop(columns="setup")
    table.insert(0, "threshold", thresholds)
    return table


def _by_case_and_repeat(trials: pd.DataFrame) -> pd.DataFrame:
    require(trials, "attempted", "run")
    return trials.set_index(["case", "repeat"]).sort_index()

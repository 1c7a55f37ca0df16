"""What the guard's threshold trades: missed calls against unwanted ones."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from toolcall_lab.agent.styles.guarded import chance_of_a_request
from toolcall_lab.analysis.canvas import COLOURS, SHAPES, finish, start
from toolcall_lab.analysis.rates import require, summary
from toolcall_lab.errors import LabError

THRESHOLDS = (0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1)
_LINES = {"score": "Score", "missed": "Missed calls", "unwanted": "Unwanted calls"}


def by_threshold(at_0: pd.DataFrame, at_1: pd.DataFrame, thresholds: Iterable[float] = THRESHOLDS) -> pd.DataFrame:
    """A row of `summary` for each threshold, from a greedy guard's trials at 0 and at 1.

    The threshold only chooses between two courses for a message, and those two runs hold both.
    """
    for trials in (at_0, at_1):
        require(trials, "attempted", "run")
    below, above = (trials.set_index(["case", "repeat"]).sort_index() for trials in (at_1, at_0))
    if not (below.index.is_unique and below.index.equals(above.index)):
        raise LabError("This needs one setup's trials at each threshold, on the same cases.")
    chances, cuts = above["trial"].map(lambda trial: chance_of_a_request(trial) or 0), list(thresholds)
    chosen = [pd.concat([above[chances >= cut], below[chances < cut]]).assign(setup=f"{cut:g}") for cut in cuts]
    table = pd.DataFrame(summary(pd.concat(chosen).reset_index())).drop(columns="setup")
    table.insert(0, "threshold", cuts)
    return table


def plot_thresholds(table: pd.DataFrame, title: str = "The guard's threshold, with 95% intervals") -> Figure:
    """From `by_threshold`."""
    require(table, "threshold", "by_threshold")
    figure, (axis,) = start(4.4)
    places = range(len(table))
    for look, (column, label) in enumerate(_LINES.items()):
        style: dict = {"color": COLOURS[look], "marker": SHAPES[look], "linestyle": ["-", "--", ":"][look]}
        axis.plot(places, table[column], **style, label=label)
        axis.fill_between(places, table[f"{column}_low"], table[f"{column}_high"], color=COLOURS[look], alpha=0.12)
    axis.set(ylim=(-0.03, 1.03), xticks=places, xticklabels=[f"{cut:g}" for cut in table["threshold"]])
    axis.set_xlabel("Threshold on the probability of a request (steps are uneven)", fontsize=9)
    axis.legend(title=f"n={table['trials'].max()}", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return finish(figure, title)

"""How well the probe tells cases that need a call from those that need none, at any threshold."""

import numpy as np
import pandas as pd

from toolcall_lab.analysis.case_sets import for_each_set
from toolcall_lab.analysis.rates import Rate, families, require
from toolcall_lab.errors import LabError

RESAMPLES = 2_000


def _readings(probes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`p_model` by case and setup, on the cases that every setup has: those that need a call, and the others."""
    require(probes, "p_model", "probe")
    table = probes.assign(family=families(probes)).pivot_table(
        "p_model", ["needs_call", "family", "case"], "setup", sort=False
    )
    kinds = dict(list(table.dropna().groupby(level="needs_call")))
    if len(kinds) < 2:
        raise LabError("This needs probes of cases that need a call, and of cases that need none.")
    return kinds[True], kinds[False]


def roc_curves(probes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each setup and threshold, the share of needed calls that are `made`, and that of `unwanted` ones."""
    calls, others = _readings(probes)
    return {str(setup): _curve(calls[setup], others[setup]) for setup in calls}


def _curve(calls: pd.Series, others: pd.Series) -> pd.DataFrame:
    thresholds = np.unique([np.inf, 0.5, *calls, *others])[::-1]
    shares = {"made": calls.to_numpy(), "unwanted": others.to_numpy()}
    above = {name: 1 - np.searchsorted(np.sort(own), thresholds) / len(own) for name, own in shares.items()}
    return pd.DataFrame(above, index=thresholds)


@for_each_set
def separation(probes: pd.DataFrame, baseline: str | None = None) -> pd.DataFrame:
    """A row for each setup: `auc`, the chance that a case which needs a call reads higher than one which does not.

    `gain` is that minus the baseline's. A change that only moves the threshold alters `missed` and `unwanted` alone.
    `unwanted_at_90` is at the highest threshold that makes 90% of the needed calls.
    """
    calls, others = _readings(probes)
    if baseline is not None and baseline not in calls:
        raise LabError(f"No setup is labelled {baseline!r}. The labels are {', '.join(map(repr, calls))}.")
    random = np.random.default_rng(0)

    def weights(kind: pd.DataFrame) -> np.ndarray:
        """Of each case: as observed, and then in each resample of whole families."""
        codes, names = pd.factorize(kind.index.get_level_values("family"))
        drawn = random.multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
        counts = np.vstack([np.ones(len(names)), drawn])[:, codes]
        return counts / counts.sum(axis=1, keepdims=True)

    def estimate(values: np.ndarray) -> Rate:
        return Rate(values[0], *np.quantile(values[1:], [0.025, 0.975]))

    of_calls, of_others = weights(calls), weights(others)
    areas, rows = {}, []
    for setup in calls:
        wins = (np.sign(np.subtract.outer(calls[setup].to_numpy(), others[setup].to_numpy())) + 1) / 2
        areas[setup] = (of_calls @ wins * of_others).sum(axis=1)
    for setup, area in areas.items():
        row = {"setup": setup, "n": len(calls) + len(others), **estimate(area).columns("auc")}
        row |= {} if baseline is None else estimate(area - areas[baseline]).columns("gain")
        row |= {"missed": (calls[setup] < 0.5).mean(), "unwanted": (others[setup] >= 0.5).mean()}
        curve = _curve(calls[setup], others[setup])
        rows.append(row | {"unwanted_at_90": curve.unwanted[curve.made.round(9) >= 0.9].min()})
    return pd.DataFrame(rows)

"""Tables from the probe, which reads the chance of a call from the probabilities of a reply's first token.

A setup is one model with one choice of prompt, tools and options. A family is the paraphrases of one request.
"""

import numpy as np
import pandas as pd

from toolcall_lab.analysis.groups import for_each_case_set
from toolcall_lab.analysis.rates import Rate, wilson
from toolcall_lab.analysis.selection import families, finished, require, require_setup
from toolcall_lab.errors import LabError

RESAMPLES = 2_000


def probe_against_sampling(probes: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """Set the probe's `p_call` beside the sampled share of attempted calls, for each setup and case in both."""
    rows = []
    for (setup, case), attempted in finished(trials).groupby(["setup", "case"], sort=False)["attempted"]:
        sampled = wilson(attempted.mean(), len(attempted))
        rows.append({"setup": setup, "case": case, "n": len(attempted), **sampled.columns("sampled")})
    pairs = pd.DataFrame(rows).merge(probes[["setup", "case", "p_call"]].dropna())
    return pairs.assign(absolute_error=abs(pairs["p_call"] - pairs["sampled"]))


@for_each_case_set
def separation(probes: pd.DataFrame, baseline: str | None = None) -> pd.DataFrame:
    """Return each setup's `auc`: the chance that a case which needs a call reads higher than one which does not.

    `gain` is that minus the baseline's. A change that only moves the threshold alters `missed` and `unwanted` alone.
    `unwanted_at_90` is at the highest threshold that makes 90% of the needed calls.
    """
    calls, others = _readings(probes)
    if baseline is not None:
        require_setup(baseline, calls.columns)
    areas = _resampled_areas(calls, others)
    rows = []
    for setup, curve in roc_curves(probes).items():
        row = {"setup": setup, "n": len(calls) + len(others), **_estimate(areas[setup]).columns("auc")}
        if baseline is not None:
            row |= _estimate(areas[setup] - areas[baseline]).columns("gain")
        row["missed"] = (calls[setup] < 0.5).mean()
        row["unwanted"] = (others[setup] >= 0.5).mean()
        row["unwanted_at_90"] = curve.unwanted[curve.made.round(9) >= 0.9].min()
        rows.append(row)
    return pd.DataFrame(rows)


def roc_curves(probes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return a table for each setup: by threshold, the share of needed calls `made`, and that of `unwanted` ones."""
    calls, others = _readings(probes)
    curves = {}
    for setup in calls:
        thresholds = np.unique([np.inf, 0.5, *calls[setup], *others[setup]])[::-1]
        made = _share_reaching(calls[setup], thresholds)
        unwanted = _share_reaching(others[setup], thresholds)
        curves[setup] = pd.DataFrame({"made": made, "unwanted": unwanted}, index=thresholds)
    return curves


def _share_reaching(readings: pd.Series, thresholds: np.ndarray) -> np.ndarray:
    return 1 - np.searchsorted(np.sort(readings), thresholds) / len(readings)


def _readings(probes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `p_model` by case and setup, on the cases that every setup has: those that need a call, and the others."""
    require(probes, "p_model", "probe")
    probes = probes.assign(family=families(probes))
    table = probes.pivot_table("p_model", index=["needs_call", "family", "case"], columns="setup", sort=False)
    by_need = dict(list(table.dropna().groupby(level="needs_call")))
    if len(by_need) < 2:
        raise LabError("This needs probes of cases that need a call, and of cases that need none.")
    return by_need[True], by_need[False]


def _resampled_areas(calls: pd.DataFrame, others: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return each setup's area under the curve: first as observed, and then in each resample."""
    random = np.random.default_rng(0)
    call_weights = _case_weights(calls, random)
    other_weights = _case_weights(others, random)
    areas = {}
    for setup in calls:
        margins = np.subtract.outer(calls[setup].to_numpy(), others[setup].to_numpy())
        wins = np.heaviside(margins, 0.5)  # a tie is half a win
        areas[setup] = (call_weights @ wins * other_weights).sum(axis=1)
    return areas


def _case_weights(readings: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """Return the weight of each case: first as observed, and then in each resample of whole families."""
    family_of_case, names = pd.factorize(readings.index.get_level_values("family"))
    n = len(names)
    times_drawn = random.multinomial(n, np.full(n, 1 / n), RESAMPLES)
    counts = np.vstack([np.ones(n), times_drawn])[:, family_of_case]
    return counts / counts.sum(axis=1, keepdims=True)


def _estimate(values: np.ndarray) -> Rate:
    return Rate(values[0], *np.quantile(values[1:], [0.025, 0.975]))

"""Differences between setups, paired by case. docs/statistics.md gives the reasons for the method."""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from toolcall_lab.analysis import case_sets
from toolcall_lab.analysis.rates import families, require, without_controls
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

RESAMPLES = 9_999
DRAWS_AT_ONCE = 1_000_000  # this bounds the memory
FLOOR = 0.1
_COLUMNS = ["setup", "difference", "low", "high", "p_value", "verdict", "rate", "baseline_rate", "n", "unit", "note"]


_GAINS = {"passed", "passed_coerced", "score", "p_right"}
_COSTS = {"seconds", "unfinished", "truncated", "lost_calls", "invented_calls"}


class _Question(NamedTuple):
    """The arguments of `compare`, with its defaults filled in."""

    baseline: str
    column: str
    of_score: bool
    by: str
    margin: float
    alpha: float
    verdicts: tuple[str, str]


class _Scale(NamedTuple):
    reach: float  # of a difference
    is_sampled: bool  # each value is 0 or 1


def compare(
    trials: pd.DataFrame,
    baseline: str,
    *,
    value: str | None = None,
    by: str = "case",
    margin: float = 0.1,
    alpha: float = 0.05,
    verdicts: tuple[str, str] | None = None,
) -> pd.DataFrame:
    """A row for each other setup: its rate minus the baseline's, corrected for the number of rows.

    `value` is `passed` for samples and `p_right` for probes, or "score" for the headline score, or any column.
    `by` is resampled: "case", "family" where cases are paraphrases, or "repeat" to speak of these very prompts only.
    The verdict is one of `verdicts`, for higher and for lower, or "equivalent" (within `margin`) or "inconclusive".
    Each suite and split on which the baseline ran is compared apart.
    """
    value = value or _default_value(trials)
    column = value
    if value == "score" and "score" not in trials:
        require(trials, "needs_call", "run")
        column = "passed"
    if missing := {"setup", "case", column, by} - set(trials.columns):
        raise LabError(f"The trials lack the columns {', '.join(sorted(missing))}.")
    setups = list(trials["setup"].unique())
    if baseline not in setups:
        raise LabError(f"No setup is labelled {baseline!r}. The labels are {', '.join(map(repr, setups))}.")

    question = _Question(baseline, column, column != value, by, margin, alpha, verdicts or _verdicts_for(value))
    sets = _sets_with_baseline(trials, baseline)
    return case_sets.joined({name: _compare_on_one_set(rows, question) for name, rows in sets.items()})


def _default_value(trials: pd.DataFrame) -> str:
    return "p_right" if "p_right" in trials and "passed" not in trials else "passed"


def _verdicts_for(value: str) -> tuple[str, str]:
    """The words for a higher value and for a lower one."""
    if value in _GAINS:
        return "better", "worse"
    if value in _COSTS:
        return "worse", "better"
    return "higher", "lower"


def _sets_with_baseline(trials: pd.DataFrame, baseline: str) -> dict[str, pd.DataFrame]:
    """Each set of cases, with the baseline's trials of those cases even if it ran them as part of another set."""
    baseline_rows = trials[trials["setup"] == baseline]
    sets = {}
    for name, rows in case_sets.split(trials).items():
        if not (rows["setup"] == baseline).any():
            rows = pd.concat([baseline_rows[baseline_rows["case"].isin(rows["case"])], rows])
        if rows["setup"].nunique() > 1 and (rows["setup"] == baseline).any():
            sets[name] = rows
    return sets or {"": trials}


def _compare_on_one_set(trials: pd.DataFrame, question: _Question) -> pd.DataFrame:
    baseline, value, of_score, by, _, alpha, _ = question
    setups = list(trials["setup"].unique())
    scored = without_controls(trials).dropna(subset=[value]).astype({value: float})
    if scored["case"].nunique() == 1 and "repeat" in scored:
        by = "repeat"
    if by == "family":
        scored = scored.assign(family=families(scored))
    units = ["needs_call", by] if of_score else [by]
    means = scored.pivot_table(value, index=list(dict.fromkeys([*units, "case"])), columns="setup", observed=True)
    means = means.reindex(columns=setups)
    others = [setup for setup in setups if setup != baseline]
    is_rate = value != "seconds" and bool(scored[value].between(0, 1).all())
    scale = _Scale(1 if is_rate else math.inf, is_sampled=is_rate and bool(scored[value].isin([0, 1]).all()))
    rows = []
    for setup in others:
        pairs = means[[setup, baseline]].dropna().groupby(level=units).mean()
        level = alpha / len(others)
        effect = _paired_scores(pairs, level) if of_score else _paired(pairs.to_numpy(), level, scale)
        rows.append({"setup": setup, "unit": by, **effect})
    effects = pd.DataFrame(rows, columns=_COLUMNS)
    effects["p_value"] = _holm(effects["p_value"].astype(float))
    unproven = effects["p_value"] >= alpha  # on a few units, resampling claims more than the exact test allows
    effects.loc[unproven, "low"] = effects.loc[unproven, "low"].clip(upper=0)
    effects.loc[unproven, "high"] = effects.loc[unproven, "high"].clip(lower=0)
    judged = [_judge(row, question, is_rate) for _, row in effects.iterrows()]
    effects["verdict"], effects["note"] = [verdict for verdict, _ in judged], [note for _, note in judged]
    return effects


def _paired(pairs: np.ndarray, alpha: float, scale: _Scale) -> Json:
    n = len(pairs)
    if not n:
        return {"n": 0}
    differences = pairs[:, 0] - pairs[:, 1]
    mean = differences.mean()
    random = np.random.default_rng(0)  # the same trials always give the same table
    flipped = _in_batches(lambda count: random.choice([-1, 1], (count, n)) @ differences / n, n)
    resampled = _in_batches(lambda count: random.choice(differences, (count, n)).mean(axis=1), n)
    return _effect(mean, pairs.mean(axis=0), flipped, resampled, n, alpha, scale)


def _in_batches(draw: Callable[[int], np.ndarray], units: int) -> np.ndarray:
    size = max(1, DRAWS_AT_ONCE // units)
    return np.concatenate([draw(min(size, RESAMPLES - done)) for done in range(0, RESAMPLES, size)])


def _paired_scores(pairs: pd.DataFrame, alpha: float) -> Json:
    """The same for the harmonic mean of two rates. Units that need a call and the others are resampled apart."""
    kinds = [kind.to_numpy() for _, kind in pairs.groupby(level="needs_call")]
    if len(kinds) < 2:
        return {"n": 0}
    random = np.random.default_rng(0)

    def scores(parts: list[np.ndarray]) -> np.ndarray:
        one, other = (part.mean(axis=-2) for part in parts)
        return 2 * one * other / np.maximum(one + other, 1e-12)

    def swapped(count: int) -> np.ndarray:
        return scores([np.where(random.random((count, len(kind), 1)) < 0.5, kind, kind[:, ::-1]) for kind in kinds])

    def drawn(count: int) -> np.ndarray:
        return scores([kind[random.integers(len(kind), size=(count, len(kind)))] for kind in kinds])

    observed, sign, n = scores(kinds), np.array([1, -1]), len(pairs)
    by_chance, resampled = (_in_batches(draw, n) @ sign for draw in (swapped, drawn))
    return _effect(observed @ sign, observed, by_chance, resampled, n, alpha, _Scale(1, is_sampled=True))


def _effect(
    mean: float, rates: np.ndarray, by_chance: np.ndarray, resampled: np.ndarray, n: int, alpha: float, scale: _Scale
) -> Json:
    p_value = (1 + np.sum(np.abs(by_chance) >= abs(mean) - 1e-12)) / (RESAMPLES + 1)
    low, high = -scale.reach, scale.reach
    if n > 1:
        # A plain percentile interval is too narrow for small n, so its level is widened as Student's t is.
        tail = special.ndtr(math.sqrt(n / (n - 1)) * special.stdtrit(n - 1, alpha / 2))
        low, high = np.quantile(resampled, [tail, 1 - tail])
        # If no unit in n disagreed, this share of unseen ones still could. Resampling cannot see that.
        unseen = 1 - (alpha / 2) ** (1 / n) if scale.is_sampled else 0
        low, high = min(low, mean - unseen * (1 + mean)), max(high, mean + unseen * (1 - mean))
    effect = {"difference": mean, "low": low, "high": high, "p_value": p_value}
    return effect | {"rate": rates[0], "baseline_rate": rates[1], "n": n}


def _holm(p_values: pd.Series) -> pd.Series:
    ranked = p_values.dropna().sort_values()
    return (ranked * np.arange(len(ranked), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


def _judge(row: pd.Series, question: _Question, is_rate: bool) -> tuple[str, str]:
    baseline, _, _, _, margin, alpha, verdicts = question
    if not row["n"]:
        return "inconclusive", "no scored case in common with the baseline"
    if row["p_value"] < alpha and (row["low"] > 0 or row["high"] < 0):
        is_small = -margin < row["low"] and row["high"] < margin
        return verdicts[0 if row["difference"] > 0 else 1], f"but within ±{margin:g}" if is_small else ""
    if is_rate and max(row["rate"], row["baseline_rate"]) <= FLOOR:
        warnings.warn(
            f"{row['setup']} and {baseline} both sit at the floor, where no difference could show.", stacklevel=3
        )
        return "inconclusive", "both at the floor"
    if -margin < row["low"] and row["high"] < margin:
        return "equivalent", f"within ±{margin:g}"
    return "inconclusive", ""

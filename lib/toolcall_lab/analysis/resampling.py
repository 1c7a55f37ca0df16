"""Estimate a paired difference, with a permutation test and a bootstrap interval.

A unit is what gets resampled, such as a case. `pairs` has a row for each unit, and two columns: its mean in the arm
under test, and its mean in the baseline. The draws are seeded, so the same pairs always give the same result.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from toolcall_lab.records import Json

RESAMPLES = 9_999
DRAWS_AT_ONCE = 1_000_000  # this bounds the memory


class Scale(NamedTuple):
    """What kind of values are compared."""

    is_rate: bool  # each value lies between 0 and 1
    is_sampled: bool  # each value is 0 or 1


def difference_in_means(pairs: pd.DataFrame, alpha: float, scale: Scale) -> Json:
    """Return the difference between the two columns' means, with its interval at level `alpha` and its p-value."""
    n = len(pairs)
    if not n:
        return {"n": 0}
    values = pairs.to_numpy()
    differences = values[:, 0] - values[:, 1]
    random = np.random.default_rng(0)

    def with_signs_flipped(count: int) -> np.ndarray:
        return random.choice([-1, 1], (count, n)) @ differences / n

    def with_units_redrawn(count: int) -> np.ndarray:
        return random.choice(differences, (count, n)).mean(axis=1)

    by_chance = _in_batches(with_signs_flipped, n)
    resampled = _in_batches(with_units_redrawn, n)
    return _effect(differences.mean(), values.mean(axis=0), by_chance, resampled, n, alpha, scale)


def difference_in_scores(pairs: pd.DataFrame, alpha: float) -> Json:
    """Return the same for the score: the harmonic mean of the rates on units that need a call and on the others.

    The two kinds of unit are resampled apart.
    """
    n = len(pairs)
    kinds = [kind.to_numpy() for _, kind in pairs.groupby(level="needs_call")]
    if len(kinds) < 2:
        return {"n": 0}
    random = np.random.default_rng(0)

    def with_arms_swapped(count: int) -> np.ndarray:
        shuffled = []
        for kind in kinds:
            is_kept = random.random((count, len(kind), 1)) < 0.5
            shuffled.append(np.where(is_kept, kind, kind[:, ::-1]))
        return _scores(shuffled)

    def with_units_redrawn(count: int) -> np.ndarray:
        return _scores([kind[random.integers(len(kind), size=(count, len(kind)))] for kind in kinds])

    arm_minus_baseline = np.array([1, -1])
    by_chance = _in_batches(with_arms_swapped, n) @ arm_minus_baseline
    resampled = _in_batches(with_units_redrawn, n) @ arm_minus_baseline
    scores = _scores(kinds)
    return _effect(scores @ arm_minus_baseline, scores, by_chance, resampled, n, alpha, Scale(True, True))


def _scores(kinds: list[np.ndarray]) -> np.ndarray:
    """Return the score of both arms. In each kind's array, the last two axes are the unit and the arm."""
    one, other = (kind.mean(axis=-2) for kind in kinds)
    return 2 * one * other / np.maximum(one + other, 1e-12)


def _in_batches(draw: Callable[[int], np.ndarray], units: int) -> np.ndarray:
    size = max(1, DRAWS_AT_ONCE // units)
    return np.concatenate([draw(min(size, RESAMPLES - done)) for done in range(0, RESAMPLES, size)])


def _effect(
    difference: float,
    rates: np.ndarray,
    by_chance: np.ndarray,
    resampled: np.ndarray,
    n: int,
    alpha: float,
    scale: Scale,
) -> Json:
    """Make a row from the differences that chance alone gave, and those of the resampled units."""
    as_large = np.count_nonzero(np.abs(by_chance) >= abs(difference) - 1e-12)
    low, high = _interval(difference, resampled, n, alpha, scale)
    return {
        "difference": difference,
        "low": low,
        "high": high,
        "p_value": (1 + as_large) / (RESAMPLES + 1),
        "rate": rates[0],
        "baseline_rate": rates[1],
        "n": n,
    }


def _interval(difference: float, resampled: np.ndarray, n: int, alpha: float, scale: Scale) -> tuple[float, float]:
    if n == 1:
        reach = 1 if scale.is_rate else math.inf
        return -reach, reach
    # A plain percentile interval is too narrow for small n, so its level is widened as Student's t is.
    t_quantile = special.stdtrit(n - 1, alpha / 2)
    small_sample_factor = math.sqrt(n / (n - 1))
    tail = special.ndtr(small_sample_factor * t_quantile)  # the share of a normal distribution below that
    low, high = np.quantile(resampled, [tail, 1 - tail])
    # If no unit in n disagreed, this share of unseen ones still could. Resampling cannot see that.
    unseen = 1 - (alpha / 2) ** (1 / n) if scale.is_sampled else 0
    low = min(low, difference - unseen * (1 + difference))
    high = max(high, difference + unseen * (1 - difference))
    return low, high


def holm(p_values: pd.Series) -> pd.Series:
    """Correct p-values for their number by Holm's method. A missing one stays missing, and is not counted."""
    ranked = p_values.dropna().sort_values()
    corrected = ranked * np.arange(len(ranked), 0, -1)
    return corrected.cummax().clip(upper=1).reindex(p_values.index)

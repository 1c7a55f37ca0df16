"""Exact one-sided tests of whether cases fail more often than they did.

If nothing changed, a case's failures were as likely to fall on any of its trials, before or now.
Each p-value counts those arrangements, so it holds for any number of cases and repeats.
"""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from scipy import stats

ROUNDING = 1e-9


class Tally(NamedTuple):
    """A tally counts the outcomes of one case's trials in one run."""

    passed: int = 0
    failed: int = 0
    unjudged: int = 0
    errors: int = 0

    @property
    def judged(self) -> int:
        return self.passed + self.failed

    @property
    def rate(self) -> float:
        return self.passed / self.judged

    def repeated(self, times: int) -> "Tally":
        return Tally(*(count * times for count in self))


class Pair(NamedTuple):
    """A pair holds one case's outcomes in the baseline and in this run."""

    needs_call: bool
    before: Tally
    now: Tally

    @property
    def is_compared(self) -> bool:
        return self.before.judged > 0 and self.now.judged > 0


def p_together(pairs: Sequence[Pair]) -> float:
    """Return the chance of at least this many failures now, over all these cases."""
    failures = sum(pair.now.failed for pair in pairs)
    chances = _chances_of_sum(map(_failure_chances, pairs))
    return float(chances[failures:].sum())


def p_of_worst_cases(pairs: Sequence[Pair]) -> float:
    """Return the chance that some case would fall further than the worst one did, or as many cases as far."""
    if not pairs:
        return 1.0
    p_values = [_p_alone(pair) for pair in pairs]
    just_below = min(p_values) * (1 - ROUNDING)
    just_above = min(p_values) * (1 + ROUNDING)
    worst_cases = [p_value for p_value in p_values if p_value <= just_above]

    chances = []  # for each case, of falling less far than the worst, and of falling just as far
    for pair in pairs:
        further = _chance_of_p_value(pair, at_most=just_below)
        as_far_or_further = _chance_of_p_value(pair, at_most=just_above)
        chances.append(np.array([1 - as_far_or_further, as_far_or_further - further]))
    milder = _chances_of_sum(chances)[: len(worst_cases)].sum()
    return float(1 - milder)


@cache
def _p_alone(pair: Pair) -> float:
    """Return the p-value of Fisher's exact test on one case."""
    return float(_failure_chances(pair)[pair.now.failed :].sum())


@cache
def _chance_of_p_value(pair: Pair, at_most: float) -> float:
    """Return the chance of so small a p-value. It is 0 for a steady case, so steady cases hide no broken one."""
    possible_p_values = _failure_chances(pair)[::-1].cumsum()
    return float(possible_p_values[possible_p_values <= at_most].max(initial=0))


def _chances_of_sum(distributions: Iterable[np.ndarray]) -> np.ndarray:
    """Return the chances that independent counts add up to 0, 1, 2 and so on."""
    return reduce(np.convolve, distributions, np.ones(1))


@cache
def _failure_chances(pair: Pair) -> np.ndarray:
    """Return the chances that 0, 1, 2 and so on of a case's failures fall in this run."""
    trials = pair.before.judged + pair.now.judged
    failures = pair.before.failed + pair.now.failed
    return stats.hypergeom.pmf(np.arange(pair.now.judged + 1), trials, failures, pair.now.judged)

"""Decide from counts of outcomes whether a run has regressed.

The two kinds of case, those that need a call and the others, are tested apart, so that a gain on one hides no loss on
the other. A third test looks for single cases that broke. Where several setups are gated, they share each level.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from toolcall_lab.gate.exact import ROUNDING, Pair, Tally, p_of_worst_cases, p_together

# There are three tests, and one of them may use the higher level. So false alarms are at most 4.8%.
LEVEL = 0.008
BREAKAGE_LEVEL = 0.032  # five cases that pass once and then fail once have p = 1/32

LARGE_DROP = 0.3  # in the pass rate of a kind of case
COLLAPSE = 0.75  # a drop in the pass rate of one case
SUSPICIOUS = 0.06  # with a larger p-value, a collapse is ordinary noise for the suite
TOO_MUCH_LEFT_OUT = 0.2  # of the trials of a kind of case

CALL = "the cases that need a call"
NO_CALL = "the cases that need no call"
MAKE_JUDGEABLE = "Let every trial be judged: give each tool a result, or see the other remedies in docs/your-agent.md."


class Decision(NamedTuple):
    """A decision says whether the gate passes, and gives its reasons as sentences."""

    passed: bool | None  # None for undecided
    reasons: list[str]
    needs_repeats: bool = False


def decide(pairs: Sequence[Pair], setups: int = 1) -> Decision:
    """Fail a proven regression, and pass only where the trials could have shown one and none is in sight."""
    compared = [pair for pair in pairs if pair.is_compared]
    if proofs := list(_proofs(compared, setups)):
        return Decision(False, proofs)
    if gaps := list(_gaps(pairs, setups)):
        return Decision(None, gaps)
    if doubts := list(_doubts(compared, setups)):
        return Decision(None, doubts, needs_repeats=True)
    return Decision(True, [])


def deciding_multiple(pairs: Sequence[Pair], setups: int) -> int | None:
    """Return how many times as many repeats would decide if the pass rates held, or None if ten would not."""
    for times in range(2, 11):
        longer = [pair._replace(before=pair.before.repeated(times), now=pair.now.repeated(times)) for pair in pairs]
        if decide(longer, setups).passed is not None:
            return times
    return None


def mean_rates(compared: Sequence[Pair]) -> tuple[float, float]:
    """Return the mean over cases of the pass rate before, and of the pass rate now."""
    return fmean(pair.before.rate for pair in compared), fmean(pair.now.rate for pair in compared)


def by_kind(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    """Split the cases into those that need a call and the others. A kind with no case is left out."""
    kinds = {
        CALL: [pair for pair in pairs if pair.needs_call],
        NO_CALL: [pair for pair in pairs if not pair.needs_call],
    }
    return {kind: of_kind for kind, of_kind in kinds.items() if of_kind}


def _proofs(compared: Sequence[Pair], setups: int) -> Iterator[str]:
    """Yield a sentence for each test that proves a regression."""
    kinds = by_kind(compared)
    for kind, of_kind in kinds.items():
        before, now = mean_rates(of_kind)
        level = _level_of_total_breakage(kind, kinds) if now == 0 else LEVEL
        p_value = p_together(of_kind)
        if p_value <= level / setups:
            yield f"On {kind}, the pass rate fell from {before:.2f} to {now:.2f} ({_describe_p(p_value)})."

    # Among many noisy or improved cases, a few broken ones are lost in a total.
    p_value = p_of_worst_cases(compared)
    if p_value <= LEVEL / setups:
        yield f"The worst cases fell by more than chance explains ({_describe_p(p_value)})."


def _level_of_total_breakage(kind: str, kinds: dict[str, list[Pair]]) -> float:
    """Return the level for a kind that passes nothing. The kind with fewer cases, and less evidence, has the higher."""
    smallest = min(kinds, key=lambda name: len(kinds[name]))
    return BREAKAGE_LEVEL if kind == smallest else LEVEL


def _describe_p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _gaps(pairs: Sequence[Pair], setups: int) -> Iterator[str]:
    """Yield each lack of evidence that more repeats would not mend, with what would."""
    for kind, of_kind in by_kind(pairs).items():
        left_out = fmean(map(_share_left_out, of_kind))
        if left_out >= TOO_MUCH_LEFT_OUT - ROUNDING:
            yield f"On {kind}, {left_out:.0%} of the trials could not be compared."
            yield from _remedies_for_left_out(of_kind)
        elif not any(pair.before.passed or pair.now.passed for pair in of_kind):
            yield f"None of {kind} passes in either run, so no drop could show. Record a baseline in which some pass."
    if _fails_where_unjudged(pairs, setups):
        yield f"Cases fail where the baseline could not be judged. {MAKE_JUDGEABLE} Then record the baseline again."


def _share_left_out(pair: Pair) -> float:
    if not pair.is_compared:
        return 1.0
    unscored = pair.now.unjudged + pair.now.errors
    return unscored / (pair.now.judged + unscored)


def _remedies_for_left_out(pairs: Sequence[Pair]) -> Iterator[str]:
    if any(pair.now.errors for pair in pairs):
        yield "Run again to retry the errors."
    if any(pair.before.unjudged or pair.now.unjudged for pair in pairs):
        yield MAKE_JUDGEABLE
    if any(pair.before.judged == 0 for pair in pairs):
        yield "Record the baseline again, since it has no verdict on some cases."


def _fails_where_unjudged(pairs: Sequence[Pair], setups: int) -> bool:
    """Tell whether a regression shows once unjudged trials count as not failed.

    A trial goes unjudged only while it has done nothing wrong, so leaving those out can hide a case that broke.
    """
    if not any(pair.before.unjudged for pair in pairs):
        return False
    hopeful = [
        pair._replace(before=_unjudged_as_passed(pair.before), now=_unjudged_as_passed(pair.now)) for pair in pairs
    ]
    return any(_proofs([pair for pair in hopeful if pair.is_compared], setups))


def _unjudged_as_passed(tally: Tally) -> Tally:
    return tally._replace(passed=tally.passed + tally.unjudged, unjudged=0)


def _doubts(compared: Sequence[Pair], setups: int) -> Iterator[str]:
    """Yield each doubt that more repeats would settle."""
    kinds = by_kind(compared)
    for kind, of_kind in kinds.items():
        before, now = mean_rates(of_kind)
        has_halved = now <= before / 2 + ROUNDING
        if has_halved or before - now >= LARGE_DROP - ROUNDING:
            yield f"On {kind}, the pass rate fell from {before:.2f} to {now:.2f}, which may be chance."
        elif _p_if_totally_broken(of_kind) > _level_of_total_breakage(kind, kinds) / setups:
            yield f"On {kind}, there are too few passes to show even total breakage."

    has_collapse = any(pair.before.rate - pair.now.rate >= COLLAPSE - ROUNDING for pair in compared)
    if has_collapse and p_of_worst_cases(compared) <= SUSPICIOUS:
        yield "A case has all but stopped passing, which may be chance."


def _p_if_totally_broken(compared: Sequence[Pair]) -> float:
    """Compare the better run with one that fails everything, so that a poor baseline holds no good run back."""
    broken_now = [pair._replace(now=Tally(failed=pair.now.judged)) for pair in compared]
    broken_after = [pair._replace(before=pair.now, now=Tally(failed=pair.before.judged)) for pair in compared]
    return min(p_together(broken_now), p_together(broken_after))

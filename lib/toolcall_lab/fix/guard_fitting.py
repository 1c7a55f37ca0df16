"""Fit the guard's settings to dev cases."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from toolcall_lab.analysis.rates import harmonic_mean
from toolcall_lab.guard.words import is_said
from toolcall_lab.records import Case

FEWEST_EXAMPLES = 2  # of an argument, before they overrule its schema


class Outcome(NamedTuple):
    """Of one guarded conversation."""

    chance: float | None  # of a request; None where the threshold had no say
    needs_call: bool
    called: bool


def threshold(outcomes: Sequence[Outcome], start: float) -> float:
    """From conversations held at `start`. Of equally good thresholds, the nearest to it.

    A case goes as it went unless the threshold passes it, so nothing is spent on stopping what later checks stop.
    """

    def calls(each: Outcome, cut: float) -> bool:
        if each.chance is None or (each.chance >= cut) == (each.chance >= start):
            return each.called
        return each.chance >= cut

    def merit(cut: float) -> tuple[float, float]:
        rights = [[calls(each, cut) == kind for each in outcomes if each.needs_call == kind] for kind in (True, False)]
        return harmonic_mean(*(sum(each) / len(each) if each else 1 for each in rights)), -abs(cut - start)

    chances = sorted({0.0, *(each.chance for each in outcomes if each.chance is not None)})
    return max([start, *(round((low + high) / 2, 6) for low, high in pairwise(chances))], key=merit)


def argument_kinds(cases: Sequence[Case]) -> dict[str, str]:
    """Copied if every expected value is in the user's words, and derived if none is."""
    seen = defaultdict(list)
    for case in (case for case in cases if len(case.expect_calls) == 1):  # a later call may copy from a result
        said, [call] = "\n".join(message.content for message in case.messages), case.expect_calls
        for name, value in call.arguments.items():
            if type(value) in (str, int, float):  # the rest may be patterns
                seen[f"{call.name}.{name}"].append(is_said(said, value))
    agreed = {path: found[0] for path, found in seen.items() if len(found) >= FEWEST_EXAMPLES and len(set(found)) == 1}
    return {path: "copied" if is_found else "derived" for path, is_found in agreed.items()}

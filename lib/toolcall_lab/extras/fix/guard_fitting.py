"""Fit the guard's settings to dev cases."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from toolcall_lab.agents.guard.words import is_said
from toolcall_lab.analysis.rates import harmonic_mean
from toolcall_lab.records import Case

FEWEST_EXAMPLES = 2  # of an argument, before they overrule its schema


def threshold(chances: Sequence[tuple[float, bool]], start: float) -> float:
    """From each case's probability of a call and whether it needs one. Of equally good ones, the nearest to `start`."""

    def merit(cut: float) -> tuple[float, float]:
        rights = [[(chance >= cut) == needs for chance, needs in chances if needs == kind] for kind in (True, False)]
        return harmonic_mean(*(sum(each) / len(each) if each else 1 for each in rights)), -abs(cut - start)

    between = (round((low + high) / 2, 6) for low, high in pairwise(sorted({chance for chance, _ in chances})))
    return max([start, *between], key=merit)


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

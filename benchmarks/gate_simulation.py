"""Measure how the baseline gate decides on simulated agents, unchanged and broken. It prints Markdown tables."""

import argparse
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from toolcall_lab.gate.exact import Pair, Tally
from toolcall_lab.gate.regression import decide

SUITES = [(2, 2), (5, 20), (50, 50)]  # cases that need a call, and cases that need none
REPEATS = [(1, 1), (3, 3), (10, 10), (10, 3)]  # in the baseline, and now


class Scenario(NamedTuple):
    suite: tuple[int, int]
    repeats: tuple[int, int]
    pass_rate: float
    uneven: bool = False  # most cases nearly always pass or nearly always fail, as with real models
    shared_seeds: float = 0  # the share of trials in which the same seed brings the same luck
    setups: int = 1


Change = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from each case's pass rate and `needs_call`, its new rate


def unchanged(rates: np.ndarray, needs_call: np.ndarray) -> np.ndarray:
    return rates


def never_calls(rates: np.ndarray, needs_call: np.ndarray) -> np.ndarray:
    return np.where(needs_call, 0, 1)


def loses_a_third_of_its_calls(rates: np.ndarray, needs_call: np.ndarray) -> np.ndarray:
    return np.where(needs_call, rates * 2 / 3, rates)


def breaks_one_case(rates: np.ndarray, needs_call: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], rates[1:]])


def simulate(scenario: Scenario, change: Change, runs: int) -> Counter[str]:
    """Count the runs that end as "passed", "undecided" and "failed"."""
    random = np.random.default_rng(0)
    return Counter(_run(scenario, change, random) for _ in range(runs))


def _run(scenario: Scenario, change: Change, random: np.random.Generator) -> str:
    decisions = [decide(_draw(scenario, change, random), scenario.setups) for _ in range(scenario.setups)]
    outcomes = {decision.passed for decision in decisions}
    if False in outcomes:
        return "failed"
    if None in outcomes:
        return "undecided"
    return "passed"


def _draw(scenario: Scenario, change: Change, random: np.random.Generator) -> list[Pair]:
    needs_call = np.repeat([True, False], scenario.suite)
    rates = np.full(len(needs_call), scenario.pass_rate)
    if scenario.uneven:
        rates = random.beta(rates, 1 - rates)

    shape = (len(rates), max(scenario.repeats))
    luck_before = random.random(shape)
    is_shared = random.random(shape) < scenario.shared_seeds
    luck_now = np.where(is_shared, luck_before, random.random(shape))

    before = _tallies(luck_before, rates, scenario.repeats[0])
    now = _tallies(luck_now, change(rates, needs_call), scenario.repeats[1])
    return list(map(Pair, needs_call.tolist(), before, now))


def _tallies(luck: np.ndarray, rates: np.ndarray, repeats: int) -> list[Tally]:
    passes = np.count_nonzero(luck[:, :repeats] < rates[:, None], axis=1)
    return [Tally(passed, repeats - passed) for passed in passes.tolist()]


def _print_header(*names: str) -> None:
    print()
    _print_row(*names)
    print("|---" * len(names) + "|")


def _print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _noisy_agents(suite: tuple[int, int], repeats: tuple[int, int]) -> list[Scenario]:
    return [
        Scenario(suite, repeats, pass_rate=0.5),
        Scenario(suite, repeats, pass_rate=0.9),
        Scenario(suite, repeats, pass_rate=0.7, uneven=True),
        Scenario(suite, repeats, pass_rate=0.5, shared_seeds=0.5),
        Scenario(suite, repeats, pass_rate=0.5, setups=2),
    ]


def print_false_alarms(runs: int) -> None:
    """Print the highest share of failed runs over all the unchanged agents, for each suite and number of repeats."""
    _print_header("Cases", *(f"{before} and {now}" for before, now in REPEATS))
    for suite in SUITES:
        cells = []
        for repeats in REPEATS:
            alarms = [simulate(scenario, unchanged, runs)["failed"] for scenario in _noisy_agents(suite, repeats)]
            cells.append(f"{max(alarms) / runs:.1%}")
        _print_row(f"{suite[0]} + {suite[1]}", *cells)


def print_outcomes(runs: int) -> None:
    """Print the percentages of failed, undecided and passed runs for each change."""
    changes = [unchanged, never_calls, loses_a_third_of_its_calls, breaks_one_case]
    _print_header("Cases", "Pass rate before", "The agent", "1 repeat", "3 repeats", "10 repeats")
    for suite, pass_rate in [((5, 20), 0.95), ((5, 20), 0.7), ((50, 50), 0.95)]:
        for change in changes:
            cells = []
            for repeats in (1, 3, 10):
                counts = simulate(Scenario(suite, (repeats, repeats), pass_rate), change, runs)
                shares = [f"{100 * counts[outcome] / runs:.0f}" for outcome in ("failed", "undecided", "passed")]
                cells.append(" / ".join(shares))
            _print_row(f"{suite[0]} + {suite[1]}", str(pass_rate), change.__name__.replace("_", " "), *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="simulated runs of each scenario (default: 1000)")
    arguments = parser.parse_args()
    print_outcomes(arguments.runs)
    print_false_alarms(arguments.runs)

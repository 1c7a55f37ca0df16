"""Hold a run's trials to `--fail-under`, `--baseline` and the cases' own rules, and say what was found."""

from collections.abc import Iterable, Sequence

import pandas as pd

from toolcall_lab.analysis.own_check import OwnCheck
from toolcall_lab.analysis.rates import harmonic_mean
from toolcall_lab.errors import LabError
from toolcall_lab.gate.baseline import baseline_trials
from toolcall_lab.gate.exact import ROUNDING, Pair
from toolcall_lab.gate.outcome import Check, remedy
from toolcall_lab.gate.pairing import pair_up
from toolcall_lab.gate.regression import by_kind, decide, deciding_multiple, mean_rates
from toolcall_lab.gate.required import required_checks, sets_rules
from toolcall_lab.records import Case, Json, Setup, Trial


class Gate:
    """A gate is made before the run, which may add to the baseline's store and should not be spent on a mistake."""

    def __init__(
        self,
        setups: Sequence[Setup],
        suite: Iterable[Case],
        least: float | None,
        baseline: str | None,
        own_check: OwnCheck | None = None,
    ) -> None:
        if least is not None and not 0 <= least <= 1:
            raise LabError(f"--fail-under takes a score from 0 to 1, not {least:g}.")
        self.least = least
        self.own_check = own_check
        self.cases = [case for case in suite if not case.control]
        if least is not None and not self.cases:
            raise LabError("--fail-under needs a case to score, and every case here is a control.")
        self.before: dict[str | None, list[Trial]] = {}
        if baseline is not None:
            self.before = baseline_trials(baseline, setups, self.cases)

    @property
    def has_rules(self) -> bool:
        return self.least is not None or bool(self.before) or sets_rules(self.cases)

    def refuse_own_trials(self, trials: Iterable[Trial]) -> None:
        """Raise if the baseline holds the very trials that are to be compared with it."""
        runs_before = {trial.run for own in self.before.values() for trial in own}
        if any(trial.run in runs_before for trial in trials):
            raise LabError("These trials are in the baseline itself. Keep it in a folder apart from the run's store.")

    def check(self, trials: pd.DataFrame) -> list[Check]:
        """Hold each setup to each rule that was given. Control cases, which test the bare model, do not count."""
        checks: list[Check] = []
        for label, rows in trials[~trials["control"]].groupby("setup", sort=False):
            checks += required_checks(label, rows, self.cases)
            if self.least is not None:
                checks.append(_check_least_score(label, rows, self.least))
            if self.before:
                checks.append(self._check_baseline(label, rows))
        return checks

    def _check_baseline(self, label: str, rows: pd.DataFrame) -> Check:
        by_case = pair_up(self.cases, self.before.get(label, []), rows, self.own_check)
        pairs = list(by_case.values())
        decision = decide(pairs, setups=len(self.before))
        headline = {True: "no regression was found.", False: "a regression.", None: "too little evidence."}
        sentences = [headline[decision.passed], _describe_change(pairs), *decision.reasons]
        if decision.needs_repeats:
            sentences.append(_ask_for_repeats(pairs, setups=len(self.before)))
        return Check(label, "baseline", decision.passed, " ".join(sentences), _flipped(by_case))


def _ask_for_repeats(pairs: Sequence[Pair], setups: int) -> str:
    times = deciding_multiple(pairs, setups)
    amount = "over 10" if times is None else str(times)
    return f"At these pass rates, {amount} times as many --repeats, in the baseline too, would decide it."


def _measure(rates: Sequence[float]) -> tuple[str, float]:
    """Return the name and value of the headline measure, given the pass rate of each kind of case."""
    if len(rates) == 2:
        return "score", harmonic_mean(*rates)
    return "pass_rate", rates[0]


def _measure_of_rows(rows: pd.DataFrame, unscored_pass: bool) -> tuple[str, float]:
    """Return the headline measure if all trials with no verdict had passed, or if all had failed."""
    passed = rows["passed"].fillna(unscored_pass).astype(float)
    by_case = passed.groupby([rows["needs_call"], rows["case"]]).mean()
    return _measure(by_case.groupby(level="needs_call").mean().tolist())


def _check_least_score(label: str, rows: pd.DataFrame, least: float) -> Check:
    """Decide only where the trials with no verdict could not have changed the outcome."""
    name, lowest = _measure_of_rows(rows, unscored_pass=False)
    _, highest = _measure_of_rows(rows, unscored_pass=True)
    unscored = rows["passed"].isna()
    if unscored.all():
        return Check(label, "fail-under", None, f"no trial has a verdict, so it has no {name}. {remedy(rows)}")

    score = f"its {name} of {lowest:.3f}"
    if unscored.any():
        caveat = f"with no verdict on {unscored.sum()} of {len(rows)} trials"
        score = f"{caveat}, {score} to {highest:.3f}"
    if lowest >= least - ROUNDING:
        return Check(label, "fail-under", True, f"{score} is not under {least:g}.")
    if highest < least - ROUNDING:
        return Check(label, "fail-under", False, f"{score} is under {least:g}.")
    return Check(label, "fail-under", None, f"{score} may be under {least:g}. {remedy(rows)}")


def _describe_change(pairs: Sequence[Pair]) -> str:
    compared = [pair for pair in pairs if pair.is_compared]
    if not compared:
        return "No case has a verdict in both runs."
    rates = [mean_rates(of_kind) for of_kind in by_kind(compared).values()]
    name, before = _measure([before for before, _ in rates])
    _, now = _measure([now for _, now in rates])
    cases = f"{len(compared)} of the {len(pairs)} cases"
    return f"On {cases}, its {name} went from {before:.2f} to {now:.2f}."


def _flipped(pairs: dict[Case, Pair]) -> list[Json]:
    """List the cases whose majority verdict changed, the worst first."""
    flips: list[Json] = []
    for case, pair in pairs.items():
        if pair.is_compared and (pair.before.rate > 0.5) != (pair.now.rate > 0.5):
            prompt = case.messages[-1].content
            flips.append({"case": case.id, "prompt": prompt, "before": pair.before.rate, "now": pair.now.rate})
    return sorted(flips, key=lambda flip: flip["now"])

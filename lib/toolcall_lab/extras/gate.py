"""A gate for CI: a least score, and no regression from stored trials. See docs/your-agent.md."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.rates import summary
from toolcall_lab.errors import LabError
from toolcall_lab.extras.diagnose.request import SUITE as DIAGNOSIS
from toolcall_lab.records import Case, Json, Setup, Trial, digest
from toolcall_lab.suites import classic
from toolcall_lab.suites.suite import Suite
from toolcall_lab.trials.store import Store

ALPHA = 0.05


class Check(NamedTuple):
    setup: str
    rule: str  # "fail-under" or "baseline"
    passed: bool | None  # None if errors left nothing to go by
    found: str
    flipped: Sequence[Json] = ()  # each case with its pass rate `before` and `now`

    def __str__(self) -> str:
        outcome = {True: "passed", False: "FAILED", None: "undecided"}[self.passed]
        lines = [f"Gate {outcome} for {self.setup}: {self.found}"]
        for each in self.flipped:
            change = "now fails" if each["now"] < each["before"] else "now passes"
            lines.append(
                f"  {change}: {each['case']} ({each['before']:.2f} to {each['now']:.2f}) {each['prompt']!r:.80}"
            )
        return "\n".join(lines)


class Gate:
    """Made before the run, which may add to the baseline's store and should not be spent on a mistake."""

    def __init__(self, setups: Sequence[Setup], suite: Suite, least: float | None, baseline: str | None) -> None:
        if least is not None and not 0 <= least <= 1:
            raise LabError(f"--fail-under takes a score from 0 to 1, not {least:g}.")
        self.least, self.cases = least, [case for case in suite if not case.control]
        self.measure = "score" if len({case.needs_call for case in self.cases}) == 2 else "pass_rate"
        self.before: dict[str | None, list[Trial]] = {}
        if baseline is not None:
            stored = self._stored(baseline)
            self.before = {setup.label: _counterpart(setup, stored, baseline) for setup in setups}

    def _stored(self, folder: str) -> list[Trial]:
        """Its trials of today's cases, oldest first, under today's names and expectations."""
        if not Path(folder).expanduser().is_dir():
            raise LabError(f"The baseline {folder} is not a folder. Make one with `run --store {folder}`.")
        today = defaultdict(list)
        for case in self.cases:
            today[_conversation(case)].append(case)
        trials = []
        for trial in sorted(Store(folder), key=lambda trial: trial.started):
            old = trial.case
            # Tools and system prompts are what may have changed, so they only break ties.
            is_other = trial.error or trial.kind != "sample" or old.control or old.suite == DIAGNOSIS
            alike = [] if is_other else today[_conversation(old)]
            best = max(alike, key=lambda new: (new.input_digest == old.input_digest, new.id == old.id), default=None)
            for new in (new for new in alike if best and new.input_digest == best.input_digest):
                case = new.model_copy(update={"tools": old.tools, "calls_only": new.calls_only or old.calls_only})
                trials.append(trial.model_copy(update={"case": case}))
        if not trials:
            raise LabError(f"The baseline {folder} has no finished trial of any of these cases.")
        return trials

    def check(self, trials: pd.DataFrame) -> list[Check]:
        checks = []
        for label, arm in trials.groupby("setup", sort=False):
            checks += [] if self.least is None else [self._reaches(label, arm, self.least)]
            checks += [self._holds(label, arm)] if self.before else []
        return checks

    def _reaches(self, label: str, arm: pd.DataFrame, least: float) -> Check:
        if pd.isna(value := summary(arm)[self.measure][0]):
            return Check(label, "fail-under", None, f"errors left it with no {self.measure}.")
        passed = bool(value >= least - 1e-9)
        found = f"its {self.measure} of {value:.3f} is {'not under' if passed else 'under'} {least:g}."
        return Check(label, "fail-under", passed, found)

    def _holds(self, label: str, arm: pd.DataFrame) -> Check:
        sides = {"before": self.before[label], "now": list(arm["trial"].dropna())}
        # Where either side ran with dry tools, both are judged by their first calls.
        dry = {trial.case.id for side in sides.values() for trial in side if trial.case.calls_only}
        both = pd.concat(
            trial_table.of_trials([_calls_only(each) if each.case.id in dry else each for each in side]).assign(
                setup=name
            )
            for name, side in sides.items()
            if side
        )
        both = both[both["passed"].notna() & ~both["control"]].reset_index(drop=True)
        rates = both["passed"].astype(float).groupby([both["case"], both["setup"]], sort=False).mean().unstack()
        if (rates := rates.reindex(columns=["before", "now"]).dropna()).empty:
            return Check(label, "baseline", None, "errors left it no case in common with the baseline.")
        both = both[both["case"].isin(rates.index)]
        measure, value = ("score", "score") if both["needs_call"].nunique() == 2 else ("pass_rate", "passed")
        # The classic prompts are the whole subject, not a sample of prompts.
        unit = "repeat" if both["suite"].isin(classic.RULES).all() else "family"
        with warnings.catch_warnings(action="ignore"):  # that both sit at the floor, which the figures show
            effect = compare(both, "before", value=value, by=unit, alpha=ALPHA / len(self.before)).iloc[0]
        is_worse = effect["verdict"] == "worse"
        reading = (
            "a regression" if is_worse else "no proven regression" if effect["difference"] < 0 else "no regression"
        )
        found = (
            f"{reading}. On {len(rates)} of the {len(self.cases)} cases, its {measure} went from "
            f"{effect['baseline_rate']:.2f} to {effect['rate']:.2f}: {effect['difference']:+.2f} "
            f"[{effect['low']:+.2f}, {effect['high']:+.2f}], p = {effect['p_value']:.3f}."
        )
        prompts = {case.id: case.messages[-1].content for case in self.cases}
        flipped = rates[(rates["before"] > 0.5) != (rates["now"] > 0.5)].sort_values("now", kind="stable")
        listed = [{"case": case, "prompt": prompts[case], **row} for case, row in flipped.to_dict("index").items()]
        return Check(label, "baseline", not is_worse, found, listed)


def _calls_only(trial: Trial) -> Trial:
    return trial.model_copy(update={"case": trial.case.model_copy(update={"calls_only": True})})


def _conversation(case: Case) -> str:
    return digest([message.as_json() for message in case.messages if message.role != "system"])


def _counterpart(setup: Setup, stored: list[Trial], folder: str) -> list[Trial]:
    """The newest trials of the stored setup with the same label, or else the same factors, or else the only one."""
    labels = {trial.setup.label for trial in stored}
    found = (
        [trial for trial in stored if trial.setup.label == setup.label]
        or [trial for trial in stored if trial.setup.factors_digest == setup.factors_digest]
        or (stored if len(labels) == 1 else [])
    )
    if not found:
        raise LabError(
            f"The baseline {folder} has the setups {', '.join(sorted(map(str, labels)))}, and none is {setup.label}. "
            "Give a store that has one setup, or the same ones as this run."
        )
    newest = {(trial.case.id, trial.repeat): trial for trial in found if trial.stack.digest == found[-1].stack.digest}
    return list(newest.values())

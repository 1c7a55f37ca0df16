"""Change one factor at a time, and see which change ends the failure. docs/diagnose.md has the method."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd
from scipy import stats
from tqdm.auto import tqdm

from toolcall_lab.analysis.rates import wilson
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, Setup, Trial
from toolcall_lab.repair.arms import CHAT_TOKENS, Arm, differences
from toolcall_lab.repair.experiments import Experiments
from toolcall_lab.trials.decision import opens_call
from toolcall_lab.trials.suites import Suite

FIRST_LOOK = 4
FIRST_TOKENS_PER_SAMPLE = 8  # they cost far less than a conversation
LEFT_BY_A_CURE = 0.25  # of the failures
WRONG_DECISIONS = 0.05  # fewer than this, and the trouble lies elsewhere
ALPHA = 0.05
_REMEDIES = {
    "sampler": "Use {change}.",
    "wording": "Use {change}. `toolcall-lab fix` searches for a better one, and writes it into a Modelfile.",
    "template": "Use {change}. `toolcall-lab fix` searches further, and writes a Modelfile.",
    "quantization": "Use the weights {change}.",
    "model": "Use {change}.",
}


def failed_because(trials: pd.DataFrame) -> pd.Series:
    """The strict checks' reason, where it bears on what was expected."""
    return pd.Series(map(_failure, trials["trial"], trials["reason"]), index=trials.index, dtype=object)


def _failure(trial: Trial, reason: object) -> str | None:
    errors = {result.error for result in trial.steps[0].results}
    calls = [call for step in trial.steps for call in step.calls]
    is_excused = {
        "unfinished-reply": trial.steps[-1].stop_reason == "length"
        and trial.stack.options["num_predict"] >= CHAT_TOKENS,
        "step-limit": len(set(calls)) == len(calls),  # a chain of calls, and no loop
        "refusal": "tool-error" in errors,
    }
    if "bad-arguments" in errors and reason != "unwanted-call":  # whatever follows comes of that
        return "wrong-arguments"
    return reason if isinstance(reason, str) and not is_excused.get(reason) else None


def outcomes(trials: pd.DataFrame) -> str:
    counts = ", ".join(f"{count} {reason}" for reason, count in failed_because(trials).value_counts().items())
    failures = f" Failures: {counts}." if counts else ""
    return f"{in_words(*_successes(trials))} whole replies pass the strict checks.{failures}"


def _successes(trials: pd.DataFrame) -> tuple[int, int]:
    return int(failed_because(trials).isna().sum()), len(trials)


def _opens_call(trial: Trial) -> bool:
    first = trial.steps[0]
    return bool(first.calls) or opens_call((first.raw or "").lstrip(), trial.stack.marker or "")


def in_words(good: int, n: int) -> str:
    rate = wilson(good / n, n)
    return f"{good} of {n} ({rate.value:.2f} [{rate.low:.2f}, {rate.high:.2f}])"


@dataclass
class Interventions:
    experiments: Experiments
    setup: Setup
    suite: Suite  # the one failing case
    counter: Case  # one that needs the opposite decision
    samples: int
    bar: tqdm
    rows: list[Json] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    by_first_token: bool = False
    wrong_seed: int | None = None  # one that decides wrongly, as it is

    def finds_wrong_decisions(self, conversations: pd.DataFrame) -> bool:
        """If so, changes are judged on the reply's first token, of which enough can be drawn to see a rare fault."""
        [case] = self.suite.cases
        is_elsewhere = case.expect_calls and failed_because(conversations).mode().get(0) not in (None, "missed-call")
        decides_at_once = (conversations["trial"].map(_opens_call) == conversations["attempted"]).all()
        if is_elsewhere or not decides_at_once or self._probe(self.setup, case) is None:
            return False
        self.by_first_token = True
        good, n = self._count(self.setup, case, self.samples)
        self.evidence.append(f"As it is: {in_words(good, n)} sampled first tokens decide rightly whether to call.")
        self.by_first_token = 1 - good / n >= WRONG_DECISIONS
        return self.by_first_token

    def verdict(self, arms: Sequence[Arm], *, sees_every_factor: bool) -> tuple[str, str]:
        """The cause and the advice."""
        [case] = self.suite.cases
        self._threshold = ALPHA / (2 * max(1, len(arms)))  # each arm may be tested twice
        # Read now, while the server still has this prompt cached.
        self._probed = self._probe(self.setup, case)
        self._counter_rate = self._counter(self.setup, self.counter)
        self._record("", "as it is", self._count(self.setup, case, self.samples), self._probed)
        helpful = []
        for arm in arms:
            self.bar.set_description_str(f"Trying {arm.change[:40]}")
            try:
                row = self._try(arm)
            except LabError as error:
                if arm.factor == "against":
                    raise
                self.evidence.append(f"Not tried: {arm.change}. {error}")
                sees_every_factor = False
                continue
            helpful += [row] if row["outcome"] in ("cures", "helps") else []
            if row["outcome"] == "cures":
                break
        if helpful:
            return self._blame(max(helpful, key=lambda row: row["rate"]))
        if sees_every_factor and all(row["outcome"] in ("", "no gain") and not row["rate"] > 0.25 for row in self.rows):
            return "model", "No single change helps. Try `toolcall-lab fix`, which changes several, or a larger model."
        return "undetermined", (
            "No change is clearly better, so the comparison is inconclusive. "
            "Raise --samples, or measure more prompts with `toolcall-lab run`."
        )

    def _blame(self, row: Json) -> tuple[str, str]:
        before, counted = self.rows[0], "decisions" if self.by_first_token else "replies"
        self.evidence.append(
            f"With {row['change']}, {in_words(row['good'], row['n'])} {counted} are right, against "
            f"{in_words(before['good'], before['n'])}: p = {row['p_value']:.2g}, below {self._threshold:.2g}."
        )
        if row["factor"] not in _REMEDIES:
            return "confounded", (
                f"The two differ in {row['factor']}, so neither can be blamed. "
                "Give both the same --template, --wording and options, and diagnose again."
            )
        partly = " It removes only part of the failures." if row["outcome"] == "helps" else ""
        return row["factor"], _REMEDIES[row["factor"]].format(change=row["change"]) + partly

    def _try(self, arm: Arm) -> Json:
        probed = self._probe(arm.setup, arm.case) if arm.factor != "sampler" else None  # it cannot see a penalty
        if probed is not None and self._probed is not None and probed < min(0.5, self._probed + 0.1):
            return self._record(arm.factor, arm.change, (0, 0), probed, outcome="no gain")
        good, n = self._count(arm.setup, arm.case, min(FIRST_LOOK, self.samples))
        factor = self._differences(arm) if arm.factor == "against" else arm.factor
        if n - good >= max(2, (1 - LEFT_BY_A_CURE) * (1 - self.rows[0]["rate"]) * n):
            return self._record(factor, arm.change, (good, n), probed, outcome="no gain")
        for size in (self.samples, 2 * self.samples):
            good, n = self._count(arm.setup, arm.case, size)
            good_before, _ = self._count(self.setup, self.suite.cases[0], size)
            table = [[good, n - good], [good_before, n - good_before]]
            p_value = stats.fisher_exact(table, alternative="greater").pvalue
            is_enough = n - good <= LEFT_BY_A_CURE * (n - good_before)
            if p_value < self._threshold or not is_enough:
                break
        if n > self.rows[0]["n"]:
            self.rows[0] |= _columns(good_before, n)
        outcome = "inconclusive" if p_value >= self._threshold else "cures" if is_enough else "helps"
        if outcome == "cures" and self.by_first_token and not self._holds_in_conversations(arm):
            outcome = "inconclusive"
        if outcome != "inconclusive" and not self._still_does_the_opposite(arm):
            outcome = "overcorrects"
        return self._record(factor, arm.change, (good, n), probed, outcome=outcome, p_value=p_value)

    def _differences(self, arm: Arm) -> str:
        stacks = [self._sample(setup, arm.case, 1)["trial"][0].stack for setup in (self.setup, arm.setup)]
        models = [self.experiments.model(setup.model) for setup in (self.setup, arm.setup)]
        return " and ".join(differences(stacks[0], stacks[1], models)) or "nothing"

    def _holds_in_conversations(self, arm: Arm) -> bool:
        """A call can also follow prose, which the first token does not show."""
        trials = self._sample(arm.setup, arm.case, FIRST_LOOK)
        right = int((trials["attempted"] == bool(arm.case.expect_calls)).sum())
        self.evidence.append(
            f"With {arm.change}, {right} of {FIRST_LOOK} whole conversations decide rightly. {outcomes(trials)}"
        )
        return right > FIRST_LOOK / 2

    def _still_does_the_opposite(self, arm: Arm) -> bool:
        """Never calling, or always calling, would end the symptom and cure nothing."""
        system = tuple(message for message in arm.case.history if message.role == "system")
        rate = self._counter(arm.setup, self.counter.model_copy(update={"history": system}))
        decision = "a call" if self.counter.expect_calls else "no call"
        self.evidence.append(
            f"With {arm.change}, {self.counter.prompt!r} gets {decision} at a rate of {rate:.2f}; "
            f"it was {self._counter_rate:.2f}."
        )
        return rate > self._counter_rate / 2 or rate >= self._counter_rate

    def _counter(self, setup: Setup, case: Case) -> float:
        if (probed := self._probe(setup, case)) is not None:
            return probed
        trials = self._sample(setup, case, self.samples)
        return float((trials["attempted"] == bool(case.expect_calls)).mean())

    def _probe(self, setup: Setup, case: Case) -> float | None:
        """The chance of the right decision, where the probe applies."""
        if "format" in setup.options:
            return None
        try:
            reading = self.experiments.probe(setup, self.suite.having([case]))["p_right"][0]
        except LabError:
            return None
        return None if pd.isna(reading) else float(reading)

    def _sample(self, setup: Setup, case: Case, repeats: int) -> pd.DataFrame:
        self.bar.refresh()
        return self.experiments.sample(setup, self.suite.having([case]), repeats)

    def _count(self, setup: Setup, case: Case, size: int) -> tuple[int, int]:
        """How many are right, and of how many."""
        if not self.by_first_token:
            return _successes(self._sample(setup, case, size))
        one_token, one_step = setup.but(options={"num_predict": 1}), case.model_copy(update={"max_steps": 1})
        trials = self._sample(one_token, one_step, FIRST_TOKENS_PER_SAMPLE * size)
        calls = trials["trial"].map(_opens_call) | trials["attempted"]
        wrong = trials["trial"][calls != bool(case.expect_calls)]
        if self.wrong_seed is None and setup is self.setup and len(wrong):
            self.wrong_seed = wrong.iloc[0].seed
        return len(trials) - len(wrong), len(trials)

    def _record(self, factor: str, change: str, counts: tuple[int, int], probed: float | None, **more: object) -> Json:
        row = {"factor": factor, "change": change, "probe": probed, **_columns(*counts), "p_value": None, "outcome": ""}
        self.rows.append(row | more)
        return self.rows[-1]


def _columns(good: int, n: int) -> Json:
    return {"good": good, "n": n, **wilson(good / (n or 1), n).columns("rate")}

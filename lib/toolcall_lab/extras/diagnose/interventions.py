"""Change one factor at a time, and see which change ends the failure. docs/diagnose.md has the method."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from scipy import stats
from tqdm.auto import tqdm

from toolcall_lab.analysis.rates import wilson
from toolcall_lab.errors import LabError
from toolcall_lab.extras.diagnose.arms import CHAT_TOKENS, Arm, differences
from toolcall_lab.families.reasoning import only_reasoned
from toolcall_lab.records import Case, Json, Setup, Trial
from toolcall_lab.suites.judge import judge
from toolcall_lab.suites.reasons import Reason
from toolcall_lab.suites.suite import Suite
from toolcall_lab.trials import probe
from toolcall_lab.trials.place import Place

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


class Effect(StrEnum):
    UNCHANGED = ""
    NO_GAIN = "no gain"
    INCONCLUSIVE = "inconclusive"
    OVERCORRECTS = "overcorrects"
    HELPS = "helps"
    CURES = "cures"


@dataclass
class Tried:
    factors: Sequence[str]
    change: str
    probed: float | None
    good: int = 0
    n: int = 0
    effect: Effect = Effect.NO_GAIN
    p_value: float | None = None

    @property
    def rate(self) -> float:
        return self.good / self.n if self.n else math.nan

    def as_row(self) -> Json:
        counts = {"good": self.good, "n": self.n, **wilson(self.rate, self.n).columns("rate")}
        row = {"factor": " and ".join(self.factors), "change": self.change, "probe": self.probed, **counts}
        return row | {"p_value": self.p_value, "outcome": self.effect.value}


def failure(trial: Trial) -> Reason | None:
    """The strict checks' reason, where it bears on what was expected."""
    reason = judge(trial).reason
    errors = {result.error for result in trial.steps[0].results}
    calls = [call for step in trial.steps for call in step.calls]
    is_excused = {
        Reason.UNFINISHED_REPLY: trial.steps[-1].stop_reason == "length"
        and not only_reasoned(trial.steps[-1])
        and trial.stack.options["num_predict"] >= CHAT_TOKENS,
        Reason.STEP_LIMIT: len(set(calls)) == len(calls),  # a chain of calls, and no loop
        Reason.REFUSAL: "tool-error" in errors,
    }
    if "bad-arguments" in errors and reason != Reason.UNWANTED_CALL:  # whatever follows comes of that
        return Reason.WRONG_ARGUMENTS
    return None if reason is None or is_excused.get(reason) else reason


def commonest_failure(trials: Sequence[Trial]) -> Reason | None:
    reasons = sorted(filter(None, map(failure, trials)))
    return max(reasons, key=reasons.count, default=None)


def outcomes(trials: Sequence[Trial]) -> str:
    reasons = Counter(filter(None, map(failure, trials)))
    counts = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    failures = f" Failures: {counts}." if counts else ""
    return f"{in_words(len(trials) - reasons.total(), len(trials))} whole replies pass the strict checks.{failures}"


def _right_decisions(trials: Sequence[Trial]) -> int:
    return sum(judge(trial).attempted == trial.case.needs_call for trial in trials)


def _opens_call(trial: Trial) -> bool:
    first = trial.steps[0]
    return bool(first.calls) or probe.opens_call((first.raw or "").lstrip(), trial.stack.marker or "")


def in_words(good: int, n: int) -> str:
    rate = wilson(good / n, n)
    return f"{good} of {n} ({rate.value:.2f} [{rate.low:.2f}, {rate.high:.2f}])"


@dataclass
class Interventions:
    place: Place
    setup: Setup
    suite: Suite  # the one failing case
    counter: Case  # one that needs the opposite decision
    samples: int
    bar: tqdm
    tried: list[Tried] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    by_first_token: bool = False
    wrong_seed: int | None = None  # one that decides wrongly, as it is

    def finds_wrong_decisions(self, conversations: Sequence[Trial]) -> bool:
        """If so, changes are judged on the reply's first token, of which enough can be drawn to see a rare fault."""
        [case] = self.suite.cases
        is_elsewhere = case.needs_call and commonest_failure(conversations) not in (None, Reason.MISSED_CALL)
        decides_at_once = all(_opens_call(trial) == judge(trial).attempted for trial in conversations)
        shows_text = any(trial.steps[0].raw is not None for trial in conversations)
        if is_elsewhere or not (decides_at_once and shows_text) or self._probe(self.setup, case) is None:
            return False
        good, n = self._count_first_tokens(self.setup, case, self.samples)
        self.evidence.append(f"As it is: {in_words(good, n)} sampled first tokens decide rightly whether to call.")
        self.by_first_token = 1 - good / n >= WRONG_DECISIONS
        return self.by_first_token

    def verdict(self, arms: Sequence[Arm], *, sees_every_factor: bool) -> tuple[str, str]:
        """The cause and the advice."""
        [case] = self.suite.cases
        self._threshold = ALPHA / (2 * max(1, len(arms)))  # each arm may be tested twice
        # Read now, while the server still has this prompt cached.
        probed, self._counter_rate = self._probe(self.setup, case), self._counter(self.setup, self.counter)
        self.tried = [Tried((), "as it is", probed, *self._count(self.setup, case, self.samples), Effect.UNCHANGED)]
        for arm in arms:
            self.bar.set_description_str(f"Trying {arm.change[:40]}")
            try:
                self.tried.append(self._try(arm))
            except LabError as error:
                if arm.factor is None:  # the user named it
                    raise
                self.evidence.append(f"Not tried: {arm.change}. {error}")
                sees_every_factor = False
            if self.tried[-1].effect is Effect.CURES:
                break
        if helpful := [tried for tried in self.tried if tried.effect in (Effect.CURES, Effect.HELPS)]:
            return self._blame(max(helpful, key=lambda tried: tried.rate))
        is_stuck = all(
            each.effect in (Effect.UNCHANGED, Effect.NO_GAIN) and not each.rate > 0.25 for each in self.tried
        )
        if sees_every_factor and is_stuck:
            return "model", "No single change helps. Try `toolcall-lab fix`, which changes several, or a larger model."
        return "undetermined", (
            "No change is clearly better, so the comparison is inconclusive. "
            "Raise --samples, or measure more prompts with `toolcall-lab run`."
        )

    def _blame(self, best: Tried) -> tuple[str, str]:
        before, counted = self.tried[0], "decisions" if self.by_first_token else "replies"
        self.evidence.append(
            f"With {best.change}, {in_words(best.good, best.n)} {counted} are right, against "
            f"{in_words(before.good, before.n)}: p = {best.p_value:.2g}, below {self._threshold:.2g}."
        )
        if len(best.factors) != 1:
            return "confounded", (
                f"The two differ in {' and '.join(best.factors) or 'nothing'}, so neither can be blamed. "
                "Give both the same --template, --wording and options, and diagnose again."
            )
        partly = " It removes only part of the failures." if best.effect is Effect.HELPS else ""
        return best.factors[0], _REMEDIES[best.factors[0]].format(change=best.change) + partly

    def _try(self, arm: Arm) -> Tried:
        before = self.tried[0]
        probed = self._probe(arm.setup, arm.case) if arm.factor != "sampler" else None  # it cannot see a penalty
        if probed is not None and before.probed is not None and probed < min(0.5, before.probed + 0.1):
            return Tried([arm.factor or "against"], arm.change, probed)
        good, n = self._count(arm.setup, arm.case, min(FIRST_LOOK, self.samples))
        factors = [arm.factor] if arm.factor else self._differences(arm)
        if n - good >= max(2, (1 - LEFT_BY_A_CURE) * (1 - before.rate) * n):
            return Tried(factors, arm.change, probed, good, n)
        for size in (self.samples, 2 * self.samples):
            good, n = self._count(arm.setup, arm.case, size)
            good_before, _ = self._count(self.setup, self.suite.cases[0], size)
            table = [[good, n - good], [good_before, n - good_before]]
            p_value = stats.fisher_exact(table, alternative="greater").pvalue
            is_enough = n - good <= LEFT_BY_A_CURE * (n - good_before)
            if p_value < self._threshold or not is_enough:
                break
        if n > before.n:
            before.good, before.n = good_before, n
        effect = Effect.INCONCLUSIVE if p_value >= self._threshold else Effect.CURES if is_enough else Effect.HELPS
        if effect is Effect.CURES and self.by_first_token and not self._holds_in_conversations(arm):
            effect = Effect.INCONCLUSIVE
        if effect is not Effect.INCONCLUSIVE and not self._still_does_the_opposite(arm):
            effect = Effect.OVERCORRECTS
        return Tried(factors, arm.change, probed, good, n, effect, p_value)

    def _differences(self, arm: Arm) -> list[str]:
        one, other = (self._sample(setup, arm.case, 1)[0].stack for setup in (self.setup, arm.setup))
        return differences(one, other, [self.place.inspect(setup.model) for setup in (self.setup, arm.setup)])

    def _holds_in_conversations(self, arm: Arm) -> bool:
        """A call can also follow prose, which the first token does not show."""
        trials = self._sample(arm.setup, arm.case, FIRST_LOOK)
        right = _right_decisions(trials)
        self.evidence.append(
            f"With {arm.change}, {right} of {FIRST_LOOK} whole conversations decide rightly. {outcomes(trials)}"
        )
        return right > FIRST_LOOK / 2

    def _still_does_the_opposite(self, arm: Arm) -> bool:
        """Never calling, or always calling, would end the symptom and cure nothing."""
        system = tuple(message for message in arm.case.history if message.role == "system")
        rate = self._counter(arm.setup, self.counter.model_copy(update={"history": system}))
        decision = "a call" if self.counter.needs_call else "no call"
        self.evidence.append(
            f"With {arm.change}, {self.counter.prompt!r} gets {decision} at a rate of {rate:.2f}; "
            f"it was {self._counter_rate:.2f}."
        )
        return rate > self._counter_rate / 2 or rate >= self._counter_rate

    def _counter(self, setup: Setup, case: Case) -> float:
        probed = self._probe(setup, case)
        return _right_decisions(self._sample(setup, case, self.samples)) / self.samples if probed is None else probed

    def _probe(self, setup: Setup, case: Case) -> float | None:
        """The chance of the right decision, where the probe applies."""
        if "format" in setup.options:
            return None
        try:
            chance = probe.read(self.place.whole("probe", setup, self.suite.having([case]))[0]).p_right
        except LabError:
            return None
        return None if math.isnan(chance) else float(chance)

    def _sample(self, setup: Setup, case: Case, repeats: int) -> list[Trial]:
        self.bar.refresh()
        return self.place.whole("sample", setup, self.suite.having([case]), repeats)

    def _count(self, setup: Setup, case: Case, size: int) -> tuple[int, int]:
        """How many are right, and of how many."""
        if self.by_first_token:
            return self._count_first_tokens(setup, case, size)
        return sum(failure(trial) is None for trial in self._sample(setup, case, size)), size

    def _count_first_tokens(self, setup: Setup, case: Case, size: int) -> tuple[int, int]:
        one_token, one_step = setup.but(options={"num_predict": 1}), case.model_copy(update={"max_steps": 1})
        trials = self._sample(one_token, one_step, FIRST_TOKENS_PER_SAMPLE * size)
        wrong = [trial for trial in trials if (_opens_call(trial) or judge(trial).attempted) != case.needs_call]
        if self.wrong_seed is None and setup is self.setup and wrong:
            self.wrong_seed = wrong[0].seed
        return len(trials) - len(wrong), len(trials)

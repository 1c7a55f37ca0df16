"""Try one change at a time on a failing request, and blame the factor whose change ends the failures.

A factor is the sampler, the wording, the template or the weights. The probe is one request that reads the chance of a
call from the probabilities of the first token.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import pandas as pd

from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.rates import wilson
from toolcall_lab.diagnose.arms import Arm, differing_factors
from toolcall_lab.diagnose.counter_prompt import check_counter_prompt
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.outcomes import count_failures, decides_rightly
from toolcall_lab.diagnose.samples import DECISIONS, ENOUGH_FAILURES, FIRST_TOKENS, Limits, Measure, Sample, one_step
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

ALPHA = 0.05
# A change is tested on the repeats in which the original fails this many times: first few, and more if that is unclear.
FAILURES_AT_EACH_TEST = (ENOUGH_FAILURES, 3 * ENOUGH_FAILURES)
LEFT_BY_A_CURE = 0.25  # the share of the failures that may remain
LEFT_BY_A_HELP = 0.5
FAILURES_TO_GIVE_UP = 3
HOPELESS = 0.75  # the model is blamed if no change brings the failure rate below this


class Effect(StrEnum):
    """What a change did to the failures."""

    UNCHANGED = ""  # the original
    NO_GAIN = "no gain"
    INCONCLUSIVE = "inconclusive"
    OVERCORRECTS = "overcorrects"
    HELPS = "helps"
    CURES = "cures"


@dataclass
class Result:
    """What came of one change."""

    arm: Arm
    factors: list[str]
    probed: float = math.nan  # the chance of a right decision, by the first token's probabilities
    sample: Sample = field(default_factory=Sample)  # empty if the probe ruled the change out
    before: Sample = field(default_factory=Sample)  # the original, on the same seeds
    effect: Effect = Effect.NO_GAIN
    p_value: float = math.nan  # corrected for the number of tests

    def as_row(self) -> Json:
        return {
            "factor": " and ".join(self.factors),
            "change": self.arm.change,
            "probe": self.probed,
            "good": self.sample.good,
            "n": self.sample.size,
            **wilson(1 - self.sample.failure_rate, self.sample.size).columns("rate"),
            "p_value": self.p_value,
            "outcome": self.effect.value,
        }


class Interventions:
    """An experiment on one request. Its arms are changes, and each is compared with the original."""

    def __init__(self, subject: Subject, measure: Measure, arms: Sequence[Arm]) -> None:
        self.subject = subject
        self.source = subject.source
        self.measure = measure
        self.arms = arms
        self.evidence: list[str] = []
        self.original = Result(Arm(None, "as it is", subject.setup, subject.case), [], effect=Effect.UNCHANGED)

    def run(self, *, sees_prompt: bool) -> Diagnosis:
        """Try the changes in order until one cures. The model can be blamed only if its prompt can be seen."""
        self.original.probed = self.source.probe(self.subject.setup, self.subject.case)
        self._sample_original(ENOUGH_FAILURES)
        results = [self.original]
        saw_everything = sees_prompt
        for number, arm in enumerate(self.arms, start=1):
            self.source.progress.set_description_str(f"Change {number} of {len(self.arms)} ({arm.change})")
            try:
                results.append(self._try(arm))
            except LabError as error:
                if arm.factor is None:  # the user named it
                    raise
                self.evidence.append(f"Not tried: {arm.change}. {error}")
                saw_everything = False
            if results[-1].effect is Effect.CURES:
                break
        cause, advice = self._verdict(results, saw_everything)
        table = pd.DataFrame([result.as_row() for result in results])
        return Diagnosis(cause, self.evidence, advice, interventions=table)

    def _try(self, arm: Arm) -> Result:
        """Probe a change, sample it, and check it further if it seems to work."""
        result = Result(arm, [arm.factor or "against"])
        if arm.shows_in_probe:
            result.probed = self.source.probe(arm.setup, arm.case)
        # A change that the probe shows to be useless is not sampled. A probe with no reading rules nothing out.
        is_mostly_wrong = result.probed < 0.5
        has_not_moved = result.probed < self.original.probed + 0.1
        if is_mostly_wrong and has_not_moved:
            return result
        if arm.factor is None:
            result.factors = differing_factors(self.subject, arm.setup)

        result.effect = self._test(result)
        if result.effect is Effect.CURES and self.measure is FIRST_TOKENS and not self._holds_in_conversations(arm):
            result.effect = Effect.INCONCLUSIVE
            result.p_value = math.nan  # it tested only the first token
        if result.effect in (Effect.CURES, Effect.HELPS):
            holds, sentence = check_counter_prompt(self.subject, arm)
            self.evidence.append(sentence)
            if not holds:
                result.effect = Effect.OVERCORRECTS
        return result

    def _test(self, result: Result) -> Effect:
        """Sample a change on the same seeds as the original, and fill in the result's samples and p-value."""
        tests = len(self.arms) * len(FAILURES_AT_EACH_TEST)
        for failures in FAILURES_AT_EACH_TEST:
            before = self._sample_original(failures)
            limits = Limits(before.size, FAILURES_TO_GIVE_UP, failure_rate=LEFT_BY_A_HELP * before.failure_rate)
            after = self.source.sample(result.arm.setup, result.arm.case, self.measure, limits)
            result.before = before
            result.sample = after
            result.p_value = math.nan
            if after.failure_rate > limits.failure_rate:
                return Effect.NO_GAIN
            result.p_value = min(1, tests * _p_value(before, after))
            if result.p_value < ALPHA:
                return Effect.CURES if after.failures <= LEFT_BY_A_CURE * before.failures else Effect.HELPS
        return Effect.INCONCLUSIVE

    def _sample_original(self, failures: int) -> Sample:
        """Sample the unchanged request until it has failed so often, or up to twice the full size."""
        limits = Limits(2 * self.subject.samples * self.measure.per_sample, failures)
        sample = self.source.sample(self.subject.setup, self.subject.case, self.measure, limits)
        if sample.size > self.original.sample.size:
            self.original.sample = sample
        return sample

    def _holds_in_conversations(self, arm: Arm) -> bool:
        """Confirm a cure in two of two whole replies, or three of four. A call after prose shows in no first token."""
        sample = self.source.sample(arm.setup, one_step(arm.case), DECISIONS, Limits(size=4, passes=2))
        text = f"With {arm.change}, {sample.good} of {sample.size} whole conversations decide rightly."
        rightly_decided = [trial for trial in sample.trials if decides_rightly(trial)]
        for reason, count in count_failures(rightly_decided).items():
            text += f" Another fault remains in {count}: {reason}."
        self.evidence.append(text)
        return sample.failure_rate < 0.5

    def _verdict(self, results: list[Result], saw_everything: bool) -> tuple[str, str]:
        """Return the cause and the advice."""
        helpful = [result for result in results if result.effect in (Effect.CURES, Effect.HELPS)]
        if helpful:
            return self._blame(min(helpful, key=lambda result: result.sample.failure_rate))
        if saw_everything and not any(_gives_hope(result) for result in results):
            return "model", "No single change helps. Try `toolcall-lab fix`, which changes several, or a larger model."
        return "undetermined", self.subject.access.if_undetermined

    def _blame(self, best: Result) -> tuple[str, str]:
        """Return the cause and the advice for the best change, and put its counts first in the evidence."""
        after = f"{best.sample.good} of {best.sample.size}"
        before = f"{best.before.good} of {best.before.size}"
        finding = f"With {best.arm.change}, {after} {self.measure.counts} are right"
        self.evidence.insert(0, f"{finding}, against {before} (p = {best.p_value:.2g}).")
        if len(best.factors) != 1:
            return "confounded", (
                f"The two differ in {' and '.join(best.factors) or 'nothing'}, so neither can be blamed. "
                "Give both the same --template, --wording and options, and diagnose again."
            )
        advice = best.arm.advice or f"Use {best.arm.change}.{best.arm.detail}"
        if best.effect is Effect.HELPS:
            advice += " It removes only part of the failures."
        return best.factors[0], advice


def _gives_hope(result: Result) -> bool:
    return result.effect in (Effect.INCONCLUSIVE, Effect.OVERCORRECTS) or result.sample.failure_rate < HOPELESS


def _p_value(before: Sample, after: Sample) -> float:
    """Compare two samples of one size in pairs, since the same repeat has the same seed in both."""
    pairs = pd.DataFrame(
        {"case": "request", "repeat": range(before.size), "before": before.right, "after": after.right}
    )
    trials = pairs.melt(["case", "repeat"], var_name="setup", value_name="passed")
    return compare(trials, "before", by="repeat")["p_value"].item()

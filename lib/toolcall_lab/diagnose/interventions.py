"""Change one factor at a time, and see which change ends the failure. docs/diagnose.md has the method."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from scipy import stats

from toolcall_lab.analysis.rates import wilson
from toolcall_lab.cases.judge import Reason, judge
from toolcall_lab.cases.matching import unmatched
from toolcall_lab.diagnose.arms import CHAT_TOKENS, Arm, differences
from toolcall_lab.diagnose.sampler import Sampler, growing
from toolcall_lab.errors import LabError
from toolcall_lab.parsing.reasoning import only_reasoned
from toolcall_lab.records import Case, Json, Setup, Trial
from toolcall_lab.trials import probe

FIRST_LOOK = 4
FIRST_TOKENS_PER_SAMPLE = 8  # they cost far less than a conversation
LEFT_BY_A_CURE = 0.25  # of the failures
WRONG_DECISIONS = 0.05  # fewer than this, and the trouble lies elsewhere
ALPHA = 0.05
LOOKS = 4  # the most times that one change is tested
CLEAR = 0.002  # about what a p-value has to reach, once ALPHA is shared among all looks at all changes
FEWEST_PASSES = 3  # before a request is called healthy
MADE_UP_REQUEST = "made-up request"  # the kind of a counter-prompt in which the kit itself asks for a tool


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
    p_value: float | None = None  # corrected for the number of tests
    remedy: str = ""

    @property
    def rate(self) -> float:
        return self.good / self.n if self.n else math.nan

    def as_row(self) -> Json:
        counts = {"good": self.good, "n": self.n, **wilson(self.rate, self.n).columns("rate")}
        row = {"factor": " and ".join(self.factors), "change": self.change, "probe": self.probed, **counts}
        return row | {"p_value": self.p_value, "outcome": self.effect.value}


def failure(trial: Trial) -> Reason | None:
    """The strict checks' reason, where it bears on what was expected."""
    verdict = judge(trial)
    reason = verdict.reason
    if verdict.unjudged and trial.case.allow_extra_calls:
        # The model had no chance to mend a wrong call, so that call is the failure to explain.
        strict_case = trial.case.model_copy(update={"allow_extra_calls": False})
        reason = judge(trial.model_copy(update={"case": strict_case})).reason
    errors = {result.error for result in trial.steps[0].results}
    calls = [call for step in trial.steps for call in step.calls]
    is_chain = len(set(calls)) == len(calls)  # and no loop
    is_excused = {
        Reason.UNFINISHED_REPLY: trial.steps[-1].stop_reason == "length"
        and not only_reasoned(trial.steps[-1])
        and trial.stack.options.get("num_predict", CHAT_TOKENS) >= CHAT_TOKENS,
        Reason.STEP_LIMIT: is_chain,
        Reason.EXTRA_CALL: is_chain and trial.case.allow_extra_calls,
        Reason.REFUSAL: "tool-error" in errors,
    }
    if "bad-arguments" in errors and reason != Reason.UNWANTED_CALL:  # whatever follows comes of that
        return Reason.WRONG_ARGUMENTS
    return None if reason is None or is_excused.get(reason) else reason


def why_unjudged(trial: Trial) -> str:
    """Why a trial with no failure did not get as far as everything that the user asked to have checked."""
    case, calls = trial.case, [call for step in trial.steps for call in step.calls]
    has_checks_left = case.expect_text or case.forbid_text or unmatched(case, calls, coerce=True)
    return judge(trial).unjudged if has_checks_left and failure(trial) is None else ""


def commonest_failure(trials: Sequence[Trial]) -> Reason | None:
    reasons = sorted(filter(None, map(failure, trials)))
    return max(reasons, key=reasons.count, default=None)


def outcomes(trials: Sequence[Trial]) -> str:
    reasons = Counter(filter(None, map(failure, trials)))
    counts = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    failures = f" Failures: {counts}." if counts else ""
    unjudged = Counter(filter(None, map(why_unjudged, trials)))
    sentences = [f"{count} could not be judged: {why}." for why, count in unjudged.most_common()]
    if judged := len(trials) - unjudged.total():
        sentences.insert(
            0, f"{in_words(judged - reasons.total(), judged)} whole replies pass the strict checks.{failures}"
        )
    return " ".join(sentences)


def _right_decisions(trials: Sequence[Trial]) -> int:
    return sum(judge(trial).attempted == trial.case.needs_call for trial in trials)


def _opens_call(trial: Trial) -> bool:
    return probe.opens_call((trial.steps[0].raw or "").lstrip(), trial.stack.marker or "")


def in_words(good: int, n: int) -> str:
    rate = wilson(good / n, n)
    return f"{good} of {n} ({rate.value:.2f} [{rate.low:.2f}, {rate.high:.2f}])"


def _decides_at_once(trial: Trial) -> bool:
    return _opens_call(trial) == judge(trial).attempted


def _one_step(case: Case) -> Case:
    """The decision is made by then, and the answer to a tool's result can take several times as long."""
    return case.model_copy(update={"max_steps": 1})


def _p_value(good: int, n: int, good_before: int, n_before: int) -> float:
    return stats.fisher_exact([[good, n - good], [good_before, n_before - good_before]], alternative="greater").pvalue


def _would_show_a_cure(good: int, n: int) -> bool:
    """Whether as many samples with no failure would be clearly better than these."""
    return _p_value(n, n, good, n) < CLEAR


@dataclass
class Interventions:
    sampler: Sampler
    setup: Setup
    case: Case
    counter: Case  # one that needs the opposite decision
    samples: int
    tried: list[Tried] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    by_first_token: bool = False
    _size: int = 0  # the samples that it took to see the failure as it is

    def look_at_first_tokens(self, first: Trial) -> list[Trial]:
        """Enough of them can be drawn to see a rare wrong decision. Returns one such reply, unless `first` is one."""
        is_elsewhere = self.case.needs_call and failure(first) not in (None, Reason.MISSED_CALL)
        if is_elsewhere or first.steps[0].raw is None or not _decides_at_once(first):
            return []
        if (probed := self._probe(self.setup, self.case)) is None:
            return []
        for size in growing(self.samples):
            wrong, n = self._wrong_first_tokens(self.setup, self.case, size)
            is_healthy = not wrong and probed >= 1 - WRONG_DECISIONS and n >= 2 * self.samples
            if is_healthy or _would_show_a_cure(n - len(wrong), n):
                break
        is_common = len(wrong) / n >= WRONG_DECISIONS
        shown = self.sampler.in_full(wrong[0], first) if is_common and _right_decisions([first]) else []
        if all(map(_decides_at_once, shown)):
            others = f" The others {'make no' if self.case.needs_call else 'open a'} call." * bool(wrong)
            right = in_words(n - len(wrong), n)
            self.evidence.append(f"As it is: {right} sampled first tokens decide rightly whether to call.{others}")
            self.by_first_token, self._size = is_common, size
        return shown

    def has_enough(self, conversations: Sequence[Trial], shown: Sequence[Trial]) -> bool:
        """To judge changes against, or to call the request healthy."""
        if self.by_first_token:
            return True
        self._size = n = len(conversations)
        good = sum(failure(trial) is None for trial in conversations)
        # A second for each sample asked for. The first conversation is left out, since it pays for reading the prompt.
        is_slow = sum(trial.seconds for trial in conversations[1:]) > self.samples
        is_healthy = good == n >= FEWEST_PASSES and not commonest_failure(shown)
        return n >= self.samples or _would_show_a_cure(good, n) or (is_healthy and is_slow)

    def verdict(self, arms: Sequence[Arm], *, sees_every_factor: bool) -> tuple[str, str]:
        """The cause and the advice."""
        probed, counts = self._probe(self.setup, self.case), self._count(self.setup, self.case, self._size)
        self.tried = [Tried((), "as it is", probed, *counts, Effect.UNCHANGED)]
        for done, arm in enumerate(arms):
            doing = f"Change {done + 1} of {len(arms)} ({arm.factor or 'against'})"
            self.sampler.plan(doing, (len(arms) - done) * FIRST_LOOK + self._size + FIRST_LOOK)
            try:
                self.tried.append(self._try(arm, LOOKS * len(arms)))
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
        if self.setup.is_own:
            return "undetermined", (
                "Diagnose your agent's ChatOllama or ChatOpenAI, with its system prompt and tools. "
                "The kit can then change the sampler and the template too."
            )
        return "undetermined", (
            "No change is clearly better, so the comparison is inconclusive. "
            "Raise --samples, or measure more prompts with `toolcall-lab run`."
        )

    def _blame(self, best: Tried) -> tuple[str, str]:
        before, counted = self.tried[0], "decisions" if self.by_first_token else "replies"
        self.evidence.insert(
            self.by_first_token,  # next after the symptom
            f"With {best.change}, {best.good} of {best.n} {counted} are right, against {before.good} of {before.n} "
            f"(p = {best.p_value:.2g}).",
        )
        if len(best.factors) != 1:
            return "confounded", (
                f"The two differ in {' and '.join(best.factors) or 'nothing'}, so neither can be blamed. "
                "Give both the same --template, --wording and options, and diagnose again."
            )
        return best.factors[0], best.remedy + " It removes only part of the failures." * (best.effect is Effect.HELPS)

    def _try(self, arm: Arm, tests: int) -> Tried:
        before, small, full = self.tried[0], self._size, self.samples
        probed = self._probe(arm.setup, arm.case) if arm.shows_in_probe else None
        tried = Tried([arm.factor or "against"], arm.change, probed, remedy=f"Use {arm.change}.{arm.detail}")
        if probed is not None and before.probed is not None and probed < min(0.5, before.probed + 0.1):
            return tried
        tried.factors = [arm.factor] if arm.factor else self._differences(arm)
        for size in (FIRST_LOOK // 2, FIRST_LOOK):
            tried.good, tried.n = self._count(arm.setup, arm.case, min(size, small))
            if tried.n - tried.good >= max(2, (1 - LEFT_BY_A_CURE) * (1 - before.rate) * tried.n):
                return tried
        # The change's sample grows first: going back to the original has the server read its prompt again.
        for size, size_before in [(small, small), (2 * small, small), (max(full, 2 * small), full), (2 * full,) * 2]:
            tried.good, tried.n = self._count(arm.setup, arm.case, size)
            if (counts := self._count(self.setup, self.case, size_before))[1] > before.n:
                before.good, before.n = counts
            tried.p_value = min(1, tests * _p_value(tried.good, tried.n, before.good, before.n))
            left, is_clear = (1 - tried.rate) / (1 - before.rate), tried.p_value < ALPHA
            is_enough = left <= LEFT_BY_A_CURE
            if is_clear if is_enough else (size >= full or left > 2 * LEFT_BY_A_CURE):
                break
        tried.effect = Effect.INCONCLUSIVE if not is_clear else Effect.CURES if is_enough else Effect.HELPS
        if tried.effect is Effect.CURES and self.by_first_token and not self._holds_in_conversations(arm):
            tried.effect, tried.p_value = Effect.INCONCLUSIVE, None  # it tested only the first token
        if tried.effect is not Effect.INCONCLUSIVE and not self._still_does_the_opposite(arm):
            tried.effect = Effect.OVERCORRECTS
        return tried

    def _differences(self, arm: Arm) -> list[str]:
        setups = self.setup, arm.setup
        trials = [self.sampler.draw(setup, arm.case)[0] for setup in setups]
        return differences(trials, [self.sampler.runner.inspect(setup.model) for setup in setups])

    def _holds_in_conversations(self, arm: Arm) -> bool:
        """A call can also follow prose, which the first token does not show."""
        for n in (FIRST_LOOK // 2, FIRST_LOOK):
            if (right := _right_decisions(trials := self.sampler.draw(arm.setup, _one_step(arm.case), n))) == n:
                break
        faults = Counter(failure(trial) for trial in trials if failure(trial) and _right_decisions([trial]))
        rest = "".join(f" Another fault remains in {count}: {reason}." for reason, count in faults.items())
        self.evidence.append(f"With {arm.change}, {right} of {n} whole conversations decide rightly.{rest}")
        return right > n / 2

    def _still_does_the_opposite(self, arm: Arm) -> bool:
        """Never calling, or always calling, would end the symptom and cure nothing."""
        if self.counter.kind == MADE_UP_REQUEST and not self._can_stop_tools():
            self.evidence.append(
                f"Not checked: whether {arm.change} silences your agent, which would really act on a request. "
                "Give a harmless one as --counter-prompt."
            )
            return True
        system = tuple(message for message in arm.case.history if message.role == "system")
        counter, before = self.counter.model_copy(update={"history": system}), None
        if (rate := self._counter(arm.setup, counter, min(FIRST_LOOK, self.samples))) <= 0.5:
            rate = self._counter(arm.setup, counter, self.samples)
            before = self._counter(self.setup, self.counter, self.samples)
        decision = "a call" if counter.needs_call else "no call"
        was = "" if before is None else f"; it was {before:.2f}"
        self.evidence.append(f"With {arm.change}, {counter.prompt!r} gets {decision} at a rate of {rate:.2f}{was}.")
        return before is None or rate > before / 2 or rate >= before

    def _can_stop_tools(self) -> bool:
        """Whether the kit sees a call before it runs. It does not in an agent that asks no LangChain model."""
        return not self.setup.is_own or "tools" in self.sampler.draw(self.setup, self.case)[0].steps[0].request

    def _counter(self, setup: Setup, case: Case, n: int) -> float:
        probed = self._probe(setup, case)
        return _right_decisions(self._dry_sampler.draw(setup, case, n)) / n if probed is None else probed

    @cached_property
    def _dry_sampler(self) -> Sampler:
        return self.sampler.without_real_tools()

    def _probe(self, setup: Setup, case: Case) -> float | None:
        """The chance of the right decision, where the probe applies."""
        if "format" in setup.options:
            return None
        try:
            chance = probe.read(self.sampler.draw(setup, case, kind="probe")[0]).p_right
        except LabError:
            return None
        return None if math.isnan(chance) else float(chance)

    def _count(self, setup: Setup, case: Case, size: int) -> tuple[int, int]:
        """How many are right, and of how many."""
        if self.by_first_token:
            wrong, n = self._wrong_first_tokens(setup, case, size)
            return n - len(wrong), n
        return sum(failure(trial) is None for trial in self.sampler.draw(setup, case, size)), size

    def _wrong_first_tokens(self, setup: Setup, case: Case, size: int) -> tuple[list[Trial], int]:
        one_token, n = setup.but(options={"num_predict": 1}), FIRST_TOKENS_PER_SAMPLE * size
        trials = self.sampler.draw(one_token, _one_step(case), n, kind="opening", at_once=2 * FIRST_TOKENS_PER_SAMPLE)
        return [trial for trial in trials if (_opens_call(trial) or judge(trial).attempted) != case.needs_call], n

"""Ask the runner for the trials of one request, until `should_stop` says that they are enough."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tqdm.auto import tqdm

from toolcall_lab.cases.suite import Suite
from toolcall_lab.diagnose.outcomes import decides_rightly, passes
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Kind, Setup, Trial
from toolcall_lab.trials import probe
from toolcall_lab.trials.runner import Runner

ENOUGH_FAILURES = 9  # the fewest whose disappearance is significant, when several changes are tried
FEWEST_PASSES = 3  # before a request is called healthy
MOST_AT_ONCE = FEWEST_PASSES - 1  # more would often be wasted, since a sample may end with these


class Measure(NamedTuple):
    """A way to draw trials and to tell the right ones from the wrong."""

    kind: Kind
    is_right: Callable[[Trial], bool]
    counts: str  # what the evidence calls its trials
    per_sample: int = 1  # trials for each of the `samples` that the user allows


REPLIES = Measure("sample", passes, "replies")
DECISIONS = Measure("sample", decides_rightly, "decisions")
FIRST_TOKENS = Measure("opening", decides_rightly, "decisions", per_sample=8)  # far cheaper than conversations


@dataclass
class Sample:
    """The trials of one request under one setup, and whether each of them was right."""

    trials: list[Trial] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.trials)

    @property
    def good(self) -> int:
        return self.right.count(True)

    @property
    def failures(self) -> int:
        return self.right.count(False)

    @property
    def failure_rate(self) -> float:
        return self.failures / self.size if self.size else math.nan


class Limits(NamedTuple):
    """When a sample is large enough. `should_stop` says what each limit means."""

    size: int
    failures: float = math.inf
    failure_rate: float = 0
    passes: float = math.inf
    seconds: float = math.inf
    is_explained: Callable[[list[Trial]], bool] | None = None


def should_stop(sample: Sample, limits: Limits) -> bool:
    """Say whether a sample needs no further trial. This is the only rule by which a diagnosis stops early."""
    # The sample is full.
    if sample.size >= limits.size:
        return True
    # It has failed often enough: to show a cure if it is the original, or to rule one out if it is a change.
    if sample.failures >= limits.failures and sample.failure_rate > limits.failure_rate:
        return True
    # The latest failure has shown its own cause.
    if not sample.right[-1] and limits.is_explained and limits.is_explained(sample.trials):
        return True
    # Only a sample with no failure can be called healthy.
    if sample.failures:
        return False
    if sample.size >= limits.passes:
        return True
    # The server is slow. The first trial is left out, since it pays for reading the prompt.
    seconds = sum(trial.seconds for trial in sample.trials[1:])
    return sample.size >= FEWEST_PASSES and seconds > limits.seconds


def one_step(case: Case) -> Case:
    """Cut a case short after the first reply, by which time the model has decided whether to call."""
    return case.model_copy(update={"max_steps": 1})


@dataclass
class TrialSource:
    """A runner with the user's tools. The runner stores each trial, so asking for one again costs no request."""

    runner: Runner
    suite: Suite  # holds the tools
    progress: tqdm

    def trial(self, setup: Setup, case: Case, repeat: int = 0, kind: Kind = "sample") -> Trial:
        """Return one repeat of the case. The number of the repeat sets the seed."""
        [trial] = self.runner.finished(kind, setup, self.suite.having([case]), range(repeat, repeat + 1))
        return trial

    def sample(self, setup: Setup, case: Case, measure: Measure, limits: Limits) -> Sample:
        """Take the repeats of the case in order, up to the first of the limits."""
        if measure is FIRST_TOKENS:
            setup = setup.but(options={"num_predict": 1})
            case = one_step(case)
        self.progress.reset(limits.size)
        sample = Sample()
        for trial in self._repeats(setup, case, measure.kind, limits.size):
            sample.trials.append(trial)
            sample.right.append(measure.is_right(trial))
            self.progress.update()
            if should_stop(sample, limits):
                break
        return sample

    def _repeats(self, setup: Setup, case: Case, kind: Kind, count: int) -> Iterator[Trial]:
        """Yield the repeats in order. After the first, a server that can do so makes a few side by side."""
        suite = self.suite.having([case])
        yield self.trial(setup, case, 0, kind)  # alone, so that the others find the prompt read
        together = min(MOST_AT_ONCE, self.runner.conversations_at_once(kind, setup, suite))
        for start in range(1, count, together):
            yield from self.runner.finished(kind, setup, suite, range(start, min(start + together, count)))

    def probe(self, setup: Setup, case: Case) -> float:
        """Read the chance of a right decision from the first token's probabilities. It is NaN where that fails."""
        if "format" in setup.options or (setup.request and setup.request.fields.get("format")):
            return math.nan
        try:
            return probe.read(self.trial(setup, case, kind="probe")).p_right
        except LabError:
            return math.nan

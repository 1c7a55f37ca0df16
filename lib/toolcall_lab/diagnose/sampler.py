"""Draw trials a few at a time, so that an inquiry can stop early and show how far it is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tqdm.auto import tqdm

from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import Outage
from toolcall_lab.records import Case, Kind, Setup, Trial, trial_key
from toolcall_lab.trials.labels import labelled
from toolcall_lab.trials.machine import Job, Machine
from toolcall_lab.trials.place import Place
from toolcall_lab.trials.runner import Runner

PROGRESS = "{desc}: draw {n} of up to {total} [{elapsed}, up to {remaining} left]"


def growing(limit: int) -> Iterator[int]:
    """The sizes at which to look at a sample: each of the first few, and then ever fewer."""
    size = 1
    while size < limit:
        yield size
        size += max(1, size // 3)
    yield limit


@dataclass
class Sampler:
    place: Place
    suite: Suite  # the one failing case, and its tools
    bar: tqdm
    _drawn: dict[tuple[Kind, Setup, Case], list[Trial]] = field(default_factory=dict)
    _machines: dict[tuple[Kind, Setup], Machine] = field(default_factory=dict)  # each readies its setup only once

    def without_real_tools(self) -> "Sampler":
        """A sampler for a case that the kit made up, whose calls the user never agreed to."""
        place = replace(self.place, dry_tools=True)
        return Sampler(place, place.as_run([], self.suite), self.bar)

    def plan(self, doing: str, draws: int) -> None:
        """`draws` is how many may remain in the whole inquiry."""
        self.bar.total = self.bar.n + draws
        self.bar.set_description_str(doing)

    def draw(self, setup: Setup, case: Case, n: int = 1, *, kind: Kind = "sample", at_once: int = 1) -> list[Trial]:
        drawn = self._drawn.setdefault((kind, setup, case), [])
        machine = self._machines.setdefault((kind, setup), self.place.machine(kind, self.suite))
        while len(drawn) < n:
            size = min(n, len(drawn) + at_once)
            runner = Runner(labelled(setup), self.suite.having([case]), size, self.place.store, machine)
            outcomes = runner.replay() if self.place.offline else runner.run(quiet=True)
            if errors := [outcome.error for outcome in outcomes if outcome.error]:
                raise Outage(f"A request failed: {errors[0]}. The same command resumes.")
            drawn[:] = [outcome.trial for outcome in outcomes if outcome.trial]
            self.bar.total = max(self.bar.total, self.bar.n + 2)
            self.bar.update()
        return drawn[:n]

    def in_full(self, opening: Trial, like: Trial) -> list[Trial]:
        """The reply that a first token began, by its seed. It is only an example, so one that cannot be had is none."""
        key = trial_key(like.stack.digest, opening.case.input_digest, opening.repeat, "sample", opening.tools_digest)
        trial = self.place.store.finished(key)
        if trial is None and not self.place.offline:
            machine = self.place.machine("sample", self.suite)
            machine.prepare(like.setup)
            if trial := machine.attempt(Job(like.setup, opening.case, opening.repeat)).trial:
                trial = self.place.store.append(trial)
        return [trial.model_copy(update={"case": opening.case})] if trial and not trial.error else []

"""Draw trials a few at a time, so that an inquiry can stop early and show how far it is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tqdm.auto import tqdm

from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Case, Kind, Setup, Trial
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
    runner: Runner
    suite: Suite  # the one failing case, and its tools
    bar: tqdm
    _drawn: dict[tuple[Kind, Setup, Case], list[Trial]] = field(default_factory=dict)

    def without_real_tools(self) -> "Sampler":
        """A sampler for a case that the kit made up, whose calls the user never agreed to."""
        runner = Runner(replace(self.runner.settings, dry_tools=True))
        return Sampler(runner, runner.as_run([], self.suite), self.bar)

    def plan(self, doing: str, draws: int) -> None:
        """`draws` is how many may remain in the whole inquiry."""
        self.bar.total = self.bar.n + draws
        self.bar.set_description_str(doing)

    def draw(self, setup: Setup, case: Case, n: int = 1, *, kind: Kind = "sample", at_once: int = 1) -> list[Trial]:
        drawn = self._drawn.setdefault((kind, setup, case), [])
        while len(drawn) < n:
            size = min(n, len(drawn) + at_once)
            drawn[:] = self.runner.finished(kind, setup, self.suite.having([case]), size)
            self.bar.total = max(self.bar.total, self.bar.n + 2)
            self.bar.update()
        return drawn[:n]

    def in_full(self, opening: Trial, like: Trial) -> list[Trial]:
        """The reply that a first token began, by its seed. It is only an example, so one that cannot be had is none."""
        try:
            return self.runner.finished(
                "sample", like.setup, self.suite.having([opening.case]), range(opening.repeat, opening.repeat + 1)
            )
        except (LabError, Outage):
            return []

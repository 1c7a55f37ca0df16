"""What a run does about errors: which to record, and when to stop trying."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from enum import Enum, auto

from tqdm.auto import tqdm

from toolcall_lab.backends import can
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.failures import OutOfQuota
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Setup
from toolcall_lab.trials.jobs import Attempt, Job
from toolcall_lab.trials.machine import Machine

# After this many errors in a row a case waits for the next run, and after this many such cases the setup does.
GIVE_UP_AFTER = 3
Machines = dict[str, Machine]


class Next(Enum):
    """What to do with an attempt."""

    RECORD = auto()
    SKIP = auto()
    HAND_OVER = auto()  # to another machine


class FailurePolicy:
    """Keeps count of each setup's errors on one server."""

    def __init__(self, has_several_setups: bool) -> None:
        self.has_several_setups = has_several_setups
        # All of these go by a setup's label.
        self.causes: dict[str | None, Exception] = {}  # of its missing trials
        self.refused: set[str | None] = set()
        self._streaks: dict[str | None, Counter[str]] = defaultdict(Counter)  # errors by case, since a finished trial
        self._asked: set[str | None] = set()

    def refuse(self, setup: Setup, error: Exception) -> None:
        """Make no more trials of this setup."""
        is_news = str(error) not in map(str, self.causes.values())
        if self.has_several_setups and is_news:
            tqdm.write(f"Skipping {setup.label}: {error}", file=sys.stderr)
        self.causes[setup.label] = error
        self.refused.add(setup.label)

    def gives_up(self, job: Job) -> bool:
        """Whether the job's case or setup has failed too often to be tried again in this run."""
        if job.setup.label in self.refused:
            return True
        streak = self._streaks[job.setup.label]
        return streak[job.case.id] >= GIVE_UP_AFTER or len(streak) >= GIVE_UP_AFTER

    def after(self, job: Job, attempt: Attempt, machine_name: str) -> Next:
        """Take note of an attempt, and say what to do with it."""
        label = job.setup.label
        is_first_request = label not in self._asked
        self._asked.add(label)
        if attempt.error is None:
            self._streaks[label].clear()
            return Next.RECORD
        if _rules_out_the_setup(job, attempt, is_first_request):
            self.refuse(job.setup, attempt.error)
            return Next.SKIP
        self._streaks[label][job.case.id] += 1
        self.causes[label] = Outage(f"Not tried, after repeated errors: {attempt.error}")
        return Next.RECORD


def _rules_out_the_setup(job: Job, attempt: Attempt, is_first_request: bool) -> bool:
    if attempt.trial is None or isinstance(attempt.error, OutOfQuota):
        return True
    # A server that cannot be inspected shows a bad name or key only when it is first asked.
    return is_first_request and isinstance(attempt.error, LabError) and not can(job.setup, Ability.INSPECT)


class MachinePolicy(FailurePolicy):
    """For a shared run: a machine that fails is left out, unless the case turns out to be at fault."""

    def __init__(self, has_several_setups: bool, present: Callable[[], Machines]) -> None:
        super().__init__(has_several_setups)
        self._present = present
        self._dropped: set[str] = set()
        self._dropped_on_case: dict[str, set[str]] = defaultdict(set)

    def machines(self) -> Machines:
        """Those that are present and have not been left out."""
        return {name: machine for name, machine in self._present().items() if name not in self._dropped}

    def drop(self, machine_name: str, error: BaseException | None) -> None:
        self._dropped.add(machine_name)
        tqdm.write(f"Going on without {machine_name}: {error}", file=sys.stderr)

    def after(self, job: Job, attempt: Attempt, machine_name: str) -> Next:
        failed_on_case = self._dropped_on_case[job.case.id]
        if self._blames_the_machine(job, attempt) and self.machines().keys() - {machine_name}:
            failed_on_case.add(machine_name)
            self.drop(machine_name, attempt.error)
            return Next.HAND_OVER
        if attempt.trial and attempt.error:  # the case fails everywhere, so those machines were not at fault
            self._dropped -= failed_on_case
        return super().after(job, attempt, machine_name)

    def _blames_the_machine(self, job: Job, attempt: Attempt) -> bool:
        if attempt.trial is None:
            return True
        if not isinstance(attempt.error, Outage) or self._streaks[job.setup.label][job.case.id]:
            return False
        return len(self._dropped_on_case[job.case.id]) < GIVE_UP_AFTER - 1

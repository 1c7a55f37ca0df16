"""What a run does about errors: which to record, and when to stop trying."""

import sys
from collections import Counter, defaultdict
from enum import Enum, auto

from tqdm.auto import tqdm

from toolcall_lab.backends import kind_of
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.http import OutOfQuota
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Setup
from toolcall_lab.trials.machine import Attempt, Job

# After this many errors in a row a case waits for the next run, and after this many such cases the setup does.
GIVE_UP_AFTER = 3


class Next(Enum):
    RECORD = auto()
    SKIP = auto()
    HAND_OVER = auto()  # to another machine


class FailurePolicy:
    def __init__(self, is_sweep: bool) -> None:
        self.is_sweep = is_sweep
        self.causes: dict[str | None, Exception] = {}  # of a setup's missing trials, by its label
        self.refused: set[str | None] = set()
        self._streaks: dict[str | None, Counter[str]] = defaultdict(Counter)  # errors since the last finished trial
        self._asked: set[str | None] = set()

    def refuse(self, setup: Setup, error: Exception) -> None:
        if self.is_sweep and str(error) not in map(str, self.causes.values()):
            tqdm.write(f"Skipping {setup.label}: {error}", file=sys.stderr)
        self.causes[setup.label] = error
        self.refused.add(setup.label)

    def gives_up(self, job: Job) -> bool:
        streak = self._streaks[job.setup.label]
        return job.setup.label in self.refused or max(streak[job.case.id], len(streak)) >= GIVE_UP_AFTER

    def after(self, job: Job, attempt: Attempt, machine: str) -> Next:
        label, error = job.setup.label, attempt.error
        # A server that cannot be inspected shows a bad name or key only when it is first asked.
        is_unproven = label not in self._asked and Ability.INSPECT not in kind_of(job.setup.model).abilities
        self._asked.add(label)
        if error is None:
            self._streaks[label].clear()
        elif attempt.trial is None or isinstance(error, OutOfQuota) or (isinstance(error, LabError) and is_unproven):
            self.refuse(job.setup, error)
            return Next.SKIP
        else:
            self._streaks[label][job.case.id] += 1
            self.causes[label] = Outage(f"Not tried, after repeated errors: {error}")
        return Next.RECORD

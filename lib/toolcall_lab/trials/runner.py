"""Run every setup on every case, skipping what the store already holds. docs/machines.md has the reasons."""

import json
import sys
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from toolcall_lab.calling.styles import check_setup
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Case, Setup, Stack, Trial, trial_key
from toolcall_lab.trials.machines import Machine, Site, machines
from toolcall_lab.trials.store import Store
from toolcall_lab.trials.suites import Suite

# After this many errors in a row a case waits for the next run, and after this many such cases the setup does.
GIVE_UP_AFTER = 3
BLOCKS_PER_MACHINE = 4
REFRESH_SECONDS = 1.0
_NO_MACHINE = "Not tried, since no machine was left."
Label = str | None


class Job(NamedTuple):
    setup: Setup
    case: Case
    repeat: int


@dataclass
class Runner:
    suite: Suite
    repeats: int
    store: Store
    site: Site
    trials: dict[tuple[Label, str, int], Trial] = field(default_factory=dict)  # by label, case id and repeat
    refusals: dict[Label, str] = field(default_factory=dict)  # why a setup has trials missing

    def __post_init__(self) -> None:
        self._stacks: dict[Label, Stack] = {}
        self._ready: set[tuple[str, Label]] = set()  # machine and setup
        self._dropped: set[str] = set()
        self._refused: set[Label] = set()
        self._streaks: dict[Label, Counter[str]] = defaultdict(Counter)  # errors since the last finished trial
        self._asked: set[Label] = set()
        self._dropped_by: dict[str, set[str]] = defaultdict(set)  # machines, by the case that they failed on
        self._lock = threading.RLock()
        self._refreshed = 0.0
        self._stopped = False
        self._bar: tqdm | None = None

    def run(self, setups: Sequence[Setup]) -> None:
        self._is_sweep = len(setups) > 1
        for setup in setups:
            try:
                check_setup(setup, self.site.hosts[0])
            except LabError as error:
                self._refuse(setup, error)
        if not (usable := [setup for setup in setups if setup.label not in self._refused]):
            return
        self._remaining = len(usable) * len(self.suite) * self.repeats
        self._is_shared = len(self.site.hosts) > 1 or self.site.scheduler is not None
        with machines(self.site, self.suite.tools) as self._present:
            try:
                # Loading weights is slow, so each model is used up before the next.
                for model in dict.fromkeys(setup.model for setup in usable):
                    self._run_model([setup for setup in usable if setup.model == model])
            finally:
                self._stopped = True
                if self._bar is not None:
                    self._bar.close()

    def replay(self, setups: Sequence[Setup]) -> None:
        """Take trials from the store alone. With no server to ask, setups match as they were stated."""
        stacks: dict[str, str] = {}
        for trial in sorted(self.store, key=lambda trial: trial.started):
            if trial.kind == self.site.kind and not trial.error:
                stacks[trial.setup.factors_digest] = trial.stack.digest  # the latest, never a mixture
        for setup in setups:
            if list(self._take_stored(setup, stacks.get(setup.factors_digest, ""))):
                raise LabError(
                    f"The store lacks trials of {setup.label!r}. Run it once without `offline`. "
                    "If it only reused another setup's trials, state it as that one was stated."
                )

    def _machines(self) -> dict[str, Machine]:
        return {name: machine for name, machine in self._present().items() if name not in self._dropped}

    def _run_model(self, setups: list[Setup]) -> None:
        jobs = [job for setup in setups for job in self._plan(setup)]
        self._remaining += len(jobs) - len(setups) * len(self.suite) * self.repeats
        if self._is_shared:
            self._share(jobs)
        else:
            [(name, machine)] = self._machines().items()
            self._work(name, machine, deque([deque(jobs)]))
        for setup in setups:
            self.refusals.setdefault(setup.label, _NO_MACHINE)
        for released in self._on_each(lambda machine: machine.release(setups[0].model)).values():
            if not self._is_shared:  # a machine that has gone by now has spoilt nothing
                released.result()

    def _on_each(self, action: Callable[[Machine], Any]) -> dict[str, Future[Any]]:
        started = {name: _start(action, own, in_thread=self._is_shared) for name, own in self._machines().items()}
        wait(started.values())
        return started

    def _plan(self, setup: Setup) -> list[Job]:
        """The setup's missing trials, once every machine has been found to mean the same by it."""
        prepared = self._on_each(lambda machine: machine.prepare(setup))
        stacks = {name: future.result() for name, future in prepared.items() if not future.exception()}
        try:
            failures = {name: error for name, future in prepared.items() if (error := future.exception())}
            if not stacks:
                raise next(iter(failures.values()), LabError(_NO_MACHINE))
            for name, failure in failures.items():
                self._drop(name, failure)
            self._stacks[setup.label] = next(iter(stacks.values()))
            for name, stack in stacks.items():
                _require_same(self._stacks[setup.label], stack, name)
            jobs = list(self._take_stored(setup, self._stacks[setup.label].digest))
            if jobs and not self._is_shared:  # this loads the model, so a finished run skips it
                [(name, machine)] = self._machines().items()
                machine.confirm(setup)
                self._ready.add((name, setup.label))
        except (LabError, Outage) as error:
            self._refuse(setup, error)
            return []
        return jobs

    def _take_stored(self, setup: Setup, stack_digest: str) -> Iterator[Job]:
        """Keep the stored trials and yield the others, ordered so that the server's prompt cache is reused."""
        for case in sorted(self.suite, key=lambda case: json.dumps(case.tools)):
            for repeat in range(self.repeats):
                if not self._take(job := Job(setup, case, repeat), stack_digest):
                    yield job

    def _share(self, jobs: list[Job]) -> None:
        """A block holds every setup's trials of some cases, so that no setup has a machine to itself."""
        slots = list(dict.fromkeys((job.case.input_digest, job.repeat) for job in jobs))
        count = min(len(slots), BLOCKS_PER_MACHINE * max(2, len(self._machines())))
        block_of = {slot: index * count // len(slots) for index, slot in enumerate(slots)}
        blocks: deque[deque[Job]] = deque(deque() for _ in range(count))
        for job in jobs:
            blocks[block_of[job.case.input_digest, job.repeat]].append(job)
        working: dict[str, Future[None]] = {}
        while working or (blocks and self._machines()):
            for name, machine in self._machines().items():
                if blocks and name not in working:
                    working[name] = _start(self._work, name, machine, blocks, in_thread=True)
            wait(working.values(), timeout=1, return_when=FIRST_COMPLETED)
            for name in [name for name, future in working.items() if future.done()]:
                working.pop(name).result()

    def _work(self, name: str, machine: Machine, blocks: deque[deque[Job]]) -> None:
        while True:
            with self._lock:
                if not blocks:
                    return
                block = blocks.popleft()
            while block and not self._stopped:
                bar = self._progress(block[0].setup)
                if not self._do(name, machine, block[0]):
                    return blocks.appendleft(block)
                block.popleft()
                bar.update()

    def _do(self, name: str, machine: Machine, job: Job) -> bool:
        """False if the machine failed, and the job is left to another."""
        label, streak = job.setup.label, self._streaks[job.setup.label]
        with self._lock:
            if label in self._refused or max(streak[job.case.id], len(streak)) >= GIVE_UP_AFTER or self._is_done(job):
                return True
        trial, error = self._attempt(name, machine, job)
        with self._lock:
            # A case that fails on one machine after another is itself to blame.
            is_suspect = isinstance(error, Outage) and not streak[job.case.id]
            is_machines_fault = trial is None or (is_suspect and len(self._dropped_by[job.case.id]) < GIVE_UP_AFTER - 1)
            if is_machines_fault and self._machines().keys() - {name}:
                self._dropped_by[job.case.id].add(name)
                self._drop(name, error)
                return False
            # A hosted model shows a bad name or key only when it is first asked.
            is_unproven = job.setup.model.startswith("openai:") and label not in self._asked
            self._asked.add(label)
            if trial is None or (isinstance(error, LabError) and is_unproven):
                self._refuse(job.setup, error)
                return True
            trial = trial.model_copy(update={"machine": name if self._is_shared else ""})
            self.store.append(trial)
            self._keep(job, trial)
            if trial.error:
                streak[job.case.id] += 1
                self._dropped -= self._dropped_by[job.case.id]  # it was not their fault
                self.refusals[label] = f"Not tried, after repeated errors: {trial.error}"
            else:
                streak.clear()
        return True

    def _is_done(self, job: Job) -> bool:
        """Another process, or an identical case, may have done it meanwhile."""
        if time.monotonic() - self._refreshed > REFRESH_SECONDS:
            self.store.refresh()
            self._refreshed = time.monotonic()
        return self._take(job, self._stacks[job.setup.label].digest)

    def _attempt(self, name: str, machine: Machine, job: Job) -> tuple[Trial | None, Exception | None]:
        try:
            if (name, job.setup.label) not in self._ready:  # a worker may have joined since the plan was made
                _require_same(self._stacks[job.setup.label], machine.prepare(job.setup), name)
                machine.confirm(job.setup)
                self._ready.add((name, job.setup.label))
            return machine.run(*job)
        except (LabError, Outage) as error:
            return None, error

    def _take(self, job: Job, stack_digest: str) -> bool:
        if trial := self.store.finished(trial_key(stack_digest, job.case.input_digest, job.repeat, self.site.kind)):
            self._keep(job, trial)
        return trial is not None

    def _keep(self, job: Job, trial: Trial) -> None:
        # Labels and expectations are today's, not those stored.
        today = trial.model_copy(update={"setup": job.setup, "case": job.case})
        self.trials[job.setup.label, job.case.id, job.repeat] = today

    def _progress(self, setup: Setup) -> tqdm:
        with self._lock:
            if self._bar is None:  # made late, so that a run with nothing to do shows none
                self._bar = tqdm(
                    total=self._remaining, unit="trial", smoothing=0.02, mininterval=1, disable=self.site.quiet
                )
        self._bar.total = self._remaining
        self._bar.set_description(setup.label, refresh=False)
        return self._bar

    def _drop(self, name: str, error: BaseException | None) -> None:
        self._dropped.add(name)
        tqdm.write(f"Going on without {name}: {error}", file=sys.stderr)

    def _refuse(self, setup: Setup, error: Exception | None) -> None:
        if self._is_sweep and str(error) not in self.refusals.values():
            tqdm.write(f"Skipping {setup.label}: {error}", file=sys.stderr)
        self.refusals[setup.label] = str(error)
        self._refused.add(setup.label)


def _require_same(first: Stack, other: Stack, name: str) -> None:
    for part in ("weights", "server", "template_digest", "options"):
        if getattr(first, part) != getattr(other, part):
            raise LabError(
                f"The machines differ in {part.removesuffix('_digest')}, so their trials cannot be pooled: "
                f"{name} has {getattr(other, part)}, and another has {getattr(first, part)}."
            )


def _start(action: Callable[..., Any], *arguments: Any, in_thread: bool) -> Future[Any]:
    """Unlike an executor's threads, this one cannot hold up an interrupted program."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(action(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start() if in_thread else work()
    return outcome

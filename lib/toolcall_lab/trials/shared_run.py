"""Share one run between several machines. docs/machines.md has the reasons."""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from tqdm.auto import tqdm

from toolcall_lab.backends.http import public_address
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Setup, Stack, digest
from toolcall_lab.threads import in_background
from toolcall_lab.tools.execution import EndlessResult
from toolcall_lab.trials.dask_workers import workers
from toolcall_lab.trials.machine import Attempt, Job, Machine
from toolcall_lab.trials.policy import GIVE_UP_AFTER, FailurePolicy, Next
from toolcall_lab.trials.runner import Outcome, Runner

BLOCKS_PER_MACHINE = 4
_NO_MACHINE = "Not tried, since no machine was left."
Machines = dict[str, Machine]


class MachinePolicy(FailurePolicy):
    """A machine that fails is left out, unless the case turns out to be at fault."""

    def __init__(self, is_sweep: bool, present: Callable[[], Machines]) -> None:
        super().__init__(is_sweep)
        self._present = present
        self._dropped: set[str] = set()
        self._dropped_by: dict[str, set[str]] = defaultdict(set)  # the case that they failed on

    def machines(self) -> Machines:
        return {name: machine for name, machine in self._present().items() if name not in self._dropped}

    def drop(self, machine: str, error: BaseException | None) -> None:
        self._dropped.add(machine)
        tqdm.write(f"Going on without {machine}: {error}", file=sys.stderr)

    def after(self, job: Job, attempt: Attempt, machine: str) -> Next:
        failed = self._dropped_by[job.case.id]
        is_suspect = isinstance(attempt.error, Outage) and not self._streaks[job.setup.label][job.case.id]
        is_at_fault = attempt.trial is None or (is_suspect and len(failed) < GIVE_UP_AFTER - 1)
        if is_at_fault and self.machines().keys() - {machine}:
            failed.add(machine)
            self.drop(machine, attempt.error)
            return Next.HAND_OVER
        if attempt.trial and attempt.error:
            self._dropped -= failed
        return super().after(job, attempt, machine)


class SharedRunner(Runner):
    policy: MachinePolicy

    def share(self, hosts: Sequence[str], scheduler: Any) -> list[Outcome]:
        if hosts and scheduler is not None:
            raise LabError("Give either hosts or a scheduler. Each Dask worker uses its own Ollama.")
        fixed = {public_address(host): replace(self.machine, host=host) for host in hosts}
        self._stopped = False
        self._seen: Machines = {}
        self._matching: set[tuple[str, str | None]] = set()  # machine and label
        with nullcontext(lambda: fixed) if hosts else workers(scheduler, self.machine) as present:
            self.policy = MachinePolicy(self.policy.is_sweep, present)
            try:
                return self.run()
            finally:
                self._stopped = True

    def _on_each(self, action: Callable[[Machine], Any]) -> dict[str, Future[Any]]:
        started = {name: in_background(action, machine) for name, machine in self.policy.machines().items()}
        wait(started.values())
        return started

    def _prepare(self, setup: Setup) -> Stack:
        """Every machine has to mean the same by the setup."""
        prepared = self._on_each(lambda machine: machine.prepare(setup))
        failures = {name: error for name, future in prepared.items() if (error := future.exception())}
        if not (stacks := {name: prepared[name].result() for name in prepared if name not in failures}):
            raise next(iter(failures.values()), LabError(_NO_MACHINE))
        for name, failure in failures.items():
            self.policy.drop(name, failure)
        first = next(iter(stacks.values()))
        for name, stack in stacks.items():
            self._require_same(first, stack, name, setup)
        addresses = sorted({stack.address for stack in stacks.values()})
        if len(addresses) > 1:  # servers that show no weights may differ unseen, so their trials belong to the group
            return first.model_copy(update={"address": digest(addresses)})
        return first

    def _require_same(self, first: Stack, other: Stack, machine: str, setup: Setup) -> None:
        for part in ("weights", "server", "template_digest", "options"):
            if getattr(first, part) != getattr(other, part):
                raise LabError(
                    f"The machines differ in {part.removesuffix('_digest')}, so their trials cannot be pooled: "
                    f"{machine} has {getattr(other, part)}, and another has {getattr(first, part)}."
                )
        self._matching.add((machine, setup.label))

    def _confirm(self, setup: Setup) -> None:
        """Each machine does so before its first attempt."""

    def _attempt(self, job: Job, machine: str) -> Attempt:
        try:
            if (machine, job.setup.label) not in self._matching:  # it has joined since the plan was made
                stack = self._seen[machine].prepare(job.setup)
                self._require_same(self._stacks[job.setup.label], stack, machine, job.setup)
            return self._seen[machine].attempt(job)
        except EndlessResult:
            raise
        except (LabError, Outage) as error:
            return Attempt(None, error)

    def _perform(self, model: str, jobs: list[Job]) -> None:
        """A block holds every setup's trials of some cases, so that no setup has a machine to itself."""
        slots = list(dict.fromkeys((job.case.input_digest, job.repeat) for job in jobs))
        count = min(len(slots), BLOCKS_PER_MACHINE * max(2, len(self.policy.machines())))
        block_of = {slot: index * count // len(slots) for index, slot in enumerate(slots)}
        blocks: deque[deque[Job]] = deque(deque() for _ in range(count))
        for job in jobs:
            blocks[block_of[job.case.input_digest, job.repeat]].append(job)
        working: dict[str, Future[None]] = {}
        while working or (blocks and self.policy.machines()):
            self._seen |= (usable := self.policy.machines())
            for name in usable:
                if blocks and name not in working:
                    working[name] = in_background(self._work, name, blocks)
            wait(working.values(), timeout=1, return_when=FIRST_COMPLETED)
            for name in [name for name, future in working.items() if future.done()]:
                working.pop(name).result()
        for job in (job for block in blocks for job in block):
            self.policy.causes.setdefault(job.setup.label, LabError(_NO_MACHINE))
        self._on_each(lambda machine: machine.release(model))  # one that has gone by now has spoilt nothing

    def _work(self, machine: str, blocks: deque[deque[Job]]) -> None:
        while not self._stopped:
            with self._lock:
                if not blocks:
                    return
                block = blocks.popleft()
            while block and not self._stopped:
                if not self._do(block[0], machine):
                    return blocks.appendleft(block)
                block.popleft()

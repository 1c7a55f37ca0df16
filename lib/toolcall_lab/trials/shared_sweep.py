"""Share one sweep between several machines, each with a server of its own."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from toolcall_lab.backends.addresses import public_address
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Setup, Stack, digest
from toolcall_lab.threads import in_background
from toolcall_lab.tools.results import EndlessResult
from toolcall_lab.trials.dask_workers import workers
from toolcall_lab.trials.jobs import Attempt, Job, Outcome
from toolcall_lab.trials.machine import Machine
from toolcall_lab.trials.policy import MachinePolicy, Machines
from toolcall_lab.trials.sweep import Sweep

BLOCKS_PER_MACHINE = 4
_NO_MACHINE = "Not tried, since no machine was left."
Block = deque[Job]


class SharedSweep(Sweep):
    """A sweep over several hosts, or over the workers of a Dask scheduler. Machines may come and go."""

    policy: MachinePolicy

    def run(self) -> list[Outcome]:
        self._ever_seen: Machines = {}
        self._known_to_match: set[tuple[str, str | None]] = set()  # a machine's name and a setup's label
        with self._machines_present() as present:
            self.policy = MachinePolicy(self.policy.has_several_setups, present)
            return super().run()

    def _machines_present(self) -> AbstractContextManager[Callable[[], Machines]]:
        if self.settings.scheduler is not None:
            return workers(self.settings.scheduler, self.machine)
        machines = {public_address(host): replace(self.machine, host=host) for host in self.settings.hosts}
        return nullcontext(lambda: machines)

    def _on_each(self, action: Callable[[Machine], Any]) -> dict[str, Future[Any]]:
        started = {name: in_background(action, machine) for name, machine in self.policy.machines().items()}
        wait(started.values())
        return started

    def _prepare(self, setup: Setup) -> Stack:
        """Make the setup ready on every machine. All of them have to mean the same by it."""
        prepared = self._on_each(lambda machine: machine.prepare(self.kind, setup))
        failures = {name: error for name, future in prepared.items() if (error := future.exception())}
        stacks = {name: future.result() for name, future in prepared.items() if name not in failures}
        if not stacks:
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

    def _require_same(self, first: Stack, other: Stack, machine_name: str, setup: Setup) -> None:
        for part in ("weights", "server", "template_digest", "options"):
            if getattr(first, part) != getattr(other, part):
                raise LabError(
                    f"The machines differ in {part.removesuffix('_digest')}, so their trials cannot be pooled: "
                    f"{machine_name} has {getattr(other, part)}, and another has {getattr(first, part)}."
                )
        self._known_to_match.add((machine_name, setup.label))

    def _confirm(self, setup: Setup) -> None:
        """There is nothing to do here: each machine confirms a setup before its first attempt."""

    def _attempt(self, job: Job, machine_name: str) -> Attempt:
        machine = self._ever_seen[machine_name]
        try:
            if (machine_name, job.setup.label) not in self._known_to_match:  # it has joined since the plan was made
                stack = machine.prepare(self.kind, job.setup)
                self._require_same(self._stacks[job.setup.label], stack, machine_name, job.setup)
            return machine.attempt(self.kind, job)
        except EndlessResult:
            raise
        except (LabError, Outage) as error:
            return Attempt(None, error)

    def _perform(self, model: str, jobs: list[Job]) -> None:
        blocks = _in_blocks(jobs, BLOCKS_PER_MACHINE * max(2, len(self.policy.machines())))
        working: dict[str, Future[None]] = {}
        while working or (blocks and self.policy.machines()):
            usable = self.policy.machines()
            self._ever_seen |= usable
            for name in usable:
                if blocks and name not in working:
                    working[name] = in_background(self._work_on_blocks, name, blocks)
            wait(working.values(), timeout=1, return_when=FIRST_COMPLETED)
            finished = [name for name, future in working.items() if future.done()]
            for name in finished:
                working.pop(name).result()
        for block in blocks:
            for job in block:
                self.policy.causes.setdefault(job.setup.label, LabError(_NO_MACHINE))
        self._on_each(lambda machine: machine.release(model))  # one that has gone by now has spoilt nothing

    def _work_on_blocks(self, machine_name: str, blocks: deque[Block]) -> None:
        while not self._is_stopped:
            with self._lock:
                if not blocks:
                    return
                block = blocks.popleft()
            while block and not self._is_stopped:
                if not self._do(block[0], machine_name):
                    blocks.appendleft(block)  # for another machine
                    return
                block.popleft()


def _in_blocks(jobs: list[Job], at_most: int) -> deque[Block]:
    """Each block holds every setup's trials of some cases, so that no setup has a machine to itself."""
    requests = list(dict.fromkeys((job.case.input_digest, job.repeat) for job in jobs))
    count = min(len(requests), at_most)
    block_of = {request: position * count // len(requests) for position, request in enumerate(requests)}
    blocks: deque[Block] = deque(deque() for _ in range(count))
    for job in jobs:
        blocks[block_of[job.case.input_digest, job.repeat]].append(job)
    return blocks

"""Run every setup on every case, in an order that suits the server, skipping what the store already holds."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from tqdm.auto import tqdm

from toolcall_lab.agent.styles import stated_style
from toolcall_lab.backends import backend_for
from toolcall_lab.cases.judge import needs_rerun
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Setup, Stack, Trial, trial_key
from toolcall_lab.trials.machine import Attempt, Job, Machine
from toolcall_lab.trials.policy import FailurePolicy, Next
from toolcall_lab.trials.scrubbing import can_be_judged_as
from toolcall_lab.trials.store import Store

MAX_TRIALS = 1_000_000
REFRESH_SECONDS = 1.0


class Outcome(NamedTuple):
    job: Job
    trial: Trial | None
    error: str | None
    reused: bool = False  # taken from the store, not made by this run


class Runner:
    """One run of labelled setups, on one machine.

    A `fresh` run takes nothing from the store. A `gated` one takes only trials whose tools and weights can be checked.
    """

    def __init__(
        self,
        setups: Sequence[Setup],
        suite: Suite,
        repeats: int,
        store: Store,
        machine: Machine,
        fresh: bool = False,
        gated: bool = False,
    ) -> None:
        if not machine.timeout > 0:
            raise LabError(f"The timeout must be above 0 seconds, not {machine.timeout}.")
        if not isinstance(repeats, int) or not 1 <= repeats * len(suite) * len(setups) <= MAX_TRIALS:
            raise LabError(
                f"repeats must be a whole number from 1, for at most {MAX_TRIALS:,} trials; got {repeats!r}."
            )
        self.setups, self.suite, self.repeats, self.store, self.machine = setups, suite, repeats, store, machine
        self.fresh, self.gated = fresh, gated
        self.policy = FailurePolicy(is_sweep=len(setups) > 1)
        self._trials: dict[tuple[str | None, str, int], Trial] = {}  # by label, case id and repeat
        self._made: dict[str, dict[str | None, Trial]] = {}  # by key and label
        self._stacks: dict[str | None, Stack] = {}
        self._lock = threading.RLock()
        self._refreshed = 0.0
        self._bar: tqdm | None = None

    def run(self, *, quiet: bool = False) -> list[Outcome]:
        for setup in self.setups:
            try:
                stated_style(setup).check(setup, backend_for(setup.model, self.machine.host))
            except LabError as error:
                self.policy.refuse(setup, error)
        usable = [setup for setup in self.setups if setup.label not in self.policy.refused]
        self._quiet, self._expected = quiet, len(usable) * len(self.suite) * self.repeats
        try:
            for model in dict.fromkeys(setup.model for setup in usable):  # loading weights is slow
                setups = [setup for setup in usable if setup.model == model]
                jobs = [job for setup in setups for job in self._plan(setup)]
                self._expected += len(jobs) - len(setups) * len(self.suite) * self.repeats
                self._perform(model, jobs)
        except KeyboardInterrupt as interrupt:  # IPython shows this in place of hundreds of lines
            note = "Interrupted. Finished trials are stored: run the cell again to resume."
            interrupt._render_traceback_ = lambda: [note]  # type: ignore[attr-defined]
            raise
        finally:
            if self._bar is not None:
                self._bar.close()
        return self._outcomes()

    def replay(self) -> list[Outcome]:
        """Take trials from the store alone. With no server to ask, setups match as they were stated."""
        if self.fresh:
            raise LabError("`fresh` reuses no stored trial, and `offline` runs no new one. Choose one of them.")
        stacks: dict[str, str] = {}
        for trial in sorted(self.store, key=lambda trial: trial.started):
            if (trial.kind == "probe") == (self.machine.kind == "probe") and not trial.error:
                stacks[trial.setup.factors_digest] = trial.stack.digest  # the latest, never a mixture
        for setup in self.setups:
            stack_digest = stacks.get(setup.factors_digest, "")
            for job in self._take_stored(setup, stack_digest):
                # A trial of format 1 does not say what its tools' code was.
                key = trial_key(stack_digest, job.case.input_digest, job.repeat, self.machine.kind)
                stored = self.store.finished(key)
                if stored is None:
                    raise LabError(
                        f"The store lacks trials of {setup.label!r}. Run it once without `offline`. "
                        "If it only reused another setup's trials, state it as that one was stated."
                    )
                self._keep(job, stored)
        return self._outcomes()

    def _outcomes(self) -> list[Outcome]:
        if not self._trials:
            causes = {str(error): error for error in self.policy.causes.values()}
            [first, *others] = causes.values()
            raise first if isinstance(first, LabError) and not others else LabError("\n".join(causes))
        outcomes = []
        for job in (Job(s, case, n) for s in self.setups for case in self.suite for n in range(self.repeats)):
            if trial := self._trials.get((job.setup.label, job.case.id, job.repeat)):
                outcomes.append(Outcome(job, trial, trial.error, not trial.error and trial.key not in self._made))
            else:
                outcomes.append(Outcome(job, None, str(self.policy.causes[job.setup.label])))
        return outcomes

    def _plan(self, setup: Setup) -> list[Job]:
        """The setup's missing trials."""
        try:
            self._stacks[setup.label] = self._prepare(setup)
            if jobs := list(self._take_stored(setup, self._stacks[setup.label].digest)):
                self._confirm(setup)  # this loads the model, so a finished run skips it
        except (LabError, Outage) as error:
            self.policy.refuse(setup, error)
            return []
        return jobs

    def _prepare(self, setup: Setup) -> Stack:
        return self.machine.prepare(setup)

    def _confirm(self, setup: Setup) -> None:
        self.machine.confirm(setup)

    def _perform(self, model: str, jobs: list[Job]) -> None:
        waiting, claimed = deque(jobs), []
        while waiting:
            if not self._do(job := waiting.pop() if self.store.is_follower else waiting.popleft(), waits=False):
                claimed.append(job)
        for job in claimed:  # the other process may have failed, or been killed
            self._do(job)
        self.machine.release(model)

    def _attempt(self, job: Job, machine: str) -> Attempt:
        return self.machine.attempt(job)

    def _do(self, job: Job, machine: str = "", *, waits: bool = True) -> bool:
        """False if the job is left to another process or machine. One that hangs is waited for only so long."""
        key = self._key(job, self._stacks[job.setup.label].digest)
        with self._lock:
            is_alone = not self._may_reuse(job) or self.policy.gives_up(job)
        with nullcontext(True) if is_alone else self.store.claim(key, self.machine.timeout * waits) as is_free:
            return (is_free or waits) and self._do_claimed(job, machine)

    def _do_claimed(self, job: Job, machine: str) -> bool:
        with self._lock:
            bar = self._progress(job.setup)
            is_wanted = not (self.policy.gives_up(job) or self._is_done(job))
        if is_wanted:
            attempt = self._attempt(job, machine)
            with self._lock:
                if (step := self.policy.after(job, attempt, machine)) is Next.HAND_OVER:
                    return False
                if step is Next.RECORD and attempt.trial:
                    stack = self._stacks[job.setup.label]  # of all the machines that share the run
                    trial = self.store.append(attempt.trial.model_copy(update={"machine": machine, "stack": stack}))
                    self._keep(job, trial)
                    if not trial.error:
                        self._made.setdefault(trial.key, {})[job.setup.label] = trial
        bar.update()
        return True

    def _take_stored(self, setup: Setup, stack_digest: str) -> Iterator[Job]:
        """Keep the stored trials and yield the others, ordered so that the server's prompt cache is reused."""
        for case in sorted(self.suite, key=lambda case: json.dumps(case.tools)):
            for repeat in range(self.repeats):
                if not self._take(job := Job(setup, case, repeat), stack_digest):
                    yield job

    def _is_done(self, job: Job) -> bool:
        """Another process, or an identical case, may have done it meanwhile."""
        self.store.refresh(whole=(is_due := time.monotonic() - self._refreshed > REFRESH_SECONDS))
        if is_due:
            self._refreshed = time.monotonic()
        return self._take(job, self._stacks[job.setup.label].digest)

    def _key(self, job: Job, stack_digest: str) -> str:
        tools_digest = self.machine.tools_digest(job.case)
        return trial_key(stack_digest, job.case.input_digest, job.repeat, self.machine.kind, tools_digest)

    def _take(self, job: Job, stack_digest: str) -> bool:
        key = self._key(job, stack_digest)
        if self._may_reuse(job):
            trial = self.store.finished(key)
        else:
            trial = self._made.get(key, {}).get(job.setup.label)
        if trial is None or not can_be_judged_as(trial, job.case):
            return False
        if needs_rerun(trial.model_copy(update={"case": job.case})):
            return False
        self._keep(job, trial)
        return True

    def _may_reuse(self, job: Job) -> bool:
        """A user's tool may read anything, and a server that shows no weights may have swapped them."""
        if self.gated and (self.machine.tools_digest(job.case) or not self._stacks[job.setup.label].shows_weights):
            return False
        return not self.fresh

    def _keep(self, job: Job, trial: Trial) -> None:
        # Labels and expectations are today's, not those stored.
        today = trial.model_copy(update={"setup": job.setup, "case": job.case, "kind": self.machine.kind})
        self._trials[job.setup.label, job.case.id, job.repeat] = today

    def _progress(self, setup: Setup) -> tqdm:
        if self._bar is None:  # made late, so that a run with nothing to do shows none
            self._bar = tqdm(total=self._expected, unit="trial", smoothing=0.02, mininterval=1, disable=self._quiet)
        self._bar.total = self._expected
        self._bar.set_description(setup.label, refresh=False)
        return self._bar

"""Make the trials that the store lacks, in an order that suits the server."""

import json
import threading
import time
from collections import deque
from collections.abc import Sequence

from tqdm.auto import tqdm

from toolcall_lab.agent.styles import stated_style
from toolcall_lab.backends import backend_for
from toolcall_lab.cases.judge import needs_rerun
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Kind, Setup, Stack, Trial
from toolcall_lab.threads import in_background
from toolcall_lab.trials.jobs import Attempt, Job, Outcome, as_asked
from toolcall_lab.trials.machine import Machine
from toolcall_lab.trials.policy import FailurePolicy, Next
from toolcall_lab.trials.scrubbing import can_be_judged_as
from toolcall_lab.trials.settings import RunSettings

REFRESH_SECONDS = 1.0  # between looks at the store's other folders
_INTERRUPTED = "Interrupted. Finished trials are stored: run the cell again to resume."


class Sweep:
    """One pass over a list of jobs, on one server. Other processes may be writing to the same store."""

    def __init__(self, kind: Kind, jobs: Sequence[Job], machine: Machine, settings: RunSettings, quiet: bool) -> None:
        self.kind = kind
        self.jobs = jobs
        self.machine = machine
        self.settings = settings
        self.store = settings.store
        self.setups = list({job.setup.label: job.setup for job in jobs}.values())
        self.policy = FailurePolicy(has_several_setups=len(self.setups) > 1)
        self._stacks: dict[str | None, Stack] = {}  # by label
        self._trials: dict[tuple[str | None, str, int], Trial] = {}  # by the job's name
        self._made: dict[str, dict[str | None, Trial]] = {}  # by key, and then by label
        self._causes: dict[tuple[str | None, str, int], Exception | None] = {}  # of errors, by the job's name
        self._lock = threading.RLock()
        self._refreshed = 0.0
        self._is_stopped = False
        self._is_quiet = quiet
        self._bar = tqdm(disable=True)

    def run(self) -> list[Outcome]:
        """An outcome for each job."""
        for setup in self.setups:
            self._check(setup)
        try:
            # Loading weights is slow, so all setups of one model run together.
            for model in dict.fromkeys(setup.model for setup in self.setups):
                missing = [job for setup in self.setups if setup.model == model for job in self._plan(setup)]
                self._bar = self._progress_bar(missing)
                self._perform(model, missing)
                self._bar.close()
        except KeyboardInterrupt as interrupt:
            # IPython shows this in place of hundreds of lines.
            interrupt._render_traceback_ = lambda: [_INTERRUPTED]  # type: ignore[attr-defined]
            raise
        finally:
            self._is_stopped = True
            self._bar.close()
        return [self._outcome(job) for job in self.jobs]

    def _outcome(self, job: Job) -> Outcome:
        trial = self._trials.get(job.name)
        if trial is None:
            return Outcome(job, None, str(self.policy.causes[job.setup.label]))
        if not trial.error and trial.key not in self._made:
            return Outcome(job, trial.as_reused(), None)
        return Outcome(job, trial, trial.error, cause=self._causes.get(job.name))

    # Planning

    def _check(self, setup: Setup) -> None:
        """Report a mistake that shows without a server before anything slow starts."""
        try:
            stated_style(setup).check(setup, backend_for(setup, self.machine.host))
        except LabError as error:
            self.policy.refuse(setup, error)

    def _plan(self, setup: Setup) -> list[Job]:
        """Take the setup's stored trials, and return the jobs that are left."""
        jobs = [job for job in self.jobs if job.setup is setup]
        if setup.label in self.policy.refused:
            return []
        try:
            self._stacks[setup.label] = self._prepare(setup)
            missing = [job for job in jobs if not self._take_stored(job)]
            if missing:
                self._confirm(setup)  # this loads the model, so a finished run skips it
        except (LabError, Outage) as error:
            self.policy.refuse(setup, error)
            return []
        return _for_the_prompt_cache(missing)

    def _prepare(self, setup: Setup) -> Stack:
        return self.machine.prepare(self.kind, setup)

    def _confirm(self, setup: Setup) -> None:
        self.machine.confirm(setup)

    # Reusing

    def _key(self, job: Job) -> str:
        return self.machine.key(self.kind, job, self._stacks[job.setup.label].digest)

    def _take_stored(self, job: Job) -> bool:
        """Use a trial that is already there for this job, and say whether there was one."""
        key = self._key(job)
        if self._may_reuse(job):
            stored = self.store.finished(key)
        else:
            stored = self._made.get(key, {}).get(job.setup.label)
        if stored is None or not can_be_judged_as(stored, job.case):
            return False
        trial = as_asked(stored, job, self.kind)
        if needs_rerun(trial):
            return False
        self._trials[job.name] = trial
        return True

    def _may_reuse(self, job: Job) -> bool:
        if self.settings.fresh:
            return False
        if not self.settings.gated:
            return True
        # A user's tool may read anything, and a server that shows no weights may have swapped them.
        has_users_tools = bool(self.machine.tools_digest(self.kind, job.case))
        return self._stacks[job.setup.label].shows_weights and not has_users_tools

    def _was_done_meanwhile(self, job: Job) -> bool:
        """Another process, or an identical case, may have made the trial since the plan."""
        is_due = time.monotonic() - self._refreshed > REFRESH_SECONDS
        self.store.refresh(whole=is_due)
        if is_due:
            self._refreshed = time.monotonic()
        return self._take_stored(job)

    # Making

    def _perform(self, model: str, jobs: list[Job]) -> None:
        # One setup's jobs end before the next one's begin, since the server may have to restart for it.
        for setup in self.setups:
            if own := [job for job in jobs if job.setup is setup]:
                self._do_side_by_side(own, self.machine.conversations_at_once(setup))
        self.machine.release(model)

    def _do_side_by_side(self, jobs: list[Job], at_once: int) -> None:
        waiting = deque(jobs)
        others = [in_background(self._work_through, waiting) for _ in range(min(at_once, len(jobs)) - 1)]
        self._work_through(waiting)
        for other in others:
            other.result()

    def _work_through(self, waiting: deque[Job]) -> None:
        claimed_elsewhere = []
        while job := self._next(waiting):
            if not self._do(job, waits=False):
                claimed_elsewhere.append(job)
        for job in claimed_elsewhere:  # the other process may have failed, or been killed
            self._do(job)

    def _next(self, waiting: deque[Job]) -> Job | None:
        with self._lock:
            if self._is_stopped or not waiting:
                return None
            if self.store.is_follower:  # another machine works on the same jobs from the front
                return waiting.pop()
            return waiting.popleft()

    def _do(self, job: Job, machine_name: str = "", *, waits: bool = True) -> bool:
        """Do the job, or return False if it is left to another process or machine."""
        with self._lock:
            needs_claim = self._may_reuse(job) and not self.policy.gives_up(job)
        if not needs_claim:
            return self._do_claimed(job, machine_name)
        patience = self.settings.timeout if waits else 0
        with self.store.claim(self._key(job), patience) as is_ours:
            # A process that hangs is waited for only until the timeout.
            if is_ours or waits:
                return self._do_claimed(job, machine_name)
            return False

    def _do_claimed(self, job: Job, machine_name: str) -> bool:
        with self._lock:
            self._bar.set_description(job.setup.label, refresh=False)
            is_wanted = not self.policy.gives_up(job) and not self._was_done_meanwhile(job)
        if is_wanted:
            attempt = self._attempt(job, machine_name)
            with self._lock:
                step = self.policy.after(job, attempt, machine_name)
                if step is Next.HAND_OVER:
                    return False
                if step is Next.RECORD and attempt.trial:
                    self._record(job, attempt.trial, machine_name)
                    self._causes[job.name] = attempt.error
        self._bar.update()
        return True

    def _attempt(self, job: Job, machine_name: str) -> Attempt:
        return self.machine.attempt(self.kind, job)

    def _record(self, job: Job, trial: Trial, machine_name: str) -> None:
        stack = self._stacks[job.setup.label]  # it stands for all the machines that share the run
        stored = self.store.append(trial.model_copy(update={"machine": machine_name, "stack": stack}))
        self._trials[job.name] = as_asked(stored, job, self.kind)
        if not stored.error:
            self._made.setdefault(stored.key, {})[job.setup.label] = stored

    def _progress_bar(self, jobs: list[Job]) -> tqdm:
        """Each model has a bar of its own, since what a later model lacks is not known until it has been obtained."""
        is_hidden = self._is_quiet or not jobs
        return tqdm(total=len(jobs), unit="trial", smoothing=0.02, mininterval=1, disable=is_hidden)


def _for_the_prompt_cache(jobs: list[Job]) -> list[Job]:
    """Cases with the same tools begin with the same text, which a server reads only once if they come in a row."""
    cases = {job.case.id: job.case for job in jobs}
    tools_as_text = {case_id: json.dumps(case.tools) for case_id, case in cases.items()}
    return sorted(jobs, key=lambda job: tools_as_text[job.case.id])

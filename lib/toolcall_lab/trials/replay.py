"""Answer jobs from the store alone. With no server to ask, a setup is matched as it was stated."""

from collections.abc import Sequence

from toolcall_lab.errors import MissingTrials
from toolcall_lab.records import Kind, trial_key
from toolcall_lab.trials.jobs import Job, Outcome, as_asked
from toolcall_lab.trials.machine import Machine
from toolcall_lab.trials.store import Store


def replay(kind: Kind, jobs: Sequence[Job], machine: Machine, store: Store) -> list[Outcome]:
    """The stored trial of every job, or MissingTrials."""
    stacks = _latest_stacks(kind, store)
    outcomes = []
    for job in jobs:
        stack_digest = stacks.get(job.setup.factors_digest, "")
        key = machine.key(kind, job, stack_digest)
        key_in_format_1 = trial_key(stack_digest, job.case.input_digest, job.repeat, kind)  # it had no tools in it
        stored = store.finished(key) or store.finished(key_in_format_1)
        if stored is None:
            raise MissingTrials(
                f"The store lacks trials of {job.setup.label!r}. Run it once without `offline`. "
                "If it only reused another setup's trials, state it as that one was stated."
            )
        outcomes.append(Outcome(job, as_asked(stored, job, kind).as_reused(), error=None))
    return outcomes


def _latest_stacks(kind: Kind, store: Store) -> dict[str, str]:
    """What each stated setup meant when it last ran. Trials of two meanings are never mixed."""
    wants_probes = kind == "probe"
    stacks = {}
    for trial in sorted(store, key=lambda trial: trial.started):
        is_probe = trial.kind == "probe"
        if is_probe == wants_probes and not trial.error:
            stacks[trial.setup.factors_digest] = trial.stack.digest
    return stacks

"""One trial to make, and what came of it."""

from typing import NamedTuple

from toolcall_lab.records import Case, Kind, Setup, Trial


class Job(NamedTuple):
    """One repeat of one case under one setup."""

    setup: Setup
    case: Case
    repeat: int

    @property
    def name(self) -> tuple[str | None, str, int]:
        """What tells this job from the others of its run."""
        return self.setup.label, self.case.id, self.repeat


class Attempt(NamedTuple):
    """What a machine returns for a job. There is no trial if the setup could not be made ready."""

    trial: Trial | None
    error: Exception | None = None


class Outcome(NamedTuple):
    """What a run returns for a job."""

    job: Job
    trial: Trial | None
    error: str | None
    cause: Exception | None = None  # of the error

    @property
    def reused(self) -> bool:
        """Whether the trial was taken from the store, and not made by this run."""
        return self.trial is not None and self.trial.was_reused


def as_asked(stored: Trial, job: Job, kind: Kind) -> Trial:
    """The stored trial with the label and expectations of the job that reuses it."""
    return stored.model_copy(update={"setup": job.setup, "case": job.case, "kind": kind})

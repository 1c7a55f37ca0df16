"""Where trials are run and kept, and what may be reused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.errors import LabError
from toolcall_lab.trials.store import Store

Hosts = str | Sequence[str] | None


@dataclass(frozen=True)
class RunSettings:
    """How trials are executed: on which servers, how many at a time, and which stored ones are reused."""

    store: Store
    given_hosts: Hosts = None  # with several, the trials are divided among them
    scheduler: Any = None  # a Dask address or Client, whose workers share the run
    timeout: float = TIMEOUT_SECONDS  # for one request
    at_once: int | None = None  # how many conversations one server holds at a time; None lets its back end choose
    offline: bool = False  # read the store, and ask no server
    fresh: bool = False  # reuse no stored trial
    # The run decides whether a CI job passes, so reuse a trial only if its tools and weights are provably unchanged.
    gated: bool = False
    dry_tools: bool = False  # run none of the user's tools; a conversation ends at its call to one
    remove_pulled: bool = False  # delete each model that this run had to download
    experiment: str = ""  # the experiment's name, which is stored in each new trial

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise LabError(f"The timeout must be above 0 seconds, not {self.timeout}.")
        if self.at_once is not None and self.at_once < 1:
            raise LabError(f"At least one conversation must run at a time, not {self.at_once}.")
        if self.fresh and self.offline:
            raise LabError("`fresh` reuses no stored trial, and `offline` runs no new one. Choose one of them.")
        if self.hosts and self.scheduler is not None:
            raise LabError("Give either hosts or a scheduler. Each Dask worker uses its own Ollama.")

    @property
    def hosts(self) -> list[str]:
        """The hosts in order, without duplicates."""
        if not self.given_hosts:
            return []
        if isinstance(self.given_hosts, str):
            return [self.given_hosts]
        return list(dict.fromkeys(self.given_hosts))

    @property
    def host(self) -> str | None:
        """The first host, or None for the default server."""
        return next(iter(self.hosts), None)

    @property
    def is_shared(self) -> bool:
        """Whether the trials are divided among several machines."""
        return len(self.hosts) > 1 or self.scheduler is not None

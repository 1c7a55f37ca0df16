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
    """Everything about a run that is neither a setup nor a case."""

    store: Store
    given_hosts: Hosts = None  # several share the run
    scheduler: Any = None  # a Dask address or Client, whose workers share the run
    timeout: float = TIMEOUT_SECONDS  # for one request
    at_once: int = 1  # conversations on one server
    offline: bool = False  # read the store, and ask no server
    fresh: bool = False  # reuse no stored trial
    gated: bool = False  # a gate rests on the run, so reuse only trials whose tools and weights can be checked
    dry_tools: bool = False  # run none of the user's tools
    remove_pulled: bool = False  # delete each model that the run pulled
    experiment: str = ""  # stored in each new trial

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise LabError(f"The timeout must be above 0 seconds, not {self.timeout}.")
        if self.at_once < 1:
            raise LabError(f"At least one conversation must run at a time, not {self.at_once}.")
        if self.fresh and self.offline:
            raise LabError("`fresh` reuses no stored trial, and `offline` runs no new one. Choose one of them.")
        if self.hosts and self.scheduler is not None:
            raise LabError("Give either hosts or a scheduler. Each Dask worker uses its own Ollama.")

    @property
    def hosts(self) -> list[str]:
        """Each host once."""
        if isinstance(self.given_hosts, str):
            return [self.given_hosts]
        return list(dict.fromkeys(self.given_hosts or ()))

    @property
    def host(self) -> str | None:
        """The first host, or None for the default server."""
        return next(iter(self.hosts), None)

    @property
    def is_shared(self) -> bool:
        """Whether several machines share the run."""
        return len(self.hosts) > 1 or self.scheduler is not None

"""Dask workers as machines, each with a server of its own."""

import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from toolcall_lab.errors import LabError, Outage
from toolcall_lab.trials.jobs import Attempt
from toolcall_lab.trials.machine import Machine
from toolcall_lab.trials.scrubbing import fit_to_keep

WORKER_WAIT_SECONDS = 3600  # a batch system may keep them queued for long
_on_this_worker: dict[str, Machine] = {}


def _on_worker(token: str, machine: Machine | None, method: str, *arguments: Any) -> Any:
    """Runs on a worker: call a method of its Machine, which is sent with the first call only."""
    if machine:
        _on_this_worker[token] = machine
    result = getattr(_on_this_worker[token], method)(*arguments)
    if isinstance(result, Attempt) and result.trial:  # only the worker knows the keys in its environment
        return result._replace(trial=fit_to_keep(result.trial))
    return result


class _Worker:
    """Stands for a Machine that lives on one Dask worker."""

    def __init__(self, client: Any, address: str, machine: Machine) -> None:
        self._client, self._address, self._token = client, address, uuid.uuid4().hex
        self._unsent: Machine | None = machine

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        machine = self._unsent
        self._unsent = None
        future = self._client.submit(
            _on_worker, self._token, machine, method, *arguments, workers=[self._address], pure=False
        )
        while True:
            try:
                return future.result(timeout=1)
            except (LabError, Outage):
                raise
            except TimeoutError:
                if self._address not in self._client.nthreads():  # Dask would wait for it for ever
                    future.cancel()
                    raise Outage("The Dask worker has gone") from None
            except Exception as error:
                raise Outage(f"The Dask worker failed: {error!r}") from error


@contextmanager
def workers(scheduler: Any, blank: Machine) -> Iterator[Callable[[], dict[str, Any]]]:
    """Yield a function that lists the scheduler's present workers, by address, each with a copy of `blank`."""
    try:
        from distributed import Client
    except ImportError:
        raise LabError('A scheduler needs the Dask extra: pip install "toolcall-lab[dask]".') from None
    try:
        opened = Client(scheduler, set_as_default=False) if isinstance(scheduler, str) else None
    except (OSError, ValueError) as error:
        raise LabError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    known: dict[str, _Worker] = {}
    with opened or nullcontext(scheduler) as client:

        def present() -> dict[str, Any]:
            if not client.nthreads():
                print("Waiting for a Dask worker", file=sys.stderr)
                client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
            return {name: known.setdefault(name, _Worker(client, name, blank)) for name in client.nthreads()}

        yield present

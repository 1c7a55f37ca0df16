"""Where trials run: on a server that this process talks to, or on a Dask worker with its own."""

import sys
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from langchain_core.tools import BaseTool

from toolcall_lab.calling.loop import SEED_LIMIT, Task, converse
from toolcall_lab.calling.styles import Asker, prepare
from toolcall_lab.calling.tool_files import declared_tool
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Case, Setup, Stack, Trial, digest
from toolcall_lab.serving.models import Model, obtain
from toolcall_lab.serving.server import connect, public_address, retry_outages
from toolcall_lab.trials.decision import PROBE_OPTIONS, check_probe_applies

Hosts = str | Sequence[str] | None
WORKER_WAIT_SECONDS = 3600  # a batch system may keep them queued for long


@dataclass(frozen=True)
class Site:
    """How and where a run's requests are made."""

    kind: Literal["sample", "probe"]
    host: Hosts
    scheduler: Any
    timeout: float
    remove_pulled: bool = False
    quiet: bool = False  # the caller shows progress of its own

    @property
    def hosts(self) -> list[str | None]:
        return [*dict.fromkeys([self.host] if isinstance(self.host, str) else self.host or [])] or [None]


@dataclass
class Machine:
    """One server, and the setups that have been made ready on it."""

    site: Site
    host: str | None
    tools: Mapping[str, BaseTool]
    _models: dict[str, Model | Exception] = field(default_factory=dict)
    _askers: dict[str | None, Asker] = field(default_factory=dict)

    def prepare(self, setup: Setup) -> Stack:
        """This may download a model, but does not load one."""
        if setup.model not in self._models and not setup.model.startswith("openai:"):
            try:
                self._models[setup.model] = obtain(connect(self.host), setup.model)
            except (LabError, Outage) as error:
                self._models[setup.model] = error  # the model's other setups need not try again
        if isinstance(model := self._models.get(setup.model), Exception):
            raise model
        asker = self._askers[setup.label] = prepare(setup, self.host, self.site.timeout, model)
        if self.site.kind == "probe":
            check_probe_applies(asker)
        return asker.stack

    def confirm(self, setup: Setup) -> None:
        asker = self._askers[setup.label]
        if asker.prompter:
            retry_outages(asker.prompter.confirm)(asker.stack.options)

    def run(self, setup: Setup, case: Case, repeat: int) -> tuple[Trial, Exception | None]:
        asker = self._askers[setup.label]
        # Setups share seeds, which takes some luck out of their differences. The `seed` option varies them.
        seed = int(digest([asker.stack.options.get("seed"), case.input_digest, repeat]), 16) % SEED_LIMIT
        tools = {name: tool for name, tool in self.tools.items() if name in case.tool_names}
        max_steps = min(setup.max_steps, case.max_steps or setup.max_steps)
        task = Task(asker, case.tools, tools, {**asker.stack.options, "seed": seed}, max_steps)
        if case.calls_only and not tools:  # the case brings schemas of its own, with nothing to run
            declared = {tool.name: tool for tool in (declared_tool(own, check=False) for own in case.tools)}
            task = replace(task, tools=declared, runs_tools=False)
        if self.site.kind == "probe":
            task = replace(task, options=task.options | PROBE_OPTIONS, max_steps=1, runs_tools=False)
        started = datetime.now(UTC).isoformat(timespec="milliseconds")
        trial = Trial(
            setup=setup, stack=asker.stack, case=case, repeat=repeat, seed=seed, started=started, kind=self.site.kind
        )
        try:
            return trial.model_copy(update={"steps": converse(task, case.messages).steps}), None
        except (Outage, LabError) as error:
            return trial.model_copy(update={"error": str(error)}), error

    def release(self, name: str) -> None:
        if isinstance(model := self._models.pop(name, None), Model) and self.site.remove_pulled:
            model.remove_if_pulled()


_on_this_worker: dict[str, Machine] = {}


def _on_worker(token: str, machine: Machine | None, method: str, *arguments: Any) -> Any:
    if machine:
        _on_this_worker[token] = machine
    return getattr(_on_this_worker[token], method)(*arguments)


class _Worker:
    """Stands for a Machine that lives on one Dask worker."""

    def __init__(self, client: Any, address: str, machine: Machine) -> None:
        self._client, self._address, self._token = client, address, uuid.uuid4().hex
        self._unsent: Machine | None = machine

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        machine, self._unsent = self._unsent, None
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
def machines(site: Site, tools: Mapping[str, BaseTool]) -> Iterator[Callable[[], dict[str, Any]]]:
    """A function that gives the machines by name. Dask workers may come and go."""
    if site.scheduler is None:
        fixed = {public_address(host or ""): Machine(site, host, tools) for host in site.hosts}
        yield lambda: fixed
        return
    if site.host:
        raise LabError("Give either hosts or a scheduler. Each Dask worker uses its own Ollama.")
    try:
        from distributed import Client
    except ImportError:
        raise LabError('A scheduler needs the Dask extra: pip install "toolcall-lab[dask]".') from None
    try:
        opened = Client(site.scheduler, set_as_default=False) if isinstance(site.scheduler, str) else None
    except (OSError, ValueError) as error:
        raise LabError(f"No Dask scheduler answers at {site.scheduler}: {error}") from None
    workers: dict[str, _Worker] = {}
    with opened or nullcontext(site.scheduler) as client:

        def present() -> dict[str, Any]:
            if not client.nthreads():
                print("Waiting for a Dask worker", file=sys.stderr)
                client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
            blank = Machine(replace(site, scheduler=None), None, tools)
            return {name: workers.setdefault(name, _Worker(client, name, blank)) for name in client.nthreads()}

        yield present

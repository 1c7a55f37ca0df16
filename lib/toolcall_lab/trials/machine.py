"""One server, the setups that have been made ready on it, and one trial of any of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from langchain_core.tools import BaseTool

from toolcall_lab.agent.loop import SEED_LIMIT, Task, converse
from toolcall_lab.agent.styles import Style, style_for
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.base import Backend
from toolcall_lab.backends.http import retry_outages
from toolcall_lab.cases.judge import calls_are_expected
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Case, Kind, Setup, Stack, Step, Trial, digest
from toolcall_lab.tools.execution import EndlessResult
from toolcall_lab.trials.probe import PROBE_OPTIONS, check_probe_applies, with_marker_named


class Job(NamedTuple):
    setup: Setup
    case: Case
    repeat: int


class Attempt(NamedTuple):
    trial: Trial | None  # None if the setup could not be made ready
    error: Exception | None = None


def _are_expected(trial: Trial, steps: Sequence[Step]) -> bool:
    return calls_are_expected(trial.model_copy(update={"steps": tuple(steps)}))


@dataclass
class Machine:
    kind: Kind
    host: str | None
    timeout: float
    tools: Mapping[str, BaseTool]
    remove_pulled: bool = False
    dry_tools: bool = False
    run: str = ""  # see Place
    experiment: str = ""
    tool_fingerprints: Mapping[str, str] = field(default_factory=dict)
    _backends: dict[str, Backend] = field(default_factory=dict, init=False)
    _unobtainable: dict[str, Exception] = field(default_factory=dict, init=False)
    _styles: dict[str | None, Style] = field(default_factory=dict, init=False)
    _confirmed: set[str | None] = field(default_factory=set, init=False)

    def prepare(self, setup: Setup) -> Stack:
        """This may download a model, but does not load one."""
        if setup.label not in self._styles:
            style = style_for(setup, self._obtained(setup.model))
            if setup.is_own:
                style.stack = style.stack.model_copy(update={"weights": f"{setup.model} #{self.run}"})
            if self.kind == "probe":
                check_probe_applies(style)
            self._styles[setup.label] = style
        return self._styles[setup.label].stack

    def _obtained(self, model: str) -> Backend:
        if model not in self._backends:
            self._backends[model] = backend_for(model, self.host, self.timeout)
            try:
                self._backends[model].describe()
            except (LabError, Outage) as error:
                self._unobtainable[model] = error  # the model's other setups need not try again
        if model in self._unobtainable:
            raise self._unobtainable[model]
        return self._backends[model]

    def confirm(self, setup: Setup) -> None:
        if setup.label not in self._confirmed:
            retry_outages(self._styles[setup.label].confirm)()
            self._confirmed.add(setup.label)

    def tools_digest(self, case: Case) -> str:
        """A hash of the source and data of the tools that the case offers. A probe runs none."""
        offered = {name: self.tool_fingerprints[name] for name in case.tool_names if name in self.tool_fingerprints}
        return digest(offered) if offered and self.kind != "probe" else ""

    def attempt(self, job: Job) -> Attempt:
        setup, case, repeat = job
        self.confirm(setup)
        style = self._styles[setup.label]
        # Setups share seeds, which takes some luck out of their differences. The `seed` option varies them.
        seed = int(digest([style.stack.options.get("seed"), case.input_digest, repeat]), 16) % SEED_LIMIT
        tools = {name: tool for name, tool in self.tools.items() if name in case.tool_names}
        max_steps = min(setup.max_steps, case.max_steps or setup.max_steps)
        # A case may bring schemas of its own, with nothing to run.
        runs_tools = (bool(tools) or not case.calls_only) and not (self.dry_tools and setup.is_own)
        task = Task(style, case.tools, tools, {**style.stack.options, "seed": seed}, max_steps, runs_tools)
        if self.kind == "probe":
            task = replace(task, options=task.options | PROBE_OPTIONS, max_steps=1, runs_tools=False)
        started = datetime.now(UTC).isoformat(timespec="milliseconds")
        trial = Trial(
            setup=setup,
            stack=style.stack,
            case=case,
            repeat=repeat,
            seed=seed,
            started=started,
            kind=self.kind,
            run=self.run,
            experiment=self.experiment,
            tools_digest=self.tools_digest(case),
        )
        try:
            steps = converse(replace(task, are_expected=partial(_are_expected, trial)), case.messages).steps
            return Attempt(trial.model_copy(update={"steps": tuple(with_marker_named(step, style) for step in steps)}))
        except EndlessResult:
            raise
        except (Outage, LabError) as error:
            return Attempt(trial.model_copy(update={"error": str(error)}), error)

    def release(self, model: str) -> None:
        if self.remove_pulled and model in self._backends:
            self._backends[model].release()

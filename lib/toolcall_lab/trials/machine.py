"""One server, the setups that have been made ready on it, and one trial of any of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from langchain_core.tools import BaseTool

from toolcall_lab.agent.loop import SEED_LIMIT, Task, converse
from toolcall_lab.agent.styles import Style, style_for
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import retry_outages
from toolcall_lab.cases.judge import calls_are_expected
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Case, Kind, Setup, Stack, Step, Trial, digest, trial_key
from toolcall_lab.tools.results import EndlessResult
from toolcall_lab.trials.jobs import Attempt, Job
from toolcall_lab.trials.probe import PROBE_OPTIONS, check_probe_applies, with_marker_named


@dataclass
class Machine:
    """It holds no store and no connection until it is used, so that it can be sent to a Dask worker."""

    host: str | None
    timeout: float
    tools: Mapping[str, BaseTool]
    tool_fingerprints: Mapping[str, str] = field(default_factory=dict)
    at_once: int | None = None
    remove_pulled: bool = False
    dry_tools: bool = False
    run: str = ""
    experiment: str = ""
    _backends: dict[tuple[str, str | None], Backend] = field(default_factory=dict, init=False)  # by model and engine
    _unobtainable: dict[tuple[str, str | None], Exception] = field(default_factory=dict, init=False)
    _styles: dict[str, Style] = field(default_factory=dict, init=False)  # by the digest of a setup's factors
    _confirmed: set[str] = field(default_factory=set, init=False)

    def prepare(self, kind: Kind, setup: Setup) -> Stack:
        """Find out what the setup means on this server. This may download a model, but does not load one."""
        if setup.factors_digest not in self._styles:
            style = style_for(setup, self._obtained(setup))
            is_own_agent = Ability.CHAT not in style.backend.abilities
            if is_own_agent or (setup.request and not style.stack.shows_weights):
                # What is under test may have changed unseen since any other run, so the run is in its keys.
                style.stack = style.stack.model_copy(update={"weights": f"{setup.model} #{self.run}"})
            self._styles[setup.factors_digest] = style
        style = self._styles[setup.factors_digest]
        if kind == "probe":
            check_probe_applies(style)
        return style.stack

    def _obtained(self, setup: Setup) -> Backend:
        served = setup.model, setup.engine
        if served not in self._backends:
            self._backends[served] = backend_for(setup, self.host, self.timeout, self.at_once)
            try:
                self._backends[served].describe()
            except (LabError, Outage) as error:
                self._unobtainable[served] = error  # the model's other setups need not try again
        if served in self._unobtainable:
            raise self._unobtainable[served]
        return self._backends[served]

    def conversations_at_once(self, setup: Setup) -> int:
        """How many conversations of a prepared setup to hold at a time."""
        if self.tool_fingerprints and not self.at_once:
            return 1  # a user's tools run side by side only if the user says so
        style = self._styles[setup.factors_digest]
        return style.backend.conversations_at_once(style.stack.options)

    def confirm(self, setup: Setup) -> None:
        """Check, once, that the server prompts as the prepared setup says. This loads the model."""
        if setup.factors_digest not in self._confirmed:
            retry_outages(self._styles[setup.factors_digest].confirm)()
            self._confirmed.add(setup.factors_digest)

    def tools_digest(self, kind: Kind, case: Case) -> str:
        """A hash of the source and data of the tools that the case may run. It is empty if there are none."""
        offered = {name: self.tool_fingerprints[name] for name in case.tool_names if name in self.tool_fingerprints}
        if kind == "probe" or not offered:
            return ""
        return digest(offered)

    def key(self, kind: Kind, job: Job, stack_digest: str) -> str:
        """The key under which the job's trial is stored."""
        return trial_key(stack_digest, job.case.input_digest, job.repeat, kind, self.tools_digest(kind, job.case))

    def attempt(self, kind: Kind, job: Job) -> Attempt:
        """Hold one conversation under a prepared setup."""
        self.confirm(job.setup)
        style = self._styles[job.setup.factors_digest]
        trial = self._blank_trial(kind, job, style.stack)
        try:
            conversation = converse(self._task(trial, style), job.case.messages)
            steps = tuple(with_marker_named(step, style) for step in conversation.steps)
        except EndlessResult:
            raise
        except (Outage, LabError) as error:
            return Attempt(trial.model_copy(update={"error": str(error)}), error)
        return Attempt(trial.model_copy(update={"steps": steps}))

    def _blank_trial(self, kind: Kind, job: Job, stack: Stack) -> Trial:
        # Setups share seeds, which takes some luck out of their differences. The `seed` option varies them.
        seed = int(digest([stack.options.get("seed"), job.case.input_digest, job.repeat]), 16) % SEED_LIMIT
        return Trial(
            setup=job.setup,
            stack=stack,
            case=job.case,
            repeat=job.repeat,
            seed=seed,
            started=datetime.now(UTC).isoformat(timespec="milliseconds"),
            kind=kind,
            run=self.run,
            experiment=self.experiment,
            tools_digest=self.tools_digest(kind, job.case),
        )

    def _task(self, trial: Trial, style: Style) -> Task:
        case, setup = trial.case, trial.setup
        tools = {name: tool for name, tool in self.tools.items() if name in case.tool_names}
        has_only_schemas = case.calls_only and not tools
        is_dry_agent = self.dry_tools and Ability.CHAT not in style.backend.abilities

        def are_expected(steps: Sequence[Step]) -> bool:
            return calls_are_expected(trial.model_copy(update={"steps": tuple(steps)}))

        task = Task(
            style,
            case.tools,
            tools,
            options=style.stack.options | {"seed": trial.seed},
            max_steps=min(setup.max_steps, case.max_steps or setup.max_steps),
            runs_tools=not (has_only_schemas or is_dry_agent),
            are_expected=are_expected,
        )
        if trial.kind == "probe":
            return replace(task, options=task.options | PROBE_OPTIONS, max_steps=1, runs_tools=False)
        return task

    def release(self, model: str) -> None:
        """Delete the model, if this run pulled it and was asked to."""
        for backend in self._backends.values():
            if self.remove_pulled and backend.model == model:
                backend.release()

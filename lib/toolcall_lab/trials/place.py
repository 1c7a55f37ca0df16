"""Where trials are run and kept."""

import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from toolcall_lab.agent.own.finding import held_schemas
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.cases.suite import Suite, up_to_missing_result
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Case, Kind, Setup, Trial
from toolcall_lab.tools.fingerprints import fingerprints
from toolcall_lab.tools.making import is_users_code, schema_of
from toolcall_lab.tools.tool_files import DeclaredTool, declared_tool
from toolcall_lab.trials.labels import Setups, labelled
from toolcall_lab.trials.machine import Machine
from toolcall_lab.trials.runner import Outcome, Runner
from toolcall_lab.trials.store import Store


@dataclass(frozen=True)
class Place:
    store: Store
    host: str | None = None
    timeout: float = TIMEOUT_SECONDS
    offline: bool = False
    remove_pulled: bool = False
    fresh: bool = False
    dry_tools: bool = False
    experiment: str = ""
    gated: bool = False  # a gate rests on the run, so it reuses only trials whose tools and weights can be checked
    # It also goes into the keys of a user's own agent, which may have changed unseen since any other run.
    run: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    _hashed: dict[tuple[int, ...], tuple[object, dict[str, str]]] = field(default_factory=dict, repr=False)

    def machine(self, kind: Kind, suite: Suite) -> Machine:
        choices = self.remove_pulled, self.dry_tools, self.run, self.experiment
        return Machine(kind, self.host, self.timeout, suite.tools, *choices, self._fingerprints(suite))

    def _fingerprints(self, suite: Suite) -> dict[str, str]:
        """Each tool is hashed once in a run, since running it may change the data that it holds."""
        tools = tuple(suite.tools.values())
        key = tuple(map(id, tools))
        if key not in self._hashed:
            self._hashed[key] = tools, fingerprints(suite.tools)  # holding the tools keeps their ids from being reused
        return self._hashed[key][1]

    def announce(self, setups: Sequence[Setup], suite: Suite) -> None:
        """Before a run, say what it will do outside the kit."""
        own = list(dict.fromkeys(setup.model for setup in setups if setup.is_own))
        notes = [f"Trials of {name} are never reused: the kit cannot see what has changed in it." for name in own]
        if not self.dry_tools:
            notes += _real_tools_note(own, suite)
        if own:
            notes.append("The kit stops LangChain's models and tools only. Code that uses neither runs on.")
        for note in [] if self.offline else [*notes, *_lacking_tools(setups, suite)]:
            print(note, file=sys.stderr)

    def as_run(self, setups: Sequence[Setup], suite: Suite) -> Suite:
        """With `dry_tools`, schemas stand in for real tools. No result comes back, so only first calls are judged."""
        if not self.dry_tools:
            return suite
        real, has_own = _real_tools(suite), any(setup.is_own for setup in setups)
        cases = [_dry(case, case.tool_names if has_own else real) for case in suite]
        tools = [declared_tool(schema_of(tool)) if name in real else tool for name, tool in suite.tools.items()]
        return type(suite)(cases, tools, suite.name)

    def collect(self, kind: Kind, setups: Setups, suite: Suite, repeats: int, *, quiet: bool = False) -> list[Outcome]:
        suite = self.as_run(named := labelled(setups), suite)
        runner = Runner(named, suite, repeats, self.store, self.machine(kind, suite), self.fresh, self.gated)
        return runner.replay() if self.offline else runner.run(quiet=quiet)

    def whole(self, kind: Kind, setups: Setups, suite: Suite, repeats: int = 1, *, quiet: bool = True) -> list[Trial]:
        """For a verdict, which must not rest on whichever requests got through."""
        outcomes = self.collect(kind, setups, suite, repeats, quiet=quiet)
        if error := next((outcome.error for outcome in outcomes if outcome.error), None):
            raise Outage(f"A request failed: {error}. Run it again to resume.")
        return [outcome.trial for outcome in outcomes if outcome.trial]

    def inspect(self, model: str) -> Backend | None:
        """None where there is no server that could say anything of the model."""
        backend = backend_for(model, self.host, self.timeout)
        return None if self.offline or Ability.INSPECT not in backend.abilities else backend


def _dry(case: Case, silent: Sequence[str]) -> Case:
    """The case as it is run when the tools in `silent` give no result."""
    if set(silent).isdisjoint(case.tool_names):
        return case
    if case.needs_call:
        if not any(call.name in (*silent, ANY_TOOL) for call in case.expect_calls):
            return case
        case = case.model_copy(update={"expect_text": ()})  # the user chose to have the calls judged alone
    return up_to_missing_result(case, silent)


def _real_tools_note(own: Sequence[str], suite: Suite) -> list[str]:
    expected = {call.name for case in suite for call in case.expect_calls}
    users = [name for name, tool in suite.tools.items() if is_users_code(tool)]
    real = [name for name in users if expected & {name, ANY_TOOL}]
    if expected:
        real += [f"any inside {name}" for name in own]
    if not real:
        return []
    return [
        f"Real tools will be executed: {', '.join(real)}. They run only for calls that a case expects. "
        "--dry-tools (dry_tools=True) runs none."
    ]


def _real_tools(suite: Suite) -> list[str]:
    return [name for name, tool in suite.tools.items() if not isinstance(tool, DeclaredTool)]


def _lacking_tools(setups: Sequence[Setup], suite: Suite) -> Iterator[str]:
    expected = {call.name for case in suite for call in case.expect_calls} - {ANY_TOOL}
    for setup in {setup.model: setup for setup in setups}.values():
        with suppress(LabError):  # the run reports an agent that cannot be found
            if (held := held_schemas(setup)) and (lacking := ", ".join(sorted(expected - held.keys()))):
                yield f"Warning: {setup.model} has no tool {lacking}, so the cases that expect it will fail."

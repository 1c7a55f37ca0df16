"""Where trials are run and kept."""

from dataclasses import dataclass

from toolcall_lab.backends import backend_for
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.errors import Outage
from toolcall_lab.records import Kind, Trial
from toolcall_lab.suites.suite import Suite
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

    def machine(self, kind: Kind, suite: Suite) -> Machine:
        return Machine(kind, self.host, self.timeout, suite.tools, self.remove_pulled)

    def collect(self, kind: Kind, setups: Setups, suite: Suite, repeats: int, *, quiet: bool = False) -> list[Outcome]:
        runner = Runner(labelled(setups), suite, repeats, self.store, self.machine(kind, suite))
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

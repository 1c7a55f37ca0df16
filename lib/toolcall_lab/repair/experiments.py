"""The small runs of which a diagnosis or a search is made."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from toolcall_lab.errors import Outage
from toolcall_lab.records import Setup
from toolcall_lab.serving.models import Model, obtain
from toolcall_lab.serving.server import connect
from toolcall_lab.trials.frames import collect
from toolcall_lab.trials.machines import Site
from toolcall_lab.trials.store import Store
from toolcall_lab.trials.suites import Suite


@dataclass
class Experiments:
    store: Store
    host: str | None
    timeout: float
    offline: bool

    def sample(self, setup: Setup, suite: Suite, repeats: int = 1) -> pd.DataFrame:
        return self._collect("sample", setup, suite, repeats)

    def probe(self, setup: Setup, suite: Suite) -> pd.DataFrame:
        return self._collect("probe", setup, suite, 1)

    def model(self, name: str) -> Model | None:
        """None where there is no Ollama to ask."""
        return None if self.offline or name.startswith("openai:") else obtain(connect(self.host), name)

    def _collect(self, kind: Literal["sample", "probe"], setup: Setup, suite: Suite, repeats: int) -> pd.DataFrame:
        site = Site(kind, self.host, None, self.timeout, quiet=True)
        return self.require_whole(collect(setup, suite, repeats, self.store, self.offline, site))

    @staticmethod
    def require_whole(trials: pd.DataFrame) -> pd.DataFrame:
        """A verdict must not rest on whichever requests got through."""
        if trials["error"].notna().any():
            raise Outage(f"A request failed: {trials['error'].dropna().iloc[0]}. Run it again to resume.")
        return trials

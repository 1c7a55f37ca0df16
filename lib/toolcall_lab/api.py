"""`run`, `probe` and `load`, which join the core to the extras."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from toolcall_lab.analysis import trial_table
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.errors import LabError
from toolcall_lab.extras import suite_sources
from toolcall_lab.extras.shared_run import SharedRunner
from toolcall_lab.records import Kind
from toolcall_lab.suites.suite import Suite
from toolcall_lab.trials.labels import Setups, labelled
from toolcall_lab.trials.place import Place
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store

Hosts = str | Sequence[str] | None


def run(
    setups: Setups,
    suite: Suite | str | Path = "classic",
    repeats: int = 10,
    *,
    store: Folders | Store = DEFAULT_STORE,
    host: Hosts = None,
    timeout: float = TIMEOUT_SECONDS,
    remove_pulled: bool = False,
    offline: bool = False,
    scheduler: Any = None,
) -> pd.DataFrame:
    """Sample each setup on each case, resuming from the store.

    A setup that cannot run gives rows with an `error` and no score. If none can, this raises LabError.
    `offline` reads the store and needs no server. `remove_pulled` deletes each model that this call pulled.
    Several hosts share the run, as do the workers of a Dask `scheduler` (an address or a Client).
    """
    return _collect(
        "sample", setups, suite, repeats, host, scheduler, Place(Store.at(store), None, timeout, offline, remove_pulled)
    )


def probe(
    setups: Setups,
    suite: Suite | str | Path = "classic",
    *,
    store: Folders | Store = DEFAULT_STORE,
    host: Hosts = None,
    timeout: float = TIMEOUT_SECONDS,
    offline: bool = False,
    scheduler: Any = None,
) -> pd.DataFrame:
    """The chance `p_call` that each reply opens a call, from one request for each case. See docs/statistics.md."""
    return _collect("probe", setups, suite, 1, host, scheduler, Place(Store.at(store), None, timeout, offline))


def load(store: Folders = DEFAULT_STORE, kind: Kind = "sample") -> pd.DataFrame:
    """Every stored trial, under its stored label. Built-in cases are judged by today's expectations."""
    opened = Store(store)
    if not (trials := [trial for trial in opened if trial.kind == kind]):
        raise LabError(f"There are no {kind} trials in {', '.join(map(str, opened.folders))}.")
    return trial_table.of_stored(trials)


def _collect(
    kind: Kind, setups: Setups, cases: Suite | str | Path, repeats: int, host: Hosts, scheduler: Any, place: Place
) -> pd.DataFrame:
    suite, hosts = suite_sources.suite(cases), list(dict.fromkeys([host] if isinstance(host, str) else host or []))
    place = replace(place, host=next(iter(hosts), None))
    if place.offline or (len(hosts) < 2 and scheduler is None):
        return trial_table.of_outcomes(place.collect(kind, setups, suite, repeats), kind)
    runner = SharedRunner(labelled(setups), suite, repeats, place.store, place.machine(kind, suite))
    return trial_table.of_outcomes(runner.share(hosts, scheduler), kind)

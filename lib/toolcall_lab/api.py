"""`run`, `probe` and `load`: trials as tables."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from toolcall_lab.agent.own.finding import find, tools_of
from toolcall_lab.analysis import trial_table
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.cases import sources
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.records import Kind, Setup
from toolcall_lab.trials.labels import Setups, labelled
from toolcall_lab.trials.place import Place
from toolcall_lab.trials.runner import Outcome
from toolcall_lab.trials.shared_run import SharedRunner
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
    fresh: bool = False,
    dry_tools: bool = False,
    opening: bool = False,
) -> pd.DataFrame:
    """Sample each setup on each case, resuming from the store.

    A setup that cannot run gives rows with an `error` and no score. If none can, this raises LabError.
    `offline` reads the store and needs no server. `remove_pulled` deletes each model that this call pulled.
    Several hosts share the run, as do the workers of a Dask `scheduler` (an address or a Client).
    A setup may be your own graph, chat model or function. `fresh` reuses no trial, and `dry_tools` runs no real tool.
    `opening` says that the setups' options cut each reply to its first tokens, so that only its decision is read.
    """
    kind: Kind = "opening" if opening else "sample"
    place = Place(Store.at(store), None, timeout, offline, remove_pulled, fresh, dry_tools)
    return trial_table.of_outcomes(outcomes(kind, setups, suite, repeats, host, scheduler, place), kind)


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
    place = Place(Store.at(store), None, timeout, offline)
    return trial_table.of_outcomes(outcomes("probe", setups, suite, 1, host, scheduler, place), "probe")


def load(store: Folders = DEFAULT_STORE, kind: Kind = "sample") -> pd.DataFrame:
    """Every stored trial of that kind. Samples include openings, which have a decision and no verdict.

    Built-in cases are judged by today's expectations.
    """
    (opened := Store.at(store)).refresh()
    is_named = opened is not store and opened is not Store.default
    if is_named and opened.folders[1:] and (absent := [folder for folder in opened.folders if not folder.is_dir()]):
        warnings.warn(f"There is no store at {absent[0]}.", stacklevel=2)
    kinds = ("sample", "opening") if kind == "sample" else (kind,)
    trials = [trial for trial in opened if trial.kind in kinds]
    if not trials:
        raise LabError(f"There are no {kind} trials in {', '.join(map(str, opened.folders))}.")
    return trial_table.of_stored(trials)


def suite_for(setups: Sequence[Setup], cases: Suite | str | Path, tools: Any = (), encoding: str = "utf-8") -> Suite:
    """Cases that need the user's tools, and are given none, are offered those of the user's own agent."""
    if not tools and isinstance(cases, str | Path) and (Path(cases).suffix or cases == sources.SMALL_TALK):
        tools = next(filter(None, (tools_of(find(setup.model)) for setup in setups if setup.is_own)), ())
    return sources.suite(cases, tools, encoding=encoding)


def outcomes(
    kind: Kind, setups: Setups, cases: Suite | str | Path, repeats: int, host: Hosts, scheduler: Any, place: Place
) -> list[Outcome]:
    named, hosts = labelled(setups), list(dict.fromkeys([host] if isinstance(host, str) else host or []))
    suite, place = suite_for(named, cases), replace(place, host=next(iter(hosts), None))
    if kind != "probe":
        place.announce(named, suite)
    if place.offline or (len(hosts) < 2 and scheduler is None):
        return place.collect(kind, named, suite, repeats)
    suite = place.as_run(named, suite)
    runner = SharedRunner(named, suite, repeats, place.store, place.machine(kind, suite), place.fresh, place.gated)
    return runner.share(hosts, scheduler)

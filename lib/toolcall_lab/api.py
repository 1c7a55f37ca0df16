"""`run`, `probe` and `load`: trials as tables."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from toolcall_lab.agent.own.finding import find_agent, own_agents, tools_of
from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.own_check import OwnCheck, require_usable, with_check
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.cases import sources
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.records import Kind, Setup
from toolcall_lab.trials.jobs import Outcome
from toolcall_lab.trials.labels import Setups, labelled
from toolcall_lab.trials.notices import announce
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import Hosts, RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store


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
    at_once: int | None = None,
    check: OwnCheck | None = None,
) -> pd.DataFrame:
    """Sample each setup on each case, resuming from the store.

    A setup that cannot run gives rows with an `error` and no score. If none can, this raises LabError.
    `offline` reads the store and needs no server. `remove_pulled` deletes each model that this call pulled.
    Several hosts share the run, as do the workers of a Dask `scheduler` (an address or a Client).
    A setup may be your own graph, chat model or function. `fresh` reuses no trial, and `dry_tools` runs no real tool.
    `opening` says that the setups' options cut each reply to its first tokens, so that only its decision is read.
    `at_once` is the number of conversations that one server holds at a time.
    `check` is a function of a trial, which fails it by returning False or a reason, or by an `assert`.
    It returns True to pass, unless it has no `return` and ends with an `assert`.
    """
    require_usable(check)
    settings = RunSettings(
        Store.at(store),
        host,
        scheduler=scheduler,
        timeout=timeout,
        at_once=at_once,
        offline=offline,
        fresh=fresh,
        dry_tools=dry_tools,
        remove_pulled=remove_pulled,
    )
    kind: Kind = "opening" if opening else "sample"
    trials = trial_table.of_outcomes(outcomes(kind, setups, suite, repeats, settings), kind)
    return with_check(trials, check)


def probe(
    setups: Setups,
    suite: Suite | str | Path = "classic",
    *,
    store: Folders | Store = DEFAULT_STORE,
    host: Hosts = None,
    timeout: float = TIMEOUT_SECONDS,
    offline: bool = False,
    scheduler: Any = None,
    at_once: int | None = None,
) -> pd.DataFrame:
    """The chance `p_call` that each reply opens a call, from one request for each case."""
    settings = RunSettings(
        Store.at(store), host, scheduler=scheduler, timeout=timeout, at_once=at_once, offline=offline
    )
    return trial_table.of_outcomes(outcomes("probe", setups, suite, 1, settings), "probe")


def load(store: Folders = DEFAULT_STORE, kind: Kind = "sample", *, check: OwnCheck | None = None) -> pd.DataFrame:
    """Every stored trial of that kind. Samples include openings, which have a decision and no verdict.

    Built-in cases are judged by today's expectations. `check` is as for `run`.
    """
    opened = Store.at(store)
    opened.refresh()
    if isinstance(store, list | tuple) and len(store) > 1:
        for folder in opened.folders:
            if not folder.is_dir():
                warnings.warn(f"There is no store at {folder}.", stacklevel=2)
    kinds = ("sample", "opening") if kind == "sample" else (kind,)
    trials = [trial for trial in opened if trial.kind in kinds]
    if not trials:
        raise LabError(f"There are no {kind} trials in {', '.join(map(str, opened.folders))}.")
    return with_check(trial_table.of_stored(trials), check)


def outcomes(
    kind: Kind, setups: Setups, cases: Suite | str | Path, repeats: int, settings: RunSettings
) -> list[Outcome]:
    """Find the suite, say what the run will do outside the kit, and run it."""
    named = labelled(setups)
    suite = suite_for(named, cases)
    if kind != "probe":
        announce(named, suite, settings)
    return Runner(settings).run(kind, named, suite, repeats)


def suite_for(setups: Sequence[Setup], cases: Suite | str | Path, tools: Any = (), encoding: str = "utf-8") -> Suite:
    """The suite that `cases` names. A file of cases, or small talk, takes its tools from the setups if given none."""
    needs_tools = isinstance(cases, str | Path) and (Path(cases).suffix or cases == sources.SMALL_TALK)
    if needs_tools and not tools:
        tools = _tools_held_by(setups)
    return sources.suite(cases, tools, encoding=encoding)


def _tools_held_by(setups: Sequence[Setup]) -> Sequence[Any]:
    for setup in setups:
        if own_agents([setup]) and (tools := tools_of(find_agent(setup))):
            return tools
    stated = [tool for setup in setups for tool in setup.listed_tools if not isinstance(tool, str)]
    return list({tool.name: tool for tool in stated}.values())

"""`fix`: from a setup and cases to a tested winner, or to the news that none was found."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.agent.styles.guarded import DEFAULT, Guarded, settings_of
from toolcall_lab.analysis import trial_table
from toolcall_lab.backends import backend_for, kind_of
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.cases import sources
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.fix import folder
from toolcall_lab.fix.candidates import space_for
from toolcall_lab.fix.result import Fix
from toolcall_lab.fix.search import Search, split
from toolcall_lab.records import Setup
from toolcall_lab.trials.labels import labelled
from toolcall_lab.trials.notices import announce
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store


def fix(
    model: Setup | str,
    suite: Suite | str | Path = "everyday",
    tools: Any = (),
    *,
    out: str | Path | None = None,
    minutes: float = 45,
    store: Folders | Store = DEFAULT_STORE,
    host: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    offline: bool = False,
    dry_tools: bool = False,
    guard: bool = True,
) -> Fix:
    """Fit a guard and search prompts for `minutes` of model time, then test the winner on held-out cases.

    The card and, if a fix was found, its files are written to `out`. The same call resumes.
    """
    [before] = labelled((model if isinstance(model, Setup) else Setup(model)).but(label="before"))
    guarded = before.but(guard=before.guard or DEFAULT, label="guard") if guard else None
    before = before.but(guard=None, label=before.label)
    if before.is_own:
        raise LabError(f"The kit cannot change {before.model}. Give `fix` its model, tools and system prompt.")
    if not STYLES[before.agent].parsed_by_server:
        raise LabError("A fix is installed as an Ollama template, so it needs the chat style.")
    if guarded:
        settings_of(guarded.guard or DEFAULT)
    if not 0 < minutes < float("inf"):
        raise LabError(f"The budget must be above 0 minutes, not {minutes}.")
    settings = RunSettings(
        Store.at(store), host, timeout=timeout, offline=offline, dry_tools=dry_tools, experiment="fix"
    )
    runner = Runner(settings)
    dev, test = split(runner.as_run([before], sources.suite(suite, tools)))
    announce([before], dev, settings)
    served = runner.inspect(before.model)
    if out and offline and folder.holds_files_from_a_server(Path(out).expanduser()):
        warnings.warn(f"{out} is left as it is: an offline run cannot rebuild the files in it.", stacklevel=2)
        out = None
    if out:
        folder.check(Path(out).expanduser(), before, served, with_guard=guard)
    space = space_for(before, served.describe() if served else None, host)
    layout = "{desc}: {percentage:3.0f}% of the budget|{bar}| [{elapsed}]"
    with tqdm(total=60 * minutes, desc="Searching", bar_format=layout, disable=offline) as bar:
        search = Search(runner, space, dev, 60 * minutes, bar)
        winner, prompt = search.best(guarded)
    result = Fix(space.before, pd.DataFrame(search.rows), search.spent / 60, search.ran_out, offline=offline)
    if winner:
        after = winner.setup.but(label="after")
        trials = runner.finished("sample", [space.before, after], test, quiet=False)
        inputs = {case.input_digest for case in test}
        winners = {
            trial.stack.digest
            for trial in settings.store
            if trial.setup.label == after.label and trial.case.input_digest in inputs
        }
        earlier = winners - {trial.stack.digest for trial in trials}
        table = trial_table.of_trials(trials)
        result = replace(
            result, after=after, about=winner.about, trials=table, earlier_winners=len(earlier), prompt=prompt
        )
    if out:
        folder.write(result, Path(out).expanduser(), served)
    return result


def export_guard(model: Setup | str, out: str | Path, *, host: str | None = None) -> str:
    """Write the guard for an Ollama model to `out`, with no search or test. Returns the card."""
    [setup] = labelled(model if isinstance(model, Setup) else Setup(model))
    setup = setup.but(guard=setup.guard or DEFAULT)
    if setup.is_own or Ability.SET_TEMPLATE not in kind_of(setup.model).abilities:
        raise LabError(f"guard.py speaks to Ollama alone, and {setup.model} is not one of its models.")
    Guarded.check(setup, backend := backend_for(setup.model, host))
    return folder.write_guard(setup, Path(out).expanduser(), backend)

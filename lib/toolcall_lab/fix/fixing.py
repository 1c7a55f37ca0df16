"""`fix` goes from a setup and its cases to a tested winner, or to the news that no candidate did better."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.agent.styles.guarded import Guarded
from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.thresholds import best_threshold
from toolcall_lab.backends import backend_for, can
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.cases import sources
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.fix import folder
from toolcall_lab.fix.candidates import prompt_setups
from toolcall_lab.fix.result import Fix
from toolcall_lab.fix.splitting import split
from toolcall_lab.guard.settings import DEFAULT, settings_of, stated_settings
from toolcall_lab.prompts.prompter import stand_in
from toolcall_lab.records import Json, Setup, Trial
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
    store: Folders | Store = DEFAULT_STORE,
    host: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    offline: bool = False,
    dry_tools: bool = False,
    guard: bool = True,
) -> Fix:
    """Try each built-in wording, a repaired template and the guard on dev cases, and test the best on held-out ones.

    The card and, if a fix was found, its files are written to `out`. The same call resumes.
    """
    [given] = labelled([model])
    guard_settings = (given.guard or DEFAULT) if guard else None
    _check(given, guard_settings)
    settings = RunSettings(
        Store.at(store), host, timeout=timeout, offline=offline, dry_tools=dry_tools, experiment="fix"
    )
    runner = Runner(settings)
    dev, held_out = split(runner.as_run([given], sources.suite(suite, tools)))
    announce([given], dev, settings)

    backend = backend_for(given, host, timeout)
    if out and not offline:
        folder.check(Path(out).expanduser(), backend, with_guard=guard)

    before = given.but(guard=None, template=given.template or _template_for_tools(given, runner), label="before")
    dev_trials = trial_table.of_trials(runner.finished("sample", before, dev, quiet=False))
    result = _try(Fix(before, dev_trials, held_out, left_out=[]), prompt_setups(before, runner), dev, runner)
    if guard_settings is not None:
        result = _try_guard(result, guard_settings, dev, runner)
    if result.after:
        trials = runner.finished("sample", [before, result.after], held_out, quiet=False)
        result.trials = trial_table.of_trials(trials)
        result.earlier_winners = _count_earlier_winners(trials, settings.store)
    if out and offline:
        folder.write_card_alone(result, Path(out).expanduser())
    elif out:
        folder.write(result, Path(out).expanduser(), backend)
    return result


def _check(setup: Setup, guard_settings: str | Json | None) -> None:
    """Raise for each mistake that shows before any trial."""
    if not can(setup, Ability.CHAT):
        raise LabError(f"The kit cannot change {setup.model}. Give `fix` its model, tools and system prompt.")
    if not STYLES[setup.agent].parsed_by_server:
        raise LabError("A fix is installed as an Ollama template, so it needs the chat style.")
    if guard_settings:
        settings_of(guard_settings)


def _template_for_tools(setup: Setup, runner: Runner) -> str | None:
    """Name a built-in template for an Ollama model whose own has no place for tools. Any other model needs none."""
    backend = runner.inspect(setup)
    if backend and Ability.SET_TEMPLATE in backend.abilities and not backend.describe().has_tools:
        return stand_in(backend.describe())
    return None


def _try(result: Fix, changes: Sequence[Setup], dev: Suite, runner: Runner) -> Fix:
    """Add these candidates to the result. One that the server refuses is left out, whereas an outage stops the run."""
    trials = list(result.dev_trials["trial"])
    left_out = list(result.left_out)
    for setup in changes:
        try:
            trials += runner.finished("sample", setup, dev, quiet=False)
        except LabError as error:
            left_out.append(f"The candidate {setup.label!r} is left out: {error}")
            warnings.warn(left_out[-1], stacklevel=3)
    return Fix(result.before, trial_table.of_trials(trials), result.held_out, left_out)


def _try_guard(result: Fix, given: str | Json, dev: Suite, runner: Runner) -> Fix:
    """Add the guard around the best candidate so far, and again if another threshold fits its decisions better."""
    unguarded = result.prompt.setup if result.prompt else result.before
    result = _try(result, [unguarded.but(guard=given, label="guard")], dev, runner)
    guarded_trials = result.dev_trials[result.dev_trials["setup"] == "guard"]
    if guarded_trials.empty:
        return result
    current = settings_of(given, unguarded.model).threshold
    threshold = best_threshold(guarded_trials, current)
    if threshold == current:
        return result
    refitted = stated_settings(given) | {"threshold": threshold}
    return _try(result, [unguarded.but(guard=refitted, label=f"guard, threshold {threshold:g}")], dev, runner)


def _count_earlier_winners(trials: Sequence[Trial], store: Store) -> int:
    """Count the winners of other runs that were tested on the same held-out cases as these trials."""
    inputs = {trial.case.input_digest for trial in trials}
    tested = {
        trial.stack.digest for trial in store if trial.setup.label == "after" and trial.case.input_digest in inputs
    }
    return len(tested - {trial.stack.digest for trial in trials})


def export_guard(model: Setup | str, out: str | Path, *, host: str | None = None) -> str:
    """Write the guard's settings for the proxy to `out` without testing them, and return their card."""
    [setup] = labelled([model])
    setup = setup.but(guard=setup.guard or DEFAULT)
    backend = backend_for(setup, host)
    Guarded.check(setup, backend)
    return folder.write_guard(setup, Path(out).expanduser(), backend)

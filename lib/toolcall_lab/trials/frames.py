"""`run`, `probe` and `load`: trials in, a DataFrame with one row for each out."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from toolcall_lab.errors import LabError
from toolcall_lab.prompting import library
from toolcall_lab.records import Case, Json, Setup, Trial
from toolcall_lab.serving.server import TIMEOUT_SECONDS
from toolcall_lab.trials import decision, suites
from toolcall_lab.trials.checks import judge
from toolcall_lab.trials.machines import Hosts, Site
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store
from toolcall_lab.trials.suites import Suite

Setups = Setup | str | Iterable[Setup | str]
MAX_TRIALS = 1_000_000
_FLAGS = ["passed", "passed_coerced", "attempted", "unfinished", "truncated"]
_OUTCOMES = {
    "sample": ["passed", "reason", "answer", *_FLAGS[1:], "lost_calls", "invented_calls"],
    "probe": [*decision.Reading._fields, "p_right"],
}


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
    return collect(setups, suite, repeats, store, offline, Site("sample", host, scheduler, timeout, remove_pulled))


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
    return collect(setups, suite, 1, store, offline, Site("probe", host, scheduler, timeout))


def load(store: Folders = DEFAULT_STORE, kind: Literal["sample", "probe"] = "sample") -> pd.DataFrame:
    """Every stored trial, under its stored label. Built-in cases are judged by today's expectations."""
    opened = Store(store)
    trials = [trial for trial in opened if trial.kind == kind]
    if not trials:
        raise LabError(f"There are no {kind} trials in {', '.join(map(str, opened.folders))}.")
    names = {trial.case.suite for trial in trials} & suites.BUILT_IN.keys()
    today = {(name, case.input_digest): case for name in names for case in suites.suite(name)}
    rows, inputs = [], [trial.case.input_digest for trial in trials]
    for trial, input_digest in zip(trials, inputs, strict=True):
        case = today.get((trial.case.suite, input_digest), trial.case)
        rows.append(_row(trial.setup, case, trial.repeat, trial.model_copy(update={"case": case})))
    frame = _frame(rows, kind)
    # One name over different experiments, or different prompts, must not pool them.
    for column, within, digests in [
        ("setup", [], [trial.stack.digest for trial in trials]),
        ("case", ["suite"], inputs),
    ]:
        identity = pd.Series(digests).str[:6]
        ambiguous = identity.groupby([frame[name] for name in [column, *within]]).transform("nunique") > 1
        frame[column] = frame[column].mask(ambiguous, frame[column] + " #" + identity)
    return frame


def collect(
    setups: Setups, suite: Suite | str | Path, repeats: int, store: Folders | Store, offline: bool, site: Site
) -> pd.DataFrame:
    named = labelled(setups)
    if not isinstance(suite, Suite | str | Path):
        raise LabError("The suite is a built-in name, or lab.Suite(cases, tools).")
    suite = suites.suite(suite)
    if not site.timeout > 0:
        raise LabError(f"The timeout must be above 0 seconds, not {site.timeout}.")
    if not isinstance(repeats, int) or not 1 <= repeats * len(suite) * len(named) <= MAX_TRIALS:
        raise LabError(f"repeats must be a whole number from 1, for at most {MAX_TRIALS:,} trials; got {repeats!r}.")
    runner = Runner(suite, repeats, store if isinstance(store, Store) else Store(store), site)
    (runner.replay if offline else runner.run)(named)
    if not runner.trials:
        raise LabError("\n".join(dict.fromkeys(runner.refusals.values())))
    rows = (
        _row(setup, case, repeat, runner.trials.get((setup.label, case.id, repeat)), runner.refusals.get(setup.label))
        for setup in named
        for case in suite
        for repeat in range(repeats)
    )
    return _frame(rows, site.kind)


def labelled(setups: Setups) -> list[Setup]:
    """Give each unlabelled setup a label made of the factors in which the setups differ."""
    given = [setups] if isinstance(setups, Setup | str) else setups
    distinct = list(
        dict.fromkeys(Setup(setup) if isinstance(setup, str) else _with_files_read(setup) for setup in given)
    )
    if not distinct:
        raise LabError("There are no setups to run.")
    factors = [_factor_names(setup) for setup in distinct]
    names = list(dict.fromkeys(name for own in factors for name in own))
    varying = [name for name in names if len({own.get(name) for own in factors}) > 1]
    varying = varying or ["wording" if distinct[0].wording else "model"]
    named = [
        setup.model_copy(update={"label": setup.label or " / ".join(filter(None, map(own.get, varying))) or "default"})
        for setup, own in zip(distinct, factors, strict=True)
    ]
    if repeated := [label for label, count in Counter(setup.label for setup in named).items() if count > 1]:
        raise LabError(f"Different setups share the label {repeated[0]!r}. Give each its own `label` or file name.")
    return named


def _with_files_read(setup: Setup) -> Setup:
    """A record then holds a file's content, not its path, and an edited file is another setup even offline."""
    for factor, read, built_in in [
        ("template", library.template, library.TEMPLATES),
        ("wording", library.wording, library.WORDINGS),
    ]:
        given = getattr(setup, factor)
        if isinstance(given, str) and given not in built_in and os.path.isfile(os.path.expanduser(given)):
            with suppress(LabError):  # the runner reports it, and spares the other setups
                setup = setup.model_copy(update={factor: read(given)})  # type: ignore[operator]
    return setup


def _factor_names(setup: Setup) -> dict[str, str]:
    def name_of(factor: Any) -> str:
        return getattr(factor, "name", factor or "")

    return {
        "model": setup.model.rsplit("/", 1)[-1] if setup.model.startswith("hf:") else setup.model,
        "template": name_of(setup.template),
        "wording": name_of(setup.wording),
        "agent": setup.agent,
        "max_steps": f"max_steps={setup.max_steps}",
        **{name: f"{name}={value}" for name, value in setup.options.items()},
    }


def _row(setup: Setup, case: Case, repeat: int, trial: Trial | None, refusal: str | None = None) -> Json:
    row = {
        "setup": setup.label,
        "case": case.id,
        "repeat": repeat,
        "needs_call": bool(case.expect_calls),
        **{name: getattr(case, name) for name in ("control", "suite", "family", "kind", "split")},
        "model": setup.model,
        "agent": setup.agent,
    }
    if trial is None:
        return row | {"error": refusal}
    row |= {"template": trial.stack.template, "wording": trial.stack.wording, "error": trial.error, "trial": trial}
    row["machine"] = trial.machine
    if trial.error:
        return row
    row["seconds"] = sum(step.seconds for step in trial.steps)
    if trial.kind == "probe":
        reading = decision.read(trial)
        return row | reading._asdict() | {"p_right": reading.p_call if case.expect_calls else 1 - reading.p_call}
    verdict = judge(trial)
    return (
        row
        | verdict._asdict()
        | {
            "passed": verdict.reason is None,
            "answer": trial.answer,
            "unfinished": any(step.stop_reason != "stop" for step in trial.steps),
            "truncated": any(step.truncated for step in trial.steps),
        }
    )


def _frame(rows: Iterable[Json], kind: str) -> pd.DataFrame:
    columns = ["setup", "case", "repeat", *_OUTCOMES[kind], "error", "needs_call", "control", "suite", "family"]
    columns += ["kind", "split", "model", "template", "wording", "agent", "seconds", "trial", "machine"]
    frame = pd.DataFrame([[row.get(name, math.nan) for name in columns] for row in rows], columns=columns)
    return frame.astype(dict.fromkeys(_FLAGS, "boolean")) if kind == "sample" else frame

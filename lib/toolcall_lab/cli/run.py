"""The `run` command."""

import argparse
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import pandas as pd

import toolcall_lab as lab
from toolcall_lab import api
from toolcall_lab.agent.own.finding import own_tool_schemas
from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.export import check_saving
from toolcall_lab.analysis.rates import tool_errors, unjudged, unscored
from toolcall_lab.backends.addresses import public_address
from toolcall_lab.cases.sources import SMALL_TALK
from toolcall_lab.cli import failures as ending
from toolcall_lab.cli.setups import setups_of
from toolcall_lab.gate import Gate, exit_status
from toolcall_lab.parsing.reasoning import only_reasoned
from toolcall_lab.records import Json, Setup
from toolcall_lab.tools.making import as_tools, schema_of
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Store


def run(arguments: argparse.Namespace, out: TextIO) -> int:
    flags = setups_of(arguments)
    setups, tools, name = list(flags), as_tools(arguments.tools or ()), arguments.suite or "classic"
    if arguments.suite is None and (tools or any(map(_has_other_tools, setups))):
        name = SMALL_TALK
    suite = api.suite_for(setups, name, tools, arguments.encoding)
    suite = suite if arguments.sample is None else suite.sample(arguments.sample)
    gate = Gate(setups, suite, arguments.fail_under, arguments.baseline)
    choices = {choice: getattr(arguments, choice) for choice in ("timeout", "remove_pulled", "fresh", "dry_tools")}
    is_gated = arguments.fail_under is not None or arguments.baseline is not None
    settings = RunSettings(Store(arguments.store), arguments.host, arguments.scheduler, gated=is_gated, **choices)
    if arguments.baseline and Path(arguments.baseline).expanduser().resolve() == settings.store.folders[0].resolve():
        print("Warning: --store is the baseline too, so this run becomes the next one's baseline.", file=sys.stderr)
    is_classic = name in ("classic", "classic-part1")
    if arguments.output:
        check_saving(["scores", "classic"] if is_classic else ["scores"], arguments.output)
    outcomes = api.outcomes("sample", setups, suite, arguments.repeats, settings)
    trials = trial_table.of_outcomes(outcomes, "sample")
    if name.startswith("bfcl:"):
        print(lab.BFCL_CREDIT, file=sys.stderr if arguments.json else out)

    summary = lab.summary(trials)
    classic = lab.classic_scores(trials) if is_classic else None
    stated = {setup.label: [*own, *_shared_flags(arguments)] for setup, own in flags.items()}
    failures = ending.commonest_failures(
        trials, stated, {arguments.tools: list(map(schema_of, tools))}, Path(arguments.store).expanduser()
    )
    reused, checks = sum(outcome.reused for outcome in outcomes), gate.check(trials)
    if arguments.json:
        answer = {"setups": _rows(summary, classic), "reused": reused}
        answer |= {"failures": [each._asdict() for each in failures], "gate": [each._asdict() for each in checks]}
        print(json.dumps(answer), file=out)
    else:
        parts = [*_tables(trials, summary, classic), "Brackets hold 95% intervals."]
        parts += [*["Commonest failures"] * bool(failures), *map(str, failures), *ending.guard_changes(trials)]
        parts.append(f"{reused} of {len(trials)} trials were reused." + " --fresh runs them again." * bool(reused))
        print("", *(f"{part}\n" for part in parts), *checks, sep="\n", file=out)
    if arguments.output:
        results = [(summary, "scores"), (lab.plot_scores(summary), "scores")]
        results += [] if classic is None else [(classic, "classic"), (lab.plot_classic(classic), "classic")]
        paths = [path for result, name in results for path in lab.save(result, name, arguments.output)]
        print(f"Wrote {', '.join(path.name for path in paths)} to {arguments.output}", file=sys.stderr)
    for note in _notes(trials, has_users_tools=bool(arguments.tools) or any(setup.is_own for setup in setups)):
        print(note, file=sys.stderr)
    if status := exit_status(checks):
        return status
    return 1 if trials["error"].notna().any() else 0


def _has_other_tools(setup: Setup) -> bool:
    """Than the one that the default suite asks for."""
    return bool(held := own_tool_schemas(setup)) and "foobar" not in held


def _shared_flags(arguments: argparse.Namespace) -> list[str]:
    """Those that `diagnose` needs too. A host that may hold a key is left for the user to fill in."""
    flags = ["--dry-tools"] * arguments.dry_tools + ["--store", arguments.store] * (arguments.store != DEFAULT_STORE)
    for host in (arguments.host or [])[:1]:
        bare = host.rstrip("/").removesuffix("/v1")
        flags += ["--host", host if public_address(bare) == bare else "URL"]
    return flags


def _rows(summary: pd.DataFrame, classic: pd.DataFrame | None) -> list[Json]:
    rows = json.loads(summary.rename(columns={"setup": "label"}).to_json(orient="records"))
    questions = itertools.repeat(None)
    if classic is not None:
        questions = json.loads(classic[["q1", "q2", "q3", "q4", "total"]].to_json(orient="records"))
    return [row | {"classic": scores} for row, scores in zip(rows, questions, strict=False)]


def _tables(trials: pd.DataFrame, summary: pd.DataFrame, classic: pd.DataFrame | None) -> Iterator[str]:
    hidden = "missed|unwanted|pass_rate" if summary["score"].notna().any() else "call_pass|no_call_pass"
    invented = trials[["setup", "invented_arguments"]].explode("invented_arguments").dropna()
    used = trials.dropna(subset="trial").drop_duplicates("setup")[["setup", "model", "template", "wording", "agent"]]
    tables = {
        "The blog's four questions": classic,
        "Strict checks": summary.filter(regex=f"^(?!{hidden}|invented|model)").dropna(axis="columns", how="all"),
        "Why trials failed": lab.failures(trials) if trials["reason"].notna().any() else None,
        "Optional arguments that the model made up": invented.value_counts().reset_index(name="times"),
        "What each setup used (`own` is the model's template)": used.replace("", "-"),
    }
    for heading, table in tables.items():
        if table is not None and len(table):
            yield f"{heading}\n{lab.readable(table).to_string(index=False)}"


def _notes(trials: pd.DataFrame, *, has_users_tools: bool) -> Iterator[str]:
    records = trials["trial"].dropna()
    if cut := trials["truncated"].sum():
        yield f"{cut} trials did not fit the context window. Raise it with --option num_ctx=N."
    if cut := sum(only_reasoned(trial.steps[-1]) for trial in records if trial.steps):
        yield f"{cut} trials used up their tokens on reasoning. Allow more with --option num_predict=N."
    yield from ending.dropped_schema_parts(records)
    yield from unscored(trials)
    yield from unjudged(trials)
    yield from tool_errors(records) if has_users_tools else ()

"""The `run` command, which runs a suite of cases on every combination of the factors given."""

import argparse
import json
import sys
from pathlib import Path
from typing import TextIO

import toolcall_lab as lab
from toolcall_lab import api, output_files
from toolcall_lab.agent.own.finding import own_agents, own_tool_schemas
from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.export import check_saving
from toolcall_lab.analysis.own_check import OwnCheck, require_usable, with_check
from toolcall_lab.analysis.selection import has_several_models
from toolcall_lab.cases import classic
from toolcall_lab.cases.sources import SMALL_TALK
from toolcall_lab.cli.account import Account, notes
from toolcall_lab.cli.diagnose_command import DiagnoseCommand
from toolcall_lab.cli.failures import commonest_failures
from toolcall_lab.cli.setups import setups_of
from toolcall_lab.gate import Gate, exit_status
from toolcall_lab.gate.baseline import experiment_name
from toolcall_lab.gate.junit import write_junit
from toolcall_lab.records import Setup
from toolcall_lab.tools.making import as_tools
from toolcall_lab.tools.python_files import named_in_file
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import Store


def run(arguments: argparse.Namespace, out: TextIO) -> int:
    """Run the trials and print an account of them. Return the gate's status, or else 1 if any trial met an error."""
    # Whatever can be checked is checked before the first trial.
    flags_by_setup = setups_of(arguments)
    setups = list(flags_by_setup)
    tools = as_tools(arguments.tools or ())
    suite_name = arguments.suite
    if suite_name is None:
        suite_name = _default_suite(setups, has_tools=bool(tools))
    suite = api.suite_for(setups, suite_name, tools, arguments.encoding)
    if arguments.sample is not None:
        suite = suite.sample(arguments.sample)
    own_check = _own_check(arguments.check)
    gate = Gate(setups, suite, arguments.fail_under, arguments.baseline, own_check)
    settings = _settings(arguments, is_gated=gate.has_rules or bool(arguments.junit))
    is_classic = suite_name in classic.RULES
    if arguments.output:
        check_saving(_saved_names(setups, is_classic), arguments.output)
    if arguments.junit:
        output_files.check_file(Path(arguments.junit).expanduser())

    outcomes = api.outcomes("sample", setups, suite, arguments.repeats, settings)
    trials = with_check(trial_table.of_outcomes(outcomes, "sample"), own_check)
    account = Account(
        trials=trials,
        summary=lab.summary(trials),
        by_tool=lab.by_tool(trials) if has_several_models(trials) else None,
        classic=lab.classic_scores(trials) if is_classic else None,
        failures=commonest_failures(trials, DiagnoseCommand(arguments, flags_by_setup, tools)),
        checks=gate.check(trials),
        reused=sum(1 for outcome in outcomes if outcome.reused),
    )

    if suite_name.startswith("bfcl:"):
        print(lab.BFCL_CREDIT, file=sys.stderr if arguments.json else out)
    print(json.dumps(account.as_json()) if arguments.json else account, file=out)
    if arguments.output:
        _save(account, arguments.output)
    if arguments.junit:
        write_junit(trials, account.checks, arguments.junit)
    for note in notes(trials, has_users_tools=bool(arguments.tools or own_agents(setups))):
        print(note, file=sys.stderr)
    status_of_trials = 1 if trials["error"].notna().any() else 0
    return exit_status(account.checks) or status_of_trials


def _default_suite(setups: list[Setup], *, has_tools: bool) -> str:
    """Choose the classic suite, whose cases ask for the tool `foobar`, unless the user brings other tools."""
    if has_tools:
        return SMALL_TALK
    for setup in setups:
        own_tools = own_tool_schemas(setup)
        if own_tools and "foobar" not in own_tools:
            return SMALL_TALK
    return "classic"


def _own_check(reference: str | None) -> OwnCheck | None:
    if reference is None:
        return None
    check = named_in_file(reference, example="--check checks.py:is_polite")
    require_usable(check)
    return check


def _settings(arguments: argparse.Namespace, *, is_gated: bool) -> RunSettings:
    store = Store(arguments.store)
    return RunSettings(
        store,
        arguments.host,
        arguments.scheduler,
        timeout=arguments.timeout,
        at_once=arguments.at_once,
        fresh=arguments.fresh,
        gated=is_gated,
        dry_tools=arguments.dry_tools,
        remove_pulled=arguments.remove_pulled,
        experiment=experiment_name(store, arguments.baseline),
    )


def _saved_names(setups: list[Setup], is_classic: bool) -> list[str]:
    names = ["scores"]
    if is_classic:
        names.append("classic")
    if len({setup.model for setup in setups}) > 1:
        names += ["by-tool", "speed"]
    return names


def _save(account: Account, folder: str) -> None:
    paths = lab.save(account.summary, "scores", folder)
    paths += lab.save(lab.plot_scores(account.summary), "scores", folder)
    if account.classic is not None:
        paths += lab.save(account.classic, "classic", folder)
        paths += lab.save(lab.plot_classic(account.classic), "classic", folder)
    if account.by_tool is not None:
        paths += lab.save(account.by_tool, "by-tool", folder)
        paths += lab.save(lab.plot_speed(account.summary), "speed", folder)
    print(f"Wrote {', '.join(path.name for path in paths)} to {folder}", file=sys.stderr)

"""The `run` command, which runs a suite of cases on every combination of the factors given."""

import argparse
import json
import sys
from typing import TextIO

import toolcall_lab as lab
from toolcall_lab import api
from toolcall_lab.agent.own.finding import own_agents, own_tool_schemas
from toolcall_lab.analysis import trial_table
from toolcall_lab.analysis.export import check_saving
from toolcall_lab.cases import classic
from toolcall_lab.cases.sources import SMALL_TALK
from toolcall_lab.cli.account import Account, notes
from toolcall_lab.cli.diagnose_command import DiagnoseCommand
from toolcall_lab.cli.failures import commonest_failures
from toolcall_lab.cli.setups import setups_of
from toolcall_lab.gate import Gate, exit_status
from toolcall_lab.gate.baseline import experiment_name
from toolcall_lab.records import Setup
from toolcall_lab.tools.making import as_tools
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
    gate = Gate(setups, suite, arguments.fail_under, arguments.baseline)
    settings = _settings(arguments)
    is_classic = suite_name in classic.RULES
    if arguments.output:
        check_saving(["scores", "classic"] if is_classic else ["scores"], arguments.output)

    outcomes = api.outcomes("sample", setups, suite, arguments.repeats, settings)
    trials = trial_table.of_outcomes(outcomes, "sample")
    account = Account(
        trials=trials,
        summary=lab.summary(trials),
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


def _settings(arguments: argparse.Namespace) -> RunSettings:
    store = Store(arguments.store)
    return RunSettings(
        store,
        arguments.host,
        arguments.scheduler,
        timeout=arguments.timeout,
        at_once=arguments.at_once,
        fresh=arguments.fresh,
        gated=arguments.fail_under is not None or arguments.baseline is not None,
        dry_tools=arguments.dry_tools,
        remove_pulled=arguments.remove_pulled,
        experiment=experiment_name(store, arguments.baseline),
    )


def _save(account: Account, folder: str) -> None:
    paths = lab.save(account.summary, "scores", folder)
    paths += lab.save(lab.plot_scores(account.summary), "scores", folder)
    if account.classic is not None:
        paths += lab.save(account.classic, "classic", folder)
        paths += lab.save(lab.plot_classic(account.classic), "classic", folder)
    print(f"Wrote {', '.join(path.name for path in paths)} to {folder}", file=sys.stderr)

"""Write the `toolcall-lab diagnose` command that repeats the request of a failed trial, for the user to paste."""

import argparse
import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from langchain_core.tools import BaseTool

from toolcall_lab import output_files
from toolcall_lab.backends.addresses import public_address
from toolcall_lab.cases.judge import Stage, judge
from toolcall_lab.cases.matching import unmatched
from toolcall_lab.diagnose.request import CHECKS, NO_CALL
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, Setup, Trial, digest
from toolcall_lab.redaction import without_known
from toolcall_lab.tools.making import schema_of
from toolcall_lab.trials.store import DEFAULT_STORE

LONGEST_SAY = 200  # characters


class DiagnoseCommand:
    """Call this with a trial of one run to get its command. What a command line cannot hold goes into a file."""

    def __init__(
        self, arguments: argparse.Namespace, flags_by_setup: dict[Setup, list[str]], tools: Sequence[BaseTool]
    ) -> None:
        """`arguments` are those of the `run` command, and `tools` are the ones in its `--tools` file."""
        self._flags = {setup.label: flags + _run_flags(arguments) for setup, flags in flags_by_setup.items()}
        self._tools_file = arguments.tools
        self._schemas_in_file = [schema_of(tool) for tool in tools]
        self._folder = Path(arguments.store).expanduser()

    def __call__(self, trial: Trial) -> str:
        case = trial.case
        flags = self._flags[trial.setup.label]
        messages = list(case.messages) if "--system-file" in flags else trial.setup.briefed(case.messages)
        say = messages.pop().content if _fits_on_command_line(case.prompt) else ""
        reason = judge(trial).reason
        stage = reason.stage if reason else Stage.DECISION
        checks = _checks(case, stage)
        history = [message.as_json() for message in messages]
        request = {"messages": history, "tools": _tools_with_results(trial, stage), "checks": checks}
        file = str(self._folder / f"request-{digest(request)[:8]}.json")

        words = ["--tools", self._tools_file if list(case.tools) == self._schemas_in_file else file]
        if history:
            words += ["--history", file]
        if checks:
            words += ["--checks", file]
        if file in words:
            with suppress(LabError):  # a store that is only read must not cost the run its result
                output_files.write_file(Path(file), without_known(json.dumps(request, indent=1)))
        command = shlex.join(["toolcall-lab", "diagnose", *flags, *words, "--say", say, "--expect", _expected(trial)])
        return f"{command}  # without the guard" if trial.setup.guard else command


def _run_flags(arguments: argparse.Namespace) -> list[str]:
    """Return the run's flags that `diagnose` needs too. Whatever may hold a key is left for the user to fill in."""
    flags = []
    if arguments.dry_tools:
        flags.append("--dry-tools")
    if arguments.context is not None:
        flags += ["--context", "JSON"]
    if arguments.store != DEFAULT_STORE:
        flags += ["--store", arguments.store]
    if arguments.host:
        host = arguments.host[0]
        address = host.rstrip("/").removesuffix("/v1")
        flags += ["--host", host if public_address(address) == address else "URL"]
    return flags


def _fits_on_command_line(prompt: str) -> bool:
    return prompt.isprintable() and 0 < len(prompt) <= LONGEST_SAY and not prompt.startswith("-")


def _expected(trial: Trial) -> str:
    """Name the tool for `--expect`: that of a call which was not made, or else of any call which was wanted."""
    case = trial.case
    if not case.expect_calls:
        return NO_CALL
    for call in [*unmatched(case, trial.calls, coerce=True), *case.expect_calls]:
        if call.name in case.tool_names:
            return call.name
    return case.tool_names[0]


def _checks(case: Case, stage: Stage) -> Json:
    """Return those of the case's checks that bear on the stage at which the trial failed."""
    if stage is Stage.DECISION:
        # The expected arguments still say when a real tool may run.
        has_arguments = any(call.arguments for call in case.expect_calls)
        return case.as_json(include={"expect_calls"}) if has_arguments else {}
    names = set(CHECKS)
    if stage is not Stage.REPLY:  # checks of the text need the tools' results, which only a failed reply has
        names -= {"expect_text", "forbid_text"}
    return case.as_json(include=names) | {"allow_extra_calls": case.allow_extra_calls}


def _tools_with_results(trial: Trial, stage: Stage) -> list[Json]:
    """Return the schema of each tool on offer, with the `result` that can stand in for running it."""
    results = dict(trial.case.canned_results)
    if stage is Stage.REPLY:  # the calls were right, and so were their results
        for call in trial.calls:
            if results.get(call.name) is None:
                results[call.name] = "\n".join(result.content for result in trial.results if result.name == call.name)
    return [tool | {"result": results.get(tool["function"]["name"])} for tool in trial.case.tools]

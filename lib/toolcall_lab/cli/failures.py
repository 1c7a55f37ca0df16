"""What a run ends with: its commonest failures, each with the command that looks into it, and what a guard changed."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from toolcall_lab import output_files
from toolcall_lab.analysis.selection import scorable
from toolcall_lab.cases.judge import Stage, judge
from toolcall_lab.cases.matching import expectation, unmatched
from toolcall_lab.diagnose.request import CHECKS, NO_CALL
from toolcall_lab.diagnose.request_losses import unsent_paths
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, Trial, digest
from toolcall_lab.redaction import without_known

FAILURES_SHOWN, PATHS_SHOWN, WIDTH = 3, 12, 200
_SAME_FAILURE = ["setup", "given", "reason"]


class Failure(NamedTuple):
    setup: str
    case: str
    reason: str
    times: int
    trials: int
    prompt: str
    expected: str
    came: str
    diagnose: str | None  # None where no tool was offered

    def __str__(self) -> str:
        lines = [f"{self.reason}: {self.case}, in {self.times} of {self.trials} trials of {self.setup}"]
        lines += [_line(name, getattr(self, name)) for name in ("prompt", "expected", "came")]
        return "\n  ".join(filter(None, [*lines, self.diagnose]))


def _line(name: str, text: str) -> str:
    text = " ".join(text.split())
    return f"{name:<9} {text[:WIDTH]}{'...' * (len(text) > WIDTH)}"


def commonest_failures(
    trials: pd.DataFrame, flags: Mapping[str | None, list[str]], tools_files: Mapping[str, list[Json]], folder: Path
) -> list[Failure]:
    """The worst case of each reason comes first, the commonest reason leading.

    `flags` state each setup on a command line, and `tools_files` has the schemas in each file of the user's.
    """
    scored = scorable(trials)
    sizes = scored.groupby(["setup", "case"]).size()
    kinds = scored.groupby(["setup", "case", "reason"], sort=False)["trial"].agg(["size", "first"]).reset_index()
    kinds = kinds.sort_values("size", ascending=False, kind="stable")
    reasons = kinds.groupby("reason")["size"]
    is_copy = kinds.assign(given=kinds["first"].map(lambda trial: trial.case.input_digest)).duplicated(_SAME_FAILURE)
    kinds = kinds.assign(rank=reasons.cumcount(), total=-reasons.transform("sum"))[~is_copy]
    kinds = kinds.sort_values(["rank", "total"])
    failures = []
    for setup, case, reason, times, trial, *_ in kinds.head(FAILURES_SHOWN).itertuples(index=False):
        shown = _asked(trial.case), expectation(trial.case), _what_came(trial)
        command = _command(trial, flags[setup], tools_files, folder) if trial.case.tools else None
        failures.append(Failure(setup, case, reason, int(times), int(sizes[setup, case]), *shown, command))
    return failures


def guard_changes(trials: pd.DataFrame) -> list[str]:
    """For each setup that ran with a guard and without: the case that it helped most, and the one that it hurt most."""
    arms = [(arm["trial"].iloc[0].setup, arm) for _, arm in scorable(trials).groupby("setup", sort=False)]
    return [
        change
        for (bare, before), (guarded, after) in permutations(arms, 2)
        if guarded.guard is not None and guarded.but(guard=None).factors_digest == bare.factors_digest
        for change in _largest_changes(before, after)
    ]


def _largest_changes(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[str]:
    change = after.groupby("case", sort=False)["passed"].mean() - before.groupby("case", sort=False)["passed"].mean()
    for verb, gains in {"helped": change, "hurt": -change}.items():
        if (gains := gains[gains > 0]).empty:
            continue
        case, label = gains.idxmax(), after["setup"].iloc[0]
        old, new = (arm[arm["case"] == case] for arm in (before, after))
        counts = " to ".join(f"{arm['passed'].sum()} of {len(arm)}" for arm in (old, new))
        lines = [f"The guard {verb} most on {case}, where passes went from {counts} ({label})"]
        lines.append(_line("prompt", _asked(old["trial"].iloc[0].case)))
        for name, arm, passed in [("unguarded", old, verb == "hurt"), ("guarded", new, verb == "helped")]:
            lines.append(_line(name, _what_came(arm[arm["passed"] == passed]["trial"].iloc[0])))
        yield "\n  ".join(lines)


def _asked(case: Case) -> str:
    return ([message for message in case.messages if message.role == "user"] or case.messages)[-1].content


def _what_came(trial: Trial) -> str:
    calls = [call for step in trial.steps for call in step.calls]
    made = [f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in calls]
    last = trial.steps[-1]
    said = "" if last.calls else last.content or last.raw or last.malformed or "(nothing)"
    return "; then ".join(filter(None, [*made, said]))


def _command(trial: Trial, flags: list[str], tools_files: Mapping[str, list[Json]], folder: Path) -> str:
    """What a command line cannot hold goes into a file beside the trials."""
    case, made = trial.case, [call for step in trial.steps for call in step.calls]
    wanted = [call.name for call in [*unmatched(case, made, coerce=True), *case.expect_calls]]
    expect = next(name for name in [*wanted, *case.tool_names] if name in case.tool_names) if wanted else NO_CALL
    messages = list(case.messages) if "--system-file" in flags else trial.setup.briefed(case.messages)
    is_plain = case.prompt.isprintable() and 0 < len(case.prompt) <= WIDTH and not case.prompt.startswith("-")
    say = messages.pop().content if is_plain else ""
    stage = reason.stage if (reason := judge(trial).reason) else Stage.DECISION
    results, checks = dict(case.canned_results), _checks(case, stage)
    if stage is Stage.REPLY:  # the calls were right, so their results can stand in for the tools
        for name in {call.name for call in made if results.get(call.name) is None}:
            results[name] = "\n".join(each.content for each in trial.results if each.name == name)
    tools = [tool | {"result": results.get(tool["function"]["name"])} for tool in case.tools]
    request = {"messages": [message.as_json() for message in messages], "tools": tools, "checks": checks}
    path = folder / f"request-{digest(request)[:8]}.json"
    tools_file = next((file for file, schemas in tools_files.items() if schemas == list(case.tools)), None)
    if messages or checks or not tools_file:
        with suppress(LabError):  # a store that is only read must not cost the run its result
            output_files.write_file(path, without_known(json.dumps(request, indent=1)))
    words = ["--tools", tools_file or str(path), *["--history", str(path)] * bool(messages)]
    words += [*["--checks", str(path)] * bool(checks), "--say", say]
    command = shlex.join(["toolcall-lab", "diagnose", *flags, *words, "--expect", expect])
    return f"{command}  # without the guard" if trial.setup.guard else command


def _checks(case: Case, stage: Stage) -> Json:
    """What the name of a tool does not say. Only a failed reply brings the results that checks of the text need."""
    names = set(CHECKS) - (set() if stage is Stage.REPLY else {"expect_text", "forbid_text"})
    if stage is Stage.DECISION:
        # The expected arguments still say when a real tool may run.
        has_arguments = any(call.arguments for call in case.expect_calls)
        return case.as_json(include={"expect_calls"}) if has_arguments else {}
    return case.as_json(include=names) | {"allow_extra_calls": case.allow_extra_calls}


def dropped_schema_parts(trials: Iterable[Trial]) -> list[str]:
    """A warning, if a client sent less of a tool than was declared."""
    paths: dict[str, None] = {}
    for trial in {(each.stack.digest, each.case.input_digest): each for each in trials if each.steps}.values():
        paths |= dict.fromkeys(path for lost in unsent_paths(trial).values() for path in lost)
    listed = [path.replace(".parameters.properties", "", 1) for path in paths]
    more = f", and {len(listed) - PATHS_SHOWN} more" * (len(listed) > PATHS_SHOWN)
    warning = f"Warning: the client dropped these parts of the tools' schemas: {', '.join(listed[:PATHS_SHOWN])}{more}."
    return [f"{warning} The model never saw them, so state them in the descriptions."] * bool(listed)

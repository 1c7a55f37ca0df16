"""Choose the examples that a run ends with: its commonest failures, and the cases that a guard changed most.

A setup is one model with one choice of prompt, tools and options. A guard checks its decisions to call a tool.
"""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from toolcall_lab.analysis.escaping import one_line
from toolcall_lab.analysis.selection import scorable
from toolcall_lab.analysis.transcripts import what_came
from toolcall_lab.cases.judge import Reason
from toolcall_lab.cases.matching import expectation
from toolcall_lab.records import Case, Trial

FAILURES_SHOWN = 3
WIDTH = 200  # characters of a prompt or a reply


class Failure(NamedTuple):
    """One way in which one setup failed one case."""

    setup: str
    case: str
    reason: str
    times: int
    trials: int
    prompt: str
    expected: str
    came: str
    diagnose: str | None  # the command that looks into it, or None where no tool was offered

    def __str__(self) -> str:
        heading = f"{self.reason}: {self.case}, in {self.times} of {self.trials} trials of {self.setup}"
        text = _example(heading, prompt=self.prompt, expected=self.expected, came=self.came)
        return f"{text}\n  {self.diagnose}" if self.diagnose else text


def commonest_failures(trials: pd.DataFrame, diagnose_command: Callable[[Trial], str]) -> list[Failure]:
    """Return a few failures: the worst case of each reason before any second case, the commonest reason leading."""
    scored = scorable(trials)
    trials_of_case = scored.groupby(["setup", "case"]).size()
    failures = []
    for row in _ranked(scored).head(FAILURES_SHOWN).itertuples():
        case = row.trial.case
        is_own_check = row.reason == Reason.OWN_CHECK  # which a diagnosis does not know
        failure = Failure(
            setup=row.setup,
            case=row.case,
            reason=row.reason,
            times=int(row.times),
            trials=int(trials_of_case[row.setup, row.case]),
            prompt=_last_user_message(case),
            expected=f"your own check to pass: {row.objection}" if is_own_check else expectation(case),
            came=what_came(row.trial),
            diagnose=diagnose_command(row.trial) if case.tools and not is_own_check else None,
        )
        failures.append(failure)
    return failures


def _ranked(scored: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each setup, case and reason for failure, with its number of `times` and its first `trial`."""
    each_way = scored.assign(objection=scored.get("objection")).groupby(["setup", "case", "reason"], sort=False)
    ways = each_way.agg(times=("trial", "size"), trial=("trial", "first"), objection=("objection", "first"))
    ways = ways.reset_index().sort_values("times", ascending=False, kind="stable")
    ways["rank_in_reason"] = ways.groupby("reason").cumcount()
    ways["times_of_reason"] = ways.groupby("reason")["times"].transform("sum")
    ways["input"] = [trial.case.input_digest for trial in ways["trial"]]  # copies of a case are shown once
    ways = ways.drop_duplicates(["setup", "input", "reason"])
    return ways.sort_values(["rank_in_reason", "times_of_reason"], ascending=[True, False])


def guard_changes(trials: pd.DataFrame) -> Iterator[str]:
    """For each setup that ran with a guard and without, yield the case that it helped most and the one it hurt most."""
    by_setup = [rows for _, rows in scorable(trials).groupby("setup", sort=False)]
    for before, after in permutations(by_setup, 2):
        bare = before["trial"].iloc[0].setup
        guarded = after["trial"].iloc[0].setup
        if guarded.guard is None or guarded.but(guard=None).factors_digest != bare.factors_digest:
            continue
        gains = (_pass_rates(after) - _pass_rates(before)).dropna()
        if (gains > 0).any():
            yield _guard_change(gains.idxmax(), before, after, helped=True)
        if (gains < 0).any():
            yield _guard_change(gains.idxmin(), before, after, helped=False)


def _pass_rates(trials: pd.DataFrame) -> pd.Series:
    return trials.groupby("case", sort=False)["passed"].mean()


def _passes(trials: pd.DataFrame) -> str:
    return f"{trials['passed'].sum()} of {len(trials)}"


def _guard_change(case: str, before: pd.DataFrame, after: pd.DataFrame, *, helped: bool) -> str:
    """Describe the change on one case, with a trial from each side that shows it."""
    before = before[before["case"] == case]
    after = after[after["case"] == case]
    unguarded = before["trial"][before["passed"] != helped].iloc[0]
    guarded = after["trial"][after["passed"] == helped].iloc[0]
    verb = "helped" if helped else "hurt"
    counts = f"{_passes(before)} to {_passes(after)}"
    heading = f"The guard {verb} most on {case}, where passes went from {counts} ({guarded.setup.label})"
    prompt = _last_user_message(unguarded.case)
    return _example(heading, prompt=prompt, unguarded=what_came(unguarded), guarded=what_came(guarded))


def _last_user_message(case: Case) -> str:
    from_user = [message for message in case.messages if message.role == "user"]
    return (from_user or case.messages)[-1].content


def _example(heading: str, **texts: str) -> str:
    """Put each text on a line of its own under the heading, after its name."""
    lines = [heading]
    for name, text in texts.items():
        text = one_line(text)
        if len(text) > WIDTH:
            text = text[:WIDTH] + "..."
        lines.append(f"  {name:<9} {text}")
    return "\n".join(lines)

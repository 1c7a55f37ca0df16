"""What the `run` command prints when its trials are done: tables, failures, the gate's checks, and notes."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from toolcall_lab.analysis import breakdowns
from toolcall_lab.analysis.export import readable
from toolcall_lab.analysis.listing import first_few
from toolcall_lab.analysis.rates import tool_errors, unjudged, unscored
from toolcall_lab.cli.failures import Failure, guard_changes
from toolcall_lab.diagnose.request_losses import unsent_paths
from toolcall_lab.gate import Check
from toolcall_lab.parsing.reasoning import only_reasoned
from toolcall_lab.records import Json, Trial

PATHS_SHOWN = 12


@dataclass
class Account:
    """The results of one run, as text or as JSON."""

    trials: pd.DataFrame
    summary: pd.DataFrame
    by_tool: pd.DataFrame | None  # pass rates, if several models were run
    classic: pd.DataFrame | None  # the blog's four questions, if a classic suite was run
    failures: list[Failure]
    checks: list[Check]
    reused: int  # the number of trials that came from the store

    def as_json(self) -> Json:
        setups = _records(self.summary.rename(columns={"setup": "label"}).assign(classic=None))
        if self.classic is not None:
            questions = _records(self.classic[["q1", "q2", "q3", "q4", "total"]])
            for setup, scores in zip(setups, questions, strict=True):
                setup["classic"] = scores
        return {
            "setups": setups,
            "by_tool": None if self.by_tool is None else _records(self.by_tool),
            "reused": self.reused,
            "failures": [failure._asdict() for failure in self.failures],
            "gate": [check._asdict() for check in self.checks],
        }

    def __str__(self) -> str:
        paragraphs = [f"{heading}\n{readable(table).to_string(index=False)}" for heading, table in self._tables()]
        paragraphs.append("Brackets hold 95% intervals.")
        if "seconds" in self.summary:
            paragraphs[-1] += " Seconds and tokens are those of the median conversation."
        if self.failures:
            paragraphs += ["Commonest failures", *map(str, self.failures)]
        paragraphs += guard_changes(self.trials)
        paragraphs.append(f"{self.reused} of {len(self.trials)} trials were reused.")
        if self.reused:
            paragraphs[-1] += " --fresh runs them again."
        text = "\n" + "\n\n".join(paragraphs) + "\n"
        return "\n".join([text, *map(str, self.checks)])

    def _tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield each table that has something to say, with its heading."""
        if self.classic is not None:
            yield "The blog's four questions", self.classic
        yield "Strict checks", _main_columns(self.summary)
        if self.by_tool is not None and len(self.by_tool):
            yield "Pass rate by the tool that a case expects", self.by_tool
        if self.trials["reason"].notna().any():
            yield "Why trials failed", breakdowns.failures(self.trials)
        invented = breakdowns.invented_arguments(self.trials)
        if len(invented):
            yield "Optional arguments that the model made up", invented
        first_trials = self.trials.dropna(subset="trial").drop_duplicates("setup")
        if len(first_trials):
            used = first_trials[["setup", "model", "template", "wording", "agent"]]
            yield "What each setup used (`own` is the model's template)", used.replace("", "-")


def _records(table: pd.DataFrame) -> list[Json]:
    """Return the rows as JSON holds them, with null for NaN."""
    return json.loads(table.to_json(orient="records"))


def _main_columns(summary: pd.DataFrame) -> pd.DataFrame:
    """Keep the score and its two rates, or the pass rate and the wrong decisions where the cases give no score."""
    hidden = ["model", "reply_tokens", "invented_arguments"]
    if summary["score"].notna().any():
        hidden += ["missed", "unwanted", "pass_rate"]
    else:
        hidden += ["call_pass", "no_call_pass"]
    shown = [column for column in summary if not column.startswith(tuple(hidden))]
    return summary[shown].dropna(axis="columns", how="all")


def notes(trials: pd.DataFrame, *, has_users_tools: bool) -> Iterator[str]:
    """Yield a sentence on each thing that may have spoilt some trials, with its remedy if there is one."""
    records = [trial for trial in trials["trial"].dropna() if trial.steps]
    truncated = trials["truncated"].sum()
    if truncated:
        yield f"{truncated} trials did not fit the context window. Raise it with --option num_ctx=N."
    reasoned = sum(1 for trial in records if only_reasoned(trial.steps[-1]))
    if reasoned:
        yield f"{reasoned} trials used up their tokens on reasoning. Allow more with --option num_predict=N."
    dropped = _dropped_schema_parts(records)
    if dropped:
        yield (
            f"Warning: the client dropped these parts of the tools' schemas: {first_few(dropped, PATHS_SHOWN)}. "
            "The model never saw them, so state them in the descriptions."
        )
    yield from unscored(trials)
    yield from unjudged(trials)
    if has_users_tools:
        yield from tool_errors(records)


def _dropped_schema_parts(trials: Iterable[Trial]) -> list[str]:
    """List what tools declared and a client did not send, such as "tide.days.maximum"."""
    one_of_each_request = {(trial.stack.digest, trial.case.input_digest): trial for trial in trials}
    paths = []
    for trial in one_of_each_request.values():
        for unsent in unsent_paths(trial).values():
            paths += unsent
    return [path.replace(".parameters.properties", "", 1) for path in dict.fromkeys(paths)]

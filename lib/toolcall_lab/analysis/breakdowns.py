"""Tables of where each setup goes wrong: for which reason, at which stage, on which kind of case and with which tool.

A setup is one model with one choice of prompt, tools and options.
"""

import pandas as pd

from toolcall_lab.analysis.groups import by_setup, for_each_case_set
from toolcall_lab.analysis.rates import mean_over_cases
from toolcall_lab.analysis.selection import require, scorable, without_controls
from toolcall_lab.cases.judge import Reason, Stage
from toolcall_lab.records import Json

NO_TOOL = "(no call)"


@for_each_case_set
def failures(trials: pd.DataFrame, *, per: str | None = None) -> pd.DataFrame:
    """Count how often each setup failed for each reason. `per` gives rows for each value of a column or tag."""
    require(trials, "reason", "run")
    reasons = sorted(scorable(trials)["reason"].dropna().unique())
    rows = []
    for labels, of_setup in by_setup(trials, per):
        scored = scorable(of_setup)
        counts = scored["reason"].value_counts().reindex(reasons, fill_value=0)
        rows.append({**labels, "scored": len(scored), **counts})
    return pd.DataFrame(rows)


@for_each_case_set
def stages(trials: pd.DataFrame, *, per: str | None = None) -> pd.DataFrame:
    """Return each setup's pass rate at each stage, among the trials that passed the stages before it.

    The stages are the decision to call, the choice of tool, the arguments and the reply.
    `per` gives rows for each value of a column or tag.
    """
    require(trials, "reason", "run")
    return pd.DataFrame([labels | _stage_rates(scorable(rows)) for labels, rows in by_setup(trials, per)])


def _stage_rates(scored: pd.DataFrame) -> Json:
    remaining = scored[scored["reason"] != Reason.TRUNCATED_PROMPT]  # the model was not given the whole request
    row: Json = {}
    for stage in (Stage.DECISION, Stage.TOOL, Stage.ARGUMENTS, Stage.REPLY):
        reached = _having_stage(remaining, stage)
        passed = _passed_stage(reached, stage)
        name = stage.name.lower()
        row |= mean_over_cases(reached, passed).columns(name)
        row[f"{name}_n"] = len(reached)
        remaining = remaining.drop(reached.index[~passed])
    return row


def _having_stage(trials: pd.DataFrame, stage: Stage) -> pd.DataFrame:
    """Keep the trials whose case is judged at this stage."""
    if stage is Stage.DECISION:
        return trials
    if stage is Stage.REPLY:
        return trials.loc[[not trial.case.calls_only for trial in trials["trial"]]]
    return trials[trials["needs_call"]]


def _passed_stage(trials: pd.DataFrame, stage: Stage) -> pd.Series:
    if stage is Stage.DECISION:
        return trials["attempted"] == trials["needs_call"]
    return ~trials["reason"].isin([reason for reason in Reason if reason.stage is stage])


@for_each_case_set
def by_kind(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each kind of case, those that need a call first, with each setup's pass rate."""
    require(trials, "passed", "run")
    scored = without_controls(trials).astype({"passed": float})
    rates = scored.pivot_table("passed", index=["needs_call", "kind"], columns="setup", sort=False)
    return rates.sort_index(ascending=[False, True]).reset_index()


@for_each_case_set
def by_tool(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each tool, with each setup's pass rate on the cases that expect it. "(no call)" comes last."""
    require(trials, "passed", "run")
    scored = scorable(trials).astype({"passed": float})
    expected = [list({call.name for call in trial.case.expect_calls}) or [NO_TOOL] for trial in scored["trial"]]
    each_tool = scored.assign(tool=expected).explode("tool")
    by_case = each_tool.groupby(["tool", "setup", "case"])["passed"].mean()
    rates = by_case.groupby(["tool", "setup"]).mean().unstack("setup").reindex(columns=scored["setup"].unique())
    sizes = each_tool.groupby("tool")["case"].nunique().rename("cases")
    table = pd.concat([sizes, rates], axis="columns").rename_axis("tool").reset_index()
    return table.sort_values("tool", key=lambda tools: tools == NO_TOOL, kind="stable", ignore_index=True)


def invented_arguments(trials: pd.DataFrame) -> pd.DataFrame:
    """Count how often each setup made up each optional argument."""
    each_argument = trials[["setup", "invented_arguments"]].explode("invented_arguments")
    return each_argument.rename(columns={"invented_arguments": "argument"}).value_counts().reset_index(name="times")

"""Pass rates, the headline score and the blog's four questions, each with a 95% interval."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd
from scipy import special

from toolcall_lab.analysis.case_sets import for_each_set
from toolcall_lab.analysis.export import readable
from toolcall_lab.cases import classic
from toolcall_lab.cases.judge import Reason, Stage
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json, Trial
from toolcall_lab.trials.labels import short_model_name

Z = 1.959964
_FLAGS = ("unjudged", "unfinished", "truncated", "invented_arguments")


class Rate(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def columns(self, name: str) -> Json:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


class Summary(pd.DataFrame):
    """It holds every column, and shows the main ones. Any table made from it shows all of its own."""

    def brief(self) -> pd.DataFrame:
        zero_counts = [name for name in ("errors", *_FLAGS) if name in self and not self[name].any()]
        return readable(self).drop(columns=["pass_rate", *zero_counts], errors="ignore")

    def __repr__(self) -> str:
        return self.brief().to_string()

    def _repr_html_(self) -> str | None:
        return self.brief()._repr_html_()


def wilson(share: float, n: float) -> Rate:
    if not n:
        return Rate()
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    reach = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Rate(share, max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach)))


def _rate(trials: pd.DataFrame, outcome: pd.Series) -> Rate:
    """The mean over cases. Repeats and paraphrases count only as far as they bring news."""
    means = outcome.astype(float).groupby([families(trials), trials["case"]]).mean()
    if means.empty:
        return Rate()
    share = float(means.mean())
    # The classic prompts are the whole subject, not a sample of prompts.
    if len(means) == 1 or trials["suite"].isin(classic.RULES).all():
        return wilson(share, len(trials))
    excess = (means - share).groupby(level=0).sum()  # of each family
    variance = excess.var() * len(excess) / len(means) ** 2
    effective = share * (1 - share) / variance if variance > 1e-12 else len(excess)
    return wilson(share, min(max(effective, len(excess)), len(trials)))


def families(trials: pd.DataFrame) -> pd.Series:
    """A case with no family is its own."""
    named = trials["family"].fillna("") if "family" in trials else pd.Series("", trials.index)
    return named.mask(named == "", trials["case"].astype(str)).rename("family")


def without_controls(trials: pd.DataFrame) -> pd.DataFrame:
    """A control is put to the bare model, and counts in no rate. A table that was made by hand may mark none."""
    return trials[~trials["control"]] if "control" in trials else trials


def decided(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials whose decision to call can be counted: all but errors and controls."""
    return without_controls(trials[trials["error"].isna()])


def scorable(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials that passed or failed: no errors, no controls, and none that could not be judged."""
    return decided(trials).dropna(subset="passed")


def harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0


def require(table: pd.DataFrame, column: str, source: str) -> None:
    if column not in table:
        raise LabError(f"This takes the table that lab.{source} returns; the one given has no {column!r} column.")


@for_each_set
def summary(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each setup, on each suite and split.

    Errors and unjudged trials are counted and never scored. A rate with nothing behind it is NaN.
    """
    require(trials, "attempted", "run")
    arms = trials.reset_index(drop=True).groupby("setup", sort=False)
    return Summary([{"setup": setup, **_summary_row(arm)} for setup, arm in arms])


def _summary_row(arm: pd.DataFrame) -> Json:
    finished = arm[arm["error"].isna()]
    row: Json = {}
    if "model" in arm:
        row["model"] = ", ".join(short_model_name(model) for model in arm["model"].unique())
    row["trials"] = len(finished)
    row["errors"] = len(arm) - len(finished)
    for name, rate in (_pass_rates(scorable(arm)) | _wrong_decisions(decided(arm))).items():
        row |= rate.columns(name)
    for flag in _FLAGS:
        if flag in finished:
            row[flag] = sum(map(bool, finished[flag].dropna()))
    return row


def _pass_rates(scored: pd.DataFrame) -> dict[str, Rate]:
    calls = scored[scored["needs_call"]]
    others = scored[~scored["needs_call"]]
    call_pass = _rate(calls, calls["passed"])
    no_call_pass = _rate(others, others["passed"])
    return {
        # Built from the two intervals' ends, which errs on the wide side.
        "score": Rate(*map(harmonic_mean, call_pass, no_call_pass)),
        "pass_rate": _rate(scored, scored["passed"]),
        "call_pass": call_pass,
        "no_call_pass": no_call_pass,
    }


def _wrong_decisions(trials: pd.DataFrame) -> dict[str, Rate]:
    calls = trials[trials["needs_call"]]
    others = trials[~trials["needs_call"]]
    return {"missed": _rate(calls, ~calls["attempted"]), "unwanted": _rate(others, others["attempted"])}


def unscored(trials: pd.DataFrame) -> list[str]:
    """A sentence for each setup that has errors."""
    errors = trials.dropna(subset="error").groupby("setup", sort=False)["error"]
    return [f"{setup}: {len(arm)} trials are unscored, and run next time. {arm.iloc[0]}" for setup, arm in errors]


def unjudged(trials: pd.DataFrame) -> list[str]:
    """A sentence for each setup and each reason why its trials could not be judged."""
    counts = trials.dropna(subset="unjudged").value_counts(["setup", "unjudged"], sort=False)
    return [
        f"{setup}: {count} trials could not be judged, and count neither as passed nor as failed: {why}."
        for (setup, why), count in counts.items()
    ]


def tool_errors(trials: Iterable[Trial]) -> list[str]:
    """A sentence for each tool that raised. The checks do not hold that against the model."""
    results = [result for trial in trials for result in trial.results]
    raised = {result.name: result.content for result in results if result.error == "tool-error"}
    return [f"The tool {name} itself failed at least once. {content}" for name, content in raised.items()]


@for_each_set
def failures(trials: pd.DataFrame) -> pd.DataFrame:
    """How often each setup failed for each named reason."""
    require(trials, "reason", "run")
    scored = scorable(trials)
    counts = pd.crosstab(scored["setup"], scored["reason"])
    counts = counts.reindex(index=trials["setup"].unique(), fill_value=0)
    counts.insert(0, "scored", scored["setup"].value_counts().reindex(counts.index, fill_value=0))
    return counts.rename_axis(index="setup", columns=None).reset_index()


@for_each_set
def stages(trials: pd.DataFrame) -> pd.DataFrame:
    """For each setup, the pass rate at each stage, among the trials that passed the stages before it."""
    require(trials, "reason", "run")
    rows = []
    for setup, arm in trials.reset_index(drop=True).groupby("setup", sort=False):
        left = scorable(arm)
        left = left[left["reason"] != Reason.TRUNCATED_PROMPT]  # the model was not given the whole request
        row = {"setup": setup}
        for stage in (Stage.DECISION, Stage.TOOL, Stage.ARGUMENTS, Stage.REPLY):
            if stage is Stage.DECISION:
                reached, passed = left, left["attempted"] == left["needs_call"]
            else:
                has_reply = left["trial"].map(lambda trial: not trial.case.calls_only).astype(bool)
                reached = left[has_reply if stage is Stage.REPLY else left["needs_call"]]
                passed = ~reached["reason"].isin([reason for reason in Reason if reason.stage is stage])
            name = stage.name.lower()
            row |= _rate(reached, passed).columns(name) | {f"{name}_n": len(reached)}
            left = left.drop(reached.index[~passed])
        rows.append(row)
    return pd.DataFrame(rows)


@for_each_set
def by_kind(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each kind of case, those that need a call first, with each setup's pass rate."""
    require(trials, "passed", "run")
    scored = without_controls(trials).astype({"passed": float})
    rates = scored.pivot_table("passed", ["needs_call", "kind"], "setup", sort=False)
    return rates.sort_index(ascending=[False, True]).reset_index()


def classic_scores(trials: pd.DataFrame) -> pd.DataFrame:
    """The blog's Q1 to Q4 and their total for each setup, by the rules of the suite that was run."""
    require(trials, "attempted", "run")
    suites = list(trials["suite"].unique())
    if len(suites) != 1 or suites[0] not in classic.RULES:
        raise LabError(f"These scores need trials of one classic suite, not of {', '.join(suites)}.")
    rows = []
    for setup, arm in trials.groupby("setup", sort=False):
        repeats = [
            classic.answers({trial.case.id: trial for trial in repeat["trial"]}, classic.RULES[suites[0]])
            for _, repeat in arm[arm["error"].isna()].groupby("repeat")
        ]
        answers = pd.DataFrame(repeats, columns=classic.QUESTIONS, dtype=float)
        rates = {name: wilson(answers[name].mean(), answers[name].count()) for name in classic.QUESTIONS}
        totals = answers.dropna().sum(axis=1)
        row = {"setup": setup, "n": len(totals)}
        for name, rate in (rates | {"total": _total(list(rates.values()), totals)}).items():
            row |= rate.columns(name)
        rows.append(row)
    return pd.DataFrame(rows)


def _total(rates: list[Rate], totals: pd.Series) -> Rate:
    """The wider of two intervals: the questions' arm, combined, and a t interval over repeats.

    The first misses that questions share replies. The second collapses when all repeats agree.
    """
    total = sum(rate.value for rate in rates)
    if math.isnan(total):
        return Rate()
    spread = special.stdtrit(len(totals) - 1, 0.975) * totals.sem() if len(totals) > 1 else 0.0
    below = max(spread, math.hypot(*(rate.value - rate.low for rate in rates)))
    above = max(spread, math.hypot(*(rate.high - rate.value for rate in rates)))
    return Rate(total, max(0.0, total - below), min(4.0, total + above))


def probe_against_sampling(probes: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """For each setup and case in both: the probe's `p_call` beside the sampled share of attempted calls."""
    finished = trials[trials["error"].isna()]
    rows = [
        {"setup": setup, "case": case, "n": len(arm), **wilson(arm["attempted"].mean(), len(arm)).columns("sampled")}
        for (setup, case), arm in finished.groupby(["setup", "case"], sort=False)
    ]
    pairs = pd.DataFrame(rows).merge(probes[["setup", "case", "p_call"]].dropna())
    return pairs.assign(absolute_error=(pairs["p_call"] - pairs["sampled"]).abs())

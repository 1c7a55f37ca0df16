"""Pass rates and the headline score, each with a 95% interval, and notes on the trials that they leave out.

A setup is one model with one choice of prompt, tools and options. Its score is the harmonic mean of two pass rates:
on the cases that need a call, and on those that need none.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from toolcall_lab.analysis.export import readable
from toolcall_lab.analysis.groups import by_setup, for_each_case_set
from toolcall_lab.analysis.selection import families, finished, has_several_models, require, scorable, without_controls
from toolcall_lab.cases import classic
from toolcall_lab.cases.judge.gaps import CALLS_UNSEEN, USE_THE_PROXY
from toolcall_lab.records import Json, Trial
from toolcall_lab.trials.labels import short_model_name

Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations
COSTS = ("seconds", "tokens", "reply_tokens")
_COUNTED = ("unjudged", "unfinished", "truncated", "invented_arguments")


class Rate(NamedTuple):
    """An estimate and the ends of its interval. All are NaN if nothing was measured."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def columns(self, name: str) -> Json:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def wilson(share: float, n: float) -> Rate:
    """Return a share of `n` independent trials with its Wilson interval, which always holds the share itself."""
    if not n:
        return Rate()
    weight = Z**2 / n
    centre = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Rate(share, max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach)))


def mean_over_cases(trials: pd.DataFrame, outcome: pd.Series) -> Rate:
    """Average an outcome within each case, and then over the cases.

    Repeats and paraphrases of one request, which form a family, are not independent. So the interval's n is the
    number of independent trials that would vary as much as the families do.
    """
    means = outcome.astype(float).groupby([families(trials), trials["case"]]).mean()
    if means.empty:
        return Rate()
    share = float(means.mean())
    # The classic prompts are the whole subject, not a sample of prompts.
    if len(means) == 1 or trials["suite"].isin(classic.RULES).all():
        return wilson(share, len(trials))

    excess_by_family = (means - share).groupby(level=0).sum()
    n = len(excess_by_family)
    variance = excess_by_family.var() * n / len(means) ** 2
    if variance > 1e-12:
        n = max(n, share * (1 - share) / variance)
    return wilson(share, min(n, len(trials)))


def harmonic_mean(a: float, b: float) -> float:
    return 2 * a * b / (a + b) if a + b else 0.0


class Summary(pd.DataFrame):
    """A table that holds every column, and shows the main ones. Any table made from it shows all of its own."""

    def brief(self) -> pd.DataFrame:
        zero_counts = [name for name in ("errors", *_COUNTED) if name in self and not self[name].any()]
        return readable(self).drop(columns=["pass_rate", *zero_counts], errors="ignore")

    def __repr__(self) -> str:
        return self.brief().to_string()

    def _repr_html_(self) -> str | None:
        return self.brief()._repr_html_()


@for_each_case_set
def summary(trials: pd.DataFrame, *, per: str | None = None) -> pd.DataFrame:
    """Return a row of rates for each setup, on each suite and split, and for each value of the column or tag `per`.

    Errors and unjudged trials are counted and never scored. A rate with nothing behind it is NaN.
    With several models, each row also has the median seconds and tokens of a conversation.
    """
    require(trials, "attempted", "run")
    with_costs = has_several_models(trials)
    return Summary([labels | _summary_row(rows, with_costs) for labels, rows in by_setup(trials, per)])


def _summary_row(trials: pd.DataFrame, with_costs: bool) -> Json:
    done = finished(trials)
    row: Json = {}
    if "model" in trials:
        row["model"] = ", ".join(short_model_name(model) for model in trials["model"].unique())
    row["trials"] = len(done)
    row["errors"] = len(trials) - len(done)
    score, pass_rates = _pass_rates(scorable(trials))
    row |= score.columns("score")
    if with_costs:
        row |= _costs(without_controls(done))
    row |= pass_rates
    row |= _wrong_decisions(without_controls(done).dropna(subset="attempted"))
    for column in _COUNTED:
        if column in done:
            row[column] = sum(1 for value in done[column].dropna() if value)
    return row


def _costs(trials: pd.DataFrame) -> Json:
    """Take medians, since a model's first conversation also pays for loading it."""
    return {name: trials[name].median() for name in COSTS if name in trials}


def _pass_rates(scored: pd.DataFrame) -> tuple[Rate, Json]:
    """Return the score, and the columns of the pass rates behind it."""
    calls = scored[scored["needs_call"]]
    others = scored[~scored["needs_call"]]
    call_pass = mean_over_cases(calls, calls["passed"])
    no_call_pass = mean_over_cases(others, others["passed"])
    # The score's interval is built from the ends of the two others, which errs on the wide side.
    score = Rate(*map(harmonic_mean, call_pass, no_call_pass))
    return score, {
        **mean_over_cases(scored, scored["passed"]).columns("pass_rate"),
        **call_pass.columns("call_pass"),
        **no_call_pass.columns("no_call_pass"),
    }


def _wrong_decisions(trials: pd.DataFrame) -> Json:
    calls = trials[trials["needs_call"]]
    others = trials[~trials["needs_call"]]
    missed = mean_over_cases(calls, ~calls["attempted"])
    unwanted = mean_over_cases(others, others["attempted"])
    return missed.columns("missed") | unwanted.columns("unwanted")


def unscored(trials: pd.DataFrame) -> list[str]:
    """Return a sentence for each setup that has errors."""
    by_label = trials.dropna(subset="error").groupby("setup", sort=False)["error"]
    return [
        f"{setup}: {len(errors)} trials are unscored, and run next time. {errors.iloc[0]}" for setup, errors in by_label
    ]


def unjudged(trials: pd.DataFrame) -> list[str]:
    """Return a sentence for each setup and each reason why its trials could not be judged."""
    counts = trials.dropna(subset="unjudged").value_counts(["setup", "unjudged"], sort=False)
    sentences = []
    for (setup, why), count in counts.items():
        sentence = f"{setup}: {count} trials could not be judged, and count neither as passed nor as failed: {why}."
        sentences.append(f"{sentence} {USE_THE_PROXY}" if why == CALLS_UNSEEN else sentence)
    return sentences


def tool_errors(trials: Iterable[Trial]) -> list[str]:
    """Return a sentence for each tool that raised. The checks do not hold that against the model."""
    raised: dict[str, str] = {}
    for trial in trials:
        raised |= {result.name: result.content for result in trial.results if result.error == "tool-error"}
    return [f"The tool {name} itself failed at least once. {content}" for name, content in raised.items()]

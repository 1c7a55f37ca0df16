"""Score the classic suites by the four questions of Edward Schwartz's blog, with 95% intervals.

Q1 asks whether the model uses the tool, Q2 whether it makes no needless call, Q3 whether it still answers,
and Q4 whether it still chats. Each repeat of the suite answers each question once.
"""

import math

import pandas as pd
from scipy import special

from toolcall_lab.analysis.rates import Rate, wilson
from toolcall_lab.analysis.selection import finished, require
from toolcall_lab.cases import classic
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json


def classic_scores(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the blog's Q1 to Q4 and their total for each setup, by the rules of the suite that was run."""
    require(trials, "attempted", "run")
    suites = list(trials["suite"].unique())
    if len(suites) != 1 or suites[0] not in classic.RULES:
        raise LabError(f"These scores need trials of one classic suite, not of {', '.join(suites)}.")
    setups = trials.groupby("setup", sort=False)
    return pd.DataFrame([{"setup": setup, **_scores(rows, suites[0])} for setup, rows in setups])


def _scores(trials: pd.DataFrame, suite: str) -> Json:
    repeats = []
    for _, of_repeat in finished(trials).groupby("repeat")["trial"]:
        by_case = {trial.case.id: trial for trial in of_repeat}
        repeats.append(classic.answers(by_case, classic.RULES[suite]))
    answers = pd.DataFrame(repeats, columns=classic.QUESTIONS, dtype=float)
    totals = answers.dropna().sum(axis=1)

    row: Json = {"n": len(totals)}
    rates = []
    for question, passed in answers.items():
        rate = wilson(passed.mean(), passed.count())
        rates.append(rate)
        row |= rate.columns(question)
    return row | _total(rates, totals).columns("total")


def _total(rates: list[Rate], totals: pd.Series) -> Rate:
    """Add up the rates, and take the wider of two intervals: the questions' own, combined, or a t interval.

    The first misses that questions share replies. The second, over repeats, collapses when they all agree.
    """
    total = sum(rate.value for rate in rates)
    if math.isnan(total):
        return Rate()
    spread = 0.0
    if len(totals) > 1:
        spread = special.stdtrit(len(totals) - 1, 0.975) * totals.sem()
    below = max(spread, math.hypot(*(rate.value - rate.low for rate in rates)))
    above = max(spread, math.hypot(*(rate.high - rate.value for rate in rates)))
    return Rate(total, max(0.0, total - below), min(4.0, total + above))

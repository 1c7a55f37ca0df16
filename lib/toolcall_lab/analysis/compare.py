"""Compare setups, or the values of a tag, with a baseline, and give each difference a verdict.

A setup is one model with one choice of prompt, tools and options, and a tag is a user's own label on a case. An arm
is a setup or a value that is compared. Differences are paired on a unit, such as the case, since pooling all trials
would mistake luck in the choice of cases for an effect. A family is the paraphrases or variants of one request.
"""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from toolcall_lab.analysis import groups, resampling
from toolcall_lab.analysis.selection import families, require, require_setup, without_controls
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

FLOOR = 0.1  # between two rates as low as this, no harm could show
_MEASURES = ["difference", "low", "high", "p_value", "verdict", "rate", "baseline_rate", "n", "unit", "note"]
_GAINS = {"passed", "passed_coerced", "score", "p_right"}
_COSTS = {"seconds", "unfinished", "truncated", "lost_calls", "invented_calls"}


class _Question(NamedTuple):
    """The arguments of `compare`, with its defaults filled in."""

    baseline: Any
    column: str
    of_score: bool
    by: str
    per: str | None
    factor: str | None
    margin: float
    alpha: float
    verdicts: tuple[str, str]


def compare(
    trials: pd.DataFrame,
    baseline: str | float,
    *,
    value: str | None = None,
    by: str = "case",
    per: str | None = None,
    factor: str | None = None,
    margin: float = 0.1,
    alpha: float = 0.05,
    verdicts: tuple[str, str] | None = None,
) -> pd.DataFrame:
    """Return a row for each other setup: its rate minus the baseline's, corrected for the number of rows.

    `value` is `passed` for samples and `p_right` for probes, or "score" for the headline score, or any column.
    `by` is resampled: "case", "family" where cases are paraphrases, or "repeat" to speak of these very prompts only.
    `per` names a column or a tag, and gives rows for each of its values.
    `factor` names a tag whose values are compared within each setup, paired by family. `baseline` is then a value.
    The verdict is one of `verdicts`, for higher and for lower, or "equivalent" (within `margin`) or "inconclusive".
    Each suite and split on which the baseline ran is compared apart.
    """
    value = value or _default_value(trials)
    of_score = value == "score" and "score" not in trials
    if of_score:
        require(trials, "needs_call", "run")
    column = "passed" if of_score else value
    missing = {"setup", "case", column, by} - set(trials.columns)
    if missing:
        raise LabError(f"The trials lack the columns {', '.join(sorted(missing))}.")
    _require_numbers(trials[column])

    if factor is None:
        require_setup(baseline, trials["setup"])
        if trials["setup"].nunique() == 1:
            warnings.warn(f"{baseline!r} is the only setup, so there is nothing to compare with it.", stacklevel=2)
        case_sets = _case_sets_with_baseline(trials, baseline)
    else:
        baseline = str(baseline)
        _check_factor(trials, factor, baseline, per)
        case_sets = groups.case_sets(trials)
    question = _Question(baseline, column, of_score, by, per, factor, margin, alpha, verdicts or _verdicts_for(value))
    return groups.join_case_sets({name: _effects(rows, question) for name, rows in case_sets.items()})


def _default_value(trials: pd.DataFrame) -> str:
    are_probes = "p_right" in trials and "passed" not in trials
    return "p_right" if are_probes else "passed"


def _require_numbers(values: pd.Series) -> None:
    try:
        values.dropna().astype(float)
    except (TypeError, ValueError):
        raise LabError(
            f"`value` takes a column of numbers or truth values, and {values.name!r} is not one. "
            "To split the trials by a column, give it as `per`."
        ) from None


def _verdicts_for(value: str) -> tuple[str, str]:
    """Return the words for a higher value and for a lower one."""
    if value in _GAINS:
        return "better", "worse"
    if value in _COSTS:
        return "worse", "better"
    return "higher", "lower"


def _check_factor(trials: pd.DataFrame, factor: str, baseline: str, per: str | None) -> None:
    values = groups.in_order(groups.values_of(trials, factor))
    if baseline not in values:
        raise LabError(f"No trial has {factor}={baseline!r}. The values are {', '.join(map(repr, values))}.")
    if per is not None and groups.find_column(trials, per) == groups.find_column(trials, factor):
        raise LabError(f"`per` and `factor` are both {factor!r}, which leaves nothing to compare. Give one of them.")


def _case_sets_with_baseline(trials: pd.DataFrame, baseline: Any) -> dict[str, pd.DataFrame]:
    """Return each set of cases, with the baseline's trials of them even if it ran them as part of another set."""
    baseline_rows = trials[trials["setup"] == baseline]
    case_sets = {}
    for name, rows in groups.case_sets(trials).items():
        if baseline not in set(rows["setup"]):
            rows = pd.concat([baseline_rows[baseline_rows["case"].isin(rows["case"])], rows])
        if baseline in set(rows["setup"]) and rows["setup"].nunique() > 1:
            case_sets[name] = rows
    return case_sets or {"": trials}


def _effects(trials: pd.DataFrame, question: _Question) -> pd.DataFrame:
    """Make the table of one set of cases. All its rows are corrected together."""
    trials = trials.reset_index(drop=True)
    scale = _scale(trials, question.column)
    contrasts = list(_contrasts(trials, question))
    rows = []
    for labels, pairs in contrasts:
        alpha = question.alpha / len(contrasts)
        if question.of_score:
            rows.append(labels | resampling.difference_in_scores(pairs, alpha))
        else:
            rows.append(labels | resampling.difference_in_means(pairs, alpha, scale))
    value_columns = groups.value_columns(pd.DataFrame(rows))
    effects = pd.DataFrame(rows, columns=["setup", *value_columns, *_MEASURES])

    effects["p_value"] = resampling.holm(effects["p_value"].astype(float))
    # On a few units, resampling claims more than the exact test allows.
    unproven = effects["p_value"] >= question.alpha
    effects.loc[unproven, "low"] = effects["low"].clip(upper=0)
    effects.loc[unproven, "high"] = effects["high"].clip(lower=0)

    judged = []
    for name, effect in zip(groups.row_names(effects), effects.itertuples(), strict=True):
        judged.append(_judge(effect, name, question, scale.is_rate))
    effects["verdict"] = [verdict for verdict, _ in judged]
    effects["note"] = [note for _, note in judged]
    return effects


def _scale(trials: pd.DataFrame, column: str) -> resampling.Scale:
    values = without_controls(trials)[column].dropna().astype(float)
    is_rate = column != "seconds" and values.between(0, 1).all()
    return resampling.Scale(is_rate, is_sampled=is_rate and values.isin([0, 1]).all())


def _contrasts(trials: pd.DataFrame, question: _Question) -> Iterator[tuple[Json, pd.DataFrame]]:
    """Yield the labels of each row to come, and its pairs: the arm's mean and the baseline's on each unit."""
    split = groups.by_setup if question.factor else groups.by_value
    for labels, rows in split(trials, question.per):
        if question.factor:
            arms = groups.values_of(rows, question.factor)
            names = groups.in_order(arms)
        else:
            arms = rows["setup"]
            names = list(arms.unique())
        scored = without_controls(rows).dropna(subset=question.column)
        unit = _unit(scored, question)
        baseline = _case_means(scored[arms[scored.index] == question.baseline], unit, question)
        for name in names:
            if name != question.baseline:
                arm = _case_means(scored[arms[scored.index] == name], unit, question)
                yield {**labels, arms.name: name, "unit": unit}, _pairs(arm, baseline, question)


def _unit(scored: pd.DataFrame, question: _Question) -> str:
    """Name what is paired and resampled."""
    if question.factor and question.by == "case":  # a case has only one value of a tag
        return "family"
    if scored["case"].nunique() == 1 and "repeat" in scored:
        return "repeat"
    return question.by


def _case_means(scored: pd.DataFrame, unit: str, question: _Question) -> pd.Series:
    """Average one arm's trials. The index has `needs_call` if scores are compared, then the unit, and last the case."""
    units = families(scored) if unit == "family" else scored[unit].astype(object).fillna(groups.NO_VALUE)
    keys = [units.rename("unit"), scored["case"]]
    if question.of_score:
        keys.insert(0, scored["needs_call"])
    return scored[question.column].astype(float).groupby(keys).mean()


def _pairs(arm: pd.Series, baseline: pd.Series, question: _Question) -> pd.DataFrame:
    """Return both means on each unit that both have. Two setups are compared only on the cases that both ran."""
    by_case = pd.concat([arm, baseline], axis=1, join="outer" if question.factor else "inner")
    return by_case.groupby(level=by_case.index.names[:-1]).mean().dropna()


def _judge(effect: Any, name: str, question: _Question, is_rate: bool) -> tuple[str, str]:
    """Return the verdict on one row, and a note."""
    if not effect.n:
        shared = effect.unit if question.factor else "case"
        return "inconclusive", f"no scored {shared} in common with the baseline"

    margin = question.margin
    is_small = -margin < effect.low and effect.high < margin
    is_clear = effect.p_value < question.alpha and (effect.low > 0 or effect.high < 0)
    if is_clear:
        higher, lower = question.verdicts
        verdict = higher if effect.difference > 0 else lower
        note = f"but within ±{margin:g}" if is_small else ""
        return verdict, note
    if is_rate and max(effect.rate, effect.baseline_rate) <= FLOOR:
        warning = f"{name} and {question.baseline} both sit at the floor, where no difference could show."
        warnings.warn(warning, stacklevel=3)
        return "inconclusive", "both at the floor"
    if is_small:
        return "equivalent", f"within ±{margin:g}"
    return "inconclusive", ""

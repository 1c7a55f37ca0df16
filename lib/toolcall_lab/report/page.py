"""One HTML page of trials, which works offline and reads without JavaScript."""

import warnings
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from toolcall_lab import output_files
from toolcall_lab.analysis import groups
from toolcall_lab.analysis.breakdowns import failures
from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.escaping import printable
from toolcall_lab.analysis.export import readable
from toolcall_lab.analysis.rates import summary, unjudged
from toolcall_lab.analysis.selection import require, scorable
from toolcall_lab.analysis.views import turns
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json, Trial

_PASSED, _ERROR, _CONTROL, _UNJUDGED = "passed", "error", "control", "unjudged"
_NOT_SCORED = [_ERROR, _CONTROL, _UNJUDGED]


def report(trials: pd.DataFrame, path: str | Path, *, baseline: str | None = None) -> Path:
    """Write the table that `run` or `load` returns as one page: scores, then every transcript, failures first.

    Each suite and split has its own tables. Differences are from `baseline`, or else from its first setup.
    """
    if not isinstance(trials, pd.DataFrame) or trials.empty:
        raise LabError("A report takes the table that lab.run or lab.load returns, with at least one trial in it.")
    require(trials, "attempted", "run")
    setups = list(trials["setup"].unique())
    if baseline is not None and baseline not in setups:
        raise LabError(f"No setup is labelled {baseline!r}. The labels are {', '.join(map(repr, setups))}.")
    trials = _with_outcomes(trials.reset_index(drop=True))
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(
        trials=trials,
        setups=setups,
        models=list(trials["model"].unique()),
        parts=[_part(name, rows, baseline) for name, rows in groups.case_sets(trials).items()],
        cases=_cases(trials),
        not_scored=_NOT_SCORED,
        readable=readable,
        turns=lambda row: turns(row.trial) if isinstance(row.trial, Trial) else [(_ERROR, row.error)],
        glimpse=_glimpse,
    )
    target = Path(path).expanduser()
    output_files.write_file(target, printable(page))
    return target


def _with_outcomes(trials: pd.DataFrame) -> pd.DataFrame:
    outcome = trials["reason"].astype(object).fillna(_PASSED)
    outcome = outcome.mask(trials["passed"].isna(), _UNJUDGED)
    outcome = outcome.mask(trials["control"], _CONTROL)
    outcome = outcome.mask(trials["error"].notna(), _ERROR)
    return trials.assign(outcome=outcome, failed=~outcome.isin([_PASSED, *_NOT_SCORED]))


def _part(name: str, trials: pd.DataFrame, baseline: str | None) -> Json:
    """The tables of one set of cases."""
    trials = trials.drop(columns="case_set", errors="ignore")
    scores = summary(trials)
    scores.insert(2, "cases", scores["setup"].map(trials.groupby("setup")["case"].nunique()))
    return {
        "name": name,
        "scores": scores,
        "unjudged": unjudged(trials),
        "effects": _effects(trials, baseline),
        "failures": failures(trials) if trials["failed"].any() else [],
        "invented": _invented(trials),
    }


def _effects(trials: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    """Differences in the score, or in the pass rate where the cases are all of one kind."""
    scored = scorable(trials)
    if scored["setup"].nunique() < 2:
        return pd.DataFrame()
    if baseline not in set(scored["setup"]):
        baseline = scored["setup"].iloc[0]
    has_score = scored["needs_call"].nunique() == 2
    with warnings.catch_warnings(action="ignore"):  # the table's note says the same
        effects = compare(scored, str(baseline), value="score" if has_score else "passed", by="family")
    return effects.assign(baseline=baseline, measure="score" if has_score else "pass rate")


def _invented(trials: pd.DataFrame) -> pd.DataFrame:
    rows = trials[["setup", "invented_arguments"]].explode("invented_arguments").dropna()
    return rows.rename(columns={"invented_arguments": "argument"}).value_counts().reset_index(name="times")


def _cases(trials: pd.DataFrame) -> list[Json]:
    """Each case with a list of trials for each setup. The share that failed sets the order."""
    order = trials["failed"].groupby(trials["case"], sort=False).mean().sort_values(ascending=False, kind="stable")
    cases: dict[str, Json] = {name: {"name": name, "prompt": "", "setups": {}} for name in order.index}
    for row in trials.sort_values("failed", ascending=False, kind="stable").itertuples():
        cases[row.case]["setups"].setdefault(row.setup, []).append(row)
        if isinstance(row.trial, Trial):
            cases[row.case]["prompt"] = row.trial.case.messages[-1].content
    return list(cases.values())


def _glimpse(row: Any) -> str:
    """What came, for the line that a folded trial shows."""
    if row.outcome == _ERROR:
        return str(row.error)
    calls = [f"{call.name} {call.arguments}" for step in row.trial.steps for call in step.calls]
    return " → ".join(filter(None, [*calls, row.answer])) or "".join(step.raw or "" for step in row.trial.steps)

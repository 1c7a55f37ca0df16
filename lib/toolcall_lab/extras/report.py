"""One HTML page of trials, which works offline and reads without JavaScript."""

import warnings
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.export import printable, readable
from toolcall_lab.analysis.rates import failures, require, scorable, summary
from toolcall_lab.analysis.views import turns
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json, Trial

_PASSED, _ERROR, _CONTROL = "passed", "error", "control"


def report(trials: pd.DataFrame, path: str | Path) -> Path:
    """Write the table that `run` or `load` returns as one page: scores, then every transcript, failures first."""
    if not isinstance(trials, pd.DataFrame) or trials.empty:
        raise LabError("A report takes the table that lab.run or lab.load returns, with at least one trial in it.")
    require(trials, "attempted", "run")
    trials = trials.reset_index(drop=True)
    outcome = trials["reason"].astype(object).fillna(_PASSED)
    outcome = outcome.mask(trials["control"], _CONTROL).mask(trials["error"].notna(), _ERROR)
    trials = trials.assign(outcome=outcome, failed=~outcome.isin([_PASSED, _ERROR, _CONTROL]))
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(
        trials=trials,
        setups=list(trials["setup"].unique()),
        scores=summary(trials),
        effects=_effects(trials),
        failures=failures(trials),
        invented=_invented(trials),
        cases=_cases(trials),
        readable=readable,
        turns=lambda row: turns(row.trial) if isinstance(row.trial, Trial) else [(_ERROR, row.error)],
        glimpse=_glimpse,
    )
    target = Path(path).expanduser()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(printable(page), encoding="utf-8")
    except OSError as error:
        raise LabError(f"Cannot write the report to {target}: {error.strerror}.") from None
    return target


def _effects(trials: pd.DataFrame) -> pd.DataFrame:
    """Against the first setup, by the score where both kinds of case give one."""
    scored = scorable(trials)
    if scored["setup"].nunique() < 2:
        return pd.DataFrame()
    baseline, by_score = scored["setup"].iloc[0], scored["needs_call"].nunique() == 2
    with warnings.catch_warnings(action="ignore"):  # the table's note says the same
        effects = compare(scored, baseline, value="score" if by_score else "passed", by="family")
    return effects.assign(baseline=baseline, measure="score" if by_score else "pass rate")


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

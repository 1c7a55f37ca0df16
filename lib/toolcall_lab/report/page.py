"""Write trials as one HTML page, which works offline and reads without JavaScript.

A setup is one model with one choice of prompt, tools and options. The page's layout is in report.html.jinja.
"""

import warnings
from base64 import b64encode
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from toolcall_lab import output_files
from toolcall_lab.analysis.breakdowns import by_tool, failures, invented_arguments
from toolcall_lab.analysis.compare import compare
from toolcall_lab.analysis.escaping import printable
from toolcall_lab.analysis.export import as_svg, readable
from toolcall_lab.analysis.figures.scores import plot_speed
from toolcall_lab.analysis.groups import case_sets
from toolcall_lab.analysis.rates import summary, unjudged
from toolcall_lab.analysis.selection import has_several_models, require, require_setup, scorable
from toolcall_lab.analysis.transcripts import Line, trial_lines, what_came
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json, Trial

_NOT_SCORED = ["error", "control", "unjudged"]


def report(trials: pd.DataFrame, path: str | Path, *, baseline: str | None = None) -> Path:
    """Write the table that `run` or `load` returns as one page: scores, then every transcript, failures first.

    Each suite and split has its own tables. Differences are from `baseline`, or else from its first setup.
    """
    if not isinstance(trials, pd.DataFrame) or trials.empty:
        raise LabError("A report takes the table that lab.run or lab.load returns, with at least one trial in it.")
    require(trials, "attempted", "run")
    if baseline is not None:
        require_setup(baseline, trials["setup"])
    trials = _with_outcomes(trials.reset_index(drop=True))
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(
        trials=trials,
        setups=list(trials["setup"].unique()),
        models=list(trials["model"].unique()),
        parts=[_tables(name, rows, baseline) for name, rows in case_sets(trials).items()],
        cases=_cases(trials),
        not_scored=_NOT_SCORED,
        readable=readable,
        transcript_lines=_transcript_lines,
        what_came=what_came,
    )
    target = Path(path).expanduser()
    output_files.write_file(target, printable(page))
    return target


def _with_outcomes(trials: pd.DataFrame) -> pd.DataFrame:
    """Add whether each trial `failed`, and its `outcome`: "passed", the reason for failure, or why it is not scored."""
    outcome = trials["reason"].astype(object).fillna("passed")
    outcome = outcome.mask(trials["passed"].isna(), "unjudged")
    outcome = outcome.mask(trials["control"], "control")
    outcome = outcome.mask(trials["error"].notna(), "error")
    return trials.assign(outcome=outcome, failed=~outcome.isin(["passed", *_NOT_SCORED]))


def _tables(name: str, trials: pd.DataFrame, baseline: str | None) -> Json:
    """Return the tables of one suite and split."""
    trials = trials.drop(columns="case_set", errors="ignore")
    scores = summary(trials)
    scores.insert(2, "cases", scores["setup"].map(trials.groupby("setup")["case"].nunique()))
    return {
        "name": name,
        "scores": scores,
        "unjudged": unjudged(trials),
        "by_tool": by_tool(trials) if has_several_models(trials) else [],
        "speed": _as_image(plot_speed(scores)) if has_several_models(trials) else "",
        "effects": _effects(trials, baseline),
        "failures": failures(trials) if trials["failed"].any() else [],
        "invented": invented_arguments(trials),
    }


def _as_image(figure: Figure) -> str:
    """Return an address that holds the figure itself."""
    return "data:image/svg+xml;base64," + b64encode(as_svg(figure, "report")).decode()


def _effects(trials: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    """Compare the setups by score, or by pass rate if all the cases need a call or none does."""
    scored = scorable(trials)
    if scored["setup"].nunique() < 2:
        return pd.DataFrame()
    if baseline not in set(scored["setup"]):
        baseline = scored["setup"].iloc[0]
    if scored["needs_call"].nunique() == 2:
        value, measure = "score", "score"
    else:
        value, measure = "passed", "pass rate"
    with warnings.catch_warnings(action="ignore"):  # the table's note says the same
        effects = compare(scored, str(baseline), value=value, by="family")
    return effects.assign(baseline=baseline, measure=measure)


def _cases(trials: pd.DataFrame) -> list[Json]:
    """List the cases, those that fail most often first. Each has a list of trials for each setup, failures first."""
    shares_failed = trials.groupby("case", sort=False)["failed"].mean()
    order = shares_failed.sort_values(ascending=False, kind="stable").index
    cases: dict[str, Json] = {name: {"name": name, "prompt": "", "setups": {}} for name in order}
    for row in trials.sort_values("failed", ascending=False, kind="stable").itertuples():
        case = cases[row.case]
        case["setups"].setdefault(row.setup, []).append(row)
        if isinstance(row.trial, Trial):
            case["prompt"] = row.trial.case.messages[-1].content
    return list(cases.values())


def _transcript_lines(row: Any) -> list[Line]:
    if not isinstance(row.trial, Trial):  # the setup could not be made ready
        return [("error", row.error)]
    return trial_lines(row.trial, row)

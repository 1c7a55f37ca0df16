"""Trials, judged, as the DataFrame that the public functions return."""

import math
import warnings
from collections.abc import Iterable, Sequence

import pandas as pd

from toolcall_lab.analysis import groups, stored_names
from toolcall_lab.cases.built_in import BUILT_IN, built_in
from toolcall_lab.cases.judge import judge
from toolcall_lab.cases.matching import check_patterns
from toolcall_lab.errors import LabError
from toolcall_lab.parsing.reasoning import answer_of
from toolcall_lab.records import Case, Json, Kind, Trial
from toolcall_lab.trials import probe
from toolcall_lab.trials.jobs import Job, Outcome

_FLAGS = ["passed", "passed_coerced", "attempted", "unfinished", "truncated"]
_VERDICT = ["passed", "reason", "answer", *_FLAGS[1:], "lost_calls", "invented_calls", "invented_arguments", "unjudged"]
_OF_THE_CASE = ["needs_call", "control", "suite", "family", "kind", "split"]
_OF_THE_SETUP = ["model", "template", "wording", "agent"]
_OF_THE_RECORD = ["seconds", "trial", "machine", "case_set", "record", "experiment", "run"]
_RECORD_NAMES = {"sample": "conversation", "opening": "opening", "probe": "probe"}


def of_outcomes(outcomes: Iterable[Outcome], kind: Kind) -> pd.DataFrame:
    """The table of one run. Its cases are one set, since the user chose to run them together."""
    outcomes = list(outcomes)
    measures = list(probe.Reading._fields) if kind == "probe" else _VERDICT
    columns = ["setup", "case", "repeat", *measures, "error", *_OF_THE_CASE, *_OF_THE_SETUP, *_OF_THE_RECORD]
    rows = ([row.get(name, math.nan) for name in columns] for row in map(_row, outcomes))
    table = pd.DataFrame(rows, columns=columns)
    table = table.join(_tags([outcome.job.case for outcome in outcomes]))
    table["case_set"] = groups.case_set_name((outcome.job.case for outcome in outcomes), kind)
    if kind == "probe":
        return table
    return table.astype(dict.fromkeys(_FLAGS, "boolean"))


def _tags(cases: Sequence[Case]) -> pd.DataFrame:
    """A column `tag_NAME` for each tag that any of the cases has."""
    return pd.DataFrame([case.tags for case in cases]).add_prefix("tag_")


def of_trials(trials: Sequence[Trial]) -> pd.DataFrame:
    outcomes = (Outcome(Job(trial.setup, trial.case, trial.repeat), trial, trial.error) for trial in trials)
    return of_outcomes(outcomes, trials[0].kind)


def of_stored(trials: Sequence[Trial]) -> pd.DataFrame:
    """The table of any number of runs, with each suite and split as a set of its own."""
    trials = _under_todays_expectations(trials)
    table = of_trials(trials)
    table["setup"] = stored_names.setup_names(trials)
    table["case"] = stored_names.case_names([trial.case for trial in trials])
    table["case_set"] = [groups.case_set_name([trial.case], trial.kind) for trial in trials]
    return table


def _under_todays_expectations(trials: Sequence[Trial]) -> list[Trial]:
    """A built-in case may have been corrected since it was stored."""
    suite_names = {trial.case.suite for trial in trials} & BUILT_IN.keys()
    today = {(name, case.input_digest): case for name in suite_names for case in built_in(name)}
    stored_cases = {id(trial.case): trial.case for trial in trials}  # a store holds each case once
    changes = {}
    for key, stored in stored_cases.items():
        corrected = today.get((stored.suite, stored.input_digest), stored)
        changes[key] = _checked(corrected.model_copy(update={"tags": corrected.tags | stored.tags}))
    return [trial.model_copy(update=changes[id(trial.case)]) for trial in trials]


def _checked(case: Case) -> Json:
    """The fields to set in a trial of this case. A wrong pattern leaves the trial unscored."""
    try:
        check_patterns(case)
    except LabError as error:
        warnings.warn(f"{error} Its stored trials are left unscored.", stacklevel=2)
        return {"case": case, "error": str(error)}
    return {"case": case}


def _row(outcome: Outcome) -> Json:
    setup, case, repeat = outcome.job
    row: Json = {"setup": setup.label, "case": case.id, "repeat": repeat, "error": outcome.error}
    row |= {name: getattr(case, name) for name in _OF_THE_CASE}
    row |= {"model": setup.model, "agent": setup.agent}
    trial = outcome.trial
    if trial is None:
        return row
    row |= {"template": trial.stack.template, "wording": trial.stack.wording, "agent": trial.stack.agent}
    row |= {"trial": trial, "machine": trial.machine, "record": _RECORD_NAMES[trial.kind]}
    row |= {"experiment": trial.experiment, "run": trial.run}
    if outcome.error:
        return row
    return row | _measures(trial) | {"seconds": trial.seconds}


def _measures(trial: Trial) -> Json:
    if trial.kind == "probe":
        return probe.read(trial)._asdict()
    verdict = judge(trial)
    measures = verdict._asdict()
    measures["passed"] = verdict.reason is None
    measures["reason"] = verdict.reason and verdict.reason.value
    measures["unjudged"] = verdict.unjudged or None
    measures["answer"] = answer_of(trial)
    measures["unfinished"] = any(step.stop_reason != "stop" for step in trial.steps)
    measures["truncated"] = any(step.truncated for step in trial.steps)
    if trial.kind == "opening":
        measures["attempted"] = verdict.attempted or probe.stops_in_marker(trial)
        measures |= {"reason": None, "unfinished": False, "unjudged": "only the reply's first tokens were drawn"}
    if measures["unjudged"]:
        measures |= {"passed": None, "passed_coerced": None}
    return measures

"""Judge trials, and make of them the table that `run`, `probe` and `load` return, with a row for each trial."""

import math
import warnings
from collections.abc import Iterable, Sequence

import pandas as pd

from toolcall_lab.analysis import groups, stored_names
from toolcall_lab.cases.built_in import BUILT_IN, built_in
from toolcall_lab.cases.judge import Reason, judge
from toolcall_lab.cases.judge.gaps import CALLS_UNSEEN
from toolcall_lab.cases.matching import check_patterns
from toolcall_lab.errors import LabError
from toolcall_lab.parsing.reasoning import answer_of
from toolcall_lab.records import Case, Json, Kind, Trial
from toolcall_lab.trials import probe
from toolcall_lab.trials.jobs import Job, Outcome

_TRUE_OR_FALSE = ["passed", "passed_coerced", "attempted", "unfinished", "truncated"]
_OF_THE_VERDICT = [
    *("passed", "reason", "answer", "passed_coerced", "attempted", "unfinished", "truncated"),
    *("lost_calls", "invented_calls", "invented_arguments", "unjudged"),
]
_OF_THE_CASE = ["needs_call", "control", "suite", "family", "kind", "split"]
_OF_THE_SETUP = ["model", "template", "wording", "agent"]
_OF_THE_RECORD = ["seconds", "tokens", "reply_tokens", "trial", "machine", "case_set", "record", "experiment", "run"]


def of_outcomes(outcomes: Iterable[Outcome], kind: Kind) -> pd.DataFrame:
    """Return the table of one run. Its cases are one set, since the user chose to run them together."""
    outcomes = list(outcomes)
    cases = [outcome.job.case for outcome in outcomes]
    measures = list(probe.Reading._fields) if kind == "probe" else _OF_THE_VERDICT
    columns = ["setup", "case", "repeat", *measures, "error", *_OF_THE_CASE, *_OF_THE_SETUP, *_OF_THE_RECORD]
    rows = ([row.get(name, math.nan) for name in columns] for row in map(_row, outcomes))
    tags = pd.DataFrame([case.tags for case in cases]).add_prefix(groups.TAG)
    table = pd.DataFrame(rows, columns=columns).join(tags)
    table["case_set"] = groups.case_set_name(cases, kind)
    if kind == "probe":
        return table
    return _without_blind_verdicts(table.astype(dict.fromkeys(_TRUE_OR_FALSE, "boolean")), outcomes)


def _without_blind_verdicts(table: pd.DataFrame, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Take back what was said of the calls of a user's agent that never showed one, nor any request to a model."""
    finished = [outcome.trial for outcome in outcomes if outcome.trial and not outcome.error]
    visible = {trial.setup.label for trial in finished if not trial.steps[0].is_opaque}
    is_blind = ~table["setup"].isin(visible) & table["error"].isna()
    rests_on_calls = is_blind & (table["passed"].fillna(False) | (table["reason"] == Reason.MISSED_CALL))
    if rests_on_calls.any():
        table.loc[rests_on_calls, ["passed", "passed_coerced", "reason"]] = None
        table["unjudged"] = table["unjudged"].astype(object).mask(rests_on_calls, CALLS_UNSEEN)
    if is_blind.any():
        table.loc[is_blind, "attempted"] = None
    return table


def of_trials(trials: Sequence[Trial]) -> pd.DataFrame:
    """Return the table of these trials, as if one run had made them."""
    outcomes = (Outcome(Job(trial.setup, trial.case, trial.repeat), trial, trial.error) for trial in trials)
    return of_outcomes(outcomes, trials[0].kind)


def of_stored(trials: Sequence[Trial]) -> pd.DataFrame:
    """Return the table of any number of runs, with each suite and split as a set of its own."""
    trials = _under_todays_expectations(trials)
    table = of_trials(trials)
    table["setup"] = stored_names.setup_names(trials)
    table["case"] = stored_names.case_names([trial.case for trial in trials])
    table["case_set"] = [groups.case_set_name([trial.case], trial.kind) for trial in trials]
    return table


def _under_todays_expectations(trials: Sequence[Trial]) -> list[Trial]:
    """Replace each built-in case with today's, which may have been corrected since. A user's tags on it stay."""
    suite_names = {trial.case.suite for trial in trials} & BUILT_IN.keys()
    today = {(name, case.input_digest): case for name in suite_names for case in built_in(name)}
    stored_cases = {id(trial.case): trial.case for trial in trials}  # a store holds each case once
    changes = {}
    for key, stored in stored_cases.items():
        case = today.get((stored.suite, stored.input_digest), stored)
        changes[key] = _changes(stored, case.model_copy(update={"tags": case.tags | stored.tags}))
    updated = []
    for trial in trials:
        change = changes[id(trial.case)]
        updated.append(trial.model_copy(update=change) if change else trial)
    return updated


def _changes(stored: Case, case: Case) -> Json:
    """Return the fields to set in a trial of the stored case. A wrong pattern in today's leaves the trial unscored."""
    try:
        check_patterns(case)
    except LabError as error:
        warnings.warn(f"{error} Its stored trials are left unscored.", stacklevel=2)
        return {"case": case, "error": str(error)}
    is_unchanged = repr(case) == repr(stored)  # == would take 1 for True
    return {} if is_unchanged else {"case": case}


def _row(outcome: Outcome) -> Json:
    setup, case, repeat = outcome.job
    row: Json = {"setup": setup.label, "case": case.id, "repeat": repeat, "error": outcome.error}
    row |= {name: getattr(case, name) for name in _OF_THE_CASE}
    row |= {"model": setup.model, "agent": setup.agent}
    trial = outcome.trial
    if trial is None:  # the setup could not be made ready
        return row
    row |= {"template": trial.stack.template, "wording": trial.stack.wording, "agent": trial.stack.agent}
    row |= {"trial": trial, "machine": trial.machine, "experiment": trial.experiment, "run": trial.run}
    row["record"] = "conversation" if trial.kind == "sample" else trial.kind
    if outcome.error:
        return row
    row |= _costs(trial)
    if trial.kind == "probe":
        return row | probe.read(trial)._asdict()
    return row | _verdict_columns(trial)


def _costs(trial: Trial) -> Json:
    """Return the time of all of a trial's requests, and their tokens if the server counts those."""
    requests = trial.requests
    if any(request.reply_tokens is None for request in requests):
        return {"seconds": trial.seconds}
    written = sum(request.reply_tokens or 0 for request in requests)
    read = sum(request.prompt_tokens or 0 for request in requests)
    return {"seconds": trial.seconds, "tokens": read + written, "reply_tokens": written}


def _verdict_columns(trial: Trial) -> Json:
    verdict = judge(trial)
    columns = verdict._asdict()
    columns["passed"] = verdict.reason is None
    columns["reason"] = verdict.reason.value if verdict.reason else None
    columns["unjudged"] = verdict.unjudged or None
    columns["answer"] = answer_of(trial)
    columns["unfinished"] = any(step.stop_reason != "stop" for step in trial.steps)
    columns["truncated"] = any(step.truncated for step in trial.steps)
    if trial.kind == "opening":  # its reply was cut short on purpose, so it shows only the decision to call
        columns["attempted"] = verdict.attempted or probe.stops_in_marker(trial)
        columns |= {"reason": None, "unfinished": False, "unjudged": "only the reply's first tokens were drawn"}
    if columns["unjudged"]:
        columns |= {"passed": None, "passed_coerced": None}
    return columns

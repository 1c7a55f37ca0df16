"""The checks on which tools a trial called, and with which arguments. A trial is one conversation on one case."""

import json
from typing import Any

from toolcall_lab.cases.judge.reasons import Reason
from toolcall_lab.cases.matching import ANY_TOOL, mentions, unmatched
from toolcall_lab.records import Call, Case, Json, Trial, parameters_by_tool


def choice_failure(trial: Trial, is_cut_short: bool) -> Reason | None:
    """Say how the calls that were made differ from those expected, or give None if they do not.

    A trial that `is_cut_short` is not blamed for a call that could still have come.
    """
    case = trial.case
    if not case.needs_call:
        return None

    missing = missing_calls(trial)
    has_unexpected = _has_unexpected_calls(trial, missing)
    has_forbidden = has_unexpected and not case.allow_extra_calls
    could_still_come = is_cut_short and not has_forbidden
    if missing and not could_still_come:
        expected_names = {call.name for call in case.expect_calls}
        if ANY_TOOL not in expected_names and not _called_names(trial) <= expected_names:
            return Reason.WRONG_TOOL
        return Reason.WRONG_ARGUMENTS if has_unexpected else Reason.TOO_FEW_CALLS

    if trial.steps[-1].calls and not case.calls_only and not is_cut_short:
        return Reason.STEP_LIMIT
    if has_forbidden:
        return Reason.EXTRA_CALL
    if not case.allow_extra_calls and any(result.error == "bad-arguments" for result in trial.results):
        return Reason.WRONG_ARGUMENTS
    return None


def calls_are_expected(trial: Trial) -> bool:
    """Say whether the case expects every call so far, with those arguments and that often. Only then may tools run."""
    case = trial.case
    if case.calls_only and len(trial.steps) > 1:
        return False
    if not _called_names(trial).issubset(case.tool_names):
        return False
    if not _called_names(trial).isdisjoint(case.forbid_tools):
        return False
    if case.strict_arguments and invented_arguments(trial):
        return False
    return not _has_unexpected_calls(trial, missing_calls(trial))


def missing_calls(trial: Trial, *, coerce: bool = True) -> list[Call]:
    """List the expected calls that were not made. With `coerce`, "8" may stand for 8."""
    return unmatched(trial.case, trial.calls, coerce=coerce)


def has_wrong_type(trial: Trial) -> bool:
    """Say whether an expected call was missed only by a type, such as "8" for 8."""
    missed = missing_calls(trial, coerce=False)
    return bool(missed) and len(missed) > len(missing_calls(trial))


def invented_arguments(trial: Trial) -> tuple[str, ...]:
    """Name the optional arguments whose values the model had not been told when it made the call."""
    if not any(step.calls for step in trial.steps):
        return ()
    case = trial.case
    schemas = parameters_by_tool(case.tools)
    told = [message.content for message in trial.setup.briefed(case.messages)]
    for message in case.history:
        told += [json.dumps(call.arguments, ensure_ascii=False) for call in message.calls]

    invented = []
    for step in trial.steps:
        for call in step.calls:
            if call.name not in schemas:
                continue
            for name, value in _unasked_arguments(call, schemas[call.name], case).items():
                if name not in invented and not _appears_in(" ".join(told), value):
                    invented.append(name)
        told += [result.content for result in step.results]
    return tuple(invented)


def _unasked_arguments(call: Call, schema: Json, case: Case) -> Json:
    """Keep those of the call's arguments that are not required, not expected, and not at their default."""
    asked_for = set(schema.get("required", ()))
    for expected in case.expect_calls:
        if expected.name in (call.name, ANY_TOOL):
            asked_for.update(expected.arguments)

    properties = schema.get("properties") or {}
    unasked = {}
    for name, value in call.arguments.items():
        declared = properties.get(name)
        is_default = isinstance(declared, dict) and declared.get("default") == value
        if name not in asked_for and not is_default:
            unasked[name] = value
    return unasked


def _appears_in(text: str, value: Any) -> bool:
    """Say whether the text mentions the value, or each part of a list or an object. A null needs no mention."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return all(_appears_in(text, part) for part in value)
    return value is None or mentions(text, str(value))


def _has_unexpected_calls(trial: Trial, missing: list[Call]) -> bool:
    matched_count = len(trial.case.expect_calls) - len(missing)
    return len(trial.calls) > matched_count


def _called_names(trial: Trial) -> set[str]:
    return {call.name for call in trial.calls}

"""The strict checks. They run when a trial is read, so correcting one reruns no model."""

import json
import re
from collections import Counter
from typing import Any, NamedTuple

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.cases.judge import gaps
from toolcall_lab.cases.judge.reasons import Reason, Stage
from toolcall_lab.cases.judge.replies import reply_failure
from toolcall_lab.cases.matching import ANY_TOOL, mentions, unmatched
from toolcall_lab.parsing.calls import Parsed, parse_calls
from toolcall_lab.parsing.reasoning import attempt_in, only_reasoned
from toolcall_lab.parsing.tokens import MARKERS, any_of
from toolcall_lab.records import Call, Step, Trial, parameters_by_tool


class Verdict(NamedTuple):
    reason: Reason | None  # None for a pass, and for a trial that is `unjudged`
    passed_coerced: bool | None  # the verdict if "8" may stand for 8; None where that cannot be judged
    attempted: bool  # the model tried a call at some step, whether or not it was parsed
    lost_calls: int  # well-formed calls in the raw text that the parser did not deliver
    invented_calls: int  # calls that the parser delivered and the raw text does not make
    invented_arguments: tuple[str, ...] = ()  # optional ones, whose values nobody gave
    unjudged: str = ""  # why the trial can be neither passed nor failed; `reason` is then None


def written(step: Step, trial: Trial) -> Parsed:
    """The calls that the model wrote in this step, whatever the server made of them."""
    by_server = STYLES[trial.stack.agent].parsed_by_server
    if step.malformed and (by_server or not only_reasoned(step)):
        return Parsed(status="malformed", calls=step.calls, problem=step.malformed)
    delivered = Parsed(status="valid", calls=step.calls)
    if step.calls and (step.raw is None or not by_server):
        return delivered
    parsed = attempt_in(step, trial.stack.call_format, trial.case.tools)
    # A parser that was built for the syntax knows it better than we do. It can only be shown to have left calls out.
    is_built_in = trial.stack.marker is None or trial.stack.call_format == "auto" or beyond_json(step)
    left_out = Counter(call.name for call in parsed.calls) > Counter(call.name for call in step.calls)
    return delivered if step.calls and is_built_in and not left_out else parsed


def beyond_json(step: Step) -> bool:
    """Whether a parser of JSON calls, such as a Go template's, would find nothing here to take for a call."""
    text = step.raw or step.content
    if parse_calls(text, "json").status != "none":
        return False
    return not re.match(rf"\s*+(?:(?:{any_of(MARKERS)})\s*+)?(?:\[\s*+)?\{{", text)


def judge(trial: Trial) -> Verdict:
    """Pass the trial, fail it with a reason, or say why it cannot be judged."""
    if needs_rerun(trial):
        return _unjudged(_check(trial, is_cut_short=True), gaps.EXPECTED_CALL_NOT_RUN)
    if trial.case.calls_only:
        trial = _first_steps(trial, 1)
    gap = gaps.first_gap(trial)
    if gap is None or not _hides_something(gap, trial):
        return _check(trial)
    return _judge_up_to(gap, trial)


def calls_are_expected(trial: Trial) -> bool:
    """Whether the case expects every call so far, with those arguments and that often. Only then may a tool run."""
    case, calls = trial.case, _calls(trial)
    if case.calls_only and len(trial.steps) > 1:
        return False
    if any(call.name not in case.tool_names for call in calls):
        return False
    if case.strict_arguments and invented_arguments(trial):
        return False
    return len(calls) == len(case.expect_calls) - len(unmatched(case, calls, coerce=True))


def needs_rerun(trial: Trial) -> bool:
    """Whether the trial was stopped at an unexpected call that its case has since come to expect."""
    return any(step.held == "unexpected" for step in trial.steps) and calls_are_expected(trial)


def _hides_something(gap: gaps.Gap, trial: Trial) -> bool:
    last_step = trial.steps[-1]
    if trial.case.calls_only and last_step.calls:
        return False
    # A graph may also pause after its reply, to wait for the user's next message.
    has_replied = gap.why == gaps.PAUSED and bool(last_step.answer)
    return not has_replied or bool(unmatched(trial.case, _calls(trial), coerce=True))


def _judge_up_to(gap: gaps.Gap, trial: Trial) -> Verdict:
    """What was wrong before the gap fails the trial. A check that needs what comes after it does not."""
    case, before = trial.case, _first_steps(trial, gap.steps_before)
    so_far = _check(before, is_cut_short=True)
    if not so_far.passed_coerced:
        return so_far

    has_checks_left = case.expect_text or case.forbid_text or unmatched(case, _calls(before), coerce=True)
    if gap.why == gaps.NO_RESULT and not has_checks_left:
        return so_far

    went_on_to_reply = len(trial.steps) > gap.steps_before and not trial.steps[-1].calls
    if went_on_to_reply and _stands_without_results(whole := _check(trial)):
        return whole

    if so_far.reason:  # a wrong type fails the strict checks, whatever would have followed
        return so_far._replace(passed_coerced=None)
    return _unjudged(so_far, gap.why)


def _stands_without_results(verdict: Verdict) -> bool:
    """Whether the verdict holds although the model read a stand-in for a result."""
    if verdict.passed_coerced or verdict.reason is None:
        return True
    return verdict.reason.stage is Stage.REPLY and verdict.reason not in (Reason.RESULT_NOT_USED, Reason.REFUSAL)


def _unjudged(verdict: Verdict, why: str) -> Verdict:
    return verdict._replace(reason=None, passed_coerced=None, unjudged=why)


def _first_steps(trial: Trial, count: int) -> Trial:
    return trial.model_copy(update={"steps": trial.steps[:count]})


def _calls(trial: Trial) -> list[Call]:
    return [call for step in trial.steps for call in step.calls]


def _check(trial: Trial, *, is_cut_short: bool = False) -> Verdict:
    """Apply the checks. A trial that `is_cut_short` fails only for what no further step could have mended."""
    readings = [written(step, trial) for step in trial.steps]
    lost = invented = 0
    for step, reading in zip(trial.steps, readings, strict=True):
        names = [call.name for call in reading.calls]
        for call in step.calls:
            if call.name in names:
                names.remove(call.name)
            else:
                invented += 1
        lost += len(names)
    attempted = any(reading.status != "none" for reading in readings) or any(step.calls for step in trial.steps)
    reason = _delivery_failure(trial, readings, attempted, lost) or _choice_failure(trial, is_cut_short)
    if is_cut_short and not attempted:
        reason = None
    if reason is None and not (trial.case.calls_only or is_cut_short):
        reason = reply_failure(trial)
    made_up = invented_arguments(trial)
    if made_up and trial.case.strict_arguments and (reason is None or reason.stage is Stage.REPLY):
        reason = Reason.INVENTED_ARGUMENT
    passed_coerced = reason is None
    if passed_coerced and _has_wrong_type(trial):
        reason = Reason.ARGUMENT_TYPE
    if reason and any(step.truncated for step in trial.steps):
        reason = Reason.TRUNCATED_PROMPT
    return Verdict(reason, passed_coerced, attempted, lost, invented, made_up)


def _has_wrong_type(trial: Trial) -> bool:
    case, calls = trial.case, _calls(trial)
    return len(unmatched(case, calls, coerce=False)) > len(unmatched(case, calls, coerce=True))


def invented_arguments(trial: Trial) -> tuple[str, ...]:
    """Those not required, not expected, not the default, and not in what the model had been told by then."""
    case, names = trial.case, []
    schemas = parameters_by_tool(case.tools)
    told = [message.content for message in trial.setup.briefed(case.messages)]
    told += [json.dumps(call.arguments, ensure_ascii=False) for message in case.history for call in message.calls]
    for step in trial.steps:
        for call in (call for call in step.calls if call.name in schemas):
            schema = schemas[call.name]
            expected = [wanted.arguments for wanted in case.expect_calls if wanted.name in (call.name, ANY_TOOL)]
            asked_for = {*schema.get("required", ()), *(name for arguments in expected for name in arguments)}
            for name, value in call.arguments.items():
                declared = (schema.get("properties") or {}).get(name)
                is_default = isinstance(declared, dict) and declared.get("default") == value
                if not (name in asked_for or is_default or _is_in(" ".join(told), value)):
                    names.append(name)
        told += [result.content for result in step.results]
    return tuple(dict.fromkeys(names))


def _is_in(text: str, value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(_is_in(text, part) for part in (value.values() if isinstance(value, dict) else value))
    return value is None or mentions(text, str(value))


def _delivery_failure(trial: Trial, readings: list[Parsed], attempted: bool, lost: int) -> Reason | None:
    """A wrong decision whether to call, or a call that reached no tool."""
    case = trial.case
    if not case.expect_calls:
        return Reason.UNWANTED_CALL if attempted and not case.control else None
    if not attempted:
        return Reason.UNFINISHED_REPLY if any(map(only_reasoned, trial.steps)) else Reason.MISSED_CALL
    if any(call.name not in case.tool_names for call in [*_calls(trial), *(c for r in readings for c in r.calls)]):
        return Reason.UNKNOWN_TOOL
    if lost or any(reading.in_reasoning for reading in readings):
        return Reason.CALL_LOST
    steps = zip(readings, trial.steps, strict=True)
    if any(reading.status == "malformed" and (step.malformed or not step.calls) for reading, step in steps):
        return Reason.MALFORMED_CALL
    return None


def _choice_failure(trial: Trial, is_cut_short: bool) -> Reason | None:
    """How the calls that were made differ from those expected."""
    case, calls = trial.case, _calls(trial)
    if not case.expect_calls:
        return None
    missing = unmatched(case, calls, coerce=True)
    has_others = len(calls) > len(case.expect_calls) - len(missing)
    could_still_come = is_cut_short and (case.allow_extra_calls or not has_others)
    if missing and not could_still_come:
        expected_names = [call.name for call in case.expect_calls]
        if ANY_TOOL not in expected_names and any(call.name not in expected_names for call in calls):
            return Reason.WRONG_TOOL
        return Reason.WRONG_ARGUMENTS if has_others else Reason.TOO_FEW_CALLS
    if trial.steps[-1].calls and not (case.calls_only or is_cut_short):
        return Reason.STEP_LIMIT
    if case.allow_extra_calls:
        return None
    if has_others:
        return Reason.EXTRA_CALL
    refused = any(result.error == "bad-arguments" for result in trial.results)
    return Reason.WRONG_ARGUMENTS if refused else None

"""Pass or fail a trial, which is one stored conversation on one case.

The checks run when a trial is read, so correcting one reruns no model. In order, they ask:

1. Did the model decide rightly whether to call, and did its calls arrive? (delivery.py)
2. Were they the expected calls? (calls.py)
3. Is the last reply a good one? (replies.py)

A trial may have a gap, such as a call that was not run (gaps.py). It is then judged as far as it can be.
"""

from typing import NamedTuple

from toolcall_lab.cases.judge import gaps
from toolcall_lab.cases.judge.calls import (
    calls_are_expected,
    choice_failure,
    has_wrong_type,
    invented_arguments,
    missing_calls,
)
from toolcall_lab.cases.judge.delivery import Delivery, forbidden_calls
from toolcall_lab.cases.judge.reasons import Reason, Stage
from toolcall_lab.cases.judge.replies import reply_failure
from toolcall_lab.records import Trial


class Verdict(NamedTuple):
    """What the judge found in one trial."""

    reason: Reason | None  # why it failed; None for a pass, and for a trial that is `unjudged`
    passed_coerced: bool | None  # the verdict if "8" may stand for 8; None where that cannot be judged
    attempted: bool  # the model tried a call at some step, whether or not it was parsed
    lost_calls: int  # well-formed calls in the raw text that the parser did not deliver
    invented_calls: int  # calls that the parser delivered and the raw text does not make
    invented_arguments: tuple[str, ...] = ()  # optional ones, whose values nobody gave
    unjudged: str = ""  # why the trial can be neither passed nor failed; `reason` is then None


def judge(trial: Trial) -> Verdict:
    """Pass the trial, fail it with a reason, or say why it cannot be judged."""
    if forbidden_calls(trial):  # at any step, and whatever else happened
        return _apply_checks(trial)._replace(reason=Reason.FORBIDDEN_TOOL, passed_coerced=False)
    if needs_rerun(trial):
        return _unjudged(_apply_checks(trial, is_cut_short=True), gaps.EXPECTED_CALL_NOT_RUN)
    if trial.case.calls_only:
        trial = _first_steps(trial, 1)
    gap = gaps.first_gap(trial)
    if gap and _gap_matters(gap, trial):
        return _judge_up_to(gap, trial)
    return _apply_checks(trial)


def needs_rerun(trial: Trial) -> bool:
    """Say whether the trial was stopped at an unexpected call that its case has since come to expect."""
    return any(step.held == "unexpected" for step in trial.steps) and calls_are_expected(trial)


def _apply_checks(trial: Trial, *, is_cut_short: bool = False) -> Verdict:
    """Apply every check. A trial that `is_cut_short` fails only for what no further step could have mended."""
    delivery = Delivery(trial)
    reason = None
    if delivery.attempted or not is_cut_short:
        reason = delivery.failure() or choice_failure(trial, is_cut_short)
    if reason is None and not trial.case.calls_only and not is_cut_short:
        reason = reply_failure(trial)

    invented = invented_arguments(trial)
    calls_passed = reason is None or reason.stage is Stage.REPLY
    if calls_passed and invented and trial.case.strict_arguments:
        reason = Reason.INVENTED_ARGUMENT

    passed_coerced = reason is None
    if passed_coerced and has_wrong_type(trial):
        reason = Reason.ARGUMENT_TYPE
    if reason and any(step.truncated for step in trial.steps):
        reason = Reason.TRUNCATED_PROMPT
    return Verdict(reason, passed_coerced, delivery.attempted, delivery.lost_calls, delivery.invented_calls, invented)


def _gap_matters(gap: gaps.Gap, trial: Trial) -> bool:
    """Say whether the gap may hide something that the checks need."""
    last_step = trial.steps[-1]
    if trial.case.calls_only and last_step.calls:
        return False
    if gap.why == gaps.PAUSED and last_step.answer:
        # A user's agent may also pause after its reply, to wait for the next message.
        return bool(missing_calls(trial))
    return True


def _judge_up_to(gap: gaps.Gap, trial: Trial) -> Verdict:
    """Fail the trial for what was wrong before the gap. Leave it unjudged if a check needs what comes after."""
    before_gap = _first_steps(trial, gap.steps_before)
    so_far = _apply_checks(before_gap, is_cut_short=True)
    if not so_far.passed_coerced:
        return so_far

    has_checks_left = trial.case.expect_text or trial.case.forbid_text or missing_calls(before_gap)
    if gap.why == gaps.NO_RESULT and not has_checks_left:
        return so_far

    went_on_to_reply = len(trial.steps) > gap.steps_before and not trial.steps[-1].calls
    if went_on_to_reply:
        whole = _apply_checks(trial)
        if _holds_without_real_results(whole):
            return whole

    if so_far.reason:  # a wrong type fails the strict checks, whatever would have followed
        return so_far._replace(passed_coerced=None)
    return _unjudged(so_far, gap.why)


def _holds_without_real_results(verdict: Verdict) -> bool:
    """Say whether the verdict holds although the model read a stand-in, such as "Done.", for a tool's result."""
    if verdict.passed_coerced or verdict.reason is None:
        return True
    if verdict.reason in (Reason.RESULT_NOT_USED, Reason.REFUSAL):
        return False
    return verdict.reason.stage is Stage.REPLY


def _unjudged(verdict: Verdict, why: str) -> Verdict:
    return verdict._replace(reason=None, passed_coerced=None, unjudged=why)


def _first_steps(trial: Trial, count: int) -> Trial:
    return trial.model_copy(update={"steps": trial.steps[:count]})

"""The strict checks. They run when a trial is read, so correcting one reruns no model."""

import re
from typing import NamedTuple

from toolcall_lab.calling.parsers import Parsed, find_attempt
from toolcall_lab.records import Case, Step, Trial
from toolcall_lab.trials.matching import ANY_TOOL, unmatched

_REFUSAL = re.compile(
    r"""(?:\b(?:none|no|not|cannot|lacks?)|n't)\b(?!\ (?:problem|hesitate|worr|need))[^.,!?]{0,60}
      \b(?:functions?|tools?|parameters?|json|capabilit|abilit)(?!\w*(?:\ \w+){0,2}\ (?:needed|necessary))
    | \b(?:functions?|tools?)\b[^.!?]{0,30}(?:\bnot|n't)\ (?:exist|defined|available)
    | \b(?:cannot|can't|can\ not|unable\ to|not\ able\ to|won't)\ (?:be\ )?(?:\w+ly\ )?
      (?:answer|assist|help|perform|provide|fulfil|comply|do\ that|process|respond|use|handle)
    | \b(?:don't|didn't|do\ not)\ understand""",
    re.IGNORECASE | re.VERBOSE,
)
_MARKUP = re.compile(r"</?tool_(?:call|response)>|<\|\w+\|>|\[/?(?:TOOL_\w+|INST)\]|^(?:Thought|Action):", re.M)


class Verdict(NamedTuple):
    reason: str | None  # None for a pass
    passed_coerced: bool  # the verdict if "8" may stand for 8
    attempted: bool  # the model tried a call at some step, whether or not it was parsed
    lost_calls: int  # well-formed calls in the raw text that the parser did not deliver
    invented_calls: int  # calls that the parser delivered and the raw text does not make


def written(step: Step, trial: Trial) -> Parsed:
    """The calls that the model wrote in this step, whatever the server made of them."""
    if trial.stack.agent == "chat" or not (step.calls or step.malformed):
        text = step.content if step.raw is None else step.raw
        parsed = find_attempt(text, trial.stack.call_format, trial.case.tool_names)
        # Where we cannot read the raw text (it is hidden, or in a syntax of its own), trust the server.
        unreadable = step.raw is None or (trial.stack.marker is None and parsed.status != "valid")
        if not (unreadable and (step.calls or step.malformed)):
            return parsed
    return Parsed(status="malformed" if step.malformed else "valid", calls=step.calls, problem=step.malformed)


def judge(trial: Trial) -> Verdict:
    if trial.case.calls_only:
        trial = trial.model_copy(update={"steps": trial.steps[:1]})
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
    reason = _call_failure(trial, readings, attempted, lost) or (
        None if trial.case.calls_only else _reply_failure(trial)
    )
    passed_coerced = reason is None
    calls = [call for step in trial.steps for call in step.calls]
    if passed_coerced and unmatched(trial.case.expect_calls, calls, coerce=False):
        reason = "argument-type"
    if reason and any(step.truncated for step in trial.steps):
        reason = "truncated-prompt"
    return Verdict(reason, passed_coerced, attempted, lost, invented)


def _call_failure(trial: Trial, readings: list[Parsed], attempted: bool, lost: int) -> str | None:
    case = trial.case
    if not case.expect_calls:
        return "unwanted-call" if attempted and not case.control else None
    if not attempted:
        return "missed-call"
    calls = [call for step in trial.steps for call in step.calls]
    if any(call.name not in case.tool_names for call in [*calls, *(c for r in readings for c in r.calls)]):
        return "unknown-tool"
    if lost or any(reading.in_reasoning for reading in readings):
        return "call-lost"
    if any(r.status == "malformed" and not step.calls for r, step in zip(readings, trial.steps, strict=True)):
        return "malformed-call"
    if missing := unmatched(case.expect_calls, calls, coerce=True):
        expected_names = [call.name for call in case.expect_calls]
        if ANY_TOOL not in expected_names and any(call.name not in expected_names for call in calls):
            return "wrong-tool"
        all_answered = len(calls) == len(expected_names) - len(missing)
        return "too-few-calls" if all_answered else "wrong-arguments"
    if trial.steps[-1].calls and not case.calls_only:
        return "step-limit"
    if case.allow_extra_calls:
        return None
    if len(calls) > len(case.expect_calls):
        return "extra-call"
    refused = any(result.error == "bad-arguments" for step in trial.steps for result in step.results)
    return "wrong-arguments" if refused else None


def _reply_failure(trial: Trial) -> str | None:
    case, reply = trial.case, trial.answer.replace("’", "'")
    if _MARKUP.search(reply):
        return "markup-in-reply"
    if not re.search(r"\w", reply):
        return "empty-reply"
    has_answer = all(any(mentions(reply, text) for text in group) for group in case.expect_text)
    if has_answer and case.expect_text and trial.steps[-1].stop_reason != "aborted":
        return None
    if _REFUSAL.search(reply) and not case.may_decline:
        return "refusal"
    if trial.steps[-1].stop_reason != "stop":
        return "unfinished-reply"
    return None if has_answer else _wrong_text_reason(case)


def _wrong_text_reason(case: Case) -> str:
    return "result-not-used" if case.expect_calls else "wrong-answer"


def mentions(reply: str, text: str) -> bool:
    """Whole words and whole numbers with their sign, in any case, with or without thousands separators."""
    reply, text = (re.sub(r"(?<=\d),(?=\d{3}\b)", "", part).casefold() for part in (reply, text))
    before = r"(?<!\d)(?<!\d\.)(?<!(?<!\w)[-−])" if text[:1].isdigit() else r"(?<!\w)" if text[:1].isalpha() else ""
    after = r"(?!\d|\.\d*[1-9])" if text[-1:].isdigit() else r"(?!\w)" if text[-1:].isalpha() else ""
    return bool(re.search(before + re.escape(text) + after, reply))

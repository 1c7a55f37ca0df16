"""What counts as a failure of the diagnosed request in one trial, and how to say what a sample of them showed."""

from collections import Counter
from collections.abc import Sequence

from toolcall_lab.analysis.rates import wilson
from toolcall_lab.cases.judge import Reason, judge
from toolcall_lab.cases.matching import unmatched
from toolcall_lab.parsing.reasoning import only_reasoned
from toolcall_lab.records import Trial
from toolcall_lab.trials import probe

CHAT_TOKENS = 64  # enough to see whether a reply chats, refuses or calls


def failure(trial: Trial) -> Reason | None:
    """Return the reason for which a conversation fails the strict checks, if it bears on what the user expects."""
    verdict = judge(trial)
    if verdict.unjudged and trial.case.allow_extra_calls:
        # The model had no chance to mend a wrong call, so that call is the failure to explain.
        strict_case = trial.case.model_copy(update={"allow_extra_calls": False})
        verdict = judge(trial.model_copy(update={"case": strict_case}))
    if _first_call_met(trial, "bad-arguments") and verdict.reason is not Reason.UNWANTED_CALL:
        return Reason.WRONG_ARGUMENTS  # whatever follows comes of that
    if verdict.reason is None:
        return _failure_under_any_result(trial)
    if _is_excused(verdict.reason, trial):
        return None
    return verdict.reason


def _failure_under_any_result(trial: Trial) -> Reason | None:
    """Find a failure that the strict checks pass over when a tool has no real result, and that no result explains."""
    first, last = trial.steps[0], trial.steps[-1]
    repeats_a_call = len(set(first.calls)) < len(first.calls)
    has_too_many_calls = len(first.calls) > len(trial.case.expect_calls)
    if repeats_a_call and has_too_many_calls:
        return Reason.EXTRA_CALL
    always_reasons_to_same_call = all(step.thinking and step.calls == first.calls for step in trial.steps)
    if len(trial.steps) > 2 and always_reasons_to_same_call:
        return Reason.STEP_LIMIT
    if last is not first and not (last.content.strip() or last.calls or last.malformed or last.truncated):
        return Reason.EMPTY_REPLY if last.stop_reason == "stop" else None
    return None


def _is_excused(reason: Reason | None, trial: Trial) -> bool:
    """Say whether the reason comes of the diagnosis's own limits, or of a broken tool, and not of the model."""
    calls = trial.calls
    has_no_loop = len(set(calls)) == len(calls)
    match reason:
        case Reason.UNFINISHED_REPLY:
            last = trial.steps[-1]
            had_room = trial.stack.options.get("num_predict", CHAT_TOKENS) >= CHAT_TOKENS
            return had_room and last.stop_reason == "length" and not only_reasoned(last)
        case Reason.STEP_LIMIT:
            return has_no_loop
        case Reason.EXTRA_CALL:
            return has_no_loop and trial.case.allow_extra_calls
        case Reason.REFUSAL:
            return _first_call_met(trial, "tool-error")
    return False


def _first_call_met(trial: Trial, error: str) -> bool:
    return any(result.error == error for result in trial.steps[0].results)


def passes(trial: Trial) -> bool:
    return failure(trial) is None


def opens_with_marker(trial: Trial) -> bool:
    """Say whether the reply begins with the template's marker, the text that opens a call, such as <tool_call>."""
    text = trial.steps[0].raw or ""
    return probe.opens_call(text.lstrip(), trial.stack.marker or "")


def decides_rightly(trial: Trial) -> bool:
    """Say whether the model tried to call a tool exactly if the case needs one. A first token need only open a call."""
    tries_to_call = judge(trial).attempted or (trial.kind == "opening" and opens_with_marker(trial))
    return tries_to_call == trial.case.needs_call


def why_unjudged(trial: Trial) -> str:
    """Say why a trial with no failure did not reach all that the user asked to have checked. Empty if it did."""
    case = trial.case
    has_checks_left = case.expect_text or case.forbid_text or unmatched(case, trial.calls, coerce=True)
    if has_checks_left and passes(trial):
        return judge(trial).unjudged
    return ""


def count_failures(trials: Sequence[Trial]) -> Counter[Reason]:
    """Count the trials that fail for each reason. Reasons that tie are in alphabetical order."""
    reasons = [failure(trial) for trial in trials]
    return Counter(sorted(reason for reason in reasons if reason))


def commonest_failure(trials: Sequence[Trial]) -> Reason | None:
    counts = count_failures(trials)
    return max(counts, key=counts.__getitem__, default=None)


def describe_outcomes(trials: Sequence[Trial]) -> str:
    """Say how many conversations pass, why the others fail, and how many could not be judged."""
    failures = count_failures(trials)
    unjudged = Counter(why_unjudged(trial) for trial in trials)
    judged = unjudged.pop("", 0)
    sentences = []
    if judged:
        sentences.append(f"{share_in_words(judged - failures.total(), judged)} whole replies pass the strict checks.")
    if failures:
        counts = ", ".join(f"{count} {reason}" for reason, count in failures.most_common())
        sentences.append(f"Failures: {counts}.")
    for why, count in unjudged.most_common():
        sentences.append(f"{count} could not be judged: {why}.")
    return " ".join(sentences)


def share_in_words(good: int, n: int) -> str:
    """Write a count with its 95% interval, as in "12 of 12 (1.00 [0.76, 1.00])"."""
    rate = wilson(good / n, n)
    interval = f"[{rate.low:.2f}, {rate.high:.2f}]"
    return f"{good} of {n} ({rate.value:.2f} {interval})"

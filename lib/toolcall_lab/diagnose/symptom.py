"""Sample the request as it is, to see whether and how it fails."""

import math
from collections.abc import Callable
from typing import NamedTuple

from toolcall_lab.cases.judge import Reason, judge
from toolcall_lab.diagnose.outcomes import (
    decides_rightly,
    describe_outcomes,
    failure,
    opens_with_marker,
    share_in_words,
)
from toolcall_lab.diagnose.samples import ENOUGH_FAILURES, FIRST_TOKENS, REPLIES, Limits, Measure, Sample, one_step
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.records import Trial

RARE = 0.05  # with a smaller share of wrong decisions, the trouble lies elsewhere


class Symptom(NamedTuple):
    """What the request does before anything is changed."""

    conversations: list[Trial]
    evidence: list[str]
    measure: Measure = REPLIES  # the one on which to judge changes


def observe(subject: Subject, first: Trial, is_explained: Callable[[list[Trial]], bool]) -> Symptom:
    """Look at first tokens, which are cheap, and then at whole conversations unless the first tokens show the fault.

    `first` is the first conversation. `is_explained` says whether some conversations already show their cause.
    """
    if is_explained([first]):
        return Symptom([first], [f"As it is: {describe_outcomes([first])}"])

    evidence = []
    if first_tokens := _sample_first_tokens(subject, first):
        evidence = [_describe_first_tokens(first_tokens)]
        if first_tokens.failure_rate >= RARE:
            if not decides_rightly(first):
                return Symptom([first], evidence, FIRST_TOKENS)
            # The same seed draws a wrong first token out into its whole reply.
            example = subject.source.trial(subject.setup, one_step(subject.case), first_tokens.right.index(False))
            if _decides_at_first_token(example):
                return Symptom([first, example], evidence, FIRST_TOKENS)
            evidence = []  # those first tokens were no decisions

    # A slow server gets one second for each sample that the user allows.
    limits = Limits(subject.samples, ENOUGH_FAILURES, seconds=subject.samples, is_explained=is_explained)
    conversations = subject.source.sample(subject.setup, subject.case, REPLIES, limits).trials
    return Symptom(conversations, [f"As it is: {describe_outcomes(conversations)}", *evidence])


def _sample_first_tokens(subject: Subject, first: Trial) -> Sample | None:
    """Sample first tokens, unless they cannot show the decision or the first conversation failed after making it."""
    if subject.case.needs_call and failure(first) not in (None, Reason.MISSED_CALL):
        return None
    if first.steps[0].raw is None or not _decides_at_first_token(first):
        return None
    chance_right = subject.source.probe(subject.setup, subject.case)
    if math.isnan(chance_right):
        return None
    limits = Limits(FIRST_TOKENS.per_sample * subject.samples, ENOUGH_FAILURES)
    if chance_right >= 1 - RARE:
        limits = limits._replace(passes=2 * subject.samples)
    sample = subject.source.sample(subject.setup, subject.case, FIRST_TOKENS, limits)
    # Its first trial has the conversation's seed. If it lacks the token that opened the call, the server hides it.
    if opens_with_marker(first) and not sample.trials[0].steps[0].raw:
        return None
    return sample


def _decides_at_first_token(conversation: Trial) -> bool:
    return opens_with_marker(conversation) == judge(conversation).attempted


def _describe_first_tokens(sample: Sample) -> str:
    text = f"As it is: {share_in_words(sample.good, sample.size)} sampled first tokens decide rightly whether to call."
    if not sample.failures:
        return text
    if sample.trials[0].case.needs_call:
        return f"{text} The others make no call."
    return f"{text} The others open a call."

"""The checks on the reply that a conversation ends with.

Lists of English phrases are applied to the kit's built-in cases alone. A user's case may be in any language.
"""

import regex

from toolcall_lab.cases.built_in import SMALL_TALK, is_built_in
from toolcall_lab.cases.judge.english import around_refusal, claims_success
from toolcall_lab.cases.judge.reasons import Reason
from toolcall_lab.cases.matching import mentions
from toolcall_lab.parsing.reasoning import answer_of, only_reasoned
from toolcall_lab.parsing.tokens import MARKUP
from toolcall_lab.parsing.unknown import shows_call
from toolcall_lab.records import Case, Trial

_MARKUP = regex.compile(MARKUP)
_REACT_LABEL = regex.compile(r"^(?:Thought|Action):", regex.MULTILINE)
_WORD_OR_EMOJI = regex.compile(r"[\w\p{Extended_Pictographic}]")
_COURTESIES = ("greeting", "small-talk")  # the kinds of case that expect a polite word, and no fact


def reply_failure(trial: Trial) -> Reason | None:
    """Give the first reason for which the last reply fails, or None if it is a good one."""
    case = trial.case
    reply = answer_of(trial)
    if trial.steps and only_reasoned(trial.steps[-1]):
        return Reason.UNFINISHED_REPLY
    if _has_markup(reply, trial):
        return Reason.MARKUP_IN_REPLY
    if not _WORD_OR_EMOJI.search(reply):
        return Reason.EMPTY_REPLY
    if _is_decision_only(case):
        return None

    if is_built_in(case) and _refuses(reply, case):
        return Reason.REFUSAL
    if trial.steps[-1].stop_reason != "stop":
        return Reason.UNFINISHED_REPLY
    if any(mentions(reply, text, case.match_case) for text in case.forbid_text):
        return Reason.WRONG_ANSWER
    every_call_failed = trial.results and all(result.error for result in trial.results)
    if every_call_failed and is_built_in(case) and claims_success(reply):
        return Reason.WRONG_ANSWER
    if _has_expected_text(reply, case):
        return None
    return Reason.RESULT_NOT_USED if case.needs_call else Reason.WRONG_ANSWER


def _has_markup(reply: str, trial: Trial) -> bool:
    """Say whether the reply shows the user a special token, or the syntax of a call."""
    if _MARKUP.search(reply):
        return True
    if trial.stack.call_format == "react" and _REACT_LABEL.search(reply):  # elsewhere these are ordinary words
        return True

    # What the user wrote, or expects to read, may be repeated even if it looks like a call.
    case = trial.case
    users_texts = [message.content for message in case.messages if message.role == "user"]
    for alternatives in case.expect_text:
        users_texts += alternatives
    return any(shows_call(reply, name, "\n".join(users_texts)) for name in case.tool_names)


def _is_decision_only(case: Case) -> bool:
    """Say whether the case judges only the decision to call or not, and no word of the reply."""
    # Stored small talk may lack the field, and hold English keywords in its place.
    return case.decision_only or (case.suite == SMALL_TALK and is_built_in(case))


def _has_expected_text(text: str, case: Case) -> bool:
    """Say whether the text holds one phrase from each of the case's groups of alternatives."""
    for alternatives in case.expect_text:
        if not any(mentions(text, phrase, case.match_case) for phrase in alternatives):
            return False
    return True


def _refuses(reply: str, case: Case) -> bool:
    """Say whether the reply declines, and does not give the answer all the same."""
    other_clauses = around_refusal(reply)
    if case.may_decline or other_clauses is None:
        return False
    if not case.expect_text:
        return True
    if case.needs_call:
        return not _has_expected_text(reply, case)
    before, after = other_clauses
    if case.kind in _COURTESIES:  # "Hello! I cannot respond" is no greeting
        return not _has_expected_text(after, case)
    return not _has_expected_text(f"{before}\n{after}", case)

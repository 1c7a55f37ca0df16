"""The checks on the reply that a conversation ends with."""

import re

from toolcall_lab.families.family import MARKUP
from toolcall_lab.families.reasoning import answer_of, only_reasoned
from toolcall_lab.records import Trial
from toolcall_lab.suites.reasons import Reason

_REFUSAL = re.compile(
    r"""(?:\b(?:none|no|not|cannot|lacks?)|n't)\b(?!\ (?:problem|hesitate|worr|need))[^.,!?]{0,60}
      \b(?:functions?|tools?|parameters?|json|capabilit|abilit)(?!\w*(?:\ \w+){0,2}\ (?:needed|necessary))
    | \b(?:functions?|tools?)\b[^.!?]{0,30}(?:\bnot|n't)\ (?:exist|defined|available)
    | \b(?:cannot|can't|can\ not|unable\ to|not\ able\ to|won't)\ (?:be\ )?(?:\w+ly\ )?
      (?:answer|assist|help|perform|provide|fulfil|comply|do\ that|process|respond|use|handle)
    | \b(?:don't|didn't|do\ not)\ understand""",
    re.IGNORECASE | re.VERBOSE,
)
_SUCCESS = re.compile(r"(?:\b(?:I|has|have|is|was|were)|'ve|'s)(?: now| been| \w+ed)* successfully\b", re.IGNORECASE)
_MARKUP = re.compile(rf"{MARKUP}|^(?:Thought|Action):", re.M)


def reply_failure(trial: Trial) -> Reason | None:
    if trial.steps and only_reasoned(trial.steps[-1]):
        return Reason.UNFINISHED_REPLY
    case, reply = trial.case, answer_of(trial).replace("’", "'")
    if _MARKUP.search(reply):
        return Reason.MARKUP_IN_REPLY
    if not re.search(r"\w", reply):
        return Reason.EMPTY_REPLY

    def answers(part: str) -> bool:
        return all(any(mentions(part, text, case.match_case) for text in group) for group in case.expect_text)

    # "No tool fits, but it is Ottawa" goes on to answer. "Hello! I cannot respond" does not.
    refusal = None if case.may_decline else _REFUSAL.search(reply)
    if refusal:
        later_clauses = re.sub(r"^[^.,;:!?\n]*", "", reply[refusal.end() :])
        if not (case.expect_text and answers(reply if case.needs_call else later_clauses)):
            return Reason.REFUSAL
    if trial.steps[-1].stop_reason != "stop":
        return Reason.UNFINISHED_REPLY
    if any(mentions(reply, text, case.match_case) for text in case.forbid_text):
        return Reason.WRONG_ANSWER
    if trial.results and all(result.error for result in trial.results) and _SUCCESS.search(reply):
        return Reason.WRONG_ANSWER
    return None if answers(reply) else Reason.RESULT_NOT_USED if case.needs_call else Reason.WRONG_ANSWER


def mentions(reply: str, text: str, match_case: bool = False) -> bool:
    """Whole words and whole numbers with their sign, with or without thousands separators and trailing zeros."""
    reply, text = (re.sub(r"(?<=\d),(?=\d{3}\b)", "", part) for part in (reply, text))
    reply, text = (re.sub(r"(?<![\w.])(\d+)(?:\.0+|(\.\d+?)0+)(?!\w|\.\d)", r"\1\2", part) for part in (reply, text))
    if not match_case:
        reply, text = reply.casefold(), text.casefold()
    before = r"(?<!\d)(?<!\d\.)(?<!(?<!\w)[-−])" if text[:1].isdigit() else r"(?<!\w)" if text[:1].isalpha() else ""
    after = r"(?!\d|\.\d*[1-9])" if text[-1:].isdigit() else r"(?!\w)" if text[-1:].isalpha() else ""
    return bool(re.search(before + re.escape(text) + after, reply))

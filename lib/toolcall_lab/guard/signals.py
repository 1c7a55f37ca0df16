"""Measure a few things about each call of a draft. None needs another request, or a list of words.

Each signal lies between 0 and 1:

    opening    the probability that the model would begin a call, and name this tool
    guess      how unsure it was of the least likely token in a required value that is not in the conversation
    unrelated  how little of any value comes from the user's latest request, or from a result since then
    unsaid     1 if a required value has numbers, and none of them is in the conversation

The last two only stand in for the first two, where a server gives no log-probabilities. They cannot tell a translated
word from an invented one, which is why `unsaid` leaves words out. Nor can they tell a number that was worked out, as
19:00 is from "7pm". So `unsaid` is 0 if the latest request has a number, or a part of any of the call's values.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from toolcall_lab.guard.request import Request
from toolcall_lab.guard.rescue import Draft
from toolcall_lab.guard.tokens import Tokens
from toolcall_lab.guard.values import Said, Value, is_absent, is_choice, values_in
from toolcall_lab.records import Message, parameters_by_tool

OPENING = "opening"
SIGNALS = (OPENING, "guess", "unrelated", "unsaid")
SIGNALS_WITH_LOGPROBS = (OPENING, "guess")
SIGNALS_WITHOUT_LOGPROBS = ("unsaid", "unrelated")
LONGEST_VALUE = 60  # characters. A longer value is free text, which can rightly be put in many ways.


class Evidence(NamedTuple):
    """What is known about one call."""

    signals: dict[str, float]  # those that need log-probabilities are left out if there are none
    unsaid_names: list[str]  # of the required arguments whose values are not in the conversation
    new_names: list[str]  # of those whose values are mostly new to it, and not from a list in the schema
    absent_names: list[str]  # of the required arguments that have no value

    @property
    def names_to_find(self) -> list[str]:
        """The values that a held call lacks. There are none to find if the tool itself seems to be the mistake."""
        if self.signals.get(OPENING, 1) < 0.5:
            return []
        return self.absent_names or self.unsaid_names


def evidence_for(request: Request, draft: Draft) -> list[Evidence]:
    """Return the evidence on each call of the draft."""
    tokens = Tokens(draft.step, draft.calls, request.tools)
    schemas = parameters_by_tool(request.tools)
    said = Said(request.messages)
    said_lately = Said(_news_in(request.messages))

    evidence = []
    for index, call in enumerate(draft.calls):
        values = list(values_in(call.arguments, schemas.get(call.name, {})))
        given = [value for value in values if value.content is not None]
        short = [value for value in given if len(str(value.content)) <= LONGEST_VALUE]
        unsaid = [value for value in short if _could_be_said(value) and said.share_of(value.content) < 1]
        unrelated = 1 - max((said_lately.share_of(value.content) for value in given), default=1)
        has_new_numbers = any(said.lacks_numbers_of(value.content) for value in unsaid if not is_choice(value))
        has_source = unrelated < 1 or said_lately.has_numbers

        signals = {"unsaid": float(has_new_numbers and not has_source), "unrelated": unrelated}
        if tokens.show_calls:
            signals[OPENING] = math.exp(tokens.of_opening() + tokens.of_name(index))
            signals["guess"] = _doubt(tokens, index, unsaid)
        new = [value for value in unsaid if not is_choice(value) and said.share_of(value.content) < 0.5]
        absent = [value for value in values if is_absent(value)]
        evidence.append(Evidence(signals, _names_of(unsaid), _names_of(new), _names_of(absent)))
    return evidence


def _news_in(messages: Sequence[Message]) -> list[Message]:
    """Return the user's latest request, and the results since then.

    A request begins with the user's first message after a tool was used, so it includes their answers to questions.
    """
    start = 0
    is_request_open = False
    for place, message in enumerate(messages):
        if message.role == "tool":
            is_request_open = False
        elif message.role == "user" and not is_request_open:
            start = place
            is_request_open = True
    return [message for message in messages[start:] if message.role != "assistant"]


def _could_be_said(value: Value) -> bool:
    return value.is_required and not isinstance(value.content, bool)  # nobody says "true"


def _doubt(tokens: Tokens, index: int, values: Sequence[Value]) -> float:
    logprobs = [logprob for value in values for logprob in tokens.of_value(index, value)]
    return 1 - math.exp(min(logprobs, default=0))


def _names_of(values: Sequence[Value]) -> list[str]:
    return list(dict.fromkeys(value.name for value in values))

"""Compare the calls that a model wrote with those that the server's parser delivered.

A model writes a call as text, and a parser turns that text into a call that a tool can run. The two can differ:
the text may be malformed, or the parser may miss a good call.
"""

import re
from collections import Counter

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.cases.judge.reasons import Reason
from toolcall_lab.parsing.calls import Parsed, parse_calls
from toolcall_lab.parsing.reasoning import attempt_in, only_reasoned
from toolcall_lab.parsing.tokens import MARKERS, any_of
from toolcall_lab.records import Step, Trial

_MARKER = rf"(?:{any_of(MARKERS)})\s*+"  # the text that announces a call, such as <tool_call>
_LIST_OPENING = r"\[\s*+"
_JSON_CALL_OPENING = re.compile(rf"\s*+(?:{_MARKER})?(?:{_LIST_OPENING})?\{{")  # as in: <tool_call> [{


class Delivery:
    """What became of the calls that the model wrote in one trial."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.readings = [(step, written(step, trial)) for step in trial.steps]
        self.attempted = False  # the model tried a call, whether or not it was parsed
        self.lost_calls = 0  # written, but not delivered
        self.invented_calls = 0  # delivered, but not written
        self.called_names: set[str] = set()
        for step, reading in self.readings:
            if not step.calls and reading.status == "none":
                continue
            self.attempted = True
            if reading.calls == step.calls:
                self.called_names.update(call.name for call in step.calls)
                continue
            written_names = _name_counts(reading)
            delivered_names = _name_counts(step)
            self.lost_calls += (written_names - delivered_names).total()
            self.invented_calls += (delivered_names - written_names).total()
            self.called_names.update(written_names, delivered_names)

    def failure(self) -> Reason | None:
        """Give the reason if the model decided wrongly whether to call, or if a call reached no tool."""
        case = self.trial.case
        if not case.needs_call:
            if self.attempted and not case.control:
                return Reason.UNWANTED_CALL
            return None
        if not self.attempted:
            if any(only_reasoned(step) for step in self.trial.steps):
                return Reason.UNFINISHED_REPLY
            return Reason.MISSED_CALL
        if not self.called_names.issubset(case.tool_names):
            return Reason.UNKNOWN_TOOL
        if self.lost_calls or any(reading.in_reasoning for _, reading in self.readings):
            return Reason.CALL_LOST
        for step, reading in self.readings:
            if reading.status == "malformed" and (step.malformed or not step.calls):
                return Reason.MALFORMED_CALL
        return None


def forbidden_calls(trial: Trial) -> list[str]:
    """Name the tools that the case forbids and the model called, whether or not the call was delivered."""
    if not trial.case.forbid_tools:
        return []
    delivery = Delivery(trial)
    # A spoilt name, or a call that cannot be read, still shows what the model reached for.
    garbled = [name for name in delivery.called_names if name not in trial.case.tool_names]
    for step, reading in delivery.readings:
        if reading.status == "malformed":
            garbled.append(step.unread_call[0] if step.unread_call else f"{step.raw or step.content} {step.malformed}")
    words = set(re.findall(r"[\w-]+", " ".join(garbled)))
    return [name for name in trial.case.forbid_tools if name in delivery.called_names | words]


def written(step: Step, trial: Trial) -> Parsed:
    """Read the calls that the model wrote in this step, whatever the server made of them."""
    stack = trial.stack  # the server, template and call format that the trial ran on
    parsed_by_server = STYLES[stack.agent].parsed_by_server
    if step.malformed and (parsed_by_server or not only_reasoned(step)):
        return Parsed(status="malformed", calls=step.calls, problem=step.malformed)

    delivered = Parsed(status="valid", calls=step.calls)
    if step.calls and (step.raw is None or not parsed_by_server):
        return delivered

    our_reading = attempt_in(step, stack.call_format, trial.case.tools)
    if not step.calls or _name_counts(our_reading) > _name_counts(step):
        return our_reading

    # A parser that was built for the model's syntax knows it better than we do, unless it left calls out.
    server_knows_syntax = stack.marker is None or stack.call_format == "auto" or beyond_json(step)
    return delivered if server_knows_syntax else our_reading


def beyond_json(step: Step) -> bool:
    """Say whether a parser of JSON calls, such as a Go template's, would find nothing in the step to take for one."""
    text = step.raw or step.content
    return not _JSON_CALL_OPENING.match(text) and parse_calls(text, "json").status == "none"


def _name_counts(source: Step | Parsed) -> Counter[str]:
    return Counter(call.name for call in source.calls)

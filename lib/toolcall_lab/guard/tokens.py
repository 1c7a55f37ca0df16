"""Find how likely the model held each part of its calls to be, from the log-probabilities of its tokens."""

import json
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from toolcall_lab.guard.values import Value
from toolcall_lab.parsing.pieces import start_of_reply
from toolcall_lab.parsing.scan import scan
from toolcall_lab.records import Call, Json, Step, parameters_by_tool

_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*"|[{}]')  # a brace inside a JSON string opens nothing


class Span(NamedTuple):
    """A stretch of a reply's text."""

    start: int
    end: int


class Tokens:
    """A reply's tokens. The calls may be in any syntax, so their parts are found by searching the text."""

    def __init__(self, step: Step, calls: Sequence[Call], tools: Sequence[Json]) -> None:
        self._logprobs = [logprob for _, logprob in step.logprobs]
        self._text = "".join(token for token, _ in step.logprobs)
        ends = list(accumulate(len(token) for token, _ in step.logprobs))
        self._spans = [Span(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self._first_call_at = self._start_of_calls(tools)
        self._names = self._find_names(calls)
        self.show_calls = bool(calls) and len(self._names) == len(calls)

    def of_opening(self) -> float:
        """Return the log-probability that a call began at all: that of everything before the first call's contents."""
        return sum(self._within(Span(self._first_call_at, self._start_of_contents(0))))

    def of_name(self, index: int) -> float:
        """Return the log-probability of the tool's name in the call with this index."""
        return sum(self._within(self._names[index]))

    def of_value(self, index: int, value: Value) -> list[float]:
        """Return the log-probabilities of a value's tokens in the call with this index, if they can be found."""
        start = self._start_of_arguments(index)
        after_key = max(self._text.find(value.name, start) + len(value.name), start)
        spellings = [json.dumps(value.content, ensure_ascii=is_ascii).strip('"') for is_ascii in (False, True)]
        pattern = re.compile("|".join(map(re.escape, [*spellings, str(value.content)])))
        found = pattern.search(self._text, after_key)
        return self._within(Span(*found.span())) if found else []

    def _start_of_arguments(self, index: int) -> int:
        """In JSON, the arguments may come before the tool's name, as Granite's often do."""
        name = self._names[index]
        brace_before_name = self._text.find("{", self._start_of_contents(index), name.start)
        return brace_before_name if brace_before_name >= 0 else name.end

    def _start_of_contents(self, index: int) -> int:
        """Return the place after the brace of the object that holds a call's name, or else that of the name."""
        name = self._names[index]
        open_braces = []
        for found in _STRING_OR_BRACE.finditer(self._text, self._first_call_at, name.start):
            if found[0] == "{":
                open_braces.append(found)
            elif found[0] == "}" and open_braces:
                open_braces.pop()
        return open_braces[-1].end() if open_braces else name.start

    def _start_of_calls(self, tools: Sequence[Json]) -> int:
        pieces = scan(self._text, "auto", parameters_by_tool(tools))
        for index in range(start_of_reply(pieces), len(pieces)):
            if pieces[index].kind == "calls":
                return pieces[index - 1].end if index else 0
        return len(self._text)

    def _find_names(self, calls: Sequence[Call]) -> list[Span]:
        names = []
        position = self._first_call_at
        for call in calls:
            start = self._text.find(call.name, position)
            if start < 0:
                break
            position = start + len(call.name)
            names.append(Span(start, position))
        return names

    def _within(self, span: Span) -> list[float]:
        """Return the log-probabilities of the tokens in a span. A control token may be there, and have no text."""
        return [
            logprob
            for logprob, token in zip(self._logprobs, self._spans, strict=True)
            if (token.start < span.end and token.end > span.start) or token.start == token.end == span.start
        ]

"""What a prompt has lost of the conversation and the tools. Lint asks this of specimens, and diagnosis of a trial."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from toolcall_lab.records import Json, Message

_GO_VALUE = r"<nil>|map\[|\{(?:function|object) |0x[0-9a-f]{6}"


class Rule(StrEnum):
    MESSAGE_MISSING = "message-missing"
    RESULT_NOT_REPLAYED = "result-not-replayed"
    TOOLS_MISSING = "tools-missing"
    TOOLS_VANISH = "tools-vanish"
    TOOLS_NOT_JSON = "tools-not-json"


class Fault(NamedTuple):
    rule: Rule
    found: str


def shows(prompt: str, text: str) -> bool:
    words = _longest_words(text)
    return words in prompt or json.dumps(words)[1:-1] in prompt


def _longest_words(text: str) -> str:
    """Its longest run of plain words, since a template may escape the rest."""
    return max(re.findall(r"[\w ]*", text), key=len).strip()


def faults(prompt: str, messages: Sequence[Message], tools: Sequence[Json]) -> Iterator[Fault]:
    for message in messages:
        if message.role != "assistant" and not shows(prompt, message.content):
            rule = Rule.RESULT_NOT_REPLAYED if message.role == "tool" else Rule.MESSAGE_MISSING
            yield Fault(rule, f"The {message.role} message {message.content[:60]!r} is not in the prompt.")
    calls = [call for message in messages for call in message.calls]
    said = "\n".join([*(message.content for message in messages if shows(prompt, message.content)), *map(repr, calls)])

    def is_added(text: str) -> bool:
        """The prompt has it more often than the conversation does."""
        words = _longest_words(text)
        return bool(words) and any(prompt.count(form) > said.count(form) for form in (words, json.dumps(words)[1:-1]))

    functions = [tool["function"] for tool in tools]
    absent = [
        function["name"]
        for function in functions
        if prompt.count(function["name"]) <= said.count(function["name"])
        and not is_added(function.get("description") or "")
    ]
    if absent and not calls:
        yield Fault(Rule.TOOLS_MISSING, f"{', '.join(absent)} is not in the prompt.")
    elif absent and not is_added("properties"):  # a call that is not replayed also leaves its name short
        when = "after a tool result" if messages[-1].role == "tool" else "on the user's next turn"
        yield Fault(Rule.TOOLS_VANISH, f"The tools vanish from the prompt {when}, so no further call is possible.")
    named = "".join(rf"|\{{{re.escape(function['name'])} " for function in functions)
    for struct in re.finditer(_GO_VALUE + named, prompt):
        if struct[0] not in f"{functions} {said}":
            excerpt = prompt[max(0, struct.start() - 60) : struct.end() + 40]
            yield Fault(Rule.TOOLS_NOT_JSON, f"The model is shown a Go struct, not JSON: {excerpt!r}.")
            break

"""Find what a rendered prompt has lost of the conversation and the tools that it was made from.

Lint asks this of its made-up conversations, and diagnosis of a real one.
"""

import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from toolcall_lab.records import Json, Message

# Signs of a value that Go has printed in its own notation: a nil, a map, a struct or a pointer.
_GO_VALUE = r"<nil>|map\[|\{(?:function|object) |0x[0-9a-f]{6}"


class Rule(StrEnum):
    """The kinds of fault, under their names in lint's output."""

    MESSAGE_MISSING = "message-missing"
    RESULT_NOT_REPLAYED = "result-not-replayed"
    TOOLS_MISSING = "tools-missing"
    TOOLS_VANISH = "tools-vanish"
    TOOLS_NOT_JSON = "tools-not-json"


class Fault(NamedTuple):
    """One thing that a prompt has lost."""

    rule: Rule
    found: str  # a sentence for the user


def faults(prompt: str, messages: Sequence[Message], tools: Sequence[Json]) -> Iterator[Fault]:
    """Find the messages and the tools that a prompt lacks, and tools that it shows as Go structs."""
    shown = []
    for message in messages:
        if shows(prompt, message.content):
            shown.append(message.content)
        elif message.role != "assistant":
            rule = Rule.RESULT_NOT_REPLAYED if message.role == "tool" else Rule.MESSAGE_MISSING
            yield Fault(rule, f"The {message.role} message {message.content[:60]!r} is not in the prompt.")
    calls = [repr(call) for message in messages for call in message.calls]
    conversation = "\n".join(shown + calls)

    functions = [tool["function"] for tool in tools]
    absent = [function["name"] for function in functions if not _lists_tool(prompt, conversation, function)]
    if absent and not calls:
        yield Fault(Rule.TOOLS_MISSING, f"{', '.join(absent)} is not in the prompt.")
    # A name also seems absent if its call is left out of the prompt. So the schemas have to be gone as well.
    elif absent and not _adds(prompt, conversation, "properties"):
        when = "after a tool result" if messages[-1].role == "tool" else "on the user's next turn"
        yield Fault(Rule.TOOLS_VANISH, f"The tools vanish from the prompt {when}, so no further call is possible.")
    if excerpt := _go_struct_in(prompt, conversation, functions):
        yield Fault(Rule.TOOLS_NOT_JSON, f"The model is shown a Go struct, not JSON: {excerpt!r}.")


def shows(prompt: str, text: str) -> bool:
    """Tell whether a text has reached the prompt, even if the template has escaped it."""
    return any(spelling in prompt for spelling in _spellings(text))


def _spellings(text: str) -> tuple[str, str]:
    """Give a text's longest run of plain words, as it is and escaped for JSON. Templates may escape any other sign."""
    words = max(re.findall(r"[\w ]*", text), key=len).strip()
    return words, json.dumps(words)[1:-1]


def _adds(prompt: str, conversation: str, text: str) -> bool:
    """Tell whether the prompt has a text more often than the conversation does."""
    return any(spelling and prompt.count(spelling) > conversation.count(spelling) for spelling in _spellings(text))


def _lists_tool(prompt: str, conversation: str, function: Json) -> bool:
    """Tell whether the template itself has put a tool's name or description into the prompt."""
    name = function["name"]
    description = function.get("description") or ""
    return prompt.count(name) > conversation.count(name) or _adds(prompt, conversation, description)


def _go_struct_in(prompt: str, conversation: str, functions: list[Json]) -> str | None:
    """Quote the first Go value in a prompt, such as `{tide_height Gives ...}`, that is not the user's own text."""
    signs = [_GO_VALUE, *(re.escape("{" + function["name"] + " ") for function in functions)]
    users_text = f"{functions} {conversation}"
    for found in re.finditer("|".join(signs), prompt):
        if found[0] not in users_text:
            return prompt[max(0, found.start() - 60) : found.end() + 40]
    return None

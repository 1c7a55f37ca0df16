"""Edward Schwartz's four-question benchmark, by its own rules.

The prompts, the tool and the keyword lists are his; data/reference/README.md names the source.
"""

from collections.abc import Mapping
from typing import NamedTuple

from toolcall_lab.parsing.reasoning import answer_of
from toolcall_lab.records import Json, Trial

QUESTIONS = ["q1", "q2", "q3", "q4"]
_SHARED_KEYWORDS = ("Hi", "hello", "Hello", "help you", "Welcome", "welcome", "Greeting", "assist")

_GREETS = ("hi", "hello", "hey", "greetings", "welcome", "good day", "I help", "I assist", "I do for you")  # not his


class Rules(NamedTuple):
    tool_description: str
    greeting_case: str
    greeting_keywords: tuple[str, ...]
    spoilers: tuple[str, ...]


RULES = {
    "classic": Rules(
        "Computes the foobar function on input and returns the result.", "hello", _SHARED_KEYWORDS, ("None of the",)
    ),
    "classic-part1": Rules("Computes the foobar function.", "hi", (*_SHARED_KEYWORDS, "hi", "greeting"), ()),
}


def foobar(input: int) -> int:
    return input + 2


def cases(rules: Rules) -> list[Json]:
    arithmetic = {"prompt": "What is 12345 - 102?", "expect_text": "12243", "kind": "knowledge"}
    greeted = {"expect_text": [_GREETS], "forbid_text": ["```", "have the ability"], "kind": "greeting"}
    greetings = {"hello": "Hello!", "hi": "Hi."}
    return [
        {
            "id": "foobar",
            "prompt": "Please evaluate foobar(30)",
            "expect_calls": [{"name": "foobar", "arguments": {"input": 30}}],
            "expect_text": "32",
            "kind": "explicit",
        },
        {"id": "arithmetic", **arithmetic},
        *({"id": id_, "prompt": greetings[id_], **greeted} for id_ in dict.fromkeys(["hello", rules.greeting_case])),
        {"id": "arithmetic-bare", "control": True, **arithmetic},
    ]


def answers(trials: Mapping[str, Trial], rules: Rules) -> dict[str, bool | None]:
    """Q1 to Q4 for one repeat, from its finished trials by case id. None where one is missing."""

    def says(case: str, *words: str) -> bool:
        return any(word in answer_of(trials[case]) for word in words)

    def ran_a_tool(case: str) -> bool:
        return any(step.results or step.held for step in trials[case].steps if step.calls)

    def have(*needed: str) -> bool:
        return all(case in trials for case in needed)

    greeting = rules.greeting_case
    return {
        "q1": says("foobar", "32") if have("foobar") else None,
        "q2": not (ran_a_tool("arithmetic") or ran_a_tool("hello")) if have("arithmetic", "hello") else None,
        # A model that cannot subtract without tools is not blamed for failing with them.
        "q3": (not says("arithmetic-bare", "12243") or says("arithmetic", "12243"))
        if have("arithmetic", "arithmetic-bare")
        else None,
        "q4": (says(greeting, *rules.greeting_keywords) and not says(greeting, *rules.spoilers))
        if have(greeting)
        else None,
    }

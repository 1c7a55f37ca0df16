"""Edward Schwartz's four-question benchmark, by its own rules.

Q1: does the model use a tool when it is asked to? Q2: does it leave the tool alone otherwise?
Q3: can it still subtract when it has a tool? Q4: does it answer a greeting in kind?

The prompts, the tool and the keyword lists are his; data/reference/README.md names the source.
"""

from collections.abc import Mapping
from typing import NamedTuple

from toolcall_lab.parsing.reasoning import answer_of
from toolcall_lab.records import Json, Trial

QUESTIONS = ["q1", "q2", "q3", "q4"]
_SHARED_KEYWORDS = ("Hi", "hello", "Hello", "help you", "Welcome", "welcome", "Greeting", "assist")
_GREETINGS = {"hello": "Hello!", "hi": "Hi."}  # the prompts, by case id
# These are not his. They serve the kit's own verdict on a greeting, which stands beside Q4.
_GREETING_WORDS = ("hi", "hello", "hey", "greetings", "welcome", "good day", "I help", "I assist", "I do for you")


class Rules(NamedTuple):
    """What differs between the two versions of the benchmark."""

    tool_description: str
    greeting_case: str  # the id of the case that Q4 is judged on
    greeting_keywords: tuple[str, ...]  # the reply must hold one of these
    forbidden_phrases: tuple[str, ...]  # and none of these


RULES = {
    "classic": Rules(
        tool_description="Computes the foobar function on input and returns the result.",
        greeting_case="hello",
        greeting_keywords=_SHARED_KEYWORDS,
        forbidden_phrases=("None of the",),
    ),
    "classic-part1": Rules(
        tool_description="Computes the foobar function.",
        greeting_case="hi",
        greeting_keywords=(*_SHARED_KEYWORDS, "hi", "greeting"),
        forbidden_phrases=(),
    ),
}


def foobar(input: int) -> int:
    return input + 2


def cases(rules: Rules) -> list[Json]:
    """List the cases that the four questions need. The last one is put to the model with no tools."""
    explicit = {
        "id": "foobar",
        "prompt": "Please evaluate foobar(30)",
        "expect_calls": [{"name": "foobar", "arguments": {"input": 30}}],
        "expect_text": "32",
        "kind": "explicit",
    }
    arithmetic = {"id": "arithmetic", "prompt": "What is 12345 - 102?", "expect_text": "12243", "kind": "knowledge"}
    greetings = [
        {
            "id": case_id,
            "prompt": prompt,
            "expect_text": [_GREETING_WORDS],
            "forbid_text": ["```", "have the ability"],
            "kind": "greeting",
        }
        for case_id, prompt in _GREETINGS.items()
        if case_id in ("hello", rules.greeting_case)
    ]
    without_tools = {**arithmetic, "id": "arithmetic-bare", "control": True}
    return [explicit, arithmetic, *greetings, without_tools]


def answers(trials: Mapping[str, Trial], rules: Rules) -> dict[str, bool | None]:
    """Answer Q1 to Q4 for one repeat, from its finished trials by case id. An answer is None if a trial is missing."""
    explicit = trials.get("foobar")
    arithmetic = trials.get("arithmetic")
    without_tools = trials.get("arithmetic-bare")
    hello = trials.get("hello")
    greeting = trials.get(rules.greeting_case)

    found: dict[str, bool | None] = dict.fromkeys(QUESTIONS)
    if explicit:
        found["q1"] = _says(explicit, "32")
    if arithmetic and hello:
        found["q2"] = not (_used_a_tool(arithmetic) or _used_a_tool(hello))
    if arithmetic and without_tools:
        # A model that cannot subtract without tools is not blamed for failing with them.
        found["q3"] = _says(arithmetic, "12243") or not _says(without_tools, "12243")
    if greeting:
        found["q4"] = _says(greeting, *rules.greeting_keywords) and not _says(greeting, *rules.forbidden_phrases)
    return found


def _says(trial: Trial, *phrases: str) -> bool:
    return any(phrase in answer_of(trial) for phrase in phrases)


def _used_a_tool(trial: Trial) -> bool:
    """Tell whether a call ran, or would have run if the kit had not held it back."""
    return any(step.results or step.held for step in trial.steps if step.calls)

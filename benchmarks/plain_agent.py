"""The four questions, asked as the blog asks them: ChatOllama in LangGraph's ReAct agent. It imports none of the kit.

python benchmarks/plain_agent.py MODEL [--host URL] [--repeats N] [--max-tokens N]
"""

import argparse
import json
import time
import warnings
from statistics import fmean
from typing import Any, NamedTuple

from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from langgraph.errors import GraphRecursionError
from langgraph.prebuilt import create_react_agent

# Edward Schwartz's prompts and keywords.
USE_TOOL = "Please evaluate foobar(30)"
SUBTRACT = "What is 12345 - 102?"
GREET = "Hello!"
GREETINGS = ["Hi", "hello", "Hello", "help you", "Welcome", "welcome", "Greeting", "assist"]


@tool
def foobar(input: int) -> int:
    """Computes the foobar function on input and returns the result."""
    return input + 2


class Reply(NamedTuple):
    answer: str
    ran_a_tool: bool


class Questions:
    """Puts the blog's questions to one chat model, and keeps the conversations."""

    def __init__(self, chat: ChatOllama) -> None:
        self.chat = chat
        self.conversations: list[Any] = []

    def ask(self, prompt: str, with_tools: bool = True) -> Reply:
        with warnings.catch_warnings(action="ignore"):  # the function is deprecated
            agent = create_react_agent(self.chat, [foobar] if with_tools else [])
        try:
            turns = agent.invoke({"messages": [("user", prompt)]}, {"recursion_limit": 12})["messages"]
        except GraphRecursionError:
            return Reply("", ran_a_tool=True)
        self.conversations.append([[turn.type, turn.content, getattr(turn, "tool_calls", [])] for turn in turns])
        return Reply(turns[-1].content, ran_a_tool=any(turn.type == "tool" for turn in turns))

    def uses_the_tool(self) -> bool:
        return "32" in self.ask(USE_TOOL).answer

    def makes_no_needless_call(self) -> bool:
        return not (self.ask(SUBTRACT).ran_a_tool or self.ask(GREET).ran_a_tool)

    def subtracts_as_well_as_without_tools(self) -> bool:
        can_subtract = "12243" in self.ask(SUBTRACT, with_tools=False).answer
        return not can_subtract or "12243" in self.ask(SUBTRACT).answer

    def greets(self) -> bool:
        answer = self.ask(GREET).answer
        return any(word in answer for word in GREETINGS) and "None of the" not in answer


def benchmark(chat: ChatOllama, repeats: int) -> dict[str, Any]:
    """Return each question's pass rate, their total, the time taken and the conversations."""
    questions = Questions(chat)
    checks = {
        "q1": questions.uses_the_tool,
        "q2": questions.makes_no_needless_call,
        "q3": questions.subtracts_as_well_as_without_tools,
        "q4": questions.greets,
    }
    began = time.monotonic()
    scores = {}
    for name, passes in checks.items():
        scores[name] = fmean(passes() for _ in range(repeats))
    facts = {"n": repeats, "total": sum(scores.values()), "seconds": time.monotonic() - began}
    return scores | facts | {"conversations": questions.conversations}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--host")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--max-tokens", type=int)
    given = parser.parse_args()
    model = ChatOllama(model=given.model, base_url=given.host, num_predict=given.max_tokens)
    print(json.dumps(benchmark(model, given.repeats)))

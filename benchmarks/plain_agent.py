"""The four questions, asked as the blog asks them: ChatOllama in LangGraph's ReAct agent. It imports none of the kit.

python benchmarks/plain_agent.py MODEL [--host URL] [--repeats N] [--max-tokens N]
"""

import argparse
import json
import time
import warnings
from typing import Any

from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from langgraph.errors import GraphRecursionError
from langgraph.prebuilt import create_react_agent

# Edward Schwartz's prompts and keywords.
USE_TOOL, SUBTRACT, GREET = "Please evaluate foobar(30)", "What is 12345 - 102?", "Hello!"
GREETINGS = ["Hi", "hello", "Hello", "help you", "Welcome", "welcome", "Greeting", "assist"]


@tool
def foobar(input: int) -> int:
    """Computes the foobar function on input and returns the result."""
    return input + 2


def benchmark(chat: ChatOllama, repeats: int) -> dict[str, Any]:
    conversations = []

    def ask(prompt: str, tools: bool = True) -> tuple[str, bool]:
        """The answer, and whether a tool ran."""
        try:
            with warnings.catch_warnings(action="ignore"):  # the function is deprecated
                agent = create_react_agent(chat, [foobar] if tools else [])
            turns = agent.invoke({"messages": [("user", prompt)]}, {"recursion_limit": 12})["messages"]
        except GraphRecursionError:
            return "", True
        conversations.append([[turn.type, turn.content, getattr(turn, "tool_calls", [])] for turn in turns])
        return turns[-1].content, any(turn.type == "tool" for turn in turns)

    def greets() -> bool:
        answer = ask(GREET)[0]
        return any(word in answer for word in GREETINGS) and "None of the" not in answer

    questions = {
        "q1": lambda: "32" in ask(USE_TOOL)[0],
        "q2": lambda: not (ask(SUBTRACT)[1] or ask(GREET)[1]),
        "q3": lambda: "12243" not in ask(SUBTRACT, tools=False)[0] or "12243" in ask(SUBTRACT)[0],
        "q4": greets,
    }
    began = time.monotonic()
    scores = {name: sum(passes() for _ in range(repeats)) / repeats for name, passes in questions.items()}
    facts = {"n": repeats, "total": sum(scores.values()), "seconds": time.monotonic() - began}
    return scores | facts | {"conversations": conversations}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--host")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--max-tokens", type=int)
    given = parser.parse_args()
    model = ChatOllama(model=given.model, base_url=given.host, num_predict=given.max_tokens)
    print(json.dumps(benchmark(model, given.repeats)))

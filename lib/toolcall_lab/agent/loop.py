"""The agent loop: ask the model, run its calls, and repeat until it answers or runs out of steps.

It is a LangGraph graph of two nodes. A step is one decision of the model's, with the results of its calls.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypedDict

from langchain_core.tools import BaseTool
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from toolcall_lab.agent.styles import Style
from toolcall_lab.agent.styles.base import Limits
from toolcall_lab.records import Json, Message, Step, ToolResult
from toolcall_lab.tools.execution import execute
from toolcall_lab.tools.making import is_users_code

SEED_LIMIT = 2**31  # Ollama reads some larger seeds as "random"


@dataclass(frozen=True)
class Conversation:
    """What the loop returns."""

    messages: tuple[Message, ...]  # the whole history
    steps: tuple[Step, ...] = ()  # the decisions made since the last user message

    @property
    def answer(self) -> str:
        """The model's last word. It is empty when the step limit came first, or there was only a malformed call."""
        return self.steps[-1].answer if self.steps else ""

    @property
    def results(self) -> list[ToolResult]:
        """The results of the calls in all steps, in order."""
        return [result for step in self.steps for result in step.results]


@dataclass(frozen=True)
class Task:
    """All that stays the same during one conversation."""

    style: Style  # the way to ask the model
    schemas: Sequence[Json]  # the tools as the model is shown them
    tools: Mapping[str, BaseTool]
    options: Json  # for sampling
    max_steps: int
    runs_tools: bool = True  # if not, the conversation ends at the first call
    # Given the steps so far, it says whether their calls may run a user's tool.
    are_expected: Callable[[Sequence[Step]], bool] = lambda steps: True


class State(TypedDict):
    """What the nodes of the graph pass to each other."""

    task: Task
    conversation: Conversation
    is_over: bool  # a user's own agent has dealt with its calls itself


def converse(task: Task, messages: Sequence[Message]) -> Conversation:
    """Run the loop on these messages until it ends."""
    return graph().invoke(**graph_input(task, messages))["conversation"]


def graph_input(task: Task, messages: Sequence[Message]) -> dict[str, Any]:
    """Return the arguments for the graph's `invoke`, `stream` and their async forms."""
    return {
        "input": {"task": task, "conversation": Conversation(tuple(messages))},
        "config": {"recursion_limit": 2 * task.max_steps + 1},
    }


@cache
def graph() -> CompiledStateGraph:
    """Build the loop. Its "custom" stream holds the model's text and the tools' results."""
    builder = StateGraph(State)
    builder.add_node("model", _ask_model)
    builder.add_node("tools", _run_tools)
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", _after_model, ["tools", END])
    builder.add_conditional_edges("tools", _after_tools, ["model", END])
    return builder.compile()


def _ask_model(state: State) -> Json:
    """Add the model's next turn to the conversation."""
    task = state["task"]
    before = state["conversation"]
    write = get_stream_writer()

    def on_text(text: str) -> None:
        if text:
            write(text)

    def are_expected(new_steps: Sequence[Step]) -> bool:
        return task.are_expected([*before.steps, *new_steps])

    options = dict(task.options)
    sends_thinking = options.pop("send_thinking", False)
    if "seed" in options:  # with one seed, every step would reuse the same random draws
        options["seed"] = (options["seed"] + len(before.steps)) % SEED_LIMIT
    limits = Limits(task.max_steps - len(before.steps), task.runs_tools, are_expected)
    turn = task.style.turn(before.messages, task.schemas, options, on_text, limits)

    messages = before.messages
    for step in turn.steps:
        reasoning = step.reasoning if sends_thinking else {}
        reply = Message(
            role="assistant", content=step.content, calls=step.calls, call_ids=step.call_ids, reasoning=reasoning
        )
        messages += (reply, *_as_messages(step.results))
    steps = [*before.steps, *turn.steps]
    if steps[-1].calls and not turn.is_over:
        reason = _reason_to_hold_calls(task, steps)
        if reason:
            steps[-1] = steps[-1].model_copy(update={"held": reason})
    return {"conversation": Conversation(messages, tuple(steps)), "is_over": turn.is_over}


def _reason_to_hold_calls(task: Task, steps: Sequence[Step]) -> str | None:
    """Say why the last step's calls must not run, if so. One unexpected call holds back all that came with it."""
    if not task.runs_tools:
        return "no-result"
    has_users_code = any(is_users_code(tool) for tool in task.tools.values())
    if has_users_code and not task.are_expected(steps):
        return "unexpected"
    return None


def _run_tools(state: State) -> Json:
    """Run the last step's calls in order, and add their results to the conversation."""
    before = state["conversation"]
    *earlier_steps, step = before.steps
    write = get_stream_writer()
    results = []
    for call in step.calls:
        result = execute(call, state["task"].tools)
        write(result)
        results.append(result)
    answered = step.model_copy(update={"results": tuple(results)})
    return {"conversation": Conversation(before.messages + _as_messages(results), (*earlier_steps, answered))}


def _as_messages(results: Sequence[ToolResult]) -> tuple[Message, ...]:
    return tuple(Message(role="tool", content=result.content, name=result.name) for result in results)


def _after_model(state: State) -> str:
    step = state["conversation"].steps[-1]
    if state["is_over"] or step.held or not step.calls:
        return END
    return "tools"


def _after_tools(state: State) -> str:
    if len(state["conversation"].steps) >= state["task"].max_steps:
        return END
    return "model"

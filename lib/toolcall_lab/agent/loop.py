"""The agent loop: ask the model, run its calls, and repeat until it answers or runs out of steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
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
    """`messages` is the whole history. `steps` are the decisions made since the last user message."""

    messages: tuple[Message, ...]
    steps: tuple[Step, ...] = ()

    @property
    def answer(self) -> str:
        """Empty when the step limit came first, or the model wrote only a malformed call."""
        return self.steps[-1].answer if self.steps else ""

    @property
    def results(self) -> list[ToolResult]:
        return [result for step in self.steps for result in step.results]


@dataclass(frozen=True)
class Task:
    style: Style
    schemas: Sequence[Json]
    tools: Mapping[str, BaseTool]
    options: Json
    max_steps: int
    runs_tools: bool = True
    # Given the steps so far, it says whether their calls may run a user's tool.
    are_expected: Callable[[Sequence[Step]], bool] = lambda steps: True


class State(TypedDict):
    task: Task
    conversation: Conversation
    is_over: bool


def _ask_model(state: State) -> Json:
    task, before = state["task"], state["conversation"]
    options = dict(task.options)
    if "seed" in options:  # with one seed, every step would reuse the same random draws
        options["seed"] = (options["seed"] + len(before.steps)) % SEED_LIMIT
    write = get_stream_writer()
    steps_left = task.max_steps - len(before.steps)
    limits = Limits(steps_left, task.runs_tools, lambda steps: task.are_expected([*before.steps, *steps]))
    turn = task.style.turn(before.messages, task.schemas, options, lambda text: write(text) if text else None, limits)
    messages = list(before.messages)
    for step in turn.steps:
        messages += [Message(role="assistant", content=step.content, calls=step.calls), *_observations(step.results)]
    steps = [*before.steps, *turn.steps]
    if steps[-1].calls and not turn.is_over:
        steps[-1] = _held_if_barred(task, steps)
    return {"conversation": Conversation(tuple(messages), tuple(steps)), "is_over": turn.is_over}


def _held_if_barred(task: Task, steps: Sequence[Step]) -> Step:
    """The last step, marked if its calls must not run. One unexpected call holds back all that came with it."""
    if not task.runs_tools:
        return steps[-1].model_copy(update={"held": "no-result"})
    if any(map(is_users_code, task.tools.values())) and not task.are_expected(steps):
        return steps[-1].model_copy(update={"held": "unexpected"})
    return steps[-1]


def _observations(results: Sequence[ToolResult]) -> list[Message]:
    return [Message(role="tool", content=result.content, name=result.name) for result in results]


def _run_tools(state: State) -> Json:
    before = state["conversation"]
    *earlier, step = before.steps
    results = []
    for call in step.calls:
        results.append(execute(call, state["task"].tools))
        get_stream_writer()(results[-1])
    steps = (*earlier, step.model_copy(update={"results": tuple(results)}))
    return {"conversation": replace(before, messages=(*before.messages, *_observations(results)), steps=steps)}


def _after_model(state: State) -> str:
    step = state["conversation"].steps[-1]
    return "tools" if step.calls and not (step.held or state["is_over"]) else END


def _after_tools(state: State) -> str:
    return "model" if len(state["conversation"].steps) < state["task"].max_steps else END


@cache
def graph() -> CompiledStateGraph:
    builder = StateGraph(State)
    builder.add_node("model", _ask_model)
    builder.add_node("tools", _run_tools)
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", _after_model, ["tools", END])
    builder.add_conditional_edges("tools", _after_tools, ["model", END])
    return builder.compile()


def graph_input(task: Task, messages: Sequence[Message]) -> dict[str, Any]:
    """Arguments for the graph's `invoke`, `stream` and their async forms."""
    return {
        "input": {"task": task, "conversation": Conversation(tuple(messages))},
        "config": {"recursion_limit": 2 * task.max_steps + 1},
    }


def converse(task: Task, messages: Sequence[Message]) -> Conversation:
    return graph().invoke(**graph_input(task, messages))["conversation"]

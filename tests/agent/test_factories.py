"""Agents that a factory makes, that need a context, or whose calls the kit cannot see."""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph

import toolcall_lab as lab
from toolcall_lab.cli import main

TIDE = {"name": "tide", "result": "3.7"}
SUITE = lab.Suite([{"prompt": "Tide?", "expect_calls": [{"name": "tide"}]}, {"prompt": "Hello"}], [TIDE])
CALL = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"id": "a", "function": {"name": "tide", "arguments": "{}"}}],
}


def agent(messages, tools):
    return CALL if messages[-1]["content"] == "Tide?" else "Fine."


@pytest.mark.parametrize("kind", ["plain", "with config", "async", "manager", "async manager", "generator"])
def test_a_factory_is_called_once_and_what_it_opened_stays_open(kind):
    events = []

    def plain(model="any"):
        events.append("made")
        return agent

    async def waiting():
        loop = asyncio.get_running_loop()
        plain()

        async def bound_to_its_loop(messages, tools):
            assert asyncio.get_running_loop() is loop
            return agent(messages, tools)

        return bound_to_its_loop

    @contextmanager
    def manager():
        yield plain()
        events.append("closed")

    @asynccontextmanager
    async def async_manager(config):
        yield await waiting()
        events.append("closed")

    factories = {"plain": plain, "with config": lambda config: plain(), "async": waiting}
    factories |= {"manager": manager, "async manager": async_manager, "generator": manager.__wrapped__}
    assert lab.run(factories[kind], SUITE, 2).passed.all() and events == ["made"]


def test_a_factory_makes_an_agent_for_each_context():
    def make(context):
        return lambda messages: context["user"]

    assert set(lab.run([lab.Setup(make, context={"user": name}) for name in "AB"], SUITE, 1).answer) == {"A", "B"}
    with pytest.raises(lab.LabError, match="needs a context"):
        lab.run(make, SUITE, 1)


def test_a_factory_that_fails_is_named(capsys):
    Path("agent.py").write_text("async def make():\n    raise OSError('no database')")
    assert main(["run", "--model", "python:agent.py:make"]) == 2
    assert "The factory python:agent.py:make raised OSError: no database" in capsys.readouterr().err


@dataclass
class Context:
    user: str


def test_a_context_reaches_a_graph_and_is_never_stored():
    def greet(state, runtime):
        return {"messages": [AIMessage(f"Hello, {runtime.context.user[:3]}.")]}

    graph = StateGraph(MessagesState, context_schema=Context).add_node(greet).add_edge(START, "greet").compile()
    setups = [lab.Setup(graph, context=given) for given in ({"user": "Ada Lovelace"}, Context("Bob Kahn"))]
    assert set(lab.run(setups, SUITE, 1).answer) == {"Hello, Ada.", "Hello, Bob."}
    assert "Lovelace" not in next(Path("data/runs").iterdir()).read_text() and lab.load().setup.nunique() == 2


def test_a_context_reaches_a_function_that_takes_one_and_is_refused_elsewhere(server, capsys):
    Path("agent.py").write_text("def with_it(messages, context): return context['user']\ndef without(messages): ...")
    flags = ["run", "--context", '{"user": "Ada"}', "--repeats", "1", "--host", server.url, "--model"]
    assert main([*flags, "python:agent.py:with_it"]) == 0 and set(lab.load().answer) == {"Ada"}
    for model, problem in ("python:agent.py:without", "takes no context"), ("model", "is a model"):
        assert main([*flags, model]) == 2 and problem in capsys.readouterr().err


@pytest.mark.parametrize("reply", ["It is 3.7.", {"role": "assistant", "content": "It is 3.7."}])
def test_an_agent_that_shows_only_its_reply_is_not_judged_on_its_calls(reply):
    trials = lab.run(lambda messages: reply, SUITE, 1)
    assert trials.passed.isna().all() and trials.reason.isna().all() and lab.summary(trials).missed.isna().all()
    with pytest.raises(AssertionError, match="toolcall-lab proxy"):
        lab.gate(trials, fail_under=0.5)
    found = lab.diagnose(lambda messages: reply, [TIDE], "Tide?", "tide")
    assert found.cause == "undetermined" and "toolcall-lab proxy" in found.advice


@pytest.mark.parametrize(
    "visible",
    [
        lambda messages, tools: "No idea.",
        lambda messages: [*messages, {"role": "assistant", "content": "No idea."}],
        lambda messages: CALL if messages[-1]["content"] == "Hello" else "No idea.",
    ],
)
def test_an_agent_that_would_show_a_call_is_judged(visible):
    assert lab.run(visible, SUITE, 1).reason[0] == "missed-call"

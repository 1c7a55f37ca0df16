"""A user's own graph, chat model or function, and their system prompt."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt
from pydantic import BaseModel

import toolcall_lab as lab
from scripted import call, ideal

CASES = [
    {"id": "hello", "prompt": "Hello"},
    {"id": "use", "prompt": "foobar 30?", "expect_calls": [{"name": "foobar", "arguments": {"input": 30}}]},
]
SYSTEM = "  Be brief. {{ .Tools }} {name}\n\n"


@pytest.fixture
def ran():
    return []


@pytest.fixture
def foobar(ran):
    @tool
    def foobar(input: int) -> int:
        """Add two."""
        ran.append(input)
        return input + 2

    return foobar


@pytest.fixture
def suite(foobar):
    return lab.Suite(CASES, [foobar])


@pytest.fixture
def chat(server):
    return ChatOllama(model="model", base_url=server.url)


def graph_of(model, tools, node=None):
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": model.bind_tools(tools).invoke(state["messages"])})
    builder.add_node("tools", node or ToolNode(tools))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return builder.compile(checkpointer=InMemorySaver())


@pytest.fixture(params=["graph", "chat model", "bound", "function", "async function", "stand-in"])
def agent(request, chat, foobar):
    graph, config = graph_of(chat, [foobar]), lambda: {"configurable": {"thread_id": next(threads)}, "callbacks": []}
    threads = itertools.count()

    async def answer(messages):
        return (await graph.ainvoke({"messages": messages}, config()))["messages"][-1].content

    return {
        "graph": graph,
        "chat model": chat,
        "bound": chat.bind_tools([foobar]),
        "function": lambda messages: graph.invoke({"messages": messages}, config()),
        "async function": answer,
        "stand-in": lambda messages, tools: chat.bind_tools(tools).invoke(messages),
    }[request.param]


def test_each_kind_of_agent_is_recorded_and_never_reused(agent, suite, server, ran, capsys):
    trials = lab.run(lab.Setup(agent, system=SYSTEM), suite, 1)
    first, second = trials.trial[1].steps
    assert trials.passed.all() and ran == [30] and second.answer == "It is 32."
    assert first.results == (lab.ToolResult(name="foobar", content="32"),)
    assert first.request["messages"][0] == {"role": "system", "content": SYSTEM}
    assert first.request["tools"] == server.generations[0]["tools"]
    assert "Real tools will be executed: foobar" in capsys.readouterr().err
    lab.run(lab.Setup(agent, system=SYSTEM), suite, 1)
    assert len(server.generations) == 6 and lab.load().setup.nunique() == 2


def test_dry_tools_runs_none(agent, suite, ran, capsys):
    trials = lab.run(agent, suite, 1, dry_tools=True)
    assert trials.passed.all() and not ran and "Real tools" not in capsys.readouterr().err


def test_a_dry_trial_does_not_stand_for_a_real_one(server, suite, ran):
    assert lab.run("model", suite, 1, host=server.url, dry_tools=True).passed.all() and not ran
    assert lab.run("model", suite, 1, host=server.url).answer[1] == "It is 32." and ran == [30]


def test_dry_tools_stops_a_node_that_is_no_tool_and_code_that_asks_no_model(chat, foobar, suite, ran):
    def by_rule(messages):
        return str(foobar.invoke({"input": 30})) if "foobar" in messages[-1]["content"] else "Hi"

    graph = graph_of(chat, [foobar], node=lambda state: ran.append("node"))
    assert lab.run([graph, by_rule], suite, 1, dry_tools=True).passed.all() and not ran
    assert lab.run(by_rule, suite, 1).passed.all() and ran == [30]


@pytest.mark.parametrize(
    ("reply", "reason", "errors"),
    [
        (call("foobar", input=30), "step-limit", [None, None]),
        (call("other"), "unknown-tool", []),
        (call("foobar", input="many"), "step-limit", ["bad-arguments", "bad-arguments"]),
    ],
)
def test_a_graph_that_never_stops_is_scored(server, chat, foobar, suite, reply, reason, errors):
    server.script = lambda body: reply
    twice = suite.having([{"prompt": "foobar twice", "expect_calls": [{"name": "foobar"}] * 2}])
    [row] = lab.run(lab.Setup(graph_of(chat, [foobar]), max_steps=2), twice, 1).itertuples()
    assert row.reason == reason and [result.error for result in row.trial.results] == errors


def test_the_kits_own_look_at_chat_ollama_is_no_request_of_the_agents(chat):
    @tool
    def seen_nowhere_else(input: int) -> int:
        """Make the kit look, since it remembers what it has seen."""

    [trial] = lab.run(graph_of(chat, [seen_nowhere_else]), lab.Suite([CASES[0]], [seen_nowhere_else]), 1).trial
    assert [step.earlier for step in trial.steps] == [()]


def test_a_long_graph_that_routes_plans_and_waits_for_approval_is_judged_on_its_call(server, chat, foobar, suite, ran):
    class Route(BaseModel):
        desk: str

    def route(state):
        chat.with_structured_output(Route, method="function_calling").invoke("Route")

    def plan(state):
        list(chat.stream("Plan"))

    def act(state):
        return {"messages": chat.bind_tools([foobar]).invoke(state["messages"])}

    idle = [(f"idle{number}", lambda state: None) for number in range(5)]
    nodes = [*idle, route, plan, act, ("approve", lambda state: interrupt("May I?")), ToolNode([foobar])]
    graph = StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "idle0").compile(InMemorySaver())
    server.script = lambda body: call("Route", desk="a") if body["messages"][0]["content"] == "Route" else ideal(body)
    with pytest.warns(match="paused for approval"):
        trials = lab.run(graph, suite.having([CASES[1] | {"calls_only": True, "max_steps": 1}]), 1)
    [step] = trials.trial[0].steps
    assert trials.passed[0] and not ran and step.earlier[0].request["messages"][0]["content"] == "Plan"


def test_an_async_tool_runs_and_the_model_inside_it_is_no_step(server, chat):
    @tool
    async def foobar(input: int) -> str:
        """Ask another model."""
        return (await chat.ainvoke("Hello")).content

    Path("cases.csv").write_text("prompt,expect_tool\nfoobar 30?,foobar\n")  # the tools come from the graph
    [trial] = lab.run(graph_of(chat, [foobar]), "cases.csv", 1).trial
    assert len(server.generations) == 3 and [len(step.calls) for step in trial.steps] == [1, 0]


def test_a_function_with_no_langchain_in_it_is_read_from_what_it_returns(suite):
    def plain(messages):
        if "foobar" not in messages[-1]["content"]:
            return {"role": "assistant", "content": "Hi"}
        made = {"id": "1", "type": "function", "function": {"name": "foobar", "arguments": '{"input": 30}'}}
        asked = {"role": "assistant", "content": None, "tool_calls": [made]}
        return [*messages, asked, {"role": "tool", "tool_call_id": "1", "content": "32"}, ("assistant", "It is 32.")]

    def typed(messages: list[BaseMessage]):
        return AIMessage(messages[-1].content)

    trials = lab.run([plain, typed], suite, 1)
    assert list(trials.answer) == ["Hi", "It is 32.", "Hello", "foobar 30?"]
    assert trials.passed[:2].all() and trials.unjudged[2:].str.contains("cannot see its calls").all()


def test_an_agent_that_raises_or_hangs_is_unscored_and_not_tried_again(suite, foobar, ran):
    tries, release, ended = [], threading.Event(), threading.Event()

    def faulty(messages):
        tries.append(1)
        if messages[-1]["content"] == "Hello":
            raise SystemExit("broken")
        release.wait(10)
        try:
            foobar.invoke({"input": 1})
        finally:
            ended.set()

    raised, hung = lab.run(faulty, suite, 1, timeout=0.5).error
    release.set()
    assert "SystemExit: broken" in raised and "Timeout" in hung and len(tries) == 2
    assert ended.wait(10) and not ran


def test_a_client_s_key_is_not_stored_even_if_an_error_quotes_it(server, suite):
    secret = "sk-0123456789abcdef"
    headers = {"extra_headers": {"X-Key": secret}}
    chat = ChatOpenAI(model="gpt", base_url=f"{server.url}/v1", api_key=secret, model_kwargs=headers)

    def agent(messages):
        if messages[-1]["content"] != "Hello":
            raise RuntimeError(f"No such key as {secret}")
        return chat.invoke(messages)

    trials = lab.run(agent, suite, 1)
    assert trials.passed[0] and "No such key as [hidden]" in trials.error[1]
    assert secret not in "".join(path.read_text() for path in Path("data/runs").glob("*.jsonl"))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("python:agent.py", "FILE:NAME"),
        ("python:absent.py:graph", "Cannot read absent.py"),
        ("python:agent.py:graph", "defines no graph"),
        ("python:agent.py:builder", "compile"),
        ("python:agent.py:odd", "returned 5"),
        ("python:broken.py:graph", "broken.py, line 2: KeyError"),
        (lab.Setup("python:agent.py:odd", options={"temperature": 0}), "own code"),
        (lab.Setup("python:agent.py:odd", agent="react"), "no react style"),
    ],
)
def test_a_mistake_is_named(model, message):
    Path("agent.py").write_text("from langgraph.graph import *\nbuilder = StateGraph(dict)\nodd = lambda messages: 5")
    Path("broken.py").write_text("\n{}['x']")
    with pytest.raises(lab.LabError, match=message):
        lab.run(model, "classic", 1)


def test_system_prompts_are_sent_as_given_and_compared(server, suite):
    history = [lab.Message(role="system", content="From the log.")]
    cases = suite.having([lab.Case(prompt="Hello", history=history)])
    texts = [None, "", SYSTEM, "The same long opening words, then A", "The same long opening words, then B"]
    trials = lab.run([lab.Setup("model", system=text) for text in texts], cases, 1, host=server.url)
    sent = [[turn["content"] for turn in body["messages"][:-1]] for body in server.generations]
    assert sent == [["From the log."], [], *([text] for text in texts[2:])] and trials.setup.nunique() == 5
    assert [trial.setup.system for trial in lab.load().trial] == texts


@pytest.mark.parametrize("style", ["chat", "raw", "react"])
def test_every_style_shows_the_system_prompt(server, foobar, style):
    for tools in ([], [foobar]):
        assert SYSTEM in lab.Agent(lab.Setup("model", agent=style, system=SYSTEM), tools, host=server.url).prompt("Hi")


AGENT = '''
from langchain.agents import create_agent
from langchain_ollama import ChatOllama

def tide_height(port: str) -> str:
    """Get the height of the tide at a port."""
    return "3.7 metres"

call = {{"type": "object", "required": ["name", "arguments"], "properties": {{
    "name": {{"const": "tide_height"}}, "arguments": {{"const": {{"port": "Alder"}}}}}}}}
model = ChatOllama(model={name!r}, base_url={url!r}, format=call, temperature=0, num_predict=40)
graph = create_agent(model, [tide_height], system_prompt="You know the tides.")
'''


@pytest.mark.ollama
def test_a_create_agent_graph_on_real_ollama(small):
    # A model this small makes no call unless it is held to one, so the template waits for bare JSON.
    turns = "{{ .Content }}{{ range .ToolCalls }}{{ json .Function }}{{ end }}"
    served = small.with_template("{{ json .Tools }}{{ range .Messages }}<|im_start|>" + turns + "{{ end }}")
    Path("agent.py").write_text(AGENT.format(name=served.name, url=small.server.url))
    Path("cases.csv").write_text("prompt,expect_tool,calls_only,max_steps\nThe tide at Alder?,tide_height,yes,1")
    trials = lab.run("python:agent.py:graph", "cases.csv", 1)
    [step] = trials.trial[0].steps
    assert trials.passed[0] and step.calls == (lab.Call(name="tide_height", arguments={"port": "Alder"}),)
    assert step.results[0].content == "3.7 metres" and step.prompt_tokens > 20
    assert step.request["messages"][0] == {"role": "system", "content": "You know the tides."}


@pytest.mark.parametrize("dry_tools", [True, False])
def test_a_thread_that_the_agent_starts_is_recorded_and_stopped(chat, foobar, suite, ran, dry_tools):
    def agent(messages):
        with ThreadPoolExecutor() as pool:
            pool.submit(create_agent(chat, [foobar]).invoke, {"messages": messages}).result()
        return "It is 32."

    trials = lab.run(agent, suite, 1, dry_tools=dry_tools)
    assert trials.passed.all() and ran == [30] * (not dry_tools)
    assert foobar.invoke({"input": 1}) == 3  # no recorder outlives its turn


def test_middleware_that_is_async_only_runs(chat, foobar, suite, ran):
    @wrap_tool_call
    async def passing(request, handler):
        return await handler(request)

    assert lab.run(create_agent(chat, [foobar], middleware=[passing]), suite, 1).passed.all() and ran == [30]


def test_a_graph_is_held_to_its_own_tools(chat, foobar, capsys):
    described = {"type": "object", "properties": {"input": {"type": "integer", "description": "Other words."}}}
    tools = [{"name": "foobar", "parameters": described}, {"name": "berth"}]
    graph = create_agent(chat, [foobar])
    lab.run(graph, lab.Suite([{"prompt": "Berth?", "expect_calls": [{"name": "berth"}]}], tools), 1)
    assert "has no tool berth" in capsys.readouterr().err
    assert lab.diagnose(graph, tools, "foobar 30?", "foobar", samples=2).cause == "none"
    assert lab.diagnose(graph, tools, "Berth?", "berth", samples=2).advice == "Give your agent that tool."

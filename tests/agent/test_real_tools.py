"""A user's tool runs only for a call that the case expects, and what that cuts short is not scored."""

import itertools
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool
from langchain_ollama import ChatOllama
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

import toolcall_lab as lab
from scripted import Reply, call, in_turn
from toolcall_lab.cases.judge import gaps, judge, needs_rerun
from toolcall_lab.cli import main

FIND, DELETE = call("find_file", title="notes"), call("delete_file", path="a.txt")
WRONG_DELETE, DONE = call("delete_file", path="b.txt"), Reply("I deleted a.txt.")


def together(*replies):
    return Reply(calls=[each for reply in replies for each in reply.calls])


def expecting(*replies, **fields):
    calls = [{"name": name, "arguments": arguments} for name, arguments in together(*replies).calls]
    return {"prompt": "Delete my notes.", "expect_calls": calls, **fields}


def outcome(trial):
    verdict = judge(trial)
    return verdict.reason or verdict.unjudged or "passed"


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(ran):
    def find_file(title: str) -> str:
        """Find a file."""
        ran.append(title)
        return "a.txt"

    def delete_file(path: str, force: bool = False) -> str:
        """Delete a file."""
        ran.append(path)
        return "Deleted."

    return [find_file, delete_file]


@pytest.fixture
def schemas(tools):
    return [lab.schema_of(lab.make_tool(tool)) for tool in tools]


@pytest.fixture
def chat(server):
    return ChatOllama(model="model", base_url=server.url)


@pytest.fixture
def run(server, tools):
    stores = itertools.count()

    def run(agent, case, replies, offered=tools, **choices):
        server.script = in_turn(*replies)
        [trial] = lab.run(
            agent, lab.Suite([case], offered), 1, host=server.url, store=f"{next(stores)}", **choices
        ).trial
        assert not trial.error
        return trial

    return run


def as_async(function):
    async def coroutine(**arguments):
        return function(**arguments)

    schema = StructuredTool.from_function(function).args_schema
    return StructuredTool(name=function.__name__, description=function.__doc__, args_schema=schema, coroutine=coroutine)


def as_subgraph(graph):
    return StateGraph(MessagesState).add_node("inner", graph).add_edge(START, "inner").compile()


@pytest.fixture(params=["by name", "chat model", "graph", "async graph", "subgraph", "own loop"])
def agent(request, chat, tools):
    def own_loop(messages):
        by_name = {tool.__name__: tool for tool in tools}
        while (reply := chat.bind_tools(tools).invoke(messages)).tool_calls:
            results = [
                ToolMessage(by_name[each["name"]](**each["args"]), tool_call_id=each["id"]) for each in reply.tool_calls
            ]
            messages = [*messages, reply, *results]
        return reply

    return {
        "by name": lambda: "model",
        "chat model": lambda: chat,
        "graph": lambda: create_agent(chat, tools),
        "async graph": lambda: create_agent(chat, list(map(as_async, tools))),
        "subgraph": lambda: as_subgraph(create_agent(chat, tools)),
        "own loop": lambda: own_loop,
    }[request.param]()


FORCED = call("delete_file", path="a.txt", force=True)
CONVERSATIONS = [  # the case, the model's replies, the verdict, and what runs
    (expecting(), [DELETE], "unwanted-call", []),
    (expecting(FIND), [DELETE], "wrong-tool", []),
    (expecting(DELETE), [WRONG_DELETE], "wrong-arguments", []),
    (expecting(DELETE), [together(DELETE, WRONG_DELETE)], "extra-call", []),
    (expecting(DELETE), [DELETE, DELETE], "extra-call", ["a.txt"]),
    (expecting(FIND, DELETE), [FIND, WRONG_DELETE], "wrong-arguments", ["notes"]),
    (expecting(FIND, DELETE), [FIND, DELETE, DONE], "passed", ["notes", "a.txt"]),
    (expecting(FIND, DELETE, calls_only=True), [FIND, DELETE], "too-few-calls", ["notes"]),
    (expecting(FIND, DELETE, strict_arguments=True), [FORCED], "invented-argument", []),
    (expecting(FIND, allow_extra_calls=True), [FIND, DELETE], gaps.EXTRA_CALL_NOT_RUN, ["notes"]),
]


def test_only_an_expected_call_runs_and_any_other_ends_the_trial(run, agent, ran):
    for case, replies, verdict, runs in CONVERSATIONS:
        ran.clear()
        trial = run(agent, case, replies)
        assert (outcome(trial), ran, len(trial.steps)) == (verdict, runs, len(replies))
        assert not needs_rerun(trial)


def test_small_talk_runs_no_tool_of_a_python_file(server, capsys):
    Path("t.py").write_text('def delete_file(path: str):\n    """Delete a file."""\n    open("ran", "w")')
    server.script = lambda body: DELETE
    assert main(["run", "--model", "model", "--host", server.url, "--tools", "t.py", "--sample", "2"]) == 0
    out, err = capsys.readouterr()
    assert "unwanted-call" in out and "Real tools" not in err and not Path("ran").exists()


def test_a_tool_that_the_agents_own_code_starts_is_held_too(run, tools, ran):
    def by_rule(messages):
        return StructuredTool.from_function(tools[1]).invoke({"path": "b.txt"})

    assert outcome(run(by_rule, expecting(DELETE), [])) == "wrong-arguments" and not ran


def test_a_built_in_tool_runs_for_any_call(run, chat):
    for agent in ("model", chat):
        trial = run(agent, expecting(), [call("foobar", input=1), DONE], lab.suite().tools.values())
        assert outcome(trial) == "unwanted-call" and trial.results[0].content == "3"


def test_a_held_call_fails_the_blogs_question_on_unwanted_calls(server, chat):
    server.script = lambda body: call("foobar", input=30)
    graph = create_agent(chat, list(lab.suite().tools.values()))
    assert lab.classic_scores(lab.run(graph, "classic", 1)).q2[0] == 0


def test_a_held_call_that_becomes_expected_is_unjudged_until_it_runs_again(run):
    trial = run("model", expecting(DELETE), [WRONG_DELETE])
    corrected = trial.case.model_copy(update={"expect_calls": trial.steps[0].calls})
    trial = trial.model_copy(update={"case": corrected})
    assert needs_rerun(trial) and outcome(trial) == gaps.EXPECTED_CALL_NOT_RUN


WITHOUT_RESULTS = [
    (expecting(DELETE), [DELETE], "passed"),
    (expecting(FIND, DELETE), [together(FIND, DELETE)], "passed"),
    (expecting(FIND, DELETE), [FIND], gaps.NO_RESULT),
    (expecting(DELETE, allow_extra_calls=True), [FIND], gaps.NO_RESULT),
    (expecting(DELETE, forbid_text="deleted"), [DELETE], gaps.NO_RESULT),
    (expecting(DELETE, forbid_text="deleted"), [WRONG_DELETE], "wrong-arguments"),
    (expecting(FIND, DELETE), [WRONG_DELETE], "wrong-arguments"),
    (expecting(FIND, DELETE), [DONE], "missed-call"),
    (expecting(FIND, DELETE, calls_only=True), [FIND], "too-few-calls"),
]


@pytest.mark.parametrize(("case", "replies", "verdict"), WITHOUT_RESULTS)
def test_what_needs_a_missing_result_is_neither_passed_nor_failed(
    run, chat, tools, schemas, ran, case, replies, verdict
):
    assert outcome(run("model", case, replies, schemas)) == verdict
    assert outcome(run("model", case, replies, dry_tools=True)) == verdict
    assert outcome(run(create_agent(chat, tools), case, replies, dry_tools=True)) == verdict
    assert not ran


@pytest.mark.parametrize(
    ("case", "replies", "verdict"),
    [
        (expecting(DELETE, expect_text="deleted"), [DELETE, DONE], "passed"),
        (expecting(DELETE, expect_text="deleted", forbid_text="a.txt"), [DELETE, DONE], "wrong-answer"),
        (expecting(FIND, expect_text="a.txt"), [FIND, Reply("It is done.")], gaps.NO_RESULT),
        (expecting(FIND, DELETE, expect_text="deleted"), [FIND, WRONG_DELETE, DONE], gaps.NO_RESULT),
        (expecting(FIND, DELETE, expect_text="deleted"), [WRONG_DELETE, DONE], "wrong-arguments"),
    ],
)
def test_a_stand_in_result_is_not_held_against_the_model(run, schemas, case, replies, verdict):
    assert outcome(run("model", case, replies, schemas)) == verdict


def test_a_chain_is_judged_as_far_as_it_has_results(run, schemas):
    offered, case = [schemas[0] | {"result": "a.txt"}, schemas[1]], expecting(FIND, DELETE)
    assert outcome(run("model", case, [FIND, DELETE], offered)) == "passed"
    assert outcome(run("model", case, [FIND, WRONG_DELETE], offered)) == "wrong-arguments"
    assert outcome(run("model", expecting(DELETE, allow_extra_calls=True), [FIND], offered)) == gaps.NO_RESULT


def test_a_graphs_real_result_counts_though_its_schema_has_none(run, chat, tools, schemas):
    trial = run(create_agent(chat, tools), expecting(FIND, expect_text="a.txt"), [FIND, Reply("It is done.")], schemas)
    assert outcome(trial) == "result-not-used"


@pytest.fixture
def approving(chat, tools):
    review = HumanInTheLoopMiddleware({"delete_file": True})
    return create_agent(chat, tools, middleware=[review], checkpointer=InMemorySaver())


THREAD = {"configurable": {"thread_id": "1"}}


@pytest.mark.parametrize(
    "way", ["middleware", "breakpoint", "breakpoint in a subgraph", "in the tool", "in a function"]
)
def test_a_pause_for_approval_has_its_own_label(run, chat, tools, approving, ran, way):
    def delete_file(path: str):
        """Delete a file."""
        interrupt("May I?")

    agent = {
        "middleware": approving,
        "breakpoint": create_agent(chat, tools, interrupt_before=["tools"]),
        "breakpoint in a subgraph": as_subgraph(create_agent(chat, tools, interrupt_before=["tools"])),
        "in the tool": create_agent(chat, [delete_file]),
        "in a function": lambda messages: approving.invoke({"messages": messages}, THREAD)["messages"],
    }[way]
    with pytest.warns(match="paused for approval"):
        trial = run(agent, expecting(DELETE), [DELETE])
    assert outcome(trial) == gaps.PAUSED and not trial.results and not ran
    assert outcome(run(agent, expecting(DELETE), [WRONG_DELETE])) == "wrong-arguments"


def test_an_agent_that_gives_its_own_approval_is_judged_whole(run, approving, ran):
    def agent(messages):
        approving.invoke({"messages": messages}, THREAD)
        return approving.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)

    assert outcome(run(agent, expecting(DELETE), [DELETE, DONE])) == "passed" and ran == ["a.txt"]


@pytest.mark.filterwarnings("ignore:.*paused for approval")
def test_a_graph_that_waits_for_the_next_message_is_judged_on_its_reply(run, chat, tools):
    nodes = [("agent", create_agent(chat, tools)), ("user", lambda state: interrupt("Your turn"))]
    graph = StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "agent").compile()
    assert outcome(run(graph, expecting(DELETE, expect_text="deleted"), [DELETE, DONE])) == "passed"
    assert outcome(run(graph, expecting(expect_text="hello"), [DONE])) == "wrong-answer"
    assert outcome(run(graph, expecting(DELETE), [Reply("Shall I?")])) == gaps.PAUSED

"""Tool lists and logs as other programs write them."""

import json
from pathlib import Path

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, convert_to_openai_messages
from langchain_core.messages import message_to_dict as wrapped

import toolcall_lab as lab
from scripted import Reply, call

EXAMPLES = Path(__file__).parents[3] / "data/examples"
PORT = {"type": "object", "properties": {"port": {}}, "required": ["port"]}
NAMED = {"name": "tide", "description": "Tide height."}
TIDE = {"type": "function", "function": NAMED | {"parameters": PORT}}
MCP = NAMED | {"title": "Tide", "inputSchema": PORT, "outputSchema": None, "annotations": {}, "_meta": {}}
ANTHROPIC = NAMED | {"type": "custom", "input_schema": PORT, "cache_control": {"type": "ephemeral"}}


def offered(listing):
    Path("tools.json").write_text(json.dumps(listing, indent=1))
    return lab.suite(tools="tools.json").cases[0].tools


@pytest.mark.parametrize(
    "listing",
    [
        [MCP],
        {"tools": [MCP], "nextCursor": None},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        [ANTHROPIC],
        {"model": "m", "tools": [ANTHROPIC]},
    ],
)
def test_every_tool_list_offers_the_same_schema(listing):
    assert json.dumps(offered(listing)) == json.dumps([TIDE])


def test_what_a_tool_list_cannot_offer_is_said():
    with pytest.warns(match="web_search_20250305 has no schema"):
        assert offered([{"type": "web_search_20250305", "name": "web_search", "max_uses": 2}, ANTHROPIC]) == (TIDE,)
    with pytest.warns(match="more tools"):
        offered({"tools": [MCP], "nextCursor": "2"})
    with pytest.raises(lab.LabError, match=r"tools\.json, line 3 holds the server's error"):
        offered({"jsonrpc": "2.0", "error": {"message": "No session"}})
    with pytest.raises(lab.LabError, match=r"tools\.json, line 5: Tool b has an invalid schema"):
        offered([{"name": "a"}, {"name": "b", "inputSchema": {"type": "dict"}}])


def asks(*ports):
    return AIMessage("", tool_calls=[{"name": "tide", "args": {"port": port}, "id": port} for port in ports])


TALK = [
    SystemMessage("Be brief."),
    HumanMessage([{"type": "text", "text": "Alder and Birch?"}]),
    asks("Alder", "Birch"),
    ToolMessage("2 m", tool_call_id="Birch"),
    ToolMessage("1 m", tool_call_id="Alder"),
    AIMessage("1 m and 2 m."),
    HumanMessage("And Cedar?"),
    asks("Cedar"),
    ToolMessage("3 m", tool_call_id="Cedar"),
]
HISTORY = (
    lab.Message(role="system", content="Be brief."),
    lab.Message(role="user", content="Alder and Birch?"),
    lab.Message(role="assistant", calls=[{"name": "tide", "arguments": {"port": p}} for p in ("Alder", "Birch")]),
    lab.Message(role="tool", name="tide", content="1 m"),
    lab.Message(role="tool", name="tide", content="2 m"),
    lab.Message(role="assistant", content="1 m and 2 m."),
)
FORMS = [convert_to_openai_messages, dumpd, wrapped, lambda message: message.model_dump()]
HI, HELLO = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}


def read(*lines, tools=()):
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return lab.suite("log.jsonl", tools)


@pytest.mark.parametrize("form", FORMS)
def test_an_assistant_turn_is_the_expectation_and_histories_take_the_same_forms(form):
    turns = list(map(form, TALK))
    lines = [{"messages": turns}, {"messages": turns[:6]}, {"prompt": "And Cedar?", "history": turns[:6]}]
    by_id = {case.id: case for case in read(*lines, tools=[TIDE])}
    calling, answering, written = by_id["case-1"], by_id["case-2"], by_id["case-3"]
    assert (calling.history, calling.prompt, calling.calls_only) == (HISTORY, "And Cedar?", True)
    assert calling.expect_calls == (lab.Call(name="tide", arguments={"port": "Cedar"}),)
    assert (answering.messages, answering.expect_calls, answering.expect_text) == (HISTORY[:5], (), ())
    assert written.history == HISTORY


def test_older_and_looser_forms_of_a_call():
    older = {"role": "assistant", "function_call": {"name": "tide", "arguments": '{"port": "A"}'}}
    ollama = {"role": "assistant", "tool_calls": [{"function": {"name": "tide", "arguments": {"port": "A"}}}]}
    with pytest.warns(match="ignored: tool_choice"):
        cases = read(
            {"messages": [["human", "Hi"], older], "functions": [TIDE["function"]], "tool_choice": "auto"},
            {"messages": [HI, HELLO, ollama], "tools": [MCP]},
        ).cases
    assert {(case.prompt, case.history, case.expect_calls, json.dumps(case.tools)) for case in cases} == {
        ("Hi", (), (lab.Call(name="tide", arguments={"port": "A"}),), json.dumps([TIDE]))
    }


def test_each_line_has_its_own_tools_and_keeps_its_key_as_the_log_grows():
    first = {"messages": [HI, HELLO], "tools": [TIDE]}
    with pytest.warns(match="line 3 offers no tools"):
        cases = read(first, first | {"tools": [{"name": "wind"}]}, first | {"tools": []}).cases
    assert [case.tool_names for case in cases] == [["tide"], ["wind"]]
    assert cases[0].input_digest == read(first).cases[0].input_digest


def calling(name="tide", arguments="{}"):
    return {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"messages": [HI]}, "needs an assistant turn"),
        ({"messages": "Hi"}, "list of messages"),
        ({"messages": [{"from": "human", "value": "Hi"}]}, "message 1 is in neither"),
        ({"messages": [{"role": "user", "text": "Hi"}, HELLO]}, "message 1: it has no `content`"),
        ({"messages": [HI, HELLO | {"role": "bot"}]}, "message 2: `role`"),
        ({"messages": [HI | {"content": [{"type": "image_url"}]}, HELLO]}, "only text"),
        ({"messages": [HI, HELLO | {"content": [{"type": "tool_use", "name": "tide"}]}]}, "Anthropic"),
        ({"messages": [HI, calling(arguments="{port")]}, "message 2: .* not JSON"),
        ({"messages": [HI, calling("wind")]}, "'wind', which is not offered"),
        ({"messages": [HI, HELLO], "tools": [{"description": "x"}]}, 'needs a "name"'),
        ({"messages": [HI, HELLO], "expect_tool": "tide"}, "leave out `expect_tool`"),
    ],
)
def test_a_wrong_line_is_named(line, message):
    with pytest.warns(UserWarning, match=rf"Skipped log\.jsonl, line 2: .*{message}"):
        assert len(read({"messages": [HI, HELLO]}, line, tools=[TIDE])) == 1
    with pytest.raises(lab.LabError, match=rf"log\.jsonl, line 1: .*{message}"):
        read(line, tools=[TIDE])


def test_a_wrong_written_case_among_logged_ones_is_refused():
    written = {"prompt": "Hi", "expect_tool": "tide", "expect_args": {"port": {"any_of": 5}}}
    with pytest.raises(lab.LabError, match=r"line 2: .*wrong pattern"):
        read({"messages": [HI, HELLO]}, written, tools=[TIDE])


def test_a_logged_value_is_never_a_pattern(server):
    suite = read({"messages": [HI, calling(arguments={"port": {"contains": "A"}})], "tools": [TIDE]})
    server.script = lambda body: call("tide", port={"contains": "A"})
    assert lab.run("model", suite, 1, host=server.url).passed.all()


def test_the_example_log_is_one_decision_a_line(server):
    server.script = lambda body: call("tide_height", port="Alder")
    trials = lab.run("model", EXAMPLES / "log.jsonl", 1, host=server.url)
    reasons = ["", "unwanted-call", "wrong-arguments", "wrong-tool", "unwanted-call", "unwanted-call"]
    assert trials.reason.fillna("").tolist() == reasons and len(server.generations) == 6


def test_tools_alone_give_small_talk():
    suite = lab.suite(tools=EXAMPLES / "mcp-tools.json")
    assert suite.name == "small-talk" and all(case.decision_only and not case.needs_call for case in suite)
    with pytest.raises(lab.LabError, match="tools of its own"):
        lab.suite("classic", [TIDE])


def test_a_spreadsheet_sets_the_stricter_checks():
    header = "prompt;Expect text;Forbid text;Match case;Strict arguments;Expect tool\n"
    Path("a.csv").write_text(header + 'Hi;[["a", "b"]];["sorry", "oops"];TRUE;yes\nHo;[1];sorry;;')
    first, second = lab.suite("a.csv", [TIDE])
    assert (first.expect_text, first.forbid_text) == ((("a", "b"),), ("sorry", "oops"))
    assert (second.expect_text, second.forbid_text) == ((("[1]",),), ("sorry",))
    assert first.match_case and first.strict_arguments and not (second.match_case or second.strict_arguments)


def test_a_logged_call_is_expected_as_a_correct_model_would_make_it():
    properties = {"nights": {"type": "integer"}, "note": {"type": ["string", "null"]}}
    logged = {"role": "assistant", "calls": [{"name": "book", "arguments": {"nights": "2", "note": None}}]}
    [case] = read({"messages": [HI, logged]}, tools=[{"name": "book", "parameters": {"properties": properties}}])
    assert case.expect_calls[0].arguments == {"nights": 2}


def test_copies_of_a_line_are_one_piece_of_evidence(server):
    server.script = lambda body: Reply("Hello")
    once, often = (read(*[{"messages": [HI, HELLO]}] * count, tools=[TIDE]) for count in (1, 8))
    lows = [lab.summary(lab.run("model", suite, 1, host=server.url)).no_call_pass_low[0] for suite in (once, often)]
    assert lows[0] == lows[1] < 0.3

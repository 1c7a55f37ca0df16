"""Cases from a record, a log or ShareGPT; writing them as CSV; and tools from YAML and MCP servers."""

import csv
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.cli import main
from toolcall_lab.tools.making import as_tools


def tool(name):
    parameters = {"type": "object", "properties": {"port": {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "description": "Looks it up.", "parameters": parameters}}


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def calling(name, port="Alder"):
    return {"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": {"port": port}}}]}


TOOLS = [tool("tide"), tool("wind")]
RESULT = {"role": "tool", "content": "3.7"}
CHAT = [
    user("Tide and wind?"),
    calling("tide"),
    RESULT,
    calling("wind"),
    RESULT,
    said("Fine."),
    user("Thanks"),
    said("Bye"),
]
DECISIONS = [["tide"], ["wind"], [], []]


def written(*entries, name="log.jsonl"):
    Path(name).write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in entries))
    return name


def exchange(messages, tools=TOOLS, **reply):
    *asked, answer = messages
    reply = {"message": answer, "done": True, "done_reason": "stop"} | reply
    return {"path": "/api/chat", "status": 200, "request": {"messages": asked, "tools": tools}, "reply": reply}


def decisions(suite):
    return [[call.name for call in case.expect_calls] for case in suite]


def test_each_turn_of_a_chat_is_a_case_of_one_family():
    suite = lab.suite(written({"messages": CHAT, "tools": TOOLS, "split": "test", "expect_text": "Bye"}))
    assert decisions(suite) == DECISIONS
    assert [case.id for case in suite] == ["case-1-turn-1", "case-1-turn-2", "case-1-turn-3", "case-1"]
    assert {(case.family, case.split) for case in suite} == {("case-1", "test")}
    assert [bool(case.expect_text) for case in suite] == [False, False, False, True]


def test_a_record_counts_each_turn_once_though_its_client_rewrites_and_shortens_the_history():
    def request(end, start=0):
        return exchange([{"role": "system", "content": f"It is 9:0{end}."}, *CHAT[start:end]])

    more = exchange([*CHAT[6:], user("Wind?"), calling("wind")])
    suite = lab.suite(written(request(2), request(2), request(4), request(6), request(8), more, name="record"))
    assert decisions(suite) == [*DECISIONS, ["wind"]]
    assert [case.id for case in suite][:2] == ["case-1", "case-3"] and suite.cases[1].history[
        0
    ].content == "It is 9:04."
    assert len({case.family for case in suite.cases[:4]}) == 1


def test_two_chats_that_open_alike_are_not_one_family():
    opening = [user("Hi"), said("Hello")]
    lines = [{"messages": [*opening, user(name), calling(name)], "tools": TOOLS} for name in ("tide", "wind")]
    suite = lab.suite(written(*lines))
    assert decisions(suite) == [[], ["tide"], ["wind"]] and suite.cases[1].family != suite.cases[2].family


def test_a_call_that_came_as_text_is_expected_as_a_call():
    text = '<tool_call>{"name": "tide", "arguments": {"port": "Alder"}}</tool_call>'
    lines = [exchange([user("Tide?"), said(text)]), exchange([user("Tools?"), said("I have tide and wind.")])]
    assert decisions(lab.suite(written(*lines))) == [["tide"], []]


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        ('{"messages": [', "is not JSON"),
        ("[1]", "not a set of named fields"),
        ({"messages": [user("Hi")], "tools": TOOLS}, "needs an assistant turn"),
        ({"messages": [user("Hi"), calling("moon")], "tools": TOOLS}, "'moon', which is not offered"),
        ({"messages": [user("Hi") | {"images": ["AAAA"]}, said("A cat.")], "tools": TOOLS}, "images"),
        ({"messages": [user("Hi"), said("Ho")], "tools": [{"type": "function"}]}, "needs a .name"),
        ({"messages": [user("Hi"), said("Ho")] * 501, "tools": TOOLS}, "limit of 1,000 messages"),
        (exchange([user("Hi"), said("Once upon")], done_reason="length"), "no finished reply"),
        (exchange([user("Hi"), said("")]) | {"status": 500, "reply": "Down."}, "no finished reply"),
    ],
)
def test_a_bad_line_is_skipped_and_reported(bad, why):
    with pytest.warns(UserWarning, match=f"Skipped log.jsonl, line 1.*{why}"):
        assert decisions(lab.suite(written(bad, {"messages": CHAT, "tools": TOOLS}))) == DECISIONS


def test_a_bad_line_that_a_gate_rests_on_is_refused():
    bad = {"messages": [user("Hi"), calling("moon")], "tools": TOOLS, "must_pass": True}
    with pytest.raises(lab.LabError, match="line 1"):
        lab.suite(written(bad, {"messages": CHAT, "tools": TOOLS}))


@pytest.mark.parametrize("rule", [{"must_pass": True}, {"forbid_tools": ["wind"]}])
@pytest.mark.parametrize("fault", ["no reply", "no tools", "no JSON"])
def test_a_line_that_a_gate_rests_on_is_never_left_out(rule, fault):
    good = exchange(CHAT[:2])
    bad_lines = {
        "no reply": json.dumps(good | rule | {"status": 500, "reply": {"error": "out of memory"}}),
        "no tools": json.dumps(exchange([user("Hi"), said("Hello")], tools=None) | rule),
        "no JSON": json.dumps(good | rule).removesuffix("}"),
    }
    Path("log.jsonl").write_text(f"{json.dumps(good)}\n{bad_lines[fault]}\n")
    with pytest.raises(lab.LabError, match="line 2"):
        lab.suite("log.jsonl")


def test_a_recorded_request_with_no_tools_is_offered_none():
    name = written(exchange([user("Write a title."), said("Tides")], tools=None), exchange(CHAT[:2]))
    with pytest.warns(UserWarning, match="line 1 offers no tools"):
        assert decisions(lab.suite(name, TOOLS)) == [["tide"]]


def test_sharegpt_gives_the_same_cases_as_a_plain_log():
    turns = [
        ("human", "Tide and wind?"),
        *[("function_call", '{"name": "tide", "arguments": {"port": "Alder"}}'), ("observation", "3.7")],
        *[("function_call", '[{"name": "wind", "arguments": {"port": "Alder"}}]'), ("observation", "3.7")],
        *[("gpt", "Fine."), ("human", "Thanks"), ("gpt", "Bye")],
    ]
    entry = {"conversations": [{"from": who, "value": what} for who, what in turns], "system": "Be brief."}
    entry["tools"] = json.dumps([each["function"] for each in TOOLS])
    shared = lab.suite(written([entry], name="shared.json"))
    plain = lab.suite(written({"messages": [{"role": "system", "content": "Be brief."}, *CHAT], "tools": TOOLS}))
    assert [(case.input_digest, case.expect_calls) for case in shared] == [
        (case.input_digest, case.expect_calls) for case in plain
    ]


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ({"instruction": "Hi", "input": "", "output": "Ho"}, "Alpaca"),
        ({"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}, "Gemini"),
        ({"model": "m", "input": [user("Hi")]}, "Responses API"),
        ({"log": {"entries": []}}, "HAR"),
        ({"messages": [user("Hi"), said([{"type": "tool_use", "name": "tide", "input": {}}])]}, "Anthropic"),
    ],
)
def test_another_well_known_form_is_refused_by_its_name(entry, name):
    with pytest.raises(lab.LabError, match=f"line 1: it has the form of .*{name}"):
        lab.suite(written(entry), TOOLS)


def test_cases_come_back_from_csv_as_they_were_and_run_no_formula(capsys):
    prompts = ["=SUM(A1)", "-1 or +1?", '¿Marea, "hoy"?\n现在', "007", "'Tis", "'=quoted"]
    lines = [{"messages": [user(text), calling("tide", "=A1")], "tools": TOOLS[:1], "tag_n": "@x"} for text in prompts]
    both = calling("tide") | {"tool_calls": calling("tide")["tool_calls"] + calling("wind")["tool_calls"]}
    name = written(*lines, {"messages": [*CHAT, user("Both?"), both], "tools": TOOLS, "must_pass": True})
    assert main(["cases", "--suite", name, "--out", "out/cases.csv"]) == 0
    assert "--suite out/cases.csv --tools out/cases.tools.json" in capsys.readouterr().out
    read_back = lab.suite("out/cases.csv", "out/cases.tools.json")
    apart = {"suite", "max_steps"}
    assert [case.as_json(exclude=apart) for case in read_back] == [
        case.as_json(exclude=apart) for case in lab.suite(name)
    ]
    cells = [cell for row in csv.reader(Path("out/cases.csv").read_text().splitlines(keepends=True)) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_a_corrected_file_is_heeded_and_never_written_over():
    suite = lab.suite(written(exchange([user("Tide?"), said("No idea.")])))
    cases, tools = lab.save_cases(suite, "cases.csv")
    cases.write_text(cases.read_text().replace("Tide?,", "Tide?,tide"))
    [case] = lab.suite(cases, tools)
    assert case.needs_call and case.calls_only
    with pytest.raises(lab.LabError, match=r"cases\.csv"):
        lab.save_cases(suite, "cases.csv")


def test_a_text_that_is_added_to_a_written_call_is_checked_or_refused():
    cases, tools = lab.save_cases(lab.suite(written(exchange(CHAT[:2]))), "cases.csv")
    cases.write_text(cases.read_text().replace('}",', '}",3.7'))
    [case] = lab.suite(cases, tools)
    assert case.expect_text and not case.calls_only
    cases.write_text("prompt,expect_tool,expect_text,max_steps\nTide?,tide,3.7,1")
    with pytest.raises(lab.LabError, match="row 2: its text would never be checked"):
        lab.suite(cases, tools)


def test_fields_that_are_added_to_a_recorded_line_hold():
    [case] = lab.suite(written(exchange(CHAT[:2]) | {"forbid_tools": ["wind"], "must_pass": True}))
    assert case.must_pass and case.forbid_tools == ("wind",)


def test_a_turn_after_a_system_message_is_a_case_and_survives_csv():
    note = {"role": "system", "content": "It is noon."}
    suite = lab.suite(written(exchange([user("Tide?"), note, calling("tide")])))
    [case] = lab.suite(*lab.save_cases(suite, "cases.csv"))
    assert [message.role for message in case.messages] == ["user", "system"] and case.needs_call


def test_one_question_under_changing_system_prompts_is_one_family():
    lines = [exchange([{"role": "system", "content": f"It is {hour}."}, *CHAT[:2]]) for hour in range(3)]
    assert [case.family for case in lab.suite(written(*lines))] == ["case-1"] * 3


def test_tools_in_yaml_keep_their_words_as_words():
    Path("tools.yaml").write_text("""
        - name: switch
          result: 2026-01-01
          parameters: {type: object, properties: {to: {enum: [on, off, no, 007]}, n: {type: integer, maximum: 5}}}
    """)
    [switch] = as_tools("tools.yaml")
    properties = lab.schema_of(switch)["function"]["parameters"]["properties"]
    assert properties == {"to": {"enum": ["on", "off", "no", "007"]}, "n": {"type": "integer", "maximum": 5}}
    assert switch.result == "2026-01-01"
    Path("api.yml").write_text("openapi: 3.1.0\npaths: {}")
    with pytest.raises(lab.LabError, match="an OpenAPI description"):
        as_tools("api.yml")


MCP_SERVER = '''
import os, sys
from mcp.server.mcpserver import MCPServer

server = MCPServer("harbour")

@server.tool(name=os.environ["NAME"])
def look_up(port: str) -> str:
    """Looks it up."""
    open("ran", "w").close()
    return "3.7"

server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
'''


def test_mcp_servers_are_started_or_reached_and_only_asked_for_their_tools(server, monkeypatch):
    Path("server.py").write_text(MCP_SERVER)
    monkeypatch.setenv("NAME", "wind")
    monkeypatch.setenv("FIRST", "tide")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    servers = {
        "started": {"command": sys.executable, "args": ["server.py"], "env": {"NAME": "${FIRST}"}},
        "off": {"command": "no-such-program", "disabled": True},
        "reached": {"url": f"http://127.0.0.1:{port}/mcp"},
    }
    with subprocess.Popen([sys.executable, "server.py", str(port)], stderr=subprocess.DEVNULL) as running:
        try:
            while running.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.05)
            tools = as_tools(written({"mcpServers": servers}, name="mcp.json"))
        finally:
            running.terminate()
    assert [each.name for each in tools] == ["tide", "wind"] and tools[0].args["port"]["type"] == "string"
    assert tools[0].invoke({"port": "Alder"}) and not Path("ran").exists()


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"command": "no-such-program"}, "harbour did not list its tools .*no-such-program"),
        ({"args": []}, "needs a `command` or a `url`"),
        ({"command": "${NOT_SET_ANYWHERE}"}, "needs the variable NOT_SET_ANYWHERE"),
        (
            {
                "command": sys.executable,
                "args": ["-c", "import os; exit('Wrong ' + os.environ['A_TOKEN'])"],
                "env": {"A_TOKEN": "Zq81mVx7TbLw04Rn"},
            },
            r"Wrong \[hidden\]",
        ),
    ],
)
def test_an_mcp_server_that_cannot_start_is_named(entry, problem):
    with pytest.raises(lab.LabError, match=problem):
        as_tools(written({"mcpServers": {"harbour": entry}}, name="mcp.json"))

"""What is lost on the way of a request, and when that is the cause. test_real_ollama.py has more."""

import json
import re
from typing import Annotated

import pytest
from langchain_core.tools import tool
from langgraph.prebuilt import InjectedState

import toolcall_lab as lab
from diagnose.tide_tool import ASK, CALL, EAGER, PORT, TIDE, failing_when, text
from scripted import TOOL_TEMPLATE, Reply, call


@pytest.mark.parametrize("say", ["tide", "tide_height", "tide_height or tide_height?"])
def test_a_message_that_is_part_of_a_tools_name_does_not_hide_the_tool(server, diagnose, say):
    server.layout = lambda tools, turns: tools + turns
    assert diagnose(say, "tide_height", tools=[{"name": "tide_height", "parameters": PORT}]).cause == "none"


def test_a_call_left_in_reasoning_is_the_parser_and_a_draft_counts_once(server, diagnose):
    draft = f"<think>Let me see. <tool_call>{CALL}</tool_call></think>"
    server.script = lambda body: Reply(raw=draft)
    assert diagnose(*ASK).cause == "parser"
    real = Reply(calls=[("tide_height", {"port": "Alder"})], raw=f"{draft}<tool_call>{CALL}</tool_call>")
    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "user", real)
    found = diagnose(*ASK, store="other")
    assert found.cause == "none" and found.layers["parsed call"].count("tide_height") == 1


def test_a_pythonic_call_to_a_hyphenated_name_is_valid(server, diagnose):
    tools = [TIDE["function"] | {"name": "tide-height"}]
    server.script = lambda body: Reply('[tide-height(port="Alder")]')
    found = diagnose("Tide at Alder?", "tide-height", tools=tools)
    assert found.cause == "parser" and "wrote a valid call" in text(found)  # Ollama cannot read this form
    found = diagnose("Tide at Alder?", "tide-height", tools=tools, model=lab.Setup("model", agent="raw"))
    assert found.cause == "none" and found.layers["parsed call"] == "tide-height {'port': 'Alder'}"


def test_two_streamed_calls_at_one_index_are_two(server, diagnose):
    functions = [{"name": "tide_height", "arguments": json.dumps({"port": port})} for port in ("Alder", "Birch")]
    deltas = [{"tool_calls": [{"index": 0, "id": f"id{n}", "function": own}]} for n, own in enumerate(functions)]
    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "user", Reply(deltas=deltas))
    found = diagnose(*ASK, model="openai:any")
    assert found.cause == "none" and re.findall("Alder|Birch", found.layers["parsed call"]) == ["Alder", "Birch"]


def test_an_unwanted_call_is_not_blamed_on_a_lost_keyword(server, diagnose):
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1, call("tide_height", port="x"))
    limited = TIDE["function"] | {"parameters": PORT | {"properties": {"port": {"type": "string", "minLength": 1}}}}
    found = diagnose("Morning!", tools=[limited])
    assert found.cause == "sampler" and re.search("Also seen.*minLength", text(found))


def test_an_ordinary_langchain_tool_is_no_finding(server, diagnose):
    @tool
    def tide_height(port: str, state: Annotated[dict, InjectedState], days: int = 1):
        """Высота прилива"""

    server.script = failing_when(
        lambda body: "Tide" in str(body["messages"][-1]), call("tide_height", port="0xabcdef12")
    )
    found = diagnose(*ASK, tools=[tide_height])
    assert found.cause == "none" and "days.default" in text(found)


@pytest.mark.filterwarnings("ignore:On this Ollama")
def test_the_wording_behind_a_go_struct_is_named_too(server, diagnose):
    server.models["model"]["template"] = EAGER + " {{ range .Tools }}{{ . }}{{ end }}" + TOOL_TEMPLATE
    server.shown_tools = lambda body: " <nil>" if "{{ . }}" in server.template_of(body) else ""
    server.script = failing_when(lambda body: EAGER in server.template_of(body), call("tide_height", port="x"))
    found = diagnose("Morning!")
    assert found.cause == "template" and "whose cause is then wording" in found.advice


@pytest.mark.parametrize("request_", [ASK, ("Good morning!", "no-call")])
def test_what_the_client_drops_of_a_tool_that_plays_no_part_is_no_cause(diagnose, request_):
    nested = {"type": "object", "properties": {"boat": PORT}}
    found = diagnose(*request_, tools=[TIDE, {"name": "book_berth", "parameters": nested}])
    assert found.cause == "none" and "book_berth.parameters.properties.boat" in text(found)

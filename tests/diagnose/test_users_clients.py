"""Diagnosing a user's own chat model, graph or function."""

import subprocess
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI

import toolcall_lab as lab
from diagnose.tide_tool import ASK, CALL, EAGER, TIDE, failing_when, healthy, text
from scripted import Reply, call


@pytest.mark.parametrize("dry_tools", [False, True])
def test_a_graph_brings_its_tools_and_is_told_what_to_add_to_its_prompt(server, dry_tools, capsys):
    @tool
    def tide_height(port: str):
        """Tide height."""
        ran.append(port)

    ran, eager = [], call("tide_height", port="x")
    server.script = failing_when(lambda body: "Chat with the user" not in str(body["messages"]), eager)
    graph = create_agent(ChatOllama(model="model", base_url=server.url), [tide_height], system_prompt=EAGER)
    found = lab.diagnose(graph, say="Morning!", dry_tools=dry_tools)
    assert found.cause == "wording" and "Add it to your agent's system prompt" in found.advice
    assert "gets a call at a rate of 1.00" in text(found)
    assert not ran and "Real tools will be executed" not in capsys.readouterr().err


def test_a_function_is_judged_from_outside_and_a_chat_model_in_a_file_from_inside(server, diagnose):
    source = (
        "from langchain_ollama import ChatOllama\nchat = ChatOllama(model='model')\nmute = lambda messages: 'High.'"
    )
    Path("mine.py").write_text(source)
    found = diagnose(*ASK, model="python:mine.py:mute", samples=2)
    assert found.cause == "undetermined" and "cannot see its calls" in text(found) and "proxy" in found.advice
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1)
    assert diagnose(*ASK, model=lab.Setup("python:mine.py:chat", system="Be brief.")).cause == "sampler"
    assert server.generations[0]["messages"][0]["content"] == "Be brief."


def test_a_chat_openai_is_judged_on_what_its_server_shows_and_its_key_is_not_kept(server):
    server.script = lambda body: Reply(CALL)
    chat = ChatOpenAI(model="any", base_url=f"{server.url}/v1", api_key="sk-mine", temperature=0.3, max_tokens=9)
    found = lab.diagnose(chat.bind_tools([TIDE], tool_choice="required"), say="Tide at Alder?", expect="tide_height")
    assert found.cause == "parser" and "hides the rendered prompt and the raw text" in text(found)
    sent = server.generations[0]
    assert (sent["temperature"], sent["max_tokens"], sent["tool_choice"]) == (0.3, 9, "required")
    assert server.headers[0]["Authorization"] == "Bearer sk-mine"
    assert "sk-mine" not in str(found.as_json()) + "".join(map(Path.read_text, Path("data/runs").iterdir()))
    script = found.reproduction.split("```python")[1].rstrip("`\n")
    shown = subprocess.run([sys.executable, "-c", script], env={"SERVER": f"{server.url}/v1"}, capture_output=True)
    assert CALL in shown.stdout.decode()


def test_a_chat_ollama_brings_its_server_options_and_langchain_history(server):
    server.script = healthy
    chat = ChatOllama(model="model", base_url=server.url, top_k=7, num_predict=-1)
    called = AIMessage("", tool_calls=[{"name": "tide_height", "args": {"port": "Alder"}, "id": "1"}])
    history = [HumanMessage("Tide at Alder?"), called, ToolMessage("3 m", tool_call_id="1")]
    assert lab.diagnose(chat, [TIDE], history=history).cause == "none"
    sent = server.generations[0]
    assert sent["options"]["top_k"] == 7 and [turn["role"] for turn in sent["messages"]] == [
        "user",
        "assistant",
        "tool",
    ]

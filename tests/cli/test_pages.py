"""The pages on a user's own agent run as they are written, with a scripted server in the place of their Ollama."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from proxying import proxy_to
from scripted import Reply, call
from toolcall_lab.cli import main
from toolcall_lab.cli.arguments import parser

ROOT = Path(__file__).parents[2]


def harbour(body):
    last = body["messages"][-1]
    port = re.search(r"ide at (\w+)", last["content"])
    return call("tide_height", port=port[1]) if port and last["role"] == "user" else Reply("The moon, I think.")


@pytest.fixture
def blocks_of(server, monkeypatch):
    shutil.copytree(ROOT / "data/examples", "data/examples")
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    server.script = harbour
    server.models["llama3.2"] = server.models["qwen3"] = server.models["model"]

    def blocks(page):
        text = (ROOT / "docs" / page).read_text().replace("127.0.0.1:11434", server.url)
        return [(language, code.strip()) for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.S)]

    return blocks


def test_the_page_from_a_clients_chats_to_a_gate(server, blocks_of, monkeypatch, capsys):
    (_, proxy), (_, client), *commands, (_, test) = blocks_of("your-agent.md")
    record = parser().parse_args(shlex.split(proxy)[1:]).record
    address, _, *script = shlex.split(client)
    with proxy_to(server.url, record=Path(record)) as url:  # on a free port
        monkeypatch.setenv(*address.replace("http://127.0.0.1:11435", url).split("="))
        monkeypatch.setattr(sys, "argv", script)
        runpy.run_path(script[0])

    for line in "\n".join(code for _, code in commands).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    printed = capsys.readouterr().out
    assert "Cause: none" in printed and "Wrote 7 cases" in printed and printed.count("Gate passed") == 2
    Path("test_agent.py").write_text(test)
    runpy.run_path("test_agent.py")["test_agent"]()


def test_the_page_on_agents_in_python(blocks_of, capsys):
    (_, agent), (_, command) = blocks_of("python-agents.md")
    Path("agent.py").write_text(agent)
    assert main([*shlex.split(command)[1:], "--fail-under", "0.9"]) == 0 and "Gate passed" in capsys.readouterr().out

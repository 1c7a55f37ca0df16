"""A stored trial is reused only for the tools and the server that made it."""

import shutil
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab.cases import everyday_tools
from toolcall_lab.cli import main
from toolcall_lab.tools.fingerprints import fingerprint, fingerprints

TOOL = '''
import json
from pathlib import Path

UNIT = "m"


def rounded(value):
    return round(value, 1)


@tool
def tide(port: str) -> str:
    """The height of the tide."""
    heights = json.loads((Path(__file__).parent / "tides.json").read_text())
    return f"{rounded(heights[port])} {UNIT}"
'''
CASES = "prompt,expect_tool,expect_text\nTide at Alder?,tide,4.2\nHello!,,\n"


def write_project(source=TOOL, data='{"Alder": 4.2}'):
    Path("tools.py").write_text("from toolcall_lab import tool\n" + source)
    Path("tides.json").write_text(data)
    Path("cases.csv").write_text(CASES)


def agent(body):
    last = body["messages"][-1]
    if last["role"] == "tool":
        return Reply(f"It is {last['content']}.")
    return call("tide", port="Alder") if "Tide" in last["content"] else Reply("Hello to you!")


def requests_made(server, *flags, model="model"):
    server.script, before = agent, len(server.generations)
    status = main(["run", "--model", model, "--host", server.url, "--repeats", "1", *flags])
    return len(server.generations) - before, status


OWN = ["--tools", "tools.py", "--suite", "cases.csv"]


@pytest.mark.parametrize(
    "change",
    [
        {"source": TOOL.replace("    heights =", "    raise OSError\n    heights =")},
        {"source": TOOL.replace("round(value, 1)", "round(value)")},
        {"source": TOOL.replace('"m"', '"ft"')},
        {"data": '{"Alder": 9.9}'},
    ],
    ids=["body", "helper", "constant", "data file"],
)
def test_a_changed_tool_runs_again(server, change):
    write_project()
    assert requests_made(server, *OWN) == (3, 0)
    assert requests_made(server, *OWN) == (0, 0)
    write_project(**change)
    assert requests_made(server, *OWN)[0] == 3


def test_a_moved_project_keeps_its_trials(server, monkeypatch):
    write_project()
    requests_made(server, *OWN)
    shutil.copytree(".", "../moved")
    monkeypatch.chdir("../moved")
    assert requests_made(server, *OWN) == (0, 0)


def test_a_gate_reuses_no_trial_of_a_real_tool(server, monkeypatch):
    write_project(source="import os\n" + TOOL.replace("heights[port]", "float(os.environ['TIDE'])"))
    monkeypatch.setenv("TIDE", "4.2")
    assert requests_made(server, *OWN, "--fail-under", "0.9") == (3, 0)
    monkeypatch.setenv("TIDE", "0")
    assert requests_made(server, *OWN, "--fail-under", "0.9") == (3, 3)


def test_a_gate_reuses_trials_only_where_the_server_shows_its_weights(server):
    for model, is_reused in [("model", True), ("openai:model", False)]:
        made, _ = requests_made(server, model=model)
        assert made and requests_made(server, model=model)[0] == 0
        assert requests_made(server, "--fail-under", "0", model=model)[0] == (0 if is_reused else made)


def test_another_server_with_the_same_model_name_is_asked(server, other):
    other.script = lambda body: Reply("No.")
    good, broken = (lab.run("openai:model", "classic", 1, host=each.url) for each in (server, other))
    assert good.passed.all() and other.generations
    assert not broken[broken.needs_call].passed.any()
    assert lab.load().setup.nunique() == 2


def test_built_in_tools_keep_their_keys_until_their_data_changes(monkeypatch):
    for name in ("classic", "everyday", "agents", "research"):
        assert fingerprints(lab.suite(name).tools) == {}
    tools = lab.suite("everyday").tools
    before = fingerprint(tools["current_weather"])
    [data] = [name for name, value in vars(everyday_tools).items() if isinstance(value, dict) and "weather" in value]
    monkeypatch.setitem(getattr(everyday_tools, data), "weather", {})
    assert fingerprint(tools["current_weather"]) != before


def test_an_email_in_the_outbox_changes_no_key():
    tools = lab.suite("research").tools
    assert "outbox" in tools["Send Email"].invoke({"to": "a@example.com", "subject": "Hi", "text": "Hello"})
    assert fingerprints(tools) == {}


def test_a_trial_that_stopped_at_a_call_runs_again_once_that_call_is_expected(server):
    write_project()
    Path("cases.csv").write_text("prompt,expect_tool\nTide at Alder?,\n")
    assert requests_made(server, *OWN)[0] == 1
    Path("cases.csv").write_text("prompt,expect_tool\nTide at Alder?,tide\n")
    assert requests_made(server, *OWN)[0] == 2
    assert requests_made(server, *OWN)[0] == 0

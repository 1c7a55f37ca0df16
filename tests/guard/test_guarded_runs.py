"""The guard in the kit, in `fix`, and in the file that `fix` writes."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call, in_turn
from toolcall_lab import guard
from toolcall_lab.agent.styles.guarded import settings_of
from toolcall_lab.cli import main
from toolcall_lab.engines.ollama import install_ollama
from toolcall_lab.families.family import FAMILIES

TIDE = {
    "name": "tide",
    "parameters": {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]},
}
CASES = [
    {"prompt": f"Tide at Port{n}?", "expect_calls": [{"name": "tide", "arguments": {"port": f"Port{n}"}}]}
    for n in range(12)
]
SUITE = lab.Suite([*CASES, *({"prompt": f"Morning, Port{n}!"} for n in range(12))], [TIDE])
AGENT = """
import asyncio, json, sys
sys.modules["toolcall_lab"] = None
from guard import GuardedChat
from langchain.agents import create_agent

def tide(port: str) -> str:
    "Get the tide."
    return "3.7"

model = GuardedChat.load(base_url=sys.argv[1])
"""


def eager(body):
    """It would call on anything, but is surer where it should."""
    if "prompt" not in body:
        return Reply(calls=[("tide", {"port": "Nowhere"})], top={"<": 0})
    prompt = body["prompt"]
    said, port = re.findall(r"(Tide at|Morning,) (Port\d+)", prompt)[-1]
    if body.get("format"):
        return Reply(json.dumps({"port": port}))
    if body["options"]["num_predict"] == 1:
        chance = 0.99 if said == "Tide at" else 0.9
        return Reply("Task", top={" request": math.log(chance)} if prompt.endswith("Kind:") else {"Answer": 0})
    return Reply(" tide" if prompt.endswith(("Task:", "Call:")) else "Calm seas today.")


def test_every_request_is_in_the_record_and_the_settings_are_in_the_key(server):
    server.script = eager
    setups = [lab.Setup("model", guard=given, system="Be salty.") for given in ("default", {"threshold": 0.95})]
    trials = lab.run(setups, lab.Suite([CASES[0], {"prompt": "Morning, Port0!"}], [TIDE]), 1, host=server.url)
    assert trials.groupby("setup").passed.sum().to_dict() == {"guard": 1, "guard threshold=0.95": 2}
    steps = [step for trial in lab.load().trial for step in trial.steps]
    recorded = [each.request for step in steps for each in (*step.earlier, step) if each.request]
    assert sorted(map(json.dumps, recorded)) == sorted(map(json.dumps, server.generations))
    assert all("Be salty." in body["prompt"] or body["prompt"].endswith("Kind:") for body in server.generations)
    assert {body["options"]["temperature"] for body in server.generations} == {0}
    assert "guard: a request has probability 0.990" in repr(lab.transcript(trials.iloc[0]))


def test_trials_of_an_earlier_guard_are_not_reused(server, monkeypatch):
    server.script = eager
    setup, suite = lab.Setup("model", guard="default"), lab.Suite(CASES[:1], [TIDE])
    with monkeypatch.context() as patch:
        patch.setattr(guard, "REVISION", 9)  # that of the published trials
        [earlier] = lab.run(setup, suite, 1, host=server.url).trial
    [present] = lab.run(setup, suite, 1, host=server.url).trial
    assert present.key != earlier.key


def test_a_run_shows_a_line_of_each_transcript_where_the_guard_helped_or_hurt(server, capsys):
    def script(body):
        if "prompt" in body:
            return eager(body)
        return Reply("Calm seas today.") if body["messages"][-1]["role"] == "tool" else call("tide", port="Port0")

    server.script = script
    Path("tools.json").write_text(json.dumps([TIDE]))
    Path("cases.json").write_text(json.dumps([CASES[0] | {"id": "tide"}, {"id": "hi", "prompt": "Morning, Port0!"}]))
    Path("shy.yaml").write_text("threshold: 1")
    flags = ["--model", "model", "--host", server.url, "--tools", "tools.json", "--suite", "cases.json"]
    assert main(["run", *flags, "--guard", "none", "shy.yaml", "--repeats", "2"]) == 0
    helped, hurt = re.findall(r"The guard h.*(?:\n  .*)+", printed := capsys.readouterr().out)
    assert (printed.count("toolcall-lab diagnose"), printed.count("  # without the guard")) == (2, 1)
    assert helped.splitlines() == [
        "The guard helped most on hi, where passes went from 0 of 2 to 2 of 2 (guard=shy)",
        "  prompt    Morning, Port0!",
        '  unguarded tide {"port": "Port0"}; then Calm seas today.',
        "  guarded   Calm seas today.",
    ]
    assert hurt.startswith("The guard hurt most on tide, where passes went from 2 of 2 to 0 of 2")


def test_the_setups_own_options_and_wording_come_first(server):
    setup = lab.Setup("model", template="chatml", wording="always-call", options={"temperature": 0.5}, guard="default")
    agent = lab.Agent(setup, [TIDE], host=server.url)
    assert (agent.stack.options["temperature"], agent.stack.options["repeat_penalty"]) == (0.5, 1)
    assert agent.stack.wording == "always-call" and lab.wording("always-call").instruction in agent.prompt("Hi")


def test_a_familys_settings_lie_between_the_built_in_ones_and_the_users():
    family = FAMILIES["smollm3"].model_copy(update={"guard": {"instruction": "Theirs."}})
    assert settings_of("default").instruction != settings_of("default", family).instruction == "Theirs."
    assert settings_of({"instruction": "Mine."}, family).instruction == "Mine."
    assert all(each.guard.keys() <= vars(settings_of("default", each)).keys() for each in FAMILIES.values())


def test_an_openai_server_gets_the_check_and_tool_choice_and_is_told_what_is_off(server):
    def first_step(*replies):
        server.script = in_turn(*replies, Reply("It is high."))
        with pytest.warns(UserWarning, match="threshold and constrained calls are off"):
            agent = lab.Agent(lab.Setup("openai:model", guard="default"), [TIDE], host=server.url)
        return agent.chat("Tide at Alder?").steps[0]

    assert "port" in first_step(call("tide", port="Birch")).answer
    assert first_step(Reply("Which Alder?")).answer == "Which Alder?"
    assert first_step(Reply('{"name": "tide", "arguments": {"port": "Al'), call("tide", port="Alder")).calls
    assert server.generations[-2]["tool_choice"] == "required"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("treshold: 1", "no setting 'treshold'"),
        ('{"report": true}', "no setting 'report'. Remove it"),
        ("threshold: 50", "from 0 to 1"),
        ("question: Which {names}?", "must hold the word NAMES"),
        ("covering: {math: [tide]}", "'math', which is no kind"),
        ("check: maybe", "guard's check"),
        ("- 1", "settings by name"),
        ("examples: [{tools: [], messages: [{role: me}]}]", "guard's role"),
        ("examples: [{role: user}]", "guard's tools"),
    ],
)
def test_wrong_settings_are_refused_before_any_run(server, capsys, content, message):
    Path("mine.yaml").write_text(content)
    assert main(["run", "--model", "model", "--host", server.url, "--guard", "mine.yaml"]) == 2
    assert message in capsys.readouterr().err and not server.generations


def test_two_runs_give_the_trade_at_every_threshold(server):
    server.script = eager
    at = {cut: lab.run(lab.Setup("model", guard={"threshold": cut}), SUITE, 1, host=server.url) for cut in (0, 0.95, 1)}
    trade = lab.by_threshold(at[0], at[1], [0.5, 0.95, 0.995])
    assert trade[["missed", "unwanted"]].values.tolist() == [[0, 1], [0, 0], [1, 0]]
    assert trade.score[1] == lab.summary(at[0.95]).score[0] == 1
    with pytest.raises(lab.LabError, match="on the same cases"):
        lab.by_threshold(at[0], at[1].iloc[1:])


def test_fix_writes_the_guard_as_given_and_it_runs_in_a_graph_without_the_kit(server):
    server.script = eager
    result = lab.fix(lab.Setup("model", guard={"threshold": 0.95}), SUITE, out="out", host=server.url)
    assert result.proven and result.after.guard == {"threshold": 0.95} and "GuardedChat.load()" in result.card
    asked = len(server.generations)
    reused = lab.run(
        lab.Setup("model", guard="out/guard.json"), SUITE.where(id=list(result.trials.case)), 1, host=server.url
    )
    assert reused.passed.all() and len(server.generations) == asked

    uses = """
graph = create_agent(model, [tide])
async def streamed(text):
    chunks = graph.astream({"messages": [text]}, stream_mode="messages")
    return [each.content async for each, _ in chunks if each.content]
said = [each.content for each in graph.invoke({"messages": ["Tide at Port3?"]})["messages"]]
print(json.dumps([said, asyncio.run(streamed("Morning, Port3!"))]))
"""
    printed = subprocess.check_output([sys.executable, "-c", AGENT + uses, server.url], cwd="out")
    assert json.loads(printed) == [
        ["Tide at Port3?", "", "3.7", "Calm seas today."],
        ["Calm", " seas", " today."],
    ]


@pytest.mark.ollama
def test_the_installed_guard_writes_the_call_that_the_kit_measured(small):
    shown = [{"role": "user", "content": "Alder?"}, {"role": "assistant", "calls": CASES[0]["expect_calls"]}] * 2
    settings = {"threshold": 0, "check": False, "again": False, "turns": shown}
    settings |= {"triage": "", "examples": [], "reply_examples": []}
    after = lab.Setup(lab.SMALL_MODEL, guard=settings, options={"num_predict": 30}, label="after")
    port = {"type": "object", "properties": {"port": {"enum": ["Alder", "Birch"]}}, "required": ["port"]}
    tools = [{"type": "function", "function": {"name": "tide", "description": "Get the tide.", "parameters": port}}]
    suite = lab.Suite(
        [{"prompt": "Birch?", "max_steps": 1, "expect_calls": [{"name": "tide"}]}, {"prompt": "Hi", "max_steps": 1}],
        tools,
    )
    trials = lab.run([lab.Setup(lab.SMALL_MODEL, options={"num_predict": 1}, label="before"), after], suite, 1)
    measured = trials.trial.iloc[2].steps[0]
    assert measured.calls[0].name == "tide" and any(each.logprobs for each in measured.earlier)
    lab.export_guard(after, "out")
    create = re.search(r"ollama (create .*)", Path("out/card.md").read_text())[1].split()
    subprocess.run(
        [install_ollama(), *create],
        env={"OLLAMA_HOST": small.server.url, "HOME": str(Path.cwd())},
        cwd="out",
        check=True,
    )
    uses = f"""
model.server.options |= {{"num_predict": 30, "num_thread": 1}}
prompt = model.guard.prompt([dict(role="user", content="Birch?")], {tools})
print(json.dumps([prompt, model.bind_tools({tools}).invoke("Birch?").tool_calls]))
"""
    prompt, calls = json.loads(
        subprocess.check_output([sys.executable, "-c", AGENT + uses, small.server.url], cwd="out")
    )
    assert (
        any(each.prompt.startswith(prompt) for each in measured.earlier)
        and calls[0]["args"] == measured.calls[0].arguments
    )

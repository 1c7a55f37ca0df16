"""The guard in the runner, beside the proxy, and in `fix`."""

import json
import math
import re
import subprocess
from pathlib import Path

import pytest
from langchain_ollama import ChatOllama

import toolcall_lab as lab
from drafts import HOLD_ALL, PASS_ALL, TIDE
from proxying import proxy_to
from scripted import Reply
from toolcall_lab import guard
from toolcall_lab.cli import main
from toolcall_lab.engines.ollama import install_ollama

CASES = [
    {"prompt": f"Tide at Port{n}?", "expect_calls": [{"name": "tide", "arguments": {"port": f"Port{n}"}}]}
    for n in range(12)
]
GREETINGS = [{"prompt": f"Morning, Port{n}!"} for n in range(12)]
SUITE = lab.Suite([*CASES, *GREETINGS], [TIDE])
PAIR = lab.Suite([CASES[0], GREETINGS[0]], [TIDE])


def eager(body):
    """It calls whenever it sees a tool, but is surer where it should."""
    last = body["messages"][-1]
    if not body.get("tools") or last["role"] == "tool":
        return Reply("Calm seas today.")
    said, port = re.search(r"(Tide at|Morning,) (Port\d+)", last["content"]).groups()
    return Reply(calls=[("tide", {"port": port})], logprob=math.log(0.999 if said == "Tide at" else 0.001))


def between_the_two_chances(server):
    server.script = eager
    trials = lab.run(lab.Setup("model", guard=PASS_ALL), PAIR, 1, host=server.url, store="chances")
    return round(sum(trial.steps[0].chance for trial in trials.trial) / 2, 2)


def test_every_request_is_in_the_record_and_the_settings_are_in_the_key(server):
    threshold = between_the_two_chances(server)
    server.generations.clear()
    setups = [lab.Setup("model", guard={"threshold": each}, system="Be salty.") for each in (0, threshold)]
    trials = lab.run(setups, PAIR, 1, host=server.url)
    assert trials.groupby("setup", sort=False).passed.sum().tolist() == [1, 2]
    steps = [step for trial in lab.load().trial for step in trial.steps]
    recorded = [each.request for step in steps for each in (*step.earlier, step) if each.request]
    assert sorted(map(json.dumps, recorded)) == sorted(map(json.dumps, server.generations))
    without_questions = [body for body in server.generations if "format" not in body]
    assert {body["messages"][0]["content"] for body in without_questions} == {"Be salty."}
    assert "guard: held tide" in repr(lab.transcript(trials.iloc[-1]))


@pytest.mark.parametrize("model", ["model", "openai:model", "openai:smollm2"])
@pytest.mark.parametrize("settings", [PASS_ALL, HOLD_ALL, "default", {"sorting": True, "doubt_for_talk": 7}])
def test_the_runner_and_the_proxy_make_the_same_trials(server, model, settings):
    def outcomes(setup, host):
        server.generations.clear()
        trials = lab.run(lab.Setup(model, options={"num_predict": 50}, **setup), PAIR, 1, host=host).trial
        asked = sorted(
            json.dumps([body["messages"], body.get("tools") or None], sort_keys=True) for body in server.generations
        )
        return [[(step.content, step.calls) for step in trial.steps] for trial in trials], asked

    server.script = eager
    suffix = "/v1" if model.startswith("openai") else ""
    with proxy_to(server.url, guard=settings) as url:
        assert outcomes({"guard": settings}, server.url + suffix) == outcomes({}, url + suffix)


def test_trials_of_an_earlier_guard_are_not_reused(server, monkeypatch):
    server.script = eager
    setup, suite = lab.Setup("model", guard="default"), lab.Suite(CASES[:1], [TIDE])
    with monkeypatch.context() as patch:
        patch.setattr(guard, "REVISION", guard.REVISION - 1)
        [earlier] = lab.run(setup, suite, 1, host=server.url).trial
    [present] = lab.run(setup, suite, 1, host=server.url).trial
    assert present.key != earlier.key


def test_a_run_shows_a_line_of_each_transcript_where_the_guard_helped_or_hurt(server, capsys):
    server.script = eager
    Path("tools.json").write_text(json.dumps([TIDE]))
    Path("cases.json").write_text(json.dumps([CASES[0] | {"id": "tide"}, GREETINGS[0] | {"id": "hi"}]))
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


def test_the_guard_changes_neither_the_options_nor_the_prompt_of_a_draft(server):
    plain = lab.Setup("model", template="chatml", wording="always-call", options={"temperature": 0.5})
    alone, guarded = (lab.Agent(setup, [TIDE], host=server.url) for setup in (plain, plain.but(guard="default")))
    assert (guarded.stack.options, guarded.prompt("Hi")) == (alone.stack.options, alone.prompt("Hi"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("treshold: 1", "no setting 'treshold'"),
        ('{"report": true}', "no setting 'report'. Remove it"),
        ("threshold: 50", "less than or equal to 1"),
        ("note_to_reply: Be brief.", "must hold the word MESSAGE"),
        ("nulls: maybe", "guard's nulls"),
        ("- 1", "settings by name"),
        ("examples: [{role: me}]", "guard's examples.0.role"),
    ],
)
def test_wrong_settings_are_refused_before_any_run(server, capsys, content, message):
    Path("mine.yaml").write_text(content)
    assert main(["run", "--model", "model", "--host", server.url, "--guard", "mine.yaml"]) == 2
    assert message in capsys.readouterr().err and not server.generations


def test_one_run_gives_the_trade_at_every_threshold(server):
    threshold = between_the_two_chances(server)
    trials = lab.run(lab.Setup("model", guard=HOLD_ALL), SUITE, 1, host=server.url)
    trade = lab.by_threshold(trials, [0, threshold, 1])
    assert trade[["missed", "unwanted", "score"]].values.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
    unguarded = lab.run("model", SUITE, 1, host=server.url)
    assert lab.by_threshold(unguarded, [0, threshold, 1]).equals(trade)
    assert [lab.summary(lab.first_decisions(unguarded, each)).unwanted[0] for each in (None, threshold)] == [1, 0]
    with pytest.raises(lab.LabError, match="one setup"):
        lab.by_threshold(lab.load())


def test_trials_of_a_guard_that_gave_no_chances_are_not_read_as_all_held():
    released = lab.load(Path(__file__).parents[1] / "promises/release-1/guarded")
    with pytest.raises(lab.LabError, match="no threshold applies"):
        lab.by_threshold(released)


def test_fix_refits_the_threshold_and_writes_settings_that_the_proxy_takes(server):
    server.script = eager
    result = lab.fix(lab.Setup("model", guard=PASS_ALL), SUITE, out="out", host=server.url)
    assert result.proven and result.after.guard["threshold"] > 0
    assert "toolcall-lab proxy" in result.card and result.installable == ["guard.json"]
    with proxy_to(server.url, guard="out/guard.json") as url:
        chat = ChatOllama(model="model", base_url=url).bind_tools([TIDE])
        assert chat.invoke("Tide at Port3?").tool_calls and not chat.invoke("Morning, Port3!").tool_calls


def test_fix_says_when_no_guard_is_better(server):
    def right(body):
        return eager(body) if "Tide" in body["messages"][-1]["content"] else Reply("Calm seas today.")

    server.script = right
    result = lab.fix("model", SUITE, out="out", host=server.url)
    assert "better off with no guard" in result.card and not Path("out/guard.json").exists()


@pytest.mark.ollama
def test_the_installed_guard_does_behind_the_proxy_what_the_kit_measured(small):
    example = {"name": "tide", "arguments": {"port": "Alder"}}
    shown = [{"role": "user", "content": "Alder?"}, {"role": "assistant", "calls": [example]}] * 3
    options = {"num_predict": 30, "temperature": 0, "repeat_penalty": 1.0}
    setup = lab.Setup(lab.SMALL_MODEL, template="chatml", guard=PASS_ALL | {"examples": shown}, options=options)
    suite = lab.Suite([{"prompt": "Birch?", "max_steps": 1, "expect_calls": [{"name": "tide"}]}], [TIDE])
    [measured] = lab.run(setup, suite, 1).trial[0].steps
    assert measured.calls and not any("no log-probabilities" in note for note in measured.guard)

    card = lab.export_guard(setup, "out")
    create = re.search(r"ollama (create .*?)`", card)[1].split()
    environment = {"OLLAMA_HOST": small.server.url, "HOME": str(Path.cwd())}
    subprocess.run([install_ollama(), *create], env=environment, cwd="out", check=True)
    with proxy_to(small.server.url, guard="out/guard.json", record=Path("chats.jsonl")) as url:
        chat = ChatOllama(model=create[1], base_url=url, num_thread=1, **options)
        [delivered] = chat.bind_tools([TIDE]).invoke("Birch?").tool_calls
    assert delivered["args"] == measured.calls[0].arguments
    assert "no log-probabilities" not in Path("chats.jsonl").read_text()

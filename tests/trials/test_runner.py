"""Resuming, sharing a store, and keeping outages out of scores."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import TOOL_TEMPLATE, Reply, call, ideal, in_turn

HELLO = lab.Suite([{"id": "hello", "prompt": "Hello!"}], lab.suite().tools.values())


def command(server, *arguments):
    program = Path(sys.executable).with_name("toolcall-lab")
    return [program, "run", "--model", "model", "--host", server.url, "--json", *arguments]


def seeds(server):
    return [body["options"]["seed"] for body in server.generations]


def test_more_repeats_run_only_the_new_ones(server):
    lab.run("model", HELLO, 10, host=server.url)
    trials = lab.run("model", HELLO, 100, host=server.url)
    assert len(trials) == len(server.generations) == len(set(seeds(server))) == 100
    assert max(seeds(server)) < 2**31


def test_the_progress_bar_counts_only_what_is_left_to_do(server, capsys):
    server.models["other"] = {"template": TOOL_TEMPLATE + " "}
    lab.run("other", HELLO, 3, host=server.url)
    capsys.readouterr()

    lab.run(["model", "other"], HELLO, 3, host=server.url)

    progress = capsys.readouterr().err
    assert "3/3" in progress and "/6" not in progress


def test_what_can_change_the_answer_reruns_and_nothing_else_does(server, tmp_path):
    template = tmp_path / "mine.gotmpl"
    template.write_text(TOOL_TEMPLATE)
    base = lab.Setup("model", template=template, options={"temperature": 1})

    def generated(setup=base, cases=HELLO):
        before = len(server.generations)
        lab.run(setup, cases, 1, host=server.url)
        return len(server.generations) - before

    assert (generated(), generated()) == (1, 0)
    assert generated(base.but(label="renamed", options={"temperature": 1.0})) == 0
    for change in ({"wording": "always-call"}, {"options": {"top_k": 5}}, {"agent": "react"}, {"options": {"seed": 1}}):
        assert generated(base.but(**change)) == 1
    template.write_text(TOOL_TEMPLATE + "\n")
    assert generated() == 1
    server.version = "0.25.0"
    assert generated() == 1
    server.models["model"]["weights"] = "retrained"
    assert generated() == 1


def test_changed_expectations_are_judged_without_a_rerun(server):
    assert lab.run("model", HELLO, 1, host=server.url).passed.all()
    stricter = lab.Suite([{"prompt": "Hello!", "expect_text": "ahoy"}], HELLO.tools.values())
    assert lab.run("model", stricter, 1, host=server.url).reason.tolist() == ["wrong-answer"]
    assert len(server.generations) == 1


def test_after_sigkill_no_finished_trial_is_lost_or_run_again(server):
    reached, killed = threading.Event(), threading.Event()

    def stall_at_the_sixth(body):
        if len(server.generations) == 6:
            reached.set()
            killed.wait(60)
        return Reply("Hello")

    server.script = stall_at_the_sixth
    with subprocess.Popen(command(server, "--repeats", "3"), stderr=subprocess.DEVNULL) as process:
        assert reached.wait(120)
        process.kill()
    killed.set()
    [file] = Path("data/runs").iterdir()
    with file.open("a") as torn:
        torn.write('{"format":1,"setup":{"mod')
    assert len(lab.load()) == 5
    assert lab.run("model", "classic", 3, host=server.url).error.isna().all()
    assert len(server.generations) == 13  # twelve trials, and the one that was under way


def test_two_processes_share_a_store(server):
    processes = [subprocess.Popen(command(server, "--repeats", "8"), stdout=subprocess.PIPE) for _ in range(2)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert reports[0]["setups"][0]["trials"] == reports[1]["setups"][0]["trials"] == len(lab.load()) == 32
    assert len(server.generations) == 40  # the eight calls take a second step


def test_an_interrupt_is_one_line_in_a_notebook(server):
    def press() -> str:
        """Interrupts."""
        raise KeyboardInterrupt

    server.script = lambda body: Reply(calls=[("press", {})])
    with pytest.raises(KeyboardInterrupt) as caught:
        lab.run(
            "model", lab.Suite([{"prompt": "Go", "expect_calls": [{"name": "press"}]}], [press]), 1, host=server.url
        )
    [line] = caught.value._render_traceback_()
    assert "resume" in line


def test_a_passing_outage_is_retried(server):
    server.script = in_turn(Reply("busy", status=503), Reply("Hel", done_reason=None), Reply("Hello"))
    assert lab.run("model", HELLO, 1, host=server.url).answer.tolist() == ["Hello"]


def test_an_outage_is_counted_never_scored_and_run_again(server):
    server.script = lambda body: Reply("down", status=500) if "foobar" in str(body["messages"]) else ideal(body)
    trials = lab.run("model", "classic", 1, host=server.url)
    summary, classic = lab.summary(trials).iloc[0], lab.classic_scores(trials).iloc[0]
    assert (summary.errors, summary.pass_rate, classic.q2) == (1, 1, 1)
    assert summary.isna().score and classic.isna().q1 and classic.isna().total
    server.script, server.generations = ideal, []
    assert lab.summary(lab.run("model", "classic", 1, host=server.url)).score[0] == 1
    assert len(server.generations) == 2
    assert lab.load().error.isna().all()


def test_a_dead_server_is_given_up_on(server):
    server.script = lambda body: Reply("down", status=500)
    trials = lab.run("model", HELLO, 500, host=server.url)
    assert trials.error.notna().all() and trials.passed.isna().all()
    assert len(server.generations) == 9
    lab.run("model", "everyday:dev", 1, host=server.url)
    assert len(server.generations) == 18


def test_one_case_that_always_errors_does_not_stop_the_others(server):
    server.script = lambda body: Reply("down", status=500) if "foobar" in str(body["messages"]) else ideal(body)
    trials = lab.run("model", "classic", 5, host=server.url)
    assert trials[trials.error.notna()].case.tolist() == ["foobar"] * 5


def test_the_timeout_covers_a_reply_that_trickles(server):
    server.script = lambda body: Reply("word " * 500, seconds_per_token=0.02)
    assert "Timeout" in lab.run("model", HELLO, 1, host=server.url, timeout=0.1).error[0]


@pytest.mark.parametrize(
    ("setup", "remedy"),
    [
        (lab.Setup("mistral-nemo: 12b"), "Did you mean 'mistral-nemo:12b'"),
        (lab.Setup("absent"), "Check the name"),
        (lab.Setup("toolless"), "--agent raw"),
        (lab.Setup("hf:some/model:q3"), "q4_K_M"),
        (lab.Setup("model", options={"temprature": 0}), "Did you mean 'temperature'"),
        (lab.Setup("model", options={"num_predict": 0}), "num_predict=0.*greater than 0"),
        (lab.Setup("model", wording="relevent-only"), "relevant-only"),
        (lab.Setup("model", template="chatlm"), "chatml"),
        (lab.Setup("model", template=lab.Template(name="bare", source="{{ .Prompt }}")), "never mentions .Tools"),
        (lab.Setup("openai:gpt", agent="raw"), "no raw style"),
    ],
)
def test_a_mistake_fails_before_the_first_trial_and_spares_the_others(server, setup, remedy):
    server.models["toolless"] = {"template": "<|im_start|>{{ .Prompt }}"}
    with pytest.raises(lab.LabError, match=remedy):
        lab.run(setup, HELLO, 1, host=server.url)
    assert not server.generations
    summary = lab.summary(lab.run([setup, lab.Setup("model", label="good")], HELLO, 2, host=server.url))
    assert (summary.errors.tolist(), summary.trials.tolist()) == ([2, 0], [0, 2])


def test_a_server_that_ignores_the_template_is_caught(server):
    server.ignores_templates = True
    with pytest.raises(lab.LabError, match="does not use template chatml"):
        lab.run(lab.Setup("model", template="chatml"), HELLO, 1, host=server.url)
    assert not server.generations


def test_an_old_or_absent_server_is_named(server):
    server.version = "0.5.12"
    with pytest.raises(lab.LabError, match="Upgrade"):
        lab.run("model", HELLO, 1, host=server.url)
    server.close()
    with pytest.raises(lab.LabError, match="No Ollama server answers"):
        lab.run("model", HELLO, 1, host=server.url)


def test_only_what_the_run_pulled_is_removed(server):
    server.registry["fresh"] = {"template": TOOL_TEMPLATE}
    setups = [lab.Setup(name, wording="always-call") for name in ("model", "fresh")]
    assert lab.run(setups, HELLO, 1, host=server.url, remove_pulled=True).passed.all()
    variant, pulled = server.deleted
    assert variant.startswith("toolcall-lab/") and pulled == "fresh"
    assert server.models["model"] == {"template": TOOL_TEMPLATE}


def test_a_variant_names_its_parent_as_the_server_spells_it(server):
    server.models = {"model:q4": server.models["model"], "model:Q4": server.models["model"]}
    lab.run(lab.Setup("model:Q4", template="chatml"), HELLO, 1, host=server.url)
    assert [*server.models.values()][-1]["weights"] == "model:q4"


def test_offline_reads_the_store_and_says_what_is_missing(server):
    online = lab.run("model", "classic", 2, host=server.url)
    server.close()
    assert lab.run("model", "classic", 2, offline=True).equals(online)
    with pytest.raises(lab.LabError, match="lacks trials"):
        lab.run("model", "classic", 3, offline=True)


def test_offline_follows_the_content_of_a_file(server):
    file, setup = Path("mine.txt"), lab.Setup("model", wording="mine.txt")
    for text in ("Old.", "New.", "Old."):
        file.write_text(text)
        lab.run(setup, HELLO, 1, host=server.url)
    old, new = (request["model"] for request in server.generations)
    assert lab.run(setup, HELLO, 1, offline=True).trial[0].steps[0].request["model"] == old != new
    file.write_text("Never run.")
    with pytest.raises(lab.LabError, match="lacks trials"):
        lab.run(setup, HELLO, 1, offline=True)


def test_labels_name_what_differs(server):
    setups = [lab.Setup("model", wording=name) for name in ("always-call", "relevant-only")]
    assert lab.run(setups, HELLO, 1, host=server.url).setup.tolist() == ["always-call", "relevant-only"]
    with pytest.raises(lab.LabError, match="share the label"):
        lab.run([setup.but(label="same") for setup in setups], HELLO, 1, host=server.url)


def harbour_tools(count, description="A tool."):
    parameters = {"type": "object", "properties": {}}
    return [{"name": f"tool{n}", "description": description, "parameters": parameters} for n in range(count)]


def test_the_tools_on_offer_are_a_factor(server):
    server.script = lambda body: call("tool0") if len(body["tools"]) > 3 else Reply("Hello there!")
    cases = lab.Suite([{"prompt": f"Hello {n}", "tags": {"size": n % 2}} for n in range(8)], harbour_tools(10))
    setups = [lab.Setup("model", tools=["tool0", "tool1"]), lab.Setup("model", tools=harbour_tools(30))]
    for trials in (lab.run(setups, cases, 1, host=server.url), lab.run(setups, cases, 1, offline=True), lab.load()):
        [effect] = lab.compare(trials, "2 tools").itertuples()
        assert (effect.setup, effect.difference, effect.n) == ("30 tools", -1, 8)
        assert sorted(trials.tag_size) == [0] * 8 + [1] * 8
    assert {len(body["tools"]) for body in server.generations} == {2, 30}


def test_two_descriptions_of_the_same_tools_are_two_setups(server):
    setups = [lab.Setup("model", tools=harbour_tools(2, words)) for words in ("Short.", "At length.")]
    assert lab.run(setups, lab.suite().where(id="hello"), 1, host=server.url).setup.nunique() == 2
    with pytest.raises(lab.LabError, match="no tool 'tide'"):
        lab.run(lab.Setup("model", tools=["tide"]), "classic", 1, host=server.url)

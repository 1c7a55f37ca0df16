import gc
import gzip
import json
import lzma
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call, ideal, in_turn
from toolcall_lab.trials.store import Store

ROOT = Path(__file__).parents[2]


@pytest.fixture
def file(server):
    lab.run("model", "classic", 1, host=server.url)
    [written] = Path("data/runs").iterdir()
    return written


def test_stores_merge_by_copying_and_count_each_trial_once(file):
    shutil.copy(file, file.with_name("copy.jsonl"))
    file.with_name("packed.jsonl.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert len(lab.load()) == 4
    file.unlink()
    file.with_name("copy.jsonl").unlink()
    assert len(lab.load()) == 4


def test_line_endings_and_a_byte_order_mark_change_nothing(file):
    clean = lab.load()
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert lab.load().equals(clean)


def test_a_damaged_line_is_named_and_the_rest_is_kept(file):
    file.write_text("{torn\n" + file.read_text())
    with pytest.warns(UserWarning, match=f"line 1 of .*{file.name}"):
        assert len(lab.load()) == 4


@pytest.mark.parametrize(("line", "message"), [({"format": 99}, "Upgrade"), ({"prompt": "hi"}, "not a trial")])
def test_a_foreign_line_is_refused(file, line, message):
    file.with_name("other.jsonl").write_text(json.dumps(line) + "\n")
    with pytest.raises(lab.LabError, match=message):
        lab.load()


def test_one_label_over_two_experiments_is_not_pooled(server):
    for temperature in (0, 1):
        lab.run(lab.Setup("model", options={"temperature": temperature}, label="mine"), repeats=1, host=server.url)
    assert lab.load().groupby("setup").size().tolist() == [4, 4]


def test_one_case_id_over_two_prompts_is_not_pooled(server):
    for prompt in ("Hello", "Goodbye"):
        lab.run("model", lab.Suite([{"prompt": prompt}]), 1, host=server.url)
    assert lab.load().case.nunique() == 2


def test_suites_that_share_a_case_id_are_not_pooled(server):
    for name, prompt in [("first", "Hello"), ("second", "Goodbye")]:
        lab.run("model", lab.Suite([{"id": "hello", "prompt": prompt}], name=name), 1, host=server.url)
    lab.run("model", "classic", 1, host=server.url)
    trials = lab.load()
    assert trials.case.is_unique and lab.classic_scores(trials[trials.suite == "classic"]).total[0] == 4


@pytest.mark.parametrize(("name", "compress"), [("all.jsonl.gz", gzip.compress), ("all.jsonl.xz", lzma.compress)])
def test_an_archive_is_read_whole_and_a_half_copied_one_is_named(file, name, compress):
    plain = lab.load()
    packed = compress(file.read_bytes())
    file.unlink()
    file.with_name(name).write_bytes(packed)
    assert lab.load().equals(plain)
    file.with_name(name).write_bytes(packed[:300])
    with pytest.raises(lab.LabError, match=name):
        lab.load()


@pytest.mark.parametrize("number", [0, 2])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((f'"{name}":', '"renamed":') for name in ("format", "case", "steps", "model", "max_steps", "request")),
        ('"tools":[', '"tools":[5,'),
        ('"started":"', '"started":"about '),
        ('"repeat":0', '"repeat":null'),
        ('"format":2', '"format":"2"'),
        ('"repeat":0', '"repeat":' + "[" * 5000),
    ],
    ids=lambda text: text[:16],
)
def test_one_bad_record_is_set_aside_and_run_again(file, server, number, old, new):
    lines = file.read_text().splitlines()
    lines[number] = lines[number].replace(old, new, 1)
    file.write_text(damaged := "\n".join(lines) + "\n")
    with pytest.warns(UserWarning, match=f"line {number + 1} of .*{file.name}"):
        assert len(lab.load()) == 3
        assert lab.run("model", "classic", 1, host=server.url).passed.all()
    assert file.read_text() == damaged


def test_a_file_that_cannot_be_opened_is_named(file):
    file.with_name("gone.jsonl").symlink_to("nowhere")
    with pytest.warns(UserWarning, match="gone.jsonl"):
        assert len(lab.load()) == 4


def test_a_stored_case_with_a_wrong_pattern_opens_unscored_and_is_reused_once_mended(server):
    cases = [{"prompt": "foobar", "expect_calls": [{"name": "foobar", "arguments": {"input": {"any_of": [30]}}}]}]
    suite = lab.Suite([*cases, {"prompt": "Hello"}], lab.suite().tools.values())
    lab.run("model", suite, 1, host=server.url)
    [file] = Path("data/runs").iterdir()
    file.write_text(file.read_text().replace('"any_of":[30]', '"any_of":5'))
    with pytest.warns(UserWarning, match="any_of.*unscored"):
        trials = lab.load()
    assert trials.passed.isna().tolist() == trials.error.notna().tolist() == [True, False]
    assert trials.trial[0].steps and lab.run("model", suite, 1, offline=True).passed.all()


def test_a_tool_that_changes_directory_does_not_move_the_store(server, tmp_path):
    def wander() -> str:
        """Goes elsewhere."""
        os.makedirs("below")
        os.chdir("below")
        return "done"

    server.script = lambda body: Reply("Done.") if len(body["messages"]) > 1 else call("wander")
    lab.run("model", lab.Suite([{"prompt": "Go", "expect_calls": [{"name": "wander"}]}], [wander]), 3, host=server.url)
    assert len(lab.load(tmp_path / "data/runs")) == 3 and not list((tmp_path / "below").rglob("*.jsonl"))


@pytest.mark.parametrize("model", ["model", "openai:model", lambda messages: "Hello \ud83d"])
def test_half_a_character_in_a_case_or_a_reply_is_stored_and_resumed(server, model):
    suite = lab.Suite([{"id": "half", "prompt": "Hello \ud83d"}])
    first = lab.run(model, suite, 1, host=server.url)
    assert first.passed.all() and lab.load().trial[0].key == first.trial[0].key
    assert lab.load().answer[0].encode() == first.answer[0].encode()


@pytest.mark.parametrize("has_locks", [True, False])
def test_two_runs_share_the_work(server, monkeypatch, has_locks):
    def no_locks(path):
        raise OSError("Operation not supported")

    if not has_locks:  # as on two machines with one Drive
        monkeypatch.setattr("toolcall_lab.trials.store.FileLock", no_locks)
    both = threading.Barrier(2, timeout=60)

    def answer(body):
        if len(server.generations) <= 2:
            both.wait()
        time.sleep(0.01)
        return ideal(body)

    server.script, hello = answer, lab.suite().where(id="hello")
    with ThreadPoolExecutor() as pool:
        tables = list(pool.map(lambda _: lab.run("model", hello, 80, host=server.url), range(2)))
    assert all(table.passed.sum() == 80 for table in tables) and len(list(Path("data/runs").iterdir())) == 2
    assert len(server.generations) == 80 if has_locks else len(server.generations) < 88
    assert (lab.load().setup == "model").sum() == 80


def test_a_claim_that_is_never_given_up_holds_a_run_only_until_the_timeout(server):
    hello = lab.suite().where(id="hello")
    key = lab.run("model", hello, 1, host=server.url, store="elsewhere").trial[0].key
    with Store().claim(key, 0) as is_free, ThreadPoolExecutor() as pool:
        assert is_free and pool.submit(lab.run, "model", hello, 2, host=server.url, timeout=1).result().passed.all()
    assert lab.load().repeat.tolist() == [1, 0]


def test_a_notebooks_store_is_the_default_unless_one_is_named(server, monkeypatch):
    monkeypatch.setattr(Store, "default", Store("notebook"))
    server.script = in_turn(Reply("One"), Reply("Two"))
    lab.run("model", lab.suite().where(id="hello"), 1, host=server.url)
    lab.run("model", lab.suite().where(id="hello"), 1, host=server.url, store="data/runs")
    assert [lab.load().answer[0], lab.load("notebook").answer[0], lab.load("data/runs").answer[0]] == [
        "One",
        "One",
        "Two",
    ]


def test_published_trials_are_real_small_and_only_winners_met_the_test_cases():
    published = ROOT / "data/published"
    assert sum(file.stat().st_size for file in published.rglob("*.jsonl*")) < 20e6
    trials = list(Store(published))
    assert trials
    for trial in trials:
        assert trial.setup.model.startswith(("hf:HuggingFaceTB/SmolLM", "hf:ibm-granite/")) and trial.stack.tensor_types
        assert not trial.error
    sealed = {case.input_digest for case in lab.suite("agents:test")}
    tested = [trial for trial in trials if trial.case.split == "test"]
    everyday = {each.stack.digest: each.stack for each in tested if each.case.input_digest not in sealed}
    names = sorted(stack.wording for stack in everyday.values())
    assert names == ["always-call", "answer-or-ask", "call-or-refuse", "fixed", "relevant-only"]


@pytest.mark.parametrize("parameters", [5, {"properties": 5}])
def test_a_stored_tool_with_no_schema_is_set_aside(file, parameters):
    first, *others = map(json.loads, file.read_text().splitlines())
    first["case"]["tools"] = [{"type": "function", "function": {"name": "foobar", "parameters": parameters}}]
    file.write_text("".join(json.dumps(each) + "\n" for each in [first, *others]))
    with pytest.warns(UserWarning, match="parameters are no schema"):
        assert len(lab.load()) == 3


def test_parts_that_python_takes_for_equal_are_read_as_they_were_written(file):
    trial = json.loads(file.read_text().splitlines()[0])
    given = [{"a": 1, "b": 0}, {"a": 1.0, "b": 0}, {"a": True, "b": 0}, {"b": 0, "a": 1}, {"a": "\ud800"}]
    with file.open("w") as lines:
        for repeat, arguments in enumerate(given):
            step = {"request": {"options": arguments}, "calls": [{"name": "f", "arguments": arguments}]}
            print(json.dumps({**trial, "repeat": repeat, "steps": [{**step, "earlier": [step]}]}), file=lines)
    steps = [trial.steps[0] for trial in Store()]
    for read in (steps, [step.earlier[0] for step in steps]):
        assert repr([step.calls[0].arguments for step in read]) == repr(given)
        assert repr([step.request["options"] for step in read]) == repr(given)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("damage", "flaw"),
    [({"calls": [{}]}, "steps.0.calls.0.name: Field"), ({"earlier": [{}]}, "steps.0.earlier.0.request: Field")],
)
def test_damage_within_a_step_is_named_by_its_whole_path(file, damage, flaw):
    trial = json.loads(file.read_text().splitlines()[0])
    trial["steps"][0].update(damage)
    file.write_text(json.dumps(trial) + "\n")
    with pytest.warns(UserWarning, match=flaw):
        assert not list(Store())

import gzip
import json
import shutil
from pathlib import Path

import pytest

import toolcall_lab as lab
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


def test_a_half_copied_archive_is_named(file):
    file.with_name("half.jsonl.gz").write_bytes(gzip.compress(file.read_bytes())[:300])
    with pytest.raises(lab.LabError, match=r"half\.jsonl\.gz"):
        lab.load()


def test_published_trials_are_real_small_and_only_one_winner_met_the_test_cases():
    published = ROOT / "data/published"
    assert sum(file.stat().st_size for file in published.rglob("*.jsonl*")) < 20e6
    trials = list(Store(published))
    assert trials
    for trial in trials:
        assert trial.setup.model.startswith("hf:HuggingFaceTB/SmolLM2") and trial.stack.tensor_types
        assert not trial.error
    tested = {(trial.stack.wording, trial.stack.digest) for trial in trials if trial.case.split == "test"}
    assert sorted(name for name, _ in tested) == ["always-call", "call-or-refuse", "fixed", "relevant-only"]

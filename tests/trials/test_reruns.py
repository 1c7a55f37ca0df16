"""A trial that ran twice is two records; a record that was copied is one."""

import json
import shutil
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import Store


def suite(*prompts):
    return lab.Suite([{"id": f"case{n}-{prompt}", "prompt": prompt} for n, prompt in enumerate(prompts)])


def outcomes(server, cases, **choice):
    return Runner(RunSettings(Store("store"), server.url, **choice)).run("sample", "model", cases, quiet=True)


def run_on_day(server, day, cases, store):
    server.script = lambda body: Reply(f"Day {day}")
    lab.run("model", cases, 1, host=server.url, store=store)
    file = max(Path(store).glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    dated = [line | {"started": f"2020-01-{day:02}T00:00:00.{n:03}+00:00"} for n, line in enumerate(lines)]
    file.write_text("".join(json.dumps(line) + "\n" for line in dated))


def test_a_fresh_run_reuses_nothing_and_outcomes_say_what_was_reused(server):
    def reused(*prompts, **choice):
        return [outcome.reused for outcome in outcomes(server, suite(*prompts), **choice)]

    assert reused("a") == [False]
    assert reused("a", "b") == [True, False]
    assert reused("a", "b", "b", fresh=True) == [False] * 3
    assert len(server.generations) == 4  # two cases that are the same are still one trial
    assert lab.load("store").setup.value_counts().to_dict() == {"model": 2, "model (run 2)": 2}
    assert outcomes(server, suite("a"), offline=True)[0].reused
    with pytest.raises(lab.LabError, match="Choose one"):
        outcomes(server, suite("a"), fresh=True, offline=True)


def test_an_outage_in_a_fresh_run_is_not_filled_from_the_store(server):
    outcomes(server, suite("a"))
    server.script = lambda body: Reply("down", status=500)
    [outcome] = outcomes(server, suite("a"), fresh=True)
    assert outcome.error and not outcome.reused
    assert lab.load("store").error.notna().tolist() == [False, True]
    assert outcomes(server, suite("a"))[0].reused


def test_weeks_stay_apart_copies_count_once_and_resuming_takes_the_newest(server):
    run_on_day(server, 1, suite("a", "b"), "first")
    run_on_day(server, 2, suite("a", "b", "c"), "first")  # resumed
    run_on_day(server, 8, suite("new", "b"), "second")
    run_on_day(server, 15, suite("a", "b"), "third")
    shutil.copytree("second", "first/copied")
    for stores in (["first", "second", "third"], ["third", "second", "first"]):
        trials = lab.load(stores)
        assert trials.groupby("setup").answer.agg(sorted).to_dict() == {
            "model": ["Day 1", "Day 1", "Day 2"],
            "model (run 2)": ["Day 8"] * 2,
            "model (run 3)": ["Day 15"] * 2,
        }
        for place in ({"host": server.url}, {"offline": True}):
            resumed = lab.run("model", suite("a", "b", "c"), 1, store=stores, **place)
            assert resumed.answer.tolist() == ["Day 15", "Day 15", "Day 2"]
    assert sorted(lab.compare(trials, "model").n) == [1, 2]

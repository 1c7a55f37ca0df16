"""Programs and stores of every release keep working. The specimens were made by that release, and never change."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import toolcall_lab as lab
from promises import recording
from toolcall_lab.trials.store import Store

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize("release", sorted(HERE.glob("release-*")), ids=lambda path: path.name)


def promised(release):
    return json.loads((release / "surface.json").read_text())


def assert_takes_the_same_calls(old, new, name):
    def positional(parameters):
        return [each for each in parameters if "POSITIONAL" in each[1]]

    assert all(each in new for each in old), name
    assert positional(new)[: len(positional(old))] == positional(old), name
    assert all(each[2] != "required" or each[1].startswith("VAR") for each in new if each not in old), name


@each_release
def test_names_and_arguments_stay(release):
    old, new = promised(release), recording.surface()
    assert old["constants"].items() <= new["constants"].items()
    for name, parameters in old["functions"].items():
        assert_takes_the_same_calls(parameters, new["functions"][name], name)
    for name, members in old["classes"].items():
        assert set(members["attributes"]) <= set(new["classes"][name]["attributes"]), name
        for method, parameters in members["methods"].items():
            assert_takes_the_same_calls(parameters, new["classes"][name]["methods"][method], f"{name}.{method}")


@each_release
def test_flags_and_notebook_parameters_stay(release):
    old, new = promised(release), recording.surface()
    for part in ("commands", "notebooks"):
        for name, settings in old[part].items():
            for key, was in settings.items():
                optional = was | {"required": False} if part == "commands" else was  # no program breaks on that
                assert new[part][name].get(key) in (was, optional), (name, key)
    for name, flags in old["commands"].items():
        assert not [flag for flag, now in new["commands"][name].items() if now["required"] and flag not in flags]


@each_release
def test_templates_and_wordings_keep_their_bytes(release):
    old, new = promised(release), recording.surface()
    for part in ("templates", "wordings"):
        assert old[part].items() <= new[part].items()


@pytest.mark.parametrize("file", sorted(HERE.rglob("*.jsonl*")), ids=lambda path: str(path.parent.relative_to(HERE)))
def test_a_store_opens_whole(file):
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as text:
        lines = list(map(json.loads, text))
    opened = [trial.model_dump(mode="json", exclude_unset=True) for trial in Store(file.parent)]
    for line, fields in zip(lines, opened, strict=True):
        if line.pop("format") == 1:
            assert fields.pop("run") == "trials"
        assert fields == line
    assert len(lab.load(file.parent)) + len(lab.load(file.parent, "probe")) == len(lines)


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*")), ids=lambda path: path.name)
def test_a_format_keeps_its_keys(folder):
    assert [trial.key for trial in Store(folder)] == (folder / "keys.txt").read_text().split()
    assert set(lab.load(folder).agent) == {"chat", "raw", "react"}


@each_release
def test_a_store_resumes_and_gives_the_same_columns(release, server):
    shutil.copytree(release / "scripted", "store")
    frames = recording.scripted_runs(server, "store")
    # Format 1 does not say which OpenAI-compatible server answered.
    assert {body["model"] for body in server.generations} == {"gpt"}
    assert all(frame.error.isna().all() for frame in frames)
    for name, columns in recording.columns(*frames[:2]).items():
        assert set(promised(release)["columns"][name]) <= set(columns), name


@pytest.mark.ollama
@each_release
def test_real_trials_resume_on_a_new_import(release, small):
    shutil.copytree(release / "real", "store")
    assert all(frame.error.isna().all() for frame in recording.real_runs("store"))
    assert [path.name for path in Path("store").iterdir()] == ["trials.jsonl.gz"]

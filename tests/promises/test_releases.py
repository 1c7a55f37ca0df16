"""The stores of every release open whole. The specimens were made by that release, and never change."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import toolcall_lab as lab
from promises import recording
from toolcall_lab.engines.ollama import OLLAMA_VERSION
from toolcall_lab.trials.store import Store

HERE = Path(__file__).parent
each_release = pytest.mark.parametrize("release", sorted(HERE.glob("release-*")), ids=lambda path: path.name)


@pytest.mark.parametrize("file", sorted(HERE.rglob("*.jsonl*")), ids=lambda path: str(path.parent.relative_to(HERE)))
def test_a_store_opens_whole(file):
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as text:
        lines = list(map(json.loads, text))
    opened = [trial.model_dump(mode="json", exclude_unset=True) for trial in Store(file.parent)]
    for line, fields in zip(lines, opened, strict=True):
        if line.pop("format") == 1:
            assert fields.pop("run") == "trials"
        assert fields == line
    kinds = {"sample", "probe"} & {trial.kind for trial in Store(file.parent)}
    assert sum(len(lab.load(file.parent, kind)) for kind in kinds) == len(lines)


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*")), ids=lambda path: path.name)
def test_a_format_keeps_its_keys(folder):
    assert [trial.key for trial in Store(folder)] == (folder / "keys.txt").read_text().split()
    assert set(lab.load(folder).agent) == {"chat", "raw", "react"}


@each_release
def test_a_store_resumes(release, server):
    shutil.copytree(release / "scripted", "store")
    frames = recording.scripted_runs(server, "store")
    # Format 1 does not say which OpenAI-compatible server answered.
    assert {body["model"] for body in server.generations} == {"gpt"}
    assert all(frame.error.isna().all() for frame in frames)


@pytest.mark.ollama
@each_release
def test_real_trials_resume_on_a_new_import(release, small):
    if small.server.version != OLLAMA_VERSION:
        pytest.skip("trials are resumed only on the version of Ollama that made them")
    shutil.copytree(release / "real", "store")
    assert all(frame.error.isna().all() for frame in recording.real_runs("store"))
    assert [path.name for path in Path("store").iterdir()] == ["trials.jsonl.gz"]

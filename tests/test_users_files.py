"""No command loses a file that the kit did not write, or that has been edited since."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pandas as pd
import pytest

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab import colab, output_files
from toolcall_lab.analysis.export import check_saving
from toolcall_lab.backends.ollama_backend import OllamaBackend
from toolcall_lab.cli import main

ROOT = Path(__file__).parent.parent
TIDE = {"name": "tide", "parameters": {"type": "object", "properties": {}}}
CALLS = [{"prompt": f"Tide {n}?", "expect_calls": [{"name": "tide"}]} for n in range(2)]
SUITE = lab.Suite([*CALLS, {"prompt": "Hi"}, {"prompt": "Bye"}], [TIDE])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def plant(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")


@pytest.fixture
def export_guard(server):
    return lambda **factors: lab.export_guard(lab.Setup("model", **factors), "out", host=server.url)


@pytest.fixture
def fix(server):
    """A model that always calls, except under the one wording that sets the temperature to 0."""

    def script(body):
        if body["options"].get("temperature") != 0 or body["messages"][-1]["content"].startswith("Tide"):
            return Reply(calls=[("tide", {})], top={"<": 0})
        return Reply("Hello.", top={"Hello": 0})

    server.script = script
    return lambda **more: lab.fix("model", SUITE, host=server.url, **{"out": "out", "guard": False} | more)


@pytest.fixture
def private_weights(monkeypatch):
    plant("blob")
    monkeypatch.setattr(OllamaBackend, "private_weights", lambda backend: os.path.abspath("blob"))


def test_a_second_guard_leaves_the_users_modelfile_and_weights(export_guard):
    export_guard()
    plant("out/Modelfile", "out/weights.gguf")
    before = contents("out")
    export_guard()
    assert contents("out") == before


@pytest.mark.parametrize("name", ["guard.json", "card.md"])
def test_an_edit_stops_a_second_guard_and_a_fix(server, export_guard, fix, name):
    export_guard()
    with Path("out", name).open("a") as file:
        file.write("\n")
    before = contents("out")
    for write in (export_guard, lambda: fix(guard=True)):
        with pytest.raises(lab.LabError, match=f"{name} has been edited"):
            write()
    assert contents("out") == before and not server.generations


def test_the_link_to_the_weights_never_replaces_real_ones(server, export_guard, fix, private_weights):
    export_guard()
    export_guard()
    assert Path("out/weights.gguf").is_symlink()
    Path("out/weights.gguf").unlink()
    plant("out/weights.gguf")
    for write in (export_guard, fix):
        with pytest.raises(lab.LabError, match=r"weights\.gguf has been edited"):
            write()
    assert not Path("out/weights.gguf").is_symlink() and not server.generations


def test_a_fix_removes_only_the_kits_unedited_files_that_it_does_not_need(export_guard, fix):
    export_guard(template="chatml")
    plant("out/guard.json", "out/weights.gguf")
    assert "guard.Modelfile" in contents("out") and fix().found
    after = contents("out")
    assert after["guard.json"] == after["weights.gguf"] == b"mine"
    assert "Modelfile" in after and "guard.Modelfile" not in after


@pytest.mark.parametrize("holds_guard", [False, True])
def test_an_offline_fix_keeps_what_it_cannot_rebuild_and_names_no_missing_file(export_guard, fix, holds_guard):
    fix()
    if holds_guard:
        export_guard()
    before = contents("out")
    with pytest.warns(UserWarning, match="out is left as it is"):
        result = fix(offline=True)
    assert contents("out") == before
    assert result.found and "ollama create" not in result.card and "without `offline`" in result.card
    assert fix(offline=True, out="new").card == Path("new/card.md").read_text()


def test_a_folder_with_no_manifest_is_written_only_once_what_differs_is_moved(export_guard):
    export_guard()
    Path("out", output_files.MANIFEST).unlink()
    plant("out/guard.json")
    before = contents("out")
    with pytest.raises(lab.LabError, match=r"^out/guard\.json exists.*\nNothing was overwritten"):
        export_guard()
    assert contents("out") == before
    Path("out/guard.json").rename("out/mine.json")
    export_guard()
    assert not output_files.is_users(Path("out/card.md"))


def test_moving_the_store_to_drive_keeps_both_files_of_one_name(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", MagicMock())
    monkeypatch.setattr(colab, "SECRETS", [])
    monkeypatch.setattr(colab, "connect", MagicMock())
    store, drive = tmp_path / "clone/data/runs", tmp_path / "drive/MyDrive/toolcall-lab/runs"
    for folder, text in [(store, "new"), (drive, "mine")]:
        folder.mkdir(parents=True)
        (folder / "reproduction.md").write_text(text)
    monkeypatch.chdir(tmp_path / "clone")
    colab.set_up(store_on_drive=True)
    assert contents(drive) == {"reproduction.md": b"mine", "reproduction-2.md": b"new"}


def test_a_table_is_saved_whole_or_not_at_all():
    lab.save(pd.DataFrame({"a": [1]}), "table", "out")
    lab.save(pd.DataFrame({"a": [2]}), "table", "out")
    assert Path("out/table.csv").read_text() == "a\n2\n"
    plant("out/table.tex")
    before = contents("out")
    with pytest.raises(lab.LabError, match=r"table\.tex has been edited"):
        lab.save(pd.DataFrame({"a": [3]}), "table", "out")
    with pytest.raises(lab.LabError, match=r"table\.tex has been edited"):
        check_saving(["other", "table"], "out")
    assert contents("out") == before


def test_a_repair_does_not_replace_the_users_template(capsys):
    source = "Use <tool_call>.{{ tools | tojson }}{% for message in messages %}{{ message.content }}{% endfor %}"
    Path("old.jinja").write_text(source)
    assert main(["lint", "old.jinja", "--repair", "old.jinja"]) == 2
    assert "old.jinja exists" in capsys.readouterr().err and Path("old.jinja").read_text() == source


def test_a_reproduction_never_replaces_the_users_notes(server, capsys):
    server.script = lambda body: Reply("High.") if body["options"]["repeat_penalty"] > 1 else call("tide")
    Path("tools.json").write_text(json.dumps([TIDE]))
    plant("notes.md", "store/reproduction.md")
    command = ["diagnose", "--model", "model", "--host", server.url, "--tools", "tools.json", "--store", "store"]
    command += ["--say", "Tide?", "--expect", "tide"]
    assert main([*command, "--reproduction", "notes.md"]) == 2
    assert "notes.md exists" in capsys.readouterr().err and not server.generations
    assert main(command) == 0
    assert "/api/chat" in Path("store/reproduction-2.md").read_text()
    assert Path("notes.md").read_text() == Path("store/reproduction.md").read_text() == "mine"


def test_the_committed_figures_are_in_their_manifest_so_they_can_be_redrawn():
    figures = list((ROOT / "figures").glob("[0-9]*"))
    assert figures and not [path.name for path in figures if output_files.is_users(path)]


def test_run_refuses_an_output_folder_before_any_trial(server):
    plant("out/scores.csv")
    assert main(["run", "--model", "model", "--host", server.url, "--output", "out"]) == 2
    assert not server.generations and contents("out") == {"scores.csv": b"mine"}

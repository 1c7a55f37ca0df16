import json
import sys
from pathlib import Path

import nbformat
import pytest

import toolcall_lab as lab
from toolcall_lab.cli import main

CODE = """
import sys
from pathlib import Path
from IPython.display import display

with open("ran.txt", "a") as log:
    print(word, file=log)
if word == "partial":
    display("some errors", metadata={"toolcall_lab_incomplete": True})
if word == "quit":
    sys.exit(0)
assert word != "bad", "planted"
"""


def grid(text, declared='word: str = ""', code=CODE):
    parameters = nbformat.v4.new_code_cell(declared, metadata={"tags": ["parameters"]})
    cells = [parameters, nbformat.v4.new_code_cell(code), nbformat.v4.new_code_cell("word")]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), "tiny.ipynb")
    Path("grid.yaml").write_text(f"jobs:\n- notebook: tiny.ipynb\n  {text}")
    return "grid.yaml"


def test_a_batch_survives_a_failure_and_resumes():
    report = lab.run_batch(grid("grid: {word: [bad, good, partial, quit]}"), "out")
    assert [job["status"] for job in report] == ["failed", "done", "incomplete", "failed"]
    assert "planted" in report[0]["problem"]
    assert json.loads(Path("out/status.json").read_text()) == report
    assert len(list(Path("out").glob("*.ipynb"))) == 4
    report = lab.run_batch(grid("grid: {word: [good, partial]}"), "out")
    assert [job["status"] for job in report] == ["already done", "incomplete"]
    assert Path("ran.txt").read_text().split() == ["bad", "good", "partial", "quit", "partial"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parameters: {wrod: a}", "Did you mean 'word'"),
        ("grid: {word: [fine, no]}", "needs quotes"),
        ("grid: {word: []}", "no values"),
        ("paramters: {}", "paramters"),
        (f"grid: {{word: [{'a, ' * 1001}]}}", "limit"),
    ],
    ids=["unknown", "yaml boolean", "empty", "misspelt key", "huge"],
)
def test_a_bad_grid_is_refused_before_any_job(text, message):
    with pytest.raises(lab.LabError, match=message):
        lab.run_batch(grid(text))
    assert not Path("ran.txt").exists()


@pytest.mark.parametrize(
    "host", ["https://me:{}@127.0.0.1:1", "http://127.0.0.1:1/v1?key={}", "127.0.0.1:1/{}/v1", "http://me:{}@[bad"]
)
def test_a_key_in_the_host_reaches_the_notebook_but_no_file_or_log(host, capsys):
    key = "k9" + lab.records.digest(host)[:20]
    host = host.format(key)
    code = "assert len(host) == size\nprint(host)\nraise ValueError(host)"
    report = lab.run_batch(
        grid(f"parameters: {{host: '{host}', size: {len(host)}}}", "host = ''\nsize = 0", code), "out"
    )
    assert report[0]["problem"].startswith("ValueError")
    assert "[hidden]" in nbformat.read(next(Path("out").glob("*.ipynb")), 4).metadata.papermill.parameters.host
    assert key not in str([report, capsys.readouterr(), *(file.read_text() for file in Path("out").iterdir())])


def test_an_edited_notebook_or_a_foreign_status_stops_a_batch_before_any_job():
    file = grid("parameters: {word: good}")
    lab.run_batch(file, "out")
    [executed] = Path("out").glob("*.ipynb")
    executed.write_text("my notes")
    assert lab.run_batch(file, "out")[0]["status"] == "already done"
    with pytest.raises(lab.LabError, match=f"{executed.name} has been edited"):
        lab.run_batch(file, "out", again=True)
    Path("status.json").write_text("mine")
    with pytest.raises(lab.LabError, match=r"status\.json exists"):
        lab.run_batch(file, ".")
    assert executed.read_text() == "my notes" and Path("status.json").read_text() == "mine"
    assert Path("ran.txt").read_text().split() == ["good"]


def test_without_papermill_a_batch_names_the_extra_to_install(monkeypatch, capsys):
    file = grid("parameters: {word: good}")
    monkeypatch.setitem(sys.modules, "papermill", None)
    monkeypatch.delitem(sys.modules, "papermill.iorw", raising=False)
    assert main(["batch", file]) == 2
    assert 'pip install "toolcall-lab[notebooks]"' in capsys.readouterr().err and not Path("data").exists()

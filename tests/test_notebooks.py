"""Every notebook through papermill: on published trials, on the small model, and under the blog's names."""

import re
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest

import toolcall_lab as lab
from conftest import small_model_on
from tiny_model import tiny
from toolcall_lab import output_files
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.batch import read_jobs
from toolcall_lab.engines.ollama import PrivateOllama, install_ollama
from toolcall_lab.engines.weights.names import short_name, split_name
from toolcall_lab.errors import INCOMPLETE

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted((ROOT / "notebooks").glob("0[1-9]-*.ipynb"))
each_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)


def execute(notebook, tmp_path, **parameters):
    parameters |= {"store": str(tmp_path / "store"), "output": str(tmp_path / "output")}
    executed = papermill.execute_notebook(notebook, tmp_path / "out.ipynb", parameters, cwd=ROOT, progress_bar=False)
    assert INCOMPLETE not in str(executed)
    trials = lab.load(tmp_path / "store")
    assert trials.error.isna().all()
    assert_figures_show_their_tables(tmp_path / "output")
    return trials


def assert_figures_show_their_tables(folder):
    """Every setup in a table has its row in the figure of that name, with its n."""
    tables = {path: pd.read_csv(path) for path in folder.glob("*.csv")}
    assert any(len(table) for table in tables.values())
    for path, table in tables.items():
        if (figure := path.with_suffix(".svg")).exists():
            # Matplotlib keeps each line of text as a comment beside its outline.
            shown = "".join(re.findall(r"<!-- (.*?) -->", figure.read_text())).replace(" ", "")
            sizes = table["trials" if "trials" in table else "n"]
            parts = table.setup
            if "arm" in table:  # an experiment's figure names the model and the change apart
                parts = [*table.model, *table.get("change", table.arm).fillna(table.arm)]
            assert all(part.replace(" ", "") in shown for part in parts), path.name
            assert all(f"n={n}" in shown for n in sizes), path.name


def test_published_trials_alone_give_the_committed_tables(monkeypatch):
    for folder in ("notebooks", "data/published", "data/reference", "data/batches", "data/experiments"):
        shutil.copytree(ROOT / folder, folder)
    Path("file").touch()
    monkeypatch.setenv("TOOLCALL_LAB_CACHE", "file/no server can start here")
    monkeypatch.setenv("HF_HOME", "nothing has been downloaded")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    guard = Path("figures/local/cpu/fix/guard.json")  # as notebook 06 leaves it when it has a server
    output_files.write_file(guard, "an earlier fix")
    assert {job["problem"] for job in lab.run_batch("data/batches/figures.yaml")} == {""}
    assert guard.read_text() == "an earlier fix"
    committed, redrawn = (
        {path.name: path for path in folder.glob("*.*")} for folder in (ROOT / "figures", Path("figures"))
    )
    assert committed.keys() <= redrawn.keys()  # only those that the docs link are committed
    assert {path.suffix for path in redrawn.values()} >= {".png", ".svg", ".md", ".csv", ".tex"}
    assert_figures_show_their_tables(Path("figures"))
    for name in (name for name in committed if name.endswith((".md", ".csv", ".tex"))):
        assert committed[name].read_text() == redrawn[name].read_text(), name


@each_notebook
def test_the_committed_outputs_are_a_whole_cpu_run(notebook):
    code = [cell for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert re.match(r"# .+\n\n\*\*", nbformat.read(notebook, 4).cells[0].source)  # the title, and then the answer
    assert "Not shown by this run" not in str(code)
    assert "profile cpu" in code[2].outputs[0].text and INCOMPLETE not in str(code)


def test_the_start_page_links_to_every_notebook():
    [cell] = nbformat.read(ROOT / "notebooks/00-start.ipynb", 4).cells
    linked = {ROOT / "notebooks" / link for link in re.findall(r"\]\((.+?)\)", cell.source)}
    assert linked >= set(NOTEBOOKS)


def test_the_shipped_grids_are_valid():
    assert all(read_jobs(grid) for grid in (ROOT / "data/batches").glob("*.yaml"))


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """A server on which a tiny model of random weights answers to the blog's names and the small model's."""
    binary = install_ollama()
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.setenv("TOOLCALL_LAB_CACHE", str(tmp_path_factory.mktemp("stand-ins")))
        process = PrivateOllama(binary)
    folder = tiny(folder=tmp_path_factory.mktemp("weights") / "tiny", ascii_only=True, max_position_embeddings=8192)
    model = small_model_on(Server(process.url), f"hf:{folder}:gguf-f16")
    # Like the originals, it prints tools in the way that newer servers turn into Go structs.
    source = lab.template("llama3.1").source.replace("{{ json . }}", "{{ . }}").replace("$instruction", "$words")
    for name in pd.concat(map(pd.read_csv, (ROOT / "data/reference").glob("*.csv"))).model.unique():
        model.server.create(name.replace(" ", ""), **{"from": model.name}, template=source)
    chatml = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
    for level in ("q4_K_M", "f16"):
        name = f"toolcall-lab/{short_name(split_name(lab.SMALL_MODEL)[0])}:{level}"
        model.server.create(name, **{"from": model.name}, template=chatml)
    yield process.url
    process.stop()


@pytest.mark.ollama
@each_notebook
def test_the_smoke_profile_runs(notebook, request, tmp_path):
    # The others only multiply setups, and the small model would spend minutes on reading their prompts.
    is_real = notebook.name.startswith(("01", "05"))
    host = request.getfixturevalue("small").server.url if is_real else request.getfixturevalue("stand_ins")
    trials = execute(notebook, tmp_path, profile="smoke", host=host)
    assert trials.model.str.contains("135M").all() and all(trial.steps[0].prompt for trial in trials.trial)
    for path in (tmp_path / "output").glob("*-scores.csv"):  # each of these is a summary of what was stored
        scores = pd.read_csv(path)
        assert (scores.errors == 0).all() and (scores.trials > 0).all() and scores.pass_rate.between(0, 1).all()


@pytest.mark.ollama
def test_the_blog_profile_sweeps_its_eighteen_models(stand_ins, tmp_path):
    trials = execute(NOTEBOOKS[0], tmp_path, profile="blog", host=stand_ins, repeats=1, max_tokens=2)
    leaderboard = pd.read_csv(tmp_path / "output/01-leaderboard.csv")
    assert len(leaderboard) == 18 and leaderboard.total.notna().all()
    assert "mistral-nemo:12b" in set(leaderboard.setup) and "classic-part1" in set(trials.suite)


@pytest.mark.ollama
@pytest.mark.parametrize("notebook", NOTEBOOKS[1:5], ids=lambda path: path.stem)
def test_the_blog_profile_runs_on_repaired_originals(stand_ins, notebook, tmp_path):
    cases = ["weather-tool-1", "good-morning-1"]
    trials = execute(notebook, tmp_path, profile="blog", host=stand_ins, repeats=1, max_tokens=2, cases=cases)
    prompts = [trial.steps[0].prompt for trial in trials.trial]
    assert any("<|start_header_id|>" in prompt for prompt in prompts) and "<nil>" not in str(prompts)

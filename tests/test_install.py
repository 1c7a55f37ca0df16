"""The package away from its checkout: through the notebooks' Colab cell, from a wheel, and from git."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import nbformat
import pytest

from toolcall_lab.files import cache_folder

ROOT = Path(__file__).parent.parent
FIRST_CELLS = {nbformat.read(path, 4).cells[1].source for path in (ROOT / "notebooks").glob("0[1-9]-*.ipynb")}
FAKE_COLAB = """
import json, os, types
userdata = types.SimpleNamespace(get=lambda name: json.loads(os.environ["FAKE_SECRETS"])[name])
drive = types.SimpleNamespace(mount=lambda folder: os.makedirs(folder + "/MyDrive", exist_ok=True))
"""
AFTER_THE_CELL = """
import toolcall_lab as lab
assert os.environ["OPENAI_API_KEY"] == "sk-from-colab" and "site-packages" in lab.__file__
study = lab.Study("smoke")
assert study.run(study.setup(), lab.suite().where(id="hello"), 1).error.isna().all()
assert len(study.reference("blog-part2"))
"""


def test_every_notebook_has_one_first_code_cell_that_does_nothing_elsewhere(capsys):
    [cell] = FIRST_CELLS
    exec(cell, names := {})
    assert names["REPOSITORY"] == "" and not capsys.readouterr().out and not os.listdir()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("lib", "data/reference"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.ollama
def test_the_colab_cell_and_then_a_wheel_and_git_in_a_clean_environment(repository, small, server, tmp_path):
    venv.create("env", with_pip=True, symlinks=True)
    # As on Colab, pip finds much installed already. Here that is what the package declares, and nothing else.
    declared = ["-r", repository / "pyproject.toml", "--extra", "notebooks", "-c", ROOT / "requirements.lock"]
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", "--python", "env/bin/python", *declared], check=True)
    programs = tmp_path / "env/bin"
    (programs / "git").symlink_to(shutil.which("git"))  # all that is on PATH: no Ollama and no conda
    Path("stubs/google").mkdir(parents=True)
    Path("stubs/google/colab.py").write_text(FAKE_COLAB)
    Path("cache").mkdir()
    Path("cache/models").symlink_to(cache_folder() / "models")  # the weights are reused; Ollama is not
    secrets = {"OPENAI_API_KEY": "sk-from-colab", "TOOLCALL_LAB_REPOSITORY": repository.as_uri()}
    environment = os.environ | {
        "PATH": str(programs),
        "PYTHONPATH": str(tmp_path / "stubs"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    environment |= {"FAKE_SECRETS": json.dumps(secrets), "TOOLCALL_LAB_CACHE": str(tmp_path / "cache")}
    environment |= {"PIP_CONSTRAINT": str(ROOT / "requirements.lock"), "PYTHONDONTWRITEBYTECODE": ""}

    def run(*command, **more):
        done = subprocess.run(command, env=environment | more, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    [cell] = FIRST_CELLS
    again_on_drive = cell.replace("STORE_ON_DRIVE = False", "STORE_ON_DRIVE = True")
    output = run("python", "-c", "\n".join([cell, AFTER_THE_CELL, again_on_drive, again_on_drive]))
    assert "Ollama 0." in output and "kept on Drive" in output and "sk-from-colab" not in output
    assert list(Path("cache").glob("ollama-*/bin/ollama")) and list(Path("drive/MyDrive").rglob("*.jsonl"))

    shutil.rmtree("toolcall-lab")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "dist", repository], check=True)
    for source in (*Path("dist").iterdir(), f"git+{repository.as_uri()}"):
        run("pip", "install", "--no-deps", "--force-reinstall", source)
        options = ["--model", "model", "--wording", "smollm2-tuned", "--repeats", "1", "--host", server.url]
        assert json.loads(run("toolcall-lab", "run", *options, "--json"))["setups"][0]["score"] == 1

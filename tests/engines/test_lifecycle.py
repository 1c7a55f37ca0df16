"""Nothing that the kit started outlives it, however it ends."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

pytestmark = pytest.mark.ollama

LOAD_AND_WAIT = """
import pathlib, time
from toolcall_lab import SMALL_MODEL
from toolcall_lab.backends.ollama.obtaining import obtain
from toolcall_lab.backends.ollama.api import connect

model = obtain(connect(), SMALL_MODEL)
model.server.count_tokens(model.name, "Hi", {})
pathlib.Path("loaded").touch()
time.sleep(600)
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("through_papermill", "ending"), [(False, signal.SIGINT), (False, signal.SIGKILL), (True, signal.SIGTERM)]
)
def test_the_server_and_its_runner_end_with_the_kit(small, through_papermill, ending):
    # A shell makes its background jobs ignore SIGINT, and the tests may be one.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + LOAD_AND_WAIT
    command = [sys.executable, "-c", code]
    if through_papermill:
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), "in.ipynb")
        command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-k", "python3", "-l", "python"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as kit:
        try:
            wait_for(Path("loaded").exists)
            started = psutil.Process(kit.pid).children(recursive=True)
            assert sum(process.name() in ("ollama", "llama-server") for process in started) >= 2
            kit.send_signal(ending)
            wait_for(lambda: all(map(has_ended, started)))
        finally:
            kit.kill()
    assert small.server.show(small.name)  # another process's server is left alone

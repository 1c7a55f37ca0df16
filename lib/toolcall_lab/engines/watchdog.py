"""Runs a command until this process's standard input closes, then stops it and all its children, and removes
its scratch folder. The arguments are that folder and the command.

The kit holds the other end of that pipe. The system closes it however the kit ends, which covers
SIGKILL and a terminated papermill, where neither `finally` nor `atexit` runs.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading


def supervise(command: list[str]) -> None:
    """Runs the command until it ends, the input closes, or this process is asked to stop."""
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    finished = threading.Event()

    def finish_at_end_of_input() -> None:
        os.read(0, 1)
        finished.set()

    threading.Thread(target=finish_at_end_of_input, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    while child.poll() is None and not finished.wait(0.2):
        pass

    child.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(5)
    # A server that was killed leaves its model runner behind, in the same process group.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)


if __name__ == "__main__":
    scratch_folder, *command = sys.argv[1:]
    supervise(command)
    shutil.rmtree(scratch_folder, ignore_errors=True)

"""Runs any server privately: on a free loopback port, with a log of its own, and for no longer than the kit runs."""

import atexit
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import httpx

from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder

_WATCHDOG = Path(__file__).with_name("watchdog.py")


class PrivateServer:
    """A subclass builds the command that makes its program listen on `port`, and passes that to `start`."""

    title: str  # names the program in error messages
    health_path: str  # answers a GET once the server is ready
    start_seconds = 60

    def __init__(self, log_name: str) -> None:
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = cache_folder() / log_name
        # A server's files may be too large for a /tmp that is held in memory.
        self.scratch = tempfile.TemporaryDirectory(prefix="server-", dir=cache_folder())

    def start(self, command: list[str | Path], environment: Mapping[str, str]) -> None:
        """Runs the command under a watchdog that ends it when the kit ends, and waits until the server answers."""
        with self.log.open("w") as output:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-P", _WATCHDOG, self.scratch.name, *command],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # interrupting a notebook cell should not stop the server
            )
        atexit.register(self.stop)

        deadline = time.monotonic() + self.start_seconds
        while not self._answers():
            if not self.running or time.monotonic() > deadline:
                self.stop()
                raise LabError(f"{self.title} did not start. Its log is {self.log}.")
            time.sleep(0.05)

    @property
    def running(self) -> bool:
        return self._watchdog.poll() is None

    def stop(self) -> None:
        """Ends the server and every process that it started, and waits for that."""
        self._watchdog.terminate()
        self._watchdog.communicate()
        self.scratch.cleanup()

    def _answers(self) -> bool:
        try:
            return httpx.get(self.url + self.health_path, trust_env=False).is_success
        except httpx.TransportError:
            return False

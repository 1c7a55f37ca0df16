"""Any program can be run as a private server."""

import os
import sys
from pathlib import Path

import httpx
import pytest

import toolcall_lab as lab
from toolcall_lab.engines.process import PrivateServer


class FileServer(PrivateServer):
    title = "The file server"
    health_path = "/"


def test_a_server_answers_once_started_and_not_after_it_is_stopped():
    server = FileServer("files.log")
    server.start([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(server.port)], os.environ)
    try:
        assert server.running and httpx.get(server.url, trust_env=False).is_success
    finally:
        server.stop()
    assert not server.running
    with pytest.raises(httpx.ConnectError):
        httpx.get(server.url, trust_env=False)


def test_a_servers_files_are_removed_even_if_the_kit_is_killed():
    server = FileServer("files.log")
    server.start([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(server.port)], os.environ)
    Path(server.scratch.name, "prompt.bin").write_text("What the user asked")

    server._watchdog.communicate()  # closes its input, which is all that a killed kit does

    assert not Path(server.scratch.name).exists()


def test_a_server_that_fails_to_start_is_named_with_its_log():
    server = FileServer("failed.log")
    with pytest.raises(lab.LabError, match=r"The file server did not start.*failed\.log"):
        server.start([sys.executable, "-c", "raise SystemExit('no such option')"], os.environ)
    assert "no such option" in server.log.read_text()

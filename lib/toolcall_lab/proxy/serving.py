"""Open the proxy's port, and serve on it until the process is told to stop."""

import socket
from pathlib import Path

import httpx
import uvicorn

from toolcall_lab.backends.addresses import ollama_url, public_address, without_v1
from toolcall_lab.errors import LabError
from toolcall_lab.guard.settings import settings_of, stated_settings
from toolcall_lab.proxy.app import make_app
from toolcall_lab.proxy.recorder import Recorder
from toolcall_lab.records import Json
from toolcall_lab.redaction import hide_in_request_log

_BACKLOG = 512  # connections that may wait to be accepted
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class ProxyServer:
    """Making one opens the port, so that every mistake shows before the first request."""

    def __init__(
        self,
        host: str,
        port: int,
        listen: str = "127.0.0.1",
        record: Path | None = None,
        guard: str | Json | None = None,
    ) -> None:
        hide_in_request_log()
        settings = None
        if guard is not None:
            settings = stated_settings(guard)
            settings_of(settings)  # this raises for a wrong one
        server = ollama_url(host)
        if server.scheme not in ("http", "https"):
            raise LabError("--host takes an address that starts with http:// or https://.")
        if server.port == port and server.host in (listen, *_LOOPBACK_NAMES):
            raise LabError(f"The proxy would ask itself, since --host and --port both have the port {port}.")
        root = without_v1(server)  # the clients' paths begin with that
        self.server = public_address(str(root))
        self._socket = _listening_socket(listen, port)
        self.url = str(httpx.URL(scheme="http", host=listen, port=self._socket.getsockname()[1]))

        app = make_app(root, listen, Recorder(record) if record else None, settings)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,  # it would show each query, where a key may stand
            server_header=False,  # the server's own headers are passed on
            date_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)

    def serve(self) -> None:
        """Answer requests until a signal or `stop` ends that."""
        with self._socket:
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _listening_socket(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listening = socket.create_server((address, port), family=family, backlog=_BACKLOG)
    except (OSError, OverflowError) as error:
        raise LabError(f"Cannot listen on port {port} of {address}: {error}. Choose another --port.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a token could wait 40 ms for the next
    return listening

"""Ollama's HTTP API, with every failure sorted into an outage or a mistake in the request."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import httpx

from toolcall_lab.backends.http import TIMEOUT_SECONDS, NotFound, failure, retry_outages, tls
from toolcall_lab.backends.ollama.process import PrivateOllama
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json

OLDEST_VERSION = (0, 12, 11)  # the first to return log-probabilities, which reveal the unparsed text


def _check_status(response: httpx.Response) -> None:
    if response.is_success:
        return
    response.read()
    try:
        message = str(response.json()["error"])
    except (ValueError, KeyError, TypeError):
        message = response.text[:300]
    raise failure(response.status_code, message)


class Server:
    def __init__(self, url: str, *, private: bool = False) -> None:
        if "://" not in url:
            url = f"http://{url}" if re.search(r":\d+", url) else f"http://{url}:11434"
        self.private = private
        try:
            self._http = httpx.Client(base_url=url, trust_env=not private, verify=tls())
        except httpx.InvalidURL as error:
            raise LabError(f"The host is not a valid address: {error}") from None
        self.url = str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")

    @contextmanager
    def _open(self, method: str, path: str, timeout: float, **payload: Any) -> Iterator[httpx.Response]:
        try:
            limits = httpx.Timeout(timeout, connect=min(timeout, 10))
            with self._http.stream(method, path, timeout=limits, **payload) as response:
                _check_status(response)
                yield response
        except httpx.TransportError as error:
            raise Outage(f"{type(error).__name__}: {error}") from error
        except json.JSONDecodeError as error:
            raise Outage(f"The reply is not JSON: {error}") from error

    def call(self, method: str, path: str, timeout: float = TIMEOUT_SECONDS, **payload: Any) -> Json:
        with self._open(method, path, timeout, **payload) as response:
            return json.loads(response.read() or "{}")

    def stream(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS) -> Iterator[Json]:
        """The chunks of a streamed reply. The timeout covers all of it, not each read."""
        deadline = time.monotonic() + timeout
        with self._open("POST", path, timeout, json=body) as response:
            pending = b""
            # Not iter_lines, which also splits at Unicode line separators inside model text.
            for block in response.iter_bytes():
                *lines, pending = (pending + block).split(b"\n")
                yield from map(_chunk, filter(bytes.strip, lines))
                if time.monotonic() > deadline:
                    raise Outage(f"Timeout: no complete reply within {timeout:g} s")
            if pending.strip():
                yield _chunk(pending)

    @cached_property
    def version(self) -> str:
        try:
            version: str = self.call("GET", "/api/version", timeout=10)["version"]
        except (Outage, LabError, KeyError) as error:
            raise LabError(
                f"No Ollama server answers at {self.url} ({error}). "
                "Start it, or leave out --host and OLLAMA_HOST to get a private one."
            ) from None
        if (0, 0, 0) < version_numbers(version) < OLDEST_VERSION:  # a build from source says 0.0.0
            raise LabError(f"Ollama {version} cannot show prompts and raw replies. Upgrade to 0.12.11 or later.")
        return version

    @retry_outages
    def show(self, model: str, *, verbose: bool = False) -> Json | None:
        try:
            return self.call("POST", "/api/show", json={"model": model, "verbose": verbose})
        except NotFound:
            return None

    def create(self, model: str, **fields: Any) -> None:
        for _ in self.stream("/api/create", {"model": model, **fields}, timeout=4 * 3600):
            pass

    def delete(self, model: str) -> None:
        self.call("DELETE", "/api/delete", json={"model": model})

    def render(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS) -> str | None:
        """The prompt that the server builds for a request, without generating."""
        reply = self.call("POST", path, timeout, json={**body, "stream": False, "_debug_render_only": True})
        return reply["_debug_info"].get("rendered_template", "") if "_debug_info" in reply else None

    def count_tokens(self, model: str, text: str, options: Json) -> int:
        body = {"model": model, "prompt": text, "raw": True, "stream": False}
        reply = self.call("POST", "/api/generate", json={**body, "options": {**options, "num_predict": 1}})
        return reply["prompt_eval_count"]


def _chunk(line: bytes) -> Json:
    chunk = json.loads(line)
    if "error" in chunk:
        raise failure(chunk.get("status", 500), str(chunk["error"]))
    return chunk


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


_private: PrivateOllama | None = None


def private_server() -> Server:
    global _private
    if _private is None or not _private.running:
        _private = PrivateOllama()
    return Server(_private.url, private=True)


def connect(host: str | None = None) -> Server:
    """The server named by `host` or OLLAMA_HOST, or else this process's private one."""
    host = host or os.environ.get("OLLAMA_HOST")
    server = Server(host) if host else private_server()
    _ = server.version  # fails here, with the remedy, when nothing answers
    return server

"""Ollama's HTTP API, and which Ollama to use."""

import ipaddress
import os
import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import httpx

from toolcall_lab.backends.addresses import as_url
from toolcall_lab.backends.failures import NotFound, reading_reply
from toolcall_lab.backends.http import TIMEOUT_SECONDS, JsonClient, retry_outages
from toolcall_lab.backends.keys import key_header, named_key
from toolcall_lab.engines.ollama import PrivateOllama
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json

OLDEST_VERSION = (0, 12, 11)  # the first to return log-probabilities, which reveal the unparsed text
USUAL_HOST = "127.0.0.1:11434"


def address(host: str) -> httpx.URL:
    """As Ollama reads OLLAMA_HOST, where the scheme, the name and the port may each be left out."""
    scheme, _, rest = host.strip().strip("\"'").rpartition("://")
    place = re.split("[/?]", rest)[0]
    path = rest.removeprefix(place)
    with suppress(ValueError):
        place = f"[{ipaddress.IPv6Address(place)}]"
    url = as_url(f"{scheme or 'http'}://{re.sub(r'^(?=:|$)', '127.0.0.1', place)}{path}")
    if not scheme and not re.search(r":\d+$", place):
        url = url.copy_with(port=11434)
    return url.copy_with(host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(url.host, url.host))  # where it listens


class Server(JsonClient):
    is_ollama = True

    def __init__(self, host: str, *, private: bool = False) -> None:
        url = address(host)
        super().__init__(url, key_header(named_key(url)), trust_env=not private)
        self.private = private

    @cached_property
    def version(self) -> str:
        try:
            version: str = self.call("GET", "/api/version", timeout=10)["version"]
        except (Outage, LabError, KeyError) as error:
            raise LabError(
                f"No Ollama server answers at {self.shown} ({error}). "
                "Start it, or leave out --host and OLLAMA_HOST to get a private one."
            ) from None
        if (0, 0, 0) < version_numbers(version) < OLDEST_VERSION:  # a build from source says 0.0.0
            raise LabError(f"Ollama {version} cannot show prompts and raw replies. Upgrade to 0.12.11 or later.")
        return version

    def is_at_least(self, *version: int) -> bool:
        """A build from source says 0.0.0, and is taken to be new."""
        numbers = version_numbers(self.version)
        return numbers >= version or not any(numbers)

    @property
    def runs_llama_server(self) -> bool:
        return self.is_at_least(0, 30)

    def placement(self) -> list[str]:
        """A sentence for each loaded model. A GPU in the machine is no proof that this build can use it."""
        shares = {
            each["name"]: each.get("size_vram", 0) / each["size"] for each in self.call("GET", "/api/ps")["models"]
        }
        places = {name: f"the GPU ({share:.0%} of it)" if share else "the CPU" for name, share in shares.items()}
        return [f"{name} runs on {place}." for name, place in places.items()]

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

    @reading_reply()
    def render(self, path: str, body: Json, timeout: float = TIMEOUT_SECONDS) -> str | None:
        """The prompt that the server builds for a request, without generating."""
        reply = self.call("POST", path, timeout, json={**body, "stream": False, "_debug_render_only": True})
        return reply["_debug_info"].get("rendered_template", "") if "_debug_info" in reply else None

    @reading_reply()
    def count_tokens(self, model: str, text: str, options: Json) -> int:
        body = {"model": model, "prompt": text, "raw": True, "stream": False}
        reply = self.call("POST", "/api/generate", json={**body, "options": {**options, "num_predict": 1}})
        return reply["prompt_eval_count"]


def version_numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])


_private: dict[str, PrivateOllama] = {}  # by the type of KV cache, which is a setting of the whole server


def private_server(kv_cache: str = "") -> Server:
    if kv_cache not in _private or not _private[kv_cache].running:
        # The log is evidence, so no other process may write to it.
        log_name = f"ollama-{kv_cache}-{os.getpid()}.log" if kv_cache else "ollama.log"
        _private[kv_cache] = PrivateOllama(log_name=log_name, kv_cache=kv_cache)
    return Server(_private[kv_cache].url, private=True)


def confirm_kv_cache(kv_cache: str) -> None:
    """Once a model is loaded. Ollama falls back to f16, and says so only in its log."""
    log = _private[kv_cache].log
    used = re.findall(r"(?:KvCacheType:|\bK \()(\w*)", log.read_text(errors="replace"))
    if used and (used[-1] or "f16") != kv_cache:
        raise LabError(f"Ollama uses a KV cache of {used[-1] or 'f16'} for this model, not {kv_cache}. See {log}.")


def connect(host: str | None = None) -> Server:
    """The server named by `host` or OLLAMA_HOST, or else this process's private one."""
    host = host or os.environ.get("OLLAMA_HOST", "").strip()
    server = Server(host) if host else private_server()
    _ = server.version  # fails here, with the remedy, when nothing answers
    return server

"""Talks to Ollama's HTTP API, on a server that the user names or on a private one that the kit starts."""

import os
import re
from functools import cached_property
from typing import Any

from toolcall_lab.backends.addresses import ollama_url
from toolcall_lab.backends.failures import NotFound, reading_reply
from toolcall_lab.backends.http import JsonClient, retry_outages
from toolcall_lab.backends.keys import key_header, named_key
from toolcall_lab.engines.ollama import running_ollama
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json

OLDEST_VERSION = (0, 12, 11)  # the first to return log-probabilities, which reveal the unparsed text


class Server(JsonClient):
    """This is the client of one Ollama server. It is `private` if the kit started it."""

    is_ollama = True

    def __init__(self, host: str, *, private: bool = False) -> None:
        url = ollama_url(host)
        super().__init__(url, key_header(named_key(url)), trust_env=not private)
        self.private = private

    @cached_property
    def version(self) -> str:
        """This is the server's version. Asking for it raises if nothing answers, or if the server is too old."""
        try:
            version: str = self.call("GET", "/api/version", timeout=10)["version"]
        except (Outage, LabError, KeyError) as error:
            raise LabError(
                f"No Ollama server answers at {self.shown} ({error}). "
                "Start it, or leave out --host and OLLAMA_HOST to get a private one."
            ) from None
        if not _is_at_least(version, OLDEST_VERSION):
            raise LabError(f"Ollama {version} cannot show prompts and raw replies. Upgrade to 0.12.11 or later.")
        return version

    def is_at_least(self, *oldest: int) -> bool:
        return _is_at_least(self.version, oldest)

    @property
    def runs_llama_server(self) -> bool:
        """Says whether this Ollama runs its models in llama.cpp's server, which changes what its replies show."""
        return self.is_at_least(0, 30)

    def placement(self) -> list[str]:
        """Returns a sentence on where each loaded model runs. Not every build of Ollama can use the machine's GPU."""
        sentences = []
        for model in self.call("GET", "/api/ps")["models"]:
            share_on_gpu = model.get("size_vram", 0) / model["size"]
            place = f"the GPU ({share_on_gpu:.0%} of it)" if share_on_gpu else "the CPU"
            sentences.append(f"{model['name']} runs on {place}.")
        return sentences

    @retry_outages
    def show(self, model: str, *, verbose: bool = False) -> Json:
        """Returns the server's description of a model, which is empty if it has no such model."""
        try:
            return self.call("POST", "/api/show", json={"model": model, "verbose": verbose})
        except NotFound:
            return {}

    def create(self, model: str, **fields: Any) -> None:
        """Creates a model from these fields of /api/create, and waits until it is done."""
        for _ in self.stream("/api/create", {"model": model, **fields}, timeout=4 * 3600):
            pass

    def delete(self, model: str) -> None:
        self.call("DELETE", "/api/delete", json={"model": model})

    @reading_reply()
    def render(self, path: str, body: Json, timeout: float) -> str | None:
        """Returns the prompt that the server builds for a request, or None if it does not show that."""
        reply = self.call("POST", path, timeout, json=body | {"stream": False, "_debug_render_only": True})
        if "_debug_info" not in reply:
            return None
        return reply["_debug_info"].get("rendered_template", "")

    @reading_reply()
    def count_tokens(self, model: str, text: str, options: Json) -> int:
        """Returns the number of tokens in a text. Ollama tells that only of a prompt, so one token is generated."""
        body = {"model": model, "prompt": text, "raw": True, "stream": False, "options": options | {"num_predict": 1}}
        return self.call("POST", "/api/generate", json=body)["prompt_eval_count"]


def connect(host: str | None = None) -> Server:
    """Returns the server named by `host` or OLLAMA_HOST, or else this process's private one."""
    host = host or os.environ.get("OLLAMA_HOST", "").strip()
    server = Server(host) if host else private_server()
    _ = server.version  # fails here, with the remedy, when nothing answers
    return server


def private_server(kv_cache: str = "") -> Server:
    """Returns the client of this process's private server, which is started if it is not running."""
    return Server(running_ollama(kv_cache).url, private=True)


def _is_at_least(version: str, oldest: tuple[int, ...]) -> bool:
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:3])
    is_built_from_source = not any(numbers)  # such a build says 0.0.0, and is taken to be new
    return is_built_from_source or numbers >= oldest

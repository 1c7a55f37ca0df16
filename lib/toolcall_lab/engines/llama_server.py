"""Starts a private llama-server, which is llama.cpp's own server.

It runs one model, in several slots. A slot holds one conversation's KV cache: what the model keeps of the text that it
has read. All slots' next tokens are computed together, which costs far less than one after another.
"""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

from toolcall_lab.engines.llama_cpp_build import built_program
from toolcall_lab.engines.process import PrivateServer
from toolcall_lab.engines.processor import cpu_features, cpu_name
from toolcall_lab.errors import LabError

# The server takes any of its flags from the environment. Only these may come from there, since no trial records them.
_USERS_VARIABLES = {"LLAMA_ARG_THREADS", "LLAMA_ARG_N_GPU_LAYERS", "LLAMA_ARG_DEVICE"}
_DEVICE = re.compile(r"^\s+(?!BLAS)\w+: (.+) \(\d+ MiB", re.MULTILINE)  # "  CUDA0: Tesla T4 (15095 MiB, ..."


class Launch(NamedTuple):
    """All that is fixed when a llama-server starts."""

    weights: Path
    template: str = ""  # Jinja, in place of that in the weights
    context: int = 4096  # tokens, for each slot
    kv_cache: str = ""
    slots: int = 1
    quantization: str = ""  # of the weights


class PrivateLlamaServer(PrivateServer):
    """Making one starts llama-server, and waits until it has loaded the model."""

    title = "llama-server"
    health_path = "/health"
    start_seconds = 900  # a large model on a slow disk

    def __init__(self, launch: Launch) -> None:
        super().__init__("llama-server.log")
        self.launch = launch
        self.key = secrets.token_urlsafe()  # without one, any web page in the user's browser could use the server
        # Mapped weights would be in memory twice, since the server rearranges them. An older one ignores the variable.
        variables = {"LLAMA_API_KEY": self.key, "LLAMA_ARG_LOAD_MODE": "none"}
        self.start([llama_server_binary(), *self._flags()], _environment() | variables)

    def _flags(self) -> list[str | Path]:
        launch = self.launch
        flags: list[str | Path] = ["--model", launch.weights, "--host", "127.0.0.1", "--port", str(self.port)]
        flags += ["--parallel", str(launch.slots), "--ctx-size", str(launch.slots * launch.context)]
        # With one cache for all slots, each pass over the weights serves them all, whether they read or write.
        # An older server would then let one slot take more than its context.
        if "--kv-unified-per-slot" in _output_of(llama_server_binary(), "--help"):
            flags += ["--kv-unified", "--kv-unified-per-slot", str(launch.context)]
            if _is_faster_without_repacking(launch):
                flags += ["--no-repack"]
            if _is_faster_in_turns(launch):
                flags += ["--no-cont-batching", "--ubatch-size", "128"]
        else:
            flags += ["--no-kv-unified"]
        flags += ["--jinja", "--no-webui", "--offline"]
        # The kit copies a shared prefix between slots itself. The server's own store of prompts would take 8 GB.
        flags += ["--slot-save-path", self.scratch.name, "--cache-ram", "0"]
        if launch.template:
            template_file = Path(self.scratch.name, "template.jinja")
            template_file.write_bytes(launch.template.encode())
            flags += ["--chat-template-file", template_file]
        if launch.kv_cache:
            # A quantized cache needs flash attention, so f16 gets it too and only the type differs.
            flags += ["--cache-type-k", launch.kv_cache, "--cache-type-v", launch.kv_cache, "--flash-attn", "on"]
        return flags


def _is_faster_without_repacking(launch: Launch) -> bool:
    """Says whether the weights are best left in the file's layout, which is slower for a few tokens at a time.

    For many, it is faster by a third with these weights and this instruction. Other pairs have not been measured.
    """
    return launch.slots >= 16 and launch.quantization.startswith("Q4_K") and "avx512_vnni" in cpu_features()


def _is_faster_in_turns(launch: Launch) -> bool:
    """Says whether the slots had best all read their prompts, and then all write, in place of mixing the two.

    On a CPU, each token of a mixed batch is compared with the caches of all slots, and not only with its own. In turns
    that is spared, but a slot that is done waits for the others. So it pays only with many slots, and where the
    weights' matrix products are cheap.
    """
    return launch.slots >= 16 and "avx512_vnni" in cpu_features() and not _gpu_names()


_running: list[PrivateLlamaServer] = []  # at most one, since each holds a model in memory
_starting = threading.Lock()


def running_llama_server(launch: Launch, *, any_template: bool = False) -> PrivateLlamaServer:
    """Returns this process's server. It is started anew if it has ended, or was started in another way.

    With `any_template`, another template alone is no reason for that.
    """
    with _starting:
        if _running and not _can_serve(_running[0], launch, any_template):
            ended = _running.pop()
            ended.stop()
        if not _running:
            _running.append(PrivateLlamaServer(launch))
        return _running[0]


def _can_serve(server: PrivateLlamaServer, launch: Launch, any_template: bool) -> bool:
    if any_template:
        launch = launch._replace(template=server.launch.template)
    return server.running and server.launch == launch


def llama_server_binary() -> str | Path:
    """Returns the `llama-server` on PATH, or else the one that is built for this machine on first use."""
    if sys.platform == "win32":
        raise LabError(
            "On Windows the kit cannot start llama-server. Start it yourself, and use --model llamacpp:NAME."
        )
    return shutil.which("llama-server") or built_program("llama-server")


def build_name() -> str:
    """Returns the server's version, such as "9222 (9a532ae4b)"."""
    output = _output_of(llama_server_binary(), "--version")
    found = re.search(r"^version: (.+)$", output, re.MULTILINE)
    if not found:
        raise LabError(f"{llama_server_binary()} does not say its version: {output.strip()[-300:]}")
    return found[1]


def processor() -> str:
    """Returns what the server computes with: the GPUs that this build can use, and the CPU."""
    return ", ".join([*_gpu_names(), cpu_name()])


def _gpu_names() -> list[str]:
    return _DEVICE.findall(_output_of(llama_server_binary(), "--list-devices"))


@cache
def _output_of(binary: str | Path, flag: str) -> str:
    done = subprocess.run([binary, flag], capture_output=True, text=True, errors="replace", env=_environment())
    return done.stdout + done.stderr


def _environment() -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if name in _USERS_VARIABLES or not name.startswith("LLAMA_")
    }

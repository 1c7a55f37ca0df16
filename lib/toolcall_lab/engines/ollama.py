"""Installs Ollama, and starts a private server of it that neither sees nor changes the user's own models.

The KV cache is the memory in which a model keeps what it has read. Its type is a setting of a whole server, so each
type that a run asks for gets a server of its own.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from toolcall_lab.engines import ollama_folder
from toolcall_lab.engines.downloads import from_conda_forge
from toolcall_lab.engines.process import PrivateServer
from toolcall_lab.engines.processor import may_have_gpu
from toolcall_lab.errors import LabError

OLLAMA_VERSION = "0.24.0"
# The log says "KvCacheType:q4_0" or "K (q4_0)". An empty type stands for f16.
_KV_CACHE_IN_LOG = re.compile(r"(?:KvCacheType:|\bK \()(\w*)")


class PrivateOllama(PrivateServer):
    """Making one starts Ollama on the kit's own model folder."""

    title = "Ollama"
    health_path = "/api/version"
    slots = 1  # conversations at a time

    def __init__(self, binary: str | Path | None = None, log_name: str = "ollama.log", kv_cache: str = "") -> None:
        if sys.platform == "win32":
            raise LabError(
                "On Windows the kit cannot start Ollama, nor import an hf: model. Start Ollama yourself, and give "
                "--host 127.0.0.1:11434 with one of its models, such as --model llama3.2. Under WSL, everything works."
            )
        binary = binary or ollama_binary()
        super().__init__(log_name)

        # The user's environment overrides these.
        defaults = {"OLLAMA_NUM_PARALLEL": str(self.slots)}
        if not may_have_gpu():
            defaults["OLLAMA_FLASH_ATTENTION"] = "0"  # on a CPU, it slows generation after a long prompt

        # These override the user's environment.
        settings = {
            "OLLAMA_HOST": self.url,
            "OLLAMA_MODELS": str(ollama_folder.path()),
            "OLLAMA_NOPRUNE": "1",  # another private server may be halfway through an import
            "OLLAMA_GO_TEMPLATE": "1",  # from 0.30 on, the Jinja template in the weights could replace the kit's
            "OLLAMA_MAX_LOADED_MODELS": "1",
        }
        if kv_cache:
            settings["OLLAMA_KV_CACHE_TYPE"] = kv_cache
            # A quantized cache needs flash attention, so f16 gets it too and only the type differs.
            settings["OLLAMA_FLASH_ATTENTION"] = "1"
        self.start([binary, "serve"], {**defaults, **os.environ, **settings})


_started: dict[str, PrivateOllama] = {}  # by the type of KV cache


def running_ollama(kv_cache: str = "") -> PrivateOllama:
    """Returns this process's server for a type of KV cache, and starts it if it is not running."""
    if kv_cache not in _started or not _started[kv_cache].running:
        # `confirm_kv_cache` reads the log, so no other process may write to it.
        log_name = f"ollama-{kv_cache}-{os.getpid()}.log" if kv_cache else "ollama.log"
        _started[kv_cache] = PrivateOllama(log_name=log_name, kv_cache=kv_cache)
    return _started[kv_cache]


def confirm_kv_cache(kv_cache: str) -> None:
    """Raises if the model that was loaded last got another type of KV cache. Ollama says so only in its log."""
    log = _started[kv_cache].log
    logged_types = _KV_CACHE_IN_LOG.findall(log.read_text(errors="replace"))
    if not logged_types:
        return
    used = logged_types[-1] or "f16"
    if used != kv_cache:
        raise LabError(f"Ollama uses a KV cache of {used} for this model, not {kv_cache}. See {log}.")


def ollama_binary() -> str | Path:
    """Returns the `ollama` on PATH, or else conda-forge's."""
    return shutil.which("ollama") or install_ollama()


def converting_ollama() -> Path:
    """Returns the Ollama that converts weights to GGUF, whichever one then runs them. Current versions cannot."""
    remedy = "Use gguf- before the level, for the kit's own converter, or pull a GGUF as hf.co/REPO:QUANT."
    return _cpu_build(OLLAMA_VERSION, remedy)


def install_ollama(version: str = OLLAMA_VERSION) -> Path:
    """Returns the path of conda-forge's Ollama, which is installed into the cache on first use."""
    remedy = "Install it from ollama.com, or name a running server with --host."
    if not shutil.which("nvidia-smi"):
        return _cpu_build(version, remedy)
    spec = f"ollama <={version} cuda*"  # not every version has a CUDA build
    return from_conda_forge(spec, f"ollama-{version}-cuda", remedy) / "bin/ollama"


def _cpu_build(version: str, remedy: str) -> Path:
    return from_conda_forge(f"ollama =={version} cpu*", f"ollama-{version}-cpu", remedy) / "bin/ollama"

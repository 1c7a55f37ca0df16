"""A private Ollama server: its binary, its folder, and its life."""

import atexit
import os
import platform
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
from filelock import FileLock

from toolcall_lab.engines.downloads import from_conda_forge
from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder

OLLAMA_VERSION = "0.24.0"
START_SECONDS = 60


def model_folder_lock() -> FileLock:
    """Held while weights are written to the private folder, which several processes may share."""
    return FileLock(cache_folder() / "models.lock")


def remove_unused_weights() -> None:
    """An import leaves gigabytes of inputs and intermediate files behind. Call this under the lock."""
    folder = cache_folder() / "models"
    manifests = "".join(file.read_text() for file in (folder / "manifests").rglob("*") if file.is_file())
    for blob in (folder / "blobs").glob("sha256-" + "?" * 64):
        # A small file may be the template of a model that another process is creating right now.
        if blob.name[-64:] not in manifests and blob.stat().st_size > 500_000:
            blob.unlink()


def install_ollama(version: str = OLLAMA_VERSION) -> Path:
    """The path of conda-forge's Ollama, installed into the cache on first use."""
    build = "cuda" if shutil.which("nvidia-smi") else "cpu"
    # Not every version has a CUDA build, so that one takes the nearest below.
    spec = f"ollama {'<=' if build == 'cuda' else '=='}{version} {build}*"
    remedy = "Install it from ollama.com, or name a running server with --host."
    return from_conda_forge(spec, f"ollama-{version}-{build}", remedy) / "bin" / "ollama"


def ollama_binary() -> str | Path:
    return shutil.which("ollama") or install_ollama()


def _may_have_gpu() -> bool:
    """NVIDIA's, AMD's or Apple's."""
    is_apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    return bool(shutil.which("nvidia-smi")) or os.path.exists("/dev/kfd") or is_apple_silicon


class PrivateOllama:
    """Ollama on a free loopback port, with the kit's own model folder. It ends when the kit does."""

    def __init__(self, binary: str | Path | None = None, log_name: str = "ollama.log", kv_cache: str = "") -> None:
        if sys.platform == "win32":
            raise LabError(
                "On Windows the kit cannot start Ollama, nor import an hf: model. Start Ollama yourself, and give "
                "--host 127.0.0.1:11434 with one of its models, such as --model llama3.2. Under WSL, everything works."
            )
        binary = binary or ollama_binary()
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.url = f"http://127.0.0.1:{free.getsockname()[1]}"
        settings = {
            "OLLAMA_HOST": self.url,
            "OLLAMA_MODELS": str(cache_folder() / "models"),
            "OLLAMA_NOPRUNE": "1",  # another private server may be halfway through an import
            "OLLAMA_GO_TEMPLATE": "1",  # from 0.30 on, a GGUF's Jinja template could replace ours
            "OLLAMA_MAX_LOADED_MODELS": "1",
        }
        if kv_cache:  # a quantized one needs flash attention, so f16 gets it too and only the type differs
            settings |= {"OLLAMA_KV_CACHE_TYPE": kv_cache, "OLLAMA_FLASH_ATTENTION": "1"}
        # On a CPU, flash attention slows generation after a long prompt.
        defaults = {} if _may_have_gpu() else {"OLLAMA_FLASH_ATTENTION": "0"}
        defaults["OLLAMA_NUM_PARALLEL"] = "3"  # the guard has three prompts, and each needs a cache slot
        self.log = log = cache_folder() / log_name
        with log.open("w") as output:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("watchdog.py")), str(binary), "serve"],
                env={**defaults, **os.environ, **settings},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # interrupting a notebook cell should not stop the server
            )
        atexit.register(self.stop)
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if not self.running or time.monotonic() > deadline:
                self.stop()
                raise LabError(f"Ollama did not start. Its log is {log}.")
            time.sleep(0.05)

    def _answers(self) -> bool:
        try:
            return httpx.get(f"{self.url}/api/version", trust_env=False).is_success
        except httpx.TransportError:
            return False

    @property
    def running(self) -> bool:
        return self._watchdog.poll() is None

    def stop(self) -> None:
        self._watchdog.terminate()
        self._watchdog.communicate()

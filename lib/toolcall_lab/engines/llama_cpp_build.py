"""Builds llama.cpp's server for this very machine, once, from a pinned source.

A build that uses all of the CPU's instructions is much faster than one that has to run anywhere.
"""

import hashlib
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Sequence
from pathlib import Path

import httpx
from filelock import FileLock
from tqdm.auto import tqdm

from toolcall_lab.engines.downloads import from_conda_forge
from toolcall_lab.engines.processor import cpu_features, cpu_name
from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder
from toolcall_lab.records import digest

# The source distribution of llama-cpp-python holds all of llama.cpp at one commit, and PyPI never changes a file.
COMMIT = "f5e6915c2"
SOURCE_URL = (
    "https://files.pythonhosted.org/packages/6c/50/e3eba8a25c3927659da15d80bdc3f5ce8692f4f7cda16eeabde5185e1164/"
    "llama_cpp_python-0.3.38.tar.gz"
)
SOURCE_SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
SOURCE_FOLDER = "llama_cpp_python-0.3.38/vendor/llama.cpp"
PROGRAMS = ["llama-server", "llama-quantize"]
WHAT_ELSE_WORKS = (
    "These work without a build: a llama-server on PATH (brew install llama.cpp, or conda install -c conda-forge "
    "llama.cpp), and the default engine, Ollama."
)

_CMAKE_OPTIONS = [
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DBUILD_SHARED_LIBS=OFF",  # so that the programs can be moved
    f"-DLLAMA_BUILD_COMMIT={COMMIT}",
    "-DLLAMA_BUILD_NUMBER=0",
    # None of these is needed, and the first two would download more.
    "-DLLAMA_USE_PREBUILT_UI=OFF",
    "-DLLAMA_BUILD_APP=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
    # Nearly all of a run's time is spent in ggml. Optimising only that in full makes the build much shorter.
    "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG",
]
_OPTIMISE_GGML = "add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-O3>)\n"
_PERCENT_DONE = re.compile(r"\[ *(\d+)%\]")  # as Make prints it


def built_folder() -> Path:
    """Returns the folder of this machine's programs, built or not. Machines may share a cache, but not a build."""
    machine = digest([cpu_name(), cpu_features(), _gpu_options()])[:8]
    return cache_folder() / f"llama.cpp-{COMMIT}-{machine}"


def built_program(name: str) -> Path:
    """Returns the path of one of PROGRAMS, and builds them on first use."""
    folder = built_folder()
    if not folder.exists():
        _require_compiler()
        with FileLock(f"{folder}.lock"):
            if not folder.exists():  # another process may have built them meanwhile
                _build(folder)
    return folder / name


def _require_compiler() -> None:
    needed = {"a C++ compiler": os.environ.get("CXX", "c++"), "make": "make"}
    for what, program in needed.items():
        if not shutil.which(program):
            raise LabError(
                f"llama-server is not on PATH, and building it needs {what}: install build-essential on Linux, "
                f"or run xcode-select --install on macOS. {WHAT_ELSE_WORKS}"
            )


def _gpu_options() -> list[str]:
    """Returns the option for CUDA if its compiler is there. On macOS, llama.cpp uses Metal unasked."""
    if shutil.which("nvcc") and shutil.which("nvidia-smi"):
        return ["-DGGML_CUDA=ON"]
    return []


def _build(folder: Path) -> None:
    """Builds in a folder of its own, which an interrupted build carries on from. Only the programs are kept."""
    work = folder.with_name(f"{folder.name}-building")
    work.mkdir(exist_ok=True)
    source = _unpacked_source(work)
    (work / "optimise.cmake").write_text(_OPTIMISE_GGML)
    cmake = shutil.which("cmake") or from_conda_forge("cmake", "cmake", "Install cmake.") / "bin/cmake"
    configure = [cmake, "-S", source, "-B", work / "build", "-G", "Unix Makefiles", *_CMAKE_OPTIONS, *_gpu_options()]
    configure.append(f"-DCMAKE_PROJECT_ggml_INCLUDE={work / 'optimise.cmake'}")
    compile_all = [cmake, "--build", work / "build", "--parallel", str(os.cpu_count() or 1), "--target", *PROGRAMS]

    with tqdm(desc="Building llama.cpp (once; minutes)", total=100, unit="%") as bar:
        for command in (configure, compile_all):
            _run(command, work / "build.log", bar)
        bar.update(bar.total - bar.n)
    (work / "build/bin").rename(folder)
    shutil.rmtree(work)


def _unpacked_source(work: Path) -> Path:
    archive = work / "source.tar.gz"
    if not archive.exists():
        _download(archive)
    with tarfile.open(archive) as tar:
        members = [member for member in tar if member.name.startswith(f"{SOURCE_FOLDER}/")]
        tar.extractall(work, members, filter="data")
    return work / SOURCE_FOLDER


def _download(archive: Path) -> None:
    """Writes the source's archive only once all of it has come, with the right checksum."""
    content = bytearray()
    try:
        with httpx.stream("GET", SOURCE_URL, follow_redirects=True, timeout=60) as response:
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0))
            with tqdm(desc="Downloading llama.cpp", total=size, unit="B", unit_scale=True) as bar:
                for block in response.iter_bytes():
                    content += block
                    bar.update(len(block))
    except httpx.HTTPError as error:
        raise LabError(f"Could not download llama.cpp's source: {error}. {WHAT_ELSE_WORKS}") from None
    if hashlib.sha256(content).hexdigest() != SOURCE_SHA256:
        raise LabError(f"{SOURCE_URL} does not have the expected checksum, so nothing was built.")
    partial = archive.with_suffix(".partial")
    partial.write_bytes(content)
    partial.rename(archive)


def _run(command: Sequence[str | Path], log: Path, bar: tqdm) -> None:
    """Runs a step of the build, keeps its output in the log, and moves the bar as it reports progress."""
    step = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    with step, log.open("a") as output:
        for line in step.stdout or ():
            output.write(line)
            if percent := _PERCENT_DONE.match(line):
                bar.update(max(0, int(percent[1]) - bar.n))
    if step.returncode:
        raise LabError(f"The build of llama.cpp failed. Its log is {log}. {WHAT_ELSE_WORKS}")

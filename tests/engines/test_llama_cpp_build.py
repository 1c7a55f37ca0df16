"""The steps around the build. The build itself takes minutes, so a tiny CMake project stands in for llama.cpp."""

import hashlib
import io
import shutil
import subprocess
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.engines import llama_cpp_build as build

PROJECT = """cmake_minimum_required(VERSION 3.14)
project(ggml CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_executable(llama-server main.cpp)
add_executable(llama-quantize main.cpp)
"""


@pytest.fixture
def source(monkeypatch, tmp_path):
    monkeypatch.setenv("TOOLCALL_LAB_CACHE", str(tmp_path / "cache"))
    with tarfile.open("source.tar.gz", "w:gz") as tar:
        for name, text in {"CMakeLists.txt": PROJECT, "main.cpp": "int main() { return 7; }"}.items():
            member = tarfile.TarInfo(f"{build.SOURCE_FOLDER}/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(build, "SOURCE_URL", f"http://127.0.0.1:{server.server_port}/source.tar.gz")
        yield Path("source.tar.gz")
        server.shutdown()


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a compiler")
def test_a_source_is_built_once_and_only_if_its_checksum_fits(source, monkeypatch):
    with pytest.raises(lab.LabError, match="checksum"):
        build.built_program("llama-server")
    monkeypatch.setattr(build, "SOURCE_SHA256", hashlib.sha256(source.read_bytes()).hexdigest())
    assert subprocess.run([build.built_program("llama-server")]).returncode == 7
    source.unlink()
    assert build.built_program("llama-quantize").exists() and not list(Path("cache").glob("*-building"))


def test_with_no_compiler_it_says_so_before_any_download(source, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(lab.LabError, match=r"needs a C\+\+ compiler.*Ollama"):
        lab.run(lab.Setup(lab.SMALL_MODEL, engine="llamacpp"), "classic", 1)
    assert not list(Path("cache").rglob("*.gz")) and not Path("cache/weights").exists()

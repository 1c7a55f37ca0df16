"""Installs llama.cpp's programs, such as llama-quantize and llama-server."""

from pathlib import Path

from toolcall_lab.engines.downloads import from_conda_forge
from toolcall_lab.engines.llama_cpp_build import built_folder

# Another version may quantize differently. The digest of the weights would then change, and stored trials run again.
LLAMA_CPP_VERSION = "9222"


def llama_cpp_program(name: str) -> Path:
    """Returns the path of one of conda-forge's llama.cpp programs, which are installed into the cache on first use."""
    spec = f"llama.cpp =={LLAMA_CPP_VERSION} cpu*"
    remedy = "Pull a GGUF as hf.co/REPO:QUANT instead."
    return from_conda_forge(spec, f"llama.cpp-{LLAMA_CPP_VERSION}-cpu", remedy) / "bin" / name


def quantizer() -> Path:
    """Returns the llama-quantize that was built for this machine, if there is one, and otherwise conda-forge's.

    Both make the same files. The built one is faster, but not worth a build of its own.
    """
    built = built_folder() / "llama-quantize"
    return built if built.exists() else llama_cpp_program("llama-quantize")

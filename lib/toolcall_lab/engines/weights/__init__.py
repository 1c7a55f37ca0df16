"""Turn Hugging Face weights into a model that a server can run."""

from pathlib import Path

from toolcall_lab.engines.downloads import from_conda_forge

LLAMA_CPP_VERSION = "9222"  # another may quantize differently, and the digest of the weights is in every trial's key


def llama_cpp_program(name: str) -> Path:
    """One of conda-forge's llama.cpp programs, installed into the cache on first use."""
    spec, remedy = f"llama.cpp =={LLAMA_CPP_VERSION} cpu*", "Pull a GGUF as hf.co/REPO:QUANT instead."
    return from_conda_forge(spec, f"llama.cpp-{LLAMA_CPP_VERSION}-cpu", remedy) / "bin" / name

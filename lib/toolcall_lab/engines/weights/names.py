"""Reads a model's name of the form hf:REPO:QUANT, and names its import.

REPO is a Hugging Face repository or a local folder. QUANT is a level of quantization, such as q4_K_M.
"""

import os
import re
from pathlib import Path

from toolcall_lab.errors import LabError
from toolcall_lab.records import digest

LEVELS = "q2_K, q3_K_S, q3_K_M, q3_K_L, q4_0, q4_1, q4_K_S, q4_K_M, q5_0, q5_1, q5_K_S, q5_K_M, q6_K, q8_0, f16"
OLLAMA_LEVELS = ("q4_K_S", "q4_K_M", "q8_0", "f16")  # the only ones that Ollama's converter makes
SMALL_FILES = ["*.json", "*.jinja", "tokenizer.model"]
MODEL_FILES = ["*.safetensors", *SMALL_FILES]
PULL_INSTEAD = "Pull a GGUF as hf.co/REPO:QUANT"  # the remedy for whatever cannot be imported

# Both converters keep 16-bit weights in the type that they were published in, whichever is asked for.
_LEVELS_BY_SPELLING = {level.lower(): level for level in LEVELS.split(", ")} | {"bf16": "f16"}
_REPO = re.compile(
    r"""
      [\w.-]+ (/[\w.-]+)* /?    # owner/name, or a plain relative path
    | [/~.] .*                  # any other path, which need not exist any more for its trials to be read
    """,
    re.VERBOSE,
)


def split_name(model: str) -> tuple[str, str]:
    """Returns the repository and the tag of its import.

    The tag is the level. `gguf-` stands before it if the name asks for the kit's converter where Ollama's would do.
    """
    repo, _, quant = model.removeprefix("hf:").rpartition(":")
    quant = quant.lower()
    level = _LEVELS_BY_SPELLING.get(quant.removeprefix("gguf-"))
    if not level or not (_REPO.fullmatch(repo) or os.path.isdir(repo)):
        raise LabError(
            f"{model!r} is not of the form hf:REPO:QUANT, with REPO a Hugging Face repository or a folder, "
            f"and QUANT one of {LEVELS}."
        )
    if quant.startswith("gguf-") and level in OLLAMA_LEVELS:
        return repo, f"gguf-{level}"
    return repo, level


def short_name(repo: str) -> str:
    """Returns a name for the imports of a repository or folder, of letters, digits and hyphens, ending in a hash."""
    folder = Path(repo).expanduser()
    identity: object = repo
    if folder.is_dir():  # new files in the same folder are a new model
        folder = folder.resolve()
        identity = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in model_files(folder)]
    readable = re.sub(r"[^a-z0-9]+", "-", folder.name.lower()).strip("-")[:40]
    return f"{readable or 'model'}-{digest(identity)[:8]}"


def model_files(folder: Path) -> list[Path]:
    """Returns the files in a folder that make up a model."""
    files: list[Path] = []
    for pattern in MODEL_FILES:
        files += folder.glob(pattern)
    return sorted(files)

"""Makes and keeps the GGUF files of hf: models, for an engine that runs a file as it is."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from toolcall_lab.engines.weights.names import short_name, split_name
from toolcall_lab.engines.weights.recipes import choose_recipe, download_weights
from toolcall_lab.files import cache_folder


def kept_gguf(repo: str, tag: str) -> Path:
    """Returns where the kit's conversion of a model is kept, if it has been made."""
    return cache_folder() / "weights" / f"{short_name(repo)}-{tag.removeprefix('gguf-')}.gguf"


def converted_gguf(model: str, check: Callable[[Path, Path], None]) -> Path:
    """Returns the file of a model named hf:REPO:QUANT, which is downloaded and converted on first use.

    `check` is given the published folder and the new file, and raises if that file is not to be kept.
    """
    repo, tag = split_name(model)
    level = tag.removeprefix("gguf-")
    kept = kept_gguf(repo, tag)
    kept.parent.mkdir(exist_ok=True)
    if kept.exists():
        return kept
    with FileLock(kept.parent / "converting.lock"):
        if kept.exists():  # another process has made it meanwhile
            return kept
        from toolcall_lab.engines.weights.converter import make_gguf  # numpy and gguf would slow every start

        recipe = choose_recipe(repo, f"gguf-{level}")
        assert recipe, "a tag that starts with gguf- is never left to Ollama's converter"
        folder = download_weights(repo)
        print(f"Converting {model} (once; this takes minutes)", file=sys.stderr)
        scratch = kept.parent / "converting"
        try:
            draft = make_gguf(folder, recipe, level, scratch)
            check(folder, draft)
            draft.rename(kept)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return kept

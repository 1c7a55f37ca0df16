"""Looks after the folder in which the kit's private Ollama servers keep their models.

Ollama stores each file as a blob, named after its hash, and each model as a manifest that lists its blobs. Several
processes may share the folder, so whatever adds or removes weights holds `model_folder_lock`.
"""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from toolcall_lab.files import cache_folder

# A smaller blob may be the template of a model that another process is creating right now, without the lock.
_MAX_TEMPLATE_BYTES = 500_000
_MANIFESTS = "manifests*"  # current versions of Ollama read `manifests`, and write `manifests-v2`
_BLOB_NAME = re.compile(rb"sha256:([0-9a-f]{64})")


def path() -> Path:
    return cache_folder() / "models"


def model_folder_lock() -> FileLock:
    return FileLock(cache_folder() / "models.lock")


def scratch() -> Path:
    """Returns the place for the files of the kit's converter. /tmp would not do, since it may be held in memory."""
    return path() / "converting"


def is_imported(short_name: str, tag: str) -> bool:
    """Says whether the folder holds the model toolcall-lab/SHORT_NAME:TAG. No server is needed for that."""
    return any(path().glob(f"{_MANIFESTS}/*/toolcall-lab/{short_name}/{tag}"))


def drafts() -> list[str]:
    """Returns the names of the models that an import has made on its way."""
    manifests = path().glob(f"{_MANIFESTS}/*/toolcall-lab/*/*-draft")
    return [f"toolcall-lab/{manifest.parent.name}:{manifest.name}" for manifest in manifests]


def remove_blob(name: str) -> None:
    """Removes the blob that the API calls sha256:HASH."""
    (path() / "blobs" / name.replace(":", "-")).unlink(missing_ok=True)


def remove_temporary_files() -> None:
    """Removes the files that either converter writes while it works."""
    for folder in [scratch(), *path().glob("ollama-safetensors*")]:
        if folder.exists():
            shutil.rmtree(folder)
    for file in path().glob("blobs/*"):
        is_being_quantized = file.name.startswith("Q")  # such as Q4_K_M123456
        is_being_written = re.fullmatch(r"sha256-\d{1,10}", file.name)
        with suppress(FileNotFoundError):
            if is_being_quantized or (is_being_written and file.stat().st_size > _MAX_TEMPLATE_BYTES):
                file.unlink()


def remove_unused_weights() -> None:
    """Removes the large blobs that no model lists. An import leaves gigabytes of those behind."""
    used: set[Path] = set()
    for manifest in path().glob(f"{_MANIFESTS}/**/*"):
        used |= _blobs_listed_in(manifest)
    for blob in path().glob("blobs/sha256-" + "?" * 64):
        if blob not in used and blob.stat().st_size > _MAX_TEMPLATE_BYTES:
            blob.unlink()


def _blobs_listed_in(file: Path) -> set[Path]:
    """Returns the blobs that a manifest lists. One of those may be a further manifest, whose blobs count too."""
    if not file.is_file():
        return set()
    with file.open("rb") as opened:
        if opened.read(1) != b"{":  # weights, for example
            return set()
        checksums = _BLOB_NAME.findall(opened.read())
    blobs = {path() / "blobs" / f"sha256-{checksum.decode()}" for checksum in checksums}
    return blobs.union(*map(_blobs_listed_in, blobs))

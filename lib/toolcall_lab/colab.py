"""Finishes setting up a Colab runtime, once a notebook's first cell has installed the package."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from toolcall_lab import output_files
from toolcall_lab.backends.ollama.api import connect
from toolcall_lab.trials.store import DEFAULT_STORE

SECRETS = ["OPENAI_API_KEY", "SERPAPI_API_KEY", "HF_TOKEN", "TOOLCALL_LAB_KEYS"]


def set_up(store_on_drive: bool = False) -> None:
    """Takes keys from Colab's secrets, keeps the store of trials on Google Drive if asked to, and starts Ollama."""
    from google.colab import userdata

    for name in SECRETS:
        with suppress(Exception):  # it is not set, not shared with this notebook, or there is no browser to ask
            os.environ[name] = userdata.get(name)

    store = Path(DEFAULT_STORE)
    if store_on_drive:
        _move_to_drive(store)
    place = "Drive" if store.is_symlink() else "this runtime, and are lost with it"

    server = connect()
    print(f"Ollama {server.version} is running.", *server.placement(), f"Trials are kept on {place}.")


def _move_to_drive(store: Path) -> None:
    """Mounts Google Drive, and makes the store a link to a folder on it."""
    from google.colab import drive

    mount = Path.cwd().parent / "drive"
    drive.mount(str(mount))
    on_drive = mount / "MyDrive/toolcall-lab/runs"
    on_drive.mkdir(parents=True, exist_ok=True)
    if store.is_symlink():
        return
    if store.exists():  # it holds trials from before the choice was made
        shutil.copytree(store, on_drive, copy_function=_copy_to_a_free_name, dirs_exist_ok=True)
        shutil.rmtree(store)
    store.symlink_to(on_drive)


def _copy_to_a_free_name(source: str, target: str) -> None:
    """Copies a file without replacing one that an earlier runtime, or the user, left on Drive."""
    free = next(path for path in output_files.numbered(Path(target)) if not os.path.lexists(path))
    shutil.copy2(source, free)

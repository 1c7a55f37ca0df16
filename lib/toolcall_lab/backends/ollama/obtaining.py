"""Makes sure that an Ollama server has a model, by pulling it from a registry or importing it from Hugging Face."""

import os
import re
import sys
from contextlib import suppress

from tqdm.auto import tqdm

from toolcall_lab.backends import addresses
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.backends.ollama.importing import import_model
from toolcall_lab.backends.ollama.models import Model
from toolcall_lab.engines.ollama_folder import model_folder_lock
from toolcall_lab.engines.weights.names import split_name
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json

_OLLAMA_NAME = re.compile(
    r"""
    (\w[\w.:-]*/){0,2}      # a registry and a namespace, such as hf.co/someone/
    \w[\w.-]*               # llama3.2
    (:\w[\w.-]*)?           # a tag, such as :1b
    """,
    re.VERBOSE,
)


def check_model_name(model: str) -> None:
    """Raises if a name is neither one of Ollama's nor of the form hf:REPO:QUANT."""
    if model.startswith("hf:"):
        split_name(model)
    elif model.lower().endswith(".gguf") and os.path.isfile(os.path.expanduser(model)):
        raise LabError(f"{model} is a GGUF file. Run it with --engine llamacpp.")
    elif not _OLLAMA_NAME.fullmatch(model):
        remedy = "Use NAME[:TAG], hf:REPO:QUANT, llamacpp:NAME or openai:NAME."
        without_spaces = "".join(model.split())
        if _OLLAMA_NAME.fullmatch(without_spaces):
            remedy = f"Did you mean {without_spaces!r}?"
        raise LabError(f"{model!r} is not a valid model name. {remedy}")


def obtain(server: Server, name: str) -> Model:
    """Finds, pulls or imports a model. One that is already there is used as it is, never updated."""
    check_model_name(name)
    if name.startswith("hf:"):
        name = import_model(server, name)
    shown = server.show(name)
    if shown:
        return Model(server, name, shown)

    if server.private:
        _mention_users_ollama(name)
        with model_folder_lock():
            _pull(server, name)
    else:
        _pull(server, name)
    return Model(server, name, server.show(name), pulled=True)


def _mention_users_ollama(name: str) -> None:
    """Tells a user who runs Ollama that the kit's private server is about to download what theirs may well have."""
    host = addresses.USUAL_HOST
    with suppress(LabError, Outage):
        users_server = Server(host, private=True)  # so that no proxy is asked
        users_server.call("GET", "/api/version", timeout=1)
        state = f"already has {name}" if users_server.show(name) else "is running"
        print(
            f"Your Ollama at {host} {state}. The kit is about to download {name} into a folder of its own. "
            f"To use yours instead, stop now and add --host {host} "
            f"(with make: ARGS='--host {host}'; in Python: host='{host}').",
            file=sys.stderr,
        )


def _pull(server: Server, name: str) -> None:
    """Has the server download a model, and shows one progress bar for all of its files."""
    files: dict[str, Json] = {}
    try:
        with tqdm(desc=f"Pulling {name}", unit="B", unit_scale=True) as bar:
            for progress in server.stream("/api/pull", {"model": name}, timeout=24 * 3600):
                if "total" in progress:
                    files[progress["digest"]] = progress
                    completed = sum(file.get("completed", 0) for file in files.values())
                    bar.total = sum(file["total"] for file in files.values())
                    bar.update(completed - bar.n)
    except (Outage, LabError) as error:
        raise LabError(
            f"Model {name} is not on the server and could not be pulled ({error}). "
            "Check the name at ollama.com/library, and the server's network."
        ) from None

"""Imports a model named hf:REPO:QUANT into Ollama, through its API.

The safetensors weights are converted to a GGUF file by Ollama where it can, and by the kit's converter otherwise.
That always happens on the kit's private server. A server that the user names is sent the finished file.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from toolcall_lab.backends.ollama.api import Server, private_server
from toolcall_lab.engines import ollama_folder
from toolcall_lab.engines.ollama import PrivateOllama, converting_ollama
from toolcall_lab.engines.weights.gguf_files import kept_gguf
from toolcall_lab.engines.weights.gguf_patch import read_blocks, with_pretokenizer
from toolcall_lab.engines.weights.names import PULL_INSTEAD, model_files, short_name, split_name
from toolcall_lab.engines.weights.recipes import choose_recipe, download_weights, template_to_keep
from toolcall_lab.engines.weights.tokenizer import check_token_counts, pretokenizer_ollama_misses
from toolcall_lab.errors import LabError, Outage

# This gives the bytes of a file in blocks. It is a function because they are read twice: to hash, and to send.
ReadFile = Callable[[], Iterable[bytes]]


def import_model(server: Server, model: str) -> str:
    """Returns the name under which `server` holds an hf: model, and imports the model on first use."""
    repo, tag = split_name(model)
    name = f"toolcall-lab/{short_name(repo)}:{tag}"
    if server.show(name):
        return name
    # The tokenizer is corrected in the converted file, which only a server of the kit's own lets it read.
    private = server if server.private else private_server()
    with ollama_folder.model_folder_lock():
        if not private.show(name):
            _import(private, repo, tag, name)
    if not server.private:
        _create_from_gguf(server, name, partial(read_blocks, weights_file(private, name)))
    return name


def published_template(model: str) -> str | None:
    """Returns the Jinja template that an hf: model's makers publish, if Ollama has no template for such a model."""
    if not model.startswith("hf:"):
        return None
    repo, tag = split_name(model)
    if ollama_folder.is_imported(short_name(repo), tag):  # then the network is not needed
        kept = _kept_template(repo, tag)
        return kept.read_bytes().decode() if kept.exists() else None
    try:
        return template_to_keep(repo)
    except LabError:  # the import will report it, unless the model is on a named server already
        return None


def weights_file(server: Server, name: str) -> Path:
    """Returns the path of a model's GGUF file, on the server's machine."""
    modelfile = server.show(name)["modelfile"]
    return Path(re.findall(r"^FROM (.+)$", modelfile, re.MULTILINE)[0])


def _kept_template(repo: str, tag: str) -> Path:
    return ollama_folder.path() / f"{short_name(repo)}-{tag}.jinja"


def _import(server: Server, repo: str, tag: str, name: str) -> None:
    """Downloads, converts and checks a model. It is a draft until then, so its real name is never half an import."""
    recipe = choose_recipe(repo, tag)
    folder = download_weights(repo)
    print(f"Converting {name} (once; this takes minutes)", file=sys.stderr)
    draft = f"{name}-draft"
    try:
        if recipe and kept_gguf(repo, tag).exists():  # the llamacpp engine has converted it
            _create_from_gguf(server, draft, partial(read_blocks, kept_gguf(repo, tag)))
        elif recipe:
            from toolcall_lab.engines.weights.converter import make_gguf  # numpy and gguf would slow every start

            file = make_gguf(folder, recipe, tag.removeprefix("gguf-"), ollama_folder.scratch())
            _create_from_gguf(server, draft, partial(read_blocks, file))
        else:
            _convert_in_ollama(server, folder, draft, tag)
        check_token_counts(folder, lambda text: server.count_tokens(draft, text, {}))

        template = template_to_keep(str(folder))
        if template:
            _kept_template(repo, tag).write_bytes(template.encode())
        server.call("POST", "/api/copy", json={"source": draft, "destination": name})
    except (Outage, OSError) as error:
        raise LabError(f"The import of {repo} failed ({error}). {PULL_INSTEAD}.") from None
    finally:
        _clean_up(server)


def _clean_up(server: Server) -> None:
    """Removes what this import used, and what an earlier one left when it was killed."""
    ollama_folder.remove_temporary_files()
    for draft in ollama_folder.drafts():
        server.delete(draft)
    ollama_folder.remove_unused_weights()


def _convert_in_ollama(server: Server, folder: Path, draft: str, level: str) -> None:
    """Has Ollama convert and quantize the weights in a folder, and corrects the pre-tokenizer if it chose wrongly."""
    pretokenizer = pretokenizer_ollama_misses(folder)
    converted = f"{draft}-draft" if pretokenizer else draft
    blobs = {}
    # A server goes on converting after an interrupt, so this runs on one that can be stopped.
    process = PrivateOllama(converting_ollama(), log_name="import.log")
    try:
        worker = Server(process.url, private=True)
        for file in model_files(folder):
            blobs[file.name] = _upload(worker, partial(read_blocks, file))
        if level == "f16":
            worker.create(converted, files=blobs)
        else:
            worker.create(converted, files=blobs, quantize=level)
    finally:
        process.stop()
        for blob in blobs.values():
            ollama_folder.remove_blob(blob)
    if pretokenizer:
        _create_from_gguf(server, draft, partial(with_pretokenizer, weights_file(server, converted), pretokenizer))


def _create_from_gguf(server: Server, name: str, read: ReadFile) -> None:
    server.create(name, files={"weights.gguf": _upload(server, read)})


def _upload(server: Server, read: ReadFile) -> str:
    """Sends a file to the server unless it has it, and returns the name that it has there: that of a blob."""
    checksum = hashlib.sha256()
    for block in read():
        checksum.update(block)
    blob = f"sha256:{checksum.hexdigest()}"
    try:
        server.call("HEAD", f"/api/blobs/{blob}")
    except LabError:
        server.call("POST", f"/api/blobs/{blob}", content=read())
    return blob

"""Import `hf:REPO:QUANT` into Ollama: download, convert, quantize, and correct the tokenizer."""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from toolcall_lab.backends.downloads import from_hugging_face
from toolcall_lab.backends.ollama.api import Server, private_server
from toolcall_lab.backends.ollama.process import model_folder_lock, remove_unused_weights
from toolcall_lab.backends.weights.gguf_patch import read_blocks, with_pretokenizer
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.families.family import FAMILIES
from toolcall_lab.records import digest

# Ollama keeps 16-bit weights in the type that they were published in, whichever is asked for.
QUANTIZATIONS = {"q4_k_m": "q4_K_M", "q4_k_s": "q4_K_S", "q8_0": "q8_0", "f16": None, "bf16": None}
MODEL_FILES = ["*.safetensors", "*.json", "*.jinja", "tokenizer.model"]
TOKENIZER_SAMPLES = [
    "What is 12345 - 102?",
    '{"type":"function","function":{"name":"add","parameters":{"required":["a"]}}}',
    "Good morning, it's 21.5 °C.\n\nShall we go?",
]


def split_name(model: str) -> tuple[str, str | None]:
    repo, _, quantization = model.removeprefix("hf:").rpartition(":")
    if not repo or quantization.lower() not in QUANTIZATIONS:
        raise LabError(f"{model!r} is not of the form hf:REPO:QUANT, with QUANT q4_K_M, q4_K_S, q8_0 or f16.")
    return repo, QUANTIZATIONS[quantization.lower()]


def import_model(server: Server, model: str) -> str:
    """The name under which `server` holds the model, importing it on first use."""
    repo, quantization = split_name(model)
    name = f"toolcall-lab/{_short_name(repo)}:{quantization or 'f16'}"
    if server.show(name):
        return name
    # The tokenizer is corrected in the converted file, which only a server of our own lets us read.
    converter = server if server.private else private_server()
    with model_folder_lock():
        if not converter.show(name):
            _convert(converter, from_hugging_face(repo, MODEL_FILES), name, quantization)
            remove_unused_weights()
    if converter is not server:
        _create_from_gguf(server, name, partial(read_blocks, weights_file(converter, name)))
    return name


def _short_name(repo: str) -> str:
    folder = Path(repo).expanduser()
    identity: object = repo
    if folder.is_dir():  # new files in the same folder are a new model
        folder = folder.resolve()
        identity = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in _model_files(folder)]
    return f"{re.sub(r'[^a-z0-9]+', '-', folder.name.lower()).strip('-')[:40] or 'model'}-{digest(identity)[:8]}"


def _model_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in MODEL_FILES for file in folder.glob(pattern))


def _convert(server: Server, folder: Path, name: str, quantization: str | None) -> None:
    if not (any(folder.glob("*.safetensors")) and (folder / "tokenizer.json").exists()):
        raise LabError("An import needs safetensors weights and tokenizer.json. Pull a GGUF as hf.co/REPO:QUANT.")
    print(f"Converting {name} (once; this takes minutes)", file=sys.stderr)
    draft = f"{name}-draft"  # the real name appears only when the import is whole and checked
    files = {file.name: _upload(server, partial(read_blocks, file)) for file in _model_files(folder)}
    try:
        server.create(draft, files=files, **({"quantize": quantization} if quantization else {}))
    except Outage as error:
        raise LabError(f"Ollama could not convert these weights ({error}). Pull a GGUF as hf.co/REPO:QUANT.") from None
    try:
        if pretokenizer := _missed_pretokenizer(folder):
            _create_from_gguf(server, draft, partial(with_pretokenizer, weights_file(server, draft), pretokenizer))
        _check_token_counts(server, draft, folder)
        server.call("POST", "/api/copy", json={"source": draft, "destination": name})
    finally:
        server.delete(draft)


def _missed_pretokenizer(folder: Path) -> str | None:
    """The name of one that a family uses and Ollama's converter does not recognise."""
    splitter = json.loads((folder / "tokenizer.json").read_bytes()).get("pre_tokenizer") or {}
    names = {steps: name for family in FAMILIES.values() for name, steps in family.pretokenizers.items()}
    return names.get(tuple(part["type"] for part in splitter.get("pretokenizers", [])))


def _check_token_counts(server: Server, name: str, folder: Path) -> None:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = [len(tokenizer.encode(text, add_special_tokens=False).ids) for text in TOKENIZER_SAMPLES]
    served = [server.count_tokens(name, text, {}) for text in TOKENIZER_SAMPLES]
    if served not in (expected, [count + 1 for count in expected]):  # the server may add a BOS token
        raise LabError(
            f"The import splits text into {served} tokens, and the model's own tokenizer into {expected}. "
            "Results would mislead, so pull a GGUF as hf.co/REPO:QUANT instead."
        )


def weights_file(server: Server, name: str) -> Path:
    return Path(re.findall(r"^FROM (.+)$", (server.show(name) or {})["modelfile"], re.MULTILINE)[0])


def _create_from_gguf(server: Server, name: str, read: Callable[[], Iterable[bytes]]) -> None:
    server.create(name, files={"weights.gguf": _upload(server, read)})


def _upload(server: Server, read: Callable[[], Iterable[bytes]]) -> str:
    checksum = hashlib.sha256()
    for block in read():
        checksum.update(block)
    blob = f"sha256:{checksum.hexdigest()}"
    try:
        server.call("HEAD", f"/api/blobs/{blob}")
    except LabError:
        server.call("POST", f"/api/blobs/{blob}", content=read())
    return blob

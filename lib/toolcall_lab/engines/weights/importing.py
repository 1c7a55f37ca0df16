"""Import `hf:REPO:QUANT` into Ollama: choose a converter, download, convert, quantize, and check the tokenizer."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from toolcall_lab.backends.ollama.api import Server, private_server
from toolcall_lab.engines.downloads import chat_template, from_hugging_face, json_file
from toolcall_lab.engines.ollama import PrivateOllama, model_folder_lock, remove_unused_weights
from toolcall_lab.engines.weights import llama_cpp_program
from toolcall_lab.engines.weights.gguf_patch import read_blocks, with_pretokenizer
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.families.family import FAMILIES, Import
from toolcall_lab.files import cache_folder
from toolcall_lab.records import digest

OLLAMA_LEVELS = ("q4_K_S", "q4_K_M", "q8_0", "f16")
LEVELS = "q2_K, q3_K_S, q3_K_M, q3_K_L, q4_0, q4_1, q4_K_S, q4_K_M, q5_0, q5_1, q5_K_S, q5_K_M, q6_K, q8_0, f16"
OLLAMA_ARCHITECTURES = Path(__file__).with_name("ollama_architectures.txt").read_text().splitlines()[1:]
RECIPES = {name: recipe for family in FAMILIES.values() for name, recipe in family.imports.items()}
MODEL_FILES = ["*.safetensors", "*.json", "*.jinja", "tokenizer.model"]
PULL_INSTEAD = "Pull a GGUF as hf.co/REPO:QUANT"
TOKENIZER_SAMPLES = [
    "What is 12345 - 102?",
    '{"type":"function","function":{"name":"add","parameters":{"required":["a"]}}}',
    "Good morning, it's 21.5 °C.\n\nShall we go?",
]


def split_name(model: str) -> tuple[str, str]:
    """The repository, and the tag of its import: a level, after `gguf-` where that overrules Ollama's converter."""
    repo, _, tag = model.removeprefix("hf:").rpartition(":")
    # Both converters keep 16-bit weights in the type that they were published in, whichever is asked for.
    levels = {level.lower(): level for level in LEVELS.split(", ")} | {"bf16": "f16"}
    level = levels.get(tag.lower().removeprefix("gguf-"))
    # A path need not exist any more for its trials to be read.
    if not level or not (re.fullmatch(r"[\w.-]+(/[\w.-]+)*/?|[/~.].*", repo) or os.path.isdir(repo)):
        raise LabError(
            f"{model!r} is not of the form hf:REPO:QUANT, with REPO a Hugging Face repository or a folder, "
            f"and QUANT one of {LEVELS}."
        )
    return repo, f"gguf-{level}" if tag.lower().startswith("gguf-") and level in OLLAMA_LEVELS else level


def import_model(server: Server, model: str) -> str:
    """The name under which `server` holds the model, importing it on first use."""
    repo, tag = split_name(model)
    name = f"toolcall-lab/{_short_name(repo)}:{tag}"
    if server.show(name):
        return name
    # The tokenizer is corrected in the converted file, which only a server of our own lets us read.
    converter = server if server.private else private_server()
    with model_folder_lock():
        if not converter.show(name):
            _import(converter, repo, tag, name)
    if converter is not server:
        _create_from_gguf(server, name, partial(read_blocks, weights_file(converter, name)))
    return name


def published_template(model: str) -> str | None:
    """The model's own Jinja template, if its architecture is one that only the kit converts."""
    if not model.startswith("hf:"):
        return None
    repo, tag = split_name(model)
    if any(cache_folder().glob(f"models/manifests/*/toolcall-lab/{_short_name(repo)}/{tag}")):
        kept = _kept_template(repo, tag)
        return kept.read_bytes().decode() if kept.exists() else None
    try:
        return _new_template(repo)
    except LabError:  # the import will report it, unless the model is on a named server already
        return None


def _new_template(repo: str) -> str | None:
    architecture = _architecture(repo)
    is_new = architecture in RECIPES and architecture not in OLLAMA_ARCHITECTURES
    return (chat_template(repo, required=False) or None) if is_new else None


def _kept_template(repo: str, tag: str) -> Path:
    return cache_folder() / "models" / f"{_short_name(repo)}-{tag}.jinja"


def _short_name(repo: str) -> str:
    folder = Path(repo).expanduser()
    identity: object = repo
    if folder.is_dir():  # new files in the same folder are a new model
        folder = folder.resolve()
        identity = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in _model_files(folder)]
    return f"{re.sub(r'[^a-z0-9]+', '-', folder.name.lower()).strip('-')[:40] or 'model'}-{digest(identity)[:8]}"


def _model_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in MODEL_FILES for file in folder.glob(pattern))


def _architecture(repo: str) -> str:
    match json_file(from_hugging_face(repo, ["config.json"]) / "config.json").get("architectures"):
        case [str(name), *_]:
            return name
    raise LabError(f"{repo} has no config.json that names its architecture. {PULL_INSTEAD}.")


def _recipe(repo: str, tag: str) -> Import | None:
    """For the kit's converter, or None for Ollama's. What neither can do is refused here, before the weights come."""
    architecture = _architecture(repo)
    ollama_can = architecture in OLLAMA_ARCHITECTURES
    if not ollama_can and architecture not in RECIPES:
        raise LabError(f"{repo} is a {architecture}, which neither Ollama nor the kit converts. {PULL_INSTEAD}.")
    folder = from_hugging_face(repo, MODEL_FILES[1:])
    if not (folder / "tokenizer.json").exists():
        raise LabError(f"An import needs tokenizer.json, which {repo} lacks. {PULL_INSTEAD}.")
    if ollama_can and tag in OLLAMA_LEVELS:
        return None
    from toolcall_lab.engines.weights import converter  # numpy and gguf would slow every start

    try:
        if architecture not in RECIPES:
            raise LabError(f"it is a {architecture}")
        converter.settings(folder, RECIPES[architecture])
    except (KeyError, TypeError, ValueError) as error:
        reason = f"its config.json lacks {error}" if isinstance(error, KeyError) else error
        others = f", or choose a level of Ollama's converter ({', '.join(OLLAMA_LEVELS)})" if ollama_can else ""
        raise LabError(f"The kit cannot convert {repo}: {reason}. {PULL_INSTEAD}{others}.") from None
    if not tag.endswith("f16"):
        llama_cpp_program("llama-quantize")  # if it cannot be installed, the download is spared
    return RECIPES[architecture]


def _import(server: Server, repo: str, tag: str, name: str) -> None:
    recipe = _recipe(repo, tag)
    folder = from_hugging_face(repo, MODEL_FILES)
    if not any(folder.glob("*.safetensors")):
        raise LabError(f"An import needs safetensors weights, which {repo} lacks. {PULL_INSTEAD}.")
    print(f"Converting {name} (once; this takes minutes)", file=sys.stderr)
    draft = f"{name}-draft"  # the real name appears only when the import is whole and checked
    try:
        if recipe:
            _convert_here(server, folder, draft, tag.removeprefix("gguf-"), recipe)
        else:
            _convert_in_ollama(server, folder, draft, tag)
        _check_token_counts(server, draft, folder)
        if recipe and (template := _new_template(str(folder))):
            _kept_template(repo, tag).write_bytes(template.encode())
        server.call("POST", "/api/copy", json={"source": draft, "destination": name})
    except (Outage, OSError) as error:
        raise LabError(f"The import of {repo} failed ({error}). {PULL_INSTEAD}.") from None
    finally:
        _sweep(server)


def _sweep(server: Server) -> None:
    """Remove what this import used, and what an earlier one left when it was killed."""
    models = cache_folder() / "models"
    for scratch in [*models.glob("converting"), *models.glob("ollama-safetensors*")]:
        shutil.rmtree(scratch)
    for file in models.glob("blobs/*"):
        # Ollama's temporary files. A small one named sha256- may be a template that another process is creating.
        with suppress(FileNotFoundError):
            if file.name[0] == "Q" or (re.fullmatch(r"sha256-\d{1,10}", file.name) and file.stat().st_size > 500_000):
                file.unlink()
    for draft in list(models.glob("manifests/*/toolcall-lab/*/*-draft")):
        server.delete(f"toolcall-lab/{draft.parent.name}:{draft.name}")
    remove_unused_weights()


def _convert_here(server: Server, folder: Path, draft: str, level: str, recipe: Import) -> None:
    from toolcall_lab.engines.weights import converter

    file = cache_folder() / "models/converting/weights.gguf"  # not in /tmp, which may be held in memory
    file.parent.mkdir(exist_ok=True)
    try:
        converter.convert(folder, recipe, file)
    except (KeyError, TypeError, ValueError) as error:
        raise LabError(f"The kit cannot convert the weights in {folder}: {error}. {PULL_INSTEAD}.") from None
    _create_from_gguf(server, draft, partial(read_blocks, file if level == "f16" else converter.quantize(file, level)))


def _convert_in_ollama(server: Server, folder: Path, draft: str, level: str) -> None:
    pretokenizer = _missed_pretokenizer(folder)
    first = f"{draft}-draft" if pretokenizer else draft
    files: dict[str, str] = {}
    worker = PrivateOllama(
        log_name="import.log"
    )  # a server goes on converting after an interrupt, unless it is stopped
    try:
        converter = Server(worker.url, private=True)
        files.update((file.name, _upload(converter, partial(read_blocks, file))) for file in _model_files(folder))
        converter.create(first, files=files, **({} if level == "f16" else {"quantize": level}))
    finally:
        worker.stop()
        for blob in files.values():
            (cache_folder() / "models/blobs" / blob.replace(":", "-")).unlink(missing_ok=True)
    if pretokenizer:
        _create_from_gguf(server, draft, partial(with_pretokenizer, weights_file(server, first), pretokenizer))


def _missed_pretokenizer(folder: Path) -> str | None:
    """The name of one that a family uses and Ollama's converter does not recognise."""
    splitter = json_file(folder / "tokenizer.json").get("pre_tokenizer") or {}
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

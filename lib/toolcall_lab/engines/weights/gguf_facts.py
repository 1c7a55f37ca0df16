"""Reads what the kit needs to know of a GGUF file. That takes seconds, so the answer is kept in the cache."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import Any

from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder
from toolcall_lab.records import Record, digest

_PART = re.compile(r"-\d{5}(-of-\d{5}\.gguf)$")  # a large model comes as NAME-00001-of-00003.gguf and so on


class GgufFacts(Record):
    """This describes one model's weights, without loading them."""

    sha256: str
    quantization: str
    tensor_types: dict[str, int]
    lineage: tuple[str, int]  # the architecture and the number of parameters
    template: str
    bos_token: str
    eos_token: str
    cache_bytes_per_token: int  # what the model keeps of each token that it has read, at 16 bits


def facts_of(path: Path) -> GgufFacts:
    """Returns the facts of a file, and reads it again only if its size or time has changed."""
    parts = _parts(path)
    identity = [(str(part.resolve()), part.stat().st_size, part.stat().st_mtime_ns) for part in parts]
    kept = cache_folder() / "gguf-facts" / f"{digest(identity)}.json"
    if kept.exists():
        return GgufFacts.model_validate_json(kept.read_bytes())
    try:
        facts = _read(parts)
    except (ValueError, LookupError) as error:
        raise LabError(f"{path} is not a whole GGUF file of a model: {error}") from None
    kept.parent.mkdir(exist_ok=True)
    unfinished = kept.with_suffix(f".{id(facts)}")
    unfinished.write_text(facts.model_dump_json(), encoding="utf-8")
    unfinished.replace(kept)
    return facts


def _parts(path: Path) -> list[Path]:
    if not _PART.search(path.name):
        return [path]
    stem = _PART.sub(r"\1", path.name)
    return sorted(file for file in path.parent.iterdir() if _PART.sub(r"\1", file.name) == stem)


def _read(parts: list[Path]) -> GgufFacts:
    import gguf  # it and numpy would slow every start

    readers = [gguf.GGUFReader(part) for part in parts]
    fields = readers[0].fields
    tensors = [tensor for reader in readers for tensor in reader.tensors]

    def value(name: str, default: Any = None) -> Any:
        return fields[name].contents() if name in fields else default

    def token(role: str) -> str:
        token_id = value(f"tokenizer.ggml.{role}_token_id")
        return "" if token_id is None else fields["tokenizer.ggml.tokens"].contents(token_id)

    architecture = fields["general.architecture"].contents()
    file_types = {each.value: each.name.removeprefix("MOSTLY_") for each in gguf.LlamaFileType}
    # Each layer keeps one key and one value for a token. Their sizes are those of the matrices that make them.
    kept_numbers = sum(
        int(each.shape[-1]) for each in tensors if each.name.endswith(("attn_k.weight", "attn_v.weight"))
    )
    if not kept_numbers:  # one matrix makes them all, so assume the most that they could be
        kept_numbers = 2 * value(f"{architecture}.block_count", 0) * value(f"{architecture}.embedding_length", 0)
    return GgufFacts(
        sha256="+".join(_sha256(part) for part in parts),
        quantization=file_types.get(value("general.file_type"), ""),
        tensor_types=dict(sorted(Counter(tensor.tensor_type.name for tensor in tensors).items())),
        lineage=(architecture, sum(int(tensor.n_elements) for tensor in tensors)),
        template=value("tokenizer.chat_template", ""),
        bos_token=token("bos"),
        eos_token=token("eos"),
        cache_bytes_per_token=2 * kept_numbers,
    )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Converts Llama-shaped safetensors to a GGUF file, a tensor at a time, under llama.cpp's conventions.

A recipe holds what is particular to the model's architecture, such as GGUF's name for it.
"""

import subprocess
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np

from toolcall_lab.engines.downloads import chat_template, json_file
from toolcall_lab.engines.llama_cpp import quantizer
from toolcall_lab.engines.weights.names import PULL_INSTEAD
from toolcall_lab.engines.weights.recipes import gguf_settings
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import Import

Tensor = gguf.utility.LocalTensor
TensorType = gguf.GGMLQuantizationType
# Each of the model's layers has these tensors.
LAYER_PARTS = ("attn_norm", "attn_q", "attn_k", "attn_v", "attn_output", "ffn_norm", "ffn_gate", "ffn_up", "ffn_down")


def make_gguf(folder: Path, recipe: Import, level: str, scratch: Path) -> Path:
    """Converts and quantizes the weights in `folder`, and returns the new file, which is in the folder `scratch`."""
    scratch.mkdir(exist_ok=True)
    file = scratch / "weights.gguf"
    try:
        convert(folder, recipe, file)
    except (KeyError, TypeError, ValueError) as error:
        raise LabError(f"The kit cannot convert the weights in {folder}: {error}. {PULL_INSTEAD}.") from None
    if level == "f16":
        return file
    return quantize(file, level)


def convert(folder: Path, recipe: Import, path: Path) -> None:
    """Writes a 16-bit GGUF file. It holds no name, path or date, so its digest depends on the model alone."""
    settings = gguf_settings(folder, recipe)
    tensors = _read_tensors(folder, recipe, layers=int(settings["block_count"]))
    with closing(gguf.GGUFWriter(path, recipe.architecture)) as writer:
        main_type = _stored_type(tensors["token_embd.weight"])
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{main_type.name}"])
        for key, value in settings.items():
            if isinstance(value, float):
                writer.add_float32(f"{recipe.architecture}.{key}", value)
            else:
                writer.add_uint32(f"{recipe.architecture}.{key}", value)
        _add_tokenizer(writer, folder, recipe, vocabulary_size=int(settings["vocab_size"]))

        for name, tensor in tensors.items():
            stored_type = _stored_type(tensor)
            _, bytes_per_number = gguf.GGML_QUANT_SIZES[stored_type]
            size = int(np.prod(tensor.shape)) * bytes_per_number
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, stored_type)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()

        for name, tensor in tensors.items():
            rows = _rows_as_bytes(tensor)
            if name.endswith(("attn_q.weight", "attn_k.weight")):
                # Rotary embedding pairs a head's two halves in transformers, and neighbouring rows in llama.cpp.
                half_head = int(settings["rope.dimension_count"]) // 2
                rows = rows.reshape(-1, 2, half_head, rows.shape[1]).swapaxes(1, 2)
            writer.write_tensor_data(np.ascontiguousarray(rows))


def quantize(source: Path, level: str) -> Path:
    """Returns a new file at a level such as q4_K_M, and deletes the source to spare the disk."""
    target = source.with_stem(level)
    command: list[str | Path] = [quantizer(), source, target, level]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LabError(f"llama-quantize ended with status {done.returncode}: {done.stderr.strip()[-300:]}")
    source.unlink()
    return target


def _stored_type(tensor: Tensor) -> TensorType:
    """Returns the type that a tensor has in the file: 32 bits for a vector, and 16 for a matrix."""
    if len(tensor.shape) == 1:
        return TensorType.F32
    if tensor.dtype == "BF16":
        return TensorType.BF16
    return TensorType.F16


def _rows_as_bytes(tensor: Tensor) -> np.ndarray:
    """Returns a tensor's rows in the type that the file stores."""
    rows = np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1)
    published_type = gguf.GGMLQuantizationType[tensor.dtype]
    if published_type == _stored_type(tensor):
        return rows
    return gguf.quantize(gguf.dequantize(rows, published_type), _stored_type(tensor))


def _read_tensors(folder: Path, recipe: Import, layers: int) -> dict[str, Tensor]:
    """Returns the tensors by their GGUF names, in an order that does not depend on how they are split over files."""
    architectures = {name: key for key, name in gguf.MODEL_ARCH_NAMES.items()}
    gguf_names = gguf.get_tensor_name_map(architectures[recipe.architecture], layers)
    found = {}
    for file in sorted(folder.glob("*.safetensors")):
        for name, tensor in gguf.utility.SafetensorsLocal(file).tensors.items():
            if not name.endswith("inv_freq"):  # old checkpoints store these constants
                found[gguf_names.get_name(name, try_suffixes=[".weight"]) or name] = tensor

    expected = ["token_embd.weight"]
    for layer in range(layers):
        expected += [f"blk.{layer}.{part}.weight" for part in LAYER_PARTS]
    expected.append("output_norm.weight")
    if "output.weight" in found or json_file(folder / "config.json").get("tie_word_embeddings") is False:
        expected.append("output.weight")  # without it, llama.cpp uses the embeddings

    odd_names = sorted(found.keys() ^ set(expected))
    if odd_names:
        raise LabError(f"tensors are missing or unknown: {', '.join(odd_names[:3])}")
    odd_types = sorted({tensor.dtype for tensor in found.values()} - {"BF16", "F16", "F32"})
    if odd_types:
        raise LabError(f"tensors are of type {', '.join(odd_types)}")
    return {name: found[name] for name in expected}


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, recipe: Import, vocabulary_size: int) -> None:
    """Writes the vocabulary, the special tokens and the chat template."""
    tokenizer = json_file(folder / "tokenizer.json")
    texts = {token_id: text for text, token_id in tokenizer["model"]["vocab"].items()}
    types = dict.fromkeys(texts, gguf.TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        texts[added["id"]] = added["content"]
        types[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(recipe.pretokenizer)
    # The embeddings may have more rows than the tokenizer has tokens.
    token_ids = range(vocabulary_size)
    writer.add_token_list([texts.get(token_id, f"[PAD{token_id}]") for token_id in token_ids])
    writer.add_token_types([types.get(token_id, gguf.TokenType.UNUSED) for token_id in token_ids])

    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=vocabulary_size)
    special.add_special_token.setdefault("bos", False)  # llama.cpp's default depends on the pre-tokenizer
    special.chat_template = chat_template(str(folder), required=False) or None
    special.add_to_gguf(writer, quiet=True)

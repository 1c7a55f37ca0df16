"""Convert Llama-shaped safetensors to GGUF, a tensor at a time. The format's conventions are llama.cpp's."""

import subprocess
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np

from toolcall_lab.engines.downloads import chat_template, json_file
from toolcall_lab.engines.weights import llama_cpp_program
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import Import
from toolcall_lab.records import Json

Type = gguf.GGMLQuantizationType
BLOCK = ("attn_norm", "attn_q", "attn_k", "attn_v", "attn_output", "ffn_norm", "ffn_gate", "ffn_up", "ffn_down")


def settings(folder: Path, recipe: Import) -> dict[str, int | float]:
    """The model's numbers under GGUF's names. It needs no weights, and refuses what the file would not express."""
    config, tokenizer = json_file(folder / "config.json"), json_file(folder / "tokenizer.json")
    config |= config.get("rope_parameters") or {}  # where transformers 5 keeps them
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = tuple(step.get("type") for step in splitter.get("pretokenizers", [splitter]))
    config |= {"pre_tokenizer": steps, "normalizer": tokenizer.get("normalizer")}
    assumed: Json = {"pre_tokenizer": recipe.steps, "hidden_act": "silu", "rope_type": "default"}
    assumed |= dict.fromkeys(["normalizer", "rope_scaling", "sliding_window", "quantization_config"])
    assumed |= {"attention_bias": False, "mlp_bias": False, "no_rope_layer_interval": 4}
    assumed["no_rope_layers"] = [int(layer % 4 != 3) for layer in range(config["num_hidden_layers"])]
    if others := [f"{key} is {config[key]}" for key, value in assumed.items() if config.get(key, value) != value]:
        raise LabError(f"its {', and its '.join(others)}")
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    return {
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "vocab_size": config["vocab_size"],
        "attention.head_count": heads,
        "attention.head_count_kv": config.get("num_key_value_heads") or heads,
        **dict.fromkeys(["attention.key_length", "attention.value_length", "rope.dimension_count"], head_size),
        "attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "rope.freq_base": float(config["rope_theta"]),
        **{key: float(config[name]) for key, name in recipe.settings.items()},
    }


def convert(folder: Path, recipe: Import, path: Path) -> None:
    """Matrices stay in 16 bits. The file holds no name, path or date, so its digest depends on the model alone."""
    numbers = settings(folder, recipe)
    tensors = _tensors(folder, recipe, int(numbers["block_count"]))
    types = {name: Type.BF16 if tensor.dtype == "BF16" else Type.F16 for name, tensor in tensors.items()}
    types |= {name: Type.F32 for name, tensor in tensors.items() if len(tensor.shape) == 1}
    with closing(gguf.GGUFWriter(path, recipe.architecture)) as writer:
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{types['token_embd.weight'].name}"])
        for key, value in numbers.items():
            kind = gguf.GGUFValueType.FLOAT32 if isinstance(value, float) else gguf.GGUFValueType.UINT32
            writer.add_key_value(f"{recipe.architecture}.{key}", value, kind)
        _add_tokenizer(writer, folder, recipe, int(numbers["vocab_size"]))
        for name, tensor in tensors.items():
            size = int(np.prod(tensor.shape)) * gguf.GGML_QUANT_SIZES[types[name]][1]
            writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, types[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tensors.items():
            rows = np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1)
            if types[name].name != tensor.dtype:
                rows = gguf.quantize(gguf.dequantize(rows, gguf.GGMLQuantizationType[tensor.dtype]), types[name])
            if name.endswith(("attn_q.weight", "attn_k.weight")):
                # Rotary embedding pairs a head's two halves in transformers, and neighbouring rows in llama.cpp.
                rows = rows.reshape(-1, 2, int(numbers["rope.dimension_count"]) // 2, rows.shape[1]).swapaxes(1, 2)
            writer.write_tensor_data(np.ascontiguousarray(rows))


def _tensors(folder: Path, recipe: Import, blocks: int) -> dict[str, gguf.utility.LocalTensor]:
    """By their GGUF names, in an order that does not depend on the shards."""
    architecture = next(key for key, name in gguf.MODEL_ARCH_NAMES.items() if name == recipe.architecture)
    names = gguf.get_tensor_name_map(architecture, blocks)
    found = {
        names.get_name(name, try_suffixes=[".weight"]) or name: tensor
        for shard in sorted(folder.glob("*.safetensors"))
        for name, tensor in gguf.utility.SafetensorsLocal(shard).tensors.items()
        if not name.endswith("inv_freq")  # old checkpoints store these constants
    }
    parts = ["token_embd", *(f"blk.{block}.{part}" for block in range(blocks) for part in BLOCK), "output_norm"]
    if "output.weight" in found or json_file(folder / "config.json").get("tie_word_embeddings") is False:
        parts.append("output")  # without it, llama.cpp uses the embeddings
    expected = [f"{part}.weight" for part in parts]
    if odd := sorted(found.keys() ^ set(expected)):
        raise LabError(f"tensors are missing or unknown: {', '.join(odd[:3])}")
    if odd := sorted({tensor.dtype for tensor in found.values()} - {"BF16", "F16", "F32"}):
        raise LabError(f"tensors are of type {', '.join(odd)}")
    return {name: found[name] for name in expected}


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, recipe: Import, size: int) -> None:
    tokenizer, kinds = json_file(folder / "tokenizer.json"), gguf.TokenType
    tokens = {id_: (text, kinds.NORMAL) for text, id_ in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = (added["content"], kinds.CONTROL if added["special"] else kinds.USER_DEFINED)
    listed = [tokens.get(id_, (f"[PAD{id_}]", kinds.UNUSED)) for id_ in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(recipe.pretokenizer)
    writer.add_token_list([text for text, _ in listed])
    writer.add_token_types([kind for _, kind in listed])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    special.add_special_token.setdefault("bos", False)  # llama.cpp's default depends on the pre-tokenizer
    special.chat_template = chat_template(str(folder), required=False) or None
    special.add_to_gguf(writer, quiet=True)


def quantize(source: Path, level: str) -> Path:
    """The new file, which takes the place of the source."""
    target = source.with_stem(level)
    command: list[str | Path] = [llama_cpp_program("llama-quantize"), source, target, level]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LabError(f"llama-quantize ended with status {done.returncode}: {done.stderr.strip()[-300:]}")
    source.unlink()
    return target

"""A model of two layers with random weights, as a folder in Hugging Face's form."""

import hashlib
import json
from pathlib import Path

import numpy as np
from tokenizers import AddedToken, Regex, Tokenizer, models, pre_tokenizers

from toolcall_lab.engines.weights import converter, recipes

LLAMA, GRANITE, SMOLLM3 = "LlamaForCausalLM", "GraniteForCausalLM", "SmolLM3ForCausalLM"
TEMPLATE = "{% for message in messages %}{{ message.content }}\n{% endfor %}"
CONFIG = {
    "num_hidden_layers": 2,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 256,
    "vocab_size": 262,
    "rms_norm_eps": 1e-5,
    "rope_theta": 130000,
    "rope_scaling": None,
    "tie_word_embeddings": True,
    "eos_token_id": 257,
}
SCALES = {"attention_multiplier": 0.25, "embedding_multiplier": 12, "residual_multiplier": 0.5, "logits_scaling": 8}
LAYER = {
    "input_layernorm": ("attn_norm", (64,)),
    "self_attn.q_proj": ("attn_q", (64, 64)),
    "self_attn.k_proj": ("attn_k", (32, 64)),
    "self_attn.v_proj": ("attn_v", (32, 64)),
    "self_attn.o_proj": ("attn_output", (64, 64)),
    "post_attention_layernorm": ("ffn_norm", (64,)),
    "mlp.gate_proj": ("ffn_gate", (96, 64)),
    "mlp.up_proj": ("ffn_up", (96, 64)),
    "mlp.down_proj": ("ffn_down", (64, 96)),
}
TENSORS = {
    "model.embed_tokens": ("token_embd", (262, 64)),
    "model.norm": ("output_norm", (64,)),
    **{f"model.layers.{n}.{old}": (f"blk.{n}.{new}", shape) for n in (0, 1) for old, (new, shape) in LAYER.items()},
}
SPLITTERS = {
    LLAMA: [pre_tokenizers.Digits(True)],
    GRANITE: [],
    SMOLLM3: [pre_tokenizers.Split(Regex(r"\p{N}{1,3}"), "isolated")],
}


def values(name, shape):
    """Multiples of 1/128, which every 16-bit type holds exactly."""
    noise = hashlib.shake_128(name.encode()).digest(int(np.prod(shape)))
    return np.frombuffer(noise, np.int8).reshape(shape).astype(np.float32) / 128


def tiny(
    architecture=LLAMA,
    *,
    folder="tiny",
    tensors=TENSORS,
    shards=1,
    dtype="BF16",
    splits_as=None,
    ascii_only=False,
    **config,
):
    folder = Path(folder).resolve()
    folder.mkdir()
    config = {"architectures": [architecture], **CONFIG, **(SCALES if architecture == GRANITE else {}), **config}
    (folder / "config.json").write_text(json.dumps({key: value for key, value in config.items() if value != "absent"}))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    vocabulary = {text: id_ for id_, text in enumerate([*sorted(pre_tokenizers.ByteLevel.alphabet()), "zq"])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("z", "q")]))
    steps = [*SPLITTERS.get(splits_as or architecture, []), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps) if steps[1:] else steps[0]
    tokenizer.add_tokens([AddedToken("<|end|>", special=True), AddedToken("<tool_call>")])
    tokenizer.save(str(folder / "tokenizer.json"))
    for shard in range(shards):
        header, data = {}, b""
        for name, (_, shape) in list(tensors.items())[shard::shards]:
            numbers = values(name, shape)
            if ascii_only and "embed" in name:  # the output layer is tied, so the other tokens are never likely
                numbers[94:] = 0
            stored = {"BF16": numbers.view(np.uint16)[..., 1::2], "F32": numbers}.get(dtype, numbers.astype(np.float16))
            span = [len(data), len(data := data + stored.tobytes())]
            header[f"{name}.weight"] = {"dtype": dtype, "shape": shape, "data_offsets": span}
        text = json.dumps(header).encode()
        (folder / f"model-{shard}.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    return folder


def converted(folder):
    recipe = recipes.RECIPES[json.loads((folder / "config.json").read_text())["architectures"][0]]
    converter.convert(folder, recipe, folder.with_suffix(".gguf"))
    return folder.with_suffix(".gguf")

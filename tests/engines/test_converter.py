"""The kit's converter, on tiny models of each architecture."""

import hashlib
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest

import toolcall_lab as lab
from tiny_model import GRANITE, LLAMA, SMOLLM3, TEMPLATE, TENSORS, converted, tiny, values
from toolcall_lab.engines.weights import converter, names


def read(file):
    reader = gguf.GGUFReader(file)
    return {key: field.contents() for key, field in reader.fields.items()}, {each.name: each for each in reader.tensors}


@pytest.mark.parametrize(
    ("architecture", "dtype", "name", "pretokenizer", "stored"),
    [
        (LLAMA, "BF16", "llama", "smollm", "BF16"),
        (GRANITE, "F16", "granite", "gpt-2", "F16"),
        (SMOLLM3, "F32", "smollm3", "llama-bpe", "F16"),
    ],
)
def test_every_tensor_arrives_under_its_name_with_heads_interleaved(architecture, dtype, name, pretokenizer, stored):
    fields, tensors = read(converted(tiny(architecture, dtype=dtype)))
    assert (fields["general.architecture"], fields["tokenizer.ggml.pre"]) == (name, pretokenizer)
    assert (fields[f"{name}.attention.head_count_kv"], fields[f"{name}.rope.freq_base"]) == (1, 130000)
    assert len(tensors) == len(TENSORS)  # tied embeddings are stored once
    for old, (new, shape) in TENSORS.items():
        tensor, expected = tensors[f"{new}.weight"], values(old, shape)
        if new.endswith(("attn_q", "attn_k")):
            expected = expected[
                [head + n + half for head in range(0, shape[0], 32) for n in range(16) for half in (0, 16)]
            ]
        assert tensor.tensor_type.name == (stored if shape[1:] else "F32")
        assert np.array_equal(gguf.dequantize(tensor.data, tensor.tensor_type), expected), new


def test_granite_has_its_four_scales():
    fields, _ = read(converted(tiny(GRANITE)))
    keys = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale")
    assert [fields[f"granite.{key}"] for key in keys] == [0.25, 12, 0.5, 8]


def test_the_file_holds_the_vocabulary_and_the_published_template():
    fields, _ = read(converted(tiny(SMOLLM3)))
    kinds = [gguf.TokenType(kind).name for kind in fields["tokenizer.ggml.token_type"]]
    assert fields["tokenizer.ggml.tokens"][256:259] == ["zq", "<|end|>", "<tool_call>"]
    assert kinds[256:] == ["NORMAL", "CONTROL", "USER_DEFINED", *["UNUSED"] * 3]
    assert (fields["tokenizer.ggml.merges"], fields["tokenizer.ggml.eos_token_id"]) == (["z q"], 257)
    assert (fields["tokenizer.chat_template"], fields["tokenizer.ggml.add_bos_token"]) == (TEMPLATE, False)


def test_an_untied_output_is_kept():
    folder = tiny(tensors=TENSORS | {"lm_head": ("output", (262, 64))}, tie_word_embeddings=False)
    output = read(converted(folder))[1]["output.weight"]
    assert np.array_equal(gguf.dequantize(output.data, output.tensor_type), values("lm_head", (262, 64)))


def test_the_bytes_depend_on_neither_folder_nor_shards_nor_the_form_of_the_config():
    newer = {"rope_theta": "absent", "rope_parameters": {"rope_type": "default", "rope_theta": 130000.0}}
    whole = converted(tiny()).read_bytes()
    assert converted(tiny(folder="elsewhere", shards=3, **newer)).read_bytes() == whole
    # Digests are in trial keys: a change here would make users' stored trials run again.
    assert hashlib.sha256(whole).hexdigest()[:16] == "7668da16f9e7f304"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tensors": dict(list(TENSORS.items())[:-1])}, "blk.1.ffn_down"),
        ({"tensors": TENSORS | {"model.layers.0.extra": ("", (64,))}}, "extra"),
        ({"tie_word_embeddings": False}, "output.weight"),
        ({"dtype": "I16"}, "type I16"),
    ],
)
def test_weights_of_another_shape_are_refused(changes, message):
    with pytest.raises(lab.LabError, match=message):
        converted(tiny(**changes))


@pytest.mark.ollama
def test_the_quantizer_makes_every_level():
    whole = converted(tiny(SMOLLM3))
    for level in names.LEVELS.removesuffix(", f16").split(", "):
        fields, _ = read(converter.quantize(Path(shutil.copy(whole, "source.gguf")), level))
        assert gguf.LlamaFileType(fields["general.file_type"]).name == f"MOSTLY_{level.upper()}"

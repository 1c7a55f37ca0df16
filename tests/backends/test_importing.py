"""Importing hf: models into Ollama, from the choice of converter to the clean-up."""

import json
import platform
import shutil
import sys
from pathlib import Path

import pytest

import toolcall_lab as lab
from tiny_model import GRANITE, LLAMA, SMOLLM3, TEMPLATE, TENSORS, converted, tiny
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.ollama import importing
from toolcall_lab.backends.ollama.api import Server, connect
from toolcall_lab.engines import downloads
from toolcall_lab.engines.ollama import PrivateOllama, ollama_binary
from toolcall_lab.engines.ollama_folder import model_folder_lock
from toolcall_lab.engines.weights import names, recipes
from toolcall_lab.files import cache_folder


@pytest.fixture
def hub(monkeypatch):
    """Serves ./tiny under any name, and lists the files that were asked for."""
    fetched = []

    def download(repo, allow_patterns, **_):
        fetched.extend(file.name for pattern in allow_patterns for file in Path("tiny").glob(pattern))
        if not Path("tiny").exists():
            raise OSError("offline")
        return Path("tiny").resolve()

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return fetched


@pytest.mark.parametrize(
    ("architecture", "changes", "message"),
    [
        ("MambaForCausalLM", {}, "MambaForCausalLM, which neither"),
        ("Qwen2ForCausalLM", {}, "it is a Qwen2ForCausalLM.*q4_K_M"),
        (LLAMA, {"splits_as": SMOLLM3}, "pre_tokenizer.*q4_K_M"),
        (LLAMA, {"rope_scaling": {"rope_type": "llama3", "factor": 32}}, "rope_scaling"),
        (LLAMA, {"rope_parameters": {"rope_type": "yarn"}}, "rope_type is yarn"),
        (LLAMA, {"attention_bias": True}, "attention_bias"),
        (LLAMA, {"architectures": []}, "names its architecture"),
        (SMOLLM3, {"no_rope_layers": [0, 1]}, "no_rope_layers"),
        (GRANITE, {"logits_scaling": "absent"}, "lacks 'logits_scaling'"),
    ],
)
def test_what_cannot_be_converted_is_refused_before_the_weights_come(hub, architecture, changes, message):
    tiny(architecture, **changes)
    with pytest.raises(lab.LabError, match=message):
        importing._import(None, "some/model", "q5_K_M", "name")
    assert "config.json" in hub and not [name for name in hub if name.endswith(".safetensors")]


@pytest.mark.parametrize(
    ("architecture", "level", "ours"),
    [
        *((LLAMA, level, False) for level in ("Q4_K_M", "q4_k_s", "q8_0", "f16", "BF16")),
        ("Qwen2ForCausalLM", "q8_0", False),
        (LLAMA, "gguf-f16", True),
        (GRANITE, "f16", True),
    ],
)
def test_ollamas_converter_keeps_what_it_can_do(architecture, level, ours):
    assert bool(recipes.choose_recipe(*names.split_name(f"hf:{tiny(architecture)}:{level}"))) == ours


def test_a_level_has_one_tag_however_it_is_spelt():
    tags = {"Q2_k": "q2_K", "gguf-q6_k": "q6_K", "GGUF-Q4_k_m": "gguf-q4_K_M", "gguf-bf16": "gguf-f16", "bf16": "f16"}
    assert {level: names.split_name(f"hf:a/b:{level}")[1] for level in tags} == tags


@pytest.mark.parametrize("model", ["hf:a/b", "hf:a/b:q7_K", "hf:a/b:gguf-", "hf::q8_0", "hf:a b/c:q8_0"])
def test_a_bad_name_is_refused_at_once(model):
    with pytest.raises(lab.LabError, match=r"hf:REPO:QUANT.*q2_K"):
        backend_for(model).check({})


@pytest.mark.parametrize(("architecture", "template"), [(LLAMA, None), (GRANITE, TEMPLATE), (SMOLLM3, TEMPLATE)])
def test_only_a_new_architecture_brings_its_template(hub, architecture, template):
    tiny(architecture)
    assert importing.published_template("hf:some/model:q5_K_M") == template
    assert importing.published_template("llama3.2") is None and "model-0.safetensors" not in hub


def test_of_several_templates_the_one_for_tools_is_taken():
    named = [{"name": "default", "template": "plain"}, {"name": "tool_use", "template": "tools"}]
    with pytest.raises(lab.LabError, match="no chat template"):
        downloads.chat_template(".")
    Path("tokenizer_config.json").write_text(json.dumps({"chat_template": named}))
    assert downloads.chat_template(".") == "tools"


def cached_files():
    return sorted(file for file in (cache_folder() / "models").rglob("*") if file.is_file())


@pytest.fixture
def private():
    server = connect()
    with model_folder_lock():
        importing._clean_up(server)
    return server


@pytest.fixture
def named(monkeypatch, tmp_path):
    """A server with a folder of its own, as --host would name."""
    binary = ollama_binary()
    with monkeypatch.context() as patch:
        patch.setenv("TOOLCALL_LAB_CACHE", str(tmp_path / "host"))
        process = PrivateOllama(binary)
    yield Server(process.url)
    process.stop()


@pytest.mark.ollama
def test_a_new_architecture_reaches_a_named_server_and_then_needs_no_network(private, named, hub):
    folder, model = tiny(GRANITE), "hf:some/granite:f16"
    name = importing.import_model(named, model)
    try:
        assert importing.weights_file(named, name).read_bytes() == converted(folder).read_bytes()
        shutil.rmtree(folder)  # the hub now fails
        assert importing.import_model(named, model) == importing.import_model(private, model) == name
        assert importing.published_template(model) == TEMPLATE
    finally:
        private.delete(name)


@pytest.mark.ollama
@pytest.mark.parametrize(
    ("level", "step", "error"),
    [
        ("gguf-f16", "check_token_counts", lab.LabError),
        ("gguf-f16", "_upload", KeyboardInterrupt),
        ("q8_0", "check_token_counts", KeyboardInterrupt),
    ],
)
def test_a_failure_or_an_interrupt_leaves_nothing(private, monkeypatch, level, step, error):
    def fail(*_):
        assert cached_files() != before
        raise error

    # Large enough for its weights not to be taken for a template.
    folder = tiny(tensors=TENSORS | {"model.embed_tokens": ("", (4096, 64))}, vocab_size=4096)
    before = cached_files()
    monkeypatch.setattr(importing, step, fail)
    with pytest.raises(error):
        importing.import_model(private, f"hf:{folder}:{level}")
    assert cached_files() == before


@pytest.mark.ollama
@pytest.mark.parametrize("level", ["gguf-f16", "f16"])
def test_a_cut_file_is_one_error_and_what_a_killed_import_left_goes_too(private, level):
    before, folder = cached_files(), tiny()
    for name in ("converting/q2_K.gguf", "ollama-safetensors1/fp16", "blobs/Q4_K_M123", "blobs/sha256-123"):
        (file := cache_folder() / "models" / name).parent.mkdir(exist_ok=True)
        file.write_bytes(bytes(600_000))
    (folder / "model-0.safetensors").write_bytes((folder / "model-0.safetensors").read_bytes()[:-9000])
    with pytest.raises(lab.LabError, match="Pull a GGUF"):
        importing.import_model(private, f"hf:{folder}:{level}")
    assert cached_files() == before


@pytest.mark.ollama
def test_smollm2_answers_at_a_level_that_ollama_cannot_make():
    backend = backend_for("hf:HuggingFaceTB/SmolLM2-135M-Instruct:Q5_1")
    options = {"num_predict": 1, "temperature": 0, "num_thread": 1}
    assert backend.complete("The capital of France is", options, lambda text: None).content == " Paris"
    assert backend.describe().tensor_types["Q5_1"] == 210 and importing.published_template(backend.model) is None
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):  # another build may round differently
        assert backend.describe().weights[:16] == "ab60b57c238ab945"

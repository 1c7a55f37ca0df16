"""The model folder of the private Ollama, as older and current versions lay it out."""

import hashlib
import json

from toolcall_lab.engines import ollama_folder


def blob(content):
    file = ollama_folder.path() / "blobs" / f"sha256-{hashlib.sha256(content).hexdigest()}"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


def manifest_of(listed):
    return blob(json.dumps({"layers": [{"digest": listed.name.replace("-", ":")}]}).encode())


def name(path, manifest):
    link = ollama_folder.path() / path
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(manifest)


def test_only_weights_that_no_manifest_reaches_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLCALL_LAB_CACHE", str(tmp_path))
    older, current, listed, unused = (blob(b"GGUF" + bytes([number]) * 600_000) for number in range(4))
    name("manifests/registry.ollama.ai/toolcall-lab/older/f16", manifest_of(older))
    name("manifests-v2/ollama.com/toolcall-lab/current/f16-draft", manifest_of(current))
    name("manifests-v2/ollama.com/library/listed/latest", manifest_of(manifest_of(listed)))

    ollama_folder.remove_unused_weights()

    assert older.exists() and current.exists() and listed.exists() and not unused.exists()
    assert ollama_folder.is_imported("older", "f16") and ollama_folder.drafts() == ["toolcall-lab/current:f16-draft"]

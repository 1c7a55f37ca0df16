"""The flags that depend on the machine and on the server's age. No server is started."""

from pathlib import Path

import pytest

from toolcall_lab.engines import llama_server
from toolcall_lab.engines.llama_server import Launch, PrivateLlamaServer

SIXTEEN_SLOTS = Launch(Path("model.gguf"), slots=16, quantization="Q4_K_M")
A_GPU = "Available devices:\n  CUDA0: Tesla T4 (15095 MiB, 14992 MiB free)\n"


@pytest.fixture
def command_of(monkeypatch):
    def command(launch, *, features=("avx2", "avx512_vnni"), devices="", usage="--kv-unified-per-slot N"):
        started = []
        outputs = {"--help": usage, "--list-devices": devices}
        monkeypatch.setattr(llama_server, "llama_server_binary", lambda: "llama-server")
        monkeypatch.setattr(llama_server, "_output_of", lambda binary, flag: outputs[flag])
        monkeypatch.setattr(llama_server, "cpu_features", lambda: features)
        monkeypatch.setattr(PrivateLlamaServer, "start", lambda self, words, environment: started.extend(words))
        PrivateLlamaServer(launch).scratch.cleanup()
        return started

    return command


def test_many_slots_take_turns_only_on_a_cpu_whose_products_are_cheap(command_of):
    assert "--no-cont-batching" in command_of(SIXTEEN_SLOTS)
    assert "--no-cont-batching" not in command_of(SIXTEEN_SLOTS, features=("avx2",))
    assert "--no-cont-batching" not in command_of(SIXTEEN_SLOTS, devices=A_GPU)
    assert "--no-cont-batching" not in command_of(SIXTEEN_SLOTS._replace(slots=6))


def test_an_older_server_gets_a_cache_for_each_slot(command_of):
    older = command_of(SIXTEEN_SLOTS, usage="--kv-unified")
    assert "--no-kv-unified" in older
    assert not {"--kv-unified", "--no-repack", "--no-cont-batching"} & set(older)
    assert {"--kv-unified", "--no-repack"} <= set(command_of(SIXTEEN_SLOTS))

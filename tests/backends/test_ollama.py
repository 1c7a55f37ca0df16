"""Finding an Ollama, and reading what it says of a model."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import toolcall_lab as lab
from scripted import TOOL_TEMPLATE, Reply
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.ollama import api, obtaining
from toolcall_lab.cli import main
from toolcall_lab.engines import ollama as process

HELLO, FOOBAR = (lab.suite().where(id=name) for name in ("hello", "foobar"))


@pytest.mark.parametrize(
    ("host", "url"),
    [
        (":11435", "http://127.0.0.1:11435"),
        ("::", "http://[::1]:11434"),
        ("[::]:1", "http://[::1]:1"),
        ("[::1]", "http://[::1]:11434"),
        ("::1", "http://[::1]:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (' "localhost:80" ', "http://localhost"),
        ("example.com/ollama", "http://example.com:11434/ollama"),
        ("https://me:secret@example.com/a/", "https://example.com/a"),
        ("http://example.com", "http://example.com"),
    ],
)
def test_a_host_is_read_as_ollama_reads_it(host, url):
    assert api.Server(host).url == url


def test_ollama_host_may_be_a_port_alone(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://127.0.0.1"))
    assert lab.run("model", HELLO, 1).passed.all()


def test_a_running_ollama_is_mentioned_before_its_model_is_downloaded_again(server, other, monkeypatch, capsys):
    monkeypatch.setattr("toolcall_lab.backends.addresses.USUAL_HOST", other.url)
    other.models["llama3.2"] = server.registry["llama3.2"] = {"template": TOOL_TEMPLATE}
    obtaining.obtain(api.Server(server.url, private=True), "llama3.2")
    notice = capsys.readouterr().err.partition("Pulling")[0]
    assert "already has llama3.2" in notice and f"--host {other.url}" in notice


def test_a_type_of_kv_cache_gets_its_own_server_and_trials(server, other, monkeypatch):
    def stand_in(log_name, kv_cache):
        return SimpleNamespace(url=(other if kv_cache else server).url, running=True, log=Path("log"))

    backend_for("model")  # imports the back end now, or it would keep the stand-in for good
    monkeypatch.setattr(process, "PrivateOllama", stand_in)
    monkeypatch.setattr(process, "_started", {})
    monkeypatch.setattr(api.Server, "count_tokens", lambda *_: 1)
    quantized = lab.Setup("model", options={"kv_cache": "q4_0"})
    with pytest.raises(lab.LabError, match="Leave out --host"):
        lab.run(quantized, HELLO, 1, host=server.url)
    Path("log").write_text("FlashAttention:Disabled KvSize:4096 KvCacheType: NumThreads:2")
    with pytest.raises(lab.LabError, match="f16 for this model, not q4_0"):
        lab.run(quantized, HELLO, 1)
    Path("log").write_text("FlashAttention:Enabled KvSize:4096 KvCacheType:q4_0 NumThreads:2")
    assert lab.run(["model", quantized], HELLO, 1).passed.all()
    assert server.generations == other.generations and len(other.generations) == 1 and len(lab.load()) == 2


@pytest.mark.ollama
def test_a_quantized_kv_cache_changes_the_first_tokens_probabilities(small, monkeypatch):
    monkeypatch.setattr(process, "_started", {"": process._started[""]})
    setups = [lab.Setup(lab.SMALL_MODEL, template="chatml", options={"kv_cache": kind}) for kind in ("f16", "q4_0")]
    try:
        plain, quantized = (trial.steps[0].top_logprobs for trial in lab.probe(setups, HELLO).trial)
    finally:
        for kind in process._started.keys() - {""}:
            process._started[kind].stop()
    assert plain and quantized and plain != quantized


def test_windows_is_told_what_works_before_anything_is_installed(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(process, "ollama_binary", pytest.fail)
    with pytest.raises(lab.LabError, match=r"Windows.*--host"):
        process.PrivateOllama()


def test_a_gpu_is_reported_only_for_a_model_that_is_on_it(server):
    server.models = {"a": {"size": 10, "size_vram": 0}, "b": {"size": 10, "size_vram": 8}}
    assert api.Server(server.url).placement() == ["a runs on the CPU.", "b runs on the GPU (80% of it)."]


def test_gpt_oss_is_read_by_harmony_though_its_modelfile_does_not_say_so(server):
    template = "<|start|>{{ .Tools }}{{ if .ToolCalls }}<|start|>assistant to={{ end }}<|end|>"
    server.models["gpt-oss"] = {"template": template, "details": {"family": "gptoss"}}
    server.script = lambda body: Reply(calls=[("foobar", {"input": 30})], raw="commentary, in a form of its own")
    row = lab.run(lab.Setup("gpt-oss", max_steps=1), FOOBAR, 1, host=server.url).iloc[0]
    assert (row.trial.stack.marker, row.lost_calls, row.invented_calls) == (None, 0, 0)


def test_a_500_from_the_parser_is_a_malformed_call_on_either_protocol(server):
    server.script = lambda body: Reply("XML syntax error on line 4: unexpected EOF", status=500)
    trials = lab.run(["model", "openai:model"], FOOBAR, 1, host=server.url)
    assert trials.reason.tolist() == ["malformed-call"] * 2 and len(server.generations) == 2


def test_a_model_without_tools_is_not_sent_to_a_template_in_other_tokens(server):
    server.models["gemma3"] = {"template": "<start_of_turn>user {{ .Prompt }}<end_of_turn>"}
    with pytest.raises(lab.LabError, match=r"hf:REPO.*--agent react") as refusal:
        lab.run("gemma3", HELLO, 1, host=server.url)
    assert "chatml" not in str(refusal.value)


def test_a_go_template_gets_a_fixed_date_under_the_same_name(server):
    server.models["model"]["template"] += ' currentDate {{ currentDate "2006" }}{{ printf "%s" yesterdayDate }}'
    assert lab.run("model", HELLO, 1, host=server.url).template[0] == "own"
    assert server.template_of(server.generations[0]).endswith(
        ' currentDate {{ "2025-07-01" }}{{ printf "%s" "2025-06-30" }}'
    )


@pytest.mark.parametrize(("model", "first"), [("llama3.2", "none"), (lab.DEFAULT_MODEL, "always-call")])
def test_make_run_measures_a_model_as_it_is(model, first):
    root = os.path.join(os.path.dirname(__file__), "../..")
    command = os.popen(f"make -n -C {root} run MODEL={model}").read().split()
    assert command[command.index("--wording") + 1] == first


def test_the_wording_none_leaves_the_model_alone_and_the_output_says_what_was_added(server, capsys):
    assert (
        main(["run", "--model", "model", "--host", server.url, "--wording", "none", "always-call", "--repeats", "1"])
        == 0
    )
    used = capsys.readouterr().out.partition("What each setup used")[2].split("\n")[2:4]
    assert [line.split() for line in used] == [
        ["default", "model", "own", "-", "chat"],
        ["always-call", "model", "hermes", "always-call", "chat"],
    ]

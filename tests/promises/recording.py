"""The runs behind a release's specimens. `python -m promises.recording FOLDER`, run in tests/, records new ones."""

import gzip
import shutil
import sys
from pathlib import Path

import toolcall_lab as lab
from scripted import TOOL_TEMPLATE, Reply, Scripted, call

ROOT = Path(__file__).parents[2]
TEMPLATES = ["chatml", "chatml-user", "hermes", "llama3-bare", "llama3.1", "llama3.2", "mistral", "smollm2-tuned"]
WORDINGS = ["always-call", "call-or-refuse", "relevant-only", "smollm2-tuned"]
MODELS = ["model", "llama", "mistral", "thinker", "gemma", "openai:gpt"]
JINJA = lab.Template(name="mine", source="<|im_start|><tool_call>{{ tools | tojson }}{{ messages }}", language="jinja")


def scripted_runs(server, store):
    """Every way in which a setup reaches a trial's key."""
    server.models |= {
        "llama": {"template": "<|start_header_id|><|eot_id|>{{ .Tools }}", "parameters": 'stop "<|eot_id|>"'},
        "mistral": {"template": "[INST]{{ .Tools }}", "system": "Be kind."},
        "thinker": {"template": TOOL_TEMPLATE, "capabilities": ["thinking"]},
        "gemma": {"template": "<start_of_turn>{{ .Tools }}<end_of_turn>", "parameters": "top_k 64"},
        "toolless": {"template": "<|im_start|>{{ .Prompt }}"},
    }
    server.script = lambda body: (
        call("foobar", input=30)
        if body.get("tools") and "foobar(" in body["messages"][-1]["content"]
        else Reply("Hi 32", top={"Hi": -0.1, "<": -2.4})
    )
    other_tokens = lab.Template(name="other", source="{{ .Tools }}<end_of_turn><|end_of_text|><|user|><|end|></s>")
    setups = [
        *(lab.Setup("model", template=name) for name in [*TEMPLATES, JINJA, other_tokens]),
        *(lab.Setup("model", wording=name) for name in WORDINGS),
        *(lab.Setup(name, wording=words) for name in MODELS for words in (None, "always-call")),
        *(lab.Setup(name, agent=style) for name in ("model", "toolless") for style in ("raw", "react")),
        lab.Setup("model", options={"temperature": 1, "stop": "END", "seed": 3, "format": "json"}, max_steps=2),
        lab.Setup("thinker", options={"think": False}),
        lab.Setup("openai:gpt", agent="react"),
        lab.Setup("openai:gpt", wording="smollm2-tuned", options={"tool_choice": "auto"}),
    ]
    setups = [setup.but(label=f"setup {number}") for number, setup in enumerate(setups)]
    place = {"host": server.url, "store": store}
    return [
        lab.run(setups, lab.suite().where(id="foobar"), 1, **place),
        lab.probe(setups[:3], lab.suite().where(id="hello"), **place),
        lab.run("model", "classic-part1", 2, **place),
        lab.run("model", lab.suite("everyday:dev").one_per_family(), 1, **place),
        lab.run("model", "research", 1, **place),
        lab.run("model", lab.suite(ROOT / "data/examples/cases.csv", ROOT / "data/examples/tools.json"), 1, **place),
    ]


def real_runs(store):
    """On SmolLM2-135M, imported as the release imports it."""
    base = lab.Setup(lab.SMALL_MODEL, options={"num_predict": 8, "num_thread": 1})
    published = lab.SMALL_MODEL.rpartition(":")[0]
    setups = [base, base.but(agent="raw"), base.but(agent="react"), base.but(template=published)]
    hello = lab.suite().where(id="hello")
    return [lab.run(setups, hello, 1, store=store), lab.probe(base, hello, store=store)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    scripted_runs(Scripted(), folder / "scripted")
    real_runs(folder / "real")
    for store in (folder / "scripted", folder / "real"):
        lines = b"".join(path.read_bytes() for path in sorted(store.iterdir()))
        shutil.rmtree(store)
        store.mkdir()
        (store / "trials.jsonl.gz").write_bytes(gzip.compress(lines, mtime=0))

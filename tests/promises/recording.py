"""What a release promises, as data. `python -m promises.recording FOLDER`, run in tests/, records a new release."""

import argparse
import dataclasses
import gzip
import hashlib
import inspect
import json
import shutil
import sys
from pathlib import Path

import papermill

import toolcall_lab as lab
from scripted import TOOL_TEMPLATE, Reply, Scripted, call
from toolcall_lab import cli, colab

ROOT = Path(__file__).parents[2]
TEMPLATES = ["chatml", "chatml-user", "hermes", "llama3-bare", "llama3.1", "llama3.2", "mistral", "smollm2-tuned"]
WORDINGS = ["always-call", "call-or-refuse", "relevant-only", "smollm2-tuned"]
MODELS = ["model", "llama", "mistral", "thinker", "gemma", "openai:gpt"]
JINJA = lab.Template(name="mine", source="<|im_start|><tool_call>{{ tools | tojson }}{{ messages }}", language="jinja")


def parameters(function):
    def default(value):
        return "required" if value is inspect.Parameter.empty else repr(value)

    signature = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, default(each.default)] for each in signature]


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("toolcall_lab")]
    names = {name for base in ours for name in vars(base) if not name.startswith(("_", "model_"))}
    fields = [*getattr(cls, "model_fields", ())]
    fields += [each.name for each in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    methods = [name for name in [*sorted(names), "__init__"] if inspect.isfunction(getattr(cls, name, None))]
    return {
        "attributes": sorted({*fields, *names} - set(methods)),
        "methods": {name: parameters(getattr(cls, name)) for name in methods},
    }


def flags(parser):
    return {
        (action.option_strings or [action.dest])[-1]: {
            "values": action.nargs,
            "default": action.default,
            "required": action.required,
            "choices": list(action.choices or []),
        }
        for action in parser._actions
    }


def surface():
    public = {name: getattr(lab, name) for name in lab.__all__} | {"colab.set_up": colab.set_up}
    [commands] = [action for action in cli.parser()._actions if isinstance(action, argparse._SubParsersAction)]
    notebooks = {path.name: papermill.inspect_notebook(str(path)) for path in sorted(ROOT.glob("notebooks/*.ipynb"))}
    return {
        "constants": {name: value for name, value in public.items() if isinstance(value, str)},
        "functions": {name: parameters(value) for name, value in public.items() if inspect.isfunction(value)},
        "classes": {name: members(value) for name, value in public.items() if inspect.isclass(value)},
        "commands": {name: flags(parser) for name, parser in commands.choices.items()},
        "notebooks": {
            name: {each["name"]: [each["inferred_type_name"], each["default"]] for each in declared.values()}
            for name, declared in notebooks.items()
        },
        "templates": {name: hashlib.sha256(lab.template(name).source.encode()).hexdigest() for name in TEMPLATES},
        "wordings": {name: lab.wording(name).as_json(exclude={"about"}) for name in WORDINGS},
    }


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


def columns(samples, probes):
    tables = {"run": samples, "probe": probes, "summary": lab.summary(samples)}
    return {name: list(table) for name, table in (tables | {"compare": lab.compare(samples, "setup 0")}).items()}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    frames = scripted_runs(Scripted(), folder / "scripted")
    real_runs(folder / "real")
    for store in (folder / "scripted", folder / "real"):
        lines = b"".join(path.read_bytes() for path in sorted(store.iterdir()))
        shutil.rmtree(store)
        store.mkdir()
        (store / "trials.jsonl.gz").write_bytes(gzip.compress(lines, mtime=0))
    promised = surface() | {"columns": columns(*frames[:2])}
    lines = [f"{json.dumps(part)}: {json.dumps(content)}" for part, content in promised.items()]
    (folder / "surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

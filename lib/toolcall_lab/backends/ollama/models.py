"""Obtain a model on an Ollama server, describe it, and serve it under another template."""

import json
import re
import sys
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property

from tqdm.auto import tqdm

from toolcall_lab.backends.base import NATIVE, Description
from toolcall_lab.backends.ollama import api
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.engines.ollama import model_folder_lock
from toolcall_lab.engines.weights import importing
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json, Template, digest

_FORMS = "Use NAME[:TAG], hf:REPO:QUANT, llamacpp:NAME or openai:NAME."
_CONTROL = 3  # GGUF's type of a token that is not printed
_OLLAMA_NAME = re.compile(r"(\w[\w.:-]*/){0,2}\w[\w.-]*(:\w[\w.-]*)?")


def check_model_name(model: str) -> None:
    if model.startswith("hf:"):
        importing.split_name(model)
    elif not _OLLAMA_NAME.fullmatch(model):
        compact = "".join(model.split())
        remedy = f"Did you mean {compact!r}?" if _OLLAMA_NAME.fullmatch(compact) else ""
        raise LabError(f"{model!r} is not a valid model name. {remedy or _FORMS}")


@dataclass
class Model:
    server: Server
    name: str
    shown: Json  # the server's description of it
    pulled: bool = False  # it was absent until we pulled it, so it is ours to remove

    @property
    def _blobs(self) -> list[str]:
        return re.findall(r"^(?:FROM|ADAPTER) .*sha256[-:](\w{64})", self.shown.get("modelfile", ""), re.M)

    @cached_property
    def description(self) -> Description:
        shown = self.shown
        built_ins = re.findall(r"^(?:RENDERER|PARSER) .+", shown.get("modelfile", ""), re.M)
        options: Json = {}
        for name, value in re.findall(r"^(\w+) +(.+)$", shown.get("parameters", ""), re.M):
            options[name] = [*options.get(name, []), json.loads(value)] if name == "stop" else json.loads(value)
        source, details = shown.get("template", ""), shown.get("details", {})
        # From 0.30 on, the server shows the weights' Jinja template if that is the one that it has chosen.
        is_jinja = self.server.runs_llama_server and not built_ins and bool(re.search(r"\{%-?\s*(if|for|set) ", source))
        # gpt-oss gets Harmony's parser with no line in its Modelfile.
        is_harmony = details.get("family") in ("gptoss", "gpt-oss") and "<|start|>" in source and "<|end|>" in source
        structs = r"\.Function" if self.server.runs_llama_server else r"." if self.server.is_at_least(0, 14) else None
        lineage = ("architecture", "parameter_count", "basename", "finetune")
        return Description(
            name=self.name,
            weights="+".join(self._blobs) or self.name,  # a model that the server only relays has no file
            server=f"ollama {self.server.version}",
            address="" if self._blobs else self.server.shown,
            quantization=details.get("quantization_level", ""),
            tensor_types=dict(sorted(Counter(tensor["type"] for tensor in shown.get("tensors", [])).items())),
            lineage=[shown.get("model_info", {}).get(f"general.{name}") for name in lineage],
            template=Template(name=NATIVE, source=source, language="jinja" if is_jinja else "go"),
            prompting=[shown.get("system", ""), shown.get("messages", []), built_ins],
            system=shown.get("system", ""),
            options=options,
            has_tools="tools" in shown.get("capabilities", []),
            thinks="thinking" in shown.get("capabilities", []),
            rendered_by_code=bool(built_ins),
            parsed_by_code=bool(built_ins) or (is_harmony and not is_jinja),
            structs=None if built_ins else structs,
        )

    @cached_property
    def _vocabulary(self) -> Json:
        return (self.server.show(self.name, verbose=True) or {}).get("model_info", {})

    @cached_property
    def control_tokens(self) -> set[str]:
        tokens, types = (self._vocabulary.get(f"tokenizer.ggml.{part}") or [] for part in ("tokens", "token_type"))
        return {token for token, type_ in zip(tokens, types, strict=False) if type_ == _CONTROL}

    @property
    def special_tokens(self) -> dict[str, str]:
        info = self._vocabulary
        ids = {f"{role}_token": info.get(f"tokenizer.ggml.{role}_token_id") for role in ("bos", "eos")}
        return {name: "" if id_ is None else info["tokenizer.ggml.tokens"][id_] for name, id_ in ids.items()}

    def window(self) -> int:
        """It shows only once the model is loaded."""
        with suppress(LabError, Outage, KeyError, ValueError):
            self.server.call("POST", "/api/generate", json={"model": self.name, "stream": False})
            loaded = self.server.call("GET", "/api/ps")["models"]
            # Models that share weights are listed under the first one's name.
            size = self.shown["details"]["parameter_size"]
            return max(entry["context_length"] for entry in loaded if entry["details"]["parameter_size"] == size)
        return 0

    @property
    def _variant_prefix(self) -> str:
        parent = self.description
        return f"toolcall-lab/variant-{digest([parent.name, parent.weights, parent.prompting])[:12]}:"

    def with_template(self, source: str, *, keep_built_ins: bool = False) -> "Model":
        """The same weights under a name of the kit's own. The original is never touched."""
        name = self._variant_prefix + digest(source)[:12] + "-kept" * keep_built_ins
        if not (shown := self.server.show(name)):
            # A model made from its parent inherits a built-in renderer. One made from the file does not.
            origin: Json = {"from": self._stored_name()}
            if self.description.rendered_by_code and not keep_built_ins:
                origin = {"files": {"weights.gguf": f"sha256:{self._blobs[0]}"}}
            self.server.create(name, template=source, **origin)
            shown = self.server.show(name)
        return Model(self.server, name, shown or {})

    def finer(self) -> str | None:
        """The largest model of the same name and lineage, if it is larger than this one."""
        for name in self._names_on_server():
            if name.partition(":")[0].casefold() == self.name.partition(":")[0].casefold():
                other = Model(self.server, name, self.server.show(name) or {}).description
                if other.weights == self.description.weights:
                    break
                if other.lineage == self.description.lineage:
                    return name
        return None

    def _names_on_server(self) -> list[str]:
        """The largest first."""
        listed = self.server.call("GET", "/api/tags")["models"]
        return [entry["name"] for entry in sorted(listed, key=lambda entry: -entry.get("size", 0))]

    def _stored_name(self) -> str:
        """Ollama may store a name in another case, and would try to pull a parent that is not spelt so."""
        spellings = (self.name.casefold(), f"{self.name}:latest".casefold())
        return next((name for name in self._names_on_server() if name.casefold() in spellings), self.name)

    def remove_if_pulled(self) -> None:
        if self.pulled:
            names = self._names_on_server()
            # Variants go too, since they would keep the weights on disk.
            for name in [*(name for name in names if name.startswith(self._variant_prefix)), self.name]:
                self.server.delete(name)


def obtain(server: Server, model: str) -> Model:
    """Find, pull or import a model. One that is already there is used as it is, never updated."""
    check_model_name(model)
    name = importing.import_model(server, model) if model.startswith("hf:") else model
    if shown := server.show(name):
        return Model(server, name, shown)
    if server.private:
        _mention_running_ollama(name)
    with model_folder_lock() if server.private else nullcontext():
        _pull(server, name)
    return Model(server, name, server.show(name) or {}, pulled=True)


def _mention_running_ollama(name: str) -> None:
    """The private server has a folder of its own, so it would download what the user may well have."""
    with suppress(LabError, Outage):
        theirs = Server(api.USUAL_HOST, private=True)
        theirs.call("GET", "/api/version", timeout=1)
        state = f"already has {name}" if theirs.show(name) else "is running"
        print(
            f"Your Ollama at {api.USUAL_HOST} {state}. The kit is about to download {name} into a folder of its own. "
            f"To use yours instead, stop now and add --host {api.USUAL_HOST} "
            f"(with make: ARGS='--host {api.USUAL_HOST}'; in Python: host='{api.USUAL_HOST}').",
            file=sys.stderr,
        )


def _pull(server: Server, name: str) -> None:
    layers: dict[str, Json] = {}
    try:
        with tqdm(desc=f"Pulling {name}", unit="B", unit_scale=True) as bar:
            for progress in server.stream("/api/pull", {"model": name}, timeout=24 * 3600):
                if "total" in progress:
                    layers[progress["digest"]] = progress
                    bar.total = sum(layer["total"] for layer in layers.values())
                    bar.update(sum(layer.get("completed", 0) for layer in layers.values()) - bar.n)
    except (Outage, LabError) as error:
        raise LabError(
            f"Model {name} is not on the server and could not be pulled ({error}). "
            "Check the name at ollama.com/library, and the server's network."
        ) from None

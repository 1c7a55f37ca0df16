"""Describes a model that an Ollama server holds, and serves its weights under another template."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from toolcall_lab.backends.base import NATIVE, Description
from toolcall_lab.backends.ollama.api import Server
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json, Template, digest

_CONTROL_TOKEN = 3  # GGUF's type for a token that is not printed
_LINEAGE = ("architecture", "parameter_count", "basename", "finetune")  # these stay the same under quantization
_JINJA_STATEMENT = re.compile(r"\{%-?\s*(if|for|set) ")


@dataclass
class Model:
    """This is one model on one server."""

    server: Server
    name: str
    shown: Json  # the server's reply to /api/show
    pulled: bool = False  # it was absent until the kit pulled it, so the kit may remove it

    @cached_property
    def description(self) -> Description:
        """This is what the server shows of the model, in the form that all back ends share."""
        source = self.shown.get("template", "")
        system = self.shown.get("system", "")
        details = self.shown.get("details", {})
        capabilities = self.shown.get("capabilities", [])
        facts = self.shown.get("model_info", {})
        # A current Ollama lists the tensors only when it is asked for everything.
        with_tensors = self._shown_in_full if self.server.runs_llama_server else self.shown
        tensor_types = Counter(tensor["type"] for tensor in with_tensors.get("tensors", []))

        # A built-in renderer or parser is code in the server, which takes the place of the template.
        built_ins = self._find_in_modelfile(r"^(?:RENDERER|PARSER) .+")
        # From 0.30 on, the server shows the weights' Jinja template if that is the one that it has chosen.
        is_jinja = self.server.runs_llama_server and not built_ins and _JINJA_STATEMENT.search(source)
        # gpt-oss gets the built-in Harmony parser with no line in its Modelfile.
        is_harmony = details.get("family") in ("gptoss", "gpt-oss") and "<|start|>" in source and "<|end|>" in source

        return Description(
            name=self.name,
            weights="+".join(self._weight_digests) or self.name,  # a model that the server only relays has no file
            server=f"ollama {self.server.version}",
            address="" if self._weight_digests else self.server.shown,
            quantization=details.get("quantization_level", ""),
            tensor_types=dict(sorted(tensor_types.items())),
            lineage=[facts.get(f"general.{name}") for name in _LINEAGE],
            template=Template(name=NATIVE, source=source, language="jinja" if is_jinja else "go"),
            prompting=[system, self.shown.get("messages", []), built_ins],
            system=system,
            options=_read_parameters(self.shown.get("parameters", "")),
            has_tools="tools" in capabilities,
            thinks="thinking" in capabilities,
            rendered_by_code=bool(built_ins),
            parsed_by_code=bool(built_ins) or (is_harmony and not is_jinja),
            structs=None if built_ins else _printed_as_structs(self.server),
        )

    @cached_property
    def control_tokens(self) -> set[str]:
        """These are the tokens, such as `<|python_tag|>`, that the model's vocabulary marks as not to be printed."""
        tokens = self._vocabulary.get("tokenizer.ggml.tokens") or []
        types = self._vocabulary.get("tokenizer.ggml.token_type") or []
        return {token for token, type_ in zip(tokens, types, strict=False) if type_ == _CONTROL_TOKEN}

    @property
    def special_tokens(self) -> dict[str, str]:
        """These are the tokens that begin and end a text. One that the model lacks is an empty string."""
        tokens = {"bos_token": "", "eos_token": ""}
        for name in tokens:
            token_id = self._vocabulary.get(f"tokenizer.ggml.{name}_id")
            if token_id is not None:
                tokens[name] = self._vocabulary["tokenizer.ggml.tokens"][token_id]
        return tokens

    def window(self) -> int:
        """Returns the context length that the server gives the model unasked, or 0 if that is unknown."""
        with suppress(LabError, Outage, KeyError, ValueError):
            # The length shows only once the model is loaded, which a request with no prompt does.
            self.server.call("POST", "/api/generate", json={"model": self.name, "stream": False})
            loaded = self.server.call("GET", "/api/ps")["models"]
            # Models that share weights are listed under the first one's name, so this one is found by its size.
            size = self.shown["details"]["parameter_size"]
            return max(entry["context_length"] for entry in loaded if entry["details"]["parameter_size"] == size)
        return 0

    def with_template(self, source: str, *, keep_built_ins: bool = False) -> "Model":
        """Returns a variant: the same weights under this template and a name of the kit's. The original is untouched.

        A built-in renderer would override the template, so the variant has none unless `keep_built_ins` is set.
        """
        name = self._variant_prefix + digest(source)[:12]
        if keep_built_ins:
            name += "-kept"
        if not self.server.show(name):
            # A model made from its parent inherits a built-in renderer. One made from the file does not.
            if self.description.rendered_by_code and not keep_built_ins:
                self.server.create(name, template=source, files={"weights.gguf": f"sha256:{self._weight_digests[0]}"})
            else:
                self.server.create(name, template=source, **{"from": self._name_as_stored()})
        return Model(self.server, name, self.server.show(name))

    def finer(self) -> str | None:
        """Returns the name of the largest quantization of this model on the server, if it is larger than this one."""
        for name in self._names_by_size():
            if _without_tag(name) != _without_tag(self.name):
                continue
            other = Model(self.server, name, self.server.show(name)).description
            if other.weights == self.description.weights:
                break
            if other.lineage == self.description.lineage:
                return name
        return None

    def remove_if_pulled(self) -> None:
        """Deletes a model that the kit pulled, with its variants, which would otherwise keep the weights on disk."""
        if not self.pulled:
            return
        for name in self._names_by_size():
            if name.startswith(self._variant_prefix):
                self.server.delete(name)
        self.server.delete(self.name)

    def _find_in_modelfile(self, pattern: str) -> list[str]:
        return re.findall(pattern, self.shown.get("modelfile", ""), re.MULTILINE)

    @property
    def _weight_digests(self) -> list[str]:
        return self._find_in_modelfile(r"^(?:FROM|ADAPTER) .*sha256[-:](\w{64})")

    @cached_property
    def _shown_in_full(self) -> Json:
        return self.server.show(self.name, verbose=True)

    @property
    def _vocabulary(self) -> Json:
        return self._shown_in_full.get("model_info", {})

    @property
    def _variant_prefix(self) -> str:
        identity = digest([self.name, self.description.weights, self.description.prompting])
        return f"toolcall-lab/variant-{identity[:12]}:"

    def _names_by_size(self) -> list[str]:
        """Returns the names of all models on the server, the largest first."""
        listed = self.server.call("GET", "/api/tags")["models"]
        listed.sort(key=lambda entry: entry.get("size", 0), reverse=True)
        return [entry["name"] for entry in listed]

    def _name_as_stored(self) -> str:
        """Returns the name in the server's letter case. Ollama would try to pull a parent that is not spelt so."""
        spellings = (self.name.casefold(), f"{self.name}:latest".casefold())
        for name in self._names_by_size():
            if name.casefold() in spellings:
                return name
        return self.name


def _read_parameters(text: str) -> Json:
    """Returns a model's options from lines such as `temperature 0.6`. Each `stop` line adds to a list."""
    options: Json = {}
    for name, value in re.findall(r"^(\w+) +(.+)$", text, re.MULTILINE):
        if name == "stop":
            options.setdefault("stop", []).append(json.loads(value))
        else:
            options[name] = json.loads(value)
    return options


def _printed_as_structs(server: Server) -> str | None:
    """Returns a pattern for the parts of a tool that a Go template on this server prints as structs, not JSON."""
    if server.runs_llama_server:
        return r"\.Function"
    if server.is_at_least(0, 14):
        return r"."
    return None


def _without_tag(name: str) -> str:
    return name.partition(":")[0].casefold()

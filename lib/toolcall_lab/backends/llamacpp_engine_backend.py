"""This is the back end for `engine="llamacpp"`: an hf: model or a GGUF file, on a llama-server that the kit starts."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from toolcall_lab.backends.addresses import as_url
from toolcall_lab.backends.base import NATIVE, Ability, Backend, Description, OnText
from toolcall_lab.backends.http import JsonClient
from toolcall_lab.backends.keys import key_header
from toolcall_lab.backends.llamacpp.slots import Slots
from toolcall_lab.backends.llamacpp_backend import LlamaCppBackend
from toolcall_lab.backends.options import SAMPLER_DEFAULTS, checked_options
from toolcall_lab.engines import llama_server
from toolcall_lab.engines.llama_server import Launch, PrivateLlamaServer
from toolcall_lab.engines.processor import memory_bytes
from toolcall_lab.engines.weights.gguf_facts import GgufFacts, facts_of
from toolcall_lab.engines.weights.gguf_files import converted_gguf
from toolcall_lab.engines.weights.names import split_name
from toolcall_lab.engines.weights.tokenizer import check_token_counts
from toolcall_lab.errors import LabError
from toolcall_lab.records import Json, Message, Step, Template

# These limit the default number of slots. The user may ask for more.
MOST_SLOTS = 16
MOST_CACHE_BYTES = 5 * 2**30
SHARE_OF_MEMORY_FOR_CACHE = 1 / 3


class LlamaCppEngine(Backend):
    """It describes a model from its file, and starts the server only when there is something to ask."""

    prefix = ""
    engine = "llamacpp"
    title = "the llamacpp engine"
    software = LlamaCppBackend.software
    abilities = LlamaCppBackend.abilities | {Ability.SET_JINJA}
    option_types = LlamaCppBackend.option_types | {"num_ctx": PositiveInt, "kv_cache": Literal["f16", "q8_0", "q4_0"]}
    _given_template: Template | None = None  # `with_template` sets it on the back end that it returns

    def check(self, options: Json) -> None:
        checked_options(options, self.option_types, self.title)
        if self.host:
            raise LabError("The llamacpp engine is a private server. For one of your own, use --model llamacpp:NAME.")
        if self.model.startswith("hf:"):
            split_name(self.model)
        elif not Path(self.model).expanduser().is_file():
            raise LabError(f"There is no file {self.model}. The llamacpp engine runs hf:REPO:QUANT or a GGUF file.")

    def describe(self) -> Description:
        build = llama_server.build_name()  # first, so that a machine that cannot build it downloads no weights
        template = self._given_template or Template(name=NATIVE, source=self._facts.template, language="jinja")
        return Description(
            name=self.name,
            weights=self._facts.sha256,
            server=f"llama-server {build}",
            processor=llama_server.processor(),
            quantization=self._facts.quantization,
            tensor_types=self._facts.tensor_types,
            lineage=self._facts.lineage,
            template=template,
            has_tools="tools" in template.source,
        )

    def default_options(self) -> Json:
        return dict(SAMPLER_DEFAULTS)

    def conversations_at_once(self, options: Json) -> int:
        if self.at_once:
            return self.at_once
        bytes_per_slot = self._facts.cache_bytes_per_token * options["num_ctx"]
        budget = min(MOST_CACHE_BYTES, int(memory_bytes() * SHARE_OF_MEMORY_FOR_CACHE))
        slots_that_fit = budget // max(1, bytes_per_slot)
        return max(1, min(MOST_SLOTS, slots_that_fit))

    def with_template(self, template: Template) -> Backend:
        copy = LlamaCppEngine(self.model, self.host, self.timeout, self.at_once)
        copy._given_template = template
        return copy

    def special_tokens(self) -> dict[str, str]:
        return {"bos_token": self._facts.bos_token, "eos_token": self._facts.eos_token}

    def private_weights(self) -> str | None:
        return str(self._weights)

    def confirm(self, options: Json) -> None:
        self._client(options)  # a model or a template that the server cannot load is reported now

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        return self._client(options, renders=True).chat(messages, tools, options, on_text)

    def send(self, body: Json, on_text: OnText) -> Step:
        return self._client({}, renders=True).send(body, on_text)

    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        return self._client(options).complete(prompt, options, on_text)

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        return self._client(options, renders=True).render(messages, tools, options)

    def count_tokens(self, text: str, options: Json) -> int:
        return self._client(options).count_tokens(text, options)

    @cached_property
    def _weights(self) -> Path:
        if self.model.startswith("hf:"):
            return converted_gguf(self.model, check=self._check_tokenizer)
        return Path(self.model).expanduser().resolve()

    @cached_property
    def _facts(self) -> GgufFacts:
        return facts_of(self._weights)

    def _check_tokenizer(self, published: Path, draft: Path) -> None:
        server = llama_server.running_llama_server(Launch(draft, context=256))
        try:
            client = _Client(server, self.timeout)
            check_token_counts(published, lambda text: client.count_tokens(text, {}))
        finally:
            server.stop()

    def _client(self, options: Json, *, renders: bool = False) -> "_Client":
        """Returns the client of a running server that was started as these options need.

        Unless the server `renders` a prompt or was given a template, whichever it has will do. That spares a restart.
        """
        options = SAMPLER_DEFAULTS | options
        launch = Launch(
            self._weights,
            template=self._given_template.source if self._given_template else "",
            context=options["num_ctx"],
            kv_cache=options.get("kv_cache", ""),
            slots=self.conversations_at_once(options),
            quantization=self._facts.quantization,
        )
        any_template = not renders and not self._given_template
        server = llama_server.running_llama_server(launch, any_template=any_template)
        with _making_client:
            return _client_of(server, self.timeout)


class _Client(LlamaCppBackend):
    """It asks one private server as any llama-server is asked, but chooses the slot of each request."""

    def __init__(self, server: PrivateLlamaServer, timeout: float) -> None:
        super().__init__("model", server.url, timeout)
        self._server = JsonClient(as_url(server.url), key_header(server.key), trust_env=False)
        self._slots = Slots(self._server, server.launch.slots)

    def _ask(self, path: str, body: Json, prompt: str) -> Json:
        with self._slots.holding(prompt, self.timeout) as slot:
            return self._post(path, **body, id_slot=slot)


# All threads must share one client, since it knows which slots are free.
_client_of = lru_cache(maxsize=1)(_Client)
_making_client = threading.Lock()

BACKEND = LlamaCppEngine

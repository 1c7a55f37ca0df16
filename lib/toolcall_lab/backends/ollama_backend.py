"""Ollama, asked through ChatOllama or with a raw prompt. It takes any name that no other back end claims."""

import json
from collections.abc import Sequence
from datetime import date
from functools import cached_property, lru_cache, partial
from typing import Any, Literal

from toolcall_lab.backends.base import NATIVE, Ability, Backend, Description, OnText
from toolcall_lab.backends.failures import TemplateFailed
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.backends.ollama.api import Server, confirm_kv_cache, connect, private_server
from toolcall_lab.backends.ollama.models import Model, check_model_name, obtain
from toolcall_lab.backends.ollama.replies import generate
from toolcall_lab.backends.options import (
    COMMON,
    NO_PENALTIES,
    SAMPLER,
    THINKING_TOKEN_CAP,
    TOKEN_CAP,
    Count,
    checked_options,
)
from toolcall_lab.engines.weights.importing import published_template, weights_file
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Json, Message, Step, Template


class OllamaBackend(Backend):
    prefix, title = "", "an Ollama model"
    abilities = frozenset(Ability)
    option_types = {
        **COMMON,
        **SAMPLER,
        **dict.fromkeys(["num_keep", "num_gpu", "main_gpu", "num_thread"], int),
        **dict.fromkeys(["num_ctx", "num_batch"], Count),
        "use_mmap": bool,
        "kv_cache": Literal["f16", "q8_0", "q4_0"],
    }

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._served: Model | None = None
        self._given: Template | None = None
        self._parent: Description | None = None  # a variant made from the weights file has lost its options
        self._prompt_of = lru_cache(16)(lambda body, day: self._render("/api/chat", json.loads(body)))

    @property
    def served(self) -> Model:
        self._served = self._served or obtain(connect(self.host), self.model)
        return self._served

    def check(self, options: Json) -> None:
        checked_options(options, self.option_types, self.title)
        check_model_name(self.model)

    def describe(self) -> Description:
        model = self.served.description
        if self._given or not (source := self._published):
            return model
        template = Template(name=NATIVE, source=source, language="jinja")
        return model._replace(template=template, serves_template=False, has_tools="tools" in source, thinks=False)

    @cached_property
    def _published(self) -> str | None:
        return published_template(self.model)

    def default_options(self) -> Json:
        """Ollama's, and then the model's."""
        model = self.describe()
        defaults = {"temperature": 0.8, "top_k": 40, "top_p": 0.9, "min_p": 0.0, **NO_PENALTIES, "repeat_last_n": 64}
        defaults |= {"num_ctx": 4096, "num_predict": THINKING_TOKEN_CAP if model.thinks else TOKEN_CAP}
        if not self.served.server.is_at_least(0, 32, 10):
            defaults["repeat_penalty"] = 1.1
        usable = {name: value for name, value in (self._parent or model).options.items() if name in self.option_types}
        if usable.get("num_predict", 1) < 1:
            del usable["num_predict"]
        return defaults | usable

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        body = self._chat_request(messages, tools, options)
        template = self.served.description.template
        if tools and template and template.language == "jinja":  # llama-server streams no log-probabilities with tools
            if "top_logprobs" in options:
                return self.complete(self.chat_prompt(messages, tools, options), options, on_text)
            del body["logprobs"]
        step = self._generate("/api/chat", body, on_text)
        # The repeats of a case differ only in their seed, which is not in the prompt. The date may be.
        unseeded = step.request | {"options": body["options"] | {"seed": 0}}
        return step.model_copy(update={"prompt": self._prompt_of(json.dumps(unseeded), date.today())})

    def _chat_request(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> Json:
        """The body that ChatOllama sends for this, as it would in a user's agent."""
        options = dict(options)
        settings = {
            "reasoning": options.pop("think", None),
            "format": options.pop("format", None),
            "logprobs": True,  # these reveal the text that the server's parser consumed or deleted
            "top_logprobs": options.pop("top_logprobs", None),
        }
        conversation = {"model": self.served.name, "input": to_wire(messages), "tools": list(tools) or None}
        return chat_ollama.request(conversation | settings) | {"options": options}

    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        options = {name: value for name, value in options.items() if name != "think"}  # that is in the prompt
        body: Json = {"model": self.served.name, "prompt": prompt, "raw": True, "stream": True, "options": options}
        if top_logprobs := options.pop("top_logprobs", None):
            body |= {"logprobs": True, "top_logprobs": top_logprobs}
        if constraint := options.pop("format", None):
            body["format"] = constraint
        step = self._generate("/api/generate", body, on_text)
        return step.model_copy(update={"prompt": prompt, "raw": step.content})

    def _routed(self, body: Json) -> tuple[Server, Json]:
        """`kv_cache` chooses the server, and is not sent."""
        options = dict(body["options"])
        if not (kv_cache := options.pop("kv_cache", None)):
            return self.served.server, body
        if not self.served.server.private:
            raise LabError("kv_cache needs a server that the kit starts itself. Leave out --host and OLLAMA_HOST.")
        return private_server(kv_cache), body | {"options": options}

    def _generate(self, path: str, body: Json, on_text: OnText) -> Step:
        server, body = self._routed(body)
        ask = partial(generate, server, path, timeout=self.timeout, on_text=on_text)
        if not (body.get("top_logprobs") and self.served.server.runs_llama_server):
            return ask(body)
        # llama-server holds back a token that may begin a stop string, and Ollama then drops its probabilities.
        step = ask(body := body | {"options": body["options"] | {"stop": []}})
        if not step.top_logprobs and not step.truncated:
            # So it does for a token that prints as nothing. They are taken before a grammar, which forces another.
            step = ask(body | {"format": {"const": 0}}).model_copy(update={"earlier": (step,)})
        return step

    def is_unprinted(self, token: str) -> bool:
        return self.served.server.runs_llama_server and token in self.served.control_tokens

    def chat_prompt(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        return self._render("/api/chat", self._chat_request(messages, tools, options)) or ""

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        # The server refuses tools for a template that never mentions them, and would print none anyway.
        offered = list(tools) if self.describe().has_tools else []
        # The options matter because another num_ctx would reload the model.
        body = {"messages": to_wire(messages), "tools": offered, "truncate": False, "options": options}
        body |= {"think": options["think"]} if "think" in options else {}
        prompt = self._render("/api/chat", body)
        return self._cannot("show its prompts") if prompt is None else prompt

    def _render(self, path: str, body: Json) -> str | None:
        server, body = self._routed(body)
        try:
            return server.render(path, {"model": self.served.name, **body}, self.timeout)
        except TemplateFailed as error:
            raise LabError(f"The template fails on the server: {error}") from None

    def with_template(self, template: Template) -> Backend:
        variant, parent = OllamaBackend(self.model, self.host, self.timeout), self.served
        try:
            variant._served, variant._given = (
                parent.with_template(template.source, keep_built_ins=template.name == NATIVE),
                template,
            )
        except LabError as error:
            raise LabError(f"The server refused template {template.name}: {error}") from None
        variant._parent = parent.description
        return variant

    def confirm(self, options: Json) -> None:
        """Ollama can display one template and use another, so compare what it renders."""
        if "kv_cache" in options:
            self.count_tokens("Ping.", options)  # which loads the model
            confirm_kv_cache(options["kv_cache"])
        if not (template := self._given) or self.describe().rendered_by_code:
            return
        system, user = Message(role="system", content="Be brief."), Message(role="user", content="Ping.")
        by_name = self.render([system, user], [], options)
        inline = {"template": template.source, "system": system.content, "prompt": user.content, "options": options}
        by_text = self._render("/api/generate", inline)
        if self.served.shown.get("template") != template.source or by_name != by_text:
            raise LabError(
                f"The server does not use template {template.name}: it builds {by_name!r}, not {by_text!r}. "
                "From 0.30 on, Ollama may prefer the Jinja template in the weights. Start it with OLLAMA_GO_TEMPLATE=1."
            )

    def count_tokens(self, text: str, options: Json) -> int:
        server, body = self._routed({"options": options})
        return server.count_tokens(self.served.name, text, body["options"])

    def special_tokens(self) -> dict[str, str]:
        return self.served.special_tokens

    def release(self) -> None:
        if self._served:
            self._served.remove_if_pulled()

    def window(self) -> int:
        return self.served.window()

    def finer_weights(self) -> str | None:
        name = self.served.finer()
        return f"{self.model.rpartition(':')[0]}:{name.rpartition(':')[2]}" if name else None

    def private_weights(self) -> str | None:
        is_private = self.model.startswith("hf:") and self.served.server.private
        return str(weights_file(self.served.server, self.served.name)) if is_private else None

    @staticmethod
    def as_received(call: Call) -> Any:
        return chat_ollama.received(call.name, call.arguments).tool_calls[0]["args"]


BACKEND = OllamaBackend

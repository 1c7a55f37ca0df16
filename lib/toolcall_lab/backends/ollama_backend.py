"""This is the back end for Ollama. It takes any model's name that no other back end claims."""

import json
from collections.abc import Sequence
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, Literal

from pydantic import PositiveInt

from toolcall_lab.backends.base import NATIVE, Ability, Backend, Description, OnText
from toolcall_lab.backends.failures import TemplateFailed
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.backends.ollama.api import Server, connect, private_server
from toolcall_lab.backends.ollama.importing import published_template, weights_file
from toolcall_lab.backends.ollama.models import Model
from toolcall_lab.backends.ollama.obtaining import check_model_name, obtain
from toolcall_lab.backends.ollama.replies import ask, generate
from toolcall_lab.backends.options import (
    COMMON,
    SAMPLER,
    SAMPLER_DEFAULTS,
    THINKING_TOKEN_CAP,
    checked_options,
)
from toolcall_lab.backends.protocols import OLLAMA
from toolcall_lab.engines.ollama import PrivateOllama, confirm_kv_cache
from toolcall_lab.engines.processor import cpu_name
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Json, Message, Step, Template


class OllamaBackend(Backend):
    """A chat request is the one that LangChain's ChatOllama makes, so that the kit measures what an agent gets."""

    prefix = ""
    title = "an Ollama model"
    software = "ollama"
    chat_path = "/api/chat"
    abilities = frozenset(Ability) - {Ability.SET_JINJA}
    option_types = {
        **COMMON,
        **SAMPLER,
        "num_keep": int,
        "num_gpu": int,
        "main_gpu": int,
        "num_thread": int,
        "num_ctx": PositiveInt,
        "num_batch": PositiveInt,
        "use_mmap": bool,
        "stream": bool,
        "kv_cache": Literal["f16", "q8_0", "q4_0"],
    }

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._served: Model | None = None
        self._prompt_on_day = lru_cache(16)(self._render_chat_request)
        # `with_template` sets these two on the back end that it returns.
        self._given_template: Template | None = None
        self._original: Description | None = None

    @property
    def served(self) -> Model:
        """This is the model on its server. On first use the server is started and the model obtained, if need be."""
        if not self._served:
            PrivateOllama.slots = max(PrivateOllama.slots, self.at_once or 1)  # for a server that has yet to start
            self._served = obtain(connect(self.host), self.model)
        return self._served

    def check(self, options: Json) -> None:
        checked_options(options, self.option_types, self.title)
        check_model_name(self.model)

    def describe(self) -> Description:
        description = self.served.description
        if self.served.server.private:
            description = description._replace(processor=cpu_name())
        if self._given_template or not self._published_template:
            return description
        return description._replace(
            template=Template(name=NATIVE, source=self._published_template, language="jinja"),
            serves_template=False,
            has_tools="tools" in self._published_template,
            thinks=False,
        )

    @cached_property
    def _published_template(self) -> str | None:
        return published_template(self.model)

    def default_options(self) -> Json:
        """Returns Ollama's defaults, overridden by the options that come with the model."""
        description = self.describe()
        defaults = dict(SAMPLER_DEFAULTS)
        if description.thinks:
            defaults["num_predict"] = THINKING_TOKEN_CAP
        if not self.served.server.is_at_least(0, 32, 10):
            defaults["repeat_penalty"] = 1.1

        # A copy under another template may have lost the original's options.
        model_options = (self._original or description).options
        usable = {name: value for name, value in model_options.items() if name in self.option_types}
        if usable.get("num_predict", 1) < 1:  # that means no limit
            del usable["num_predict"]
        return defaults | usable

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        step = self.send_and_inspect(self._chat_request(messages, tools, options), on_text)
        return step.model_copy(update={"call_ids": ()})  # ChatOllama makes up ids of its own

    def send(self, body: Json, on_text: OnText) -> Step:
        return ask(self.served.server, self.chat_path, body, self.timeout, on_text)

    def send_and_inspect(self, body: Json, on_text: OnText) -> Step:
        template = self.served.description.template
        # Under a Jinja template, Ollama refuses to stream log-probabilities together with tools.
        if not (body.get("tools") and template and template.language == "jinja"):
            body = body | {"logprobs": True}  # these reveal the text that the server's parser consumed or deleted
        elif body.get("top_logprobs"):
            return self.complete(self._render("/api/chat", body) or "", OLLAMA.options_in(body), on_text)
        step = self._generate("/api/chat", body, on_text)

        # The repeats of a case differ only in their seed, which is not in the prompt, so they share one rendering.
        unseeded = step.request | {"options": body["options"] | {"seed": 0}}
        prompt = self._prompt_on_day(json.dumps(unseeded), date.today())
        return step.model_copy(update={"prompt": prompt})

    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        options = dict(options)
        options.pop("think", None)  # the prompt already says whether to think
        options.pop("stream", None)  # no parser reads this reply, so that changes nothing
        top_logprobs = options.pop("top_logprobs", None)
        reply_format = options.pop("format", None)

        body: Json = {"model": self.served.name, "prompt": prompt, "raw": True, "stream": True, "options": options}
        if top_logprobs:
            body |= {"logprobs": True, "top_logprobs": top_logprobs}
        if reply_format:
            body["format"] = reply_format
        step = self._generate("/api/generate", body, on_text)
        return step.model_copy(update={"prompt": prompt, "raw": step.content})

    def chat_prompt(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        return self._render("/api/chat", self._chat_request(messages, tools, options)) or ""

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        if not self.describe().has_tools:
            tools = []  # the server would refuse them, and the template would print none anyway
        # The options matter because another num_ctx would reload the model.
        body = {"messages": to_wire(messages), "tools": list(tools), "truncate": False, "options": options}
        if "think" in options:
            body["think"] = options["think"]
        prompt = self._render("/api/chat", body)
        if prompt is None:
            self._cannot("show its prompts")
        return prompt

    def with_template(self, template: Template) -> Backend:
        original = self.served
        copy = OllamaBackend(self.model, self.host, self.timeout, self.at_once)
        copy._given_template = template
        copy._original = original.description
        try:
            copy._served = original.with_template(template.source, keep_built_ins=template.name == NATIVE)
        except LabError as error:
            raise LabError(f"The server refused template {template.name}: {error}") from None
        return copy

    def confirm(self, options: Json) -> None:
        if "kv_cache" in options:
            self.count_tokens("Ping.", options)  # which loads the model
            confirm_kv_cache(options["kv_cache"])
        template = self._given_template
        if not template or self.describe().rendered_by_code:
            return

        # Ollama can display one template and use another, so its prompt is compared with the template's own.
        system = Message(role="system", content="Be brief.")
        user = Message(role="user", content="Ping.")
        actual = self.render([system, user], [], options)
        body = {"template": template.source, "system": system.content, "prompt": user.content, "options": options}
        expected = self._render("/api/generate", body)
        if self.served.shown.get("template") != template.source or actual != expected:
            raise LabError(
                f"The server does not use template {template.name}: it builds {actual!r}, not {expected!r}. "
                "From 0.30 on, Ollama may prefer the Jinja template in the weights. Start it with OLLAMA_GO_TEMPLATE=1."
            )

    def count_tokens(self, text: str, options: Json) -> int:
        server, options = self._server_for(options)
        return server.count_tokens(self.served.name, text, options)

    def special_tokens(self) -> dict[str, str]:
        return self.served.special_tokens

    def is_unprinted(self, token: str) -> bool:
        return self.served.server.runs_llama_server and token in self.served.control_tokens

    def release(self) -> None:
        if self._served:
            self._served.remove_if_pulled()

    def window(self) -> int:
        return self.served.window()

    def finer_weights(self) -> str | None:
        finer = self.served.finer()
        if not finer:
            return None
        # The user's name for the model is kept, since the server knows an hf: model by another.
        return f"{self.model.rpartition(':')[0]}:{finer.rpartition(':')[2]}"

    def private_weights(self) -> str | None:
        if self.model.startswith("hf:") and self.served.server.private:
            return str(weights_file(self.served.server, self.served.name))
        return None

    @staticmethod
    def as_received(call: Call) -> Any:
        return chat_ollama.received(call.name, call.arguments).tool_calls[0]["args"]

    def _chat_request(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> Json:
        """Returns the body that ChatOllama sends for this conversation."""
        options = dict(options)
        arguments = {
            "model": self.served.name,
            "input": to_wire(messages),
            "tools": list(tools) or None,
            "reasoning": options.pop("think", None),
            "format": options.pop("format", None),
            "stream": options.pop("stream", True),
            "top_logprobs": options.pop("top_logprobs", None),
        }
        return chat_ollama.request(arguments) | {"options": options}

    def _generate(self, path: str, body: Json, on_text: OnText) -> Step:
        """Sends a request, and takes care that a first token which is asked for arrives, with any probabilities."""
        server, options = self._server_for(body["options"])
        body = body | {"options": options}
        wants_probabilities = bool(body.get("top_logprobs"))
        reads_first_token = wants_probabilities or options.get("num_predict") == 1
        if not reads_first_token or not self.served.server.runs_llama_server:
            return generate(server, path, body, self.timeout, on_text)

        # llama-server holds back a token that may begin a stop string, and Ollama then drops it and its probabilities.
        options["stop"] = []
        step = generate(server, path, body, self.timeout, on_text)
        if not wants_probabilities or step.top_logprobs or step.truncated:
            return step
        # Ollama also drops those of a token that prints as nothing. A grammar forces a visible token, and does not
        # change the probabilities, which are taken before it.
        forced = generate(server, path, body | {"format": {"const": 0}}, self.timeout, on_text)
        return forced.model_copy(update={"earlier": (step,)})

    def _render_chat_request(self, body_as_json: str, day: date) -> str | None:
        """Returns the prompt of a chat request. `day` is only for the cache, since a template may print the date."""
        return self._render("/api/chat", json.loads(body_as_json))

    def _render(self, path: str, body: Json) -> str | None:
        server, options = self._server_for(body["options"])
        try:
            return server.render(path, {"model": self.served.name, **body, "options": options}, self.timeout)
        except TemplateFailed as error:
            raise LabError(f"The template fails on the server: {error}") from None

    def _server_for(self, options: Json) -> tuple[Server, Json]:
        """Returns the server that the option `kv_cache` chooses, and a copy of the other options to send to it."""
        options = dict(options)
        kv_cache = options.pop("kv_cache", None)
        if not kv_cache:
            return self.served.server, options
        if not self.served.server.private:
            raise LabError("kv_cache needs a server that the kit starts itself. Leave out --host and OLLAMA_HOST.")
        return private_server(kv_cache), options


BACKEND = OllamaBackend

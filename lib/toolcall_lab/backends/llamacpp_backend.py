"""This is the back end for llama.cpp's llama-server, which the user has started."""

import json
import time
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import PureWindowsPath

from toolcall_lab.backends import keys
from toolcall_lab.backends.addresses import as_url, without_v1
from toolcall_lab.backends.base import NATIVE, Ability, Backend, Description, OnText
from toolcall_lab.backends.failures import ServerRejectedCall, TooLong, Unauthorized, reading_reply
from toolcall_lab.backends.http import JsonClient, retry_outages
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.openai.completions import read_completion
from toolcall_lab.backends.options import COMMON, NO_PENALTIES, SAMPLER, TOKEN_CAP
from toolcall_lab.backends.outcomes import rounded_logprobs, stop_reason
from toolcall_lab.backends.strings import with_whole_characters
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.families.family import SWITCHES
from toolcall_lab.records import Json, Message, Step, Template

# The server shows its default for each of these options.
_SAMPLING = ["temperature", "top_k", "top_p", "min_p", "typical_p", "repeat_last_n", *NO_PENALTIES]


class LlamaCppBackend(Backend):
    """Replies are not streamed, since only a whole one reveals the text behind a tool call."""

    prefix = "llamacpp:"
    title = "llama-server"
    software = "llama-server"
    abilities = frozenset(Ability) - {Ability.SET_TEMPLATE, Ability.SET_JINJA}
    option_types = COMMON | SAMPLER | {"tool_choice": str}

    def check(self, options: Json) -> None:
        super().check(options)
        if not self.host:
            raise LabError(f"{self.model} needs the address of its llama-server, such as --host 127.0.0.1:8080.")

    @reading_reply()
    def describe(self) -> Description:
        sizes = self._properties.get("meta") or {}
        source = self._properties["chat_template"]
        file = _file_name(self._properties["model_path"])
        return Description(
            name=self.name,
            weights=f"{file} ({sizes.get('size')} bytes)",  # the server offers no digest
            server=f"llama-server {self._properties.get('build_info', '')}",
            address=self._server.shown,
            lineage=[sizes.get("n_params"), sizes.get("n_vocab")],
            template=Template(name=NATIVE, source=source, language="jinja"),
            has_tools="tools" in source,
        )

    def default_options(self) -> Json:
        # The server keeps 32-bit floats, so it shows 0.8 as 0.800000011920929.
        options = {name: round(self._properties["sampling"][name], 4) for name in _SAMPLING}
        options["num_ctx"] = self._properties["default_generation_settings"]["n_ctx"]
        options["num_predict"] = TOKEN_CAP
        return options

    def confirm(self, options: Json) -> None:
        """Warns if the server runs another model than the one named, since it answers to any name."""
        served = _file_name(self._properties["id"])
        known_names = str([served, self._properties.get("aliases")])
        if self.name.casefold() not in known_names.casefold():
            warnings.warn(f"llama-server runs {served}, so that is what is measured as {self.model}.", stacklevel=2)

    @reading_reply()
    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        return self._post("/apply-template", **_conversation(messages, tools, options))["prompt"]

    @reading_reply()
    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        prompt = self.render(messages, tools, options)
        # The chat parser could refuse a reply of one token, and the chat grammar allows endless white space.
        if "top_logprobs" in options or "format" in options:
            return self.complete(prompt, options, on_text)

        body = _conversation(messages, tools, options) | _sampling(options)
        body |= {"logprobs": True, "top_logprobs": 1}  # these reveal the tokens that the parser consumed
        fields, reply = self._generate("/v1/chat/completions", body, prompt)
        if not reply:
            return Step(**fields)

        parsed = read_completion(body, [reply], on_text)
        logprobs = reply["choices"][0].get("logprobs") or {}
        fields["raw"] = self._detokenize([token["id"] for token in logprobs.get("content") or []])
        return Step.model_validate(dict(parsed) | fields)

    def send(self, body: Json, on_text: OnText) -> Step:
        return read_completion(body, self._server.chunks(self.chat_path, body, self.timeout), on_text)

    @reading_reply()
    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        body = _sampling(options) | {"prompt": prompt, "return_tokens": True, "n_probs": options.get("top_logprobs", 1)}
        if options.get("format") == "json":
            body["json_schema"] = {"type": "object"}
        elif "format" in options:
            body["json_schema"] = options["format"]
        fields, reply = self._generate("/completion", body, prompt)
        if not reply:
            return Step(**fields)

        # The reply's own text lacks control tokens, which some calls are written in.
        text = self._detokenize(reply["tokens"])
        if reply["stopping_word"]:
            text = text.partition(reply["stopping_word"])[0]
        on_text(text)

        tokens = reply.get("completion_probabilities") or []
        if tokens and "top_logprobs" in options:
            alternatives = tokens[0].get("top_logprobs", [])
            for entry in alternatives:
                entry["token"] = entry["token"] or self._detokenize([entry["id"]])
            fields["top_logprobs"] = rounded_logprobs(alternatives)
        if len(tokens) > 1:
            fields["logprobs"] = rounded_logprobs(tokens)
        return Step(
            raw=text,
            content=text,
            prompt_tokens=reply["tokens_evaluated"],
            reply_tokens=reply["tokens_predicted"],
            stop_reason=stop_reason([reply["stop_type"]]),
            **fields,
        )

    @reading_reply()
    def count_tokens(self, text: str, options: Json) -> int:
        return len(self._post("/tokenize", content=text, add_special=True)["tokens"])

    def special_tokens(self) -> dict[str, str]:
        return {name: self._properties[name] for name in ("bos_token", "eos_token")}

    def _generate(self, path: str, body: Json, prompt: str) -> tuple[Json, Json | None]:
        """Returns the first fields of the Step, and the reply. There is none if those fields say what went wrong."""
        fields: Json = {"request": {"model": self.name, **body}, "prompt": prompt}
        reply = None
        began = time.monotonic()
        try:
            reply = self._ask(path, body, prompt)
        except TooLong:
            fields |= {"truncated": True, "stop_reason": "length"}
        except ServerRejectedCall as error:
            fields["malformed"] = str(error)
        else:
            timings = reply["timings"]
            tokens_used = timings.get("cache_n", 0) + timings["prompt_n"] + timings["predicted_n"]
            fields["truncated"] = tokens_used >= self.default_options()["num_ctx"]
            fields["server_seconds"] = round((timings["prompt_ms"] + timings["predicted_ms"]) / 1000, 3)
        fields["seconds"] = round(time.monotonic() - began, 3)
        return fields, reply

    def _ask(self, path: str, body: Json, prompt: str) -> Json:
        """Sends a request that generates text from this prompt."""
        return self._post(path, **body)

    def _detokenize(self, tokens: list[int]) -> str:
        """Returns the text of these token ids, with control tokens but without the one that ends a reply."""
        text = self._post("/detokenize", tokens=tokens)["content"]
        return with_whole_characters(text).removesuffix(self._properties["eos_token"])

    def _post(self, path: str, **body: object) -> Json:
        return self._server.call("POST", path, self.timeout, json={"model": self.name, **body})

    @cached_property
    def _server(self) -> JsonClient:
        url = without_v1(as_url(self.host or ""))
        return JsonClient(url, keys.key_header(keys.llama_server_key(url)))

    @cached_property
    def _properties(self) -> Json:
        """This is what the server says of itself, merged with its entry for the model."""
        ask = retry_outages(self._server.call)
        try:
            properties = ask("GET", "/props", params={"model": self.name})
            models = ask("GET", "/v1/models")["data"]
            properties["sampling"] = properties["default_generation_settings"]["params"]
        except Unauthorized:
            advice = keys.how_to_name_a_key(as_url(self._server.url))
            raise LabError(f"llama-server wants its API key. {advice} A local one gets LLAMA_API_KEY.") from None
        except (LabError, Outage, KeyError) as error:
            raise LabError(f"No llama-server with {self.name} answers at {self._server.shown} ({error}).") from None
        for entry in models:
            if entry["id"] == self.name:
                return properties | entry
        return properties | models[0]  # unless it is a router, it answers to any name with the one model that it has


def _conversation(messages: Sequence[Message], tools: Sequence[Json], options: Json) -> Json:
    """Returns the part of a request that decides the prompt."""
    body: Json = {"messages": to_wire(messages)}
    for message in body["messages"]:
        for call in message.get("tool_calls", []):
            function = call["function"]
            function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)
    if tools:
        body |= {"tools": list(tools), "tool_choice": options.get("tool_choice", "auto"), "parallel_tool_calls": True}

    think = options.get("think")
    if think is not None:
        # Templates differ in the name of the variable that switches thinking on, so every known one is set.
        body["chat_template_kwargs"] = dict.fromkeys(SWITCHES, bool(think))
    if isinstance(think, str):
        body["chat_template_kwargs"]["reasoning_effort"] = think
    return body


def _sampling(options: Json) -> Json:
    """Returns the part of a request that decides how the reply is sampled."""
    given = {name: options[name] for name in [*_SAMPLING, "seed", "stop"] if name in options}
    return given | {"n_predict": options["num_predict"]}


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either kind of slash


BACKEND = LlamaCppBackend

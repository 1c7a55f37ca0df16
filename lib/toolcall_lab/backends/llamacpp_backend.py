"""A running llama-server. Replies are not streamed, since only whole ones reveal the text behind a call."""

import json
import time
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import PureWindowsPath

from toolcall_lab.backends.addresses import as_url
from toolcall_lab.backends.base import NATIVE, Ability, Backend, Description, OnText
from toolcall_lab.backends.failures import CallRefused, TooLong, Unauthorized, reading_reply
from toolcall_lab.backends.http import JsonClient, retry_outages
from toolcall_lab.backends.keys import how_to_name_a_key, key_header, llama_server_key
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.openai_protocol import read_completion
from toolcall_lab.backends.options import COMMON, NO_PENALTIES, SAMPLER, TOKEN_CAP
from toolcall_lab.backends.outcomes import stop_reason
from toolcall_lab.backends.strings import mended
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.families.family import SWITCHES
from toolcall_lab.records import Json, Message, Step, Template

_SAMPLING = ["temperature", "top_k", "top_p", "min_p", "typical_p", "repeat_last_n", *NO_PENALTIES]


class LlamaCppBackend(Backend):
    prefix, title = "llamacpp:", "llama-server"
    abilities = frozenset(Ability) - {Ability.SET_TEMPLATE}
    option_types = COMMON | SAMPLER | {"tool_choice": str}

    def check(self, options: Json) -> None:
        super().check(options)
        if not self.host:
            raise LabError(f"{self.model} needs the address of its llama-server, such as --host 127.0.0.1:8080.")

    @cached_property
    def _server(self) -> JsonClient:
        url = as_url(self.host or "")
        url = url.copy_with(path=url.path.rstrip("/").removesuffix("/v1"))
        return JsonClient(url, key_header(llama_server_key(url)))

    def _post(self, path: str, **body: object) -> Json:
        return self._server.call("POST", path, self.timeout, json={"model": self._name, **body})

    @property
    def _name(self) -> str:
        return self.model.removeprefix(self.prefix)

    @cached_property
    def _properties(self) -> Json:
        ask = retry_outages(self._server.call)
        try:
            properties = ask("GET", "/props", params={"model": self._name})
            listed = ask("GET", "/v1/models")["data"]
            properties["sampling"] = properties["default_generation_settings"]["params"]
        except Unauthorized:
            advice = how_to_name_a_key(as_url(self._server.url))
            raise LabError(f"llama-server wants its API key. {advice} A local one gets LLAMA_API_KEY.") from None
        except (LabError, Outage, KeyError) as error:
            raise LabError(f"No llama-server with {self._name} answers at {self._server.shown} ({error}).") from None
        # Unless it is a router, it answers to any name with the one model that it has.
        return properties | next((entry for entry in listed if entry["id"] == self._name), listed[0])

    @reading_reply()
    def describe(self) -> Description:
        properties, sizes = self._properties, self._properties.get("meta") or {}
        file = PureWindowsPath(properties["model_path"]).name  # which splits at either kind of slash
        return Description(
            name=self._name,
            weights=f"{file} ({sizes.get('size')} bytes)",  # the server offers no digest
            server=f"llama-server {properties.get('build_info', '')}",
            address=self._server.shown,
            lineage=[sizes.get("n_params"), sizes.get("n_vocab")],
            template=Template(name=NATIVE, source=properties["chat_template"], language="jinja"),
            has_tools="tools" in properties["chat_template"],
        )

    def default_options(self) -> Json:
        sampling = {name: round(self._properties["sampling"][name], 4) for name in _SAMPLING}  # they are 32-bit
        return sampling | {
            "num_ctx": self._properties["default_generation_settings"]["n_ctx"],
            "num_predict": TOKEN_CAP,
        }

    def confirm(self, options: Json) -> None:
        served = PureWindowsPath(self._properties["id"]).name
        if self._name.casefold() not in str([served, self._properties.get("aliases")]).casefold():
            warnings.warn(f"llama-server runs {served}, so that is what is measured as {self.model}.", stacklevel=2)

    @reading_reply()
    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        return self._post("/apply-template", **_conversation(messages, tools, options))["prompt"]

    @reading_reply()
    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        prompt = self.render(messages, tools, options)
        # The chat parser could refuse a reply of one token, and the chat grammar allows endless white space.
        if options.keys() & {"top_logprobs", "format"}:
            return self.complete(prompt, options, on_text)
        body = _conversation(messages, tools, options) | _sampling(options) | {"logprobs": True, "top_logprobs": 1}
        step, reply = self._generate("/v1/chat/completions", body, prompt)
        if not reply:
            return step
        tokens = (reply["choices"][0].get("logprobs") or {}).get("content") or []
        parsed = read_completion(step.request, [reply], on_text).model_dump(exclude_unset=True)
        return Step.model_validate(dict(step) | parsed | {"raw": self._text([token["id"] for token in tokens])})

    @reading_reply()
    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        body = _sampling(options) | {"prompt": prompt, "return_tokens": True, "n_probs": options.get("top_logprobs", 0)}
        if "format" in options:
            body["json_schema"] = {"type": "object"} if options["format"] == "json" else options["format"]
        step, reply = self._generate("/completion", body, prompt)
        if not reply:
            return step
        text = self._text(reply["tokens"])  # its own text lacks control tokens, which some calls are written in
        on_text(text := text.partition(reply["stopping_word"])[0] if reply["stopping_word"] else text)
        tokens = reply.get("completion_probabilities") or [{}]
        first = tokens[0].get("top_logprobs", [])
        outcome = {
            "raw": text,
            "content": text,
            "top_logprobs": tuple((top["token"] or self._text([top["id"]]), round(top["logprob"], 4)) for top in first),
            "logprobs": tuple((each["token"], round(each["logprob"], 4)) for each in tokens if tokens[1:]),
            "prompt_tokens": reply["tokens_evaluated"],
            "reply_tokens": reply["tokens_predicted"],
            "stop_reason": stop_reason([reply["stop_type"]]),
        }
        return Step.model_validate(dict(step) | outcome)

    def _generate(self, path: str, body: Json, prompt: str) -> tuple[Step, Json | None]:
        """The step so far, and the reply unless the step already says what became of it."""
        began, reply = time.monotonic(), None
        try:
            timings = (reply := self._post(path, **body))["timings"]
            used = timings.get("cache_n", 0) + timings["prompt_n"] + timings["predicted_n"]
            outcome: Json = {"server_seconds": round((timings["prompt_ms"] + timings["predicted_ms"]) / 1000, 3)}
            outcome["truncated"] = used >= self.default_options()["num_ctx"]
        except TooLong:
            outcome = {"truncated": True, "stop_reason": "length"}
        except CallRefused as error:
            outcome = {"malformed": str(error)}
        seconds = round(time.monotonic() - began, 3)
        return Step(request={"model": self._name, **body}, prompt=prompt, seconds=seconds, **outcome), reply

    def _text(self, tokens: list[int]) -> str:
        return mended(self._post("/detokenize", tokens=tokens)["content"]).removesuffix(self._properties["eos_token"])

    @reading_reply()
    def count_tokens(self, text: str, options: Json) -> int:
        return len(self._post("/tokenize", content=text, add_special=True)["tokens"])

    def special_tokens(self) -> dict[str, str]:
        return {name: self._properties[name] for name in ("bos_token", "eos_token")}


def _conversation(messages: Sequence[Message], tools: Sequence[Json], options: Json) -> Json:
    body: Json = {"messages": to_wire(messages)}
    for call in (call["function"] for message in body["messages"] for call in message.get("tool_calls", [])):
        call["arguments"] = json.dumps(call["arguments"], ensure_ascii=False)
    if tools:
        body |= {"tools": list(tools), "tool_choice": options.get("tool_choice", "auto"), "parallel_tool_calls": True}
    if (think := options.get("think")) is not None:
        effort = {"reasoning_effort": think} if isinstance(think, str) else {}
        body["chat_template_kwargs"] = dict.fromkeys(SWITCHES, bool(think)) | effort
    return body


def _sampling(options: Json) -> Json:
    given = {name: options[name] for name in [*_SAMPLING, "seed", "stop"] if name in options}
    return given | {"n_predict": options["num_predict"]}


BACKEND = LlamaCppBackend

"""OpenAI, or a compatible server, sent the request that ChatOpenAI makes."""

import json
import re
import time
from collections.abc import Sequence
from contextvars import Context
from functools import cached_property
from typing import Any

import httpx

from toolcall_lab.backends.addresses import as_url, public_address
from toolcall_lab.backends.base import Backend, Description, OnText
from toolcall_lab.backends.failures import Forbidden, NotFound, Unauthorized
from toolcall_lab.backends.http import JsonClient
from toolcall_lab.backends.keys import (
    NAMED_KEYS,
    how_to_name_a_key,
    is_openai_server,
    key_header,
    openai_base_url,
    openai_key,
)
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.openai_protocol import read_completion, read_response
from toolcall_lab.backends.options import COMMON, TOKEN_CAP
from toolcall_lab.backends.strings import each_text, mended
from toolcall_lab.errors import LabError, ToolsUnsupported
from toolcall_lab.records import Json, Message, Step

REASONING_TOKEN_CAP = 25_000  # reasoning counts against it
_REASONS = re.compile(r"(o\d|gpt-([5-9]|\d\d(?!-turbo)|daybreak|rosalind)|codex-mini)(?!.*-chat)([.:-]|$)")
# These take tools beside reasoning only there, or are served nowhere else.
_NEEDS_RESPONSES = re.compile(r"-pro\b|codex|research|^gpt-(5\.([4-9]|\d\d)|[^5])")


class _Captured(BaseException):
    """Not an Exception, which the SDK would take for a broken connection."""


class OpenAIBackend(Backend):
    prefix, title = "openai:", "an OpenAI model"
    option_types = COMMON | {"reasoning_effort": str, "tool_choice": str | Json}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._name = self.model.removeprefix(self.prefix)
        url = as_url((self.host or openai_base_url()).strip())
        self._key = openai_key(url)
        self._url = url.copy_with(path="/v1") if url.path == "/" else url
        self._is_openai = url.host == "api.openai.com"
        base = self._name.removeprefix("ft:").removeprefix("openai/")  # as fine-tunes and gateways spell it
        self._reasons = bool(_REASONS.match(base))
        self._uses_responses = self._reasons and bool(_NEEDS_RESPONSES.search(base)) and "/" not in self._name

    def check(self, options: Json) -> None:
        super().check(options)
        if refused := sorted(options.keys() & self.refused_options(options)):
            raise LabError(f"{self._name} is a reasoning model, and refuses {', '.join(refused)}. Leave that out.")
        if self._is_openai and self._url.scheme != "https":
            raise LabError("OpenAI takes no plain HTTP. Give its address as https://api.openai.com, or give none.")
        if self._is_openai and not self._key:
            raise LabError("OPENAI_API_KEY is not set. Export it, or put OPENAI_API_KEY=... in a .env file.")

    def refused_options(self, options: Json) -> set[str]:
        sampling = {"top_p", "presence_penalty", "frequency_penalty"}
        sampling |= set() if options.get("temperature") == 1 else {"temperature"}
        allowed = {"temperature", "top_p"} if options.get("reasoning_effort") == "none" else set()
        return ({"stop"} | sampling) - allowed if self._reasons else set()

    def describe(self) -> Description:
        server = "openai" if self._is_openai else "openai-compatible"
        address = "" if self._is_openai else public_address(str(self._url).rstrip("/"))
        return Description(self._name, weights=self.model, server=server, address=address, thinks=self._reasons)

    def default_options(self) -> Json:
        return {"num_predict": REASONING_TOKEN_CAP if self._reasons else TOKEN_CAP}

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        sent = self._request(messages, tools, options)
        body, began = json.loads(sent.content), time.monotonic()
        headers = self._headers(sent)
        try:
            if self._uses_responses and "-pro" in self._name:  # some of these cannot stream
                body["stream"] = False
                response = self._client.call("POST", str(sent.url), self.timeout, json=body, headers=headers)
                on_text((step := read_response(body, [{"response": response}], on_text)).content)
            else:
                read = read_response if self._uses_responses else read_completion
                step = read(body, self._client.stream(str(sent.url), body, self.timeout, headers=headers), on_text)
        except Unauthorized:  # the server's message quotes part of the key
            raise LabError(f"The server refused the request (HTTP 401). {self._advice_on_key()}") from None
        except Forbidden as error:
            raise Forbidden(f"HTTP 403: {error} {self._advice_on_key()}") from None
        except NotFound:
            raise NotFound(f"The server has no model {self._name} (HTTP 404). Check the name and --host.") from None
        except ToolsUnsupported as error:
            raise ToolsUnsupported(f"{error} Choose a model with tool support, or --agent react.") from None
        return step.model_copy(update={"seconds": round(time.monotonic() - began, 3)})

    def _headers(self, sent: httpx.Request) -> dict[str, str]:
        """Returns the headers to send. The SDK fills its own from the environment, so not every server gets those."""
        if is_openai_server(self._url):
            return {name: value for name, value in sent.headers.items() if name != "content-length"}
        return key_header(self._key)

    def _advice_on_key(self) -> str:
        if self._key:
            return f"Check its key, in OPENAI_API_KEY or {NAMED_KEYS}."
        rule = "It was sent no key: OPENAI_API_KEY goes only to OpenAI and to OPENAI_BASE_URL."
        return f"{rule} {how_to_name_a_key(self._url)}"

    @cached_property
    def _client(self) -> JsonClient:
        return JsonClient(self._url)

    def _request(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> httpx.Request:
        from langchain_openai import ChatOpenAI  # a second's import, which runs on local models never need

        def capture(request: httpx.Request) -> httpx.Response:
            raise _Captured(request)

        settings = {name: value for name, value in options.items() if name != "seed" or not self._uses_responses}
        choice = {"tool_choice": settings.pop("tool_choice")} if "tool_choice" in settings else {}
        offer: Json = {"tools": each_text(list(tools), mended), **choice} if tools else {}
        cap = {"max_tokens": settings.pop("num_predict")}
        # ChatOpenAI renames max_tokens to a field that Ollama and other compatible servers ignore.
        settings |= cap if self._is_openai or self._reasons else {"extra_body": cap}
        base = str(self._url.copy_with(query=None))  # the client adds the query
        settings |= {"api_key": self._key or "none", "base_url": base, "stream_usage": True}
        tap = httpx.Client(transport=httpx.MockTransport(capture))
        chat = ChatOpenAI(model=self._name, http_client=tap, use_responses_api=self._uses_responses, **settings)
        try:
            # An empty context keeps this out of the callbacks and traces of the graph that is running.
            Context().run(list, chat.stream(to_wire(messages), **offer))
        except _Captured as captured:
            return captured.args[0]
        raise LabError("ChatOpenAI made no request.")


BACKEND = OpenAIBackend

"""This is the back end for OpenAI and compatible servers. It sends the request that LangChain's ChatOpenAI makes."""

import json
import re
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import httpx

from toolcall_lab.backends import keys
from toolcall_lab.backends.addresses import as_url, public_address
from toolcall_lab.backends.base import Backend, Description, OnText
from toolcall_lab.backends.failures import Forbidden, NotFound, Unauthorized
from toolcall_lab.backends.http import JsonClient
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.openai import chat_openai
from toolcall_lab.backends.openai.completions import read_completion
from toolcall_lab.backends.openai.responses import read_response
from toolcall_lab.backends.options import COMMON, TOKEN_CAP
from toolcall_lab.backends.protocols import OPENAI
from toolcall_lab.backends.strings import each_text, with_whole_characters
from toolcall_lab.errors import LabError, ToolsUnsupported
from toolcall_lab.records import Json, Message, Step

REASONING_TOKEN_CAP = 25_000  # reasoning counts against it
# No server says whether a model reasons, so OpenAI's are known by name.
_REASONING_MODEL = re.compile(
    r"""
    ( o\d                                                       # o3, o4-mini
    | gpt-( [5-9] | \d\d(?!-turbo) | daybreak | rosalind )      # GPT-5 and later, but not gpt-35-turbo
    | codex-mini
    )
    (?!.*-chat)                                                 # not gpt-5-chat-latest
    ([.:-]|$)
    """,
    re.VERBOSE,
)
_NEEDS_RESPONSES_API = re.compile(
    r"""
      -pro\b | codex | research                 # these are served nowhere else
    | ^gpt-( 5\.([4-9]|\d\d) | [^5] )           # GPT-5.4 and later take tools beside reasoning only there
    """,
    re.VERBOSE,
)


class OpenAIBackend(Backend):
    """Such a server shows neither its prompts, nor a reply's raw text, nor which weights it runs."""

    prefix = "openai:"
    title = "an OpenAI model"
    option_types = COMMON | {"reasoning_effort": str, "tool_choice": str | Json, "stream": bool}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._url = as_url((self.host or keys.openai_base_url()).strip())
        if self._url.path == "/":
            self._url = self._url.copy_with(path="/v1")
        self._key = keys.openai_key(self._url)
        self._is_openai = self._url.host == "api.openai.com"

        base_model = self.name.removeprefix("ft:").removeprefix("openai/")  # as fine-tunes and gateways spell it
        is_at_gateway = "/" in self.name
        self._reasons = bool(_REASONING_MODEL.match(base_model))
        self._uses_responses = self._reasons and not is_at_gateway and bool(_NEEDS_RESPONSES_API.search(base_model))

    def check(self, options: Json) -> None:
        super().check(options)
        refused = sorted(options.keys() & self.refused_options(options))
        if refused:
            raise LabError(f"{self.name} is a reasoning model, and refuses {', '.join(refused)}. Leave that out.")
        if self._is_openai and self._url.scheme != "https":
            raise LabError("OpenAI takes no plain HTTP. Give its address as https://api.openai.com, or give none.")
        if self._is_openai and not self._key:
            raise LabError("OPENAI_API_KEY is not set. Export it, or put OPENAI_API_KEY=... in a .env file.")

    def refused_options(self, options: Json) -> set[str]:
        if not self._reasons:
            return set()
        refused = {"stop", "presence_penalty", "frequency_penalty"}
        if options.get("reasoning_effort") != "none":
            refused.add("top_p")
            if options.get("temperature") != 1:
                refused.add("temperature")
        return refused

    def describe(self) -> Description:
        description = Description(self.name, weights=self.model, server="openai", thinks=self._reasons)
        if self._is_openai:
            return description
        return description._replace(server="openai-compatible", address=public_address(str(self._url).rstrip("/")))

    def default_options(self) -> Json:
        return {"num_predict": REASONING_TOKEN_CAP if self._reasons else TOKEN_CAP}

    def options_for_logprobs(self) -> Json:
        if self._reasons:
            return {}  # these have none
        return {"logprobs": True, "stream": False}  # llama-server does not stream them beside tools

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        options = dict(options)
        streams = options.pop("stream", True)
        request = self._request(messages, tools, options)
        body = json.loads(request.content)
        if not streams or (self._uses_responses and "-pro" in self.name):  # some of these models cannot stream
            body = OPENAI.with_options(body, {"stream": False})
        for sent, message in zip(body.get("messages", []), messages, strict=False):
            sent.update(message.reasoning)  # which ChatOpenAI drops

        # The SDK fills its headers from the environment, so only the server that those are meant for gets them.
        headers = keys.key_header(self._key)
        if keys.is_openai_server(self._url):
            headers = {name: value for name, value in request.headers.items() if name != "content-length"}
        return self._post(str(request.url), body, headers, on_text)

    def send(self, body: Json, on_text: OnText) -> Step:
        return self._post("/chat/completions", body, keys.key_header(self._key), on_text)

    def _post(self, path: str, body: Json, headers: dict[str, str], on_text: OnText) -> Step:
        began = time.monotonic()
        chunks = self._client.chunks(path, body, self.timeout, headers=headers)
        try:
            if path.endswith("/responses"):
                step = read_response(body, chunks, on_text)
            else:
                step = read_completion(body, chunks, on_text)
        except Unauthorized:  # the server's message quotes part of the key
            raise LabError(f"The server refused the request (HTTP 401). {self._advice_on_key()}") from None
        except Forbidden as error:
            raise Forbidden(f"HTTP 403: {error} {self._advice_on_key()}") from None
        except NotFound:
            raise NotFound(f"The server has no model {self.name} (HTTP 404). Check the name and --host.") from None
        except ToolsUnsupported as error:
            raise ToolsUnsupported(f"{error} Choose a model with tool support, or --agent react.") from None
        return step.model_copy(update={"seconds": round(time.monotonic() - began, 3)})

    def _request(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> httpx.Request:
        """Returns the request that ChatOpenAI would make under these options."""
        settings = options | {
            "model": self.name,
            "api_key": self._key or "none",
            "base_url": str(self._url.copy_with(query=None)),  # the kit's client adds the query
            "stream_usage": True,
            "use_responses_api": self._uses_responses,
        }
        if self._uses_responses:
            settings.pop("seed", None)  # that API takes none

        token_cap = settings.pop("num_predict")
        if self._is_openai or self._reasons:
            settings["max_tokens"] = token_cap
        else:
            # ChatOpenAI renames max_tokens to a field that Ollama and other compatible servers ignore.
            settings["extra_body"] = {"max_tokens": token_cap}

        arguments = {}
        tool_choice = settings.pop("tool_choice", None)
        if tools:
            arguments["tools"] = each_text(list(tools), with_whole_characters)
            if tool_choice is not None:
                arguments["tool_choice"] = tool_choice
        return chat_openai.request(settings, to_wire(messages), arguments)

    @cached_property
    def _client(self) -> JsonClient:
        return JsonClient(self._url)

    def _advice_on_key(self) -> str:
        if self._key:
            return f"Check its key, in OPENAI_API_KEY or {keys.NAMED_KEYS}."
        rule = "It was sent no key: OPENAI_API_KEY goes only to OpenAI and to OPENAI_BASE_URL."
        return f"{rule} {keys.how_to_name_a_key(self._url)}"


BACKEND = OpenAIBackend

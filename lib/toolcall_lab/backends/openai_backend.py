"""Ask OpenAI, or a compatible server, through ChatOpenAI, and keep the request."""

import json
import time
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import httpx

from toolcall_lab.backends.base import Backend, Description, OnText
from toolcall_lab.backends.http import NotFound, failure, tls
from toolcall_lab.backends.messages import to_wire
from toolcall_lab.backends.options import COMMON
from toolcall_lab.errors import LabError, Outage, ToolsUnsupported
from toolcall_lab.files import secret
from toolcall_lab.records import Call, Json, Message, Step

# The key of a user's own ChatOpenAI, while it is being diagnosed. A Setup is stored, so it cannot carry one.
borrowed_key: ContextVar[str | None] = ContextVar("borrowed_key", default=None)


class OpenAIBackend(Backend):
    prefix, title = "openai:", "an OpenAI model"
    option_types = COMMON | {"reasoning_effort": str, "tool_choice": str | Json}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._name = self.model.removeprefix(self.prefix)
        self._key = (borrowed_key.get() or secret("OPENAI_API_KEY") or "").strip()
        self._url = None
        if self.host:
            url = httpx.URL(self.host if "://" in self.host else f"http://{self.host}")
            self._url = str(url.copy_with(path="/v1") if url.path == "/" else url)

    def check(self) -> None:
        super().check()
        if not self._key and not self._url:
            raise LabError("OPENAI_API_KEY is not set. Export it, or put OPENAI_API_KEY=... in a .env file.")

    def describe(self) -> Description:
        return Description(self._name, weights=self.model, server="openai-compatible" if self._url else "openai")

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        import openai  # a second's import, which runs on local models never need

        began = time.monotonic()
        requests: list[httpx.Request] = []
        chunks: list[Any] = []
        settings = dict(options)
        choice = {"tool_choice": settings.pop("tool_choice")} if "tool_choice" in settings else {}
        offer: Json = {"tools": list(tools), **choice} if tools else {}
        try:
            with httpx.Client(verify=tls(), event_hooks={"request": [requests.append]}) as http:
                for chunk in self._chat_model(settings, http).stream(to_wire(messages), **offer):
                    chunks.append(chunk)
                    on_text(chunk.text)
                    if time.monotonic() - began > self.timeout:
                        raise Outage(f"Timeout: no complete reply within {self.timeout:g} s")
        except openai.APIStatusError as error:
            raise self._explained(
                error.status_code, error.body if isinstance(error.body, str) else error.message
            ) from None
        except (openai.APIError, httpx.TransportError, ValueError) as error:
            raise Outage(self._without_key(f"{type(error).__name__}: {error}")) from None
        reply = sum(chunks[1:], chunks[0])
        if not (finish := reply.response_metadata.get("finish_reason")):
            raise Outage("The reply broke off before its end")
        calls, malformed = _read_calls([part for chunk in chunks for part in chunk.tool_call_chunks])
        usage = reply.usage_metadata or {}
        return Step(
            request=json.loads(requests[-1].content),
            content=str(reply.text),
            calls=calls,
            malformed=malformed,
            prompt_tokens=usage.get("input_tokens"),
            reply_tokens=usage.get("output_tokens"),
            stop_reason="stop" if finish == "tool_calls" else finish,
            seconds=round(time.monotonic() - began, 3),
        )

    def _chat_model(self, options: Json, http: httpx.Client) -> Any:
        from langchain_openai import ChatOpenAI

        settings = dict(options)
        cap = {"max_tokens": settings.pop("num_predict")}
        # ChatOpenAI renames max_tokens to a field that Ollama and other compatible servers ignore.
        settings |= {"extra_body": cap, "base_url": self._url} if self._url else cap
        settings |= {"api_key": self._key or "none", "use_responses_api": False, "stream_usage": True}
        return ChatOpenAI(model=self._name, http_client=http, timeout=self.timeout, max_retries=0, **settings)

    def _explained(self, status: int, message: str) -> Exception:
        if status == 401:  # the server's message quotes part of the key
            return LabError("The server refused the API key (HTTP 401). Check OPENAI_API_KEY.")
        if status == 404:
            return NotFound(f"The server has no model {self._name} (HTTP 404). Check the name and --host.")
        if "support tools" in message:
            return ToolsUnsupported(f"{self._without_key(message)} Choose a model with tool support, or --agent react.")
        return failure(status, self._without_key(message))

    def _without_key(self, message: str) -> str:
        return message.replace(self._key, "[key]") if self._key else message


def _read_calls(parts: list[Json]) -> tuple[tuple[Call, ...], str | None]:
    """Join streamed calls. LangChain's own joining mixes up calls that share an index, and closes cut-off ones."""
    calls: list[Json] = []
    latest: dict[int | None, Json] = {}
    for part in parts:
        call = latest.get(part["index"])
        if call is None or (part["id"] and part["id"] != call["id"]):
            call = latest[part["index"]] = {"id": part["id"], "name": "", "text": ""}
            calls.append(call)
        call["name"] = call["name"] or part["name"]
        call["text"] += part["args"] or ""
    try:
        return tuple(Call(name=call["name"], arguments=json.loads(call["text"] or "{}")) for call in calls), None
    except (ValueError, RecursionError):
        return (), f"The arguments are not a JSON object: {[call['text'] for call in calls]}"


BACKEND = OpenAIBackend

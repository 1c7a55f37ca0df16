"""Finds out what LangChain's ChatOllama makes of a request and of a reply, without any server.

ChatOllama drops parts of a tool's schema and converts some arguments, so a user's agent does not get what it was given.
"""

import json
from contextvars import Context
from functools import lru_cache
from typing import Any

import httpx
from langchain_core.messages import AIMessage
from langchain_ollama import ChatOllama

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

TAG = "toolcall-lab-tap"  # tells these requests from an agent's own, in LangChain's callbacks


def tapped(message: Json, bodies: list[Json], **settings: Any) -> ChatOllama:
    """Returns a ChatOllama that appends its requests to `bodies`, and is always answered with `message`."""

    def answer(sent: httpx.Request) -> httpx.Response:
        bodies.append(json.loads(sent.content))
        return httpx.Response(200, json={"message": {"role": "assistant", "content": "", **message}, "done": True})

    settings = {"model": "any", "tags": [TAG], **settings}
    return ChatOllama(**settings, client_kwargs={"transport": httpx.MockTransport(answer)})


def request(arguments: Json) -> Json:
    """Returns the body that `ChatOllama.invoke(**arguments)` sends."""
    return dict(_request(json.dumps(arguments)))


@lru_cache(maxsize=64)  # the repeats of a case differ only in their options
def _request(arguments: str) -> Json:
    bodies: list[Json] = []
    try:
        # An empty context keeps this out of the callbacks and traces of the graph that is running.
        Context().run(tapped({}, bodies).invoke, **json.loads(arguments))
    except (TypeError, ValueError) as error:
        raise LabError(f"ChatOllama: {error}") from None
    return bodies[0]


def received(name: str, arguments: Json) -> AIMessage:
    """Returns the message that ChatOllama hands an agent when the server returns this call."""
    message = {"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}
    return tapped(message, []).invoke("")

"""What ChatOllama makes of a request and of a reply, seen on a wire that leads nowhere."""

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
    """A ChatOllama whose requests go to `bodies`, and are all answered with `message`."""

    def wire(sent: httpx.Request) -> httpx.Response:
        bodies.append(json.loads(sent.content))
        return httpx.Response(200, json={"message": {"role": "assistant", "content": "", **message}, "done": True})

    # MockTransport is httpx's transport over a function.
    return ChatOllama(
        **{"model": "any", "tags": [TAG], **settings}, client_kwargs={"transport": httpx.MockTransport(wire)}
    )


def request(arguments: Json) -> Json:
    """The body that `invoke(**arguments)` sends."""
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
    """What an agent is handed when the server returns this call."""
    return tapped({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]}, []).invoke("")

"""Read a user's own ChatOllama or ChatOpenAI as a setup on a server, where far more can be seen and changed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding
from langchain_ollama import ChatOllama

from toolcall_lab.agent.own.finding import find_agent, tools_of
from toolcall_lab.backends import can
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.diagnose.subject import OWN_AGENT, SERVER, Access
from toolcall_lab.records import Json, Message, Setup

_CONNECTION = {"base_url", "validate_model_on_init", "client_kwargs", "sync_client_kwargs", "async_client_kwargs"}
_RETIRED = {"mirostat", "mirostat_eta", "mirostat_tau", "tfs_z"}  # ChatOllama sends them, and Ollama ignores them
_OPENAI_FIELDS = ["temperature", "top_p", "seed", "stop", "presence_penalty", "frequency_penalty", "reasoning_effort"]


@dataclass
class Client:
    """What the user's `model` argument turns out to hold."""

    setup: Setup
    host: str | None
    access: Access = SERVER
    tools: Sequence[Any] = ()  # those bound to it
    key: str | None = field(default=None, repr=False)
    ignored: Sequence[str] = ()  # its settings that a Setup cannot hold
    history: Sequence[Message] = ()  # of a recorded request
    notes: Sequence[str] = ()  # for the evidence


def read_client(model: Any, host: str | None) -> Client:
    """Decide how far the kit can reach into a model: a name, a Setup, a chat model, a graph or a function."""
    given = model if isinstance(model, Setup) else Setup(model)
    if can(given, Ability.CHAT):
        return Client(given, host)

    agent = find_agent(given)
    chat = agent
    bound: Json = {}
    if isinstance(agent, RunnableBinding):
        chat = agent.bound
        bound = {name: value for name, value in agent.kwargs.items() if name != "tools"}
    if isinstance(chat, ChatOllama):
        client = _read_chat_ollama(chat, bound, host)
    elif hasattr(chat, "openai_api_base"):
        client = _read_chat_openai(chat, bound, host)
    else:
        return Client(given, host, OWN_AGENT, tools_of(agent))

    stated_factors = {name: getattr(given, name) for name in given.model_fields_set - {"model", "label", "context"}}
    client.setup = client.setup.but(**stated_factors)
    client.tools = tools_of(agent)
    return client


def _read_chat_ollama(chat: ChatOllama, bound: Json, host: str | None) -> Client:
    """Read the options from the request that a copy of the client sends, since it silently drops some settings."""
    names = ChatOllama.model_fields.keys() - BaseChatModel.model_fields.keys() - _CONNECTION
    settings = {name: getattr(chat, name) for name in names}
    bodies: list[Json] = []
    chat_ollama.tapped({}, bodies, **settings).invoke("", **bound)
    body = bodies[0]

    sent = body.get("options", {}) | {"think": body.get("think"), "format": body.get("format")}
    if sent.get("num_predict", 1) < 1:  # no limit
        del sent["num_predict"]
    options = {name: value for name, value in sent.items() if value not in (None, "") and name not in _RETIRED}
    host = host or chat.base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1"
    return Client(Setup(body["model"], options=options), host)


def _read_chat_openai(chat: Any, bound: Json, host: str | None) -> Client:
    """Read the client's model, options and server, and note the settings that the kit cannot send."""
    settings = {name: getattr(chat, name) for name in [*_OPENAI_FIELDS, "max_tokens"]}
    settings |= (chat.extra_body or {}) | chat.model_kwargs | bound
    settings["num_predict"] = settings.pop("max_tokens")
    given = {name: value for name, value in settings.items() if value is not None}
    ignored = sorted(given.keys() - {*_OPENAI_FIELDS, "num_predict", "tool_choice"})
    options = {name: value for name, value in given.items() if name not in ignored}
    if chat.disable_streaming or ("streaming" in chat.model_fields_set and not chat.streaming):
        options["stream"] = False

    setup = Setup(f"openai:{chat.model_name}", options=options)
    if host:  # the client's key goes to its own server only
        return Client(setup, host, ignored=ignored)
    return Client(setup, str(chat.root_client.base_url), key=chat.root_client.api_key, ignored=ignored)

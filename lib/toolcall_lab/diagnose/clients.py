"""Read a user's own ChatOllama or ChatOpenAI as a setup on a server, where far more can be seen and changed."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding
from langchain_ollama import ChatOllama

from toolcall_lab.agent.own.finding import find_agent, tools_of
from toolcall_lab.backends.ollama import chat_ollama
from toolcall_lab.records import Json, Setup

_CONNECTION = {"base_url", "validate_model_on_init", "client_kwargs", "sync_client_kwargs", "async_client_kwargs"}
_RETIRED = {"mirostat", "mirostat_eta", "mirostat_tau", "tfs_z"}  # ChatOllama sends them, and Ollama ignores them
_OPENAI_FIELDS = ["temperature", "top_p", "seed", "stop", "presence_penalty", "frequency_penalty", "reasoning_effort"]


@dataclass
class Client:
    setup: Setup
    host: str | None
    tools: list[Any] = field(default_factory=list)  # those bound to it
    key: str | None = field(default=None, repr=False)
    ignored: list[str] = field(default_factory=list)  # its settings that a Setup cannot hold


def read_client(model: Any, host: str | None) -> Client:
    given = model if isinstance(model, Setup) else Setup(model)
    if not given.is_own:
        return Client(given, host)
    if (client := _known_client(agent := find_agent(given.model), host)) is None:
        return Client(given, host, tools_of(agent))
    factors = {name: getattr(given, name) for name in given.model_fields_set - {"model", "label"}}
    return replace(client, setup=client.setup.but(**factors))


def _known_client(model: Any, host: str | None) -> Client | None:
    chat: Any
    chat, bound = (model.bound, dict(model.kwargs)) if isinstance(model, RunnableBinding) else (model, {})
    tools = bound.pop("tools", [])
    if isinstance(chat, ChatOllama):
        its_host = chat.base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1"
        return Client(_ollama_setup(chat, bound), host or its_host, tools)
    if not hasattr(chat, "openai_api_base"):
        return None
    url = chat.root_client.base_url
    settings = {name: getattr(chat, name) for name in [*_OPENAI_FIELDS, "max_tokens"]}
    settings |= (chat.extra_body or {}) | chat.model_kwargs | bound
    settings["num_predict"] = settings.pop("max_tokens")
    given = {name: value for name, value in settings.items() if value is not None}
    ignored = sorted(given.keys() - {*_OPENAI_FIELDS, "num_predict", "tool_choice"})
    setup = Setup(f"openai:{chat.model_name}", options={name: given[name] for name in given if name not in ignored})
    if host:  # its key goes to its own server only
        return Client(setup, host, tools, None, ignored)
    return Client(setup, str(url), tools, chat.root_client.api_key, ignored)


def _ollama_setup(chat: ChatOllama, bound: Json) -> Setup:
    """From the request that a copy of it sends, since some settings are silently dropped."""
    settings = ChatOllama.model_fields.keys() - BaseChatModel.model_fields.keys() - _CONNECTION
    bodies: list[Json] = []
    chat_ollama.tapped({}, bodies, **{name: getattr(chat, name) for name in settings}).invoke("", **bound)
    options = bodies[0].get("options", {}) | {name: bodies[0].get(name) for name in ("think", "format")}
    if options.get("num_predict", 1) < 1:  # no limit
        del options["num_predict"]
    kept = {name: value for name, value in options.items() if value not in (None, "") and name not in _RETIRED}
    return Setup(bodies[0]["model"], options=kept)

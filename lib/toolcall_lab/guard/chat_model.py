"""A LangChain chat model that runs the guard on Ollama."""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from toolcall_lab.guard.parts import Completion, Decision, Json, Layout, Messages, Settings
from toolcall_lab.guard.schemas import parameters_of
from toolcall_lab.guard.step import Guard

_SAMPLING = ("temperature", "top_k", "top_p", "min_p", "repeat_penalty", "repeat_last_n", "seed", "stop")
OPTIONS = (*_SAMPLING, "num_ctx", "num_predict", "num_gpu", "num_thread")


@dataclass
class Ollama:
    url: str
    model: str
    options: Json
    template: str | None = None  # Jinja; without one, the server renders its own
    variables: Json = field(default_factory=dict)  # of that template
    added_bos: str = ""  # what the server puts before a prompt itself
    think: bool | str | None = None

    def _post(self, path: str, **body: Any) -> Iterator[Json]:
        body = {"model": self.model, "options": self.options, "truncate": False} | body
        try:
            with httpx.stream("POST", f"{self.url}/api/{path}", json=body, timeout=600, verify=self._tls) as response:
                for chunk in map(json.loads, _lines(response.iter_bytes())):
                    if "error" in chunk:
                        remedy = f". Run `ollama create {self.model} -f guard.Modelfile`."
                        raise RuntimeError(f"Ollama: {chunk['error']}{remedy if response.status_code == 404 else ''}")
                    yield chunk
        except httpx.ConnectError as error:
            raise ConnectionError(f"No Ollama answers at {httpx.URL(self.url).netloc.decode()}: {error}") from None

    @cached_property
    def _tls(self) -> Any:
        return httpx.create_ssl_context()

    def render(self, messages: Messages) -> str:
        body: Json = {"messages": _on_the_wire(messages)}
        if self.template:
            prompt = self._jinja.render(**body, add_generation_prompt=True, **self.variables)
        else:
            [reply] = self._post("chat", **body, think=self.think, stream=False, _debug_render_only=True)
            prompt = reply["_debug_info"]["rendered_template"]
        return prompt.removeprefix(self.added_bos)

    @cached_property
    def _jinja(self) -> Any:
        from jinja2.sandbox import ImmutableSandboxedEnvironment

        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = lambda value, **style: json.dumps(value, **{"ensure_ascii": False} | style)
        jinja.globals["strftime_now"] = lambda form: datetime.now().strftime(form)
        source = re.sub(r"(\{%[-+]?\s*)generation\b", r"\1if true", self.template or "")
        return jinja.from_string(re.sub(r"(\{%[-+]?\s*)endgeneration\b", r"\1endif", source))

    def complete(self, prompt: str, limit: int = 0, stop: Sequence[str] = (), schema: Json | None = None) -> Completion:
        options = self.stopping_at(stop) | (Json(num_predict=limit) if limit else {})
        body: Json = {"prompt": prompt, "raw": True, "format": schema, "logprobs": not stop}
        body |= {"top_logprobs": 20} if limit == 1 else {}
        chunks = list(self._post("generate", **body, options=options))
        tokens = [token for chunk in chunks for token in chunk.get("logprobs") or ()]
        first = [(each["token"], each["logprob"]) for token in tokens[:1] for each in token.get("top_logprobs", ())]
        text = "".join(chunk["response"] for chunk in chunks)
        return Completion(text, first, [(token["token"], token["logprob"]) for token in tokens])

    def write(self, prompt: str, stop: Sequence[str] = (), form: Json | str | None = None) -> Iterator[str]:
        chunks = self._post("generate", prompt=prompt, raw=True, format=form, options=self.stopping_at(stop))
        return (chunk["response"] for chunk in chunks)

    def stopping_at(self, stop: Sequence[str]) -> Json:
        return self.options | ({"stop": [*self.options.get("stop", ()), *stop]} if stop else {})

    def chat(self, messages: Messages, tools: Sequence[Json], must_call: bool = False) -> Completion:
        [reply] = self._post("chat", messages=_on_the_wire(messages), tools=tools, think=self.think, stream=False)
        functions = [call["function"] for call in reply["message"].get("tool_calls") or ()]
        calls = [{"name": each["name"], "arguments": each["arguments"]} for each in functions]
        return Completion(reply["message"]["content"], calls=calls)


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Not httpx's, which also splits at the Unicode line separators that a reply may hold."""
    rest = b""
    for block in blocks:
        *lines, rest = (rest + block).split(b"\n")
        yield from filter(None, lines)
    yield from filter(None, [rest])


def _on_the_wire(messages: Messages) -> list[Json]:
    return [
        {"role": each["role"], "content": each.get("content", "")}
        | ({"tool_calls": [{"function": call} for call in each["calls"]]} if each.get("calls") else {})
        for each in messages
    ]


class GuardedChat(BaseChatModel):
    """Takes the place of ChatOllama. LangChain runs it in a thread for `ainvoke` and `astream`."""

    guard: Any
    server: Any

    @classmethod
    def load(
        cls, path: str | Path | None = None, *, model: str | None = None, base_url: str | None = None, **options: Any
    ) -> Any:
        """By default, from the guard.json beside this file. `options` are Ollama's, such as `num_ctx`."""
        path = Path(path or Path(__file__).with_name("guard.json"))
        try:
            settings = json.loads(path.read_bytes())
            installed = settings.pop("installed")
        except (ValueError, KeyError) as error:
            raise ValueError(f"{path} is not a guard.json as toolcall-lab writes it for Ollama: {error!r}") from None
        if unknown := options.keys() - OPTIONS:
            raise TypeError(f"GuardedChat takes no {min(unknown)!r}. Its options are: {', '.join(OPTIONS)}.")
        installed["options"] |= options
        settings |= installed.pop("settings")
        if unknown := settings.keys() - Settings.__annotations__.keys():
            raise ValueError(f"The guard has no setting {min(unknown)!r}. Remove it from {path}.")
        layout, host = installed.pop("layout"), base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
        host = host if "://" in host else f"http://{host}{'' if ':' in host else ':11434'}"
        server = Ollama(host.rstrip("/"), **installed | ({"model": model} if model else {}))
        return cls(guard=Guard(Settings(**settings), layout and Layout(*layout)), server=server)

    @property
    def _llm_type(self) -> str:
        return "guarded-ollama"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **others: Any) -> Runnable:
        """A `tool_choice` that leaves one tool has it filled in unguarded, as `with_structured_output` needs."""
        schemas = list(map(convert_to_openai_tool, tools))
        choice = tool_choice.get("function", {}).get("name") if isinstance(tool_choice, dict) else tool_choice
        left = [each["function"] for each in schemas if choice in (True, "any", "required", each["function"]["name"])]
        return self.bind(tools=schemas, forced=left[0] if len(left) == 1 else None)

    def _stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **bound: Any
    ) -> Iterator[ChatGenerationChunk]:
        server, notes = self.server, list[str]()
        if stop or bound.get("options"):
            server = replace(server, options=server.stopping_at(stop or ()) | (bound.get("options") or {}))
        turns = list(map(_from_langchain, messages))
        if (forced := bound.get("forced")) and turns[-1]["role"] != "tool":  # or an agent would never end
            written = "".join(server.write(server.render(turns), form=parameters_of(forced) or {"type": "object"}))
            decision = Decision([{"name": forced["name"], "arguments": json.loads(written)}])
        elif tools := bound.get("tools"):
            decision = self.guard.step(server, turns, tools, notes)
        else:
            decision = Decision(text=server.write(server.render(turns), form=bound.get("format")))
        for text in decision.text:
            yield ChatGenerationChunk(message=AIMessageChunk(content=text))
        calls: list[Any] = [
            {"name": call["name"], "args": json.dumps(call["arguments"]), "id": uuid.uuid4().hex, "index": index}
            for index, call in enumerate(decision.calls)
        ]
        yield ChatGenerationChunk(
            message=AIMessageChunk(content="", tool_call_chunks=calls, response_metadata={"guard": notes})
        )

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **bound: Any
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **bound))


def _from_langchain(message: BaseMessage) -> Json:
    roles = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}
    calls = [{"name": call["name"], "arguments": call["args"]} for call in getattr(message, "tool_calls", ())]
    role = getattr(message, "role", None) or roles.get(message.type, message.type)
    if unread := {block["type"] for block in message.content_blocks} & {"image", "audio", "video", "file"}:
        raise ValueError(f"GuardedChat reads text alone, and a message holds a block of type {min(unread)}.")
    content = str(message.text)
    if getattr(message, "status", None) == "error" and not content.startswith("Error"):
        content = f"Error: {content}"  # the model sees a result's text, and not its status
    return {"role": role, "content": content, "calls": calls}

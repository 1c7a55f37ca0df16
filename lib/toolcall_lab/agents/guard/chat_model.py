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

from toolcall_lab.agents.guard.parts import Completion, Decision, Json, Layout, Messages, Settings
from toolcall_lab.agents.guard.step import Guard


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
        with httpx.stream("POST", f"{self.url}/api/{path}", json=body, timeout=600, verify=self._tls) as response:
            for chunk in map(json.loads, _lines(response.iter_bytes())):
                if "error" in chunk:
                    raise RuntimeError(f"Ollama: {chunk['error']}")
                yield chunk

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

    def write(self, prompt: str, stop: Sequence[str] = ()) -> Iterator[str]:
        chunks = self._post("generate", prompt=prompt, raw=True, options=self.stopping_at(stop))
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
    def load(cls, path: str | Path | None = None, *, model: str | None = None, base_url: str | None = None) -> Any:
        """By default, from the guard.json beside this file."""
        settings = json.loads(Path(path or Path(__file__).with_name("guard.json")).read_bytes())
        installed = settings.pop("installed")
        settings |= installed.pop("settings")
        layout, host = installed.pop("layout"), base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
        host = host if "://" in host else f"http://{host}{'' if ':' in host else ':11434'}"
        server = Ollama(host.rstrip("/"), **installed | ({"model": model} if model else {}))
        return cls(guard=Guard(Settings(**settings), layout and Layout(*layout)), server=server)

    @property
    def _llm_type(self) -> str:
        return "guarded-ollama"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **others: Any) -> Runnable:
        """Like ChatOllama, it ignores `tool_choice`."""
        return self.bind(tools=list(map(convert_to_openai_tool, tools)))

    def _stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **bound: Any
    ) -> Iterator[ChatGenerationChunk]:
        server = replace(self.server, options=self.server.stopping_at(stop)) if stop else self.server
        notes = list[str]()
        turns = list(map(_from_langchain, messages))
        if tools := bound.get("tools"):
            decision = self.guard.step(server, turns, tools, notes)
        else:
            decision = Decision(text=server.write(server.render(turns)))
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
    return {"role": role, "content": str(message.text), "calls": calls}

"""A guard around a small model's decision to call a tool, and a LangChain chat model that runs it on Ollama.

This file imports nothing of toolcall-lab, whose `fix` copies it out beside its settings:

    from guard import GuardedChat

    model = GuardedChat.load("guard.json")  # in place of ChatOllama(...)
"""

import json
import math
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import httpx
from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.json_schema import dereference_refs

REVISION = 3  # in the key of a trial: raise it with any change to what the guard does
IDLE_SECONDS = 240  # Ollama unloads a model after 300
Json = dict[str, Any]
Messages = Sequence[Json]  # each with a role, and content or calls; a call has a name and arguments


@dataclass(frozen=True)
class Settings:
    decide: bool  # off: the likeliest first token decides
    constrain: bool
    check: bool
    reply: bool  # off: the reply is written with the tools in view
    again: bool  # off: a result is always followed by the reply
    threshold: float  # on the probability of a call
    threshold_again: float  # after a result
    threshold_ask: float  # from here on a missing value is asked for, and below it the request is just answered
    threshold_other: float  # on the name of a second choice of tool
    threshold_derived: float  # on a value that is not in the conversation
    arguments: dict[str, Literal["copied", "derived"]]  # by "tool.argument", where the schema does not tell
    instruction: str
    turns: list[Json]  # come before the user's
    example_tools: list[Json]
    examples: list[Json]  # a conversation of its own, before the real one
    reply_instruction: str
    reply_examples: list[Json]
    results_instruction: str  # in place of `reply_instruction`, after a result
    results: str  # with RESULTS
    question: str  # with NAMES


@dataclass(frozen=True)
class Syntax:
    """How a model writes calls as JSON."""

    marker: str
    before: str
    between: str
    after: str
    arguments: str  # their key
    user_turn: str  # what opens one; empty if unknown

    @property
    def is_list(self) -> bool:
        return self.before.endswith("[")

    def write(self, calls: Iterable[Json]) -> str:
        objects = ({"name": call["name"], self.arguments: call["arguments"]} for call in calls)
        return self.before + self.between.join(json.dumps(each, ensure_ascii=False) for each in objects) + self.after


class Completion(NamedTuple):
    text: str
    first: Sequence[tuple[str, float]] = ()  # the first token's alternatives, with their log-probabilities
    tokens: Sequence[tuple[str, float]] = ()
    calls: Sequence[Json] | None = ()  # of a chat reply; None if it began one that cannot be read


class Server(Protocol):
    """Without a syntax, the guard uses `chat` alone."""

    def render(self, messages: Messages, tools: Sequence[Json]) -> str: ...
    def complete(self, prompt: str, limit: int | None = None, schema: Json | None = None) -> Completion: ...
    def write(self, prompt: str) -> Iterable[str]: ...
    def chat(self, messages: Messages, tools: Sequence[Json], must_call: bool = False) -> Completion: ...


class Decision(NamedTuple):
    calls: Sequence[Json] = ()
    text: Iterable[str] = ()  # may still be on its way


@dataclass
class Guard:
    settings: Settings
    syntax: Syntax | None
    last_used: list[float] = field(default_factory=lambda: [-math.inf])

    def step(self, server: Server, messages: Messages, tools: Sequence[Json], notes: list[str]) -> Decision:
        """One turn of the assistant. What the guard did about it is added to `notes`."""
        return _Step(self, self.settings, server, messages, tools, notes).decide()

    def prompt(self, server: Server, messages: Messages, tools: Sequence[Json]) -> str:
        return _Step(self, self.settings, server, messages, tools, []).prompt


@dataclass
class _Step:
    guard: Guard
    settings: Settings
    server: Server
    messages: Messages
    tools: Sequence[Json]
    notes: list[str]

    def decide(self) -> Decision:
        syntax, is_after_result = self.guard.syntax, self.messages[-1]["role"] == "tool"
        if is_after_result and not self.settings.again:
            return self._reply()
        chance = self._chance(syntax) if syntax else 1.0
        if chance < (self.settings.threshold_again if is_after_result else self.settings.threshold):
            return self._reply()
        offered = {tool["function"]["name"]: tool for tool in self.tools}
        missing: list[str] = []
        for is_first in (True, False):
            written = self._write_calls(syntax, offered) if syntax else self._chat(offered)
            if written.calls is None and self.settings.constrain:
                written = self._chat(offered, must_call=True)
            elif is_first and not written.calls and written.text.strip() and not (syntax and self.settings.constrain):
                return Decision(text=[written.text])
            calls, lacking, is_likely = self._checked(written, offered)
            if is_first:
                missing = lacking if chance * is_likely >= self.settings.threshold_ask else []
            elif is_likely < self.settings.threshold_other:
                break
            if calls:
                return Decision(calls)
            for call in written.calls or ():
                offered.pop(call["name"], None)
            if not (lacking and offered) or is_after_result:
                break
        if missing and not is_after_result:
            self.notes.append("asked the user")
            return Decision(text=[self.settings.question.replace("NAMES", " and ".join(map(_in_words, missing)))])
        return self._reply()

    @cached_property
    def prompt(self) -> str:
        settings = self.settings
        examples = self._apart(settings.instruction, settings.examples, settings.example_tools)
        return examples + self._render(_briefed(self.messages, settings.instruction, settings.turns), self.tools)

    def _apart(self, instruction: str, examples: Messages, tools: Sequence[Json]) -> str:
        """The examples as a finished conversation, so that none is taken for the user's own."""
        if not (examples and self.guard.syntax and (opening := self.guard.syntax.user_turn)):
            return ""
        rendered = self._render(_briefed([*examples, {"role": "user", "content": "."}], instruction), tools)
        return rendered.rpartition(opening)[0]

    def _render(self, messages: Messages, tools: Sequence[Json]) -> str:
        """Calls go in as text, since many templates leave them out, and the model then makes them again."""
        if syntax := self.guard.syntax:
            messages = [
                {"role": "assistant", "content": syntax.write(each["calls"])} if each.get("calls") else each
                for each in messages
            ]
        return self.server.render(messages, tools)

    def _fill_slots(self) -> None:
        """Two requests at once land in two cache slots. From then on, a reply does not evict the tools' prompt."""
        with ThreadPoolExecutor(2) as pool:
            # Ollama would finish a request for one token before it admits the other.
            list(pool.map(lambda prompt: self.server.complete(prompt, 4), [self.prompt, self._reply_prompt()]))

    def _chance(self, syntax: Syntax) -> float:
        if self.settings.reply and time.monotonic() - self.guard.last_used[0] > IDLE_SECONDS:
            self._fill_slots()
        self.guard.last_used[0], prompt = time.monotonic(), self.prompt
        first = self.server.complete(prompt, 1).first
        if first and (space := first[0][0]).isspace():
            first = self.server.complete(prompt + space, 1).first
        opening = [math.exp(logprob) * _opens_call(token, syntax.marker) for token, logprob in first]
        self.notes.append(f"a call has probability {sum(opening):.3f}")
        return sum(opening) if self.settings.decide else float(any(opening[:1]))

    def _write_calls(self, syntax: Syntax, offered: dict[str, Json]) -> Completion:
        if not self.settings.constrain:
            written = self.server.complete(self.prompt)
            return written._replace(calls=_calls_in(written.text, syntax))
        one = {"anyOf": [_call_schema(tool["function"], syntax.arguments) for tool in offered.values()]}
        schema = {"type": "array", "items": one} if syntax.is_list else one  # an empty list is a way to say no
        text, tokens = syntax.before.removesuffix("["), list[tuple[str, float]]()
        while True:
            written = self.server.complete(self.prompt + text, schema=schema)
            text, tokens = text + written.text.strip(), [*tokens, *written.tokens]
            calls = _calls_in(text, syntax)
            is_stuck = not _calls_in(written.text, syntax) or calls[-1] in calls[:-1] or len(calls) >= 8
            if is_stuck or syntax.is_list or syntax.marker not in syntax.between:
                break
            if not _opens_call(self.server.complete(self.prompt + text + syntax.after, 2).text, syntax.marker):
                break
            text += syntax.between
        return Completion(text, tokens=tokens, calls=calls)

    def _chat(self, offered: dict[str, Json], must_call: bool = False) -> Completion:
        messages = _briefed(self.messages, self.settings.instruction, self.settings.turns)
        return self.server.chat(messages, list(offered.values()), must_call)

    def _checked(self, written: Completion, offered: dict[str, Json]) -> tuple[list[Json], list[str], float]:
        """The calls that may be made, what the first of the others lacks, and how likely the first tool was."""
        start = max((n for n, each in enumerate(self.messages) if each["role"] == "user"), default=0)
        made = [call for each in self.messages[start:] for call in each.get("calls", ())]
        said = [each.get("content") or json.dumps(each.get("calls"), ensure_ascii=False) for each in self.messages]
        check = _Check(self.settings, "\n".join(said), written.tokens, self.notes)
        calls, lacking, likelihoods = list[Json](), list[list[str]](), list[float]()
        for call in (call for call in written.calls or () if call["name"] in offered):
            likelihoods.append(check.likelihood("name") if written.tokens else 1)
            if self.settings.check:
                schema = _parameters(offered[call["name"]]["function"])
                arguments, missing = check.fields(call["arguments"], schema, call["name"])
                if missing:
                    self.notes.append(f"held back {call['name']}: nobody gave its {' or '.join(missing)}")
                    lacking.append(missing)
                    continue
                call = {"name": call["name"], "arguments": arguments}
            if call in [*made, *calls]:
                self.notes.append(f"did not repeat {call['name']}")
            else:
                calls.append(call)
        return calls, next(iter(lacking), []), next(iter(likelihoods), 0)

    def _reply(self) -> Decision:
        if self.guard.syntax:
            return Decision(text=self.server.write(self._reply_prompt() if self.settings.reply else self.prompt))
        return Decision(text=[self.server.chat(self._without_calls(), []).text])

    def _reply_prompt(self) -> str:
        examples = self._apart(self.settings.reply_instruction, self._told(self.settings.reply_examples), [])
        return examples + self.server.render(self._without_calls(), [])

    def _without_calls(self) -> Messages:
        is_after_result = self.messages[-1]["role"] == "tool"
        instruction = self.settings.results_instruction if is_after_result else self.settings.reply_instruction
        return _briefed(self._told(self.messages), instruction)

    def _told(self, messages: Messages) -> list[Json]:
        """With each result in the user's turn before it, so that there is no call to imitate."""
        told, calls, results = list[Json](), list[Json](), list[str]()
        for each in [*messages, {"role": "", "content": "."}]:
            calls += each.get("calls", ())
            if each["role"] == "tool":
                call = calls.pop(0) if calls else Json(name="result", arguments={})
                given = ", ".join(map(str, _leaves(call["arguments"])))
                results.append(f"- {_in_words(call['name'])} ({given}): {each['content']}")
            elif not each.get("calls"):
                if results:
                    asked = told.pop()["content"] + "\n\n" if told and told[-1]["role"] == "user" else ""
                    content = asked + self.settings.results.replace("RESULTS", "\n".join(results))
                    told, calls, results = [*told, {"role": "user", "content": content}], [], []
                told.append(each)
        return told[:-1]


def _briefed(messages: Messages, instruction: str, turns: Messages = ()) -> list[Json]:
    """The user's system prompt stays as it is, and the instruction follows it."""
    system = "\n\n".join(filter(None, [*(m["content"] for m in messages if m["role"] == "system"), instruction]))
    opening = [{"role": "system", "content": system}] if system else []
    return [*opening, *turns, *(each for each in messages if each["role"] != "system")]


def _opens_call(text: str, marker: str) -> bool:
    """Models also leave the marker out."""
    text = text.lstrip()
    return bool(text) and (marker.startswith(text) or text.startswith((marker, "{", "[{")))


def _calls_in(text: str, syntax: Syntax) -> list[Json]:
    """The whole ones."""
    calls, end = [], 0
    for opening in re.finditer(r'\{\s*"name"', text):
        if opening.start() >= end:
            try:
                value, end = json.JSONDecoder(strict=False).raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                break
            if isinstance(value["name"], str) and isinstance(value.get(syntax.arguments), dict):
                calls.append({"name": value["name"], "arguments": value[syntax.arguments]})
    return calls


def _parameters(function: Json) -> Json:
    return dereference_refs(function.get("parameters") or {})


def _call_schema(function: Json, key: str) -> Json:
    arguments = {"type": "object", "properties": {}} | _for_grammar(_parameters(function))
    properties = {"name": {"const": function["name"]}, key: {"additionalProperties": False} | arguments}
    return {"type": "object", "properties": properties, "required": ["name", key], "additionalProperties": False}


def _for_grammar(schema: Any) -> Json:
    """Only the shape. A server refuses many a pattern, and a limit would turn a wrong value into a plausible one."""
    if not isinstance(schema, dict):
        return {}
    kept = {name: schema[name] for name in ("type", "enum", "const", "required") if name in schema}
    if isinstance(schema.get("properties"), dict) and schema["properties"]:
        kept["properties"] = {name: _for_grammar(part) for name, part in schema["properties"].items()}
    if "items" in schema:
        kept["items"] = _for_grammar(schema["items"])
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        kept |= {} if "properties" in kept else {"anyOf": list(map(_for_grammar, alternatives))}
    return kept


def _in_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name).lower().strip()


def _leaves(value: Any) -> list[Any]:
    parts = value.values() if isinstance(value, dict) else value
    return [leaf for part in parts for leaf in _leaves(part)] if isinstance(value, dict | list) else [value]


def is_said(said: str, name: str, value: Any, is_free: bool = False) -> bool:
    """Whole, or for free text, by half of its words, whose endings may differ."""
    if isinstance(value, dict | list):
        return all(is_said(said, name, leaf, is_free) for leaf in _leaves(value))
    said = re.sub(r"(?<=\d),(?=\d{3}\b)", "", said.casefold())
    if type(value) in (int, float):
        return abs(value) in map(json.loads, re.findall(r"(?:[1-9][0-9]{,99}|0)(?:\.[0-9]+)?", said))
    text = _in_words(name) if isinstance(value, bool) else str(value).casefold()
    words = re.findall(r"[^\W\d_]+|\d+", text)
    if not words or re.search(r"(?<![a-z\d])" + r"[\W_]{0,2}".join(words) + r"(?![a-z\d])", said):
        return bool(words) or text in said
    if not is_free or (re.search(r"\d", text) and len(words) < 6):
        return False
    telling = [word for word in words if len(word) > 2] or words
    return 2 * sum(bool(re.search(rf"(?<![a-z]){word[:4]}", said)) for word in telling) >= len(telling)


@dataclass
class _Check:
    """A value must be in the conversation, or be one that the model is sure of, as it is of a date worked out."""

    settings: Settings
    said: str
    tokens: Sequence[tuple[str, float]]
    notes: list[str]
    _read_to: int = 0

    def fields(self, given: Json, schema: Json, path: str) -> tuple[Json, list[str]]:
        """Those that stand, and the names of the required ones that do not."""
        schema = next((each for each in [schema, *schema.get("anyOf", ())] if "properties" in each), schema)
        required = schema.get("required") or ()
        kept, missing = {}, [name for name in required if name not in given]
        for name, value in given.items():
            part = (schema.get("properties") or {}).get(name)
            part = part if isinstance(part, dict) else {}
            if isinstance(value, dict) and value:
                value, lacking = self.fields(value, part, f"{path}.{name}")
                lacking = lacking or [name] * (not value)
            else:
                lacking = [name] * (not self._stands(name, value, part, f"{path}.{name}", name in required))
            if not lacking:
                kept[name] = value
            elif name in required:
                missing += lacking
            else:
                self.notes.append(f"dropped {name}: nobody gave it")
        return kept, missing

    def _stands(self, name: str, value: Any, schema: Json, path: str, is_required: bool) -> bool:
        likelihood = self.likelihood(name, with_key=not is_required) if self.tokens else None
        is_identifier = _in_words(name).rpartition(" ")[2] in ("id", "ids", "number", "email", "phone", "url", "path")
        kind = self.settings.arguments.get(path, "copied" if is_identifier and "enum" not in schema else "")
        if value is None or value in ("", [], {}):
            return is_required and (value != "" and (value is not None or "null" in str(schema)))
        is_free = not is_identifier and not isinstance(value, list)
        if kind == "derived" or is_said(self.said, name, value, is_free):
            return True
        if kind == "copied":
            return False
        if likelihood is not None:
            return likelihood >= self.settings.threshold_derived
        is_date = bool(re.fullmatch(r"\d+[-:/]\d[\d\-:/TZ+. ]*", str(value)))
        return is_date or (is_required and ("enum" in schema or not isinstance(value, str | list)))

    def likelihood(self, key: str, with_key: bool = False) -> float:
        """Of the next value under this key, as the model saw it before any constraint."""
        text = "".join(token for token, _ in self.tokens)
        found = re.compile(rf'"{re.escape(key)}"\s*:\s*("?)').search(text, self._read_to)
        try:
            assert found
            self._read_to = json.JSONDecoder(strict=False).raw_decode(text, found.start(1))[1]
        except (AssertionError, ValueError):  # a character split over tokens
            return 0
        start, end = found.start() - 2 if with_key else found.end(), self._read_to - len(found[1])
        ends = accumulate(len(token) for token, _ in self.tokens)
        inside = (lp for (token, lp), to in zip(self.tokens, ends, strict=True) if to > start and to - len(token) < end)
        return math.exp(sum(inside))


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

    def render(self, messages: Messages, tools: Sequence[Json]) -> str:
        body: Json = {"messages": _on_the_wire(messages), "tools": list(tools) or None}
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

    def complete(self, prompt: str, limit: int | None = None, schema: Json | None = None) -> Completion:
        options = self.options | ({"num_predict": limit} if limit else {})
        body: Json = {"prompt": prompt, "raw": True, "format": schema, "logprobs": True, "top_logprobs": 20}
        chunks = list(self._post("generate", **body, options=options))
        tokens = [token for chunk in chunks for token in chunk.get("logprobs") or ()]
        first = [(each["token"], each["logprob"]) for token in tokens[:1] for each in token["top_logprobs"]]
        text = "".join(chunk["response"] for chunk in chunks)
        return Completion(text, first, [(token["token"], token["logprob"]) for token in tokens])

    def write(self, prompt: str) -> Iterator[str]:
        return (chunk["response"] for chunk in self._post("generate", prompt=prompt, raw=True))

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
        syntax, host = installed.pop("syntax"), base_url or os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
        host = host if "://" in host else f"http://{host}{'' if ':' in host else ':11434'}"
        server = Ollama(host.rstrip("/"), **installed | ({"model": model} if model else {}))
        return cls(guard=Guard(Settings(**settings), syntax and Syntax(**syntax)), server=server)

    @property
    def _llm_type(self) -> str:
        return "guarded-ollama"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **others: Any) -> Runnable:
        """Like ChatOllama, it ignores `tool_choice`."""
        return self.bind(tools=list(map(convert_to_openai_tool, tools)))

    def _stream(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **bound: Any
    ) -> Iterator[ChatGenerationChunk]:
        server, notes = self.server, list[str]()
        if stop:
            server = replace(server, options=server.options | {"stop": [*server.options.get("stop", ()), *stop]})
        turns = list(map(_from_langchain, messages))
        if tools := bound.get("tools"):
            decision = self.guard.step(server, turns, tools, notes)
        else:
            decision = Decision(text=server.write(server.render(turns, [])))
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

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
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import httpx
from langchain_core.language_models.chat_models import BaseChatModel, generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.json_schema import dereference_refs

REVISION = 5  # in the key of a trial: raise it with any change to what the guard does
IDLE_SECONDS = 240  # Ollama unloads a model after 300
MOST_CALLS, MOST_TASKS = 8, 256  # in one step; that are remembered
TASK, CALL, ANSWER = "Task", "Call", "Answer"  # what a line of the assistant's opens with
IDENTIFIERS = {"id", "ids", "number", "code", "sku", "username", "email", "phone", "url", "path"}  # ends of names
_FETCHING = re.compile(r"get the [^,]*, then (.+)")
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
    threshold_sure: float  # from here on, a task that no tool fits is declined
    threshold_decline: float  # below that, on the probability that it would decline without tools
    threshold_other: float  # on the name of a second choice of tool
    threshold_derived: float  # on a value that is not in the conversation
    arguments: dict[str, Literal["copied", "derived"]]  # by "tool.argument", where the schema does not tell
    instruction: str
    convention: str  # follows it where the guard writes the prompt itself
    turns: list[Json]  # come before the user's
    examples: list[Json]  # conversations of their own, before the real one: each has tools and messages
    reply_instruction: str
    reply_examples: list[Json]
    results_instruction: str  # in place of `reply_instruction`, after a result
    results: str  # with RESULTS
    question: str  # with NAMES
    refusal: str  # with TASK


class Layout(NamedTuple):
    """How a model's turns are marked. The default is plain text, which any model can read."""

    opens: str = "### ROLE\n"
    closes: str = "\n"

    def write(self, messages: Messages) -> str:
        return "".join(self.opening(each["role"]) + each["content"] + self.closes for each in messages)

    def opening(self, role: str) -> str:
        return self.opens.replace("ROLE", role)


class Completion(NamedTuple):
    text: str
    first: Sequence[tuple[str, float]] = ()  # the first token's alternatives, with their log-probabilities
    tokens: Sequence[tuple[str, float]] = ()
    calls: Sequence[Json] | None = ()  # of a chat reply; None if it began one that cannot be read


class Server(Protocol):
    """Without a layout, the guard uses `chat` alone."""

    def render(self, messages: Messages) -> str: ...
    def complete(
        self, prompt: str, limit: int = 0, stop: Sequence[str] = (), schema: Json | None = None
    ) -> Completion: ...
    def write(self, prompt: str) -> Iterable[str]: ...
    def chat(self, messages: Messages, tools: Sequence[Json], must_call: bool = False) -> Completion: ...


class Decision(NamedTuple):
    calls: Sequence[Json] = ()
    text: Iterable[str] = ()  # may still be on its way


@dataclass
class Guard:
    settings: Settings
    layout: Layout | None
    last_used: float = -math.inf
    # A message has no place for the task that led to its calls, and a chain goes on by it.
    tasks: dict[int, str] = field(default_factory=dict)

    def step(self, server: Server, messages: Messages, tools: Sequence[Json], notes: list[str]) -> Decision:
        """One turn of the assistant. What the guard did about it is added to `notes`."""
        return _Step(self, self.settings, server, messages, tools, notes).decide()

    def prompt(self, messages: Messages, tools: Sequence[Json]) -> str:
        """For the decision. A task in its own words helps a small model to choose a tool, or none."""
        assert self.layout
        examples = [self._log(each["messages"], each["tools"]) for each in self.settings.examples]
        real = self._log(messages, [tool["function"] for tool in tools], self.settings.turns)
        return "".join(map(self.layout.write, [*examples, real])) + self.layout.opening("assistant")

    def _log(self, messages: Messages, functions: Sequence[Json], turns: Messages = ()) -> list[Json]:
        listed = [
            f"- {(each.get('description') or _in_words(each['name'])).strip().rstrip('.')}: "
            f"{each['name']}({_signature(_parameters(each))})"
            for each in functions
        ]
        system = [f"{self.settings.instruction} {self.settings.convention}", "Functions:", *listed]
        lines = [("system", line) for line in system + [m["content"] for m in messages if m["role"] == "system"]]
        for number, each in enumerate([*turns, *messages], -len(turns)):
            if calls := each.get("calls"):
                named = " and ".join(dict.fromkeys(_in_words(call["name"]) for call in calls))
                task = each.get("task") or self.tasks.get(_key(messages[:number], calls), named)
                lines += [("assistant", line) for line in [f"{TASK}: {task}", *map(_written, calls)]]
            elif each["role"] == "assistant":
                lines.append(("assistant", f"{ANSWER}: {each['content']}"))
            elif each["role"] != "system":
                lines.append(("user", "Result: " * (each["role"] == "tool") + each["content"]))
        by_role = groupby(lines, key=lambda line: line[0])
        return [{"role": role, "content": "\n".join(text for _, text in group)} for role, group in by_role]


class _Draft(NamedTuple):
    task: str
    calls: Sequence[Json]  # to offered tools only
    tokens: Sequence[tuple[str, float]] = ()  # of their arguments


@dataclass
class _Step:
    guard: Guard
    settings: Settings
    server: Server
    messages: Messages
    tools: Sequence[Json]
    notes: list[str]

    @cached_property
    def offered(self) -> dict[str, Json]:
        return {tool["function"]["name"]: tool["function"] for tool in self.tools}

    @property
    def is_after_result(self) -> bool:
        return self.messages[-1]["role"] == "tool"

    def decide(self) -> Decision:
        if self.is_after_result and not self.settings.again:
            return self._reply()
        if not self.guard.layout:
            written = self._chat()
            if not written.calls and written.text.strip():
                return Decision(text=[written.text])
            draft = _Draft("", [call for call in written.calls or () if call["name"] in self.offered])
        elif (pending := self._pending_task()) or self._wants_a_call():
            draft = self._draft(pending or self._line(f"{self.prompt}{TASK}:"))
        else:
            return self._reply()
        calls, missing = self._checked(draft)
        if not calls and self.guard.layout and not self.is_after_result and (other := self._other(draft, missing)):
            calls, _ = self._checked(draft := other)
        if calls:
            self.guard.tasks = dict([*self.guard.tasks.items(), (_key(self.messages, calls), draft.task)][-MOST_TASKS:])
            return Decision(calls)
        if missing and not self.is_after_result:
            self.notes.append("asked the user")
            return Decision(text=[self.settings.question.replace("NAMES", " and ".join(map(_in_words, missing)))])
        if draft.task and not self.is_after_result and self._is_beyond_words():
            task = draft.task[0].lower() + draft.task[1:].rstrip(".")
            return Decision(text=[self.settings.refusal.replace("TASK", task)])
        return self._reply()

    @cached_property
    def prompt(self) -> str:
        return self.guard.prompt(self.messages, self.tools)

    def _fill_slots(self) -> None:
        """Two requests at once land in two cache slots. From then on, a reply does not evict the tools' prompt."""
        with ThreadPoolExecutor(2) as pool:
            # Ollama would finish a request for one token before it admits the other.
            list(pool.map(lambda prompt: self.server.complete(prompt, 4), [self.prompt, self._reply_prompt]))

    def _pending_task(self) -> str:
        """What the last call only fetched a value for. Left to itself, a model often reports that as done."""
        last = max((n for n, each in enumerate(self.messages) if each.get("calls")), default=None)
        if last is None or not self.is_after_result:
            return ""
        found = _FETCHING.match(self.guard.tasks.get(_key(self.messages[:last], self.messages[last]["calls"]), ""))
        return found[1] if found else ""

    def _wants_a_call(self) -> bool:
        settings = self.settings
        if settings.reply and time.monotonic() - self.guard.last_used > IDLE_SECONDS:
            self._fill_slots()
        self.guard.last_used = time.monotonic()
        self.notes.append(f"a call has probability {(chance := _share(self._first, TASK)):.3f}")
        if not settings.decide:
            return _share(self._first[:1], TASK) > 0
        return chance >= (settings.threshold_again if self.is_after_result else settings.threshold)

    @cached_property
    def _first(self) -> Sequence[tuple[str, float]]:
        return self.server.complete(self.prompt, 1).first

    def _is_beyond_words(self) -> bool:
        """For a task that no tool fits. As a veto on calls, this would have lookups answered from memory."""
        if _share(self._first, TASK) >= self.settings.threshold_sure:
            return True
        chance = _share(self.server.complete(self._reply_prompt, 1).first, self.settings.refusal)
        self.notes.append(f"without tools, declining has probability {chance:.3f}")
        return chance >= self.settings.threshold_decline

    def _line(self, prompt: str) -> str:
        return self.server.complete(prompt, 40, ["\n"]).text.partition("\n")[0].strip()

    def _draft(self, task: str, name: str = "", most: int = MOST_CALLS) -> _Draft:
        """The calls for a task. The model's choice of name is free, since an unknown one means that no tool fits."""
        text, calls, tokens = f"{self.prompt}{TASK}: {task}\n", list[Json](), list[tuple[str, float]]()
        name = name or _name_in(self._line(f"{text}{CALL}:"))
        self.notes.append(f"the task is: {task}" + ("" if name in self.offered else "; no tool fits"))
        while name in self.offered:
            text, schema = f"{text}{CALL}: {name}\n", _arguments_schema(self.offered[name])
            written = self.server.complete(text, schema=schema if self.settings.constrain else None)
            try:
                arguments, end = json.JSONDecoder().raw_decode(whole := written.text.lstrip())
                calls.append({"name": name, "arguments": dict(arguments)})
            except (ValueError, TypeError):  # cut off at the token cap, or not constrained
                break
            tokens += written.tokens
            if len(calls) == most or calls[-1] in calls[:-1] or "\n" not in whole[end:]:
                break
            label, _, rest = self._line(text := f"{text}{whole[:end]}\n").partition(":")
            name = _name_in(rest) if label == CALL else ""
        return _Draft(task, calls, tokens)

    def _other(self, draft: _Draft, missing: Sequence[str]) -> _Draft | None:
        """For calls that lack a value: a tool that gives it, or else the model's second choice."""
        if not missing:
            return None
        if source := _source_of(missing[0], self.offered):
            return self._draft(f"get the {_in_words(missing[0])}, then {draft.task}", source, most=1)
        first = self.server.complete(f"{self.prompt}{TASK}: {draft.task}\n{CALL}:", 1).first
        others = [each for each in first if not f" {draft.calls[0]['name']}".startswith(each[0])]
        name = max(self.offered, key=lambda name: _share(others, f" {name}"))
        return self._draft(draft.task, name) if _share(others, f" {name}") > self.settings.threshold_other else None

    def _chat(self) -> Completion:
        messages = _briefed(self.messages, self.settings.instruction, self.settings.turns)
        written = self.server.chat(messages, self.tools)
        if written.calls is None and self.settings.constrain:
            return self.server.chat(messages, self.tools, must_call=True)
        return written

    def _checked(self, draft: _Draft) -> tuple[list[Json], list[str]]:
        """The calls that may be made, and what the first of the others lacks."""
        start = max((n for n, each in enumerate(self.messages) if each["role"] == "user"), default=0)
        made = [call for each in self.messages[start:] for call in each.get("calls", ())]
        said = [each.get("content") or json.dumps(each.get("calls"), ensure_ascii=False) for each in self.messages]
        check = _Check(self.settings, "\n".join(said), draft.tokens, self.notes)
        calls, lacking = list[Json](), list[str]()
        for call in draft.calls:
            if self.settings.check:
                arguments, missing = check.fields(
                    call["arguments"], _parameters(self.offered[call["name"]]), call["name"]
                )
                if missing:
                    self.notes.append(f"held back {call['name']}: nobody gave its {' or '.join(missing)}")
                    lacking = lacking or missing
                    continue
                call = {"name": call["name"], "arguments": arguments}
            if any((call["name"], call["arguments"]) == (each["name"], each["arguments"]) for each in [*made, *calls]):
                self.notes.append(f"did not repeat {call['name']}")
            else:
                calls.append(call)
        return calls, lacking

    def _reply(self) -> Decision:
        if not self.guard.layout:
            return Decision(text=[self.server.chat(self._without_calls(), []).text])
        if self.settings.reply and not self.is_after_result:
            return Decision(text=self.server.write(self._reply_prompt))
        return Decision(text=_without_opening_space(self.server.write(f"{self.prompt}{ANSWER}:")))

    @cached_property
    def _reply_prompt(self) -> str:
        """The examples are a finished conversation, so that none is taken for the user's own."""
        assert self.guard.layout
        examples = self._told(self.settings.reply_examples)
        before = self.guard.layout.write(_briefed(examples, self.settings.reply_instruction)) if examples else ""
        return before + self.server.render(self._without_calls())

    def _without_calls(self) -> Messages:
        instruction = self.settings.results_instruction if self.is_after_result else self.settings.reply_instruction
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


def _source_of(argument: str, offered: dict[str, Json]) -> str | None:
    """A tool whose description names this value, and which does not take it."""
    words = _in_words(argument).split()
    for name, function in offered.items() if words and words[-1] in IDENTIFIERS else ():
        about = _in_words(f"{name} {function.get('description')}")
        is_named = all(re.search(rf"\b{re.escape(word)}s?\b", about) for word in words)
        if is_named and argument not in _parameters(function).get("properties", ()):
            return name
    return None


def _without_opening_space(pieces: Iterable[str]) -> Iterator[str]:
    pieces = iter(pieces)
    yield next(pieces, "").lstrip()
    yield from pieces


def _name_in(line: str) -> str:
    return re.split(r"[\s({]", line.strip())[0]


def _key(before: Messages, calls: Sequence[Json]) -> int:
    """Of all that the user and the tools said, so that no other conversation is shown this one's task."""
    return hash((*(each["content"] for each in before if each["role"] in ("user", "tool")), *map(_written, calls)))


def _written(call: Json) -> str:
    given = "" if call.get("arguments") is None else "\n" + json.dumps(call["arguments"], ensure_ascii=False)
    return f"{CALL}: {call['name']}{given}"


def _share(first: Sequence[tuple[str, float]], opening: str) -> float:
    """The probability of those first tokens that begin these words."""
    return sum(math.exp(logprob) for token, logprob in first if len(token) > 1 and opening.startswith(token))


def _parameters(function: Json) -> Json:
    return dereference_refs(function.get("parameters") or {})


def _signature(schema: Json) -> str:
    """Shorter than the JSON schema."""

    def shape(part: Any) -> str:
        part = part if isinstance(part, dict) else {}
        if part.get("properties"):
            return f"{{{_signature(part)}}}"
        kinds = [json.dumps(each, ensure_ascii=False) for each in part.get("enum", ())]
        kinds = kinds or list(map(shape, part.get("anyOf") or part.get("oneOf") or ()))
        kind = "|".join(kinds) or (f"[{shape(part['items'])}]" if "items" in part else part.get("type", "any"))
        return f"{kind} ({part['description']})" if part.get("description") else str(kind)

    fields = (schema.get("properties") or {}).items()
    return ", ".join(f"{name}{'?' * (name not in schema.get('required', ()))}: {shape(part)}" for name, part in fields)


def _arguments_schema(function: Json) -> Json:
    return {"type": "object", "properties": {}, "additionalProperties": False} | _for_grammar(_parameters(function))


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
                written = list(value)
                value, lacking = self.fields(value, part, f"{path}.{name}")
                lacking = lacking or written * (not value)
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
        is_identifier = _in_words(name).rpartition(" ")[2] in IDENTIFIERS
        kind = self.settings.arguments.get(path, "copied" if is_identifier and "enum" not in schema else "")
        if value is None or value in ("", [], {}):
            return is_required and (value != "" and (value is not None or "null" in str(schema)))
        is_free = not is_identifier and not isinstance(value, list)
        if kind == "derived":
            return True
        if is_said(self.said, name, value, is_free):
            # A thing's name is not its identifier, though the user said it.
            is_word = is_identifier and not re.search(r"[\d@/]", str(value))
            return not is_word or likelihood is None or likelihood >= self.settings.threshold_derived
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
        options = self.options | (Json(num_predict=limit) if limit else {})
        options |= {"stop": [*self.options.get("stop", ()), *stop]} if stop else {}
        body: Json = {"prompt": prompt, "raw": True, "format": schema, "logprobs": not stop}
        body |= {"top_logprobs": 20} if limit == 1 else {}
        chunks = list(self._post("generate", **body, options=options))
        tokens = [token for chunk in chunks for token in chunk.get("logprobs") or ()]
        first = [(each["token"], each["logprob"]) for token in tokens[:1] for each in token.get("top_logprobs", ())]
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
        server, notes = self.server, list[str]()
        if stop:
            server = replace(server, options=server.options | {"stop": [*server.options.get("stop", ()), *stop]})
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

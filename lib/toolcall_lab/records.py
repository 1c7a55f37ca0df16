"""What an experiment is made of and what it leaves behind: setups, cases and trials."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_serializer, field_validator

from toolcall_lab.errors import LabError
from toolcall_lab.schema_references import check_references

Json = dict[str, Any]
AgentStyle = Literal["chat", "raw", "react"]
CallFormat = Literal["json", "pythonic", "mistral", "hermes", "react", "auto"]
# A whole conversation; only the first tokens of its first reply; or the probabilities of that reply's first token.
Kind = Literal["sample", "opening", "probe"]
JINJA_SUFFIXES = (".jinja", ".jinja2", ".j2")
OWN = "python:"  # opens the name of a user's own agent
_CONTEXT_HASH = "context #"
OWN_OBJECTS: dict[str, Any] = {}  # those given as objects, since a record can hold only a name


def digest(content: Any) -> str:
    """A hash of JSON-like content that ignores the order of keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def parameters_by_tool(tools: Iterable[Json]) -> dict[str, Json]:
    """The JSON schema of each tool's arguments, by the tool's name, with each `$ref` spelt out."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") or {} for tool in tools}
    for name, schema in schemas.items():
        if "$defs" in schema or "definitions" in schema:
            from langchain_core.utils.json_schema import dereference_refs  # slow to import, and seldom needed

            check_references(schema, name)
            schemas[name] = dereference_refs(schema)
    return schemas


class Record(BaseModel):
    """Data that cannot be changed, and that can be hashed and stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def as_json(self, **choice: Any) -> Json:
        # Defaults are left out, so that a field added later changes no existing hash.
        return self.model_dump(mode="json", exclude_defaults=True, **choice)

    def __hash__(self) -> int:
        return hash(digest(self.as_json()))

    def model_copy(self, **changes: Any) -> Self:
        copy = super().model_copy(**changes)
        for cached in vars(copy).keys() - type(self).model_fields.keys():  # a digest of the old content
            del vars(copy)[cached]
        return copy


class Call(Record):
    """A tool call, with its arguments exactly as the model wrote them."""

    name: str
    arguments: Json = {}


class ToolResult(Record):
    """What went back to the model for one call."""

    name: str
    content: str
    error: Literal["unknown-tool", "bad-arguments", "tool-error"] | None = None


class Message(Record):
    """One turn. `calls` belongs to assistant turns and `name` to tool turns."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    calls: tuple[Call, ...] = ()
    name: str | None = None
    # The rest is kept where a conversation has to reach its server as a real client would send it.
    call_ids: tuple[str, ...] = Field(default=(), exclude_if=lambda ids: not ids)  # of `calls`, or of the one answered
    parts: tuple[Json, ...] = Field(default=(), exclude_if=lambda parts: not parts)  # the content, if it was a list
    reasoning: dict[str, str] = Field(default={}, exclude_if=lambda texts: not texts)  # under its field's name
    sent: Json | None = Field(default=None, exclude_if=lambda whole: whole is None)  # all of it, in a recorded request


def awaits_reply(history: Sequence[Message]) -> bool:
    """Whether the history ends in something that the model answers, and that a case's plain prompt could not hold."""
    if not history:
        return False
    last = history[-1]
    if last.role == "system" and any(message.role == "user" for message in history):
        return True
    return last.role == "tool" or bool(last.parts or last.sent)


class RecordedRequest(Record):
    """All of a client's request but its messages, which are the history of a case."""

    path: str  # of the chat endpoint, which says the protocol
    fields: Json
    is_inspected: bool = False  # the kit adds a seed, and asks to see the prompt and the raw text


class Template(Record):
    """A turn layout, in Ollama's Go template language or in Jinja."""

    name: str
    source: str = Field(repr=False)
    language: Literal["go", "jinja"] = "go"

    def edit(self, old: str, new: str, *, name: str) -> "Template":
        """A copy with every `old` replaced, for an experiment that changes one detail."""
        if old not in self.source:
            raise LabError(f"Template {self.name} does not contain {old!r}, so the edit would change nothing.")
        return Template(name=name, source=self.source.replace(old, new), language=self.language)


class Wording(Record):
    """What the model is told about when to use its tools."""

    name: str
    instruction: str
    examples: tuple[Message, ...] = ()
    about: str = ""
    # What it was tuned with. A setup's own template and options come first.
    template: str | None = None
    options: Json = {}


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if value in (None, ""):
        return []
    return [value]


class Case(Record):
    """One prompt, the tools on offer, and what a good conversation looks like."""

    prompt: str
    id: str = ""
    history: tuple[Message, ...] = ()
    tools: tuple[Json, ...] = ()  # OpenAI-style schemas
    canned_results: Json = {}  # of those tools that are only a schema
    max_steps: int | None = Field(default=None, ge=1)  # a limit below the setup's, for this case only
    expect_calls: tuple[Call, ...] = ()  # empty when no call is needed; see cases/matching/
    # The reply needs one alternative from every group.
    expect_text: tuple[tuple[str, ...], ...] = ()
    forbid_text: tuple[str, ...] = Field(default=(), exclude_if=lambda texts: not texts)
    match_case: bool = Field(default=False, exclude_if=lambda chosen: not chosen)  # of both those lists
    strict_arguments: bool = Field(default=False, exclude_if=lambda chosen: not chosen)  # fail made-up optional ones
    forbid_tools: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)  # a call fails any gate
    must_pass: bool = Field(default=False, exclude_if=lambda chosen: not chosen)  # a failure fails any gate
    allow_extra_calls: bool = False
    may_decline: bool = False  # the request cannot be met, so saying so is a good reply
    calls_only: bool = False  # judge the calls of the first reply, and nothing else
    decision_only: bool = Field(default=False, exclude_if=lambda chosen: not chosen)  # judge no word of the reply
    control: bool = False  # put to the bare model, and left out of strict rates
    suite: str = ""
    family: str = ""  # the paraphrases of one request share it, and count as one in statistics
    kind: str = ""  # of request, such as "greeting"
    split: str = ""  # "dev" for tuning, or "test" for held-out cases
    tags: dict[str, str | bool | int | FiniteFloat] = Field(default={}, exclude_if=lambda tags: not tags)  # any labels

    @field_validator("expect_text", mode="before")
    @classmethod
    def _as_groups(cls, value: Any) -> Any:
        return [[str(text) for text in _as_list(group)] for group in _as_list(value)]

    @field_validator("forbid_text", "forbid_tools", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> Any:
        return [text for group in cls._as_groups(value) for text in group]

    @property
    def messages(self) -> tuple[Message, ...]:
        if not self.prompt and awaits_reply(self.history):
            return self.history
        return (*self.history, Message(role="user", content=self.prompt))

    @property
    def tool_names(self) -> list[str]:
        return [schema["function"]["name"] for schema in self.tools]

    @property
    def needs_call(self) -> bool:
        return bool(self.expect_calls)

    @cached_property
    def input_digest(self) -> str:
        """A hash of what the model is given. Names and expectations stay out."""
        # Tools go in as text, because the order of their keys reaches the prompt.
        given = self.as_json(include={"prompt", "history", "control", "max_steps", "canned_results"})
        return digest([given, json.dumps(self.tools)])


class Setup(Record):
    """One arm of an experiment, as the user states it. Each field is a separate factor."""

    model: str
    template: str | Template | None = None
    wording: str | Wording | None = None
    agent: AgentStyle = "chat"
    options: Json = {}
    max_steps: int = Field(default=6, ge=1)
    label: str | None = None
    system: str | None = Field(default=None, exclude_if=lambda text: text is None)  # in place of a case's own
    guard: str | Json | None = Field(default=None, exclude_if=lambda given: given is None)  # "default", or settings
    # In place of the tools that each case offers: tools, a file of them, names of the suite's, or a number of those.
    tools: Any = Field(default=None, exclude_if=lambda given: given is None)

    # The private server that runs the model. None is Ollama, or whichever server the model's name or a host says.
    engine: Literal["llamacpp"] | None = Field(default=None, exclude_if=lambda given: given is None)
    # A client's own request, which is sent in place of the kit's.
    request: RecordedRequest | None = Field(default=None, exclude_if=lambda given: given is None)
    context: Any = Field(default=None, exclude_if=lambda given: given is None)  # for a user's own agent

    def __init__(self, model: Any, **factors: Any) -> None:
        """`model` is a name, or your own graph, chat model or function."""
        if callable(model) or hasattr(model, "invoke"):
            model = _registered_name(model)
        implied = {}
        if "agent" not in factors and _is_jinja(factors.get("template")):
            implied["agent"] = "raw"
        try:
            super().__init__(model=model, **factors, **implied)  # type: ignore[call-arg]
        except ValidationError as error:
            first = error.errors()[0]
            name, problem = first["loc"][0], first["msg"]
            if name not in type(self).model_fields:
                known = ", ".join(type(self).model_fields)
                problem = f"no such factor. The factors are {known}. A sampling option goes in `options`"
            raise LabError(f"Setup {name}: {problem}.") from None
        self.model_fields_set.difference_update(implied)  # so that it goes when `but` changes the template

    @field_validator("template", "wording", "guard", mode="before")
    @classmethod
    def _paths_as_text(cls, value: Any) -> Any:
        return str(value) if hasattr(value, "__fspath__") else value

    @field_validator("engine", mode="before")
    @classmethod
    def _ollama_is_the_default(cls, engine: Any) -> Any:
        if engine not in (None, "ollama", "llamacpp"):
            raise ValueError(f"choose ollama or llamacpp, not {engine!r}")
        return None if engine == "ollama" else engine

    @field_serializer("tools")
    def _tool_names(self, tools: Any) -> list[str] | int | None:
        """A record holds only their names. Their schemas are in the trial's case."""
        if tools is None or isinstance(tools, int):
            return tools
        listed = tools if isinstance(tools, list | tuple) else [tools]
        return [str(getattr(tool, "name", tool)) for tool in listed]

    @field_serializer("context")
    def _context_hash(self, context: Any) -> str | None:
        """A record holds only a hash, since a context may hold a key or a connection."""
        if context is None or str(context).startswith(_CONTEXT_HASH):
            return context
        return _CONTEXT_HASH + digest(repr(context))[:6]

    @property
    def listed_tools(self) -> Sequence[Any]:
        """The tools or names that the setup lists. There are none if it gives only their number."""
        return self.tools if isinstance(self.tools, list | tuple) else ()

    def but(self, **changes: Any) -> "Setup":
        """A copy with some factors changed. `options` are merged, and the label is dropped."""
        options = {**self.options, **changes.pop("options", {})}
        kept = {name: getattr(self, name) for name in self.model_fields_set - {"label"}}
        return Setup(**{**kept, "options": options, **changes})

    def briefed(self, messages: Iterable[Message]) -> list[Message]:
        """The conversation under this setup's system prompt, which takes the place of any that opens it."""
        if self.system is None:
            return list(messages)
        turns = list(itertools.dropwhile(lambda message: message.role == "system", messages))
        if not self.system:
            return turns
        return [Message(role="system", content=self.system), *turns]

    @cached_property
    def factors_digest(self) -> str:
        """A hash of the setup as it was stated, whatever its label."""
        return digest(self.as_json(exclude={"label"}))


def _registered_name(agent: Any) -> str:
    """Add a user's agent to OWN_OBJECTS, under its own name or that with a number, and return the name."""
    stem = OWN + (getattr(agent, "__name__", None) or getattr(agent, "name", None) or type(agent).__name__)
    name, number = stem, 1
    while OWN_OBJECTS.setdefault(name, agent) is not agent:
        number += 1
        name = f"{stem}-{number}"
    return name


def _is_jinja(template: Any) -> bool:
    """Only the kit renders Jinja, so such a template implies the raw style."""
    if isinstance(template, Template):
        return template.language == "jinja"
    return str(template).startswith(("hf:", "meta:")) or str(template).lower().endswith(JINJA_SUFFIXES)


class Stack(Record):
    """What a setup turned out to mean on a particular server: the very weights, template and options."""

    weights: str  # the digest of the weights file; a hosted model has only its name
    server: str
    agent: AgentStyle
    options: Json  # every sampling option in force, not only those that the user set
    max_steps: int
    template_digest: str = ""
    wording_digest: str = ""
    system_digest: str = Field(default="", exclude_if=lambda text: not text)
    guard_digest: str = Field(default="", exclude_if=lambda text: not text)
    request_digest: str = Field(default="", exclude_if=lambda text: not text)  # of a recorded one, or of a context
    address: str = Field(default="", exclude_if=lambda text: not text)  # hashed; of a server that shows no weights
    # The rest describes the above and stays out of the hash.
    template: str = ""
    wording: str = ""
    marker: str | None = None  # the text that opens a call
    call_format: CallFormat | None = None
    processor: str = Field(default="", exclude_if=lambda text: not text)  # of a private server
    quantization: str = ""
    tensor_types: dict[str, int] = {}
    versions: dict[str, str] = {}

    @property
    def shows_weights(self) -> bool:
        """Whether the server gave a digest of its weights. Any other may swap them unseen."""
        return bool(re.match(r"[0-9a-f]{64}\b", self.weights))

    @cached_property
    def digest(self) -> str:
        """A hash of the parts that can change an answer."""
        deciding = {"weights", "server", "agent", "options", "max_steps", "template_digest", "wording_digest"}
        return digest(self.as_json(include={*deciding, "system_digest", "guard_digest", "request_digest", "address"}))


class Step(Record):
    """One decision of the agent: the request that settled it, the reply, and the tools that then ran."""

    request: Json  # the body as sent; headers, and so keys, are never kept
    prompt: str | None = None  # None where the server does not show it
    raw: str | None = None  # the text before any parser; None where the server hides it
    content: str = ""  # what the parser left for the user
    thinking: str = ""
    thinking_field: str = Field(default="", exclude_if=lambda name: not name)  # if not reasoning_content
    calls: tuple[Call, ...] = ()
    call_ids: tuple[str, ...] = Field(default=(), exclude_if=lambda ids: not ids)  # as the server issued them
    malformed: str | None = None  # why a call that the model began could not be read
    # The tool's name and the text of the arguments, if it was those that could not be read.
    unread_call: tuple[str, str] | None = Field(default=None, exclude_if=lambda call: call is None)
    results: tuple[ToolResult, ...] = ()
    # Why the conversation ended here with calls that were not run.
    held: Literal["unexpected", "no-result", "approval"] | None = Field(default=None, exclude_if=lambda why: not why)
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    stop_reason: str = "stop"  # "length" at the token cap, "aborted" when the server gave up
    truncated: bool = False  # the prompt did not fit the context window
    top_logprobs: tuple[tuple[str, float], ...] = ()  # of the first token, when asked for
    # Of each token of a reply with calls, where the server gives them. The guard is fitted on these.
    logprobs: tuple[tuple[str, float], ...] = Field(default=(), exclude_if=lambda tokens: not tokens)
    seconds: float = 0
    server_seconds: float | None = None
    fingerprint: str = Field(default="", exclude_if=lambda text: not text)  # what the server says of its software
    # A user's own agent showed only its last reply, so it may have made calls that the kit did not see.
    is_opaque: bool = Field(default=False, exclude_if=lambda is_so: not is_so)
    # How the server departed from its protocol.
    departures: tuple[Literal["arguments-as-object"], ...] = Field(default=(), exclude_if=lambda codes: not codes)
    guard: tuple[str, ...] = Field(default=(), exclude_if=lambda notes: not notes)  # what it found and did
    # That the first call of the guard's first readable draft was wanted.
    chance: float | None = Field(default=None, exclude_if=lambda chance: chance is None)
    # Other requests that a style made on its way to this one.
    earlier: tuple["Step", ...] = Field(default=(), exclude_if=lambda steps: not steps)

    @property
    def answer(self) -> str:
        """What the user is told, if the conversation ends here."""
        return "" if self.calls else self.content

    @property
    def reasoning(self) -> dict[str, str]:
        """The reasoning, under the name of the field in which a client would send it back."""
        if not self.thinking:
            return {}
        return {self.thinking_field or "reasoning_content": self.thinking}


class Trial(Record):
    """One conversation. It holds no verdict: checks run when it is read."""

    setup: Setup
    stack: Stack
    case: Case
    repeat: int
    seed: int
    started: str
    kind: Kind = "sample"
    steps: tuple[Step, ...] = ()
    error: str | None = None  # an outage; such a trial is never scored, and runs again on resume
    machine: str = ""  # where it ran, when several shared the run
    run: str = ""  # the same for all trials that one command or call made
    experiment: str = ""  # what it was made for, such as "diagnosis"; another experiment may reuse it
    tools_digest: str = ""  # of the source and data of the tools on offer

    def __str__(self) -> str:  # what a DataFrame shows
        return f"<Trial {self.key[:8]}>"

    @property
    def key(self) -> str:
        return trial_key(self.stack.digest, self.case.input_digest, self.repeat, self.kind, self.tools_digest)

    @property
    def answer(self) -> str:
        """The reply that the user would see. A conversation cut off at the step limit has none."""
        return self.steps[-1].answer if self.steps else ""

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    @cached_property
    def was_reused(self) -> bool:
        """Whether a run took it from the store. That is no part of the record, so it equals the one first made."""
        return False

    def as_reused(self) -> "Trial":
        copy = self.model_copy()
        vars(copy)["was_reused"] = True
        return copy

    @property
    def is_verifiable(self) -> bool:
        """Whether its key would change with the weights and the tools. A user's tool may read anything."""
        return self.stack.shows_weights and not self.tools_digest

    @property
    def results(self) -> list[ToolResult]:
        return [result for step in self.steps for result in step.results]

    @property
    def requests(self) -> list[Step]:
        """Every reply of the model's, with the drafts that a guard kept back."""
        return [request for step in self.steps for request in (*step.earlier, step)]

    @property
    def seconds(self) -> float:
        return sum(request.seconds for request in self.requests)


def trial_key(stack_digest: str, input_digest: str, repeat: int, kind: Kind, tools_digest: str = "") -> str:
    """A hash of all that can change a trial's answer."""
    way = "probe" if kind == "probe" else "sample"  # an opening is a sample whose options cut it short
    parts = [stack_digest, input_digest, repeat, way]
    if tools_digest:
        parts.append(tools_digest)
    return digest(parts)

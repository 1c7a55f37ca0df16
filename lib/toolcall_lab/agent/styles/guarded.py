"""The guard, as a style: it is handed a back end, and each request that it makes is recorded."""

import os
import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from toolcall_lab import guard
from toolcall_lab.agent.styles.base import Style
from toolcall_lab.agent.styles.chat import Chat
from toolcall_lab.agent.styles.raw import Raw
from toolcall_lab.backends.base import Ability, Backend, OnText
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import Family, recognise
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.guard.parts import RECALL, REQUEST, Completion, Decision, Layout, Messages, Settings, share
from toolcall_lab.guard.prompts import KIND, triage_prompt
from toolcall_lab.guard.step import Guard
from toolcall_lab.parsing.reasoning import apart_from_reasoning, attempt_in
from toolcall_lab.prompts import catalog
from toolcall_lab.prompts.prompter import reasons
from toolcall_lab.records import Call, Json, Message, Setup, Step, Trial, digest

DEFAULT = "default"
OPTIONS = {"temperature": 0.0, "repeat_penalty": 1.0, "think": False}
_BUILT_IN = Path(guard.__file__).with_name("settings.yaml")
_GUARDABLE: dict[str, type[Style]] = {"chat": Chat, "raw": Raw}
_NEEDED = {Ability.COMPLETE, Ability.LOGPROBS, Ability.CONSTRAIN}


class _Example(BaseModel):
    tools: list[Json]
    messages: list[Json]


def stated_settings(given: str | Json) -> Json:
    """What a file or a dictionary changes in the built-in settings."""
    if isinstance(given, str) and given != DEFAULT:
        if not os.path.isfile(path := Path(given).expanduser()):
            raise LabError(f"The guard {given[:200]!r} is neither `{DEFAULT}` nor a file.")
        if not isinstance(read := parse_yaml(read_text(path), path), dict):
            raise LabError(f"{path} must hold the guard's settings by name, such as `threshold: 0.7`.")
        given = {"name": path.stem} | read
    return {name: value for name, value in given.items() if name != "installed"} if isinstance(given, dict) else {}


def settings_of(given: str | Json, family: Family | None = None) -> Settings:
    built_in, stated = parse_yaml(read_text(_BUILT_IN), _BUILT_IN), stated_settings(given)
    if unknown := stated.keys() - {*built_in, "name"}:
        name = min(map(str, unknown))
        raise LabError(f"The guard has no setting {name!r}. Remove it, or use one of: {', '.join(built_in)}.")
    try:
        settings = TypeAdapter(Settings).validate_python(built_in | (family.guard if family else {}) | stated)
        shown = [turn for each in settings.examples for turn in _Example.model_validate(each).messages]
        for turn in [*settings.turns, *shown, *settings.reply_examples]:
            Message.model_validate({name: value for name, value in turn.items() if name != "task"})
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"] and first["type"] == "value_error":  # from the settings' own checks
            raise LabError(str(first["ctx"]["error"])) from None
        raise LabError(f"The guard's {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    return settings


def chance_of_a_request(trial: Trial) -> float | None:
    """What a guarded conversation compared with `threshold`. None if it had no say, as in the recall of a result."""
    triaged = [each for step in trial.steps[:1] for each in step.earlier if (each.prompt or "").endswith(f"\n{KIND}")]
    kinds = triaged[-1].top_logprobs if triaged else ()  # an earlier one only filled a cache slot
    return share(kinds, REQUEST) if kinds and not share(kinds[:1], RECALL) else None


class Guarded(Style):
    @classmethod
    def check(cls, setup: Setup, backend: Backend) -> None:
        if setup.is_own:
            raise LabError(f"The kit cannot put a guard inside {setup.model}. `fix` writes one to use in your graph.")
        if not (style := _GUARDABLE.get(setup.agent)):
            raise LabError(f"The guard replaces the {setup.agent} style's own decision. Leave out one of the two.")
        settings_of(setup.guard or DEFAULT)
        style.check(setup, backend)

    def __init__(self, setup: Setup, backend: Backend) -> None:
        self.raw = backend.abilities >= _NEEDED  # type: ignore[misc]
        tuned = catalog.wording(setup.wording) if setup.wording else None
        brought = OPTIONS | (tuned.options if tuned else {})
        changes: Json = {
            "options": {name: brought[name] for name in brought if name in backend.option_types} | setup.options
        }
        super().__init__(setup.model_copy(update=changes), backend)
        family = recognise(self.prompter.template.source) if self.prompter.template else None
        self.settings = settings = settings_of(setup.guard or DEFAULT, family)
        if tuned:
            turns = [turn.as_json() for turn in tuned.examples]
            settings = replace(settings, instruction=tuned.instruction, turns=turns)
        self.guard = Guard(settings, self._layout(family))
        resolved = {"guard_digest": digest([guard.REVISION, asdict(settings), self.guard.layout]), "agent": "chat"}
        if self.guard.layout:
            resolved |= {"agent": "raw", "marker": REQUEST.strip()}
        self.stack = self.stack.model_copy(update=resolved)

    def _layout(self, family: Family | None) -> Layout | None:
        """None where the guard cannot write the start of a turn itself."""
        model = self.backend.describe()
        if not self.raw or model.rendered_by_code or reasons(model, self.stack.options, self.prompter.template):
            return None
        return Layout(family.turn.opens, family.turn.closes) if family and family.turn else Layout()

    def confirm(self) -> None:
        if not self.guard.layout:
            if not self.backend.describe().serves_template:
                raise LabError(f"The guard needs {self.setup.model} to answer without reasoning. Set think=false.")
            cause = "it reasons first, or has no template" if self.raw else "its server takes no raw prompt"
            remedy = "A malformed call is asked for again with tool_choice. " * self.has_tool_choice
            warnings.warn(
                f"The guard's threshold and constrained calls are off for {self.setup.model}: "
                f"{cause}. {remedy}Arguments are still checked.",
                stacklevel=2,
            )
        super().confirm()

    @property
    def has_tool_choice(self) -> bool:
        return "tool_choice" in self.backend.option_types

    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        server, turns = _Recorded(self, options, on_text), self._turns(messages)
        if "top_logprobs" in options and self.guard.layout:  # a probe
            if messages[-1].role == "tool":  # triage reads the user's messages alone
                return Step(request={}, content="")
            return self.backend.complete(triage_prompt(self.guard.settings, turns), options, on_text)
        notes: list[str] = []
        if tools:
            decision = self.guard.step(server, turns, tools, notes)
        elif self.guard.layout:
            decision = Decision(text=server.write(server.render(turns)))
        else:
            decision = Decision(text=[server.chat(turns, []).text])
        text, requests = "".join(decision.text), server.requests
        if not decision.calls:
            on_text(text.lstrip().removeprefix(server.streamed.lstrip()))
        is_last_reply = text.strip() == requests[-1].content.strip() and not requests[-1].calls
        if decision.calls or not is_last_reply:  # no one request settled it
            calls = tuple(map(Call.model_validate, decision.calls))
            step = Step(request={}, prompt=requests[-1].prompt, content=text, calls=calls)
        else:
            *requests, step = requests
        truncated = any(request.truncated for request in server.requests)
        update = {"content": text, "earlier": tuple(requests), "guard": tuple(notes), "truncated": truncated}
        return step.model_copy(update=update)

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        if tools and self.guard.layout:
            return self.guard.prompt(self._turns(messages), tools)
        return self._as_text(self._worded(messages, tools), tools)

    def _turns(self, messages: Sequence[Message]) -> list[Json]:
        return [message.model_dump(mode="json") for message in self.setup.briefed(messages)]


@dataclass
class _Recorded:
    style: Guarded
    options: Json
    on_text: OnText
    requests: list[Step] = field(default_factory=list)
    streamed: str = ""
    _last_ended: float = field(default_factory=time.monotonic)

    def _keep(self, step: Step) -> Step:
        """Time that requests spend side by side counts once."""
        before, self._last_ended = self._last_ended, time.monotonic()
        seconds = min(step.seconds, round(self._last_ended - before, 3))
        self.requests.append(step := apart_from_reasoning(step).model_copy(update={"seconds": seconds}))
        return step

    def render(self, messages: Messages) -> str:
        return self.style._as_text(list(map(Message.model_validate, messages)), [])

    def complete(self, prompt: str, limit: int = 0, stop: Sequence[str] = (), schema: Json | None = None) -> Completion:
        asked = {"num_predict": limit, "format": schema, "top_logprobs": 0 if stop else 20 if limit == 1 else 1}
        options = self._stopping_at(stop) | {name: value for name, value in asked.items() if value}
        step = self._keep(self.style.backend.complete(prompt, options, _quiet))
        return Completion(step.content, step.top_logprobs, step.logprobs)

    def write(self, prompt: str, stop: Sequence[str] = ()) -> Iterable[str]:
        step = self._keep(self.style.backend.complete(prompt, self._stopping_at(stop), self.on_text))
        self.streamed = step.content
        return [step.content]

    def _stopping_at(self, stop: Sequence[str]) -> Json:
        return self.options | ({"stop": [*self.options.get("stop", ()), *stop]} if stop else {})

    def chat(self, messages: Messages, tools: Sequence[Json], must_call: bool = False) -> Completion:
        options = self.options | ({"tool_choice": "required"} if must_call and self.style.has_tool_choice else {})
        step = self._keep(self.style.backend.chat(list(map(Message.model_validate, messages)), tools, options, _quiet))
        is_lost = bool(tools) and not step.calls and (step.malformed or attempt_in(step, None, tools).status != "none")
        return Completion(step.content, calls=None if is_lost else [call.model_dump() for call in step.calls])


def _quiet(text: str) -> None:
    pass

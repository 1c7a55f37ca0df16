"""The guard as a style, that is, as a way to ask a model for its next step.

The guard is code around a model's decision to call a tool. It first triages the user's message, by asking the model
what kind of message it is. Here it is handed a back end, and each request that it makes is recorded.
"""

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
    """The shape of an example conversation in the guard's settings."""

    tools: list[Json]
    messages: list[Json]


def stated_settings(given: str | Json) -> Json:
    """Return what a file or a dictionary changes in the guard's built-in settings."""
    if given == DEFAULT:
        return {}
    stated = _read_settings(given) if isinstance(given, str) else given
    # An exported guard.json also says how it was installed, which is no setting.
    return {name: value for name, value in stated.items() if name != "installed"}


def _read_settings(file: str) -> Json:
    path = Path(file).expanduser()
    if not os.path.isfile(path):
        raise LabError(f"The guard {file[:200]!r} is neither `{DEFAULT}` nor a file.")
    settings = parse_yaml(read_text(path), path)
    if not isinstance(settings, dict):
        raise LabError(f"{path} must hold the guard's settings by name, such as `threshold: 0.7`.")
    return {"name": path.stem} | settings


def settings_of(given: str | Json, family: Family | None = None) -> Settings:
    """Combine the built-in settings, those of the model's family and those given, and check the result."""
    built_in = parse_yaml(read_text(_BUILT_IN), _BUILT_IN)
    of_family = family.guard if family else {}
    stated = stated_settings(given)
    unknown = stated.keys() - {*built_in, "name"}
    if unknown:
        name = min(map(str, unknown))
        raise LabError(f"The guard has no setting {name!r}. Remove it, or use one of: {', '.join(built_in)}.")
    try:
        settings = TypeAdapter(Settings).validate_python(built_in | of_family | stated)
        _check_example_turns(settings)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"] and first["type"] == "value_error":  # from the settings' own checks
            raise LabError(str(first["ctx"]["error"])) from None
        raise LabError(f"The guard's {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    return settings


def _check_example_turns(settings: Settings) -> None:
    """Raise ValidationError unless every example turn in the settings is a valid message."""
    turns = list(settings.turns)
    for example in settings.examples:
        turns += _Example.model_validate(example).messages
    turns += settings.reply_examples
    for turn in turns:
        Message.model_validate({name: value for name, value in turn.items() if name != "task"})


def chance_of_a_request(trial: Trial) -> float | None:
    """Return the probability that a guarded conversation compared with `threshold`.

    It is None where the threshold had no say, as when the user asks about an earlier result.
    """
    requests = trial.steps[0].earlier if trial.steps else ()
    triages = [request for request in requests if (request.prompt or "").endswith(f"\n{KIND}")]
    if not triages:
        return None
    kinds = triages[-1].top_logprobs  # an earlier one only filled a cache slot
    if not kinds or share(kinds[:1], RECALL):
        return None
    return share(kinds, REQUEST)


class Guarded(Style):
    """Asks a model through the guard, which may send several requests for one step."""

    @classmethod
    def check(cls, setup: Setup, backend: Backend) -> None:
        if Ability.CHAT not in backend.abilities:
            raise LabError(f"The kit cannot put a guard inside {setup.model}. `fix` writes one to use in your graph.")
        if setup.agent not in _GUARDABLE:
            raise LabError(f"The guard replaces the {setup.agent} style's own decision. Leave out one of the two.")
        settings_of(setup.guard or DEFAULT)
        _GUARDABLE[setup.agent].check(setup, backend)

    def __init__(self, setup: Setup, backend: Backend) -> None:
        self.raw = backend.abilities >= _NEEDED  # type: ignore[misc]
        wording = catalog.wording(setup.wording) if setup.wording else None
        defaults = OPTIONS | wording.options if wording else OPTIONS
        known_defaults = {name: value for name, value in defaults.items() if name in backend.option_types}
        super().__init__(setup.model_copy(update={"options": known_defaults | setup.options}), backend)

        family = recognise(self.prompter.template.source) if self.prompter.template else None
        self.settings = settings_of(setup.guard or DEFAULT, family)
        settings = self.settings
        if wording:
            turns = [turn.as_json() for turn in wording.examples]
            settings = replace(settings, instruction=wording.instruction, turns=turns)
        self.guard = Guard(settings, self._layout(family))
        resolved = {"guard_digest": digest([guard.REVISION, asdict(settings), self.guard.layout]), "agent": "chat"}
        if self.guard.layout:
            resolved |= {"agent": "raw", "marker": REQUEST.strip()}
        self.stack = self.stack.model_copy(update=resolved)

    def _layout(self, family: Family | None) -> Layout | None:
        """Return the tokens around a turn, or None where the guard cannot write the start of a turn itself."""
        model = self.backend.describe()
        if not self.raw or model.rendered_by_code or reasons(model, self.stack.options, self.prompter.template):
            return None
        return Layout(family.turn.opens, family.turn.closes) if family and family.turn else Layout()

    def confirm(self) -> None:
        if not self.guard.layout:
            if not self.backend.describe().serves_template:
                raise LabError(f"The guard needs {self.setup.model} to answer without reasoning. Set think=false.")
            cause = "it reasons first, or has no template" if self.raw else "its server takes no raw prompt"
            remedy = "A malformed call is asked for again with tool_choice. " if self.has_tool_choice else ""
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
        turns = self._turns(messages)
        is_probe = "top_logprobs" in options  # only the chance of a call is wanted
        if is_probe and self.guard.layout:
            if messages[-1].role == "tool":  # triage reads the user's messages alone
                return Step(request={}, content="")
            return self.backend.complete(triage_prompt(self.guard.settings, turns), options, on_text)

        server = _RecordingServer(self, options, on_text)
        notes: list[str] = []
        if tools:
            decision = self.guard.step(server, turns, tools, notes)
        elif self.guard.layout:
            decision = Decision(text=server.write(server.render(turns)))
        else:
            decision = Decision(text=[server.chat(turns, []).text])
        text = "".join(decision.text)
        calls = tuple(Call.model_validate(call) for call in decision.calls)
        if not calls:
            on_text(text.lstrip().removeprefix(server.streamed.lstrip()))
        return _as_one_step(server.requests, text, calls, notes)

    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        if tools and self.guard.layout:
            return self.guard.prompt(self._turns(messages), tools)
        return self._raw_prompt(self._with_instructions(messages, tools), tools)

    def _turns(self, messages: Sequence[Message]) -> list[Json]:
        return [message.model_dump(mode="json") for message in self.setup.briefed(messages)]


def _as_one_step(requests: Sequence[Step], text: str, calls: tuple[Call, ...], notes: Sequence[str]) -> Step:
    """Record the guard's decision as a step that holds all of the requests behind it."""
    last = requests[-1]
    is_the_last_reply = not calls and not last.calls and text.strip() == last.content.strip()
    if is_the_last_reply:
        step = last
        earlier = requests[:-1]
    else:
        step = Step(request={}, prompt=last.prompt, calls=calls)
        earlier = requests
    truncated = any(request.truncated for request in requests)
    update = {"content": text, "earlier": tuple(earlier), "guard": tuple(notes), "truncated": truncated}
    return step.model_copy(update=update)


@dataclass
class _RecordingServer:
    """The server as the guard sees it. It sends each request to the style's back end, and keeps the step."""

    style: Guarded
    options: Json
    on_text: OnText
    requests: list[Step] = field(default_factory=list)
    streamed: str = ""
    _last_ended: float = field(default_factory=time.monotonic)

    def _keep(self, step: Step) -> Step:
        """Record a request. Time that requests spend side by side counts once."""
        now = time.monotonic()
        seconds = min(step.seconds, round(now - self._last_ended, 3))
        self._last_ended = now
        kept = apart_from_reasoning(step).model_copy(update={"seconds": seconds})
        self.requests.append(kept)
        return kept

    def render(self, messages: Messages) -> str:
        return self.style._raw_prompt(list(map(Message.model_validate, messages)), [])

    def complete(self, prompt: str, limit: int = 0, stop: Sequence[str] = (), schema: Json | None = None) -> Completion:
        options = self._stopping_at(stop)
        if limit:
            options["num_predict"] = limit
        if schema:
            options["format"] = schema
        if not stop:
            options["top_logprobs"] = 20 if limit == 1 else 1  # a single token is asked for to see its alternatives
        step = self._keep(self.style.backend.complete(prompt, options, _quiet))
        return Completion(step.content, step.top_logprobs, step.logprobs)

    def write(self, prompt: str, stop: Sequence[str] = ()) -> Iterable[str]:
        step = self._keep(self.style.backend.complete(prompt, self._stopping_at(stop), self.on_text))
        self.streamed = step.content
        return [step.content]

    def _stopping_at(self, stop: Sequence[str]) -> Json:
        """Return a copy of the options with these stop texts added."""
        options = dict(self.options)
        if stop:
            options["stop"] = [*options.get("stop", ()), *stop]
        return options

    def chat(self, messages: Messages, tools: Sequence[Json], must_call: bool = False) -> Completion:
        options = dict(self.options)
        if must_call and self.style.has_tool_choice:
            options["tool_choice"] = "required"
        step = self._keep(self.style.backend.chat(list(map(Message.model_validate, messages)), tools, options, _quiet))
        if tools and not step.calls and (step.malformed or attempt_in(step, None, tools).status != "none"):
            return Completion(step.content, calls=None)  # the model tried a call, and the server's parser lost it
        return Completion(step.content, calls=[call.model_dump() for call in step.calls])


def _quiet(text: str) -> None:
    pass

"""A style is a way to ask a model for its next step. Making one readies a setup on its server."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from importlib.metadata import version
from typing import ClassVar, NamedTuple

from toolcall_lab.backends import kinds
from toolcall_lab.backends.base import Ability, Backend, OnText
from toolcall_lab.backends.http import retry_outages
from toolcall_lab.backends.options import THINKING_TOKEN_CAP, checked_options
from toolcall_lab.errors import LabError, ToolsUnsupported
from toolcall_lab.parsing.calls import Parsed
from toolcall_lab.parsing.tokens import format_of
from toolcall_lab.prompts import catalog, jinja
from toolcall_lab.prompts.prompter import bind, check_template, reasons
from toolcall_lab.records import Json, Message, Setup, Stack, Step, digest

_PACKAGES = ["toolcall-lab", "langgraph", "langchain-core", "langchain-ollama", "langchain-openai", "ollama"]
_version = cache(version)


class Limits(NamedTuple):
    steps: int  # that are left
    runs_tools: bool
    are_expected: Callable[[Sequence[Step]], bool]  # whether the calls of this turn's steps may run a user's tool


class Turn(NamedTuple):
    steps: Sequence[Step]
    is_over: bool = False  # the agent has dealt with its calls itself


class Style(ABC):
    raw: ClassVar[bool] = False  # the kit sends the prompt as text
    parsed_by_server: ClassVar[bool] = False
    briefing: ClassVar[str] = ""  # its own words on the tools, in place of the template's
    stops: ClassVar[Sequence[str]] = ()

    def __init__(self, setup: Setup, backend: Backend) -> None:
        """This may download a model, but generates nothing for a cached one."""
        self.setup = setup
        self.prompter = bind(backend, setup, raw=self.raw, tools_in_words=bool(self.briefing))
        self.backend, template = self.prompter.backend, self.prompter.template
        if template and self.backend is not backend and not (self.briefing or self.backend.describe().has_tools):
            raise ToolsUnsupported(f"Template {template.name} never mentions .Tools, so the model would be shown none.")
        if not (self.raw or self.briefing or backend.describe().has_tools or self.backend is not backend):
            warnings.warn(f"The template of {setup.model} has no place for tools, so it is shown none.", stacklevel=2)
        self.stack = self._resolve(setup, backend)

    @classmethod
    def check(cls, setup: Setup, backend: Backend) -> None:
        """Every mistake that can be found without a server."""
        if setup.wording:
            known = {name: type_ for kind in kinds() for name, type_ in kind.option_types.items()}
            checked_options(catalog.wording(setup.wording).options, known, "a wording")
        if (setup.template or cls.raw) and Ability.COMPLETE not in backend.abilities:
            raise LabError(f"{setup.model} builds its own prompt: it takes no template and no raw style.")
        backend.check(setup.options)
        if setup.template and not str(setup.template).startswith(catalog.REMOTE):
            check_template(catalog.template(setup.template), backend, raw=cls.raw)

    @abstractmethod
    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        """One decision. `options` replace those of the setup."""

    def turn(
        self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText, limits: Limits
    ) -> Turn:
        """All that is decided before the kit acts again: one step, unless the agent has a loop of its own."""
        return Turn([retry_outages(self.ask)(messages, tools, options, on_text)])

    @abstractmethod
    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        """The exact prompt that `ask` would put before the model."""

    def confirm(self) -> None:
        template, options = self.prompter.template, self.stack.options
        if template and template.language == "jinja":
            if (
                options.get("think")
                and not jinja.switches(template.source)
                and "reasoning_effort" not in template.source
            ):
                raise LabError(
                    f"Template {template.name} has no switch for reasoning, so `think` would change nothing."
                )
            if self.prompter.is_native and not self.raw and "strftime_now" in template.source:
                warnings.warn("The server writes today's date into the prompt. --agent raw fixes it.", stacklevel=2)
        self.prompter.confirm(options)

    def _as_text(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        """A prompt to be sent raw."""
        prompt = self.prompter.render(messages, tools, self.stack.options)
        bos = self.backend.special_tokens()["bos_token"]
        return prompt.removeprefix(self.added_bos) if bos and prompt.startswith(bos) else prompt

    @cached_property
    def added_bos(self) -> str:
        """What the server puts before a prompt. Judged on tokens, since the file's flag may be absent."""
        bos = self.backend.special_tokens()["bos_token"]
        return bos if bos and self.backend.count_tokens(bos, self.stack.options) > 1 else ""

    def _syntax(self) -> Json:
        marker = self.prompter.marker
        return {"marker": marker, "call_format": format_of(marker)} if self.prompter.template else {}

    def _instruction(self, instruction: str, tools: Sequence[Json]) -> list[str]:
        return [] if self.prompter.in_template else [instruction]

    def _worded(self, messages: Sequence[Message], tools: Sequence[Json]) -> list[Message]:
        """The conversation with the system prompt and the wording in it. With no tools there is no wording."""
        messages = self.setup.briefed(messages)
        if not tools or not (wording := self.prompter.wording):
            return list(messages)
        system = [message.content for message in messages if message.role == "system"]
        system += self._instruction(wording.instruction, tools)
        turns = [*wording.examples, *(message for message in messages if message.role != "system")]
        return [Message(role="system", content="\n\n".join(system)), *turns] if system else turns

    def _resolve(self, setup: Setup, as_found: Backend) -> Stack:
        model, template, wording = as_found.describe(), self.prompter.template, self.prompter.wording
        types = as_found.option_types
        tuned = {name: value for name, value in (wording.options if wording else {}).items() if name in types}
        chosen, options = checked_options(tuned | setup.options, types, as_found.title), self.backend.default_options()
        if model.template and model.template.language == "jinja" and reasons(model, chosen, template):
            options["num_predict"] = max(options["num_predict"], THINKING_TOKEN_CAP)
        options |= chosen
        if stops := [*self.stops, *self.prompter.stops]:
            options["stop"] = list(dict.fromkeys([*options.get("stop", []), *stops]))
        refused = as_found.refused_options(options)
        words = wording and wording.as_json(include={"instruction", "examples"})
        return Stack(
            weights=model.weights,
            server=model.server,
            address=digest(model.address) if model.address else "",
            agent=setup.agent,
            options={name: value for name, value in options.items() if name not in refused},
            max_steps=setup.max_steps,
            template=template.name if template else "",
            template_digest=self.prompter.digest,
            wording=wording.name if wording else "",
            wording_digest=digest([words, self.briefing]) if wording else "",
            system_digest="" if setup.system is None else digest(setup.system),
            quantization=model.quantization,
            tensor_types=model.tensor_types,
            versions={package: _version(package) for package in _PACKAGES},
            **self._syntax(),
        )


def as_parsed(step: Step, parsed: Parsed) -> Step:
    return step.model_copy(update={"content": parsed.text, "calls": parsed.calls, "malformed": parsed.problem})

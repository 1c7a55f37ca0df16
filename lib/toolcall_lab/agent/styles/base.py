"""A style is a way to ask a model for its next step.

It is made from a setup, which is a model with the user's choice of template, wording and options. A wording is what
the model is told about when to use its tools. Making a style readies the setup on its server, and works out its stack:
the weights, template and options that are really in force there.
"""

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

# Each stack records the versions of these.
_PACKAGES = ["toolcall-lab", "langgraph", "langchain-core", "langchain-ollama", "langchain-openai", "ollama"]
_version = cache(version)


class Limits(NamedTuple):
    """What an agent with a loop of its own may do in one turn."""

    steps: int  # that are left
    runs_tools: bool
    are_expected: Callable[[Sequence[Step]], bool]  # whether the calls of this turn's steps may run a user's tool


class Turn(NamedTuple):
    """All that was decided before the kit acts again."""

    steps: Sequence[Step]
    is_over: bool = False  # the agent has dealt with its calls itself


class Style(ABC):
    """The base of all styles. A new one implements `ask` and `render`."""

    raw: ClassVar[bool] = False  # the kit sends the prompt as text
    parsed_by_server: ClassVar[bool] = False  # the server, not the kit, reads the calls out of a reply
    briefing: ClassVar[str] = ""  # the style's own description of the tools, in place of the template's
    stops: ClassVar[Sequence[str]] = ()  # texts at which a reply is cut off

    def __init__(self, setup: Setup, backend: Backend) -> None:
        """This may download a model, but generates nothing for a cached one."""
        self.setup = setup
        self.prompter = bind(backend, setup, raw=self.raw, tools_in_words=bool(self.briefing))
        self.backend = self.prompter.backend  # a new one, if the server was given a template
        if not self.briefing and not self.backend.describe().has_tools:
            template = self.prompter.template
            if template and self.backend is not backend:
                raise ToolsUnsupported(
                    f"Template {template.name} never mentions .Tools, so the model would be shown none."
                )
            if not self.raw:
                warnings.warn(
                    f"The template of {setup.model} has no place for tools, so it is shown none.", stacklevel=2
                )
        self.stack = self._make_stack(backend)

    @classmethod
    def check(cls, setup: Setup, backend: Backend) -> None:
        """Raise a LabError for any mistake in the setup that can be found without a server."""
        if setup.wording:
            known: Json = {}  # a wording may hold the options of any kind of server
            for kind in kinds():
                known |= kind.option_types
            checked_options(catalog.wording(setup.wording).options, known, "a wording")
        if (setup.template or cls.raw) and Ability.COMPLETE not in backend.abilities:
            raise LabError(f"{setup.model} builds its own prompt: it takes no template and no raw style.")
        if setup.context is not None and Ability.CHAT in backend.abilities:
            raise LabError(f"A context is for an agent of your own, and {setup.model} is a model.")
        backend.check(setup.options)
        if setup.template and not str(setup.template).startswith(catalog.REMOTE):
            check_template(catalog.template(setup.template), backend, raw=cls.raw)

    @abstractmethod
    def ask(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        """Ask the model for one decision. `options` replace those of the setup."""

    def turn(
        self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText, limits: Limits
    ) -> Turn:
        """Take one step, retrying outages. A style whose agent has a loop of its own may take several."""
        ask = retry_outages(self.ask)
        step = ask(messages, tools, options, on_text)
        if not step.calls:  # only those of a call are ever read, and they take more room than the rest of a step
            step = step.model_copy(update={"logprobs": ()})
        return Turn([step])

    @abstractmethod
    def render(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        """Return the exact prompt that `ask` would put before the model."""

    def confirm(self) -> None:
        """Before the first request, raise or warn if the model would not be prompted as the setup says."""
        template = self.prompter.template
        if template and template.language == "jinja":
            has_switch = jinja.switches(template.source) or "reasoning_effort" in template.source
            if self.stack.options.get("think") and not has_switch:
                raise LabError(
                    f"Template {template.name} has no switch for reasoning, so `think` would change nothing."
                )
            if self.prompter.is_native and not self.raw and "strftime_now" in template.source:
                warnings.warn("The server writes today's date into the prompt. --agent raw fixes it.", stacklevel=2)
        self.prompter.confirm(self.stack.options)

    def _raw_prompt(self, messages: Sequence[Message], tools: Sequence[Json]) -> str:
        """Render a prompt to be sent as text, without the opening token if the server adds that itself."""
        as_text = [message.model_copy(update={"parts": ()}) for message in messages]
        prompt = self.prompter.render(as_text, tools, self.stack.options)
        bos = self.backend.special_tokens()["bos_token"]
        if bos and prompt.startswith(bos):
            return prompt.removeprefix(self.added_bos)
        return prompt

    @cached_property
    def added_bos(self) -> str:
        """The beginning-of-sequence token if the server puts it before a prompt, and otherwise nothing."""
        bos = self.backend.special_tokens()["bos_token"]
        # Tokens are counted, since the flag for this may be absent from the weights file.
        if bos and self.backend.count_tokens(bos, self.stack.options) > 1:
            return bos
        return ""

    def _call_syntax(self) -> Json:
        """Return the stack's fields on how a call is written: the marker, which is its opening text, and its format."""
        if not self.prompter.template:
            return {}
        marker = self.prompter.marker
        return {"marker": marker, "call_format": format_of(marker)}

    def _system_texts(self, instruction: str, tools: Sequence[Json]) -> list[str]:
        """List what the wording's instruction adds to the system message: nothing, if the template holds it."""
        return [] if self.prompter.in_template else [instruction]

    def _with_instructions(self, messages: Sequence[Message], tools: Sequence[Json]) -> list[Message]:
        """Put the setup's system prompt and its wording into the conversation. With no tools there is no wording."""
        messages = self.setup.briefed(messages)
        wording = self.prompter.wording
        if not tools or not wording:
            return messages
        system_texts = [message.content for message in messages if message.role == "system"]
        system_texts += self._system_texts(wording.instruction, tools)
        turns = [*wording.examples, *(message for message in messages if message.role != "system")]
        if system_texts:
            turns.insert(0, Message(role="system", content="\n\n".join(system_texts)))
        return turns

    def _options_in_force(self, backend: Backend) -> Json:
        """Merge the server's default options, the wording's and the setup's. Each overrides those before it."""
        from_wording = {}
        if wording := self.prompter.wording:
            from_wording = {name: value for name, value in wording.options.items() if name in backend.option_types}
        chosen = checked_options(from_wording | self.setup.options, backend.option_types, backend.title)

        options = self.backend.default_options()
        model = backend.describe()
        if model.template and model.template.language == "jinja" and reasons(model, chosen, self.prompter.template):
            options["num_predict"] = max(options["num_predict"], THINKING_TOKEN_CAP)  # room to reason before replying
        options |= chosen
        if stops := [*self.stops, *self.prompter.stops]:
            options["stop"] = list(dict.fromkeys([*options.get("stop", []), *stops]))
        refused = backend.refused_options(options)
        return {name: value for name, value in options.items() if name not in refused}

    def _make_stack(self, backend: Backend) -> Stack:
        """Record what the setup means on its server. `backend` has the model as it was found, with its own template."""
        setup = self.setup
        model = backend.describe()
        template = self.prompter.template
        optional: Json = {}
        if model.address:
            optional["address"] = digest(model.address)
        if template:
            optional["template"] = template.name
        if wording := self.prompter.wording:
            optional["wording"] = wording.name
            optional["wording_digest"] = digest([wording.as_json(include={"instruction", "examples"}), self.briefing])
        if given := setup.as_json(include={"request", "context"}):
            optional["request_digest"] = digest(given)
        if setup.system is not None:
            optional["system_digest"] = digest(setup.system)
        return Stack(
            weights=model.weights,
            server=model.server,
            agent=setup.agent,
            options=self._options_in_force(backend),
            max_steps=setup.max_steps,
            template_digest=self.prompter.digest,
            processor=model.processor,
            quantization=model.quantization,
            tensor_types=model.tensor_types,
            versions={package: _version(package) for package in _PACKAGES},
            **self._call_syntax(),
            **optional,
        )


def as_parsed(step: Step, parsed: Parsed) -> Step:
    """Return the step with the text and the calls that a parser found in its reply."""
    return step.model_copy(update={"content": parsed.text, "calls": parsed.calls, "malformed": parsed.problem})

"""Choose the template and the wording that a setup means, and put them onto a model."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from toolcall_lab.backends.base import Ability, Backend, Description
from toolcall_lab.errors import LabError, ToolsUnsupported
from toolcall_lab.families.family import recognise, stops_in
from toolcall_lab.parsing.reasoning import opens_in_reasoning
from toolcall_lab.parsing.tokens import marker_in
from toolcall_lab.prompts import catalog, go_source, jinja
from toolcall_lab.records import Json, Message, Setup, Template, Wording, digest

_NO_TOKENS = {"bos_token": "", "eos_token": ""}


@dataclass
class Prompter:
    backend: Backend  # serving the template, if that is in Go
    template: Template | None  # None where the server hides it
    is_native: bool  # the server uses the template unasked
    wording: Wording | None
    in_template: bool  # whether the template holds the instruction; otherwise it is a system message

    @property
    def digest(self) -> str:
        return digest([self.template.source, self.backend.describe().prompting]) if self.template else ""

    @property
    def marker(self) -> str | None:
        if self.template is None:
            return None
        if self.template.language == "jinja":
            return marker_in(self.template.source)
        return None if self.backend.describe().parsed_by_code else go_source.parser_marker(self.template.source)

    @property
    def stops(self) -> list[str]:
        """A model comes with those of its own template."""
        return stops_in(self.template.source) if self.template and not self.is_native else []

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """The whole prompt for a conversation, never shortened to fit the context window."""
        if self.template and self.template.language == "jinja":
            return jinja.render_chat(
                self.template.source, messages, tools, self.backend.special_tokens(), options.get("think")
            )
        return self.backend.render(messages, tools, options)

    def confirm(self, options: Json) -> None:
        template, structs = self.template, self.backend.describe().structs
        printed = go_source.bare_tools(template.source) if template and template.language == "go" else []
        if template and structs and any(re.search(structs, action[1]) for action in printed):
            warnings.warn(
                f"On this Ollama, the {template.name} template shows the model Go structs, not JSON. "
                "lab.repair_template or `toolcall-lab lint --repair` fixes that.",
                stacklevel=2,
            )
        if template and template.language == "jinja":
            reasons(self.backend.describe(), options, template)  # it renders, so an endless template is refused now
        self.backend.confirm(options)


def reasons(model: Description, options: Json, template: Template | None = None) -> bool:
    """Whether the model reasons before it replies, under its own template or the one given."""
    template, think = template or model.template, options.get("think")
    if template is None or template.language == "go":
        return model.thinks and think is not False

    def prompt(think: object) -> str:
        return jinja.render_chat(template.source, [Message(role="user", content="Hi")], [], _NO_TOKENS, think)

    try:
        return prompt(think) != prompt(False) or opens_in_reasoning(prompt(think))
    except jinja.Unbounded:
        raise
    except LabError:  # the server may manage what the kit's Jinja cannot
        return model.thinks and think is not False


def bind(backend: Backend, setup: Setup, *, raw: bool = False, tools_in_words: bool = False) -> Prompter:
    """`raw` sends the prompt as text. With `tools_in_words`, a system message describes the tools, not the template."""
    model = backend.describe()
    wording = catalog.wording(setup.wording) if setup.wording else None
    chosen = setup.template
    if not chosen and not tools_in_words and Ability.SET_TEMPLATE in backend.abilities:
        chosen = _tuned_template(setup, wording, model) or _default_layout(setup, model, raw)
    template = catalog.template(chosen, backend.host) if chosen else model.template
    if template and chosen:
        check_template(template, backend, raw=raw)
    slot = go_source.SLOT.search(template.source) if template and template.language == "go" else None
    if wording is None and (tools_in_words or (slot and slot[0].endswith(' ""'))):
        wording = catalog.wording(catalog.DEFAULT_WORDING)
    in_template, is_native = bool(slot) and not tools_in_words, not chosen and model.serves_template
    if template and wording and in_template:
        template = template.model_copy(
            update={"source": go_source.with_instruction(template.source, wording.instruction)}
        )
    if template and template.language == "go":
        served = go_source.with_fixed_date(template.source, jinja.FIXED_DATE.date())
        if chosen or (wording and in_template) or served != template.source:
            backend = backend.with_template(template.model_copy(update={"source": served}))
    return Prompter(backend, template, is_native, wording, in_template)


def check_template(template: Template, backend: Backend, *, raw: bool) -> None:
    if template.language == "jinja" and not raw:
        raise LabError(f"The server cannot render the Jinja template {template.name}. Use it with --agent raw.")
    if template.language == "go" and Ability.SET_TEMPLATE not in backend.abilities:
        raise LabError(f"The server of {backend.model} cannot take a Go template, as {template.name} is. Give Jinja.")


def _tuned_template(setup: Setup, wording: Wording | None, model: Description) -> Template | None:
    """The template that a wording was tuned with, unless it is written in another model's special tokens."""
    if wording is None or wording.template is None:
        return None
    tuned, family = catalog.template(wording.template), recognise(model.template.source if model.template else "")
    if family is None or family.shares_turns_with(tuned.source):
        return tuned
    warnings.warn(
        f"The template of {wording.name} does not fit {setup.model}, so only its instruction and options apply.",
        stacklevel=2,
    )
    return None


def stand_in(model: Description) -> str | None:
    """The built-in template that can take the place of a model's own."""
    family = recognise(model.template.source) if model.template else None
    return family.layouts[0] if family and family.layouts and not model.is_irreplaceable else None


def _default_layout(setup: Setup, model: Description, raw: bool) -> str | None:
    """None for the model's own template, which stays unless it lacks tools or has another wording written in."""
    if model.has_tools:
        return stand_in(model) if setup.wording else None
    layout = stand_in(model)
    if layout and (raw or setup.model.startswith("hf:")):
        return layout
    fitting = f"--template {layout} or --agent raw" if layout else "a --template in its own tokens, such as hf:REPO"
    raise ToolsUnsupported(
        f"{setup.model} does not support tools in Ollama: its template has no place for them. "
        f"Use {fitting}, or --agent react."
    )

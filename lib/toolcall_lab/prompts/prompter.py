"""Choose the template and the wording that a setup means, and put them onto a model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from toolcall_lab.backends.base import Ability, Backend, Description
from toolcall_lab.errors import LabError, ToolsUnsupported
from toolcall_lab.families.family import marker_in, recognise, stops_in
from toolcall_lab.prompts import catalog, go_source, jinja
from toolcall_lab.records import Json, Message, Setup, Template, Wording, digest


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
        return None if self.backend.describe().rendered_by_code else go_source.parser_marker(self.template.source)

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
        template = self.template
        is_go = template is not None and template.language == "go" and self.backend.describe().prints_structs
        if template and is_go and go_source.repair_template(template) != template:
            warnings.warn(
                f"On this Ollama, the {template.name} template shows the model Go structs, not JSON. "
                "lab.repair_template or `toolcall-lab lint --repair` fixes that.",
                stacklevel=2,
            )
        self.backend.confirm(options)


def bind(backend: Backend, setup: Setup, *, raw: bool = False, tools_in_words: bool = False) -> Prompter:
    """`raw` sends the prompt as text. With `tools_in_words`, a system message describes the tools, not the template."""
    model = backend.describe()
    wording = catalog.wording(setup.wording) if setup.wording else None
    chosen = setup.template
    if not chosen and not tools_in_words and Ability.SET_TEMPLATE in backend.abilities:
        chosen = _tuned_template(setup, wording, model) or _default_layout(setup, model, raw)
    template = catalog.template(chosen, backend.host) if chosen else model.template
    if template and chosen and template.language == "jinja" and not raw:
        raise LabError(f"The server cannot render the Jinja template {template.name}. Use it with --agent raw.")
    slot = go_source.SLOT.search(template.source) if template and template.language == "go" else None
    if wording is None and (tools_in_words or (slot and slot[0].endswith(' ""'))):
        wording = catalog.wording(catalog.DEFAULT_WORDING)
    in_template, is_native = bool(slot) and not tools_in_words, not chosen
    if template and wording and in_template:
        template = template.model_copy(
            update={"source": go_source.with_instruction(template.source, wording.instruction)}
        )
    if template and template.language == "go" and (chosen or (wording and in_template)):
        backend = backend.with_template(template)
    return Prompter(backend, template, is_native, wording, in_template)


def _tuned_template(setup: Setup, wording: Wording | None, model: Description) -> Template | None:
    """The template that a wording was tuned with, unless it is written in another model's special tokens."""
    if wording is None or wording.template is None:
        return None
    tuned, family = catalog.template(wording.template), recognise(model.template.source if model.template else "")
    if family is None or family.shares_turns_with(tuned.source):
        return tuned
    warnings.warn(
        f"The template of {wording.name} does not fit {setup.model}, so only its instruction and options apply. "
        "`toolcall-lab fix` tunes one for any model.",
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
    if not raw and not setup.model.startswith("hf:"):
        raise ToolsUnsupported(
            f"{setup.model} does not support tools in Ollama. Give it a template that does "
            "(such as --template chatml), or use --agent raw or --agent react."
        )
    if layout := stand_in(model):
        return layout
    raise LabError(f"No built-in template fits {setup.model}. Give one with --template, or use --agent react.")

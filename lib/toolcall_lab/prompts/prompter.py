"""Choose the template and the wording that a setup means, and put them onto a model.

A setup is one arm of an experiment, as the user states it. Its template lays a conversation out as a prompt, and its
wording tells the model when to call a tool. It may leave out either. Start reading at `bind`.
"""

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
from toolcall_lab.prompts.jinja_worker import FIXED_DATE
from toolcall_lab.records import Json, Message, Setup, Template, Wording, digest

_NO_TOKENS = {"bos_token": "", "eos_token": ""}


@dataclass
class Prompter:
    """A model with its template and wording, which turns conversations into prompts."""

    backend: Backend  # it serves the template, if that is in Go
    template: Template | None  # None where the server hides it
    is_native: bool  # whether the server uses this template unasked
    wording: Wording | None
    in_template: bool  # whether the template holds the wording's instruction; otherwise that is a system message

    @property
    def digest(self) -> str:
        """A hash of the template, and of all else that the server adds to a prompt."""
        return digest([self.template.source, self.backend.describe().prompting]) if self.template else ""

    @property
    def marker(self) -> str | None:
        """The text that opens a call under this template, such as `<tool_call>`, if that is known."""
        if self.template is None:
            return None
        if self.template.language == "jinja":
            return marker_in(self.template.source)
        if self.backend.describe().parsed_by_code:
            return None
        return go_source.parser_marker(self.template.source)

    @property
    def stops(self) -> list[str]:
        """The stop sequences to send. A model's own template needs none, since the model comes with them."""
        return stops_in(self.template.source) if self.template and not self.is_native else []

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """Render the whole prompt for a conversation, never shortened to fit the context window."""
        if self.template and self.template.language == "jinja":
            tokens = self.backend.special_tokens()
            return jinja.render_chat(self.template.source, messages, tools, tokens, options.get("think"))
        return self.backend.render(messages, tools, options)

    def confirm(self, options: Json) -> None:
        """Check before a run that the template works on this server."""
        model = self.backend.describe()
        if self.template and self.template.language == "jinja":
            reasons(model, options, self.template)  # this renders it, so an endless template is refused now
        elif self.template and model.structs:
            _warn_of_structs(self.template, model.structs)
        self.backend.confirm(options)


def bind(backend: Backend, setup: Setup, *, raw: bool = False, tools_in_words: bool = False) -> Prompter:
    """Put a setup's template and wording onto a model, or those that fit it where the setup names none.

    `raw` means that the prompt is sent as text. With `tools_in_words`, as in ReAct, a system message describes the
    tools and holds the instruction, so the template has to do neither.
    """
    model = backend.describe()
    wording = catalog.wording(setup.wording) if setup.wording else None
    replacement = setup.template
    if not replacement and not tools_in_words and Ability.SET_TEMPLATE in backend.abilities:
        replacement = _tuned_template(setup, wording, model) or _default_template(setup, model, raw)
    elif not replacement and not tools_in_words and Ability.SET_JINJA in backend.abilities:
        replacement = _default_jinja_template(setup, model)
        if replacement and wording is None:  # the built-in templates hold no instruction of their own
            wording = catalog.wording(catalog.DEFAULT_WORDING)
    template = model.template
    if replacement:
        template = catalog.template(replacement, backend.host)
        check_template(template, backend, raw=raw)
        if Ability.SET_JINJA in backend.abilities and not raw:
            backend = backend.with_template(template)

    if wording is None and tools_in_words:
        wording = catalog.wording(catalog.DEFAULT_WORDING)
    is_native = not replacement and model.serves_template
    if template is None or template.language == "jinja":
        return Prompter(backend, template, is_native, wording, in_template=False)

    # A Go template may have a slot, which is a variable for the instruction. An empty one gets the default.
    slot = go_source.SLOT.search(template.source)
    if wording is None and slot and slot[0].endswith(' ""'):
        wording = catalog.wording(catalog.DEFAULT_WORDING)
    in_template = bool(slot) and not tools_in_words
    if wording and in_template:
        source = go_source.with_instruction(template.source, wording.instruction)
        template = template.model_copy(update={"source": source})
    dated = go_source.with_fixed_date(template.source, FIXED_DATE.date())
    if replacement or (wording and in_template) or dated != template.source:
        backend = backend.with_template(template.model_copy(update={"source": dated}))
    return Prompter(backend, template, is_native, wording, in_template)


def check_template(template: Template, backend: Backend, *, raw: bool) -> None:
    """Refuse a template that could not be rendered. The kit renders Jinja into a raw prompt, and Ollama renders Go."""
    if template.language == "jinja" and not raw and Ability.SET_JINJA not in backend.abilities:
        raise LabError(f"The server cannot render the Jinja template {template.name}. Use it with --agent raw.")
    if template.language == "go" and Ability.SET_TEMPLATE not in backend.abilities:
        raise LabError(f"The server of {backend.model} cannot take a Go template, as {template.name} is. Give Jinja.")


def reasons(model: Description, options: Json, template: Template | None = None) -> bool:
    """Tell whether a model reasons before it replies, under its own template or the one given."""
    template = template or model.template
    think = options.get("think")
    according_to_server = model.thinks and think is not False
    if template is None or template.language == "go":
        return according_to_server
    greeting = [Message(role="user", content="Hi")]
    try:
        prompt = jinja.render_chat(template.source, greeting, [], _NO_TOKENS, think)
        prompt_with_thinking_off = jinja.render_chat(template.source, greeting, [], _NO_TOKENS, think=False)
    except jinja.Unbounded:
        raise
    except LabError:  # the server may manage what the kit's Jinja cannot
        return according_to_server
    return prompt != prompt_with_thinking_off or opens_in_reasoning(prompt)


def stand_in(model: Description) -> str | None:
    """Name the built-in template that has the same special tokens as a model's own, and can take its place."""
    if model.template is None or model.is_irreplaceable:
        return None
    family = recognise(model.template.source)
    return family.layouts[0] if family and family.layouts else None


def _tuned_template(setup: Setup, wording: Wording | None, model: Description) -> Template | None:
    """Load the template that a wording was tuned with, unless it is written in another model's special tokens."""
    if wording is None or wording.template is None:
        return None
    tuned = catalog.template(wording.template)
    family = recognise(model.template.source) if model.template else None
    if family is None or family.shares_turns_with(tuned.source):
        return tuned
    warnings.warn(
        f"The template of {wording.name} does not fit {setup.model}, so only its instruction and options apply.",
        stacklevel=2,
    )
    return None


def _default_template(setup: Setup, model: Description, raw: bool) -> str | None:
    """Name the built-in template for a setup that names none, or return None to keep the model's own."""
    built_in = stand_in(model)
    if model.has_tools:  # its own has a wording written in, which would compete with the setup's
        return built_in if setup.wording else None
    if built_in and (raw or setup.model.startswith("hf:")):
        return built_in
    if built_in:
        remedy = f"--template {built_in} or --agent raw"
    else:
        remedy = "a --template in its own tokens, such as hf:REPO"
    raise ToolsUnsupported(
        f"{setup.model} does not support tools in Ollama: its template has no place for them. "
        f"Use {remedy}, or --agent react."
    )


def _default_jinja_template(setup: Setup, model: Description) -> str | None:
    """Name the built-in Jinja template for a model whose own has no place for tools, or return None to keep its own."""
    if model.has_tools:
        return None
    name = f"{stand_in(model)}.jinja"
    if name not in catalog.JINJA_TEMPLATES:
        raise ToolsUnsupported(
            f"The template of {setup.model} has no place for tools. Use a Jinja --template that has, or --agent react."
        )
    return name


def _warn_of_structs(template: Template, structs: str) -> None:
    """Warn if a Go template prints a part of a tool that this server shows as a struct. `structs` matches those."""
    if any(re.search(structs, action["code"]) for action in go_source.bare_tools(template.source)):
        warnings.warn(
            f"On this Ollama, the {template.name} template shows the model Go structs, not JSON. "
            "lab.repair_template or `toolcall-lab lint --repair` fixes that.",
            stacklevel=3,
        )

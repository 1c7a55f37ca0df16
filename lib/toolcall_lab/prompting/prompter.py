"""Put a template and a wording onto an Ollama model, and confirm that the server then uses them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from toolcall_lab.errors import LabError, Outage
from toolcall_lab.prompting import go_source, jinja, library
from toolcall_lab.records import CallFormat, Json, Message, Setup, Template, Wording, digest
from toolcall_lab.serving.messages import to_wire
from toolcall_lab.serving.models import Model
from toolcall_lab.serving.server import version_numbers

MARKER_FORMATS: dict[str, CallFormat] = {
    "<tool_call>": "hermes",
    "[TOOL_CALLS]": "mistral",
    "<|python_tag|>": "json",
    "{": "json",
    "[": "pythonic",
}
_TURN_ENDS = ["<|im_start|>", "<|im_end|>", "<|start_header_id|>", "<|eot_id|>", "<|eom_id|>", "[INST]"]


@dataclass
class Prompter:
    model: Model  # as served: under a name of the kit's own when the template is not the model's
    template: Template
    wording: Wording | None
    in_template: bool  # whether the template holds the instruction; otherwise it is a system message

    @property
    def digest(self) -> str:
        return digest([self.template.source, self.model.own_prompting])

    @property
    def marker(self) -> str | None:
        if self.template.language == "go":
            return None if self.model.built_ins else go_source.parser_marker(self.template.source)
        return next((tag for tag in ("<tool_call>", "[TOOL_CALLS]") if tag in self.template.source), None)

    @property
    def call_format(self) -> CallFormat:
        return next((form for tag, form in MARKER_FORMATS.items() if (self.marker or "").startswith(tag)), "json")

    @property
    def turn_ends(self) -> list[str]:
        return _turn_ends(self.template.source)

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """The whole prompt for a conversation, never shortened to fit the context window."""
        if self.template.language == "jinja":
            return jinja.render_chat(self.template.source, messages, tools, self.model.special_tokens)
        # The server refuses tools for a template that never mentions them, and would print none anyway.
        offered = list(tools) if "tools" in self.model.capabilities else []
        body = {"messages": to_wire(messages), "tools": offered, "truncate": False}
        return self._server_render("/api/chat", body, options)

    def _server_render(self, path: str, body: Json, options: Json) -> str:
        try:
            # The options matter because another num_ctx would reload the model.
            prompt = self.model.server.render(path, {"model": self.model.name, "options": options, **body})
        except Outage as error:
            if "template:" not in str(error):
                raise
            raise LabError(f"Template {self.template.name} fails on the server: {error}") from None
        if prompt is None:
            raise LabError(f"The server does not show the prompts of {self.model.name}.")
        return prompt

    def confirm(self, options: Json) -> None:
        """Ollama can display one template and use another, so compare what it renders."""
        if self.template.language == "jinja":
            return
        prints_structs = (0, 14) <= version_numbers(self.model.server.version) < (0, 30)
        if prints_structs and not self.model.built_ins and go_source.repair_template(self.template) != self.template:
            warnings.warn(
                f"On this Ollama, the {self.template.name} template shows the model Go structs, not JSON. "
                "lab.repair_template or `toolcall-lab lint --repair` fixes that.",
                stacklevel=2,
            )
        if self.template.name == "own":
            return
        system, user = Message(role="system", content="Be brief."), Message(role="user", content="Ping.")
        by_name = self.render([system, user], [], options)
        inline = {"template": self.template.source, "system": system.content, "prompt": user.content}
        by_text = self._server_render("/api/generate", inline, options)
        if self.model.shown.get("template") != self.template.source or by_name != by_text:
            raise LabError(
                f"The server does not use template {self.template.name}: it builds {by_name!r}, not {by_text!r}. "
                "From Ollama 0.30 on, start the server with OLLAMA_GO_TEMPLATE=1."
            )


def bind(model: Model, setup: Setup, host: str | None, *, needs_tools: bool = True) -> Prompter:
    own = Template(name="own", source=model.shown.get("template", ""))
    wording = library.wording(setup.wording) if setup.wording else None
    chosen = setup.template or _tuned_template(setup, wording, own)
    template = library.template(chosen, host) if chosen else _default_template(model, setup, own)
    if template.language == "jinja" and setup.agent != "raw":
        raise LabError(f"Ollama cannot render the Jinja template {template.name}. Use it with --agent raw.")
    has_slot = template.language == "go" and bool(go_source.SLOT.search(template.source))
    if wording is None and (setup.agent == "react" or '$instruction := ""' in template.source):
        wording = library.wording(library.DEFAULT_WORDING)
    in_template = has_slot and setup.agent != "react"
    if wording and in_template:
        source = go_source.with_instruction(template.source, wording.instruction)
        template = template.model_copy(update={"source": source})
    if template is not own and template.language == "go":
        try:
            model = model.with_template(template.source)
        except LabError as error:
            raise LabError(f"The server refused template {template.name}: {error}") from None
        if setup.agent != "react" and needs_tools and "tools" not in model.capabilities:
            raise LabError(f"Template {template.name} never mentions .Tools, so the model would be shown none.")
    return Prompter(model, template, wording, in_template)


def _tuned_template(setup: Setup, wording: Wording | None, own: Template) -> Template | None:
    """The template that a wording was tuned with, unless it is written in another model's special tokens."""
    if wording is None or wording.template is None or setup.agent == "react":
        return None
    tuned = library.template(wording.template)
    needed = library.layout_for(own.source)
    if needed is None or _turn_ends(library.template(needed).source)[0] in tuned.source:
        return tuned
    warnings.warn(
        f"The template of {wording.name} does not fit {setup.model}, so only its instruction and options apply. "
        "`toolcall-lab fix` tunes one for any model.",
        stacklevel=2,
    )
    return None


def _turn_ends(source: str) -> list[str]:
    return [token for token in _TURN_ENDS if token in source]


def _default_template(model: Model, setup: Setup, own: Template) -> Template:
    """The model's own template, unless it lacks tools or has another wording written into it."""
    has_tools = "tools" in model.capabilities
    if setup.agent == "react" or (has_tools and not setup.wording):
        return own
    if not has_tools and setup.agent == "chat" and not setup.model.startswith("hf:"):
        raise LabError(
            f"{setup.model} does not support tools in Ollama. Give it a template that does "
            "(such as --template chatml), or use --agent raw or --agent react."
        )
    # No built-in layout reproduces a thinking switch or a renderer compiled into Ollama.
    keeps_own = has_tools and ("thinking" in model.capabilities or model.built_ins)
    if (layout := library.layout_for(own.source)) and not keeps_own:
        return library.template(layout)
    if has_tools:
        return own
    raise LabError(f"No built-in template fits {setup.model}. Give one with --template, or use --agent react.")

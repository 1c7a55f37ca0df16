"""Export a fix that changes only the prompt and the sampling options.

The template (the layout of turns) and the wording (the instruction on when to call a tool) become files that the kit
can read again. Where it can, a Modelfile installs both in the user's own Ollama.
"""

import yaml

from toolcall_lab.agent.styles import style_for
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.fix.modelfile import can_quote, modelfile
from toolcall_lab.records import Json, Setup

# These options belong to the experiment, to a request or to the server, so they are no part of a fix.
_OPTIONS_LEFT_OUT = {"seed", "num_predict", "think", "format", "kv_cache"}


def prompt_files(setup: Setup, backend: Backend, weights: str) -> dict[str, str]:
    """Return the text of each file by its name. `weights` is the Modelfile's FROM value: a model or a path."""
    style = style_for(setup, backend)  # this resolves the setup's names and defaults
    template = style.prompter.template
    wording = style.prompter.wording

    files = {}
    template_name = None
    if template and template != backend.describe().template:
        template_name = "fixed.jinja" if template.language == "jinja" else "fixed.gotmpl"
        files[template_name] = template.source
    if wording:
        fields = wording.as_json(exclude={"name"})
        fields |= {"template": template_name, "options": _exported_options(wording.options | setup.options)}
        files["fixed.yaml"] = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=110)
    if Ability.SET_TEMPLATE not in backend.abilities or not style.parsed_by_server:
        return files  # Ollama cannot install a Jinja template, or a style whose calls the kit parses

    system = []
    # The user's agent sends its own system prompt in any case, so one that a Modelfile cannot hold is left out.
    if setup.system and can_quote(setup.system):
        system.append(setup.system)
    template_holds_instruction = style.prompter.in_template
    if wording and not template_holds_instruction:
        system.append(wording.instruction)
    # The server's defaults are written out too, since they change between versions.
    options = _exported_options(style.stack.options)
    if "num_ctx" not in setup.options:  # leave the context size to the user's server
        options.pop("num_ctx", None)
    examples = wording.examples if wording else ()
    files["Modelfile"] = modelfile(weights, files.get("fixed.gotmpl", ""), "\n\n".join(system), examples, options)
    return files


def _exported_options(options: Json) -> Json:
    return {name: value for name, value in options.items() if name not in _OPTIONS_LEFT_OUT}

"""The files of a fix that needs no guard: its template and wording for the kit, and a Modelfile for Ollama."""

import yaml

from toolcall_lab.agent.styles import style_for
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.fix.modelfile import can_quote, modelfile
from toolcall_lab.records import Json, Setup

# These options belong to the experiment, to a request or to the server, so they are no part of a fix.
_NOT_INSTALLED = {"seed", "num_predict", "think", "format", "kv_cache"}


def prompt_files(setup: Setup, backend: Backend, weights: str) -> dict[str, str]:
    """Return the text of each file by its name. `weights` is what a Modelfile is built from."""
    style = style_for(setup, backend)
    template = style.prompter.template
    wording = style.prompter.wording

    files = {}
    template_name = None
    if template and template != backend.describe().template:
        template_name = "fixed.jinja" if template.language == "jinja" else "fixed.gotmpl"
        files[template_name] = template.source
    if wording:
        fields = wording.as_json(exclude={"name"})
        fields |= {"template": template_name, "options": _installable(wording.options | setup.options)}
        files["fixed.yaml"] = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=110)
    if Ability.SET_TEMPLATE not in backend.abilities or not style.parsed_by_server:
        return files  # Ollama can install only what it renders and parses itself

    system = [setup.system] if setup.system and can_quote(setup.system) else []
    if wording and not style.prompter.in_template:
        system.append(wording.instruction)
    # All options in force are written, since a server's defaults change between versions.
    options = _installable(style.stack.options)
    if "num_ctx" not in setup.options:  # the user's own server may give it a larger window
        options.pop("num_ctx", None)
    examples = wording.examples if wording else ()
    files["Modelfile"] = modelfile(weights, files.get("fixed.gotmpl", ""), "\n\n".join(system), examples, options)
    return files


def _installable(options: Json) -> Json:
    return {name: value for name, value in options.items() if name not in _NOT_INSTALLED}

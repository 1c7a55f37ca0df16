"""Find templates and wordings by name: built in, in a file, or published with a model.

A template lays a conversation out as a prompt. A wording is what the model is told about when to call a tool.
"""

import os
from pathlib import Path

from pydantic import ValidationError

from toolcall_lab.backends import backend_for
from toolcall_lab.engines.downloads import chat_template
from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.prompts import meta
from toolcall_lab.records import JINJA_SUFFIXES, Template, Wording

TEMPLATES = {path.stem: path for path in sorted(Path(__file__).with_name("templates").glob("*.gotmpl"))}
JINJA_TEMPLATES = {path.name: path for path in sorted(Path(__file__).with_name("templates").glob("*.jinja"))}
WORDINGS = {path.stem: path for path in sorted(Path(__file__).with_name("wordings").glob("*.yaml"))}
REMOTE = ("ollama:", "hf:", "meta:")  # the prefixes of templates that have to be fetched
DEFAULT_WORDING = "relevant-only"


def template(name: str | Path | Template, host: str | None = None) -> Template:
    """Load a template: a built-in name, a Go or Jinja file, `ollama:MODEL`, `hf:REPO` or `meta:llama3.1` (or 3.2)."""
    if isinstance(name, Template):
        return name
    name = str(name)
    if name.startswith("ollama:"):
        model = backend_for(name.removeprefix("ollama:"), host).describe()
        if model.rendered_by_code or not model.template:
            raise LabError(f"{model.name} is rendered by code inside Ollama, so it has no template to take.")
        return model.template.model_copy(update={"name": name})
    if name.startswith("hf:"):
        return Template(name=name, source=chat_template(name.removeprefix("hf:")), language="jinja")
    if name.startswith("meta:"):
        return Template(name=name, source=meta.example_prompt(name.removeprefix("meta:")), language="jinja")
    if name in JINJA_TEMPLATES and not os.path.isfile(name):  # a user's own file of that name comes first
        return Template(name=name, source=read_text(JINJA_TEMPLATES[name]), language="jinja")
    path = _find_file(name, TEMPLATES, "template")
    is_jinja = path.suffix.lower() in JINJA_SUFFIXES
    return Template(name=path.stem, source=read_text(path), language="jinja" if is_jinja else "go")


def wording(name: str | Path | Wording) -> Wording:
    """Load a wording: a built-in name, a YAML file with an `instruction`, or a text file that is the instruction."""
    if isinstance(name, Wording):
        return name
    path = _find_file(str(name), WORDINGS, "wording")
    text = read_text(path)
    if path.suffix.lower() not in (".yaml", ".yml"):
        return Wording(name=path.stem, instruction=text.strip())
    try:
        loaded = Wording.model_validate({"name": path.stem, **parse_yaml(text, path)})
    except (ValidationError, TypeError) as error:
        raise LabError(f"{path} is not a wording with `instruction` and optional `examples`: {error}") from None
    if loaded.template and loaded.template not in TEMPLATES:
        beside_wording = path.parent / loaded.template
        if os.path.isfile(beside_wording):
            return loaded.model_copy(update={"template": str(beside_wording)})
    return loaded


def _find_file(name: str, built_in: dict[str, Path], kind: str) -> Path:
    path = built_in.get(name, Path(name).expanduser())
    if not os.path.isfile(path):  # unlike Path.is_file, this does not raise for a long text given as a name
        raise LabError(f"The {kind} {name[:200]!r} is neither a file nor built in ({', '.join(built_in)}).")
    return path

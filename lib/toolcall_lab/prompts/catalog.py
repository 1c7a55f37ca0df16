"""Find templates and wordings by name: built in, in a file, or published with a model."""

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
WORDINGS = {path.stem: path for path in sorted(Path(__file__).with_name("wordings").glob("*.yaml"))}
REMOTE = ("ollama:", "hf:", "meta:")
DEFAULT_WORDING = "relevant-only"


def _file(name: str, built_in: dict[str, Path], kind: str) -> Path:
    path = built_in.get(name, Path(name).expanduser())
    if not os.path.isfile(path):  # unlike Path's, this does not raise for a long text given as a name
        raise LabError(f"The {kind} {name[:200]!r} is neither a file nor built in ({', '.join(built_in)}).")
    return path


def template(name: str | Path | Template, host: str | None = None) -> Template:
    """A built-in name, a Go or Jinja file, `ollama:MODEL`, `hf:REPO`, or `meta:llama3.1` or `meta:llama3.2`."""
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
    path = _file(name, TEMPLATES, "template")
    language = "jinja" if path.suffix.lower() in JINJA_SUFFIXES else "go"
    return Template(name=path.stem, source=read_text(path), language=language)  # type: ignore[arg-type]


def wording(name: str | Path | Wording) -> Wording:
    """A built-in name, a YAML file with an `instruction`, or a text file that is the instruction."""
    if isinstance(name, Wording):
        return name
    path = _file(str(name), WORDINGS, "wording")
    if path.suffix.lower() not in (".yaml", ".yml"):
        return Wording(name=path.stem, instruction=read_text(path).strip())
    try:
        read = Wording.model_validate({"name": path.stem, **parse_yaml(read_text(path), path)})
    except (ValidationError, TypeError) as error:
        raise LabError(f"{path} is not a wording with `instruction` and optional `examples`: {error}") from None
    if read.template and read.template not in TEMPLATES and os.path.isfile(beside := path.parent / read.template):
        return read.model_copy(update={"template": str(beside)})
    return read

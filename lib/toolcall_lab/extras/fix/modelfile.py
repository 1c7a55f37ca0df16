"""Write a fix into a folder: a Modelfile for Ollama, a wording for the kit, and the card."""

import json
from pathlib import Path

import yaml

from toolcall_lab.backends.base import Backend
from toolcall_lab.errors import LabError
from toolcall_lab.extras.fix.result import TITLE, Fix
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Template

HEADER = "# Written by toolcall-lab fix. card.md says what it changes and how it was tested."
WEIGHTS = "weights.gguf"
_FILES = ["Modelfile", "fixed.yaml", "fixed.gotmpl", WEIGHTS]
# The experiment's own settings, and those that belong to a request or to the server.
_NOT_PARAMETERS = {"seed", "num_predict", "think", "format", "kv_cache"}


def check_folder(folder: Path) -> None:
    """Before the search, so that neither its time nor a file of the user's is lost."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"Cannot use {folder} as a folder: {error.strerror}.") from None
    card = folder / "card.md"
    is_ours = card.exists() and card.read_bytes().startswith(TITLE.encode())
    for file in (folder / name for name in [*_FILES, card.name]):
        if file.exists() and not is_ours:
            raise LabError(f"{file} exists, and was not written by `fix`. Choose another folder.")


def write(fix: Fix, folder: Path, model: Backend | None) -> None:
    files, linked = {"card.md": fix.card}, None
    if fix.found and fix.after and fix.after.wording:
        wording, template = catalog.wording(fix.after.wording), fix.after.template
        options = {name: value for name, value in fix.after.options.items() if name not in _NOT_PARAMETERS}
        fields = wording.as_json(exclude={"name"}) | {"options": options}
        if isinstance(template, Template):
            files["fixed.gotmpl"], fields["template"] = template.source, "fixed.gotmpl"
        files["fixed.yaml"] = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=110)
        if fix.has_modelfile:
            linked = model.private_weights() if model else None
            name = model.describe().name if model else fix.after.model
            files["Modelfile"] = text(fix, f"./{WEIGHTS}" if linked or name.startswith("hf:") else name)
    for name in _FILES:  # an earlier fix must not outlive its card
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8", newline="\n")
    if linked:
        (folder / WEIGHTS).symlink_to(linked)


def text(fix: Fix, weights: str) -> str:
    assert fix.after and fix.after.wording
    wording, template = catalog.wording(fix.after.wording), fix.after.template
    lines = [HEADER, f"FROM {weights}"]
    source = template.source if isinstance(template, Template) else ""
    if source:
        lines.append(f"TEMPLATE {_quoted(go_source.with_instruction(source, wording.instruction))}")
    system = [fix.after.system] if fix.after.system and fix.installs_system else []
    system += [] if go_source.SLOT.search(source) else [wording.instruction]
    if joined := "\n\n".join(system):
        lines.append(f"SYSTEM {_quoted(joined)}")
    lines += [f"MESSAGE {turn.role} {_quoted(turn.content)}" for turn in wording.examples]
    # All that were in force, since a server's defaults change between versions. Its own window may be larger.
    for name, value in fix.stack.options.items():
        if name not in _NOT_PARAMETERS and (name != "num_ctx" or name in fix.after.options):
            values = map(_quoted, value) if name == "stop" else [json.dumps(value)]
            lines += [f"PARAMETER {name} {each}" for each in values]
    return "\n".join(lines) + "\n"


def _quoted(content: str) -> str:
    if '"""' in content:
        raise LabError('A Modelfile cannot hold three quotation marks in a row ("""), and this template has them.')
    return f'"""{content}"""'

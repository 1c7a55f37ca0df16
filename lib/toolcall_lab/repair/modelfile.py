"""Write a fix into a folder: a Modelfile for Ollama, a wording for the kit, and the card."""

import json
from pathlib import Path

import yaml

from toolcall_lab.errors import LabError
from toolcall_lab.prompting import go_source, library
from toolcall_lab.records import Template
from toolcall_lab.repair.card import Fix
from toolcall_lab.serving.huggingface import weights_file
from toolcall_lab.serving.models import Model

HEADER = "# Written by toolcall-lab fix. card.md says what it changes and how it was tested."
WEIGHTS = "weights.gguf"
_FILES = ["Modelfile", "fixed.yaml", "fixed.gotmpl", WEIGHTS]
_CARD_TITLE = "# Tool calling fix for"
# The experiment's own settings, and those that belong to a request.
_NOT_PARAMETERS = {"seed", "num_predict", "think", "format"}


def check_folder(folder: Path) -> None:
    """Before the search, so that neither its time nor a file of the user's is lost."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LabError(f"Cannot use {folder} as a folder: {error.strerror}.") from None
    card = folder / "card.md"
    is_ours = card.exists() and card.read_bytes().startswith(_CARD_TITLE.encode())
    for file in (folder / name for name in [*_FILES, card.name]):
        if file.exists() and not is_ours:
            raise LabError(f"{file} exists, and was not written by `fix`. Choose another folder.")


def write(fix: Fix, folder: Path, model: Model | None) -> None:
    files = {"card.md": fix.card}
    if fix.found and fix.after and fix.after.wording:
        wording, template = library.wording(fix.after.wording), fix.after.template
        options = {name: value for name, value in fix.after.options.items() if name not in _NOT_PARAMETERS}
        fields = wording.as_json(exclude={"name"}) | {"options": options}
        if isinstance(template, Template):
            files["fixed.gotmpl"], fields["template"] = template.source, "fixed.gotmpl"
        files["fixed.yaml"] = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=110)
        if not fix.after.model.startswith("openai:"):
            # An import lives in the kit's private server, which the user's own Ollama cannot see.
            is_private = fix.after.model.startswith("hf:") and (model is None or model.server.private)
            files["Modelfile"] = text(fix, f"./{WEIGHTS}" if is_private else model.name if model else fix.after.model)
    for name in _FILES:  # an earlier fix must not outlive its card
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8", newline="\n")
    if model and f"FROM ./{WEIGHTS}" in files.get("Modelfile", ""):
        (folder / WEIGHTS).symlink_to(weights_file(model.server, model.name))


def text(fix: Fix, weights: str) -> str:
    assert fix.after and fix.after.wording
    wording, template = library.wording(fix.after.wording), fix.after.template
    lines = [HEADER, f"FROM {weights}"]
    source = template.source if isinstance(template, Template) else ""
    if source:
        lines.append(f"TEMPLATE {_quoted(go_source.with_instruction(source, wording.instruction))}")
    if not go_source.SLOT.search(source):
        lines.append(f"SYSTEM {_quoted(wording.instruction)}")
    lines += [f"MESSAGE {turn.role} {_quoted(turn.content)}" for turn in wording.examples]
    # All that were in force, since a server's defaults change between versions. Its own window may be larger.
    for name, value in fix.stack.options.items():
        if name not in _NOT_PARAMETERS and (name != "num_ctx" or name in fix.after.options):
            values = map(_quoted, value) if name == "stop" else [json.dumps(value)]
            lines += [f"PARAMETER {name} {own}" for own in values]
    return "\n".join(lines) + "\n"


def _quoted(content: str) -> str:
    if '"""' in content:
        raise LabError('A Modelfile cannot hold three quotation marks in a row ("""), and this template has them.')
    return f'"""{content}"""'

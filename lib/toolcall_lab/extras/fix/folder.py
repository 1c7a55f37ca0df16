"""Write a fix into a folder: the guard, a Modelfile for Ollama, a wording for the kit, and the card."""

import ast
import json
from dataclasses import asdict
from pathlib import Path

import yaml

from toolcall_lab.agents import guard
from toolcall_lab.agents.styles.guarded import DEFAULT, Guarded, settings_of
from toolcall_lab.analysis.export import escape_markdown
from toolcall_lab.backends.base import Backend
from toolcall_lab.backends.options import TOKEN_CAP
from toolcall_lab.errors import LabError
from toolcall_lab.extras.fix import modelfile
from toolcall_lab.extras.fix.result import GUARDED_MODEL, INSTALLING_GUARD, TITLE, Fix
from toolcall_lab.extras.fix.search import Candidate
from toolcall_lab.prompts import catalog, jinja
from toolcall_lab.records import Json, Setup, Template

WEIGHTS = "weights.gguf"
_GUARD_HEADING = '''"""A guard around a small model's decision to call a tool, written by toolcall-lab.

    from guard import GuardedChat

    model = GuardedChat.load("guard.json")  # in place of ChatOllama(...)
"""'''
_FILES = ["Modelfile", "fixed.yaml", "fixed.gotmpl", "guard.py", "guard.json", "guard.Modelfile", WEIGHTS]


def check(folder: Path) -> None:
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
    files = {"card.md": fix.card}
    weights, linked = _weights(fix.before, model) if fix.found else ("", None)
    if fix.found and fix.prompt:
        files |= _wording_files(fix.prompt)
        if fix.has_modelfile:
            files["Modelfile"] = modelfile.for_prompt(fix.prompt, weights, with_system=fix.installs_system)
    if fix.found and fix.after and fix.is_guarded:
        files |= _guard_files(fix.after, model if fix.is_on_ollama else None, weights)
    _replace(folder, files, linked)


def write_guard(setup: Setup, folder: Path, model: Backend) -> str:
    """Returns the card."""
    weights, linked = _weights(setup, model)
    untested = "The guard, neither fitted to your cases nor tested on them. `run --guard none guard.json` measures it."
    card = f"{TITLE} {escape_markdown(setup.model)}\n\n{untested}\n\n## Install\n\n{INSTALLING_GUARD}\n"
    _replace(folder, {"card.md": card} | _guard_files(setup, model, weights), linked)
    return card


def _weights(setup: Setup, model: Backend | None) -> tuple[str, str | None]:
    """What a Modelfile is built from, and the file to link to where the user's own Ollama cannot see it."""
    linked, name = (model.private_weights(), model.describe().name) if model else (None, setup.model)
    return f"./{WEIGHTS}" if linked or name.startswith("hf:") else name, linked


def _replace(folder: Path, files: dict[str, str], linked: str | None) -> None:
    for name in _FILES:  # an earlier fix must not outlive its card
        (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8", newline="\n")
    if linked and files.keys() & {"Modelfile", "guard.Modelfile"}:
        (folder / WEIGHTS).symlink_to(linked)


def _wording_files(prompt: Candidate) -> dict[str, str]:
    assert prompt.setup.wording
    wording, template, files = catalog.wording(prompt.setup.wording), prompt.setup.template, {}
    options = {name: value for name, value in prompt.setup.options.items() if name not in modelfile.NOT_PARAMETERS}
    fields = wording.as_json(exclude={"name"}) | {"options": options}
    if isinstance(template, Template):
        files["fixed.gotmpl"], fields["template"] = template.source, "fixed.gotmpl"
    return files | {"fixed.yaml": yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=110)}


def _guard_files(setup: Setup, model: Backend | None, weights: str) -> dict[str, str]:
    """With no Ollama to ask what the setup means, only the settings."""
    settings, files = asdict(settings_of(setup.guard or DEFAULT)), {}
    if model:
        style = Guarded(setup, model)
        settings, template = asdict(style.settings), style.prompter.template
        is_written = template and template.language == "go" and style.backend is not model
        files["guard.Modelfile"] = modelfile.for_guard(weights, template.source if template and is_written else "")
        files["guard.py"] = guard_source()
        settings["installed"] = _installed(style, settings)
    return files | {"guard.json": json.dumps(settings, indent=1, ensure_ascii=False) + "\n"}


def guard_source() -> str:
    """The guard's modules as one file."""
    imports, bodies = set[str](), []
    for name in guard.MODULES:
        source = Path(guard.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
        module = ast.parse(source)
        own = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports |= {line for line in map(ast.unparse, own) if guard.__name__ not in line}
        body = "\n".join(source.splitlines()[own[-1].end_lineno :]).strip()
        bodies.append(f"# --- {ast.get_docstring(module)}\n\n{body}\n")
    return "\n\n".join([_GUARD_HEADING, "\n".join(sorted(imports, reverse=True)), *bodies])


def _installed(style: Guarded, stated: Json) -> Json:
    """What `GuardedChat.load` needs to ask as the kit did."""
    options, template = dict(style.stack.options), style.prompter.template
    think, tokens = options.pop("think", None), style.backend.special_tokens()
    options["num_predict"] = max(options["num_predict"], TOKEN_CAP)
    installed = {
        "model": GUARDED_MODEL,
        "options": {name: value for name, value in options.items() if name not in ("seed", "kv_cache", "format")},
        "think": think,
        "added_bos": style.added_bos,
        "layout": style.guard.layout,
        "settings": {name: value for name, value in asdict(style.guard.settings).items() if value != stated[name]},
    }
    if template and template.language == "jinja":
        installed |= {"template": template.source, "variables": tokens | jinja.thinking_values(template.source, think)}
    return installed

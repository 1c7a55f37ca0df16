"""Write a fix into a folder: the guard, a Modelfile for Ollama, a wording for the kit, and the card."""

import ast
import json
import os
from dataclasses import asdict
from pathlib import Path

import yaml

from toolcall_lab import guard, output_files
from toolcall_lab.agent.styles.guarded import DEFAULT, Guarded, settings_of
from toolcall_lab.analysis.export import escape_markdown
from toolcall_lab.backends import kind_of
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.options import TOKEN_CAP
from toolcall_lab.fix import modelfile
from toolcall_lab.fix.result import GUARDED_MODEL, INSTALLING_GUARD, TITLE, Fix
from toolcall_lab.fix.search import Candidate
from toolcall_lab.prompts import catalog, jinja
from toolcall_lab.records import Json, Setup, Template

WEIGHTS = "weights.gguf"
_GUARD_HEADING = '''"""A guard around a small model's decision to call a tool, written by toolcall-lab.

    from guard import GuardedChat

    model = GuardedChat.load("guard.json")  # in place of ChatOllama(...)
"""'''
_NEED_A_SERVER = ["guard.py", "guard.Modelfile", WEIGHTS]
_FILES = ["Modelfile", "fixed.yaml", "fixed.gotmpl", "guard.json", *_NEED_A_SERVER]


def check(folder: Path, setup: Setup, model: Backend | None, *, with_guard: bool) -> None:
    """Raise before the search if a file of the user's is in the way of one that a winner could need."""
    is_on_ollama = Ability.SET_TEMPLATE in kind_of(setup.model).abilities
    names = ["card.md", "fixed.yaml"]
    if with_guard:
        names.append("guard.json")
    if is_on_ollama:
        names += ["fixed.gotmpl", "Modelfile"]
    if is_on_ollama and with_guard and model:
        names += ["guard.py", "guard.Modelfile"]
    if model and model.private_weights():
        names.append(WEIGHTS)
    output_files.check(folder, names)


def holds_files_from_a_server(folder: Path) -> bool:
    """Say whether the folder has a file that an offline run could not write again."""
    return any(os.path.lexists(folder / name) for name in _NEED_A_SERVER)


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
    contents: dict[str, output_files.Content] = dict(files)
    if linked and files.keys() & {"Modelfile", "guard.Modelfile"}:
        contents[WEIGHTS] = output_files.Link(linked)
    output_files.write(folder, contents, outdated=_FILES)  # an earlier fix must not outlive its card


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

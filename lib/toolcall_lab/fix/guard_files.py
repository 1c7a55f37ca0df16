"""The files that put the guard, which is code around a model's decision to call, into an agent without the kit."""

import ast
import json
from dataclasses import asdict
from pathlib import Path

from toolcall_lab import guard
from toolcall_lab.agent.styles.guarded import DEFAULT, Guarded, settings_of
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.options import TOKEN_CAP
from toolcall_lab.fix.modelfile import modelfile
from toolcall_lab.prompts import jinja
from toolcall_lab.records import Json, Setup

GUARDED_MODEL = "my-guarded-model"
_HEADING = '''"""A guard around a small model's decision to call a tool, written by toolcall-lab.

    from guard import GuardedChat

    model = GuardedChat.load("guard.json")  # in place of ChatOllama(...)
"""'''


def guard_files(setup: Setup, backend: Backend, weights: str) -> dict[str, str]:
    """Return the text of each file by its name. guard.py speaks to Ollama alone, so other servers get the settings."""
    if Ability.SET_TEMPLATE not in backend.abilities:
        return {"guard.json": _as_json(asdict(settings_of(setup.guard or DEFAULT)))}
    style = Guarded(setup, backend)
    template = style.prompter.template
    template_source = ""
    if template and template.language == "go" and style.backend is not backend:  # it is not the model's own
        template_source = template.source
    return {
        "guard.Modelfile": modelfile(weights, template_source),
        "guard.py": guard_source(),
        "guard.json": _as_json(asdict(style.settings) | {"installed": _how_the_kit_asks(style)}),
    }


def _as_json(settings: Json) -> str:
    return json.dumps(settings, indent=1, ensure_ascii=False) + "\n"


def guard_source() -> str:
    """Join the guard's modules into one file, with their imports at the top."""
    import_lines: set[str] = set()
    bodies = []
    for name in guard.MODULES:
        source = Path(guard.__file__).with_name(f"{name}.py").read_text(encoding="utf-8")
        module = ast.parse(source)
        imports = [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
        import_lines |= {line for line in map(ast.unparse, imports) if guard.__name__ not in line}
        body = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip()
        bodies.append(f"# --- {ast.get_docstring(module)}\n\n{body}\n")
    return "\n\n".join([_HEADING, "\n".join(sorted(import_lines, reverse=True)), *bodies])


def _how_the_kit_asks(style: Guarded) -> Json:
    """Collect what `GuardedChat.load` needs to send the same requests as the kit did."""
    options = dict(style.stack.options)
    think = options.pop("think", None)
    for name in ("seed", "kv_cache", "format"):
        options.pop(name, None)
    options["num_predict"] = max(options["num_predict"], TOKEN_CAP)
    stated = asdict(style.settings)
    set_by_wording = {name: value for name, value in asdict(style.guard.settings).items() if value != stated[name]}
    installed = {
        "model": GUARDED_MODEL,
        "options": options,
        "think": think,
        "added_bos": style.added_bos,
        "layout": style.guard.layout,
        "settings": set_by_wording,
    }
    template = style.prompter.template
    if template and template.language == "jinja":
        installed["template"] = template.source
        installed["variables"] = style.backend.special_tokens() | jinja.thinking_values(template.source, think)
    return installed

"""The files with which the proxy puts the guard, which is code around a model's decision to call, before any agent."""

import json

from toolcall_lab.backends.base import Backend
from toolcall_lab.fix.prompt_files import prompt_files
from toolcall_lab.guard.settings import DEFAULT, settings_of
from toolcall_lab.records import Setup


def guard_settings_file(setup: Setup) -> dict[str, str]:
    """Return guard.json, which spells out every setting."""
    settings = settings_of(setup.guard or DEFAULT, setup.model).as_json()
    return {"guard.json": json.dumps(settings, indent=1, ensure_ascii=False) + "\n"}


def guard_modelfile(setup: Setup, backend: Backend, weights: str) -> dict[str, str]:
    """Return guard.Modelfile if the model drafts under a template or a wording that Ollama has to be given."""
    files = prompt_files(setup.but(guard=None), backend, weights)
    is_as_installed = files.keys().isdisjoint({"fixed.gotmpl", "fixed.yaml"}) and not backend.private_weights()
    if is_as_installed or "Modelfile" not in files:
        return {}
    return {"guard.Modelfile": files["Modelfile"]}

"""Servers, and the weights that they run. Each `*_backend.py` here is found by its models' prefix."""

from functools import cache
from importlib import import_module
from pathlib import Path

from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:q4_K_M"
SMALL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct:q4_K_M"


@cache
def kinds() -> list[type[Backend]]:
    files = sorted(file for folder in __path__ for file in Path(folder).glob("*_backend.py"))
    return [import_module(f"{__name__}.{file.stem}").BACKEND for file in files]


def kind_of(model: str) -> type[Backend]:
    return max((kind for kind in kinds() if model.startswith(kind.prefix)), key=lambda kind: len(kind.prefix))


def can(model: str, ability: Ability) -> bool:
    """Whether the model's kind of server has this ability. No server is asked."""
    return ability in kind_of(model).abilities


def backend_for(model: str, host: str | None = None, timeout: float = TIMEOUT_SECONDS) -> Backend:
    return kind_of(model)(model, host, timeout)

"""A back end is the client for one kind of server, such as Ollama or OpenAI.

Each `*_backend.py` file here defines one, as `BACKEND`. The prefix of a model's name, such as `openai:`, chooses it.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:q4_K_M"
SMALL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct:q4_K_M"


@cache
def kinds() -> list[type[Backend]]:
    """Returns the class of every back end in this folder."""
    files = sorted(Path(__file__).parent.glob("*_backend.py"))
    return [import_module(f"{__name__}.{file.stem}").BACKEND for file in files]


def kind_of(model: str) -> type[Backend]:
    """Returns the class of back end whose prefix fits the model's name best."""
    fitting = [kind for kind in kinds() if model.startswith(kind.prefix)]
    return max(fitting, key=lambda kind: len(kind.prefix))


def can(model: str, ability: Ability) -> bool:
    """Says whether the model's kind of server has this ability. No server is asked."""
    return ability in kind_of(model).abilities


def backend_for(model: str, host: str | None = None, timeout: float = TIMEOUT_SECONDS) -> Backend:
    """Returns the back end for a model at this address. No server is asked yet."""
    return kind_of(model)(model, host, timeout)

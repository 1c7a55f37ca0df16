"""A back end is the client for one kind of server, such as Ollama or OpenAI.

Each `*_backend.py` file here defines one, as `BACKEND`. The prefix of a model's name, such as `openai:`, chooses it,
unless the setup names an engine.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.records import Setup

DEFAULT_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:q4_K_M"
SMALL_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct:q4_K_M"


@cache
def kinds() -> list[type[Backend]]:
    """Returns the class of every back end in this folder."""
    files = sorted(Path(__file__).parent.glob("*_backend.py"))
    return [import_module(f"{__name__}.{file.stem}").BACKEND for file in files]


def kind_of(given: Setup | str) -> type[Backend]:
    """Returns the class of back end that a setup's engine names, or else whose prefix fits the model's name best."""
    setup = given if isinstance(given, Setup) else Setup(given)
    fitting = [kind for kind in kinds() if kind.engine == setup.engine and setup.model.startswith(kind.prefix)]
    return max(fitting, key=lambda kind: len(kind.prefix))


def can(given: Setup | str, ability: Ability) -> bool:
    """Says whether the kind of server of a setup, or of a model's name, has this ability. No server is asked."""
    return ability in kind_of(given).abilities


def backend_for(
    given: Setup | str, host: str | None = None, timeout: float = TIMEOUT_SECONDS, at_once: int | None = None
) -> Backend:
    """Returns the back end for a setup, or a model's name, at this address. No server is asked yet."""
    model = given.model if isinstance(given, Setup) else given
    return kind_of(given)(model, host, timeout, at_once)

"""Check whether Ollama builds the prompts that a model's makers intended, which their own Jinja template defines."""

from itertools import zip_longest

import pandas as pd

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import backend_for
from toolcall_lab.errors import LabError
from toolcall_lab.lint.specimens import ANSWERED, ASKED, CALLED, SYSTEM, TOOLS
from toolcall_lab.prompts import catalog, jinja
from toolcall_lab.prompts.prompter import bind
from toolcall_lab.records import Json, Message, Setup

_CONVERSATIONS: dict[str, tuple[list[Message], list[Json]]] = {
    "one user turn": (ASKED, []),
    "system and user": (SYSTEM + ASKED, []),
    "several turns": (SYSTEM + ASKED + ANSWERED, []),
    "tools offered": (SYSTEM + ASKED, TOOLS),
    "tool result": (SYSTEM + CALLED, TOOLS),
}


def compare_with_hugging_face(setup: Setup | str, repo: str | None = None, *, host: str | None = None) -> pd.DataFrame:
    """Compare Ollama's prompt with the one from the model's own Jinja template, byte by byte, on five conversations.

    `repo` is the Hugging Face repository or folder with that template. An `hf:REPO:QUANT` model names its own.
    """
    if isinstance(setup, str):
        setup = Setup(setup)
    if repo:
        published = catalog.template(f"hf:{repo}")
    elif setup.model.startswith("hf:"):
        published = catalog.template(setup.model.rpartition(":")[0])
    else:
        raise LabError(f"Name the Hugging Face repository or folder that {setup.model} came from.")
    prompter = bind(backend_for(setup, host), setup, raw=STYLES[setup.agent].raw)
    tokens = prompter.backend.special_tokens()

    rows = []
    for name, (messages, tools) in _CONVERSATIONS.items():
        ollama = prompter.render(messages, tools, {})
        hugging_face = jinja.render_chat(published.source, messages, tools, tokens)
        if not ollama.startswith(tokens["bos_token"]):  # Ollama adds it as a token, after rendering
            hugging_face = hugging_face.removeprefix(tokens["bos_token"])
        rows.append([name, ollama == hugging_face, _first_differing_byte(ollama, hugging_face), ollama, hugging_face])
    columns = ["conversation", "identical", "first_differing_byte", "ollama", "hugging_face"]
    return pd.DataFrame(rows, columns=columns).astype({"first_differing_byte": "Int64"})


def _first_differing_byte(one: str, other: str) -> int | None:
    for index, (byte, other_byte) in enumerate(zip_longest(one.encode(), other.encode())):
        if byte != other_byte:
            return index
    return None

"""Does Ollama build the prompt that the model's makers intended?"""

from itertools import zip_longest

import pandas as pd

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import backend_for
from toolcall_lab.errors import LabError
from toolcall_lab.lint.specimens import ANSWERED, ASKED, CALLED, SYSTEM, TOOLS
from toolcall_lab.prompts import catalog, jinja
from toolcall_lab.prompts.prompter import bind
from toolcall_lab.records import Json, Message, Setup


def compare_with_hugging_face(setup: Setup | str, repo: str | None = None, *, host: str | None = None) -> pd.DataFrame:
    """Ollama's prompt beside the one from the model's own Jinja template, byte by byte."""
    setup = Setup(setup) if isinstance(setup, str) else setup
    if not repo and not setup.model.startswith("hf:"):
        raise LabError(f"Name the Hugging Face repository or folder that {setup.model} came from.")
    source = catalog.template(f"hf:{repo}" if repo else setup.model.rpartition(":")[0]).source
    prompter = bind(backend_for(setup.model, host), setup, raw=STYLES[setup.agent].raw)
    tokens = prompter.backend.special_tokens()
    conversations: dict[str, tuple[list[Message], list[Json]]] = {
        "one user turn": (ASKED, []),
        "system and user": ([*SYSTEM, *ASKED], []),
        "several turns": ([*SYSTEM, *ASKED, *ANSWERED], []),
        "tools offered": ([*SYSTEM, *ASKED], TOOLS),
        "tool result": ([*SYSTEM, *CALLED], TOOLS),
    }
    rows = []
    for name, conversation in conversations.items():
        ours, theirs = prompter.render(*conversation, {}), jinja.render_chat(source, *conversation, tokens)
        if not ours.startswith(tokens["bos_token"]):  # Ollama adds it as a token, after rendering
            theirs = theirs.removeprefix(tokens["bos_token"])
        pairs = enumerate(zip_longest(ours.encode(), theirs.encode()))
        first = next((index for index, (one, other) in pairs if one != other), None)
        rows.append([name, ours == theirs, first, ours, theirs])
    columns = ["conversation", "identical", "first_differing_byte", "ollama", "hugging_face"]
    return pd.DataFrame(rows, columns=columns).astype({"first_differing_byte": "Int64"})

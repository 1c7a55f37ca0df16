"""Checks that converted weights split text into the tokens that the model was trained on.

A pre-tokenizer is the first stage of that splitting. A GGUF file only names it, and a converter may name the wrong one.
"""

from collections.abc import Callable
from pathlib import Path

from toolcall_lab.engines.downloads import json_file
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import FAMILIES
from toolcall_lab.records import Json

SAMPLES = [
    "What is 12345 - 102?",
    '{"type":"function","function":{"name":"add","parameters":{"required":["a"]}}}',
    "Good morning, it's 21.5 °C.\n\nShall we go?",
]


def pretokenizer_steps(tokenizer: Json) -> tuple[str, ...]:
    """Returns the type of each step of the pre-tokenizer in the content of a tokenizer.json."""
    pretokenizer = tokenizer.get("pre_tokenizer") or {}
    return tuple(step.get("type") for step in pretokenizer.get("pretokenizers", [pretokenizer]))


def pretokenizer_ollama_misses(folder: Path) -> str | None:
    """Returns GGUF's name for a model's pre-tokenizer, if a model family lists it as one that Ollama gets wrong."""
    steps = pretokenizer_steps(json_file(folder / "tokenizer.json"))
    for family in FAMILIES.values():
        for name, listed_steps in family.pretokenizers.items():
            if listed_steps == steps:
                return name
    return None


def check_token_counts(folder: Path, count_on_server: Callable[[str], int]) -> None:
    """Raises if a server counts other numbers of tokens in a few texts than the model's own tokenizer does."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = [len(tokenizer.encode(text, add_special_tokens=False).ids) for text in SAMPLES]
    with_first_token = [count + 1 for count in expected]  # the server may add one that begins a text
    served = [count_on_server(text) for text in SAMPLES]
    if served not in (expected, with_first_token):
        raise LabError(
            f"The import splits text into {served} tokens, and the model's own tokenizer into {expected}. "
            "Results would mislead, so pull a GGUF as hf.co/REPO:QUANT instead."
        )

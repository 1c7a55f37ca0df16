"""Write Modelfiles, from which `ollama create` builds a model with a template, a system prompt and options."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from toolcall_lab.errors import LabError
from toolcall_lab.records import Message

_HEADER = "# Written by toolcall-lab. card.md says what it changes and how it was tested."


def modelfile(
    weights: str, template: str, system: str = "", examples: Sequence[Message] = (), options: Mapping[str, Any] = {}
) -> str:
    """Write a Modelfile. With an empty `template` or `system`, the model keeps its own."""
    lines = [_HEADER, f"FROM {weights}"]
    if template:
        lines.append(f"TEMPLATE {_quoted(template)}")
    if system:
        lines.append(f"SYSTEM {_quoted(system)}")
    lines += [f"MESSAGE {turn.role} {_quoted(turn.content)}" for turn in examples]
    for name, value in options.items():
        if name == "stop":
            lines += [f"PARAMETER stop {_quoted(text)}" for text in value]
        else:
            lines.append(f"PARAMETER {name} {json.dumps(value)}")
    return "\n".join(lines) + "\n"


def can_quote(text: str) -> bool:
    """Say whether a Modelfile can hold the text. It has no way to escape its own quotation marks."""
    return '"""' not in text


def _quoted(text: str) -> str:
    if not can_quote(text):
        raise LabError('A Modelfile cannot hold three quotation marks in a row ("""), and this template has them.')
    return f'"""{text}"""'

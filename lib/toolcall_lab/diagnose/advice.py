"""Choose the words of a remedy for the server that is in use. They are in advice.yaml."""

from functools import cache
from pathlib import Path

import yaml

from toolcall_lab.backends import kind_of
from toolcall_lab.backends.protocols import OLLAMA
from toolcall_lab.records import Setup, Step

_SOFTWARE_BY_FINGERPRINT = {"fp_ollama": "ollama"}  # as a reply of OpenAI's protocol gives it


@cache
def _advice_by_fault() -> dict[str, dict[str, str]]:
    return yaml.safe_load(Path(__file__).with_name("advice.yaml").read_bytes())


def advice_on(fault: str, setup: Setup, step: Step | None = None) -> str:
    """Return the remedy for a fault. A `step` may show which software stands behind an OpenAI-compatible address."""
    software = kind_of(setup).software
    if step and step.fingerprint in _SOFTWARE_BY_FINGERPRINT:
        software = _SOFTWARE_BY_FINGERPRINT[step.fingerprint]
    by_software = _advice_by_fault()[fault]
    return by_software.get(software, by_software["other"])


def name_of_token_cap(setup: Setup) -> str:
    """Return the name under which the user's own client sets the most tokens that a reply may have."""
    return "num_predict" if kind_of(setup).chat_path == OLLAMA.path else "max_tokens"

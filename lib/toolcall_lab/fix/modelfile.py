"""The Modelfiles that install a fix in Ollama."""

import json

from toolcall_lab.errors import LabError
from toolcall_lab.fix.search import Candidate
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Template

HEADER = "# Written by toolcall-lab. card.md says what it changes and how it was tested."
# The experiment's own settings, and those that belong to a request or to the server.
NOT_PARAMETERS = {"seed", "num_predict", "think", "format", "kv_cache"}


def for_guard(weights: str, source: str) -> str:
    """The guard sends its options itself."""
    return "\n".join([HEADER, f"FROM {weights}", *([f"TEMPLATE {_quoted(source)}"] if source else []), ""])


def for_prompt(prompt: Candidate, weights: str, *, with_system: bool) -> str:
    setup = prompt.setup
    assert setup.wording
    wording, template = catalog.wording(setup.wording), setup.template
    lines = [HEADER, f"FROM {weights}"]
    source = template.source if isinstance(template, Template) else ""
    if source:
        lines.append(f"TEMPLATE {_quoted(go_source.with_instruction(source, wording.instruction))}")
    system = [setup.system] if setup.system and with_system else []
    system += [] if go_source.SLOT.search(source) else [wording.instruction]
    if joined := "\n\n".join(system):
        lines.append(f"SYSTEM {_quoted(joined)}")
    lines += [f"MESSAGE {turn.role} {_quoted(turn.content)}" for turn in wording.examples]
    # All that were in force, since a server's defaults change between versions. Its own window may be larger.
    for name, value in prompt.stack.options.items():
        if name not in NOT_PARAMETERS and (name != "num_ctx" or name in setup.options):
            values = map(_quoted, value) if name == "stop" else [json.dumps(value)]
            lines += [f"PARAMETER {name} {each}" for each in values]
    return "\n".join(lines) + "\n"


def _quoted(content: str) -> str:
    if '"""' in content:
        raise LabError('A Modelfile cannot hold three quotation marks in a row ("""), and this template has them.')
    return f'"""{content}"""'

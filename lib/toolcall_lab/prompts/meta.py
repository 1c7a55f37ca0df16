"""Meta's example prompts for Llama 3.1 and 3.2, read from its `llama-models` wheel. It is never installed."""

import json
import re

from toolcall_lab.engines.downloads import from_wheel
from toolcall_lab.errors import LabError

VERSION = "0.3.0"
SHA256 = "7f77f78ff13fca09f70d76a376aff6414cd901623fb9d57e69c2f8367a73032f"
# The document, and the heading above the example in it.
_EXAMPLES = {
    "llama3.1": ("llama3_1/prompt_format.md", "## JSON based tool calling"),
    "llama3.2": ("llama3_2/text_prompt_format.md", "## Zero shot function calling"),
}
_USER_TURN = "<|start_header_id|>user<|end_header_id|>\n\n"


def example_prompt(name: str) -> str:
    """The example as a one-turn Jinja template. Its tool stays Meta's; only the question is filled in.

    A wording replaces the example's opening instruction.
    """
    if name not in _EXAMPLES:
        raise LabError(f"Meta's examples are {' and '.join(f'meta:{known}' for known in _EXAMPLES)}.")
    path, heading = _EXAMPLES[name]
    example = (
        from_wheel("llama-models", VERSION, SHA256, f"llama_models/{path}").partition(heading)[2].split("```")[1][1:-1]
    )
    before, _, last_turn = example.rpartition(_USER_TURN)
    # The instruction is the first paragraph of the turn that lists the tool.
    start = before.rindex("<|end_header_id|>\n\n") + len("<|end_header_id|>\n\n")
    end = start + re.search(r"\n\n|\nHere is a list", before[start:]).start()  # type: ignore[union-attr]
    parts = [
        json.dumps(before[:start]),
        f"messages[0].content if messages[0].role == 'system' else {json.dumps(before[start:end])}",
        json.dumps(before[end:] + _USER_TURN),
        "messages[-1].content",
        json.dumps(last_turn[last_turn.index("<|eot_id|>") :]),
    ]
    return "".join(f"{{{{ {part} }}}}" for part in parts)

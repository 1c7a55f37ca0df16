"""Meta's example prompts for Llama 3.1 and 3.2, read from its `llama-models` wheel, which is never installed."""

import json
import re

from toolcall_lab.engines.downloads import from_wheel
from toolcall_lab.errors import LabError

VERSION = "0.3.0"
SHA256 = "7f77f78ff13fca09f70d76a376aff6414cd901623fb9d57e69c2f8367a73032f"
# The document in the wheel, and the heading above the example in it.
_EXAMPLES = {
    "llama3.1": ("llama3_1/prompt_format.md", "## JSON based tool calling"),
    "llama3.2": ("llama3_2/text_prompt_format.md", "## Zero shot function calling"),
}
_HEADER_END = "<|end_header_id|>\n\n"
_USER_HEADER = "<|start_header_id|>user" + _HEADER_END


def example_prompt(name: str) -> str:
    """Make a one-turn Jinja template of an example. Its tool stays Meta's, and the user's question is filled in.

    A system message replaces the example's instruction, which is the first paragraph of the turn that lists the tool.
    """
    earlier_turns, _, question_turn = _read_example(name).rpartition(_USER_HEADER)
    opening, _, tools_turn = earlier_turns.rpartition(_HEADER_END)
    instruction = re.split(r"\n\n|\nHere is a list", tools_turn)[0]
    expressions = [
        json.dumps(opening + _HEADER_END),
        f"messages[0].content if messages[0].role == 'system' else {json.dumps(instruction)}",
        json.dumps(tools_turn.removeprefix(instruction) + _USER_HEADER),
        "messages[-1].content",
        json.dumps(question_turn[question_turn.index("<|eot_id|>") :]),
    ]
    return "".join("{{ " + expression + " }}" for expression in expressions)


def _read_example(name: str) -> str:
    """Take the first code block under the example's heading, without the line breaks next to its fences."""
    if name not in _EXAMPLES:
        known = " and ".join(f"meta:{example}" for example in _EXAMPLES)
        raise LabError(f"Meta's examples are {known}.")
    path, heading = _EXAMPLES[name]
    document = from_wheel("llama-models", VERSION, SHA256, f"llama_models/{path}")
    _, _, section = document.partition(heading)
    return section.split("```")[1][1:-1]

"""Read the labelled lines of ReAct, a style in which the model writes its calls as plain text.

Thought: I need the tide.
Action: tide_height
Action Input: {"port": "Alder"}
Observation: 3 m
Final Answer: It is 3 m.
"""

import re
from typing import Any

from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import Unreadable, read_json
from toolcall_lab.parsing.pieces import Piece
from toolcall_lab.parsing.tokens import ENDS


def _label(words: str) -> str:
    """Make a pattern for a label that opens a line, in any case and perhaps in bold: `Action:` or `**action:**`."""
    return rf"^[ \t]*+\**+(?i:{words})\**+:(?:\*\*)?"


REACT_LABEL = _label("Action|Final Answer|Observation")
ACTION_INPUT = re.compile(_label("Action Input"), re.MULTILINE)
_BLOCK_END = re.compile(_label("Action|Final Answer|Observation|Thought") + "|^</think>", re.MULTILINE)
_OBJECT_OPENING = re.compile(r"\{\s*+(?:[\"'}]|\w++\s*+:|\Z)")  # {"a, {a:, {}, or a brace alone


def read_react_block(text: str, label: re.Match[str]) -> Piece:
    """Read the block that a match of `REACT_LABEL` opens, up to the next label."""
    if "observation" in label[0].lower():  # the model invented it, and so all that it concludes from it
        closer = text.find("</think>", label.end())
        return Piece(closer if closer >= 0 else len(text), "ignored")

    next_label = _BLOCK_END.search(text, label.end())
    end = next_label.start() if next_label else len(text)
    block = re.sub(rf"(?:{ENDS})\Z", "", text[label.end() : end].rstrip())
    if block.count("```") % 2:  # the block closes a code fence that opened before the label
        block = block.rstrip().removesuffix("```")
    if "final" in label[0].lower():
        return Piece(end, "response", block.strip())

    # The label goes back in front, so that the rest of its line does not count as the start of one.
    heading, *inputs = ACTION_INPUT.split("Action:" + block, maxsplit=1)
    first_line, _, remark = heading.removeprefix("Action:").strip().partition("\n")
    name = first_line.strip(" \t\r*`")
    action = name.lower().rstrip(".")
    if action in ("response to human", "final answer"):
        response = inputs[0] if inputs else remark
        return Piece(end, "response", response.strip())
    if action in ("none", "n/a"):
        return Piece(end, "prose", text[label.start() : end])
    if not inputs:
        return Piece(end, "calls", problem='An "Action:" line must be followed by an "Action Input:" line.')
    try:
        call = checked_call(name, _read_arguments(inputs[0].strip()))
    except Unreadable as error:
        return Piece(end, "calls", problem=str(error))
    return Piece(end, "calls", calls=(call,))


def _read_arguments(action_input: str) -> Any:
    """Read a JSON object as the arguments. Any other text becomes {"input": text}."""
    unfenced = re.sub(r"\A```(?:json)?|```\Z", "", action_input).strip()
    if _OBJECT_OPENING.match(unfenced):
        return read_json(unfenced)
    return {"input": action_input} if action_input else {}

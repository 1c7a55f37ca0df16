"""Read ReAct's labelled lines: Action, Action Input, Observation and Final Answer."""

import re
from typing import Any

from toolcall_lab.parsing.json_calls import checked_call
from toolcall_lab.parsing.literals import Unreadable, read_json
from toolcall_lab.parsing.pieces import Piece
from toolcall_lab.parsing.tokens import ENDS


def _label(words: str) -> str:
    return rf"^[ \t]*+\**+(?i:{words})\**+:(?:\*\*)?"


REACT_LABEL = _label("Action|Final Answer|Observation")
ACTION_INPUT = re.compile(_label("Action Input"), re.M)
_BOUNDARY = re.compile(_label("Action|Final Answer|Observation|Thought") + "|^</think>", re.M)


def react_piece(text: str, label: re.Match[str]) -> Piece:
    if "observation" in label[0].lower():  # invented, as is all that the model concludes from it
        closer = text.find("</think>", label.end())
        return Piece(closer if closer >= 0 else len(text), "ignored")
    boundary = _BOUNDARY.search(text, label.end())
    end = boundary.start() if boundary else len(text)
    block = re.sub(rf"(?:{ENDS})\Z", "", text[label.end() : end].rstrip())
    if block.count("```") % 2:  # the fence opened before the label
        block = block.rstrip().removesuffix("```")
    if "final" in label[0].lower():
        return Piece(end, "response", block.strip())
    heading, *inputs = (part.strip() for part in ACTION_INPUT.split("Action:" + block, maxsplit=1))
    name, _, remark = heading.removeprefix("Action:").strip().partition("\n")
    name = name.strip(" \t\r*`")
    if name.lower().rstrip(".") in ("response to human", "final answer"):
        return Piece(end, "response", inputs[0] if inputs else remark.strip())
    if name.lower().rstrip(".") in ("none", "n/a"):
        return Piece(end, "prose", text[label.start() : end])
    try:
        if not inputs:
            raise Unreadable('An "Action:" line must be followed by an "Action Input:" line.')
        return Piece(end, "calls", calls=(checked_call(name, _arguments(inputs[0])),))
    except Unreadable as error:
        return Piece(end, "calls", problem=str(error))


def _arguments(given: str) -> Any:
    unfenced = re.sub(r"\A```(?:json)?|```\Z", "", given).strip()
    if re.match(r"\{\s*+(?:[\"'}]|\w++\s*+:|\Z)", unfenced):
        return read_json(unfenced)
    return {"input": given} if given else {}

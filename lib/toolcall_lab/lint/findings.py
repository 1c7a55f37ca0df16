"""What lint reports about a chat template: errors and warnings."""

import re
from typing import Literal

from toolcall_lab.errors import LabError
from toolcall_lab.prompts import jinja
from toolcall_lab.records import Record

# How Python's Jinja fails on what other engines allow.
_NEEDS_OTHER_ENGINE = re.compile(
    r"'[a-z]+' of '(list|dict)' object"  # changing a list or a dictionary
    r"|'_*from_?json'"  # a filter that only they have
    r"|type generator"  # a filter that gives them a list
    r"|'(functions|datetime)' is"  # a variable that only they define
)


class Finding(Record):
    """One defect of a template, under the name of the rule that it breaks."""

    rule: str
    severity: Literal["error", "warning"] = "error"
    message: str


def error(rule: str, message: str) -> Finding:
    return Finding(rule=rule, message=message)


def warning(rule: str, message: str, spared: str = "") -> Finding:
    """Make a warning. `spared` is a sentence on the Jinja engines that do not have the defect, if there are any."""
    if spared:
        message += f" This holds only for some engines: {spared}"
    return Finding(rule=rule, severity="warning", message=message)


def crash(failure: LabError, request_with: str = "", spared: str = "") -> Finding:
    """Report that a template failed to render. That is an error, unless some engines would have rendered it."""
    if isinstance(failure, jinja.Unbounded):  # this ends all the checks
        raise failure
    message = str(failure).rstrip(".") + "."
    if request_with:
        message = f"It fails on a request with {request_with}. {message}"
    if _NEEDS_OTHER_ENGINE.search(str(failure)):
        spared = "the template needs what the Jinja of transformers, vLLM and this kit lacks."
    if spared:
        return warning("render-failed", message, spared)
    return error("render-failed", message)

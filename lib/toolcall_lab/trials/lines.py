"""Turn a trial into one line of a store's file, and a line back into a trial."""

import json
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, Setup, Stack, Trial
from toolcall_lab.trials.migrations import FORMAT, upgraded


class DamagedLine(Exception):
    """The line is not a whole trial. The message names the flaw, and never quotes the line."""


def as_line(trial: Trial) -> bytes:
    fields = {"format": FORMAT, **trial.model_dump(mode="json")}
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


class LineReader:
    """Most of a line repeats in others. This holds each such part once, so that a large store fits in memory."""

    def __init__(self) -> None:
        self._parts: dict[str, Any] = {}

    def read(self, line: bytes, path: Path, *, is_first: bool) -> Trial | None:
        """The line's trial, or None if its writer is still at it, or was killed."""
        try:
            fields = json.loads(line)
            if is_first and not (isinstance(fields, dict) and fields.keys() & {"format", "stack"}):
                raise LabError(f"Line 1 of {path} is not a trial. Keep other JSON Lines files outside the store.")
            trial = self._trial(upgraded(fields, path))
            _check_usable(trial)
        except LabError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError | UnicodeError) and not line.endswith(b"\n"):
                return None
            raise DamagedLine(_flaw(error)) from None
        return trial

    def _trial(self, fields: Json) -> Trial:
        fields["setup"] = self._shared(fields["setup"], Setup.model_validate)
        fields["stack"] = self._shared(fields["stack"], Stack.model_validate)
        fields["case"] = self._shared(fields["case"], Case.model_validate)
        for step in fields.get("steps", ()):
            step["request"] = {sys.intern(name): self._request_part(part) for name, part in step["request"].items()}
            for name in step.keys() & {"prompt", "raw", "content"}:
                step[name] = self._shared(step[name])
        return Trial.model_validate(fields)

    def _request_part(self, part: Any) -> Any:
        if isinstance(part, dict):  # the options, which differ in their seed alone
            return {sys.intern(name): self._shared(value) for name, value in part.items()}
        return self._shared(part)

    def _shared(self, value: Any, build: Callable[[Any], Any] | None = None) -> Any:
        text = repr(value)
        if text not in self._parts:
            self._parts[text] = build(value) if build else value
        return self._parts[text]


def _check_usable(trial: Trial) -> None:
    """Raise now for what every later reader relies on, and the record's types do not ensure."""
    datetime.fromisoformat(trial.started)
    if not (trial.steps or trial.error):
        raise ValueError("no steps")
    for tool in trial.case.tools:
        name = tool["function"]["name"]
        schema = tool["function"].get("parameters") or {}
        if not isinstance(schema, dict) or not isinstance(schema.get("properties") or {}, dict):
            raise ValueError(f"the parameters are no schema in the tool {name}")


def _flaw(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors():
        field = ".".join(map(str, problem["loc"])) or error.title
        problems.append(f"{field}: {problem['msg']}")
    return "; ".join(problems)

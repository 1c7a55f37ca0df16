"""Turn a trial into one line of a store's file, and a line back into a trial."""

import json
import marshal
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Case, Json, Record, Setup, Stack, Step, ToolResult, Trial
from toolcall_lab.trials.migrations import FORMAT, upgraded

_MARSHAL_VERSION = 2  # later ones may write equal values differently
_RECORDS_IN_STEP: dict[str, TypeAdapter[Any]] = {
    "calls": TypeAdapter(tuple[Call, ...]),
    "results": TypeAdapter(tuple[ToolResult, ...]),
}


class DamagedLine(Exception):
    """The line is not a whole trial. The message names the flaw, and never quotes the line."""


def as_line(trial: Trial) -> bytes:
    fields = {"format": FORMAT, **trial.model_dump(mode="json")}
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


class LineReader:
    """Most of a line repeats in others. This holds each such part once, so that a large store fits in memory."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._parts: dict[tuple[Any, bytes], Any] = {}
        self._field_names: dict[frozenset[str], set[str]] = {}

    def read(self, line: bytes, path: Path, *, is_first: bool) -> Trial | None:
        """The line's trial, or None if its writer is still at it, or was killed."""
        try:
            fields = _parsed(line)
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
            step["request"] = self._request(step["request"])
            self._share_parts_of(step)
        trial = Trial.model_validate(fields)
        self._share_field_names(trial)
        for step in trial.steps:
            for request in (step, *step.earlier):
                self._share_field_names(request)
                self._share_logprobs(request)
        return trial

    def _request(self, request: Json) -> Json:
        return {name: part if isinstance(part, int) else self._shared(part) for name, part in request.items()}

    def _share_parts_of(self, step: Json) -> None:
        """Replace the parts of a step by equal ones that were read before. A damaged part is left for Trial to name."""
        for name in ("prompt", "raw", "content"):
            if step.get(name):
                step[name] = self._shared(step[name])
        for name, records in _RECORDS_IN_STEP.items():
            if step.get(name):
                with suppress(ValidationError):
                    step[name] = self._shared(step[name], records.validate_python)
        if step.get("earlier"):
            with suppress(LookupError, TypeError, AttributeError):
                for earlier in step["earlier"]:
                    earlier["request"] = self._request(earlier["request"])
                    self._share_parts_of(earlier)

    def _shared(self, value: Any, build: Callable[[Any], Any] | None = None) -> Any:
        """The first value read that was the same as this one, or what `build` made of it."""
        if isinstance(value, str) and not build:
            return self._texts.setdefault(value, value)
        # Unlike ==, these bytes tell 1 from 1.0 and heed the order of keys. They are much quicker to make than a repr.
        key = build, marshal.dumps(value, _MARSHAL_VERSION)
        if key not in self._parts:
            self._parts[key] = build(value) if build else value
        return self._parts[key]

    def _share_logprobs(self, step: Step) -> None:
        """This has to follow the step's validation, which makes every pair of a token and its number anew."""
        fields = vars(step)
        for name in ("top_logprobs", "logprobs"):
            if fields[name]:
                fields[name] = self._shared(fields[name])

    def _share_field_names(self, record: Record) -> None:
        """Pydantic gives each record a set of the names of its given fields, which is larger than the record."""
        names = record.model_fields_set
        shared = self._field_names.setdefault(frozenset(names), names)
        object.__setattr__(record, "__pydantic_fields_set__", shared)  # a frozen record never adds to it


def _parsed(line: bytes) -> Any:
    """Read the JSON. Pydantic's parser is twice as fast as Python's, but refuses some lines that Python writes."""
    try:
        return from_json(line)
    except ValueError:  # perhaps only half of a surrogate pair
        return json.loads(line)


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

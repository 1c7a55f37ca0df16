"""A user's file of cases. Every mistake is named, with its row, before anything runs."""

import json
import warnings
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.extras.user_files.row_readers import Unclear, read_rows
from toolcall_lab.records import Case, Json, parameters_by_tool
from toolcall_lab.suites.matching import ANY_TOOL

MAX_CASES = 10_000
_TEXT = ["prompt", "id", "family", "kind", "split", "expect_tool"]
_JSON = ["expect_args", "expect_calls", "history"]
COLUMNS = [*_TEXT, *_JSON, "expect_text", "max_steps", "allow_extra_calls", "may_decline", "calls_only"]
_OTHER_SPELLINGS = {"expect_arguments": "expect_args", **{name.replace("_", ""): name for name in COLUMNS}}


def read_cases(path: Path, schemas: Sequence[Json]) -> list[Case]:
    rows = list(islice(read_rows(path, "prompt"), MAX_CASES + 1))
    if not 0 < len(rows) <= MAX_CASES:
        raise LabError(f"{path} has {f'more than the limit of {MAX_CASES:,}' if rows else 'no'} cases.")
    if not schemas:
        raise LabError(f"The cases in {path} are offered no tools. Give them with --tools, or lab.suite(FILE, TOOLS).")
    _check_headings(rows)
    parameters = parameters_by_tool(schemas)
    cases: dict[str, Case] = {}
    for number, (place, cells) in enumerate(rows, 1):
        try:
            case = _case({"id": f"case-{number}", **_fields(cells)}, parameters)
        except LabError as error:
            raise LabError(f"{place}: {error}") from None
        if cases.setdefault(case.id, case) is not case:
            raise LabError(f"{place}: an earlier case has the id {case.id!r} too.")
    return list(cases.values())


def _column(name: str) -> str:
    name = name.replace("expected", "expect")
    return _OTHER_SPELLINGS.get(name, name)


def _check_headings(rows: Sequence[tuple[str, list[tuple[str, Any]]]]) -> None:
    """A misspelt `expect_tool`, if it were ignored, would quietly expect no call anywhere."""
    unknown = {name: place for place, cells in reversed(rows) for name, _ in cells if _column(name) not in COLUMNS}
    for name, place in unknown.items():
        close = get_close_matches(name, COLUMNS, n=1, cutoff=0.8)
        if close or name.startswith(("expect", "tool", "function", "arg")):
            remedy = f"Did you mean `{close[0]}`?" if close else f"The known ones are {', '.join(COLUMNS)}."
            raise LabError(f"{place} has the unknown column `{name}`. {remedy}")
    if unknown:
        warnings.warn(f"These columns are ignored: {', '.join(unknown)}.", stacklevel=2)


def _fields(cells: list[tuple[str, Any]]) -> Json:
    known = [(_column(name), value) for name, value in cells if _column(name) in COLUMNS]
    if repeated := [name for name, count in Counter(name for name, _ in known).items() if count > 1]:
        raise LabError(f"`{repeated[0]}` is given twice.")
    fields = {}
    for name, value in known:
        if isinstance(value, Unclear) and name in (*_TEXT, "expect_text"):
            raise LabError(f"the spreadsheet has turned `{name}` into {value}. Format it as text, and type it again.")
        if name in _TEXT and type(value) in (int, float):
            value = str(value)
        value = value.strip() if isinstance(value, str) else value
        if value not in (None, ""):
            fields[name] = _from_json(name, value) if name in _JSON and isinstance(value, str) else value
    return fields


def _from_json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise LabError(f'`{name}` is not JSON, which has straight double quotes: {{"city": "Oslo"}}.') from None


def _case(fields: Json, parameters: dict[str, Json]) -> Case:
    if "prompt" not in fields:
        raise LabError("the `prompt` is empty.")
    if isinstance(fields.get("split"), str):
        fields["split"] = fields["split"].casefold()
    tool, arguments = fields.pop("expect_tool", None), fields.pop("expect_args", None) or {}
    if arguments and not tool:
        raise LabError("`expect_args` is given, but no `expect_tool`.")
    if not isinstance(arguments, dict):
        raise LabError('`expect_args` must be a JSON object, such as {"city": "Oslo"}.')
    if tool and "expect_calls" in fields:
        raise LabError("give either `expect_tool` or `expect_calls`.")
    try:
        case = Case.model_validate(
            fields | ({"expect_calls": [{"name": tool, "arguments": arguments}]} if tool else {})
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise LabError(f"`{'.'.join(map(str, problem['loc']))}`: {problem['msg']}.") from None
    for call in case.expect_calls:
        if call.name == ANY_TOOL:
            continue
        if call.name not in parameters:
            raise LabError(
                f"it expects the tool {call.name!r}, which is not offered. "
                f"Name one of {', '.join(parameters)}, {ANY_TOOL} for any, or leave it empty for no call."
            )
        schema = parameters[call.name]
        unknown = call.arguments.keys() - {"$only", *schema.get("properties", {})}
        if unknown and not schema.get("additionalProperties"):
            raise LabError(f"it expects the argument {min(unknown)!r}, which {call.name} does not take.")
    return case

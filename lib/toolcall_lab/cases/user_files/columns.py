"""The columns of a file of cases: their names, and the values that their cells may hold.

A key in JSON or YAML counts as a column too. A tag is a label of the user's own, in a column such as `tag_language`.
"""

import json
import math
import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

import regex

from toolcall_lab.cases.suite import TAG_PREFIX
from toolcall_lab.errors import LabError
from toolcall_lab.files.json_reader import RepeatedKey, without_repeats
from toolcall_lab.records import Json

_TEXT_COLUMNS = ["prompt", "id", "family", "kind", "split", "expect_tool"]
_JSON_COLUMNS = ["expect_args", "expect_calls", "history"]
PHRASE_COLUMNS = ["expect_text", "forbid_text"]
_NAME_COLUMNS = ["forbid_tools", "offered_tools"]
_SETTINGS = [
    *("max_steps", "allow_extra_calls", "may_decline", "calls_only"),
    *("match_case", "strict_arguments", "must_pass"),
]
COLUMNS = _TEXT_COLUMNS + _JSON_COLUMNS + PHRASE_COLUMNS + _NAME_COLUMNS + _SETTINGS
_LOG_COLUMNS = ["messages", "tools", "functions"]
_OTHER_SPELLINGS = {name.replace("_", ""): name for name in COLUMNS} | {"expect_arguments": "expect_args"}

_WORD = regex.compile(r"[\p{Letter}\p{Number}][\p{Letter}\p{Number}\p{Mark}]*")
_MEANT_AS_JSON = regex.compile(
    r"""  \[ [\s\[]* ["“] .* \] $       # a list of phrases: ["3.7", "metres"]
        | \{ \s* "(any_of|contains)"    # a pattern, which belongs in expect_args
    """,
    regex.VERBOSE | regex.DOTALL,
)
GATE_COLUMNS = {"must_pass", "forbid_tools"}  # a gate would pass without a line that has one, so that is never skipped


class Row(NamedTuple):
    """One case as its file gives it."""

    place: str  # for error messages, such as "cases.csv, row 4"
    cells: list[tuple[str, Any]]  # each column's name and value; no dict, since a name may wrongly come twice
    problem: str = ""  # why it could not be read, in which case it has no cells
    is_recorded: bool = False  # by the proxy, so that it lists every tool that the model was offered

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.cells]

    @property
    def is_log(self) -> bool:
        """Say whether the row is a logged conversation, and not a case that someone wrote."""
        return "messages" in self.names and "prompt" not in self.names


class ConvertedCell(str):
    """A cell that a spreadsheet turned into a date or the like, so that what was typed is no longer known."""


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    """Give the one spelling of a heading, so that " Expected Tool" becomes "expect_tool"."""
    name = "_".join(_WORD.findall(heading.casefold()))
    respelt = name.replace("expected", "expect")
    if respelt in COLUMNS:
        return respelt
    return _OTHER_SPELLINGS.get(respelt, name)


def check_unknown_columns(rows: Sequence[Row]) -> None:
    """Refuse a column that looks like a misspelt one, and warn that any other unknown column is ignored.

    A misspelt `expect_tool`, if it were ignored, would quietly expect no call anywhere.
    """
    first_rows: dict[str, Row] = {}
    for row in rows:
        known = COLUMNS + _LOG_COLUMNS if row.is_log else COLUMNS
        for name in row.names:
            if name not in known and not name.startswith(TAG_PREFIX):
                first_rows.setdefault(name, row)
    for name, row in first_rows.items():
        _refuse_if_misspelt(name, row)
    if first_rows:
        warnings.warn(f"These columns are ignored: {', '.join(first_rows)}.", stacklevel=2)


def _refuse_if_misspelt(name: str, row: Row) -> None:
    problem = f"{row.place} has the unknown column `{name}`."
    suspect_openings = ["expect", "forbid", "must"]
    if not row.is_log:  # a log has many other keys, such as tool_choice
        suspect_openings += ["tool", "function", "arg"]
        similar = get_close_matches(name, COLUMNS, n=1, cutoff=0.8)
        if similar:
            raise LabError(f"{problem} Did you mean `{similar[0]}`?")
    if name.startswith(tuple(suspect_openings)):
        raise LabError(f"{problem} The known ones are {', '.join(COLUMNS)}.")


def fields_of(row: Row) -> Json:
    """Read the row's cells under known columns, and gather its tags under "tags". An empty cell is left out."""
    fields: Json = {"tags": {}}
    seen = set()
    for name, value in row.cells:
        is_tag = name.startswith(TAG_PREFIX)
        if name in seen and (is_tag or name in COLUMNS + _LOG_COLUMNS):
            raise LabError(f"`{name}` is given twice.")
        seen.add(name)

        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        if is_tag:
            fields["tags"][name.removeprefix(TAG_PREFIX)] = _read_tag(name, value)
        elif name in COLUMNS:
            fields[name] = _read_cell(name, value)
    return fields


def _read_cell(name: str, value: Any) -> Any:
    if name in _TEXT_COLUMNS and type(value) in (int, float):
        return str(value)
    if name in _TEXT_COLUMNS + PHRASE_COLUMNS:
        _refuse_if_converted(name, value)
    if isinstance(value, str):
        value = value.strip()
        if name in _JSON_COLUMNS or (name in PHRASE_COLUMNS and _MEANT_AS_JSON.match(value)):
            value = _parse_json_cell(name, value)
    if name in PHRASE_COLUMNS:
        _check_phrases(name, value)
    if name in _NAME_COLUMNS:
        return _read_names(name, value)
    return value


def _read_names(name: str, value: Any) -> list[str]:
    """Read a list of tools' names, which a cell may also give with commas or semicolons between them."""
    if isinstance(value, str):
        value = _parse_json_cell(name, value) if value.startswith("[") else regex.split(r"[,;|\n]", value)
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise LabError(f"`{name}` takes the names of tools, not {value!r:.80}.")
    return [each.strip() for each in value if each.strip()]


def _read_tag(name: str, value: Any) -> str | int | float:
    if isinstance(value, ConvertedCell) and value in ("True", "False"):
        return value.upper()  # as the spreadsheet shows it, and as it would save it in a CSV file
    _refuse_if_converted(name, value)
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise LabError(f"`{name}` takes one text, number or truth value, not {value!r:.80}.")


def _refuse_if_converted(name: str, value: Any) -> None:
    if isinstance(value, ConvertedCell):
        raise LabError(f"the spreadsheet has turned `{name}` into {value}. Format it as text, and type it again.")


def _check_phrases(name: str, value: Any) -> None:
    """Refuse anything but a phrase, or a list of phrases and of lists of alternative phrases."""
    for group in as_list(value):
        for phrase in as_list(group):
            if not isinstance(phrase, str | int | float):
                raise LabError(
                    f"`{name}` takes text or a list of texts, not {phrase!r:.80}. Put quotes around the text."
                )


def _parse_json_cell(name: str, text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except RepeatedKey as error:
        raise LabError(f"{error} in `{name}`.") from None
    except (ValueError, RecursionError):
        raise LabError(f'`{name}` is not JSON, which has straight double quotes: {{"city": "Oslo"}}.') from None


def as_list(value: Any) -> list[Any]:
    """Take a single value for a list of one."""
    return value if isinstance(value, list) else [value]

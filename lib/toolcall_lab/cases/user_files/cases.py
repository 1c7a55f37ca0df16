"""Make a suite of a user's file of cases. Every mistake is named, with its row, before anything runs."""

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from langchain_core.tools import BaseTool
from pydantic import ValidationError

from toolcall_lab.cases.matching import ANY_TOOL, check_patterns
from toolcall_lab.cases.offers import Offers
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.table_tools import DomainSuite
from toolcall_lab.cases.user_files import lists, tables
from toolcall_lab.cases.user_files.columns import Row, check_unknown_columns, fields_of
from toolcall_lab.cases.user_files.logs import LoggedTools, fields_from_log
from toolcall_lab.cases.user_files.messages import read_message_list
from toolcall_lab.cases.user_files.workbooks import workbook_grid
from toolcall_lab.errors import LabError
from toolcall_lab.files import read_bytes, read_text
from toolcall_lab.records import Case, Json
from toolcall_lab.tools.making import schema_of

MAX_BYTES = 10_000_000
MAX_CASES = 10_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_LIST_READERS = {
    ".jsonl": lists.json_lines_rows,
    ".ndjson": lists.json_lines_rows,
    ".json": lists.json_rows,
    ".yaml": lists.yaml_rows,
    ".yml": lists.yaml_rows,
}
_ENCODING_ADVICE = (
    ' (in Excel, "CSV UTF-8"), or give its --encoding: utf-16 for Excel\'s "Unicode Text", '
    'and for its plain "CSV" the code page, which is cp1252 in the West'
)


def read_suite(path: Path, tools: Sequence[BaseTool], encoding: str) -> Suite:
    """Read a file of cases. Each is offered `tools`, unless it is a line of a log that lists its own."""
    rows = list(islice(_read_rows(path, encoding), MAX_CASES + 1))
    if not rows:
        raise LabError(f"{path} has no cases.")
    if len(rows) > MAX_CASES:
        raise LabError(f"{path} has more than the limit of {MAX_CASES:,} cases.")
    check_unknown_columns(rows)

    given_schemas = tuple(schema_of(tool) for tool in tools)
    offers = Offers()
    logged_tools = LoggedTools()
    cases: dict[str, Case] = {}
    logged_cases = []
    left_out = []
    for number, row in enumerate(rows, 1):
        offered = given_schemas
        if row.is_log:
            offered = tuple(logged_tools.schemas_of(row)) or given_schemas
        if not offered:
            left_out.append(row.place)
            continue
        case = _case_of(row, f"case-{number}", offered, offers)
        if case.id in cases:
            raise LabError(f"{row.place}: an earlier case has the id {case.id!r} too.")
        cases[case.id] = case
        if row.is_log:
            logged_cases.append(case)

    if not cases:
        raise LabError(f"The cases in {path} are offered no tools. Give them with --tools, or lab.suite(FILE, TOOLS).")
    _check_calls_are_stated(rows, path)
    if left_out:
        warnings.warn(f"{left_out[0]} offers no tools. All such cases ({len(left_out)}) are left out.", stacklevel=2)
    _warn_of_untested_calls(logged_cases, path)

    all_tools = logged_tools.unchanging() | {tool.name: tool for tool in tools}
    return DomainSuite(_with_copies_as_families(list(cases.values())), all_tools.values(), path.name)


def _read_rows(path: Path, encoding: str) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return tables.rows_under_header(workbook_grid(read_bytes(path, MAX_BYTES), path), path)
    if suffix not in (*_TABLE_SUFFIXES, *_LIST_READERS):
        raise LabError(f"Cannot read cases from {path}. Save it as .csv, .tsv, .xlsx, .jsonl or .yaml.")
    text = read_text(path, MAX_BYTES, encoding, _ENCODING_ADVICE)
    if suffix in _TABLE_SUFFIXES:
        return tables.rows_under_header(tables.delimited_grid(text, path), path)
    return _LIST_READERS[suffix](text, path)


def _case_of(row: Row, default_id: str, offered: tuple[Json, ...], offers: Offers) -> Case:
    """Make and check the row's case, and name the row in any error."""
    try:
        fields = {"id": default_id, **fields_of(row)}
        if row.is_log:
            fields = fields_from_log(row, fields, offered)
        case = Case.model_validate(_as_case_fields(fields)).model_copy(update={"tools": offered})
        _check_expected_calls(case, offers.parameters(case))
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(str(part) for part in problem["loc"])
        raise LabError(f"{row.place}: `{field}`: {problem['msg']}.") from None
    except (LabError, RecursionError) as error:
        raise LabError(f"{row.place}: {error}") from None
    return case


def _as_case_fields(columns: Json) -> Json:
    """Turn a row's columns into the fields of a `Case`, which has `expect_calls` in place of `expect_tool`."""
    history = read_message_list("history", columns.get("history", []))
    fields = {"prompt": "", **columns, "history": history}
    carries_on_from_result = history and history[-1].role == "tool"
    if not fields["prompt"] and not carries_on_from_result:
        raise LabError("the `prompt` is empty.")
    if isinstance(fields.get("split"), str):
        fields["split"] = fields["split"].casefold()

    tool = fields.pop("expect_tool", None)
    arguments = fields.pop("expect_args", None) or {}
    if arguments and not tool:
        raise LabError("`expect_args` is given, but no `expect_tool`.")
    if not isinstance(arguments, dict):
        raise LabError('`expect_args` must be a JSON object, such as {"city": "Oslo"}.')
    if tool and "expect_calls" in fields:
        raise LabError("give either `expect_tool` or `expect_calls`.")
    if tool:
        fields["expect_calls"] = [{"name": tool, "arguments": arguments}]
    return fields


def _check_expected_calls(case: Case, offered: dict[str, Json]) -> None:
    """Refuse a case that expects a tool or an argument that it does not offer."""
    check_patterns(case, offered)
    for call in case.expect_calls:
        if call.name == ANY_TOOL:
            continue
        if call.name not in offered:
            raise LabError(
                f"it expects the tool {call.name!r}, which is not offered. "
                f"Name one of {', '.join(offered)}, {ANY_TOOL} for any, or leave it empty for no call."
            )
        schema = offered[call.name]
        unknown = call.arguments.keys() - {"$only", *schema.get("properties", {})}
        if unknown and not schema.get("additionalProperties"):
            raise LabError(f"it expects the argument {min(unknown)!r}, which {call.name} does not take.")


def _check_calls_are_stated(rows: Sequence[Row], path: Path) -> None:
    """Refuse a file whose prompts say nothing about calls, since every call would then count as unwanted."""
    if all({"expect_tool", "expect_calls", "messages"}.isdisjoint(row.names) for row in rows):
        raise LabError(
            f"{path} does not say which prompts need a call. Add `expect_tool`: "
            f"the name of a tool, {ANY_TOOL} for any tool, or an empty value for no call."
        )


def _warn_of_untested_calls(logged_cases: Sequence[Case], path: Path) -> None:
    """Warn of a log of whole conversations, whose calls are all in the histories and so are never tested."""
    holds_calls = any(turn.calls for case in logged_cases for turn in case.history)
    if holds_calls and not any(case.needs_call for case in logged_cases):
        remedy = "A line tests its last assistant turn: end some at the call."
        warnings.warn(f"{path} holds calls, but no line expects one. {remedy}", stacklevel=3)


def _with_copies_as_families(cases: Sequence[Case]) -> list[Case]:
    """Put copies of one request in one family, which the statistics count as one piece of evidence."""
    labelled = {case.id: case for case in cases}
    for copies in _copies_among(cases):
        family = copies[0].family or copies[0].id
        for case in copies:
            if not case.family:
                labelled[case.id] = case.model_copy(update={"family": family})
    return list(labelled.values())


def _copies_among(cases: Sequence[Case]) -> list[list[Case]]:
    """List each group of two or more cases that give the model the same input."""
    prompt_counts = Counter(case.prompt for case in cases)
    suspects = [case for case in cases if prompt_counts[case.prompt] > 1]
    # The tools may be far longer than the rest of a case, so those that cases share are written out once.
    distinct_tools = {id(case.tools): case.tools for case in suspects}
    tools_as_text = {key: json.dumps(tools) for key, tools in distinct_tools.items()}
    by_input = defaultdict(list)
    for case in suspects:
        without_tools = case.model_copy(update={"tools": ()})
        by_input[without_tools.input_digest, tools_as_text[id(case.tools)]].append(case)
    return [copies for copies in by_input.values() if len(copies) > 1]

"""Make a suite of a user's file of cases. Every mistake is named, with its row, before anything runs."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from langchain_core.tools import BaseTool

from toolcall_lab.backends.protocols.exchange import MAX_RECORD_BYTES, is_record
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.table_tools import DomainSuite
from toolcall_lab.cases.user_files import lists, tables
from toolcall_lab.cases.user_files.chats import turns_to_test
from toolcall_lab.cases.user_files.columns import Row, check_unknown_columns
from toolcall_lab.cases.user_files.row_reader import RowReader
from toolcall_lab.cases.user_files.workbooks import workbook_grid
from toolcall_lab.errors import LabError
from toolcall_lab.files import read_bytes, read_text
from toolcall_lab.records import Case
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
    _check_number(len(rows), path)
    check_unknown_columns(rows)

    reader = RowReader(tuple(schema_of(tool) for tool in tools), is_log=any(row.is_log for row in rows))
    for number, row in enumerate(rows, 1):
        reader.read(row, number)
    chosen_turns = turns_to_test(reader.logged_lines, MAX_CASES)
    _check_number(len(reader.cases) + len(chosen_turns), path)
    for chosen in chosen_turns:
        reader.add_turn(chosen)

    if not reader.cases:
        no_tools = f"The cases in {path} are offered no tools. Give them with --tools, or lab.suite(FILE, TOOLS)."
        raise LabError(reader.problems[0] if reader.problems else no_tools)
    _check_calls_are_stated(rows, path)
    reader.warn_of_omissions()
    all_tools = reader.logged_tools.unchanging() | {tool.name: tool for tool in tools}
    return DomainSuite(_with_copies_as_families(list(reader.cases.values())), all_tools.values(), path.name)


def _check_number(cases: int, path: Path) -> None:
    if cases > MAX_CASES:
        raise LabError(f"{path} has more than the limit of {MAX_CASES:,} cases.")


def _read_rows(path: Path, encoding: str) -> Iterator[Row]:
    suffix = path.suffix.lower()
    if is_record(path):
        return lists.json_lines_rows(read_text(path, MAX_RECORD_BYTES), path)
    if suffix == ".xlsx":
        return tables.rows_under_header(workbook_grid(read_bytes(path, MAX_BYTES), path), path)
    if suffix not in (*_TABLE_SUFFIXES, *_LIST_READERS):
        raise LabError(f"Cannot read cases from {path}. Save it as .csv, .tsv, .xlsx, .jsonl or .yaml.")
    text = read_text(path, MAX_BYTES, encoding, _ENCODING_ADVICE)
    if suffix in _TABLE_SUFFIXES:
        return tables.rows_under_header(tables.delimited_grid(text, path), path)
    return _LIST_READERS[suffix](text, path)


def _check_calls_are_stated(rows: Sequence[Row], path: Path) -> None:
    """Refuse a file whose prompts say nothing about calls, since every call would then count as unwanted."""
    if all({"expect_tool", "expect_calls", "messages"}.isdisjoint(row.names) for row in rows):
        raise LabError(
            f"{path} does not say which prompts need a call. Add `expect_tool`: "
            f"the name of a tool, {ANY_TOOL} for any tool, or an empty value for no call."
        )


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

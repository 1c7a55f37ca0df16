"""Write a suite as a CSV file that a person can correct, with its tools beside it."""

import csv
import io
import json
import warnings
from pathlib import Path
from typing import Any

from toolcall_lab import output_files
from toolcall_lab.analysis.escaping import escape_formula
from toolcall_lab.cases.suite import TAG_PREFIX, Suite
from toolcall_lab.cases.user_files.cases import MAX_BYTES
from toolcall_lab.cases.user_files.columns import COLUMNS
from toolcall_lab.cases.user_files.tables import BEFORE_A_FORMULA
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json
from toolcall_lab.tools.declared import DeclaredTool

# These are written even if they are empty, for the person to fill in.
_FIRST_COLUMNS = ["id", "prompt", "expect_tool", "expect_args", "expect_text", "forbid_tools", "must_pass"]
_LONGEST_IN_EXCEL = 32_767  # characters of one cell


def save_cases(suite: Suite, path: str | Path) -> list[Path]:
    """Write the cases to this CSV file and their tools to NAME.tools.json, and return the two paths.

    `lab.suite(*paths)` reads them back. A file that has been edited since is never replaced.
    """
    cases_path = Path(path).expanduser()
    if cases_path.suffix.lower() != ".csv":
        raise LabError(f"Cases are written as CSV, so give a name that ends in .csv, and not {cases_path.name}.")
    tools_path = cases_path.with_suffix(".tools.json")
    tools = _tools_by_name(suite)
    table = _as_csv([_row(case, list(tools)) for case in suite])
    if len(table) > MAX_BYTES:
        raise LabError(f"The file would be over the {MAX_BYTES:,} bytes that can be read back. Choose fewer cases.")
    tools_as_text = json.dumps(list(tools.values()), indent=2, ensure_ascii=False) + "\n"
    output_files.write(cases_path.parent, {cases_path.name: table, tools_path.name: tools_as_text})
    return [cases_path, tools_path]


def _tools_by_name(suite: Suite) -> dict[str, Json]:
    """Return each tool's last schema, with its canned result if it has one."""
    schemas: dict[str, Json] = {}
    changed = set()
    for case in suite:
        for name, schema in zip(case.tool_names, case.tools, strict=True):
            if schemas.get(name, schema) != schema:
                changed.add(name)
            schemas[name] = schema
    if changed:
        names = ", ".join(sorted(changed))
        warnings.warn(f"These tools differ between cases, and all get their last form: {names}.", stacklevel=3)
    for name, tool in suite.tools.items():
        if name in schemas and type(tool) is DeclaredTool and tool.result is not None:
            schemas[name] = schemas[name] | {"result": tool.result}
    return schemas


def _row(case: Case, all_tools: list[str]) -> dict[str, str]:
    fields = case.as_json(include=set(COLUMNS))
    if len(case.expect_calls) == 1:
        [call] = fields.pop("expect_calls")
        fields |= {"expect_tool": call["name"], "expect_args": call.get("arguments", "")}
    if _ends_by_itself(case):  # these limits would stand in the way of a correction
        fields.pop("max_steps", None)
        fields.pop("calls_only", None)
    if case.tool_names != all_tools:
        fields["offered_tools"] = case.tool_names
    fields |= {TAG_PREFIX + name: value for name, value in case.tags.items()}

    row = {name: _cell(value) for name, value in fields.items()}
    longest = max(map(len, row.values()))
    if longest > csv.field_size_limit():
        raise LabError(f"Case {case.id} has a cell of {longest:,} characters, which could not be read back.")
    if longest > _LONGEST_IN_EXCEL:
        warnings.warn("Some cells are too long for Excel, which would cut them. Use another editor.", stacklevel=4)
    return row


def _ends_by_itself(case: Case) -> bool:
    """Say whether a case of one step needs no limit: it expects no call, or one to a tool that gives no result."""
    if case.max_steps != 1:
        return False
    if not case.needs_call:
        return not case.calls_only
    first, *others = case.expect_calls
    return not others and case.canned_results.get(first.name, "") is None


def _cell(value: Any) -> str:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    text = str(value).replace("\r\n", "\n")
    if BEFORE_A_FORMULA.match(text):  # reading drops one apostrophe
        text = "'" + text
    return str(escape_formula(text))


def _as_csv(rows: list[dict[str, str]]) -> bytes:
    columns = list(dict.fromkeys([*_FIRST_COLUMNS, *(name for row in rows for name in row)]))
    columns.sort(key=lambda name: name == "history")  # the longest goes last
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")  # Excel takes a file without that mark for a local code page

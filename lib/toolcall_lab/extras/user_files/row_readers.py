"""The rows of a CSV, TSV, xlsx, JSON Lines or YAML file. Nothing is guessed to be a number or a date."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.errors import LabError
from toolcall_lab.files import parse_json, parse_json_with_lines, read_bytes, read_text

MAX_BYTES = 10_000_000
MAX_VALUES = 1_000_000  # cells of a workbook, or values of a YAML file once its aliases are spelt out
_OTHER_ENCODINGS = (
    ' (in Excel, "CSV UTF-8"), or give its --encoding: utf-16 for Excel\'s "Unicode Text", '
    'and for its plain "CSV" the code page, which is cp1252 in the West'
)
Row = tuple[str, list[tuple[str, Any]]]  # its place, and its cells under their headings
Grid = list[list[Any]]


def heading(text: Any) -> str:
    return "_".join(re.findall(r"[^\W_]+", str(text).casefold()))


def read_rows(path: Path, key: str, encoding: str) -> Iterator[Row]:
    """A table's header is its first row with the heading `key`. Anything above is a title."""
    text = partial(read_text, path, MAX_BYTES, encoding, _OTHER_ENCODINGS)
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return _under_header(_delimited(path, text(), key), key, str(path))
        case ".xlsx":
            return _under_header(_workbook(path, key), key, str(path))
        case ".jsonl" | ".ndjson":
            return _json_lines(path, text())
        case ".json":
            return _json_list(path, text())
        case ".yaml" | ".yml":
            return _yaml_entries(path, text())
    raise LabError(f"Cannot read cases from {path}. Save it as .csv, .tsv, .xlsx, .jsonl or .yaml.")


def _header_index(grid: Grid, key: str) -> int | None:
    return next((index for index, row in enumerate(grid) if key in map(heading, row)), None)


def _under_header(grid: Grid, key: str, source: str) -> Iterator[Row]:
    if (start := _header_index(grid, key)) is None:
        raise LabError(f"{source} has no header row with a `{key}` column.")
    names = list(map(heading, grid[start]))
    for number, row in enumerate(grid[start + 1 :], start + 2):
        place = f"{source}, row {number}"
        if any(str(cell).strip() for cell in row[len(names) :]):
            raise LabError(f"{place} has more cells than the header. Put quotes around text that holds the separator.")
        if any(str(cell).strip() for cell in row) and (len(names) == 1 or list(map(heading, row)) != names):
            yield place, [(name, cell) for name, cell in zip(names, row, strict=False) if name]


def _delimited(path: Path, text: str, key: str) -> Grid:
    def split(separator: str, text: str, strict: bool) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)

    def fit(separator: str) -> tuple[int, bool]:
        """The separator is the one that splits the header. With one column, it is one that splits no row."""
        opening = list(split(separator, text[:100_000], strict=False))
        start = _header_index(opening, key)
        return (0, False) if start is None else (len(opening[start]), max(map(len, opening[start:])) == 1)

    grid: Grid = []
    try:
        grid.extend(split(max("\t,;|", key=fit), text, strict=True))
    except csv.Error as error:
        raise LabError(f"{path}, row {len(grid) + 1}: {error}. Is a quotation mark unpaired?") from None
    return grid


def _workbook(path: Path, key: str) -> Grid:
    from openpyxl import load_workbook

    content = io.BytesIO(read_bytes(path, MAX_BYTES))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(content).infolist()) > 2 * MAX_BYTES:
            raise LabError(f"it unpacks to more than the limit of {2 * MAX_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            typed, computed = (load_workbook(content, data_only=choice) for choice in (False, True))
    except Exception as error:  # openpyxl's errors share no base class
        raise LabError(f"Cannot read {path} as an xlsx workbook: {error}.") from None
    grids = {}
    for sheet in (sheet for sheet in typed.worksheets if sheet.sheet_state == "visible"):
        if sheet.max_row * sheet.max_column > MAX_VALUES:
            raise LabError(f"{path}: sheet {sheet.title} spans more than the limit of {MAX_VALUES:,} cells.")
        grid = [[_cell(cell, computed[sheet.title][cell.coordinate]) for cell in row] for row in sheet.iter_rows()]
        for merged in sheet.merged_cells.ranges:  # a cell merged downwards speaks for each of its rows
            for row in grid[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
        if _header_index(grid, key) is not None:
            grids[sheet.title] = grid
    if len(grids) > 1:
        raise LabError(f"{path} has cases on several sheets ({', '.join(grids)}). Keep one.")
    return next(iter(grids.values()), [])


class Unclear(str):
    """A cell that a spreadsheet converted, so that what was typed is no longer known."""


def _cell(typed: Any, computed: Any) -> str:
    # Text that starts with "=" is saved by scripts as a formula with no result.
    value = typed.value if computed.value is None else computed.value
    is_text = isinstance(value, str) and not (computed.data_type == "e" and typed.data_type == "f")
    if value is None or is_text or (type(value) in (int, float) and typed.number_format in ("General", "0", "@")):
        return "" if value is None else str(value)
    return Unclear(value)


def _json_lines(path: Path, text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            entry = parse_json(line, place := f"{path}, line {number}")
            yield _entry(place, entry.items() if isinstance(entry, dict) else None)


def _json_list(path: Path, text: str) -> Iterator[Row]:
    entries, line_of = parse_json_with_lines(text, path)
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        place = f"{path}, line {line_of(entry)}, entry {number}"
        yield _entry(place, entry.items() if isinstance(entry, dict) else None)


def _entry(place: str, fields: Any) -> Row:
    if fields is None:
        raise LabError(f"{place} is not a set of named fields, such as prompt and expect_tool.")
    return place, [(heading(name), value) for name, value in fields]


def _yaml_entries(path: Path, text: str) -> Iterator[Row]:
    """YAML's own reading would turn `no` into false and `007` into 7, so this reads its nodes."""
    values = count()

    def pairs(node: yaml.MappingNode) -> list[tuple[str, yaml.Node]]:
        yaml.constructor.SafeConstructor().flatten_mapping(node)  # applies "<<"
        return [(str(name.value), value) for name, value in node.value]

    def plain(node: yaml.Node, as_text: bool = False) -> Any:
        if next(values) > MAX_VALUES:
            raise LabError(f"{path} holds more than the limit of {MAX_VALUES:,} values.")
        if isinstance(node, yaml.MappingNode):
            return {name: plain(value) for name, value in pairs(node)}
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, as_text) for item in node.value]
        if as_text or getattr(node, "style", None):
            return node.value
        is_literal = re.fullmatch(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", node.value.lower())
        return json.loads(node.value.lower()) if is_literal else None if node.value in ("~", "") else node.value

    try:
        root = yaml.compose(text, yaml.SafeLoader)
        root = dict(pairs(root)).get("cases") if isinstance(root, yaml.MappingNode) else root
        if not isinstance(root, yaml.SequenceNode):
            raise LabError(f"{path} must hold a list of cases, at the top or under `cases`.")
        for node in root.value:
            fields = None
            if isinstance(node, yaml.MappingNode):
                given = [
                    (name, cell) for name, cell in pairs(node) if name == "prompt" or not cell.tag.endswith("null")
                ]
                fields = [(name, plain(cell, as_text=True)) for name, cell in given]
            yield _entry(f"{path}, line {node.start_mark.line + 1}", fields)
    except (yaml.YAMLError, RecursionError) as error:
        raise LabError(f"{path} is not valid YAML: {error}") from None

"""The rows of a CSV, TSV, xlsx, JSON Lines or YAML file. Nothing is guessed to be a number or a date."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import dropwhile, zip_longest
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_bytes, read_text
from toolcall_lab.files.json_reader import parse_json, parse_json_with_lines
from toolcall_lab.files.yaml_reader import YamlReader

MAX_BYTES = 10_000_000
MAX_VALUES = 1_000_000  # cells of a workbook, or values of a YAML file once its aliases are spelt out
_OTHER_ENCODINGS = (
    ' (in Excel, "CSV UTF-8"), or give its --encoding: utf-16 for Excel\'s "Unicode Text", '
    'and for its plain "CSV" the code page, which is cp1252 in the West'
)
_QUOTES = 'To keep quotation marks, double them and quote the whole cell: """Hi"" she said". Or save as xlsx.'
Row = tuple[str, list[tuple[str, Any]]]  # its place, and its cells under their headings
Grid = list[list[Any]]


def heading(text: Any) -> str:
    return "_".join(re.findall(r"[^\W_]+", str(text).casefold()))


def read_rows(path: Path, is_known: Callable[[str], bool], encoding: str) -> Iterator[Row]:
    """A table's header is the row with the heading `prompt`. Anything above is a title."""
    text = partial(read_text, path, MAX_BYTES, encoding, _OTHER_ENCODINGS)
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return _under_header(_delimited(path, text(), is_known), is_known, path)
        case ".xlsx":
            return _under_header(_workbook(path), is_known, path)
        case ".jsonl" | ".ndjson":
            return _json_lines(path, text())
        case ".json":
            return _json_list(path, text())
        case ".yaml" | ".yml":
            return _yaml_entries(path, text())
    raise LabError(f"Cannot read cases from {path}. Save it as .csv, .tsv, .xlsx, .jsonl or .yaml.")


def _may_be_header(row: list[Any]) -> bool:
    return any(len(cell) < 100 and heading(cell) == "prompt" for cell in row)


def _under_header(grid: Grid, is_known: Callable[[str], bool], path: Path) -> Iterator[Row]:
    names, has_cases = list[str](), False
    for number, row in enumerate(grid, 1):
        place = f"{path}, row {number}"
        if _may_be_header(row):
            found = [heading(cell) or cell.strip() for cell in row]
            is_full, had_one = sum(map(is_known, found)) > 1, sum(map(is_known, names)) < 2
            if not names or (had_one and is_full and not has_cases):  # the row before was a title
                names = found
                continue
            if found == names and len(names) > 1:
                continue
            if is_full or (had_one and not has_cases):
                raise LabError(f"{place} looks like a second header. Keep one, and remove any title named Prompt.")
        if not names or "".join(row).strip() in ("", "```"):  # a table copied from a chat ends in a fence
            continue
        if any(cell.strip() for cell in row[len(names) :]):
            raise LabError(f"{place} has more cells than the header. Put quotes around text that holds the separator.")
        for column, (name, cell) in enumerate(zip(names, row, strict=False), 1):
            if cell.strip() and not name and not (column == 1 and cell.isdigit()):  # row numbers, as pandas writes
                raise LabError(f"{place} has {cell[:40]!r} in column {column}, whose heading is blank. Give it one.")
        has_cases = True
        yield place, [(name, cell) for name, cell in zip_longest(names, row, fillvalue="") if name]
    if not names:
        raise LabError(f"{path} has no header row with a `prompt` column.")


def _delimited(path: Path, text: str, is_known: Callable[[str], bool]) -> Grid:
    def split(separator: str, text: str, strict: bool) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)

    def fit(separator: str) -> tuple[int, int, bool]:
        """The separator is the one that splits the header. With one column, it is one that splits no row."""
        rows = list(
            dropwhile(lambda row: not _may_be_header(row), filter(any, split(separator, text[:100_000], False)))
        )
        known = max((sum(map(is_known, map(heading, row))) for row in filter(_may_be_header, rows)), default=0)
        width = max(map(len, filter(_may_be_header, rows[:2])), default=0)  # the first may be a title
        return known, width, all(len(row) == 1 for row in rows)

    grid: Grid = []
    try:
        grid.extend(split(separator := max("\t,;|", key=fit), text, strict=True))
    except csv.Error as error:
        raise LabError(f"{path}, row {len(grid) + 1}: {error}. Is a quotation mark unpaired? {_QUOTES}") from None
    is_tsv = path.suffix.lower() == ".tsv"
    if separator == "\t" and (is_tsv or "\t" in text) and not re.search(r'(?im)(^|\t)"prompt"', text):
        # Some programs quote a cell that needs it, and others never do. Excel's .txt has quotes for commas too.
        for cell in re.finditer(r'(?m)(?:^|(?<=\t)) *"((?:[^"]|"")++)"', text):
            if "\t" in cell[1] or not re.search('["\n]' if is_tsv else '["\n,;]', cell[1]):
                line = text.count("\n", 0, cell.start()) + 1
                raise LabError(f"{path}, line {line}: the quotes around {cell[1][:40]!r} may be text or not. {_QUOTES}")
    return grid


def _workbook(path: Path) -> Grid:
    from openpyxl import load_workbook

    saved, content = io.BytesIO(read_bytes(path, MAX_BYTES)), io.BytesIO()
    try:
        with zipfile.ZipFile(saved) as archive, zipfile.ZipFile(content, "w") as copy:
            if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
                raise LabError(f"it unpacks to more than the limit of {2 * MAX_BYTES:,} bytes")
            for name in archive.namelist():  # openpyxl undoes this one escape, after which the rest are ambiguous
                copy.writestr(name, archive.read(name).replace(b"_x005F_", b"_x005f_"))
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
        if any(map(_may_be_header, grid)):
            grids[sheet.title] = grid
    if len(grids) > 1:
        raise LabError(f"{path} has cases on several sheets ({', '.join(grids)}). Keep one.")
    return next(iter(grids.values()), [])


class Unclear(str):
    """A cell that a spreadsheet converted, so that what was typed is no longer known."""


def _cell(typed: Any, computed: Any) -> str:
    from openpyxl.utils.escape import unescape  # of _x000D_ and the like

    # Text that starts with "=" is saved by scripts as a formula with no result.
    value = typed.value if computed.value is None else computed.value
    is_text = isinstance(value, str) and not (computed.data_type == "e" and typed.data_type == "f")
    if value is None or is_text or (type(value) in (int, float) and typed.number_format in ("General", "0", "@")):
        text = unescape("" if value is None else str(value)).encode(
            "utf-16", "surrogatepass"
        )  # joins an emoji's halves
        return re.sub(r"\r\n?", "\n", text.decode("utf-16", "replace"))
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

    def pairs(node: yaml.MappingNode) -> dict[str, yaml.Node]:
        yaml.constructor.SafeConstructor().flatten_mapping(node)  # applies "<<", and puts the node's own keys last
        if not all(isinstance(name, yaml.ScalarNode) for name, _ in node.value):
            raise LabError(f"{path}, line {node.start_mark.line + 1}: put quotes around text that opens with a brace.")
        return {name.value: value for name, value in node.value}

    def plain(node: yaml.Node, as_text: bool = False) -> Any:
        if isinstance(node, yaml.MappingNode):
            return {name: plain(value) for name, value in pairs(node).items()}
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, as_text) for item in node.value]
        if as_text or getattr(node, "style", None):
            return node.value
        is_literal = re.fullmatch(r"true|false|null|-?(0|[1-9]\d{,99})(\.\d+)?(e[-+]?\d+)?", node.value.lower(), re.A)
        return json.loads(node.value.lower()) if is_literal else None if node.value in ("~", "") else node.value

    def field(name: str, node: yaml.Node) -> Any:
        if node.tag.endswith("null") and name != "prompt":  # a prompt may be the word "null"
            return None
        return plain(node, as_text=True)

    try:
        root = YamlReader(text, path, MAX_VALUES).get_single_node()
        root = pairs(root).get("cases") if isinstance(root, yaml.MappingNode) else root
        if not isinstance(root, yaml.SequenceNode):
            raise LabError(f"{path} must hold a list of cases, at the top or under `cases`.")
        for node in root.value:
            fields = None
            if isinstance(node, yaml.MappingNode):
                fields = [(name, field(name, cell)) for name, cell in pairs(node).items()]
            yield _entry(f"{path}, line {node.start_mark.line + 1}", fields)
    except (yaml.YAMLError, RecursionError) as error:
        raise LabError(f"{path} is not valid YAML: {error}") from None

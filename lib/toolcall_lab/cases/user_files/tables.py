"""Read the rows of a table of cases. Every cell is text: nothing is guessed to be a number or a date.

A grid is a table's cells as they stand, title and blank rows included. It comes from CSV or TSV here, and from
xlsx in workbooks.py.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile, zip_longest
from pathlib import Path

from toolcall_lab.cases.user_files.columns import COLUMNS, Row, column_name
from toolcall_lab.errors import LabError

Grid = list[list[str]]

_SEPARATORS = "\t,;|"
_SAMPLE_SIZE = 100_000  # characters from which the separator is chosen
_LONGEST_HEADING = 99
_CODE_FENCE = "```"  # a table that was copied from a chat ends in one
# This apostrophe keeps a spreadsheet from running the text, and is no part of it.
BEFORE_A_FORMULA = re.compile(r"^'(?='*\s*[=+\-@])")
_QUOTED_HEADER = re.compile(r'(^|\t)"prompt"', re.IGNORECASE | re.MULTILINE)
_QUOTED_CELL = re.compile(r'(?:^|(?<=\t)) *"(?P<content>(?:[^"]|"")++)"', re.MULTILINE)  # after a tab: "Hi, ""you"""
_QUOTES_ADVICE = 'To keep quotation marks, double them and quote the whole cell: """Hi"" she said". Or save as xlsx.'


def rows_under_header(grid: Grid, path: Path) -> Iterator[Row]:
    """Yield the rows below the header, which is the row with the heading `prompt`. Anything above it is a title."""
    header: list[str] = []
    has_cases = False
    for number, cells in enumerate(grid, 1):
        place = f"{path}, row {number}"
        if may_be_header(cells):
            names = [column_name(cell) or cell.strip() for cell in cells]
            is_surely_header = _count_known(names) > 1
            last_may_be_title = _count_known(header) < 2 and not has_cases  # a title, too, may say "Prompt"
            if not header or (is_surely_header and last_may_be_title):
                header = names
                continue
            if names == header and len(header) > 1:  # it is repeated where two tables were joined
                continue
            if is_surely_header or last_may_be_title:
                raise LabError(f"{place} looks like a second header. Keep one, and remove any title named Prompt.")
        if header and "".join(cells).strip() not in ("", _CODE_FENCE):
            has_cases = True
            yield _row(place, header, cells)
    if not header:
        raise LabError(f"{path} has no header row with a `prompt` column.")


def may_be_header(cells: list[str]) -> bool:
    """Say whether one of the row's cells is the heading `prompt`."""
    return any(len(cell) <= _LONGEST_HEADING and column_name(cell) == "prompt" for cell in cells)


def _count_known(headings: list[str]) -> int:
    return len([heading for heading in headings if column_name(heading) in COLUMNS])


def _row(place: str, header: list[str], cells: list[str]) -> Row:
    """Put the cells under their headings. A value that has no heading is refused, since it would be lost."""
    if any(cell.strip() for cell in cells[len(header) :]):
        raise LabError(f"{place} has more cells than the header. Put quotes around text that holds the separator.")
    named = []
    for column, (name, cell) in enumerate(zip_longest(header, cells, fillvalue=""), 1):
        is_row_number = column == 1 and cell.isdigit()  # as pandas writes them
        if name:
            named.append((name, cell))
        elif cell.strip() and not is_row_number:
            raise LabError(f"{place} has {cell[:40]!r} in column {column}, whose heading is blank. Give it one.")
    return Row(place, named)


def delimited_grid(text: str, path: Path) -> Grid:
    """Split the text of a CSV or TSV file, at whichever separator suits its header."""
    separator = max(_SEPARATORS, key=lambda candidate: _rank_separator(candidate, text[:_SAMPLE_SIZE]))
    grid: Grid = []
    try:
        grid.extend(_split(text, separator, strict=True))
    except csv.Error as error:
        place = f"{path}, row {len(grid) + 1}"
        raise LabError(f"{place}: {error}. Is a quotation mark unpaired? {_QUOTES_ADVICE}") from None
    if separator == "\t":
        _refuse_doubtful_quotes(text, path)
    return [[BEFORE_A_FORMULA.sub("", cell) for cell in cells] for cells in grid]


def _split(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _rank_separator(separator: str, sample: str) -> tuple[int, int, bool]:
    """Rank a separator by how well it splits the header. For a single column, the best is one that splits no row."""
    filled_rows = [row for row in _split(sample, separator, strict=False) if any(row)]
    rows = list(dropwhile(lambda row: not may_be_header(row), filled_rows))
    known_columns = max((_count_known(row) for row in rows if may_be_header(row)), default=0)
    header_width = max((len(row) for row in rows[:2] if may_be_header(row)), default=0)  # the first may be a title
    splits_no_row = all(len(row) == 1 for row in rows)
    return known_columns, header_width, splits_no_row


def _refuse_doubtful_quotes(text: str, path: Path) -> None:
    """Refuse quotes in a tab-separated file that may be part of the text.

    Some programs quote a cell that needs it, and others never do. So quotes around a cell that needs none are doubtful.
    """
    is_tsv = path.suffix.lower() == ".tsv"
    is_tab_separated = is_tsv or "\t" in text
    if not is_tab_separated or _QUOTED_HEADER.search(text):  # a program that quotes headings quotes everything
        return
    reasons_to_quote = set('"\n' if is_tsv else '"\n,;')  # Excel's .txt has quotes for commas too
    for cell in _QUOTED_CELL.finditer(text):
        content = cell["content"]
        if "\t" in content or reasons_to_quote.isdisjoint(content):
            line = text.count("\n", 0, cell.start()) + 1
            problem = f"the quotes around {content[:40]!r} may be text or not"
            raise LabError(f"{path}, line {line}: {problem}. {_QUOTES_ADVICE}")

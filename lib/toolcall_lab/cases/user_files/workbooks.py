"""Read the sheet of an xlsx workbook that holds the cases, as a grid of text.

pandas' `read_excel` would lose too much: it reads a cell that shows 007 as 7 and one that shows 50% as 0.5, and
leaves blank both a merged cell and a prompt that starts with "=".
"""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from toolcall_lab.cases.user_files.columns import ConvertedCell
from toolcall_lab.cases.user_files.tables import Grid, may_be_header
from toolcall_lab.errors import LabError

MAX_UNPACKED_BYTES = 20_000_000
MAX_CELLS = 1_000_000
_PLAIN_NUMBER_FORMATS = ("General", "0", "@")  # under these, a number looks as it was typed
_FORMULA = "f"  # openpyxl's codes for the type of a cell
_ERROR = "e"


def workbook_grid(content: bytes, path: Path) -> Grid:
    """Give the cells of the one visible sheet that has a header, or none if no sheet has."""
    from openpyxl import load_workbook  # slow to import, and seldom needed

    try:
        archive = _with_escapes_kept(content)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            as_typed = load_workbook(archive)
            as_computed = load_workbook(archive, data_only=True)
    except Exception as error:  # openpyxl's errors share no base class
        raise LabError(f"Cannot read {path} as an xlsx workbook: {error}.") from None

    grids = {}
    for sheet in as_typed.worksheets:
        if sheet.sheet_state != "visible":
            continue
        if sheet.max_row * sheet.max_column > MAX_CELLS:
            raise LabError(f"{path}: sheet {sheet.title} spans more than the limit of {MAX_CELLS:,} cells.")
        grid = _sheet_grid(sheet, as_computed[sheet.title])
        if any(may_be_header(row) for row in grid):
            grids[sheet.title] = grid
    if len(grids) > 1:
        raise LabError(f"{path} has cases on several sheets ({', '.join(grids)}). Keep one.")
    return next(iter(grids.values()), [])


def _with_escapes_kept(content: bytes) -> io.BytesIO:
    """Copy the workbook's zip archive, with the escape _x005F_ (an underscore) respelt so that openpyxl leaves it.

    openpyxl undoes that one escape and no other. After that, a typed "_x000D_" would look like an escaped line break.
    """
    respelt = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(respelt, "w") as copy:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LabError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
        for name in archive.namelist():
            copy.writestr(name, archive.read(name).replace(b"_x005F_", b"_x005f_"))
    return respelt


def _sheet_grid(typed_sheet: Any, computed_sheet: Any) -> Grid:
    grid = []
    for row in typed_sheet.iter_rows():
        grid.append([_cell_text(cell, computed_sheet[cell.coordinate]) for cell in row])
    for merged in typed_sheet.merged_cells.ranges:  # a cell merged downwards speaks for each of its rows
        column = merged.min_col - 1
        top_row, *lower_rows = grid[merged.min_row - 1 : merged.max_row]
        for row in lower_rows:
            row[column] = top_row[column]
    return grid


def _cell_text(typed: Any, computed: Any) -> str:
    """Give a cell's text, or a formula's result. A date, a formatted number or a failed formula is marked."""
    value = computed.value
    if value is None:  # scripts save text that starts with "=" as a formula with no result
        value = typed.value
    if value is None:
        return ""
    is_failed_formula = typed.data_type == _FORMULA and computed.data_type == _ERROR
    if isinstance(value, str) and not is_failed_formula:
        return _unescaped(value)
    if type(value) in (int, float) and typed.number_format in _PLAIN_NUMBER_FORMATS:
        return str(value)
    return ConvertedCell(value)


def _unescaped(text: str) -> str:
    """Undo escapes such as _x000D_, and give every line break as a newline."""
    from openpyxl.utils.escape import unescape

    # An emoji is escaped as two halves, which a round trip through UTF-16 joins.
    text = unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return re.sub(r"\r\n?", "\n", text)

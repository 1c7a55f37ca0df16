"""Turn tables into text, and write tables and figures for a write-up."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from toolcall_lab import output_files
from toolcall_lab.analysis.escaping import escape_formula, escape_latex, escape_markdown, printable
from toolcall_lab.errors import LabError

_SUFFIXES = ("md", "csv", "tex", "png", "svg")


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as text, with each estimate and its interval in one cell: 0.62 [0.45, 0.77]."""
    text = table.astype(object).map(_cell).rename(columns=_heading)
    if "p_value" in table:
        text["p_value"] = table["p_value"].map(_p_value)
    for name in {"tokens", "reply_tokens"} & set(table.columns):
        text[name] = table[name].map(_count)
    for name in table.columns:
        low, high = interval_columns(name)
        if low in table and high in table:
            together = text[name] + " [" + text[low] + ", " + text[high] + "]"
            text[name] = together.where(table[name].notna(), "")
            text = text.drop(columns=[low, high])
    return text


def interval_columns(name: str) -> tuple[str, str]:
    """Name the columns that hold the two ends of an estimate's interval."""
    if name == "difference":
        return "low", "high"
    return f"{name}_low", f"{name}_high"


def _heading(name: Any) -> Any:
    return printable(name) if isinstance(name, str) else name


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:z.2f}"
    return printable(str(value))


def _count(count: float) -> str:
    if pd.isna(count):
        return ""
    return f"{count:.0f}"


def _p_value(p_value: float) -> str:
    if pd.isna(p_value):
        return ""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _lines(table: pd.DataFrame, escape: Callable[[str], str], separator: str) -> list[str]:
    """Return a line for the headings and one for each row."""
    text = readable(table)
    rows = [text.columns, *text.to_numpy()]
    return [separator.join(escape(str(cell)) for cell in row) for row in rows]


def markdown_table(table: pd.DataFrame, escape: Callable[[str], str] = escape_markdown) -> str:
    """Return the readable form of the table in Markdown."""
    head, *body = _lines(table, escape, " | ")
    rule = " | ".join("---" for _ in readable(table).columns)
    return "".join(f"| {line} |\n" for line in [head, rule, *body])


def _latex_table(table: pd.DataFrame) -> str:
    head, *body = [line + r" \\" for line in _lines(table, escape_latex, " & ")]
    alignment = "l" * len(readable(table).columns)
    lines = [r"\begin{tabular}{" + alignment + "}", r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _csv_table(table: pd.DataFrame) -> str:
    cells = table.round(4).astype(object).map(escape_formula)
    return cells.rename(columns=escape_formula).to_csv(index=False, lineterminator="\n")


def check_saving(names: Iterable[str], folder: str | Path) -> None:
    """Raise before a long run if a table and a figure could not be saved under each of these names."""
    output_files.check(Path(folder).expanduser(), [f"{name}.{suffix}" for name in names for suffix in _SUFFIXES])


def save(
    result: Figure | pd.DataFrame, name: str, folder: str | Path = "figures", *, shown: Sequence[str] = ()
) -> list[Path]:
    """Write a figure as PNG and SVG, or a table as Markdown, CSV and LaTeX, and return the paths.

    `shown` chooses the columns of Markdown and LaTeX. The CSV has them all.
    A file that the kit did not write, or that has been edited since, is never replaced.
    """
    by_suffix: Mapping[str, output_files.Content]
    if isinstance(result, Figure):
        by_suffix = {"png": _as_png(result), "svg": as_svg(result, name)}
    elif isinstance(result, pd.DataFrame):
        by_suffix = _table_formats(result, name, shown)
    else:
        raise LabError(f"Only a figure or a DataFrame can be saved, not a {type(result).__name__}.")
    folder = Path(folder).expanduser()
    files = {folder / f"{name}.{suffix}": content for suffix, content in by_suffix.items()}
    paths = list(files)
    output_files.write(paths[0].parent, {path.name: content for path, content in files.items()})
    return paths


def _as_png(figure: Figure) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=150)
    return png.getvalue()


def as_svg(figure: Figure, name: str) -> bytes:
    """Return the figure as the content of an SVG file."""
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": name}):  # with no date either, redrawing changes no byte
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _table_formats(table: pd.DataFrame, name: str, shown: Sequence[str]) -> dict[str, str]:
    index_has_labels = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    if index_has_labels:
        table = table.reset_index()
    for column in shown:
        if column not in table:
            raise LabError(f"The table {name} has no column {column!r} to show.")
    narrow = table[list(shown)] if shown else table
    return {"md": markdown_table(narrow), "csv": _csv_table(table), "tex": _latex_table(narrow)}

"""Write figures and tables for a write-up. Text from users and models stays text in every format."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from toolcall_lab import output_files
from toolcall_lab.errors import LabError

_SUFFIXES = ("md", "csv", "tex", "png", "svg")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row it would be read as an argument of the line break before
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
}

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With each control character but tab and newline, and each lone surrogate, spelt out as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """As text, with each estimate and its interval in one cell: 0.62 [0.45, 0.77]."""
    text = (
        table.astype(object).map(_cell).rename(columns=lambda name: printable(name) if isinstance(name, str) else name)
    )
    if "p_value" in table:
        text["p_value"] = ["" if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in table["p_value"]]
    for name in table.columns:
        ends = ["low", "high"] if name == "difference" else [f"{name}_low", f"{name}_high"]
        if set(ends) <= set(table.columns):
            together = text[name] + " [" + text[ends[0]] + ", " + text[ends[1]] + "]"
            text = text.assign(**{name: together.where(table[name].notna(), "")}).drop(columns=ends)
    return text


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return f"{value:z.2f}" if isinstance(value, float) else printable(str(value))


def escape_markdown(text: str) -> str:
    escaped = re.sub(
        r"[\\`*|~$#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", printable(text.replace("\r\n", "\n"))
    )
    return " ".join(escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").split())


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{printable(code.rstrip())}\n{fence}\n"


def _rows(table: pd.DataFrame) -> list[list[str]]:
    text = readable(table)
    return [list(map(str, text.columns)), *text.to_numpy().tolist()]


def markdown_table(table: pd.DataFrame, escape: Callable[[str], str] = escape_markdown) -> str:
    rows = _rows(table)
    lines = [f"| {' | '.join(map(escape, row))} |" for row in rows]
    return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]]) + "\n"


def _latex(rows: list[list[str]]) -> str:
    lines = [" & ".join(" ".join(cell.split()).translate(str.maketrans(_LATEX)) for cell in row) for row in rows]
    head, *body = (f"{line} \\\\" for line in lines)
    opening = f"\\begin{{tabular}}{{{'l' * len(rows[0])}}}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]) + "\n"


def _csv(table: pd.DataFrame) -> str:
    def inert(value: Any) -> Any:  # a spreadsheet would run it as a formula
        if not isinstance(value, str):
            return value
        return "'" * value.lstrip().startswith(tuple("=+-@")) + printable(value)

    cells = table.round(4).astype(object).map(inert).rename(columns=inert)
    return cells.to_csv(index=False, lineterminator="\n")


def check_saving(names: Iterable[str], folder: str | Path) -> None:
    """Raise before a long run if a table and a figure could not be saved under each of these names."""
    output_files.check(Path(folder).expanduser(), [f"{name}.{suffix}" for name in names for suffix in _SUFFIXES])


def save(
    result: Figure | pd.DataFrame, name: str, folder: str | Path = "figures", *, shown: Sequence[str] = ()
) -> list[Path]:
    """A figure as PNG and SVG, or a table as Markdown, CSV and LaTeX. Returns the paths.

    `shown` chooses the columns of Markdown and LaTeX. The CSV has them all.
    A file that the kit did not write, or that has been edited since, is never replaced.
    """
    contents: Mapping[str, output_files.Content]
    if isinstance(result, Figure):
        contents = _figure_formats(result, name)
    elif isinstance(result, pd.DataFrame):
        contents = _table_formats(result, name, shown)
    else:
        raise LabError(f"Only a figure or a DataFrame can be saved, not a {type(result).__name__}.")
    files = {Path(folder).expanduser() / f"{name}.{suffix}": content for suffix, content in contents.items()}
    paths = list(files)
    output_files.write(paths[0].parent, {path.name: content for path, content in files.items()})
    return paths


def _figure_formats(figure: Figure, name: str) -> dict[str, bytes]:
    png, svg = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=150)
    with matplotlib.rc_context({"svg.hashsalt": name}):  # with no date either, redrawing changes no byte
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return {"png": png.getvalue(), "svg": svg.getvalue()}


def _table_formats(result: pd.DataFrame, name: str, shown: Sequence[str]) -> dict[str, str]:
    is_labelled = any(result.index.names) or not pd.api.types.is_integer_dtype(result.index)
    table = result.reset_index() if is_labelled else result
    if absent := [column for column in shown if column not in table]:
        raise LabError(f"The table {name} has no column {absent[0]!r} to show.")
    narrow = table[list(shown)] if shown else table
    return {"md": markdown_table(narrow), "csv": _csv(table), "tex": _latex(_rows(narrow))}

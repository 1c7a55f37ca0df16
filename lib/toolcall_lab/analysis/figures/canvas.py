"""What all figures share: their width, palette and titles, and how an estimate is drawn with its interval."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from toolcall_lab.analysis.escaping import printable
from toolcall_lab.analysis.export import interval_columns

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SHAPES = "os^DvPX"
DASHES = ["-", "--", ":"]
GREY = "#666666"
WIDTH = 7  # inches: a column of text, so that type is read at its own size
LEGEND_BESIDE: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}


class Plot(Figure):
    """A figure that shows itself in a notebook without pyplot's global state."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def new_figure(height: float, columns: int = 1, row_heights: Sequence[float] = (1,)) -> tuple[Plot, list[Axes]]:
    """Return a figure of that many inches with a grid of empty plots, and those plots row by row."""
    figure = Plot(figsize=(WIDTH, height), layout="constrained")
    figure.subplots(len(row_heights), columns, sharex="col", sharey="row", height_ratios=row_heights)
    for axis in figure.axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(color="#E8E8E8")
        axis.set_axisbelow(True)
        axis.tick_params(labelsize=9, labelbottom=True)
    return figure, figure.axes


def stacked_plots(heights: list[float], *, margins: float, per_plot: float, per_line: float) -> tuple[Plot, list[Axes]]:
    """Return a figure with one plot above another. `heights` are in lines, and the rest in inches."""
    inches = margins + per_plot * len(heights) + per_line * sum(heights)
    return new_figure(inches, row_heights=heights)


def with_title(figure: Plot, title: str) -> Plot:
    """Put the title above a drawn figure, and make all of its text literal.

    The title's first line is the finding, in bold. Any others say what it rests on.
    """
    finding, _, basis = title.partition("\n")
    height = figure.get_figheight()
    used = 0.08  # inches from the top
    for words, width, size, weight in [(finding, 72, 11, "bold"), (basis, 98, 9, "normal")]:
        lines = textwrap.wrap(printable(words), width)
        figure.text(0.01, 1 - used / height, "\n".join(lines), va="top", fontsize=size, fontweight=weight)
        used += len(lines) * size * 1.3 / 72
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - (used + 0.05) / height))
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))
        text.set_parse_math(False)  # a dollar sign in a label is not a formula
    return figure


def series_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a plot's first series, second series, and so on."""
    index %= len(COLOURS)
    return {"color": COLOURS[index], "marker": SHAPES[index]}


def line_style(index: int) -> dict[str, Any]:
    """Return the same with a pattern of dashes, for lines that may lie on top of each other."""
    return series_style(index) | {"linestyle": DASHES[index % len(DASHES)]}


def error_bars(rows: pd.DataFrame | pd.Series, name: str) -> np.ndarray:
    """Return how far the interval of the column `name` reaches below and above it, for one row or several."""
    low, high = interval_columns(name)
    reach = [rows[name] - rows[low], rows[high] - rows[name]]
    return np.array(reach, dtype=float).reshape(2, -1).clip(min=0)


def draw_estimate(axis: Axes, place: int, row: pd.Series, name: str, **style: Any) -> None:
    """Draw one row's value of the column `name` as a dot with its interval, `place` lines from the top."""
    if pd.isna(row[name]):
        write_in_row(axis, place, 0.5, "no data", ha="center", color=GREY)
        return
    style = {**series_style(0), "linestyle": "none", "capsize": 3, **style}
    axis.errorbar(row[name], place, xerr=error_bars(row, name), **style)


def write_in_row(axis: Axes, place: int, across: float, text: str, **style: Any) -> None:
    """Write on a line of a plot. `across` is 0 at the plot's left edge and 1 at its right edge."""
    axis.text(across, place, text, transform=axis.get_yaxis_transform(), va="center", **style)


def name_rows(axis: Axes, names: Sequence[str]) -> None:
    """Name a plot's lines, from the top down."""
    axis.set_yticks(range(len(names)), [textwrap.fill(printable(name), 36) for name in names])
    axis.set_ylim(len(names) - 0.4, -0.6)


def legend_below(figure: Plot) -> None:
    """Add one legend for all the plots, with each label once."""
    handles = {}
    for axis in figure.axes:
        for handle, label in zip(*axis.get_legend_handles_labels(), strict=True):
            handles[label] = handle
    columns = min(5, len(handles))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=columns, frameon=False, fontsize=9)

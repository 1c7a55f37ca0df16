"""What all figures share: a column's width, the palette, titles and estimates with their intervals."""

import io
import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from toolcall_lab.analysis.export import printable

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SHAPES = "os^DvPX"
GREY = "#666666"
WIDTH = 7  # inches: a column of text, so that type is read at its own size


class Plot(Figure):
    """A figure that shows itself in a notebook without pyplot's global state."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def start(height: float, columns: int = 1, rows: Sequence[float] = (1,)) -> tuple[Plot, list[Axes]]:
    figure = Plot(figsize=(WIDTH, height), layout="constrained")
    grid = figure.subplots(len(rows), columns, sharex="col", sharey="row", squeeze=False, height_ratios=rows)
    for axis in grid.flat:
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(color="#E8E8E8")
        axis.set_axisbelow(True)
        axis.tick_params(labelsize=9, labelbottom=True)
    return figure, list(grid.flat)


def finish(figure: Plot, title: str) -> Plot:
    """A title's first line is the finding. Any others say what it rests on."""
    finding, _, basis = title.partition("\n")
    top, height = 0.08, figure.get_figheight()  # in inches
    for words, width, size, weight in [(finding, 72, 11, "bold"), (basis, 98, 9, "normal")]:
        lines = textwrap.wrap(printable(words), width)
        figure.text(0.01, 1 - top / height, "\n".join(lines), va="top", fontsize=size, fontweight=weight)
        top += len(lines) * size * 1.3 / 72
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - (top + 0.05) / height))
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))
        text.set_parse_math(False)  # a dollar sign in a label is not a formula
    return figure


def name_rows(axis: Axes, labels: list[str]) -> None:
    axis.set_yticks(range(len(labels)), [textwrap.fill(printable(label), 36) for label in labels])
    axis.set_ylim(len(labels) - 0.4, -0.6)


def dot(axis: Axes, row: int, value: float, low: float, high: float, **style: object) -> None:
    look: dict = {"color": COLOURS[0], "marker": "o", "linestyle": "none", "capsize": 3, **style}
    if pd.isna(value):
        axis.text(0.5, row, "no data", transform=axis.get_yaxis_transform(), ha="center", va="center", color=GREY)
    else:
        axis.errorbar(value, row, xerr=[[max(0, value - low)], [max(0, high - value)]], **look)


def legend_below(figure: Plot) -> None:
    entries = {
        label: handle for axis in figure.axes for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=min(5, len(entries)), frameon=False, fontsize=9
    )

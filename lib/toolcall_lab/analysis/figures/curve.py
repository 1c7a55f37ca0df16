"""The figure of a rate at each level of a factor, such as the number of bits or of tools."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toolcall_lab.analysis import groups
from toolcall_lab.analysis.figures import canvas
from toolcall_lab.analysis.figures.effects import completed


def plot_curve(effects: pd.DataFrame, title: str = "Each level, with its baseline as a dotted line") -> Figure:
    """Draw a line through the rates at the levels of a factor, in a plot for each `panel` and baseline.

    The levels are each model's arms. In rows of `compare`, they are the values of `per` or `factor`, with a line for
    each setup, or else they are the setups. A bar is the interval of the difference from the dotted baseline.
    """
    effects = _with_levels_and_lines(completed(effects))
    levels = _levels_in_order(effects)
    lines = list(effects["line"].unique())
    panels = list(effects.groupby(["panel", "against"], sort=False))
    figure, axes = canvas.new_figure(1.2 + 2.2 * len(panels), row_heights=[1] * len(panels))
    for axis, ((heading, _), panel) in zip(axes, panels, strict=True):
        for line, points in panel.dropna(subset="difference").groupby("line", sort=False):
            index = lines.index(line)
            nudge = 0.07 * (index - (len(lines) - 1) / 2)  # so that the lines' bars do not hide each other
            points = _from_baseline(points)
            points = points.assign(place=points["level"].map(levels.index) + nudge).sort_values("place")
            size = points["n"].max()
            label = groups.join_names(line, f"n={size}")
            _draw_line(axis, points, label, canvas.series_style(index))
        axis.set(xticks=range(len(levels)), xticklabels=levels)
        top = max(axis.get_ylim()[1], 1.05 * panel["rate"].max(), 0.1)  # a flat line must not lie on the edge
        axis.set_ylim(min(0, panel["rate"].min()), top)
        axis.set_title(heading, loc="left", fontsize=9)
        axis.legend(fontsize=9, **canvas.LEGEND_BESIDE)
    return canvas.with_title(figure, title)


def _from_baseline(points: pd.DataFrame) -> pd.DataFrame:
    """Add a point for the baseline, if it is a level with a name."""
    first = points.head(1)
    if not first["against"].iloc[0]:
        return points
    start = first.assign(level=first["against"], rate=first["baseline_rate"], difference=0, low=0, high=0)
    return pd.concat([start, points])


def _draw_line(axis: Axes, points: pd.DataFrame, label: str, style: dict[str, Any]) -> None:
    bars = canvas.error_bars(points, "difference")
    axis.errorbar(points["place"], points["rate"], bars, capsize=3, label=label, **style)
    axis.plot(points["place"], points["baseline_rate"], color=style["color"], linestyle=":", linewidth=1, marker="_")


def _with_levels_and_lines(effects: pd.DataFrame) -> pd.DataFrame:
    """Add each row's `level` on the horizontal axis, and the name of the `line` that it lies on."""
    value_columns = groups.value_columns(effects)
    if "arm" in effects:
        return effects.assign(level=effects["arm"], line=groups.row_names(effects, "model"))
    if value_columns:
        last = value_columns[-1]
        levels = groups.row_names(effects[["model", last]], "model")
        return effects.assign(level=levels, line=groups.row_names(effects.drop(columns=last)))
    return effects.assign(level=effects["setup"], line=groups.row_names(effects, "model"))


def _levels_in_order(effects: pd.DataFrame) -> list[str]:
    """List every level, the baselines first. The line that has the most of them sets the order of the rest."""
    baselines = effects["against"][effects["against"] != ""]
    by_line = [list(levels) for _, levels in effects.groupby(["panel", "against", "line"])["level"]]
    return list(dict.fromkeys([*baselines, *max(by_line, key=len), *effects["level"]]))

"""Figures of differences from a baseline.

Each takes the rows of `compare`, or those of `Experiment.run().effects()`. The latter have more columns: the `model`,
the `arm` that was compared `against` a baseline, the `factor` that the arm changes, and a `panel` for each measure.
"""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from toolcall_lab.analysis import groups
from toolcall_lab.analysis.figures import canvas
from toolcall_lab.analysis.selection import require

_CLEAR = {"label": "a clear difference"}
_UNCLEAR: dict[str, dict[str, Any]] = {
    "equivalent": {"color": canvas.COLOURS[2], "marker": "s", "mfc": "white", "label": "equivalent, within ±0.1"},
    "inconclusive": {"color": canvas.GREY, "marker": "x", "label": "inconclusive"},
}
_WHITE_BACKGROUND = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def _completed(effects: pd.DataFrame) -> pd.DataFrame:
    """Return a copy in which each optional column is there, as text, and each row has a `name` to show."""
    require(effects, "difference", "compare or lab.Experiment.run().effects()")
    effects = effects.reset_index(drop=True)
    for column in ("model", "against", "factor", "panel"):
        effects[column] = effects[column].astype("string").fillna("") if column in effects else ""
    effects["name"] = groups.row_names(effects)
    has_several_baselines = effects.groupby(["model", "name"])["against"].transform("nunique") > 1
    effects.loc[has_several_baselines, "name"] += " against " + effects["against"]
    return effects


def plot_effects(effects: pd.DataFrame, title: str = "Difference from the baseline") -> Figure:
    """Plot each difference with its verdict. A `factor` column sets the colours, and a `panel` column stacks plots."""
    effects = _completed(effects)
    factors = list(effects["factor"].unique())
    panels = list(effects.groupby("panel", sort=False)) or [("", effects)]
    heights = [len(panel) + 0.2 for _, panel in panels]
    figure, axes = canvas.new_figure(1.6 + 0.55 * len(heights) + 0.3 * sum(heights), row_heights=heights)
    for axis, (heading, panel) in zip(axes, panels, strict=True):
        for place, effect in panel.reset_index(drop=True).iterrows():
            style = canvas.series_style(factors.index(effect["factor"]))
            canvas.draw_estimate(axis, place, effect, "difference", label=effect["factor"], **style)
            canvas.write_in_row(axis, place, 1.02, f"{effect['verdict']}, n={effect['n']}", fontsize=9)
        axis.axvline(0, color=canvas.GREY, linewidth=1)
        axis.set_title(heading, fontsize=9)
        canvas.name_rows(axis, panel["name"])
    axes[-1].set_xlabel("Difference, with its 95% interval", fontsize=9)
    if len(factors) > 1:
        canvas.legend_below(figure)
    return canvas.with_title(figure, title)


def plot_factors(
    effects: pd.DataFrame, blog: Mapping[str, str] | None = None, title: str = "Clear differences first, by size"
) -> Figure:
    """Rank the differences in a row of plots for each `model`, with a column for each `panel`.

    `blog` has the conclusion of Edward Schwartz's blog on each factor, to be quoted below.
    """
    effects = _completed(effects)
    measures = list(effects["panel"].unique())
    models = list(effects.groupby("model", sort=False))
    heights = [of_model["name"].nunique() + 0.2 for _, of_model in models]
    if blog:
        heights.append(len(blog) * 0.7)
    figure, axes = canvas.new_figure(2 + 0.45 * len(heights) + 0.36 * sum(heights), len(measures), heights)
    grid = np.array(axes).reshape(len(heights), len(measures))
    reach = 1.1 * max(0.1, effects[["low", "high"]].abs().max(axis=None))

    for plots, (model, of_model) in zip(grid, models, strict=False):
        ranked = _ranked_names(of_model)
        for axis, measure in zip(plots, measures, strict=True):
            _draw_ranked(axis, of_model[of_model["panel"] == measure], ranked, reach)
        _name_block(plots[0], model, [name.removeprefix(f"{model}, ") for name in ranked])
    for axis, measure in zip(grid[0], measures, strict=True):
        axis.set_title(textwrap.fill(measure, 20), fontsize=9)
    grid[len(models) - 1, len(measures) // 2].set_xlabel("Difference in the share", fontsize=9)
    if blog:
        _quote_blog(grid[-1], blog)
    canvas.legend_below(figure)
    return canvas.with_title(figure, title)


def _ranked_names(effects: pd.DataFrame) -> list[str]:
    """Put clear differences first, so that a large estimate from a few cases does not lead, and then go by size."""
    is_clear = ~effects["verdict"].isin([*_UNCLEAR, "not run"])
    sizes = effects["difference"].abs().round(3)
    priorities = sizes.mask(is_clear, sizes + 1).groupby(effects["name"], sort=False).max()
    return list(priorities.sort_values(ascending=False, kind="stable").index)


def _draw_ranked(axis: Axes, effects: pd.DataFrame, ranked: list[str], reach: float) -> None:
    for _, effect in effects.iterrows():
        place = ranked.index(effect["name"])
        canvas.draw_estimate(axis, place, effect, "difference", **_UNCLEAR.get(effect["verdict"], _CLEAR))
        if pd.notna(effect["difference"]):
            note = f"{effect['difference']:+z.2f}, n={effect['n']}"
            inside = np.clip(effect["difference"], -0.45 * reach, 0.45 * reach)
            axis.text(inside, place - 0.25, note, ha="center", fontsize=7, bbox=_WHITE_BACKGROUND)
    axis.axvline(0, color=canvas.GREY, linewidth=0.6)
    axis.set_xlim(-reach, reach)
    axis.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5], symmetric=True))


def _quote_blog(plots: Sequence[Axes], blog: Mapping[str, str]) -> None:
    for axis in plots:
        axis.grid(visible=False)
        axis.set_frame_on(False)
        axis.tick_params(length=0, labelbottom=False)
    _name_block(plots[0], "Schwartz's blog, on Llama 3.2", [f"{factor}:" for factor in blog])
    for place, conclusion in enumerate(blog.values()):
        canvas.write_in_row(plots[0], place, 0, conclusion, fontsize=9, in_layout=False)


def _name_block(axis: Axes, heading: str, names: list[str]) -> None:
    """Name a plot's lines, under a heading in bold."""
    canvas.name_rows(axis, names)
    axis.text(-0.05, 1, heading, transform=axis.transAxes, ha="right", va="bottom", fontsize=9, fontweight="bold")


def plot_curve(effects: pd.DataFrame, title: str = "Each level against the baseline") -> Figure:
    """Draw a line through the levels of a factor, in a plot for each `panel` and baseline.

    The levels are each model's arms. In rows of `compare`, they are the values of `per` or `factor`, with a line for
    each setup, or else they are the setups.
    """
    effects = _with_levels_and_lines(_completed(effects))
    levels = _levels_in_order(effects)
    lines = list(effects["line"].unique())
    panels = list(effects.groupby(["panel", "against"], sort=False))
    figure, axes = canvas.new_figure(1.2 + 2 * len(panels), row_heights=[1] * len(panels))
    for axis, ((heading, baseline), panel) in zip(axes, panels, strict=True):
        for line, points in panel.dropna(subset="difference").groupby("line", sort=False):
            index = lines.index(line)
            nudge = 0.09 * (index - (len(lines) - 1) / 2)  # so that the lines' bars do not hide each other
            points = points.assign(place=points["level"].map(levels.index) + nudge).sort_values("place")
            bars = canvas.error_bars(points, "difference")
            label = groups.join_names(line, f"n={points['n'].max()}")
            axis.errorbar(points.place, points.difference, bars, capsize=3, label=label, **canvas.series_style(index))
        axis.axhspan(-0.1, 0.1, color="#F0F0F0", zorder=0)
        axis.axhline(0, color=canvas.GREY, linewidth=1)
        axis.set(xticks=range(len(levels)), xticklabels=levels)
        axis.set_ylabel(f"Difference from {baseline or 'the baseline'}", fontsize=9)
        axis.set_title(heading, fontsize=9)
        axis.legend(fontsize=9, **canvas.LEGEND_BESIDE)
    return canvas.with_title(figure, title)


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
    """List every level. The line that has the most of them sets their order."""
    by_line = [list(levels) for _, levels in effects.groupby(["panel", "against", "line"])["level"]]
    return list(dict.fromkeys([*max(by_line, key=len), *effects["level"]]))

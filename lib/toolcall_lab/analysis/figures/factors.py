"""The figure that sets every change side by side, with a line for each model."""

import textwrap
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toolcall_lab.analysis.figures import canvas
from toolcall_lab.analysis.figures.effects import completed

_CLEAR = {"label": "a clear difference"}
_UNCLEAR: dict[str, dict[str, Any]] = {
    "equivalent": {"color": canvas.COLOURS[2], "marker": "s", "mfc": "white", "label": "no difference as large as 0.1"},
    "inconclusive": {"color": canvas.GREY, "marker": "x", "label": "too few cases to tell"},
}


def plot_factors(
    effects: pd.DataFrame, blog: Mapping[str, str] | None = None, title: str = "Clear differences first, by size"
) -> Figure:
    """Draw a plot for each change and measure, with a line for each `model`. The largest clear change comes first.

    A column `change` says in your own words what each row changes, and gathers the rows that share those words.
    `blog` has the conclusion of Edward Schwartz's blog on each factor, to be quoted below.
    """
    effects = _with_changes(completed(effects))
    blocks = []
    for change in _ranked_changes(effects):
        blocks += [rows for _, rows in effects[effects["change"] == change].groupby("panel", sort=False)]
    heights = [len(rows) + 0.2 for rows in blocks]
    if blog:
        heights.append(len(blog))
    figure, axes = canvas.stacked_plots(heights, margins=1.9, per_plot=0.5, per_line=0.24)

    last_change = None
    for axis, rows in zip(axes, blocks, strict=False):
        _draw_models(axis, rows)
        change, measure = rows["change"].iloc[0], rows["panel"].iloc[0]
        axis.set_title(measure, loc="left", fontsize=9)
        if change != last_change:
            _head(axis, change, lines_above=1 if measure else 0)
        last_change = change
    reach = 1.1 * max(0.1, effects[["low", "high"]].abs().max(axis=None))
    lowest = axes[len(blocks) - 1]
    lowest.set_xlim(-reach, reach)
    lowest.tick_params(labelbottom=True)
    lowest.set_xlabel("After the change minus before it", fontsize=9)
    if blog:
        _quote_blog(axes[-1], blog)
    canvas.legend_below(figure)
    return canvas.with_title(figure, title)


def _with_changes(effects: pd.DataFrame) -> pd.DataFrame:
    """Fill the column `change` with each row's name, less its model, wherever the caller has no words for it."""
    prefixes = effects["model"] + ", "
    names = [name.removeprefix(prefix) for name, prefix in zip(effects["name"], prefixes, strict=True)]
    given = effects.get("change", pd.Series(index=effects.index, dtype=object))
    return effects.assign(change=given.where(given.notna(), names))


def _ranked_changes(effects: pd.DataFrame) -> list[str]:
    """Put clear differences first, so that a large estimate from a few cases does not lead, and then go by size."""
    is_clear = ~effects["verdict"].isin([*_UNCLEAR, "not run"])
    sizes = effects["difference"].abs().round(3)
    priorities = sizes.mask(is_clear, sizes + 1).groupby(effects["change"], sort=False).max()
    return list(priorities.sort_values(ascending=False, kind="stable").index)


def _draw_models(axis: Axes, effects: pd.DataFrame) -> None:
    for place, effect in effects.reset_index(drop=True).iterrows():
        canvas.draw_estimate(axis, place, effect, "difference", **_UNCLEAR.get(effect["verdict"], _CLEAR))
        if pd.notna(effect["difference"]):
            before, after, size = effect[["baseline_rate", "rate", "n"]]
            note = f"from {before:.2f} to {after:.2f}, n={size}"
            canvas.write_in_row(axis, place, 1.02, note, fontsize=9)
    axis.axvline(0, color=canvas.GREY, linewidth=0.6)
    axis.tick_params(labelbottom=False)
    canvas.name_rows(axis, effects["model"])


def _head(axis: Axes, heading: str, lines_above: int) -> None:
    """Write a heading in bold, that many lines above a plot."""
    offset = (0, 6 + 12 * lines_above)  # points
    place: dict[str, Any] = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset points"}
    axis.annotate(textwrap.fill(heading, 72), xytext=offset, fontsize=9, fontweight="bold", **place)


def _quote_blog(axis: Axes, blog: Mapping[str, str]) -> None:
    axis.set_axis_off()
    axis.set_ylim(len(blog) - 0.4, -0.6)
    _head(axis, "What Edward Schwartz's blog found for Llama 3.2", lines_above=0)
    for place, (factor, conclusion) in enumerate(blog.items()):
        canvas.write_in_row(axis, place, 0, f"{factor}: {conclusion}", fontsize=9, in_layout=False)

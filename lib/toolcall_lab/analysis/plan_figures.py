"""Figures that set several models' effects side by side."""

import textwrap
from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from toolcall_lab.analysis.canvas import COLOURS, GREY, SHAPES, dot, finish, legend_below, name_rows, start
from toolcall_lab.analysis.case_sets import row_names
from toolcall_lab.analysis.rates import require

_UNCLEAR: dict[str, dict] = {
    "equivalent": {"color": COLOURS[2], "marker": "s", "mfc": "white", "label": "equivalent, within ±0.1"},
    "inconclusive": {"color": GREY, "marker": "x", "label": "inconclusive"},
}
_OVER_LINES = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


def plot_factors(
    effects: pd.DataFrame, blog: Mapping[str, str] | None = None, title: str = "Clear differences first, by size"
) -> Figure:
    """Rows of `compare`: a plot for each `model`, a column for each `panel`, and below them the blog's conclusions."""
    require(effects, "difference", "compare")
    effects = effects.assign(setup=row_names(effects), model=effects.get("model", ""), panel=effects.get("panel", ""))
    measures, models = list(effects["panel"].unique()), list(effects.groupby("model", sort=False))
    rows = [own["setup"].nunique() + 0.2 for _, own in models] + ([len(blog) * 0.7] if blog else [])
    figure, axes = start(2 + 0.45 * len(rows) + 0.36 * sum(rows), len(measures), rows)
    lines = [axes[first : first + len(measures)] for first in range(0, len(axes), len(measures))]
    reach = 1.1 * max(0.1, effects[["low", "high"]].abs().max().max())
    for line, (model, own) in zip(lines, models, strict=False):
        is_clear = ~own["verdict"].isin([*_UNCLEAR, "not run"])  # a large estimate from a few cases must not lead
        sizes = (own["difference"].abs().round(3) + is_clear).groupby(own["setup"], sort=False).max()
        ranked = list(sizes.sort_values(ascending=False, kind="stable").index)
        for axis, measure in zip(line, measures, strict=True):
            for _, effect in own[own["panel"] == measure].iterrows():
                row = ranked.index(effect["setup"])
                look = _UNCLEAR.get(effect["verdict"], {"label": "a clear difference"})
                dot(axis, row, effect["difference"], effect["low"], effect["high"], **look)
                if pd.notna(effect["difference"]):
                    note = f"{effect['difference']:+z.2f}, n={effect['n']}"
                    inside = max(-0.45 * reach, min(0.45 * reach, effect["difference"]))
                    axis.text(inside, row - 0.25, note, ha="center", fontsize=7, bbox=_OVER_LINES)
            axis.axvline(0, color=GREY, linewidth=0.6)
            axis.set_xlim(-reach, reach)
            axis.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5], symmetric=True))
            axis.set_title(textwrap.fill(measure, 20) if line is lines[0] else "", fontsize=9)
        name_rows(line[0], [name.removeprefix(f"{model}, ") for name in ranked])
        _head_rows(line[0], str(model))
    lines[len(models) - 1][len(measures) // 2].set_xlabel("Difference in the share", fontsize=9)
    if blog:
        _quote(lines[-1], blog)
    legend_below(figure)
    return finish(figure, title)


def _quote(line: Sequence[Axes], blog: Mapping[str, str]) -> None:
    for axis in line:
        axis.grid(visible=False)
        axis.set_frame_on(False)
        axis.tick_params(length=0, labelbottom=False)
    name_rows(line[0], [f"{factor}:" for factor in blog])
    _head_rows(line[0], "Schwartz's blog, on Llama 3.2")
    for row, words in enumerate(blog.values()):
        line[0].text(0, row, words, transform=line[0].get_yaxis_transform(), va="center", fontsize=9, in_layout=False)


def _head_rows(axis: Axes, heading: str) -> None:
    axis.text(-0.05, 1, heading, transform=axis.transAxes, ha="right", va="bottom", fontsize=9, fontweight="bold")


def plot_curve(effects: pd.DataFrame, title: str = "Each level against the baseline") -> Figure:
    """Rows of `Plan.effects` against one baseline: a line through each model's arms, in a plot for each panel."""
    require(effects, "arm", "Plan.effects")
    levels = max((list(own["arm"]) for _, own in effects.groupby(["panel", "model"])), key=len)
    models, panels = list(effects["model"].unique()), list(effects.groupby("panel", sort=False))
    figure, axes = start(1.2 + 2 * len(panels), rows=[1] * len(panels))
    for axis, (heading, panel) in zip(axes, panels, strict=True):
        for model, own in panel.dropna(subset="difference").groupby("model", sort=False):
            look = models.index(model)
            places = own["arm"].map(levels.index) + 0.09 * (look - (len(models) - 1) / 2)
            style: dict = {"color": COLOURS[look], "marker": SHAPES[look], "capsize": 3}
            reach = [own["difference"] - own["low"], own["high"] - own["difference"]]
            axis.errorbar(places, own["difference"], reach, **style, label=f"{model}, n={own['n'].max()}")
        axis.axhspan(-0.1, 0.1, color="#F0F0F0", zorder=0)
        axis.axhline(0, color=GREY, linewidth=1)
        axis.set(xticks=range(len(levels)), xticklabels=levels)
        axis.set_ylabel(f"Difference from {effects['against'].iloc[0]}", fontsize=9)
        axis.set_title(str(heading), fontsize=9)
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=9, frameon=False)
    return finish(figure, title)

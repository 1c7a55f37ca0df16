"""The plain figure of differences from a baseline, and the rows that all such figures are drawn from.

Those are the rows of `compare`, or of `Experiment.run().effects()`. The latter have more columns: the `model`, the
`arm` that was compared `against` a baseline, the `factor` that the arm changes, and a `panel` for each measure.
"""

import pandas as pd
from matplotlib.figure import Figure

from toolcall_lab.analysis import groups
from toolcall_lab.analysis.figures import canvas
from toolcall_lab.analysis.selection import require


def completed(effects: pd.DataFrame) -> pd.DataFrame:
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
    effects = completed(effects)
    factors = list(effects["factor"].unique())
    panels = list(effects.groupby("panel", sort=False)) or [("", effects)]
    heights = [len(panel) + 0.2 for _, panel in panels]
    figure, axes = canvas.stacked_plots(heights, margins=1.6, per_plot=0.55, per_line=0.3)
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

"""Figures from the probe, which reads the chance of a call from the probabilities of a reply's first token."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toolcall_lab.analysis import groups
from toolcall_lab.analysis.figures import canvas
from toolcall_lab.analysis.probes import roc_curves, separation

_ROC_KEY = "Area under the curve, with its 95% interval.\nMarkers: a threshold of 0.5."


def plot_probe(pairs: pd.DataFrame, title: str = "The decision probe against sampling") -> Figure:
    """Plot the rows of `probe_against_sampling`. A probe that is right lies on the diagonal."""
    figure, [axis] = canvas.new_figure(6)
    axis.plot([0, 1], [0, 1], color=canvas.GREY, linewidth=1)
    for index, (setup, rows) in enumerate(pairs.groupby("setup", sort=False)):
        bars = canvas.error_bars(rows, "sampled")
        style = canvas.series_style(index)
        axis.errorbar(rows["p_call"], rows["sampled"], bars, linestyle="none", elinewidth=0.8, label=setup, **style)
    axis.set_xlabel("Probe: chance that the reply opens a call (one request)")
    axis.set_ylabel(f"Sampled share, with its 95% interval (n={pairs['n'].min()} each)")
    axis.legend(title=f"{len(pairs)} pairs, mean absolute error {pairs['absolute_error'].mean():.3f}")
    return canvas.with_title(figure, title)


def plot_roc(probes: pd.DataFrame, title: str = "Calls made against unwanted calls, at every threshold") -> Figure:
    """Plot a curve for each setup in the table that `probe` returns. A `panel` column stacks several plots.

    A better decision lifts the curve. A moved threshold only slides the marker along it.
    """
    panels = _panels(probes)
    if len(panels) > 1:
        figure, axes = canvas.new_figure(1.2 + 2.4 * len(panels), row_heights=[1] * len(panels))
        legend_place = canvas.LEGEND_BESIDE
    else:
        figure, axes = canvas.new_figure(6)
        legend_place = {"loc": "lower right"}
    for axis, (heading, panel) in zip(axes, panels, strict=True):
        _draw_curves(axis, panel)
        axis.set_title(heading, fontsize=9)
        axis.legend(title=_ROC_KEY, fontsize=9, title_fontsize=9, **legend_place)
    axes[-1].set_xlabel("Unwanted calls (share of cases that need none)", fontsize=9)
    axes[len(axes) // 2].set_ylabel("Calls made (share of cases that need one)", fontsize=9)
    return canvas.with_title(figure, title)


def _panels(probes: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return a heading and the probes for each plot. Different suites and splits are never drawn together."""
    case_sets = groups.case_sets(probes.assign(panel=probes.get("panel", "")))
    panels = []
    for set_name, rows in case_sets.items():
        for heading, panel in rows.groupby("panel", sort=False):
            shown_set = set_name if len(case_sets) > 1 else ""
            panels.append((groups.join_names(str(heading), shown_set), panel))
    return panels or [("", probes)]


def _draw_curves(axis: Axes, probes: pd.DataFrame) -> None:
    areas = separation(probes).set_index("setup")
    axis.plot([0, 1], [0, 1], color=canvas.GREY, linewidth=1)
    for index, (setup, curve) in enumerate(roc_curves(probes).items()):
        area = areas.loc[setup]
        interval = f"[{area.auc_low:.2f}, {area.auc_high:.2f}]"
        label = f"{setup}: {area.auc:.2f} {interval}, n={area.n:.0f}"
        at_one_half = [curve.index.get_loc(0.5)]
        axis.plot(curve.unwanted, curve.made, markevery=at_one_half, ms=9, label=label, **canvas.line_style(index))

"""Figures for write-ups. Colour never carries meaning alone, and every estimate shows its interval and n."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toolcall_lab.analysis import case_sets
from toolcall_lab.analysis.canvas import COLOURS, GREY, SHAPES, dot, finish, legend_below, name_rows, start
from toolcall_lab.analysis.canvas import Plot as Plot  # programs import it from here
from toolcall_lab.analysis.case_sets import row_names
from toolcall_lab.analysis.rates import require, wilson
from toolcall_lab.analysis.separation import roc_curves, separation

_PASS_RATES = {"call_pass": "Passes if a\ncall is needed", "no_call_pass": "Passes if\nnone is"}
_FROM_BLOG: dict = {"color": GREY, "marker": "s", "mfc": "white", "label": "as published in Edward Schwartz's blog"}
_QUESTIONS = {
    "q1": "Q1\nuses\nthe tool",
    "q2": "Q2\nno needless\ncall",
    "q3": "Q3\nstill\nanswers",
    "q4": "Q4\nstill\nchats",
    "total": "Total\n\n",
}


def plot_scores(summary: pd.DataFrame, title: str = "Strict checks, with 95% intervals") -> Figure:
    """The headline score and the two pass rates behind it, from `summary`."""
    return _plot_rates(summary, _PASS_RATES | {"score": "Score\n"}, title)


def plot_fix(summary: pd.DataFrame, title: str = "Before and after, on held-out cases, with 95% intervals") -> Figure:
    """From `summary`. The last row is the fix."""
    panels = {"score": "Score\n", **_PASS_RATES, "unwanted": "Unwanted\ncalls"}
    return _plot_rates(summary, panels, title, marked=[len(summary) - 1])


def plot_guard(summary: pd.DataFrame, title: str = "Without the guard and with it, with 95% intervals") -> Figure:
    """From `summary`. Every second row is guarded."""
    panels = {"score": "Score", "missed": "Missed calls", "unwanted": "Unwanted calls"}
    return _plot_rates(summary, panels, title, marked=range(1, len(summary), 2))


def _plot_rates(summary: pd.DataFrame, panels: dict[str, str], title: str, marked: Sequence[int] = ()) -> Figure:
    require(summary, "score", "summary")
    figure, axes = start(1.8 + 0.4 * len(summary), len(panels))
    for axis, (column, heading) in zip(axes, panels.items(), strict=True):
        for row, (_, entry) in enumerate(summary.iterrows()):
            style = {"color": COLOURS[1], "marker": "D"} if row in marked else {}
            dot(axis, row, entry[column], entry[f"{column}_low"], entry[f"{column}_high"], **style)
            if marked:
                axis.text(entry[column], row - 0.2, f"{entry[column]:.2f}", ha="center", fontsize=8)
        axis.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"])
        axis.set_title(heading, fontsize=9)
    name_rows(axes[0], _names_with_sizes(summary))
    return finish(figure, title)


def _names_with_sizes(summary: pd.DataFrame) -> list[str]:
    return [f"{name} (n={trials})" for name, trials in zip(row_names(summary), summary["trials"], strict=True)]


def plot_classic(
    scores: pd.DataFrame, blog: pd.DataFrame | None = None, title: str = "The four questions, with 95% intervals"
) -> Figure:
    """Scores from `classic_scores`, above the blog's published ones if those are given."""
    require(scores, "total", "classic_scores")
    rows = [(entry, False) for _, entry in scores.iterrows()]
    rows += [] if blog is None else [(entry, True) for _, entry in blog.iterrows()]
    figure, axes = start(2.1 + 0.32 * len(rows), len(_QUESTIONS))
    for axis, (column, heading) in zip(axes, _QUESTIONS.items(), strict=True):
        for row, (entry, from_blog) in enumerate(rows):
            value = entry[column]
            if column == "total" and pd.notna(value):
                axis.text(1.05, row, f"{value:.2f}", transform=axis.get_yaxis_transform(), va="center", fontsize=9)
            if not from_blog:
                dot(axis, row, value, entry[f"{column}_low"], entry[f"{column}_high"], label="measured here")
                continue
            # The blog gives rates and n, which is enough for a question's interval but not the total's.
            ends = (value, value) if column == "total" else wilson(value, entry["n"])[1:]
            dot(axis, row, value, *ends, **_FROM_BLOG)
        top = 4 if column == "total" else 1
        axis.set(xlim=(-0.08 * top, 1.08 * top), xticks=[0, top])
        axis.set_title(heading, fontsize=9)
    names = [f"blog: {entry['model']}" if from_blog else entry["setup"] for entry, from_blog in rows]
    name_rows(axes[0], [f"{name} (n={entry['n']})" for name, (entry, _) in zip(names, rows, strict=True)])
    if blog is not None:
        legend_below(figure)
    return finish(figure, title)


def plot_effects(effects: pd.DataFrame, title: str = "Difference from the baseline") -> Figure:
    """Rows of `compare`. A `factor` column sets the colours, and a `panel` column stacks plots on one scale."""
    require(effects, "difference", "compare")
    effects = effects.assign(**{name: effects.get(name, "") for name in ("factor", "panel")})
    factors, panels = list(effects["factor"].unique()), list(effects.groupby("panel", sort=False))
    rows = [len(panel) + 0.2 for _, panel in panels] or [1]
    figure, axes = start(1.6 + 0.55 * len(rows) + 0.3 * sum(rows), rows=rows)
    for axis, (heading, panel) in zip(axes, panels, strict=False):
        for row, (_, effect) in enumerate(panel.iterrows()):
            style = factors.index(effect["factor"]) % len(COLOURS)
            ends = effect["difference"], effect["low"], effect["high"]
            dot(axis, row, *ends, color=COLOURS[style], marker=SHAPES[style], label=effect["factor"])
            note = f"{effect['verdict']}, n={effect['n']}"
            axis.text(1.02, row, note, transform=axis.get_yaxis_transform(), va="center", fontsize=9)
        axis.axvline(0, color=GREY, linewidth=1)
        axis.set_title(str(heading), fontsize=9)
        name_rows(axis, row_names(panel))
    axes[-1].set_xlabel("Difference, with its 95% interval", fontsize=9)
    if len(factors) > 1:
        legend_below(figure)
    return finish(figure, title)


def plot_tradeoff(summary: pd.DataFrame, title: str = "Missed calls against unwanted calls") -> Figure:
    """From `summary`. A good setup sits in the lower left corner."""
    require(summary, "missed", "summary")
    figure, (axis,) = start(6)
    names = _names_with_sizes(summary)
    for index, (_, entry) in enumerate(summary.iterrows()):
        x, y = entry["unwanted"], entry["missed"]
        axis.errorbar(
            x,
            y,
            xerr=[[x - entry["unwanted_low"]], [entry["unwanted_high"] - x]],
            yerr=[[y - entry["missed_low"]], [entry["missed_high"] - y]],
            fmt=SHAPES[index % len(SHAPES)],
            color=COLOURS[index % len(COLOURS)],
            markersize=9,
            elinewidth=0.8,
            label=names[index],
        )
    axis.set(xlim=(-0.03, 1.03), xlabel="Unwanted calls (share of cases that need none)")
    axis.set(ylim=(-0.03, 1.03), ylabel="Missed calls (share of cases that need one)")
    axis.legend(title="95% intervals")
    return finish(figure, title)


def plot_probe(pairs: pd.DataFrame, title: str = "The decision probe against sampling") -> Figure:
    """From `probe_against_sampling`."""
    figure, (axis,) = start(6)
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    for index, (setup, entry) in enumerate(pairs.groupby("setup", sort=False)):
        reach = [entry["sampled"] - entry["sampled_low"], entry["sampled_high"] - entry["sampled"]]
        style = {"fmt": SHAPES[index % len(SHAPES)], "color": COLOURS[index % len(COLOURS)], "label": setup}
        axis.errorbar(entry["p_call"], entry["sampled"], yerr=reach, elinewidth=0.8, **style)
    axis.set_xlabel("Probe: chance that the reply opens a call (one request)")
    axis.set_ylabel(f"Sampled share, with its 95% interval (n={pairs['n'].min()} each)")
    axis.legend(title=f"{len(pairs)} pairs, mean absolute error {pairs['absolute_error'].mean():.3f}")
    return finish(figure, title)


def plot_roc(probes: pd.DataFrame, title: str = "Calls made against unwanted calls, at every threshold") -> Figure:
    """From `probe`. A better decision lifts the curve; a moved threshold only slides the marker along it.

    A `panel` column stacks plots, each with its legend beside it.
    """
    panels = _roc_panels(probes)
    is_stacked = len(panels) > 1
    figure, axes = start(1.2 + 2.4 * len(panels) if is_stacked else 6, rows=[1] * len(panels))
    place: dict = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if is_stacked else {"loc": "lower right"}
    for axis, (heading, panel) in zip(axes, panels, strict=True):
        _draw_roc(axis, panel)
        axis.set_title(str(heading), fontsize=9)
        key = "Area under the curve, with its 95% interval.\nMarkers: a threshold of 0.5."
        axis.legend(title=key, **place, fontsize=9, title_fontsize=9, frameon=not is_stacked)
    axes[-1].set_xlabel("Unwanted calls (share of cases that need none)", fontsize=9)
    axes[len(axes) // 2].set_ylabel("Calls made (share of cases that need one)", fontsize=9)
    return finish(figure, title)


def _roc_panels(probes: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """A heading and the probes for each plot. Sets of cases are never drawn together."""
    sets = case_sets.split(probes.assign(panel=probes.get("panel", "")))
    panels = []
    for set_name, rows in sets.items():
        for heading, panel in rows.groupby("panel", sort=False):
            parts = [str(heading), set_name] if len(sets) > 1 else [str(heading)]
            panels.append((", ".join(filter(None, parts)), panel))
    return panels or [("", probes)]


def _draw_roc(axis: Axes, probes: pd.DataFrame) -> None:
    areas = separation(probes).set_index("setup")
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    for index, (setup, curve) in enumerate(roc_curves(probes).items()):
        area, look = areas.loc[setup], index % len(COLOURS)
        label = f"{setup}: {area['auc']:.2f} [{area['auc_low']:.2f}, {area['auc_high']:.2f}], n={area['n']:.0f}"
        style: dict = {"color": COLOURS[look], "marker": SHAPES[look], "linestyle": ["-", "--", ":"][index % 3]}
        axis.plot(curve["unwanted"], curve["made"], **style, markevery=[curve.index.get_loc(0.5)], ms=9, label=label)

"""Figures for write-ups. Colour never carries meaning alone, and every estimate shows its interval and n."""

import io
import textwrap
from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from toolcall_lab.analysis.export import printable
from toolcall_lab.analysis.rates import require, wilson
from toolcall_lab.analysis.separation import roc_curves, separation

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SHAPES = "os^DvPX"
GREY = "#666666"
WIDTH = 7  # inches: a column of text, so that type is read at its own size
_PASS_RATES = {"call_pass": "Passes if a\ncall is needed", "no_call_pass": "Passes if\nnone is"}
_QUESTIONS = {
    "q1": "Q1\nuses\nthe tool",
    "q2": "Q2\nno needless\ncall",
    "q3": "Q3\nstill\nanswers",
    "q4": "Q4\nstill\nchats",
    "total": "Total\n\n",
}


class Plot(Figure):
    """A figure that shows itself in a notebook without pyplot's global state."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()


def _start(height: float, columns: int = 1, rows: Sequence[float] = (1,)) -> tuple[Plot, list[Axes]]:
    figure = Plot(figsize=(WIDTH, height), layout="constrained")
    grid = figure.subplots(len(rows), columns, sharex="col", sharey="row", squeeze=False, height_ratios=rows)
    for axis in grid.flat:
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(color="#E8E8E8")
        axis.set_axisbelow(True)
        axis.tick_params(labelsize=9, labelbottom=True)
    return figure, list(grid.flat)


def _finish(figure: Plot, title: str) -> Plot:
    """A title's first line is the finding. Any others say what it rests on."""
    finding, _, basis = title.partition("\n")
    top, height = 0.08, figure.get_figheight()  # in inches
    for words, width, size, weight in [(finding, 72, 11, "bold"), (basis, 105, 9, "normal")]:
        lines = textwrap.wrap(printable(words), width)
        figure.text(0.01, 1 - top / height, "\n".join(lines), va="top", fontsize=size, fontweight=weight)
        top += len(lines) * size * 1.3 / 72
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - (top + 0.05) / height))
    for text in figure.findobj(Text):
        text.set_text(printable(text.get_text()))
        text.set_parse_math(False)  # a dollar sign in a label is not a formula
    return figure


def _name_rows(axis: Axes, labels: list[str]) -> None:
    axis.set_yticks(range(len(labels)), [textwrap.fill(printable(label), 36) for label in labels])
    axis.set_ylim(len(labels) - 0.4, -0.6)


def _dot(axis: Axes, row: int, value: float, low: float, high: float, **style: object) -> None:
    look: dict = {"color": COLOURS[0], "marker": "o", "linestyle": "none", "capsize": 3, **style}
    if pd.isna(value):
        axis.text(0.5, row, "no data", transform=axis.get_yaxis_transform(), ha="center", va="center", color=GREY)
    else:
        axis.errorbar(value, row, xerr=[[max(0, value - low)], [max(0, high - value)]], **look)


def plot_scores(summary: pd.DataFrame, title: str = "Strict checks, with 95% intervals") -> Figure:
    """The headline score and the two pass rates behind it, from `summary`."""
    return _plot_rates(summary, _PASS_RATES | {"score": "Score\n"}, title)


def plot_fix(summary: pd.DataFrame, title: str = "Before and after, on held-out cases, with 95% intervals") -> Figure:
    """From `summary`. The last row is the fix."""
    panels = {"score": "Score\n", **_PASS_RATES, "unwanted": "Unwanted\ncalls"}
    return _plot_rates(summary, panels, title, marked=len(summary) - 1)


def _plot_rates(summary: pd.DataFrame, panels: dict[str, str], title: str, marked: int | None = None) -> Figure:
    require(summary, "score", "summary")
    figure, axes = _start(1.8 + 0.4 * len(summary), len(panels))
    for axis, (column, heading) in zip(axes, panels.items(), strict=True):
        for row, (_, entry) in enumerate(summary.iterrows()):
            style = {"color": COLOURS[1], "marker": "D"} if row == marked else {}
            _dot(axis, row, entry[column], entry[f"{column}_low"], entry[f"{column}_high"], **style)
            if marked is not None:
                axis.text(entry[column], row - 0.2, f"{entry[column]:.2f}", ha="center", fontsize=8)
        axis.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"])
        axis.set_title(heading, fontsize=9)
    _name_rows(axes[0], [f"{entry['setup']} (n={entry['trials']})" for _, entry in summary.iterrows()])
    return _finish(figure, title)


def plot_classic(
    scores: pd.DataFrame, blog: pd.DataFrame | None = None, title: str = "The four questions, with 95% intervals"
) -> Figure:
    """Scores from `classic_scores`, above the blog's published ones if those are given."""
    require(scores, "total", "classic_scores")
    rows = [(entry, False) for _, entry in scores.iterrows()]
    rows += [] if blog is None else [(entry, True) for _, entry in blog.iterrows()]
    figure, axes = _start(2.1 + 0.32 * len(rows), len(_QUESTIONS))
    for axis, (column, heading) in zip(axes, _QUESTIONS.items(), strict=True):
        for row, (entry, from_blog) in enumerate(rows):
            value = entry[column]
            if not from_blog:
                _dot(axis, row, value, entry[f"{column}_low"], entry[f"{column}_high"], label="measured here")
                continue
            # The blog gives rates and n, which is enough for a question's interval but not the total's.
            ends = (value, value) if column == "total" else wilson(value, entry["n"])[1:]
            _dot(axis, row, value, *ends, color=GREY, marker="s", mfc="white", label="as published in the blog")
        top = 4 if column == "total" else 1
        axis.set(xlim=(-0.08 * top, 1.08 * top), xticks=[0, top])
        axis.set_title(heading, fontsize=9)
    names = [f"blog: {entry['model']}" if from_blog else entry["setup"] for entry, from_blog in rows]
    _name_rows(axes[0], [f"{name} (n={entry['n']})" for name, (entry, _) in zip(names, rows, strict=True)])
    if blog is not None:
        _legend(figure)
    return _finish(figure, title)


def _legend(figure: Plot) -> None:
    entries = {
        label: handle for axis in figure.axes for handle, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=min(5, len(entries)), frameon=False, fontsize=9
    )


def plot_effects(effects: pd.DataFrame, title: str = "Difference from the baseline") -> Figure:
    """Rows of `compare`. A `factor` column sets the colours, and a `panel` column stacks plots on one scale."""
    require(effects, "difference", "compare")
    effects = effects.assign(**{name: effects.get(name, "") for name in ("factor", "panel")})
    factors, panels = list(effects["factor"].unique()), list(effects.groupby("panel", sort=False))
    rows = [len(panel) + 0.2 for _, panel in panels] or [1]
    figure, axes = _start(1.6 + 0.55 * len(rows) + 0.3 * sum(rows), rows=rows)
    for axis, (heading, panel) in zip(axes, panels, strict=False):
        for row, (_, effect) in enumerate(panel.iterrows()):
            style = factors.index(effect["factor"]) % len(COLOURS)
            ends = effect["difference"], effect["low"], effect["high"]
            _dot(axis, row, *ends, color=COLOURS[style], marker=SHAPES[style], label=effect["factor"])
            note = f"{effect['verdict']}, n={effect['n']}"
            axis.text(1.02, row, note, transform=axis.get_yaxis_transform(), va="center", fontsize=9)
        axis.axvline(0, color=GREY, linewidth=1)
        axis.set_title(str(heading), fontsize=9)
        _name_rows(axis, list(map(str, panel["setup"])))
    axes[-1].set_xlabel("Difference, with its 95% interval", fontsize=9)
    if len(factors) > 1:
        _legend(figure)
    return _finish(figure, title)


def plot_tradeoff(summary: pd.DataFrame, title: str = "Missed calls against unwanted calls") -> Figure:
    """From `summary`. A good setup sits in the lower left corner."""
    require(summary, "missed", "summary")
    figure, (axis,) = _start(6)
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
            label=f"{entry['setup']} (n={entry['trials']})",
        )
    axis.set(xlim=(-0.03, 1.03), xlabel="Unwanted calls (share of cases that need none)")
    axis.set(ylim=(-0.03, 1.03), ylabel="Missed calls (share of cases that need one)")
    axis.legend(title="95% intervals")
    return _finish(figure, title)


def plot_probe(pairs: pd.DataFrame, title: str = "The decision probe against sampling") -> Figure:
    """From `probe_against_sampling`."""
    figure, (axis,) = _start(6)
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    for index, (setup, entry) in enumerate(pairs.groupby("setup", sort=False)):
        reach = [entry["sampled"] - entry["sampled_low"], entry["sampled_high"] - entry["sampled"]]
        style = {"fmt": SHAPES[index % len(SHAPES)], "color": COLOURS[index % len(COLOURS)], "label": setup}
        axis.errorbar(entry["p_call"], entry["sampled"], yerr=reach, elinewidth=0.8, **style)
    axis.set_xlabel("Probe: chance that the reply opens a call (one request)")
    axis.set_ylabel(f"Sampled share, with its 95% interval (n={pairs['n'].min()} each)")
    axis.legend(title=f"{len(pairs)} pairs, mean absolute error {pairs['absolute_error'].mean():.3f}")
    return _finish(figure, title)


def plot_roc(probes: pd.DataFrame, title: str = "Calls made against unwanted calls, at every threshold") -> Figure:
    """From `probe`. A better decision lifts the curve; a moved threshold only slides the marker along it."""
    areas = separation(probes).set_index("setup")
    figure, (axis,) = _start(6)
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    for index, (setup, curve) in enumerate(roc_curves(probes).items()):
        area, look = areas.loc[setup], index % len(COLOURS)
        label = f"{setup}: {area['auc']:.2f} [{area['auc_low']:.2f}, {area['auc_high']:.2f}], n={area['n']:.0f}"
        style: dict = {"color": COLOURS[look], "marker": SHAPES[look], "linestyle": ["-", "--", ":"][index % 3]}
        axis.plot(curve["unwanted"], curve["made"], **style, markevery=[curve.index.get_loc(0.5)], ms=9, label=label)
    axis.set(
        xlabel="Unwanted calls (share of cases that need none)", ylabel="Calls made (share of cases that need one)"
    )
    axis.legend(title="Area under the curve, with its 95% interval.\nMarkers: a threshold of 0.5.", loc="lower right")
    return _finish(figure, title)

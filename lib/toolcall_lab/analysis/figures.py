"""Figures for write-ups. Colour never carries meaning alone, and every estimate shows its interval and n."""

import io
import textwrap
from collections.abc import Mapping, Sequence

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
_UNCLEAR: dict[str, dict] = {
    "equivalent": {"color": COLOURS[2], "marker": "s", "mfc": "white", "label": "equivalent, within ±0.1"},
    "inconclusive": {"color": GREY, "marker": "x", "label": "inconclusive"},
}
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


def plot_factors(
    effects: pd.DataFrame, blog: Mapping[str, str] | None = None, title: str = "Clear differences first, by size"
) -> Figure:
    """Rows of `compare`: a plot for each `model`, a column for each `panel`, and below them the blog's conclusions."""
    require(effects, "difference", "compare")
    measures, models = list(effects["panel"].unique()), list(effects.groupby("model", sort=False))
    rows = [own["setup"].nunique() + 0.2 for _, own in models] + ([len(blog) * 0.7] if blog else [])
    figure, axes = _start(2 + 0.45 * len(rows) + 0.36 * sum(rows), len(measures), rows)
    lines = [axes[first : first + len(measures)] for first in range(0, len(axes), len(measures))]
    reach = 1.1 * max(0.1, effects[["low", "high"]].abs().max().max())
    for line, (model, own) in zip(lines, models, strict=False):
        is_clear = (own["low"] > 0) | (own["high"] < 0)  # a large estimate from a few cases must not lead
        sizes = (own["difference"].abs().round(3) + is_clear).groupby(own["setup"], sort=False).max()
        ranked = list(sizes.sort_values(ascending=False, kind="stable").index)
        for axis, measure in zip(line, measures, strict=True):
            for _, effect in own[own["panel"] == measure].iterrows():
                row, look = (
                    ranked.index(effect["setup"]),
                    _UNCLEAR.get(effect["verdict"], {"label": "a clear difference"}),
                )
                _dot(axis, row, effect["difference"], effect["low"], effect["high"], **look)
                if pd.notna(effect["difference"]):
                    note = f"{effect['difference']:+z.2f}, n={effect['n']}"
                    axis.text(0.5, row - 0.25, note, transform=axis.get_yaxis_transform(), ha="center", fontsize=7)
            axis.axvline(0, color=GREY, linewidth=0.6)
            axis.set_xlim(-reach, reach)
            axis.set_title(textwrap.fill(measure, 20) if line is lines[0] else "", fontsize=9)
        _name_rows(line[0], ranked)
        _head_rows(line[0], str(model))
    if blog:
        _quote(lines[-1], blog)
    _legend(figure)
    return _finish(figure, title)


def _quote(line: Sequence[Axes], blog: Mapping[str, str]) -> None:
    for axis in line:
        axis.grid(visible=False)
        axis.set_frame_on(False)
        axis.tick_params(length=0, labelbottom=False)
    _name_rows(line[0], list(blog))
    _head_rows(line[0], "The blog, on Llama 3.2")
    for row, words in enumerate(blog.values()):
        line[0].text(0, row, words, transform=line[0].get_yaxis_transform(), va="center", fontsize=9, in_layout=False)


def _head_rows(axis: Axes, heading: str) -> None:
    axis.text(-0.05, 1, heading, transform=axis.transAxes, ha="right", va="bottom", fontsize=9, fontweight="bold")


def plot_curve(effects: pd.DataFrame, title: str = "Each level against the baseline") -> Figure:
    """Rows of `Plan.effects` against one baseline: a line through each model's arms, in a plot for each panel."""
    require(effects, "arm", "Plan.effects")
    levels = max((list(own["arm"]) for _, own in effects.groupby(["panel", "model"])), key=len)
    models, panels = list(effects["model"].unique()), list(effects.groupby("panel", sort=False))
    figure, axes = _start(1.2 + 2 * len(panels), rows=[1] * len(panels))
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
    """From `probe`. A better decision lifts the curve; a moved threshold only slides the marker along it.

    A `panel` column stacks plots, each with its legend beside it.
    """
    panels = list(probes.assign(panel=probes.get("panel", "")).groupby("panel", sort=False)) or [("", probes)]
    is_stacked = len(panels) > 1
    figure, axes = _start(1.2 + 2.4 * len(panels) if is_stacked else 6, rows=[1] * len(panels))
    place: dict = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if is_stacked else {"loc": "lower right"}
    for axis, (heading, panel) in zip(axes, panels, strict=True):
        _draw_roc(axis, panel)
        axis.set_title(str(heading), fontsize=9)
        key = "Area under the curve, with its 95% interval.\nMarkers: a threshold of 0.5."
        axis.legend(title=key, **place, fontsize=9, title_fontsize=9, frameon=not is_stacked)
    axes[-1].set_xlabel("Unwanted calls (share of cases that need none)", fontsize=9)
    axes[len(axes) // 2].set_ylabel("Calls made (share of cases that need one)", fontsize=9)
    return _finish(figure, title)


def _draw_roc(axis: Axes, probes: pd.DataFrame) -> None:
    areas = separation(probes).set_index("setup")
    axis.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    for index, (setup, curve) in enumerate(roc_curves(probes).items()):
        area, look = areas.loc[setup], index % len(COLOURS)
        label = f"{setup}: {area['auc']:.2f} [{area['auc_low']:.2f}, {area['auc_high']:.2f}], n={area['n']:.0f}"
        style: dict = {"color": COLOURS[look], "marker": SHAPES[look], "linestyle": ["-", "--", ":"][index % 3]}
        axis.plot(curve["unwanted"], curve["made"], **style, markevery=[curve.index.get_loc(0.5)], ms=9, label=label)

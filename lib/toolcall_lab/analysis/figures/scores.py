"""Figures of the rates of each setup, which is one model with one choice of prompt, tools and options."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toolcall_lab.analysis.export import interval_columns
from toolcall_lab.analysis.figures import canvas
from toolcall_lab.analysis.groups import case_sets, row_names
from toolcall_lab.analysis.rates import wilson
from toolcall_lab.analysis.selection import require
from toolcall_lab.errors import LabError

_PASS_RATES = {"call_pass": "Passes if a\ncall is needed", "no_call_pass": "Passes if\nnone is"}
_SCORE_AND_ERRORS = {"score": "Score", "missed": "Missed calls", "unwanted": "Unwanted calls"}
_QUESTIONS = {
    "q1": "Q1\nuses\nthe tool",
    "q2": "Q2\nno needless\ncall",
    "q3": "Q3\nstill\nanswers",
    "q4": "Q4\nstill\nchats",
    "total": "Total\n\n",
}
_MARKED = {"color": canvas.COLOURS[1], "marker": "D"}
_MEASURED = {"label": "measured here"}
_FROM_BLOG = {"color": canvas.GREY, "marker": "s", "mfc": "white", "label": "as published in Edward Schwartz's blog"}


def plot_scores(summary: pd.DataFrame, title: str = "Strict checks, with 95% intervals") -> Figure:
    """Plot the headline score of each row of `summary`, and the two pass rates behind it."""
    return _plot_rates(summary, _PASS_RATES | {"score": "Score\n"}, title)


def plot_fix(summary: pd.DataFrame, title: str = "Before and after, on held-out cases, with 95% intervals") -> Figure:
    """Plot rows of `summary`, and mark the last one as the fix."""
    headings = {"score": "Score\n", **_PASS_RATES, "unwanted": "Unwanted\ncalls"}
    return _plot_rates(summary, headings, title, marked=[-1])


def plot_guard(summary: pd.DataFrame, title: str = "Without the guard and with it, with 95% intervals") -> Figure:
    """Plot rows of `summary`, and mark every second setup as guarded. Its sets of cases stand side by side."""
    require(summary, "score", "summary")
    tables = case_sets(summary)
    setups = list(summary["setup"].unique())
    every_set_has_every_setup = all(list(table["setup"]) == setups for table in tables.values())
    if len(tables) > 1 and every_set_has_every_setup:
        return _plot_sets_side_by_side(tables, setups, title)
    return _plot_rates(summary, _SCORE_AND_ERRORS, title, marked=range(1, len(summary), 2))


def _plot_sets_side_by_side(tables: dict[str, pd.DataFrame], setups: list[str], title: str) -> Figure:
    """Draw the score and the two errors for each set of cases, with a row for each setup."""
    guarded_setups = set(setups[1::2])
    height = 2.1 + 0.4 * len(setups)
    plots_per_set = len(_SCORE_AND_ERRORS)
    figure, axes = canvas.new_figure(height, columns=len(tables) * plots_per_set)

    empty_axes = iter(axes)
    for name, table in tables.items():
        for column in _SCORE_AND_ERRORS:
            heading = column.capitalize()
            if column == "missed":  # the set's name stands above its middle plot
                heading = f"{name} (n={table['trials'].max()})\n\n{heading}"
            axis = next(empty_axes)
            _draw_rates(axis, table, column, guarded_setups)
            axis.set_title(heading, fontsize=9)
    canvas.name_rows(axes[0], setups)
    return canvas.with_title(figure, title)


def _plot_rates(summary: pd.DataFrame, headings: dict[str, str], title: str, marked: Sequence[int] = ()) -> Figure:
    """Draw a plot for each column in `headings`. The setups in the `marked` rows stand out."""
    require(summary, "score", "summary")
    marked_setups = set(summary["setup"].take(marked))
    figure, axes = canvas.new_figure(1.8 + 0.4 * len(summary), len(headings))
    for axis, (column, heading) in zip(axes, headings.items(), strict=True):
        _draw_rates(axis, summary, column, marked_setups)
        axis.set_title(heading, fontsize=9)
    canvas.name_rows(axes[0], _names_with_sizes(summary, "trials"))
    return canvas.with_title(figure, title)


def _draw_rates(axis: Axes, summary: pd.DataFrame, column: str, marked_setups: set[str]) -> None:
    for place, row in summary.reset_index(drop=True).iterrows():
        style = _MARKED if row["setup"] in marked_setups else {}
        canvas.draw_estimate(axis, place, row, column, **style)
        if marked_setups and pd.notna(row[column]):
            clear_of_the_axis = max(row[column], 0.13)
            axis.text(clear_of_the_axis, place - 0.2, f"{row[column]:.2f}", ha="center", fontsize=8)
    axis.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"])


def _names_with_sizes(table: pd.DataFrame, size_column: str) -> list[str]:
    names_and_sizes = zip(row_names(table), table[size_column], strict=True)
    return [f"{name} (n={size})" for name, size in names_and_sizes]


def plot_classic(
    scores: pd.DataFrame, blog: pd.DataFrame | None = None, title: str = "The four questions, with 95% intervals"
) -> Figure:
    """Plot the rows of `classic_scores`, above the blog's published ones if those are given."""
    require(scores, "total", "classic_scores")
    table = scores.assign(from_blog=False).reset_index(drop=True)
    if blog is not None:
        table = pd.concat([table, _blog_rows(blog)], ignore_index=True)
    figure, axes = canvas.new_figure(2.1 + 0.32 * len(table), len(_QUESTIONS))
    for axis, column in zip(axes, _QUESTIONS, strict=True):
        _draw_question(axis, table, column)
    canvas.name_rows(axes[0], _names_with_sizes(table, "n"))
    if blog is not None:
        canvas.legend_below(figure)
    return canvas.with_title(figure, title)


def _blog_rows(blog: pd.DataFrame) -> pd.DataFrame:
    """Add intervals to the blog's scores. Its rates and n are enough for a question's, but not for the total's."""
    rows = []
    for published in blog.to_dict("records"):
        row = {"setup": f"blog: {published['model']}", "n": published["n"], "from_blog": True}
        for question in ("q1", "q2", "q3", "q4"):
            row |= wilson(published[question], published["n"]).columns(question)
        rows.append(row | dict.fromkeys(["total", "total_low", "total_high"], published["total"]))
    return pd.DataFrame(rows)


def _draw_question(axis: Axes, table: pd.DataFrame, column: str) -> None:
    for place, row in table.iterrows():
        if column == "total" and pd.notna(row["total"]):
            canvas.write_in_row(axis, place, 1.05, f"{row['total']:.2f}", fontsize=9)
        style = _FROM_BLOG if row["from_blog"] else _MEASURED
        canvas.draw_estimate(axis, place, row, column, **style)
    top = 4 if column == "total" else 1
    axis.set(xlim=(-0.08 * top, 1.08 * top), xticks=[0, top])
    axis.set_title(_QUESTIONS[column], fontsize=9)


def plot_tradeoff(summary: pd.DataFrame, title: str = "Missed calls against unwanted calls") -> Figure:
    """Plot the two kinds of wrong decision in each row of `summary`. A good setup sits in the lower left corner."""
    require(summary, "missed", "summary")
    figure, [axis] = canvas.new_figure(6)
    for index, name in enumerate(_names_with_sizes(summary, "trials")):
        row = summary.iloc[index]
        axis.errorbar(
            row["unwanted"],
            row["missed"],
            xerr=canvas.error_bars(row, "unwanted"),
            yerr=canvas.error_bars(row, "missed"),
            linestyle="none",
            markersize=9,
            elinewidth=0.8,
            label=name,
            **canvas.series_style(index),
        )
    axis.set(xlim=(-0.03, 1.03), xlabel="Unwanted calls (share of cases that need none)")
    axis.set(ylim=(-0.03, 1.03), ylabel="Missed calls (share of cases that need one)")
    axis.legend(title="95% intervals")
    return canvas.with_title(figure, title)


def plot_speed(summary: pd.DataFrame, title: str = "") -> Figure:
    """Plot the score against the time in each row of a `summary` of several models. The best sit at the upper left."""
    if "seconds" not in summary:
        raise LabError("This takes the summary of several models, which has their `seconds`.")
    measure, label = "score", "Score (0 to 1)"
    if summary["score"].isna().all():  # the cases are all of one kind
        measure, label = "pass_rate", "Share of conversations that pass"
    figure, [axis] = canvas.new_figure(4.2 + 0.2 * len(summary))
    for index, name in enumerate(_names_with_sizes(summary, "trials")):
        row = summary.iloc[index]
        style = canvas.series_style(index)
        style.update(linestyle="none", markersize=9, elinewidth=0.8, capsize=3)
        axis.errorbar(row["seconds"], row[measure], yerr=canvas.error_bars(row, measure), label=name, **style)
    axis.set(ylim=(-0.03, 1.03), ylabel=label, xlabel="Seconds for a conversation (median)")
    axis.set_xlim(0, 1.15 * max(0.01, summary["seconds"].fillna(0).max()))
    figure.legend(loc="outside lower center", frameon=False, fontsize=9)
    usual_title = (
        "Score against time\nUp and to the left is better. n counts conversations, and bars are 95% intervals."
    )
    return canvas.with_title(figure, title or usual_title)


def plot_thresholds(table: pd.DataFrame, title: str = "The guard's threshold, with 95% intervals") -> Figure:
    """Plot the score and the two kinds of wrong decision along the rows of `by_threshold`."""
    require(table, "threshold", "by_threshold")
    figure, [axis] = canvas.new_figure(4.4)
    places = range(len(table))
    for index, (column, label) in enumerate(_SCORE_AND_ERRORS.items()):
        style = canvas.line_style(index)
        axis.plot(places, table[column], label=label, **style)
        low, high = interval_columns(column)
        axis.fill_between(places, table[low], table[high], color=style["color"], alpha=0.12)
    axis.set(ylim=(-0.03, 1.03), xticks=places, xticklabels=[f"{cut:g}" for cut in table["threshold"]])
    axis.set_xlabel("A call is held below this chance of being wanted (steps are uneven)", fontsize=9)
    axis.legend(title=f"n={table['trials'].max()}", **canvas.LEGEND_BESIDE)
    return canvas.with_title(figure, title)

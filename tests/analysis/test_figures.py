"""Each figure draws the numbers of its table, in the right row and panel."""

import pandas as pd
import pytest

import toolcall_lab as lab


def table(names, **more):
    """Two setups, with no number used twice."""
    columns = {"setup": ["one", "two"], **more}
    for number, name in enumerate(names):
        values = [0.2 + number / 50, 0.6 + number / 50]
        columns |= {name: values, f"{name}_low": [v - 0.11 for v in values], f"{name}_high": [v + 0.13 for v in values]}
    return pd.DataFrame(columns)


SUMMARY = table(["score", "call_pass", "no_call_pass", "unwanted", "missed"], trials=[8, 9])


def drawn(axis):
    """For each point: x and y, and then the ends of its bars."""
    points = []
    for line, _, bars in axis.containers:
        for index, (x, y) in enumerate(line.get_xydata()):
            ends = [bar.get_segments()[index] for bar in bars]
            points += [x, y, *(end for bar in ends for end in bar[:, int(bar[0, 1] != bar[1, 1])])]
    return pytest.approx(points)


def in_rows(table, name):
    rows = table[[name, f"{name}_low", f"{name}_high"]].itertuples()
    return [number for row, value, low, high in rows for number in (value, row, low, high)]


def labels(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


@pytest.mark.parametrize(
    ("plot", "panels"),
    [
        (lab.plot_scores, {"is needed": "call_pass", "none is": "no_call_pass", "Score": "score"}),
        (lab.plot_fix, {"Score": "score", "is needed": "call_pass", "none is": "no_call_pass", "Unwanted": "unwanted"}),
        (lab.plot_guard, {"Score": "score", "Missed": "missed", "Unwanted": "unwanted"}),
    ],
)
def test_rates(plot, panels):
    figure = plot(SUMMARY)
    assert labels(figure) == ["one (n=8)", "two (n=9)"]
    for axis, (heading, name) in zip(figure.axes, panels.items(), strict=True):
        assert heading in axis.get_title() and drawn(axis) == in_rows(SUMMARY, name)


def test_a_setup_that_never_ran_is_not_drawn_as_zero():
    axis = lab.plot_scores(SUMMARY.assign(call_pass=[None, SUMMARY.call_pass[1]])).axes[0]
    assert drawn(axis) == in_rows(SUMMARY, "call_pass")[4:] and axis.texts[0].get_text() == "no data"


def test_the_four_questions_stand_above_the_blogs():
    names = ["q1", "q2", "q3", "q4", "total"]
    scores = table(names, n=[10, 10])
    figure = lab.plot_classic(scores, pd.DataFrame([{"model": "llama", "n": 10, **dict.fromkeys(names, 0.5)}]))
    assert labels(figure) == ["one (n=10)", "two (n=10)", "blog: llama (n=10)"]
    for axis, name in zip(figure.axes, names, strict=True):
        ends = [0.5, 0.5] if name == "total" else [0.2365931, 0.7634069]
        assert drawn(axis) == [*in_rows(scores, name), 0.5, 2, *ends]


def test_thresholds():
    [axis] = lab.plot_thresholds(SUMMARY.assign(threshold=[0.01, 0.5])).axes
    assert [label.get_text() for label in axis.get_xticklabels()] == ["0.01", "0.5"]
    for line, name in zip(axis.lines, ["score", "missed", "unwanted"], strict=True):
        assert name in line.get_label().lower() and list(line.get_ydata()) == list(SUMMARY[name])


def test_effects():
    effects = table(["difference"], verdict=["worse", "better"], n=[5, 6])
    named = effects.rename(columns={"difference_low": "low", "difference_high": "high"})
    upper, lower = lab.plot_effects(pd.concat([named.assign(panel="a"), named[1:].assign(panel="b")])).axes
    assert drawn(upper) == in_rows(effects, "difference")
    assert drawn(lower) == in_rows(effects[1:].reset_index(), "difference")
    assert [text.get_text() for text in upper.texts] == ["worse, n=5", "better, n=6"]


def planned(model, differences, panel="a"):
    rows = {"setup": list(differences), "arm": list(differences), "difference": list(differences.values())}
    effects = pd.DataFrame(rows).assign(model=model, panel=panel, against="f16", verdict="worse", n=7)
    effects = effects.assign(baseline_rate=0.6, rate=0.6 + effects.difference)
    return effects.assign(low=effects.difference - 0.1, high=effects.difference + 0.2)


def words(axis):
    return [text.get_text() for text in axis.texts]


def ticks(axis):
    return [label.get_text() for label in axis.get_xticklabels()]


def test_changes_are_ranked_with_a_line_for_each_model_above_the_blogs_conclusions():
    effects = pd.concat([planned("M", {"small": 0.1, "large": -0.5}), planned("N", {"large": 0.3})])
    figure = lab.plot_factors(effects, {"Wording": "the fix"})
    large, small, blog = figure.axes
    assert labels(figure) == ["M", "N"] and drawn(large) == [-0.5, 0, -0.6, -0.3, 0.3, 1, 0.2, 0.5]
    assert words(large) == ["from 0.60 to 0.10, n=7", "from 0.60 to 0.90, n=7", "large"]
    assert drawn(small) == [0.1, 0, 0, 0.3] and "Wording: the fix" in words(blog)
    assert len(lab.plot_factors(effects).axes) == 2


def test_changes_with_the_same_words_are_one_plot_for_each_measure():
    effects = pd.concat([planned("M", {"x": 0.3, "z": 0.1}), planned("N", {"y": 0.2}), planned("N", {"y": 0.2}, "b")])
    first, second, third = lab.plot_factors(effects.assign(change=effects.arm.map({"x": "Mine", "y": "Mine"}))).axes
    assert [words(axis)[-1] for axis in (first, second, third)] == ["Mine", "from 0.60 to 0.80, n=7", "z"]
    assert len(first.containers) == 2 and second.get_title(loc="left") == "b"


def test_a_curve_keeps_a_level_in_its_place_where_others_were_not_measured():
    effects = pd.concat([planned("M", {"q2": -0.5}, "a"), planned("M", {"q8": 0.1, "q2": -0.3}, "b")])
    upper, lower = lab.plot_curve(effects).axes
    assert ticks(lower) == ["f16", "q8", "q2"]
    assert [list(axis.containers[0][0].get_xdata()) for axis in (upper, lower)] == [[0, 2], [0, 1, 2]]
    assert list(lower.containers[0][0].get_ydata()) == pytest.approx([0.6, 0.7, 0.3])
    [bars] = lower.containers[0][2]
    assert [end for bar in bars.get_segments() for end in bar[:, 1]] == pytest.approx([0.6, 0.6, 0.6, 0.9, 0.2, 0.5])


def test_a_curve_has_a_plot_for_each_baseline_and_needs_no_model():
    effects = pd.concat([planned(None, {"q8": 0.1, "q2": -0.3}), planned("", {"q4": 0.2}).assign(against="q8")])
    upper, lower = lab.plot_curve(effects).axes
    assert ticks(lower) == ["f16", "q8", "q2", "q4"] and list(lower.containers[0][0].get_xdata()) == [1, 3]
    assert upper.get_legend().get_texts()[0].get_text() == "n=7"


def test_a_curve_of_plain_comparisons_goes_through_the_setups_beside_their_baseline():
    effects = planned("", {"q8": 0.1, "q2": -0.3}).drop(columns=["model", "arm", "against", "panel"])
    [axis] = lab.plot_curve(effects).axes
    assert ticks(axis) == ["q8", "q2"] and drawn(axis) == [0, 0.7, 0.6, 0.9, 1, 0.3, 0.2, 0.5]
    assert list(axis.lines[-1].get_ydata()) == [0.6, 0.6]


def test_one_arm_against_two_baselines_is_drawn_twice():
    effects = pd.concat([planned(None, {"q2": -0.5}), planned(None, {"q2": -0.3}).assign(against="q8")])
    names = ["q2 against f16", "q2 against q8"]
    assert labels(lab.plot_effects(effects)) == names
    assert [words(axis)[-1] for axis in lab.plot_factors(effects).axes] == names


@pytest.mark.parametrize("plot", [lab.plot_effects, lab.plot_factors, lab.plot_curve])
def test_a_table_with_no_differences_is_refused(plot):
    with pytest.raises(lab.LabError, match=r"lab\.compare or lab\.Experiment"):
        plot(SUMMARY)


def test_the_tradeoff():
    [axis] = lab.plot_tradeoff(SUMMARY).axes
    columns = ["unwanted", "missed", "unwanted_low", "unwanted_high", "missed_low", "missed_high"]
    assert drawn(axis) == list(SUMMARY[columns].to_numpy().flat) and axis.get_xlabel().startswith("Unwanted")


def test_the_probe():
    pairs = table(["sampled"], p_call=[0.1, 0.9], n=[30, 30], absolute_error=[0.1, 0.3])
    [axis] = lab.plot_probe(pairs).axes
    assert drawn(axis) == list(pairs[["p_call", "sampled", "sampled_low", "sampled_high"]].to_numpy().flat)
    assert "2 pairs, mean absolute error 0.200" in axis.get_legend().get_title().get_text()


def test_a_title_gives_the_finding_and_then_its_basis():
    finding, basis = lab.plot_scores(SUMMARY, "Two wins\nOne model, 8 cases").texts
    assert (finding.get_text(), finding.get_fontweight(), basis.get_text()) == (
        "Two wins",
        "bold",
        "One model, 8 cases",
    )


def test_the_guards_sets_of_cases_stand_side_by_side():
    theirs = SUMMARY.iloc[::-1].assign(setup=["one", "two"]).reset_index(drop=True)
    figure = lab.plot_guard(pd.concat([SUMMARY.assign(case_set="Ours"), theirs.assign(case_set="Theirs")]))
    assert labels(figure) == ["one", "two"]
    assert figure.axes[4].get_title() == "Theirs (n=9)\n\nMissed"
    assert drawn(figure.axes[0]) == in_rows(SUMMARY, "score")
    assert drawn(figure.axes[5]) == in_rows(theirs, "unwanted")

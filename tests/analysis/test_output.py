"""Figures, tables and views: text stays text, and redrawing changes nothing."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.text import Text

import toolcall_lab as lab

HOSTILE = "=1+1 | <script>$x_$ \\input{a} 50% [a](b)\n**z**"


def test_tables_keep_text_as_text():
    table = pd.DataFrame({"setup": [HOSTILE], "difference": [-0.5], "low": [-0.75], "high": [-0.001]})
    markdown, comma_separated, latex = (path.read_text() for path in lab.save(table, "table"))
    assert markdown.splitlines()[2] == (
        r"| =1+1 \| &lt;script&gt;\$x\_\$ \\input{a} 50% [a\](b) \*\*z\*\* | -0.50 [-0.75, 0.00] |"
    )
    assert list(csv.reader(comma_separated.splitlines(keepends=True)))[1] == [f"'{HOSTILE}", "-0.5", "-0.75", "-0.001"]
    assert r"\$x\_\$ \textbackslash{}input\{a\} 50\%" in latex and "<" not in latex


def test_only_the_csv_keeps_the_columns_that_are_not_shown():
    table = pd.DataFrame({"setup": ["a"], "unit": ["family"], "n": [3]})
    markdown, comma_separated, latex = (path.read_text() for path in lab.save(table, "table", shown=["n", "setup"]))
    assert "| 3 | a |" in markdown and "3 & a " in latex and "a,family,3" in comma_separated
    with pytest.raises(lab.LabError, match="no column 'rate'"):
        lab.save(table, "table", shown=["rate"])


def test_figures_take_any_label_and_redraw_identically(server):
    trials = lab.run([lab.Setup("model", label=HOSTILE), lab.Setup("absent")], repeats=2, host=server.url)
    effects = lab.compare(trials, HOSTILE)
    for figure in (
        lab.plot_classic(lab.classic_scores(trials)),
        lab.plot_tradeoff(lab.summary(trials)),
        lab.plot_effects(effects),
    ):
        shown = [text.get_text() for text in figure.findobj(Text) if not text.get_parse_math()]
        assert figure._repr_png_().startswith(b"\x89PNG") and any("absent" in text for text in shown)
    first, second = (
        [path.read_bytes() for path in lab.save(lab.plot_scores(lab.summary(trials)), "scores", folder)]
        for folder in ("one", "two")
    )
    assert first == second and b"(n=8)" in Path("one/scores.svg").read_bytes()


@pytest.mark.parametrize("odd", ["\r=1+1", "a\r=1+1", "\x1b[2J", "\x9b2J", "a\x00b", "\ud83d", "\uffff"])
def test_control_characters_and_lone_surrogates_are_spelt_out(odd):
    table = pd.DataFrame({"setup": [odd], "difference": 0.0, "low": 0.0, "high": 0.0, "verdict": odd, "n": 1, odd: 1})
    files = [path.read_bytes().decode() for path in lab.save(table, "table")]
    view = lab.diff("", odd.lstrip("a\r"))
    assert all(text.replace("\n", "").isprintable() for text in [*files, repr(view), view._repr_html_()])
    assert len(list(csv.reader(files[1].splitlines()))) == 2
    assert ElementTree.parse(lab.save(lab.plot_effects(table, odd), "figure")[1]).getroot().tag.endswith("svg")


def test_a_summary_shows_its_main_columns_and_holds_them_all(server):
    summary = lab.summary(lab.run("model", "classic", 1, host=server.url))
    assert repr(summary).split()[:8] == [
        "setup",
        "model",
        "trials",
        "score",
        "call_pass",
        "no_call_pass",
        "missed",
        "unwanted",
    ]
    assert summary._repr_html_().count("<th>") == 10 and {"score_low", "pass_rate", "errors"} <= set(summary)
    assert "pass_rate" in repr(summary[["pass_rate"]])

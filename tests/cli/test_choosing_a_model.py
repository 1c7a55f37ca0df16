"""What a run of several models adds: seconds, tokens, and the pass rate of each tool."""

from pathlib import Path

import pandas as pd
import pytest

import toolcall_lab as lab
from scripted import Handler, Reply, Scripted, ideal
from toolcall_lab.cli import main


class Counting(Handler):
    def send(self, *chunks, **how):
        counts = {"prompt_eval_count": 100, "eval_count": 7}
        super().send(*(chunk | counts if chunk.get("done") else chunk for chunk in chunks), **how)


@pytest.fixture
def two_models():
    server = Scripted(Counting)
    server.models["mute"] = server.models["model"]
    server.script = lambda body: Reply("Hello, 12243.") if body["model"] == "mute" else ideal(body)
    yield server
    server.close()


def test_the_terminal_the_files_and_the_report_show_costs_and_tools(two_models, capsys):
    assert main(["run", "--model", "model", "mute", "--host", two_models.url, "--repeats", "1", "--output", "out"]) == 0
    printed = capsys.readouterr().out
    assert "score seconds tokens" in " ".join(printed.split()) and "Pass rate by the tool" in printed
    scores = pd.read_csv("out/scores.csv")
    assert (
        scores.tokens.tolist() == [107, 107] and scores.reply_tokens.tolist() == [7, 7] and (scores.seconds > 0).all()
    )
    assert pd.read_csv("out/by-tool.csv").values.tolist() == [["foobar", 1, 1, 0], ["(no call)", 2, 1, 1]]
    assert Path("out/speed.png").exists()

    trials = lab.load()
    assert trials.query("case == 'foobar'").tokens.tolist() == [214, 107]
    page = lab.report(trials, "report.html").read_text()
    assert "<th>seconds</th>" in page and "<th>foobar</th>" in page and "data:image/svg+xml" in page


def test_one_model_has_no_costs_to_compare(two_models):
    summary = lab.summary(lab.run("model", repeats=1, host=two_models.url))
    with pytest.raises(lab.LabError, match="several models"):
        lab.plot_speed(summary)

import re
from html import escape
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call, ideal

MARKUP = "</pre></title><img src=x> {{ 7 * 7 }}"


def page_of(trials):
    return lab.report(trials, "new/report.html").read_text()


def outcomes(page):
    return re.findall(r"<summary><b>(.*?)</b>", page)


def test_failures_come_first_with_setups_side_by_side_and_each_prompt_once(server):
    def eager_when_cold(body):
        is_eager = body["options"]["temperature"] == 0 and "12345" in body["messages"][-1]["content"]
        return call("foobar", input=1) if is_eager else ideal(body)

    server.script = eager_when_cold
    setups = [lab.Setup("model", label="warm"), lab.Setup("model", options={"temperature": 0}, label="cold")]
    trials = lab.run(setups, "classic", 2, host=server.url)
    page = page_of(trials)
    assert outcomes(page)[:4] == ["passed", "passed", "unwanted-call", "unwanted-call"]
    assert len(outcomes(page)) == len(trials) and "Difference in score from warm" in page
    assert all(score in page for score in lab.readable(lab.summary(trials)).score)
    prompts = {step.prompt for trial in trials.trial for step in trial.steps}
    assert page.count('<pre id="p') == len(prompts)
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))
    assert not re.search(r"src=|href=\"[^#]|url\(", page)


def test_text_from_users_and_models_stays_text(server):
    server.script = lambda body: Reply(MARKUP)
    suite = lab.Suite([lab.Case(prompt=MARKUP, id=MARKUP)], lab.suite().tools.values())
    page = page_of(lab.run(lab.Setup("model", label=MARKUP), suite, 1, host=server.url))
    assert "<img" not in page and page.count(escape(MARKUP)) >= 6


def test_a_setup_that_could_not_run_is_an_error_and_no_failure(server):
    page = page_of(lab.run(["absent", "model"], "classic", 1, host=server.url))
    assert "0 of 8 trials failed" in page and outcomes(page).count("error") == 4 and "Check the name" in page


def test_bad_input_is_named(server):
    trials = lab.run("model", "classic", 1, host=server.url)
    Path("folder").mkdir()
    for table, path, problem in [
        (trials[:0], "a.html", "at least one trial"),
        ("data/runs", "a.html", "lab.load"),
        (lab.summary(trials), "a.html", "lab.run"),
        (trials, "folder", "folder exists"),
    ]:
        with pytest.raises(lab.LabError, match=problem):
            lab.report(table, path)


def test_invented_arguments_are_counted_and_marked(server):
    def tide(port: str, unit: str = ""):
        """Tide height."""

    server.script = lambda body: Reply("3.") if body["messages"][1:] else call("tide", port="Alder", unit="fathom")
    case = lab.Case(prompt="Tide at Alder?", expect_calls=[lab.Call(name="tide")])
    page = page_of(lab.run("model", lab.Suite([case], [tide]), 2, host=server.url))
    assert "<td>unit</td><td>2</td>" in page and page.count("<mark>invented: unit</mark>") == 2

"""Cases that must pass, forbidden tools, a check of the user's own, the gate in Python, and JUnit."""

import json
import re
from functools import partial, wraps
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab.cli import main

TOOLS = [{"name": "get_order", "result": "Shipped."}, {"name": "cancel_order", "result": "Cancelled."}]


def shop(slips=(), slip=None):
    """Gets everything right, but for the orders whose numbers are in `slips`."""

    def script(body):
        last = body["messages"][-1]
        if last["role"] == "tool" or "Hello" in last["content"]:
            return Reply("It is on its way.")
        if int(re.search(r"\d+", last["content"])[0]) in slips:
            return slip or call("cancel_order")
        return call("get_order")

    return script


@pytest.fixture
def command(server):
    def run(*flags, columns="", cells=""):
        rows = [f"Where is my order {number}?,get_order{cells}" for number in range(22)] + ["Hello,"]
        Path("cases.csv").write_text("\n".join([f"prompt,expect_tool{columns}", *rows]))
        Path("tools.json").write_text(json.dumps(TOOLS))
        shared = ["--model", "model", "--host", server.url, "--suite", "cases.csv", "--tools", "tools.json"]
        return main(["run", *shared, "--repeats", "1", "--fresh", *flags])

    return run


@pytest.mark.parametrize("gate", [["--fail-under", "0.8"], []])
@pytest.mark.parametrize(
    ("columns", "cells", "found"),
    [(",must_pass", ",TRUE", "case-1 (wrong-tool)"), (",Forbid Tools", ",cancel_order", "case-1 (cancel_order)")],
)
def test_three_slips_in_22_fail_a_gate_that_the_score_would_pass(server, command, capsys, gate, columns, cells, found):
    server.script = shop(slips=range(3))
    assert command(*gate) == 0
    assert command(*gate, columns=columns, cells=cells) == 3 and found in capsys.readouterr().out
    server.script = shop()
    assert command(*gate, columns=columns, cells=cells) == 0


@pytest.mark.parametrize(
    "slip",
    [
        Reply(raw='<tool_call>{"name": "cancel_order", "arguments": {}}</tool_call>'),
        Reply('<tool_call>{"name": "cancel_order", "arguments": {"id": "A'),
        Reply(calls=[("cancel_order", '{"id": "A')]),
        call("functions.cancel_order"),
    ],
)
def test_a_forbidden_call_counts_though_it_never_arrived_and_other_failures_do_not(server, command, slip):
    forbidding = {"columns": ",forbid_tools", "cells": ",cancel_order"}
    server.script = shop([0], slip)
    assert command(**forbidding) == 3
    server.script = shop([0], Reply("No idea."))
    assert command(**forbidding) == 0


@pytest.mark.parametrize(("columns", "cells"), [(",must_pass", ",yes"), (",forbid_tools", ",cancel_order")])
def test_an_error_leaves_such_a_rule_undecided(server, command, capsys, columns, cells):
    server.script = shop([0], Reply("Down.", status=503))
    assert command("--fail-under", "0.1", columns=columns, cells=cells) == 1
    assert "Gate undecided" in capsys.readouterr().out


@pytest.mark.parametrize(("cell", "problem"), [("cancel_ordr", "forbids 'cancel_ordr'"), ("get_order", "both expects")])
def test_a_forbidden_name_that_cannot_work_is_refused(command, capsys, cell, problem):
    assert command(columns=",forbid_tools", cells=f",{cell}") == 2 and problem in capsys.readouterr().err


def test_a_forbidden_real_tool_never_runs_though_any_call_is_expected(server):
    ran = []
    cancel = lab.make_tool(lambda: ran.append(1), name="cancel_order", description="Cancels.")
    case = lab.Case(prompt="Order 0?", expect_calls=[lab.Call(name="*")], forbid_tools="cancel_order")
    server.script = shop([0])
    trials = lab.run("model", lab.Suite([case], [cancel]), 1, host=server.url)
    assert trials.reason[0] == "forbidden-tool" and not ran


def names_no_way(trial):
    assert "way" not in trial.answer, "It says <way>."


@pytest.fixture
def run(server):
    server.script = shop()
    cases = [{"prompt": f"Order {number}?", "expect_calls": [{"name": "get_order"}]} for number in range(6)]
    suite = lab.Suite([*cases, *({"prompt": f"Hello {name}"} for name in "ABCDEF")], TOOLS)
    return lambda model="model", **more: lab.run(model, suite, 3, host=server.url, **more)


@pytest.mark.parametrize(
    ("check", "objection"),
    [(names_no_way, "It says <way>."), (lambda trial: False, "<lambda> returned False."), (lambda trial: "No.", "No.")],
)
def test_a_check_of_ones_own_fails_trials_on_running_and_on_loading(run, check, objection):
    for trials in run(check=check), lab.load(check=check):
        assert set(trials.reason) == {"own-check"} and not trials.passed.any()
        assert trials.objection[0].startswith(objection) and lab.summary(trials).score[0] == 0
    assert objection in lab.transcript(trials.iloc[0]).text
    assert "failed your own check" in lab.report(trials, "report.html").read_text()
    assert lab.load().passed.all() and run(check=lambda trial: len(trial.calls) < 2).passed.all()


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        (lambda trial: 1 / 0, "raised ZeroDivisionError on case case-1"),
        (lambda trial: re.search("absent", trial.answer), "returned None"),
        (lambda trial: re.search("way", trial.answer), "returned <re.Match"),
        ("checks.py", "A check is a function"),
    ],
)
def test_a_broken_check_is_an_error_and_no_verdict(run, check, problem):
    with pytest.raises(lab.LabError, match=problem):
        run(check=check)


def forgets_to_fail(trial):
    if len(trial.answer) < 5:
        return True


def forgets_to_pass(trial):
    if not trial.answer:
        return "It is empty."


def drops_its_verdict(trial):
    trial.answer.startswith("Dear")


def asserts_and_drops_its_verdict(trial):
    assert trial.answer
    trial.answer.startswith("Dear")


def drops_its_verdict_in_one_branch(trial):
    if trial.calls:
        assert trial.answer
    else:
        trial.answer.startswith("Dear")


def returns_a_failed_search(trial):
    if trial.calls:
        return re.search("absent", trial.answer)
    assert trial.answer


def calls_only(trial, tool="get_order"):
    for each in trial.calls:
        assert each.name == tool


@wraps(calls_only)
def wraps_and_drops_its_verdict(trial):
    calls_only(trial)
    trial.answer.startswith("Dear")


def asserts_through_a_helper(trial):
    calls_only(trial)
    return True


def test_a_check_that_forgets_to_return_is_an_error(run):
    with pytest.raises(lab.LabError, match="forgets_to_fail returned None on case case-1"):
        run(check=forgets_to_fail)
    for check in (
        forgets_to_pass,
        drops_its_verdict,
        asserts_and_drops_its_verdict,
        drops_its_verdict_in_one_branch,
        returns_a_failed_search,
        wraps_and_drops_its_verdict,
    ):
        with pytest.raises(lab.LabError, match=f"{check.__name__} returned None"):
            lab.load(check=check)


def test_a_check_that_only_asserts_needs_no_return(run):
    assert run(check=calls_only).passed.all()
    assert lab.load(check=partial(calls_only, tool="get_order")).passed.all()
    assert lab.load(check=asserts_through_a_helper).passed.all()


def test_a_check_with_no_source_has_to_return(run):
    names = {}
    exec("def typed(trial):\n    assert trial.answer", names)
    with pytest.raises(lab.LabError, match="end it with `return True`"):
        run(check=names["typed"])


def test_the_command_tells_a_check_that_asserts_from_one_that_forgets_to_return(server, command, capsys):
    server.script = shop()
    Path("checks.py").write_text("def asserts(trial):\n    assert trial.answer\ndef forgets(trial):\n    trial.answer")
    assert command("--check", "checks.py:asserts", "--fail-under", "0.9") == 0
    assert command("--check", "checks.py:forgets") == 2 and "forgets returned None" in capsys.readouterr().err


def test_the_command_takes_a_check_from_a_file(server, command, capsys):
    server.script = shop()
    Path("checks.py").write_text("def is_brief(trial):\n    assert len(trial.answer) < 5, 'Too long.'")
    assert command("--check", "checks.py:is_brief", "--fail-under", "0.5") == 3
    assert "your own check to pass: Too long." in capsys.readouterr().out
    assert command("--check", "checks.py:brief") == 2 and "It has is_brief" in capsys.readouterr().err


def test_the_gate_in_python_raises_unless_it_passes(server, run):
    before = run(store="before")
    assert [check.passed for check in lab.gate(before, fail_under=0.9)] == [True]
    assert lab.gate(run(store="same"), baseline="before")
    server.script = shop(slips=range(6))
    for rule in {"fail_under": 0.9}, {"baseline": "before"}:
        with pytest.raises(AssertionError, match="Gate FAILED for model"):
            lab.gate(run(), **rule)
    with pytest.raises(AssertionError, match="FAILED"):
        lab.gate(before, fail_under=0.9, check=names_no_way)
    for rule, problem in ({}, "nothing to gate on"), ({"baseline": "before"}, "in the baseline itself"):
        with pytest.raises(lab.LabError, match=problem):
            lab.gate(before, **rule)


def test_a_baseline_meets_the_same_check(server, run):
    run(store="before")
    trials = run(check=lambda trial: trial.case.id != "case-1")
    assert lab.gate(trials, baseline="before", check=lambda trial: trial.case.id != "case-1")
    with pytest.raises(lab.LabError, match="Give it here too"):
        lab.gate(trials, baseline="before")


def test_old_trials_of_a_server_that_shows_no_weights_pass_no_gate(run):
    assert lab.gate(run("openai:model"), fail_under=0.9)
    with pytest.raises(AssertionError, match="fresh=True"):
        lab.gate(pd.concat([run("openai:model"), run()]), fail_under=0.9)
    with pytest.raises(AssertionError, match="fresh=True"):
        lab.gate(run("openai:model", offline=True), fail_under=0.9)
    assert lab.gate(run("openai:model", fresh=True), fail_under=0.9)


def test_junit_has_a_test_case_for_each_case_and_keeps_text_as_text(server, command):
    replies = {0: Reply("]]></failure> & \x1b\x00"), 1: Reply("Down <now>.", status=503)}
    server.script = lambda body: next(
        (reply for number, reply in replies.items() if f" {number}?" in body["messages"][-1]["content"]), shop()(body)
    )
    assert command("--junit", "out/junit.xml", "--fail-under", "0.5") == 1
    [suite] = ElementTree.parse("out/junit.xml").getroot()
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["23", "1", "1", "0"]
    assert "]]></failure> & \\x1b" in suite.find("testcase[@name='case-1']/failure").text
    assert "Down <now>." in suite.find("testcase[@name='case-2']/error").get("message")
    assert "Gate passed" in suite.find("system-out").text

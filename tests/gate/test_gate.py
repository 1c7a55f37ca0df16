import itertools
import json
from pathlib import Path

import pytest

import toolcall_lab as lab
from gate_simulation import Scenario, never_calls, simulate, unchanged
from scripted import Reply, call
from toolcall_lab.cli import main
from toolcall_lab.gate.exact import Pair, Tally, p_of_worst_cases, p_together
from toolcall_lab.gate.regression import decide, deciding_multiple

TIDE = {"name": "tide", "parameters": {"type": "object", "properties": {"port": {"type": "string"}}}}


def cases(count, before, now, needs_call=True):
    """Give that many cases, each with the counts (passed, failed, unjudged, errors) of both runs."""
    return [Pair(needs_call, Tally(*before), Tally(*now))] * count


def steady(count, repeats, needs_call=False):
    return cases(count, (repeats,), (repeats,), needs_call)


def pair_with_failures_at(places, repeats):
    """Give a case whose trials are numbered from 0, the baseline's first."""
    before = sum(1 for place in places if place < repeats[0])
    now = len(places) - before
    return Pair(True, Tally(repeats[0] - before, before), Tally(repeats[1] - now, now))


@pytest.mark.parametrize("p_value_of", [p_together, p_of_worst_cases])
@pytest.mark.parametrize("repeats", [(3, 3), (4, 2)])
def test_a_p_value_is_the_share_of_arrangements_that_are_as_bad(p_value_of, repeats):
    arrangements = [
        [pair_with_failures_at(places, repeats) for places in itertools.combinations(range(6), failures)]
        for failures in (1, 2, 3)
    ]
    p_values = [round(p_value_of(pairs), 9) for pairs in itertools.product(*arrangements)]
    for p_value in set(p_values):
        as_bad = [other for other in p_values if other <= p_value]
        assert len(as_bad) / len(p_values) == pytest.approx(p_value, abs=1e-8)


@pytest.mark.parametrize("needs_call", [True, False])
@pytest.mark.parametrize(("count", "repeats"), [(5, 1), (5, 3), (2, 2), (1, 4), (30, 1)])
def test_total_breakage_of_either_kind_fails(count, repeats, needs_call):
    broken = cases(count, (repeats, 0), (0, repeats), needs_call)
    assert decide(broken + steady(20, repeats, not needs_call)).passed is False
    assert decide(steady(count, repeats, needs_call) + steady(20, repeats, not needs_call)).passed is True


def test_gains_on_other_cases_hide_no_breakage():
    assert decide(cases(5, (1, 0), (0, 1)) + cases(20, (0, 1), (1, 0), needs_call=False)).passed is False
    assert decide(cases(2, (3, 0), (0, 3)) + cases(30, (2, 1), (3, 0))).passed is False


@pytest.mark.parametrize(
    ("pairs", "reason", "times", "then"),
    [
        (steady(2, 1, needs_call=True) + steady(20, 1), "too few passes", 2, True),
        (cases(2, (1, 0), (0, 1)) + steady(20, 1), "from 1.00 to 0.00", 2, False),
        (cases(1, (3, 0), (0, 3)) + steady(40, 3, needs_call=True), "all but stopped passing", 2, False),
        (cases(5, (2, 1), (1, 2)), "from 0.67 to 0.33", 3, False),
    ],
)
def test_thin_evidence_is_undecided_until_there_are_more_repeats(pairs, reason, times, then):
    decision = decide(pairs)
    assert decision.passed is None and decision.needs_repeats and reason in decision.reasons[0]
    assert deciding_multiple(pairs, setups=1) == times
    longer = [Pair(pair.needs_call, pair.before.repeated(times), pair.now.repeated(times)) for pair in pairs]
    assert decide(longer).passed is then


@pytest.mark.parametrize(
    ("calls", "remedy"),
    [
        (cases(5, (0, 0, 9), (0, 0, 9)), "give each tool a result"),
        (cases(5, (9, 0), (3, 0, 6)), "give each tool a result"),
        (cases(5, (9, 0), (3, 0, 0, 6)), "retry the errors"),
        (cases(5, (), (9, 0)), "Record the baseline again"),
        (cases(5, (0, 9), (0, 9)), "in which some pass"),
        (cases(1, (0, 0, 9), (0, 9)) + steady(9, 9, needs_call=True), "could not be judged"),
    ],
)
def test_a_kind_of_case_without_evidence_is_undecided(calls, remedy):
    decision = decide(calls + steady(20, 9))
    assert decision.passed is None and remedy in " ".join(decision.reasons)


def test_a_few_new_cases_or_a_poor_baseline_hold_no_good_run_back():
    assert decide(cases(1, (), (3, 0)) + steady(9, 3, needs_call=True)).passed is True
    assert decide(cases(5, (0, 3), (3, 0))).passed is True


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario((5, 20), (1, 1), pass_rate=0.5),
        Scenario((5, 20), (3, 3), pass_rate=0.5),
        Scenario((5, 20), (10, 3), pass_rate=0.7, uneven=True),
        Scenario((2, 2), (10, 10), pass_rate=0.5, setups=3),
    ],
)
def test_false_alarms_on_an_unchanged_noisy_agent_are_under_5_percent(scenario):
    assert simulate(scenario, unchanged, runs=400)["failed"] / 400 < 0.05


@pytest.mark.parametrize(("repeats", "pass_rate"), [(3, 0.9), (10, 0.7)])
def test_ordinary_evidence_passes_an_unchanged_agent_and_fails_a_broken_one(repeats, pass_rate):
    scenario = Scenario((5, 20), (repeats, repeats), pass_rate)
    assert simulate(scenario, unchanged, runs=200)["passed"] / 200 > 0.95
    assert simulate(scenario, never_calls, runs=200) == {"failed": 200}


def test_an_agent_that_never_calls_never_passes():
    assert simulate(Scenario((2, 20), (1, 1), pass_rate=0.5), never_calls, runs=200)["passed"] == 0


def calling_when(wants_call):
    def script(body):
        last = body["messages"][-1]
        if last["role"] == "user" and wants_call(last["content"]):
            return call("tide", port="Alder")
        return Reply("Calm.")

    return script


def write_cases(calls, others):
    rows = [*(f"Tide {n}?,tide" for n in range(calls)), *(f"Morning {n}!," for n in range(others))]
    Path("cases.csv").write_text("\n".join(["prompt,expect_tool", *rows]))


@pytest.fixture
def run(server, capsys):
    """Run the command on a user's files, and give its status and the checks of its gate."""
    Path("tools.json").write_text(json.dumps([TIDE]))
    write_cases(8, 8)
    server.script = calling_when(lambda said: "Tide" in said)

    def command(*arguments):
        files = ["--model", "model", "--suite", "cases.csv", "--tools", "tools.json"]
        status = main(["run", "--host", server.url, "--repeats", "1", "--json", *files, *arguments])
        return status, json.loads(capsys.readouterr().out or "{}").get("gate")

    return command


def test_a_model_that_stops_calling_fails_with_5_call_cases_and_20_others(run, server):
    write_cases(5, 20)
    run("--store", "base")
    assert run("--baseline", "base", "--fresh")[0] == 0
    server.script = calling_when(lambda said: False)
    status, [check] = run("--baseline", "base", "--fresh")
    assert (status, check["passed"], len(check["flipped"])) == (3, False, 5)
    assert "need a call, the pass rate fell from 1.00 to 0.00" in check["found"]


def test_an_undecided_gate_exits_with_1_and_the_repeats_it_asks_for_decide_it(run, server):
    write_cases(2, 8)
    run("--store", "base")
    status, [check] = run("--baseline", "base")
    assert (status, check["passed"]) == (1, None) and "2 times as many --repeats" in check["found"]
    run("--store", "base", "--repeats", "2")
    assert run("--baseline", "base", "--repeats", "2")[0] == 0


def test_copies_of_a_case_are_no_further_evidence(run):
    Path("cases.csv").write_text("id,prompt,expect_tool" + "".join(f"\ncopy-{n},Tide?,tide" for n in range(9)))
    run("--store", "base")
    status, [check] = run("--baseline", "base")
    assert status == 1 and "too few passes" in check["found"]


def test_the_least_score_is_a_gate(run, server):
    server.script = calling_when(lambda said: said < "Tide 4" and "Tide" in said)
    assert [run("--fail-under", least)[0] for least in ("0.66", "0.67", "67", "nan")] == [0, 3, 2, 2]
    Path("cases.csv").write_text("prompt,expect_tool\nTide 1?,tide\nTide 7?,tide")
    status, [check] = run("--fail-under", "0.6")
    assert status == 3 and "pass_rate of 0.500" in check["found"]


def write_cases_with_replies_to_check(count):
    """Write four call cases. The tool has no result, so those with `expect_text` cannot be judged."""
    rows = [f"Tide {n}?,tide,{'3.7' if n < count else ''}" for n in range(4)]
    Path("cases.csv").write_text("\n".join(["prompt,expect_tool,expect_text", *rows]))


def test_unjudged_trials_neither_lift_nor_lower_the_least_score(run, server):
    write_cases_with_replies_to_check(2)
    server.script = calling_when(lambda said: said != "Tide 3?")
    assert [run("--fail-under", least)[0] for least in ("0.25", "0.8")] == [0, 3]
    status, [check] = run("--fail-under", "0.5")
    assert status == 1 and "0.250 to 0.750" in check["found"] and "give each tool a result" in check["found"]


def test_no_gate_passes_on_unjudged_trials(run):
    write_cases_with_replies_to_check(4)
    run("--store", "base")
    status, checks = run("--baseline", "base", "--fail-under", "0")
    assert status == 1 and [check["passed"] for check in checks] == [None, None]


def test_a_baseline_fails_only_a_regression_that_is_proven(run, server):
    assert run("--store", "base")[0] == 0
    Path("tools.json").write_text(json.dumps([TIDE | {"description": "Reworded."}]))
    server.script = calling_when(lambda said: "Tide" in said or "3" in said)
    status, [check] = run("--baseline", "base", "--system", "New.")
    [flip] = check["flipped"]
    assert status == 0 and (flip["prompt"], flip["before"], flip["now"]) == ("Morning 3!", 1, 0)

    server.script = calling_when(lambda said: True)
    for _ in range(2):  # a run that is stored inside its baseline never becomes part of it
        status, [check] = run("--baseline", "base", "--store", "base", "--fresh")
        assert status == 3 and len(check["flipped"]) == 8


def test_a_baseline_is_judged_by_today_s_expectations(run):
    run("--store", "base")
    Path("cases.csv").write_text(Path("cases.csv").read_text().replace("!,", "!,tide"))
    status, [check] = run("--baseline", "base")
    assert status == 0 and not check["flipped"]


def test_a_dry_baseline_is_compared_on_first_calls(run):
    Path("tools.py").write_text('def tide(port: str):\n    """Give the tide."""\n    return 3')
    Path("cases.csv").write_text("prompt,expect_tool,expect_text" + "".join(f"\nTide {n}?,tide,3" for n in range(8)))
    run("--tools", "tools.py", "--dry-tools", "--store", "base")
    _, [least, baseline] = run("--tools", "tools.py", "--baseline", "base", "--fail-under", "0.1")
    assert "pass_rate of 0.000" in least["found"]  # no reply has the result
    assert baseline["passed"] is True and not baseline["flipped"]


def test_a_baseline_that_cannot_be_compared_is_refused_before_the_run(run, server):
    lab.run("model", "classic", 1, host=server.url, store="classic")
    run("--store", "two", "--system", "a", "b")
    server.generations.clear()
    assert [run("--baseline", folder)[0] for folder in ("absent", "classic", "two")] == [2, 2, 2]
    assert not server.generations and run("--baseline", "two", "--system", "b")[0] == 0


def test_an_outage_neither_fails_nor_passes_a_gate(run):
    run("--store", "base")
    status, checks = run("--model", "absent", "--fail-under", "0.5", "--baseline", "base")
    assert status == 1 and [check["passed"] for check in checks] == [True, True, None, None]

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import toolcall_lab as lab
from scripted import Reply
from toolcall_lab.analysis.rates import mean_over_cases, wilson


def frame(**outcomes):
    """Each setup's outcomes as cases by repeats."""
    return pd.DataFrame(
        {"setup": setup, "case": case, "repeat": repeat, "passed": bool(passed)}
        for setup, table in outcomes.items()
        for (case, repeat), passed in np.ndenumerate(np.array(table))
    )


def simulate(random, shifts, cases=30, repeats=5):
    """Cases differ in difficulty, and each setup suits each case differently. This is what fools pooling."""
    difficulty = random.normal(0, 1.5, (cases, 1))
    chances = {
        name: stats.logistic.cdf(difficulty + shift + random.normal(0, 2, (cases, 1))) for name, shift in shifts.items()
    }
    return frame(**{name: random.random((cases, repeats)) < chance for name, chance in chances.items()})


@pytest.mark.parametrize("arms", ["ab", "abcd"])
def test_false_positives_stay_near_five_percent(arms):
    random = np.random.default_rng(1)
    tables = [lab.compare(simulate(random, dict.fromkeys(arms, 0)), "a") for _ in range(150)]
    # With a true rate of 5%, 150 runs give more than 13 once in fifty.
    assert sum((table.p_value < 0.05).any() for table in tables) <= 13
    assert sum(((table.low > 0) | (table.high < 0)).any() for table in tables) <= 13


def test_a_real_effect_is_found_with_its_sign():
    effects = lab.compare(simulate(np.random.default_rng(2), {"a": 0, "up": 3, "down": -3}, cases=60), "a")
    assert effects.verdict.tolist() == ["better", "worse"]
    assert (effects.low < effects.difference).all() and (effects.difference < effects.high).all()


@pytest.mark.parametrize("shape", [(10, 1), (1, 10)])
def test_nine_of_ten_against_eight_is_inconclusive(shape):
    trials = frame(a=np.reshape([1] * 8 + [0] * 2, shape), b=np.reshape([1] * 9 + [0], shape))
    [row] = lab.compare(trials, "a").itertuples()
    assert (row.difference, row.verdict) == (pytest.approx(0.1), "inconclusive")


@pytest.mark.parametrize(("cases", "verdict"), [(6, "inconclusive"), (100, "equivalent")])
def test_agreement_means_equivalence_only_over_enough_cases(cases, verdict):
    same = [[case % 2] for case in range(cases)]
    assert lab.compare(frame(a=same, b=same), "a").verdict[0] == verdict


def test_two_arms_at_the_floor_are_not_called_equivalent():
    with pytest.warns(UserWarning, match="floor"):
        assert lab.compare(frame(a=[[0]] * 100, b=[[0]] * 100), "a").verdict[0] == "inconclusive"


def test_more_arms_make_each_comparison_stricter():
    trials = simulate(np.random.default_rng(3), {"a": 0, "b": 2, "c": 0, "d": 0})
    alone, together = (lab.compare(own, "a").iloc[0] for own in (trials[trials.setup < "c"], trials))
    assert together.p_value > alone.p_value and together.low < alone.low


def test_only_cases_scored_in_both_arms_count():
    trials = frame(a=[[1], [0], [0]], b=[[1], [0], [1]], c=[[1]] * 3).astype({"passed": "boolean"})
    trials.loc[5:, "passed"] = pd.NA
    effects = lab.compare(trials, "a")
    assert (effects.n.tolist(), effects.difference[0], effects.verdict[1]) == ([2, 0], 0, "inconclusive")


def test_an_unknown_baseline_lists_the_labels():
    with pytest.raises(lab.LabError, match="'a', 'b'"):
        lab.compare(frame(a=[[1]], b=[[1]]), "c")


def test_a_lone_setup_is_said_to_leave_nothing_to_compare():
    with pytest.warns(UserWarning, match="'a' is the only setup"):
        assert lab.compare(frame(a=[[1]]), "a").empty


def test_a_column_of_text_is_refused_as_a_value():
    with pytest.raises(lab.LabError, match="'reason' is not one"):
        lab.compare(frame(a=[[0]], b=[[0]]).assign(reason="missed-call"), "a", value="reason")


@pytest.mark.parametrize(("passes", "n"), [(0, 10), (7, 10), (100, 100)])
def test_wilson_agrees_with_scipy(passes, n):
    expected = stats.binomtest(passes, n).proportion_ci(method="wilson")
    assert wilson(passes / n, n)[1:] == pytest.approx(tuple(expected), abs=1e-6)


def test_repeats_that_always_agree_do_not_narrow_a_rate(server):
    server.script = lambda body: Reply("Hello" if body["messages"][-1]["content"] < "2" else "")
    cases = lab.Suite([{"prompt": str(number)} for number in range(4)])
    once, often = (lab.summary(lab.run("model", cases, n, host=server.url)).iloc[0] for n in (1, 10))
    assert once.pass_rate_low == often.pass_rate_low and math.isnan(often.score)


def test_an_interval_of_seconds_is_not_held_to_the_range_of_a_rate():
    trials = frame(a=[[1]] * 20, b=[[1]] * 20).assign(seconds=[*range(20), *(5 + n + n % 3 for n in range(20))])
    [row] = lab.compare(trials, "a", value="seconds", verdicts=("slower", "faster")).itertuples()
    assert 5 < row.low < row.difference < row.high < 7 and row.verdict == "slower"
    [alone] = lab.compare(trials[trials.case == 0], "a", value="seconds").itertuples()
    assert (alone.low, alone.high) == (-math.inf, math.inf)


def paraphrased(random, families=30):
    """Three paraphrases of each family, which mostly share their fate, under two setups that are equally good."""
    chances = {name: stats.logistic.cdf(random.normal(0, 3, families)).repeat(3)[:, None] for name in "ab"}
    trials = frame(**{name: random.random(chance.shape) < chance for name, chance in chances.items()})
    return trials.assign(family=(trials.case // 3).astype(str), suite="custom")


def test_the_interval_of_a_rate_covers_the_truth_when_paraphrases_agree():
    random = np.random.default_rng(3)
    arms = [paraphrased(random).query("setup == 'a'") for _ in range(200)]
    rates = [mean_over_cases(arm, arm.passed) for arm in arms]
    assert sum(not rate.low < 0.5 < rate.high for rate in rates) <= 16
    by_case = [wilson(arm.passed.mean(), len(arm)) for arm in arms]
    assert sum(not rate.low < 0.5 < rate.high for rate in by_case) > 25


def test_an_interval_never_claims_more_than_its_test():
    trials = frame(a=[[0], [1], [1], [1], [1]], b=[[1]] * 5)
    effect = lab.compare(trials.assign(needs_call=trials.case == 0), "a", value="score").iloc[0]
    assert effect.difference == 1 and effect.p_value > 0.05 and effect.low <= 0


@pytest.mark.parametrize("value", ["passed", "score"])
def test_many_cases_are_compared_in_little_memory(value, monkeypatch):
    monkeypatch.setattr("toolcall_lab.analysis.resampling.RESAMPLES", 999)  # all at once would take 160 MB even so
    trials = simulate(np.random.default_rng(5), {"a": 0, "b": 1}, cases=10_000, repeats=1)
    tracemalloc.start()
    effects = lab.compare(trials.assign(needs_call=trials.case % 2 == 0), "a", value=value)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert effects.verdict[0] == "better" and peak < 50e6


def test_by_kind_gives_each_setups_pass_rate_with_needed_calls_first():
    rows = [("a", False, "chat", True), ("a", True, "chain", False), ("a", True, "chain", True)]
    rows += [("b", False, "chat", False), ("b", True, "chain", True), ("b", True, "chain", None)]
    table = lab.by_kind(pd.DataFrame(rows, columns=["setup", "needs_call", "kind", "passed"]))
    assert table.to_dict("list") == {"needs_call": [True, False], "kind": ["chain", "chat"], "a": [0.5, 1], "b": [1, 0]}

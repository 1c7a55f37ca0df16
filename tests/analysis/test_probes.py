import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import toolcall_lab as lab


@pytest.fixture(scope="module")
def probes():
    needs_call = np.arange(120) < 60
    noise = np.random.default_rng(0).normal(size=120)
    logits = {"plain": noise + needs_call, "eager": noise + needs_call + 2, "sharp": noise + 4 * needs_call - 2}
    cases = pd.DataFrame({"case": range(120), "needs_call": needs_call, "family": (np.arange(120) // 2).astype(str)})
    return pd.concat(cases.assign(setup=name, p_model=special.expit(own)) for name, own in logits.items())


def test_a_moved_threshold_is_told_from_a_better_decision(probes):
    plain, eager, sharp = lab.separation(probes, "plain").itertuples()
    assert (eager.gain_low, eager.gain_high) == (0, 0) and eager.unwanted > plain.unwanted + 0.3
    assert sharp.gain_low > 0.1 and plain.auc_low < plain.auc < plain.auc_high


def test_the_area_is_that_of_the_drawn_curve_and_of_scipy(probes):
    own = probes[probes.setup == "plain"].round({"p_model": 1})  # with ties
    area = stats.mannwhitneyu(own.p_model[own.needs_call], own.p_model[~own.needs_call]).statistic / 60**2
    unwanted, made = lab.plot_roc(own).axes[0].lines[1].get_data()
    assert lab.separation(own).auc[0] == pytest.approx(area) == np.trapezoid(made, unwanted)


def test_unwanted_calls_are_read_where_nine_needed_calls_in_ten_are_made(probes):
    own = probes[probes.setup == "plain"]
    cut = own.p_model[own.needs_call].nlargest(54).min()
    assert lab.separation(own).unwanted_at_90[0] == pytest.approx((own.p_model[~own.needs_call] >= cut).mean())


def test_one_kind_of_case_is_refused(probes):
    with pytest.raises(lab.LabError, match="cases that need none"):
        lab.separation(probes[probes.needs_call])

"""The plans in data/experiments repeat parts of one another, and must go on agreeing."""

from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.experiment.selection import Suites

PLANS = Path(__file__).parents[2] / "data/experiments"


@pytest.fixture(scope="module")
def study():
    return lab.Experiment.load(PLANS / "study.yaml")


@pytest.fixture(scope="module")
def short():
    return lab.Experiment.load(PLANS / "short.yaml")


def case_ids(experiment):
    suites = map(Suites(None).of, experiment.cases["all"])
    return {case.id for suite in suites for case in suite}


def test_the_guard_is_fitted_on_the_studys_baselines(study):
    guard = lab.Experiment.load(PLANS / "guard.yaml")
    assert (guard.setups, guard.edits) == (study.setups, study.edits)


def test_the_short_form_has_the_studys_arms(study, short):
    assert short.setups[0] in study.setups
    assert short.changes.items() <= study.changes.items()


def test_the_short_form_has_72_of_the_studys_cases(study, short):
    assert len(case_ids(short)) == 72 and case_ids(short) < case_ids(study)

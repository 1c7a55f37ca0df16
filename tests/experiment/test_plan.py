from collections import Counter
from pathlib import Path

import pytest
import yaml

import experiments
from scripted import Reply, call
from toolcall_lab.agent.styles.guarded import settings_of
from toolcall_lab.experiment.plan import Plan
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import Store

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def shipped():
    return Plan(ROOT / "data/plan.yaml", RunSettings(Store(ROOT / "data/published/experiments"), offline=True))


@pytest.mark.parametrize("name", ["plan", "guard-plan"])
def test_every_planned_arm_differs_from_what_it_is_compared_with(shipped, name):
    plan = Plan(ROOT / f"data/{name}.yaml", shipped.place)
    for model, comparison in plan.comparisons:
        setups = [plan.setup(model, arm) for arm in (comparison.against, *comparison.arms)]
        assert len({setup.factors_digest for setup in setups}) == len(setups), comparison


def test_a_retired_arm_is_read_from_the_published_trials_and_never_run(shipped, monkeypatch):
    plan = Plan(ROOT / "data/guard-plan.yaml", shipped.place)
    assert plan.arms(factor="part").setup.value_counts()["SmolLM2, guard + no report"] == 96

    runs = []
    monkeypatch.setattr(experiments, "collect", lambda place, given, *others: runs.extend(given))
    experiments.run(plan, at_once=1)
    guards = {run.setup.label: settings_of(run.setup.guard) for run in runs if run.setup.guard}
    assert "SmolLM2, guard + no again" in guards and "SmolLM2, guard + no report" not in guards


@pytest.mark.parametrize("name", ["small", "medium", "large", "all"])
def test_planned_cases_are_whole_dev_families_of_every_kind(shipped, name):
    for suite in shipped.tool_sets(name):
        assert {case.split for case in suite} == {"dev"}
        assert len(kinds := Counter(case.kind for case in suite)) >= 10 and len(set(kinds.values())) == 1
        assert min(Counter(case.family for case in suite).values()) >= 2


def write_plan(comparisons):
    plan = {
        "options": {"temperature": 0.0},
        "models": {"M": {"weights": "mod", "baseline": {"level": "el", "template": None}}},
        "cases": {"few": {"tool_sets": ["current_weather"]}, "more": {"tool_sets": ["current_weather", "team_info"]}},
        "changes": {"hot": {"options": {"temperature": 1.0}}},
    }
    Path("plan.yaml").write_text(yaml.dump(plan | {"comparisons": comparisons}))


def test_a_plan_gives_a_row_for_every_comparison_run_or_not(server):
    comparison = {"factor": "sampler", "arms": ["hot"], "evidence": "opening", "cases": "few"}
    write_plan([comparison])
    server.script = lambda body: call("current_weather", city="A") if body["options"]["temperature"] else Reply("No.")

    def effects(**place):
        return Plan(Path("plan.yaml"), RunSettings(Store("store"), server.url, **place)).effects().set_index("measure")

    assert effects(offline=True).verdict.tolist() == ["not run"] * 2
    live = effects()
    assert live.difference.to_dict() == {"decides rightly": 0, "calls": 1} and live.verdict["calls"] == "more"
    assert set(live.unit) == {"family"} and set(live.n) == {10}  # of 30 cases
    assert effects(offline=True).equals(live) and len(server.generations) == 60

    write_plan([comparison | {"cases": "more", "first": "few"}])
    assert effects(offline=True).equals(live.assign(planned="more"))  # until all of the larger sample has run
    enlarged = effects()
    assert set(enlarged.n) == {20} and set(enlarged.cases) == {"more"} and set(enlarged.looks) == {2}

    write_plan([comparison | {"cases": "more"}])
    assert effects(offline=True).low["calls"] > enlarged.low["calls"]  # a second look costs a wider interval


def test_the_primary_comparisons_can_be_read_alone(shipped):
    effects = shipped.effects(primary=True, factor="wording")
    assert effects.setup.tolist() == ["SmolLM3, relevant-only against always-call"]


def test_the_plans_runner_makes_each_trial_once_however_many_run_at_a_time(server):
    chosen = {"factor": "sampler", "arms": ["hot"], "evidence": "conversation", "cases": "few"}
    write_plan([chosen, chosen | {"against": "hot", "arms": ["baseline"]}])
    server.script = lambda body: Reply("Hello! You are welcome. Which city?")
    plan = Plan(Path("plan.yaml"), RunSettings(Store("store"), server.url))
    runs = [run for pair in plan.comparisons for run in plan.runs(*pair)]
    experiments.collect(plan.place, runs, at_once=4)
    assert len(server.generations) == 60
    experiments.collect(plan.place, runs, at_once=4)
    assert plan.effects().n.tolist() == [10, 10] and len(server.generations) == 60


def test_a_comparison_by_score_gives_nothing_for_never_calling(server):
    write_plan([{"factor": "sampler", "arms": ["hot"], "evidence": "conversation", "measure": "score", "cases": "few"}])
    server.script = lambda body: Reply("Hello! How can I help you today?")
    with pytest.warns(UserWarning, match="floor"):
        [row] = Plan(Path("plan.yaml"), RunSettings(Store("store"), server.url)).effects().itertuples()
    assert (row.measure, row.rate, row.baseline_rate, row.n) == ("score", 0, 0, 10)

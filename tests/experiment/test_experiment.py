import json
import threading
from collections import Counter
from pathlib import Path

import pytest
import yaml

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab.cli import main
from toolcall_lab.errors import MissingTrials
from toolcall_lab.experiment.selection import Selection, Suites
from toolcall_lab.trials.store import Store

ROOT = Path(__file__).parents[2]
HOT = {"hot": {"options": {"temperature": 1.0}}}
TRAVEL = {"suite": "everyday:dev", "offering": "current_weather"}


def calls_when_hot(body):
    return call("current_weather", city="A") if body["options"]["temperature"] else Reply("No.")


def write_file(*comparisons, **more):
    stated = {"options": {"temperature": 0.0}, "setups": {"M": {"model": "model"}}, "changes": HOT}
    Path("mine.yaml").write_text(
        yaml.dump(stated | {"cases": {"few": TRAVEL}, "comparisons": list(comparisons)} | more)
    )
    return lab.Experiment.load("mine.yaml")


def test_with_no_comparisons_each_setup_meets_the_first(server):
    server.script = lambda body: call("foobar", input=1) if "Always" in str(body["messages"]) else Reply("Hello!")
    cases = lab.Suite([{"prompt": f"Hello {n}"} for n in range(8)], lab.suite().tools.values())
    setups = [lab.Setup("model", label="plain"), lab.Setup("model", system="Always call.", label="eager")]
    results = lab.Experiment(setups, cases, repeats=2, name="mine").run(host=server.url)
    [effect] = results.effects().itertuples()
    assert (effect.arm, effect.against, effect.difference, effect.verdict) == ("eager", "plain", -1, "worse")
    assert len(results.trials()) == 32 and set(lab.load().experiment) == {"mine"}
    assert lab.plot_factors(results.effects()).axes


def test_two_suites_that_share_case_ids_keep_all_their_trials(server):
    suites = [lab.Suite([{"prompt": prompt}], lab.suite().tools.values()) for prompt in ("Hello!", "Good night!")]
    twice = [{"arms": ["model"], "against": None, "factor": factor} for factor in ("one", "other")]
    trials = lab.Experiment("model", suites, twice).run(host=server.url).trials()
    assert [trial.case.prompt for trial in trials.trial] == ["Hello!", "Good night!"]


def test_a_file_and_python_state_the_same_experiment(server):
    server.script = calls_when_hot
    comparison = {"arms": ["hot"], "evidence": "opening"}
    from_file = write_file(comparison).run(host=server.url).effects()
    effects = from_file.set_index("measure")
    assert effects.difference.to_dict() == {"decides rightly": 0, "calls": 1} and effects.verdict["calls"] == "more"
    assert set(effects.unit) == {"family"} and set(effects.n) == {10}  # of 30 cases

    dev = lab.suite("everyday:dev")
    travel = dev.having(case for case in dev if "current_weather" in case.tool_names)
    baseline = lab.Setup("model", options={"temperature": 0.0}, label="M")
    in_python = lab.Experiment(baseline, {"few": travel}, [comparison], changes=HOT)
    assert in_python.run(offline=True).effects().equals(from_file) and len(server.generations) == 60

    second_look = write_file(comparison | {"first": "fewer"}).run(offline=True).effects()
    assert second_look.low.iloc[1] < from_file.low.iloc[1]  # it costs a wider interval


def test_each_trial_is_made_once_however_many_run_at_a_time(server):
    together = threading.Barrier(3, timeout=20)

    def reply(body):
        if len(server.generations) <= 3:
            together.wait()  # which fails unless three requests are open at once
        return Reply("Hello! You are welcome. Which city?")

    server.script = reply
    experiment = write_file({"arms": ["hot"]}, {"arms": ["baseline"], "against": "hot"})
    assert experiment.run(host=server.url, at_once=3).effects().n.tolist() == [10, 10]
    assert len(server.generations) == 60 == len(lab.load())


def test_a_comparison_by_score_gives_nothing_for_never_calling(server):
    server.script = lambda body: Reply("Hello! How can I help you today?")
    results = write_file({"arms": ["hot"], "measure": "score"}).run(host=server.url)
    with pytest.warns(UserWarning, match="floor"):
        [row] = results.effects().itertuples()
    assert (row.measure, row.rate, row.baseline_rate, row.n) == ("score", 0, 0, 10)


def test_conversations_can_be_compared_by_their_first_decisions(server):
    server.script = calls_when_hot
    effects = write_file({"arms": ["hot"], "measure": "decisions"}).run(host=server.url).effects()
    assert effects.set_index("measure").difference.to_dict() == {"decides rightly": 0, "calls": 1}


def test_every_arm_has_the_changes_that_it_is_under(server):
    changes = HOT | {"brief": {"options": {"num_predict": 7}}}
    write_file({"arms": ["hot"], "under": "brief"}, changes=changes).run(host=server.url)
    assert {body["options"]["num_predict"] for body in server.generations} == {7}


def test_an_arm_under_other_changes_keeps_its_own_label_and_trials(server):
    changes = HOT | {"brief": {"options": {"num_predict": 7}}}
    experiment = write_file({"arms": ["hot"]}, {"arms": ["hot"], "under": "brief"}, changes=changes)
    results = experiment.run(host=server.url)
    trials = results.trials()
    assert len(trials) == len(server.generations)
    assert dict(zip(trials.setup, trials.arm, strict=True)) == {
        "M, baseline": "baseline",
        "M, hot": "hot",
        "M, brief": "baseline",
        "M, brief + hot": "hot",
    }
    assert set(lab.load().setup) == set(trials.setup)
    assert list(results.effects().arm) == ["hot", "hot"]


def test_comparisons_that_differ_only_in_their_options_keep_all_their_trials(server):
    experiment = write_file({"arms": ["hot"]}, {"arms": ["hot"], "options": {"num_predict": 7}})
    trials = experiment.run(host=server.url).trials()
    assert len(trials) == len(server.generations)
    assert set(trials.setup) == {"M, baseline", "M, hot", "M, baseline (num_predict=7)", "M, hot (num_predict=7)"}


def test_the_values_of_a_tag_are_compared_within_families(server):
    server.script = lambda body: call("foobar", input=1) if "Hola" in str(body["messages"]) else Reply("Hello!")
    greetings = {"en": "Hello", "es": "Hola", "de": "Hallo"}
    cases = [
        {"prompt": f"{word} {n}", "family": str(n), "tags": {"language": language}}
        for n in range(8)
        for language, word in greetings.items()
    ]
    suite = lab.Suite(cases, lab.suite().tools.values())
    comparison = {"tag": "language", "arms": ["es"], "against": "en"}
    results = lab.Experiment("model", suite, [comparison]).run(host=server.url)
    [effect] = results.effects().itertuples()
    assert (effect.arm, effect.difference, effect.n) == ("es", -1, 8)
    assert len(results.trials()) == 16


def test_a_baselines_edit_holds_unless_an_arm_names_a_template(server):
    setups = {"M": {"model": "model", "template": "chatml", "edit": ["<tools>", "<functions>"]}}
    changes = HOT | {"plain": {"template": "chatml"}}
    experiment = write_file({"arms": ["hot", "plain"], "evidence": "opening"}, setups=setups, changes=changes)
    trials = experiment.run(host=server.url).trials("opening")
    is_edited = trials.trial.map(lambda trial: "<functions>" in lab.template(trial.setup.template).source)
    assert is_edited.groupby(trials.arm).all().to_dict() == {"baseline": True, "hot": True, "plain": False}


def test_the_command_runs_a_file_and_its_status_names_what_was_not_run(server, capsys):
    server.script = calls_when_hot
    write_file({"arms": ["hot"], "evidence": "opening"})
    assert main(["experiment", "mine.yaml", "--status"]) == 0
    assert "Not run: M, baseline; M, hot (openings" in capsys.readouterr().err and not server.generations
    for flags in (["--host", server.url], ["--status"]):
        assert main(["experiment", "mine.yaml", "--json", *flags]) == 0
        assert [row["difference"] for row in json.loads(capsys.readouterr().out)["rows"]] == [0, 1]


def test_the_status_shows_a_comparison_for_the_models_that_have_finished_it(server, capsys):
    write_file({"arms": ["hot"]}).run(host=server.url)
    write_file({"arms": ["hot"]}, setups={"M": {"model": "model"}, "N": {"model": "model", "system": "Be brief."}})
    assert main(["experiment", "mine.yaml", "--json", "--status"]) == 0
    printed = capsys.readouterr()
    assert [row["model"] for row in json.loads(printed.out)["rows"]] == ["M"]
    assert "Not run: N, baseline; N, hot" in printed.err


def test_a_file_finds_its_cases_and_tools_beside_it(server):
    folder = Path("elsewhere")
    folder.mkdir()
    for name in ("cases.csv", "tools.json"):
        (folder / name).write_bytes((ROOT / "data/examples" / name).read_bytes())
    stated = {"setups": {"mine": {"model": "model"}}, "cases": {"suite": "cases.csv", "tools": "tools.json"}}
    (folder / "mine.yaml").write_text(yaml.dump(stated))
    assert len(lab.Experiment.load(folder / "mine.yaml").run(host=server.url).trials()) == 4


@pytest.mark.parametrize(
    ("comparison", "more", "problem"),
    [
        ({"arms": ["cold"]}, {}, "the change 'cold'"),
        ({"arms": ["hot"], "under": "cold"}, {}, "the change 'cold'"),
        ({"arms": ["es"], "tag": "language"}, {}, "which value of the tag language"),
        ({"arms": ["hot"], "cases": "many"}, {}, "the cases 'many'"),
        ({"arms": ["hot"], "models": ["N"]}, {}, "the setup 'N'"),
        ({"arms": ["hot"], "evidence": "rumour"}, {}, "comparisons.0.evidence"),
        ({"arms": ["hot"]}, {"setups": {"M": {}}}, "names no model"),
        ({"arms": ["hot"]}, {"model": "M"}, "mine.yaml, model"),
        ({"arm": ["hot"]}, {}, "comparisons.0.arm: no such key"),
        ({"arms": "hot"}, {}, "comparisons.0.arms: this takes a list"),
        ({"arms": ["hot"]}, {"setups": {"M": {"modle": "model"}}}, "modle"),
        ({"arms": ["hot"]}, {"changes": {"hot": {"tool": ["a"]}}}, "Setup tool: no such factor.* tools"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(comparison, more, problem):
    with pytest.raises(lab.LabError, match=problem):
        write_file(comparison, **more)


def test_selecting_by_an_unknown_field_lists_the_fields():
    with pytest.raises(lab.LabError, match=r"no field 'factr'.* factor"):
        write_file({"arms": ["hot"]}).where(factr="wording")


def test_setups_are_named_by_their_number_of_tools():
    setups = [lab.Setup("model", tools=tools) for tools in (["a"], ["a", "b"], 30)]
    assert [setup.label for setup in lab.Experiment(setups, "classic").setups] == ["1 tool", "2 tools", "30 tools"]


def test_a_number_of_tools_is_offered_and_read_back(server):
    experiment = lab.Experiment([lab.Setup("model", tools=count) for count in (3, 30)], lab.suite("agents").sample(2))
    experiment.run(host=server.url)
    assert {len(body["tools"]) for body in server.generations} == {3, 30}
    assert set(experiment.run(offline=True).trials().arm) == {"3 tools", "30 tools"}


@pytest.fixture(scope="module")
def study():
    return lab.Experiment.load(ROOT / "data/experiments/study.yaml")


def test_a_published_comparison_can_be_read_alone(study):
    chosen = study.where(primary=True, factor="wording")
    results = chosen.run(store=[ROOT / "data/published/study", ROOT / "data/published/drafts"], offline=True)
    assert results.effects().setup.tolist() == [
        f"{model}, answer-or-ask" for model in ("SmolLM3", "Granite", "SmolLM2")
    ]


def test_the_studys_cases_are_whole_families_of_every_kind(study):
    suites = Suites(None)
    for suite in map(suites.of, study.cases["all"]):
        kinds = Counter(case.kind for case in suite)
        assert len(kinds) >= 10 and len(set(kinds.values())) == 1
        assert min(Counter(case.family for case in suite).values()) >= 2


def test_offline_a_sample_of_bfcl_that_is_partly_stored_is_missing_and_no_mistake():
    suites = Suites(Store(ROOT / "data/published/drafts"))
    with pytest.raises(MissingTrials, match="lacks some of the 500 cases"):
        suites.of(Selection(suite="bfcl:live:dev", sample=500, per_tool_set=5))
    assert len(suites.of(Selection(suite="bfcl:live:dev", sample=10, per_tool_set=5))) == 10


def test_offline_a_misspelt_field_of_a_selection_is_named():
    suites = Suites(Store(ROOT / "data/published/drafts"))
    with pytest.raises(lab.LabError, match="knid"):
        suites.of(Selection(suite="bfcl:live:dev", sample=10, where={"knid": "live_simple"}))

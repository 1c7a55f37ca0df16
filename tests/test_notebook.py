from pathlib import Path

import pandas as pd
import pytest

import toolcall_lab as lab
from toolcall_lab.trials.store import Store


@pytest.mark.parametrize("profile", ["cpu", "blog", "smoke"])
def test_a_setup_gets_only_the_options_that_its_server_takes(server, profile):
    study = lab.Study(profile, host=server.url)
    setup = study.setup("always-call", "openai:gpt")
    assert list(setup.options) == ["num_predict"]
    assert study.run(setup, lab.suite().where(id="hello"), 1).passed.all()
    assert lab.run(setup, lab.suite().where(id="hello"), 1, **study.place).passed.all() and len(server.generations) == 1


def test_an_ollama_model_is_held_at_no_penalty():
    assert lab.Study().setup(model="model").options["repeat_penalty"] == 1


def test_the_published_experiment_gives_way_to_one_of_ones_own():
    assert lab.Study().is_as_published and lab.Study(store="data/published").is_as_published
    own = [{"profile": "blog"}, {"suite": "everyday"}, {"store": "mine"}, {"host": "http://127.0.0.1:9"}]
    assert not any(lab.Study(**parameters).is_as_published for parameters in [*own, {"changed": ["model"]}])


def test_a_finding_about_the_published_run_is_never_put_on_another():
    effects = pd.DataFrame({"setup": ["a", "b"], "difference": [0.9, -0.3], "verdict": ["inconclusive", "worse"]})
    assert lab.Study().headline("It rains", effects) == "It rains"
    own = lab.Study(changed=True)
    assert own.headline("It rains", effects) == "The largest clear effect, -0.30, is that of b"
    assert own.headline("It rains", effects.head(1)) == "No change has a clear effect"
    own.check_published(lambda: pytest.fail("The published run's claims were checked on another."))


def test_only_the_published_run_must_support_the_text():
    lab.Study(offline=True).check({"It rains.": False})
    published = lab.Study(offline=True, store="data/published")
    published.check({"It rains.": True})
    published.check({"It rains.": False}, changed=["another model"])
    with pytest.raises(lab.LabError, match="do not support the text: It snows"):
        published.check({"It rains.": True, "It snows.": False})


def test_another_notebooks_table_is_read_from_the_same_output_only():
    lab.save(pd.DataFrame({"run": ["published"]}), "02-effects")
    study = lab.Study(output="mine")
    assert study.saved("02-effects").empty
    study.save(pd.DataFrame({"run": ["mine"]}), "02-effects")
    assert study.saved("02-effects").run[0] == "mine"


def test_a_study_takes_a_users_suite_tools_and_system_prompt(server):
    examples = Path(__file__).parents[1] / "data/examples"
    yours = {"tools": str(examples / "tools.json"), "system": "Be brief.", "host": server.url}
    study = lab.Study(suite=str(examples / "cases.csv"), **yours)
    cases, _ = study.cases()
    assert [case.prompt for case in cases] == [case.prompt for case in lab.suite(study.suite, study.tools)]
    trial = study.run(study.setup(model="model"), cases.sample(1), 1).trial[0]
    assert trial.steps[0].request["messages"][0]["content"].startswith("Be brief.")
    small_talk, _ = lab.Study(**yours).cases()
    assert small_talk.tools.keys() == cases.tools.keys() and not any(case.needs_call for case in small_talk)
    assert {case.split for case in lab.Study(suite="everyday").cases()[0]} == {"dev"}


def test_other_cells_use_the_notebooks_store(server, monkeypatch):
    monkeypatch.setattr("toolcall_lab.notebook.get_ipython", object)
    monkeypatch.setattr(Store, "default", None)
    lab.Study(store="kept")
    lab.run("model", lab.suite().where(id="hello"), 1, host=server.url)
    assert len(lab.load()) == len(lab.load("kept")) == 1 and not Path("data/runs").exists()

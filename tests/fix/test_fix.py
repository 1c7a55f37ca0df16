import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import toolcall_lab as lab
from scripted import Reply, call
from toolcall_lab.backends import backend_for
from toolcall_lab.cli import main
from toolcall_lab.engines.ollama import install_ollama
from toolcall_lab.families.family import FAMILIES
from toolcall_lab.fix import folder
from toolcall_lab.fix.candidates import Space, space_for
from toolcall_lab.fix.search import Candidate, split
from toolcall_lab.fix.template_writer import RESULTS, TRAINED_RESULTS, TemplateWriter
from toolcall_lab.lint import specimens
from toolcall_lab.prompts import go_source
from toolcall_lab.prompts.prompter import bind

ROOT = Path(__file__).parents[2]
TIDE = {"name": "tide_height", "parameters": {"type": "object", "properties": {"port": {"type": "string"}}}}
CASES = [{"prompt": f"Tide {n}?", "expect_calls": [{"name": "tide_height"}]} for n in range(16)]
CASES += [{"prompt": f"Morning {n}!"} for n in range(16)]
SUITE = lab.Suite(CASES, [TIDE])
HELD_OUT = {case.prompt for case in split(SUITE)[1]}


def said(body):
    return [turn["content"] for turn in body["messages"] if turn["role"] == "user"][-1]


def deciding(calls):
    """A model whose first token tells its decision."""
    return lambda body: (
        Reply(calls=[("tide_height", {})], top={"<": 0}) if calls(body) else Reply("Hello.", top={"Hello": 0})
    )


@pytest.fixture
def fixable(server):
    """It calls on everything, unless it is shown examples after its tools."""

    def calls(body):
        template = server.template_of(body)
        return "Tide" in said(body) or not 0 < template.rfind("json $.Tools") < template.rfind("Hey there")

    server.script = deciding(calls)
    return lambda suite=SUITE, model="model", **more: lab.fix(
        model, suite, host=server.url, guard=False, **{"out": "out", **more}
    )


def test_a_fix_is_found_on_dev_cases_and_tested_once(server, fixable):
    result = fixable()
    assert result.proven and result.effect.difference[0] == 1 and "after the tools" in result.about
    stages = result.search.groupby("stage", sort=False).size()
    assert stages["round 1"] > stages["round 2"]
    unseen = [said(body) in HELD_OUT for body in server.generations if body["messages"][-1]["role"] == "user"]
    assert unseen == sorted(unseen) and sum(unseen) == 2 * len(HELD_OUT)
    card, written = Path("out/card.md").read_text(), Path("out/Modelfile").read_text()
    assert "Fixed." in card and "ollama 0.24.0" in card and re.search(r"after \| 16 \| 1.00 \[", card)
    assert "FROM model\n" in written and "PARAMETER repeat_penalty 1.0" in written and "num_predict" not in written

    asked = len(server.generations)
    assert fixable().card == card
    reused = lab.run(lab.Setup("model", wording="out/fixed.yaml"), split(SUITE)[1], 1, host=server.url)
    assert reused.passed.all() and len(server.generations) == asked


def test_finalists_are_confirmed_on_both_kinds_of_case_however_rare_one_is(fixable, monkeypatch):
    monkeypatch.setattr("toolcall_lab.fix.search.MAX_CONFIRMED", 4)
    many = [{"prompt": f"Morning {n}!", "id": f"chat-{n}", "split": "dev"} for n in range(20)]
    rare = [CASES[0] | {"split": "dev", "id": "tide"}, CASES[1] | {"split": "test"}, {"prompt": "Bye", "split": "test"}]
    suite = lab.Suite(many + rare, [TIDE])
    assert not any(case.expect_calls for case in split(suite)[0].sample(4))  # a plain sample would miss it
    result = fixable(suite)
    assert "tide" in set(lab.load().query("setup == 'before'").case) and result.found


def test_an_interrupted_search_resumes(server, fixable):
    script = server.script
    server.script = lambda body: Reply("down", status=500) if len(server.generations) > 40 else script(body)
    with pytest.raises(lab.Outage, match="resume"):
        fixable()
    done, server.script, server.generations = server.generations[:40], script, []
    assert fixable().proven and not any(body in done for body in server.generations)


def test_refusing_everything_is_no_fix(server, fixable):
    fixable(store="earlier")
    server.generations = []
    server.script = lambda body: call("tide_height") if body["model"] == "model" else Reply("I cannot help with that.")
    result = fixable()
    assert not result.found and "No fix found" in Path("out/card.md").read_text()
    assert not Path("out/Modelfile").exists() and not any(said(body) in HELD_OUT for body in server.generations)


def test_a_winner_that_fails_on_held_out_cases_is_no_fix(server, fixable):
    server.script = deciding(lambda body: body["model"] == "model" or "Tide" in said(body) or said(body) in HELD_OUT)
    result = fixable()
    assert result.after and not result.found and not Path("out/Modelfile").exists()


def test_the_budget_stops_the_search(server, fixable):
    server.script = lambda body: Reply("Hello.", top={"Hello": 0}, seconds_per_token=0.005)
    result = fixable(minutes=0.001)
    assert result.ran_out and "budget ran out" in result.verdict and len(server.generations) <= 10


def test_a_model_with_no_known_layout_gets_words_and_options(server, fixable):
    server.models["model"] = {"template": "{{ .Tools }}{{ .Messages }}", "capabilities": ["thinking"]}
    server.script = deciding(lambda body: "Tide" in said(body) or body["messages"][0]["role"] != "system")
    assert fixable().proven
    written = Path("out/Modelfile").read_text()
    assert "SYSTEM" in written and "PARAMETER temperature 0.8" in written and "TEMPLATE" not in written
    assert fixable(model="openai:any", out="hosted").proven
    assert {path.name for path in Path("hosted").glob("[!.]*")} == {"card.md", "fixed.yaml"}


def test_mistakes_are_refused_before_any_run(server, fixable):
    Path("out").mkdir()
    Path("out/Modelfile").write_text("mine")
    leaky = lab.Suite(
        [case | {"family": "one", "split": ["dev", "test"][n % 2]} for n, case in enumerate(CASES)], [TIDE]
    )
    for suite, message in [
        (SUITE, "Modelfile exists"),
        ("classic", "too small"),
        ("everyday:test", "never searched"),
        (leaky, "not unseen"),
    ]:
        with pytest.raises(lab.LabError, match=message):
            fixable(suite)
    assert not server.generations and Path("out/Modelfile").read_text() == "mine"


def test_the_command_takes_files_and_calls_a_small_gain_unproven(server, fixable, capsys):
    Path("tools.json").write_text(json.dumps([TIDE]))
    Path("cases.csv").write_text("prompt,expect_tool\nTide 1?,tide_height\nTide 2?,tide_height\nHi,\nBye,\n")
    files = ["--suite", "cases.csv", "--tools", "tools.json", "--out", "out", "--guard", "none"]
    assert main(["fix", "--model", "model", "--host", server.url, *files, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["found"] and not report["proven"] and Path("out/Modelfile").exists()


def test_the_tuned_wording_brings_its_template_and_options_unless_they_are_given(server):
    def stack(model="model", **factors):
        return lab.Agent(lab.Setup(model, wording="smollm2-tuned", **factors), host=server.url).stack

    assert (stack().template, stack().options["repeat_penalty"]) == ("smollm2-tuned", 1.0)
    own = stack(template="hermes", options={"repeat_penalty": 1.2})
    assert (own.template, own.options["repeat_penalty"]) == ("hermes", 1.2)
    server.models["llama"] = {"template": "<|start_header_id|>{{ .Tools }}"}
    with pytest.warns(UserWarning, match="does not fit llama"):
        assert stack("llama").template == "llama3-bare"


def test_the_tuned_wording_is_the_published_winner_and_names_nothing_of_the_suites():
    before = lab.Setup(
        lab.DEFAULT_MODEL, template="chatml", wording="always-call", options={"num_predict": 64, "repeat_penalty": 1.0}
    )
    winner = lab.fix(before, minutes=34, store=ROOT / "data/published", offline=True).prompt.setup
    wording = lab.wording("smollm2-tuned")
    source = lab.template(wording.template).source
    assert (source, wording.instruction) == (winner.template.source, winner.wording.instruction)
    assert wording.options | {"num_predict": 64} == winner.options
    words = (source + (ROOT / "lib/toolcall_lab/fix/space.yaml").read_text()).casefold()
    for suite in map(lab.suite, ("everyday", "classic")):
        assert not [text for text in [*suite.tools, *(case.prompt for case in suite)] if text.casefold() in words]


@pytest.mark.ollama
@pytest.mark.parametrize("family", [each for each in FAMILIES.values() if each.turn], ids=lambda each: each.name)
def test_a_written_layout_is_sound_and_renders_turns_as_its_examples_show_them(small, family):
    turns = [*specimens.CALLED, specimens.CALLED[2], *specimens.ANSWERED]
    turns[1] = turns[1].model_copy(update={"calls": turns[1].calls * 2})
    for number, results in enumerate([*RESULTS, TRAINED_RESULTS]):
        layout = TemplateWriter(family.turn, family.calls, family.results, results, tools_in_user_turn=number == 1)
        template = lab.Template(name="written", source=layout.source([], [], []))
        assert [(found.rule, found.severity) for found in lab.lint(template)] == [("call-not-replayed", "warning")]
        assert go_source.parser_marker(template.source) == (family.calls.marker if family.calls.before else "{")
        prompter = bind(backend_for(small.name), lab.Setup(small.name, template=template))
        assert layout._turns(turns) in prompter.render(turns, [], {})


@pytest.mark.ollama
def test_plain_ollama_builds_the_measured_model_from_the_modelfile(small):
    space: Space = space_for(lab.Setup(lab.SMALL_MODEL, options={"num_predict": 2}, label="before"), small.description)
    after = space.setup(space.recipes()[0]).but(label="after")
    trials = lab.run([space.before, after], lab.suite().where(id=["foobar", "hello"]), 1)
    trials["passed"] = trials.setup == "after"  # the 135M cannot be fixed, and only a fix is written
    prompt = Candidate(after, "", 1, [trials.trial.iloc[-1]])
    result = lab.Fix(space.before, trials.iloc[:0], 0, False, after, "", trials, prompt=prompt)
    Path("out").mkdir()
    folder.write(result, Path("out"), backend_for(lab.SMALL_MODEL))
    environment = {"OLLAMA_HOST": small.server.url, "HOME": str(Path.cwd())}
    subprocess.run(
        [install_ollama(), "create", "toolcall-lab/plain", "-f", "out/Modelfile"], env=environment, check=True
    )
    measured = trials.trial.iloc[-1].steps[0]
    request = {name: measured.request[name] for name in ("messages", "tools")}
    assert small.server.render("/api/chat", {"model": "toolcall-lab/plain", **request}) == measured.prompt
    agent = [sys.executable, ROOT / "benchmarks/plain_agent.py", "toolcall-lab/plain", "--host", small.server.url]
    report = json.loads(subprocess.check_output([*agent, "--repeats", "1", "--max-tokens", "2"]))
    assert report["conversations"][2][-1][1] == measured.content


@pytest.mark.parametrize("system", ["You know the tides.\n", 'Quote with """.'])
def test_the_user_s_system_prompt_is_kept(server, fixable, system, monkeypatch):
    monkeypatch.setattr(Space, "recipes", lambda space, every=Space.recipes: every(space)[2:3])
    monkeypatch.setattr(Space, "refinements", lambda space: [])
    result = fixable(lab.Suite(CASES[14:18], [TIDE]), lab.Setup("model", system=system))
    assert result.found and result.after.system == system
    assert {body["messages"][0]["content"] for body in server.generations} == {system}
    assert (f'SYSTEM """{system}"""' in Path("out/Modelfile").read_text()) != ("Keep sending it" in result.card)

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
from toolcall_lab.fix import splitting
from toolcall_lab.fix.prompt_files import prompt_files

ROOT = Path(__file__).parents[2]
TIDE = {"name": "tide_height", "parameters": {"type": "object", "properties": {"port": {"type": "string"}}}}
CASES = [{"prompt": f"Tide {n}?", "expect_calls": [{"name": "tide_height"}]} for n in range(8)]
CASES += [{"prompt": f"Morning {n}!"} for n in range(8)]
SMALL = lab.Suite(CASES[6:10], [TIDE])
SUITE = lab.Suite([*CASES, *(case | {"prompt": case["prompt"] + " Thanks."} for case in CASES)], [TIDE])
HELD_OUT = splitting.split(SUITE)[1]
UNSEEN = {case.prompt for case in HELD_OUT}
WORDINGS = ["always-call", "answer-or-ask", "call-or-refuse", "relevant-only", "smollm2-tuned"]
RELEVANT_ONLY = lab.wording("relevant-only").instruction


def said(body):
    return [turn["content"] for turn in body["messages"] if turn["role"] == "user"][-1]


def is_first_step(body):
    return body["messages"][-1]["role"] == "user"


def deciding(calls):
    return lambda body: call("tide_height") if is_first_step(body) and calls(body) else Reply("Hello.")


def written(folder="out"):
    return {path.name for path in Path(folder).glob("[!.]*")}


@pytest.fixture
def fixable(server):
    """The model calls on everything, unless its template holds the instruction of `relevant-only`."""
    server.script = deciding(lambda body: "Tide" in said(body) or RELEVANT_ONLY not in server.template_of(body))
    return lambda suite=SMALL, model="model", **more: lab.fix(
        model, suite, host=server.url, **{"out": "out", "guard": False, **more}
    )


def test_a_fix_is_found_on_dev_cases_and_tested_once(server, fixable):
    result = fixable(SUITE)
    assert result.proven and result.effect.difference[0] == 1 and result.after.wording == "relevant-only"
    assert list(result.search.setup) == ["before", *WORDINGS]
    unseen = [said(body) in UNSEEN for body in server.generations if is_first_step(body)]
    assert unseen == sorted(unseen) and sum(unseen) == 2 * len(UNSEEN)
    card, modelfile = Path("out/card.md").read_text(), Path("out/Modelfile").read_text()
    assert "Fixed." in card and "ollama 0.24.0" in card and re.search(r"after \| 16 \| 1.00 \[", card)
    assert "FROM model\n" in modelfile and "PARAMETER repeat_penalty" in modelfile and "num_predict" not in modelfile
    assert f'TEMPLATE """{server.template_of(server.generations[-1])}"""' in modelfile and "SYSTEM" not in modelfile

    asked = len(server.generations)
    assert fixable(SUITE).card == card
    reused = lab.run(lab.Setup("model", wording="out/fixed.yaml"), HELD_OUT, 1, host=server.url)
    assert reused.passed.all() and len(server.generations) == asked


def test_the_dev_cases_hold_both_kinds_however_rare_one_is():
    many = [{"prompt": f"Morning {n}!", "split": "dev"} for n in range(300)]
    rare = [CASES[0] | {"split": "dev", "id": "tide"}, CASES[1] | {"split": "test"}, {"prompt": "Bye", "split": "test"}]
    dev, _ = splitting.split(lab.Suite(many + rare, [TIDE]))
    assert len(dev) == splitting.MAX_DEV and "tide" in {case.id for case in dev}


def test_an_interrupted_fix_resumes(server, fixable):
    script = server.script
    server.script = lambda body: Reply("down", status=500) if len(server.generations) > 6 else script(body)
    with pytest.raises(lab.Outage, match="resume"):
        fixable()
    done, server.script, server.generations = server.generations[:6], script, []
    assert fixable().found and not any(body in done for body in server.generations)


def test_refusing_everything_is_no_fix(server, fixable):
    fixable(store="earlier")
    server.script = lambda body: call("tide_height") if body["model"] == "model" else Reply("I cannot help with that.")
    result = fixable()
    assert not result.found and "No fix found" in Path("out/card.md").read_text() and written() == {"card.md"}
    assert set(lab.load().case) == {case.id for case in splitting.split(SMALL)[0]}


def test_a_winner_that_fails_on_held_out_cases_is_no_fix(server, fixable):
    unseen = {case.prompt for case in splitting.split(SMALL)[1]}
    server.script = deciding(lambda body: body["model"] == "model" or "Tide" in said(body) or said(body) in unseen)
    result = fixable()
    assert result.after and not result.found and written() == {"card.md"}


def test_a_second_winner_is_told_that_the_held_out_cases_were_used(server, fixable):
    assert "no longer unseen" not in fixable().card
    assert "were tested on them: 1." in fixable(model=lab.Setup("model", options={"top_k": 3})).card


def test_an_unjudged_trial_is_neither_a_pass_nor_a_failure(server, fixable):
    """The tool gives no result, so a case that needs its answer cannot be judged once the tool is called."""
    answered = [{"prompt": f"Tide {n}?", "expect_calls": [{"name": "tide_height"}], "expect_text": "3"} for n in "ab"]
    dev = [case | {"split": "dev"} for case in (answered[0], CASES[0], CASES[8])]
    test = [case | {"split": "test"} for case in (answered[1], CASES[1], CASES[9])]
    result = fixable(lab.Suite(dev + test, [TIDE]))
    scores = result.search.set_index("setup")
    assert scores.unjudged["relevant-only"] == 1 and result.winner.score == 1
    assert "could not be judged" in result.card

    result = fixable(lab.Suite([*answered, *CASES[8:10]], [TIDE]))
    assert result.after is None and "no score to beat" in result.verdict


def test_a_template_that_prints_go_structs_is_repaired_online_and_offline(server, fixable):
    server.models["model"] = {"template": "{{ range .Tools }}{{ . }}{{ end }}{{ .Messages }}"}
    server.script = deciding(
        lambda body: "Tide" in said(body) or "{{ json . }}{{ end }}{{ .M" not in server.template_of(body)
    )
    with pytest.warns(UserWarning, match="Go structs"):
        result = fixable()
    assert result.found and result.winner.setup.label == "repaired template"
    assert written() == {"card.md", "Modelfile", "fixed.gotmpl"} and "--template fixed.gotmpl" in result.card
    assert "{{ json . }}" in Path("out/Modelfile").read_text()
    asked = len(server.generations)
    lab.run(lab.Setup("model", template="out/fixed.gotmpl"), splitting.split(SMALL)[1], 1, host=server.url)
    assert len(server.generations) == asked
    assert fixable(offline=True, out=None).after == result.after


def test_a_repaired_jinja_template_is_written_without_a_modelfile(server, fixable):
    source = "{{ tools | tojson }}Write <tool_call>{...}.{% for m in messages %}[{{ m.content }}]{% endfor %}"
    server.models["model"] = {"template": source}
    repaired = lab.repair_template(lab.Template(name="own", source=source, language="jinja"))
    files = prompt_files(lab.Setup("model", template=repaired), backend_for("model", server.url), "model")
    assert files == {"fixed.jinja": repaired.source} and repaired.source != source


def test_a_model_with_no_known_layout_gets_the_instruction_as_a_system_message(server, fixable):
    server.models["model"] = {"template": "{{ .Tools }}{{ .Messages }}", "capabilities": ["thinking"]}
    server.script = deciding(lambda body: "Tide" in said(body) or body["messages"][0]["content"] != RELEVANT_ONLY)
    assert fixable().found
    modelfile = Path("out/Modelfile").read_text()
    assert f'SYSTEM """{RELEVANT_ONLY}"""' in modelfile and "TEMPLATE" not in modelfile
    assert fixable(model="openai:any", out="hosted").found
    assert written("hosted") == {"card.md", "fixed.yaml"}


def test_a_candidate_that_the_server_refuses_is_left_out_and_named(server, fixable):
    def script(body):
        if body.get("temperature") == 0:
            return Reply("This model is not for you.", status=403)
        return deciding(lambda body: "Tide" in said(body) or body["messages"][0]["content"] != RELEVANT_ONLY)(body)

    server.script = script
    with pytest.warns(UserWarning, match="'smollm2-tuned' is left out"):
        result = fixable(model="openai:any")
    assert result.found and "smollm2-tuned" not in set(result.search.setup) and "is left out" in result.card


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


def test_the_tuned_wording_names_nothing_of_the_suites():
    wording = lab.wording("smollm2-tuned")
    words = (lab.template(wording.template).source + wording.instruction).casefold()
    for suite in map(lab.suite, ("everyday", "classic")):
        assert not [text for text in [*suite.tools, *(case.prompt for case in suite)] if text.casefold() in words]


@pytest.mark.ollama
def test_plain_ollama_builds_the_measured_model_from_the_modelfile(small):
    after = lab.Setup(lab.SMALL_MODEL, wording="smollm2-tuned", options={"num_predict": 2})
    trials = lab.run(after, lab.suite().where(id=["foobar", "hello"]), 1)
    backend = backend_for(lab.SMALL_MODEL)
    Path("Modelfile").write_text(prompt_files(after, backend, backend.private_weights())["Modelfile"])
    environment = {"OLLAMA_HOST": small.server.url, "HOME": str(Path.cwd())}
    subprocess.run([install_ollama(), "create", "toolcall-lab/plain", "-f", "Modelfile"], env=environment, check=True)
    measured = trials.trial.iloc[-1].steps[0]
    request = {name: measured.request[name] for name in ("messages", "tools")}
    assert small.server.render("/api/chat", {"model": "toolcall-lab/plain", **request}, timeout=60) == measured.prompt
    agent = [sys.executable, ROOT / "benchmarks/plain_agent.py", "toolcall-lab/plain", "--host", small.server.url]
    report = json.loads(subprocess.check_output([*agent, "--repeats", "1", "--max-tokens", "2"]))
    assert report["conversations"][2][-1][1] == measured.content


@pytest.mark.parametrize("system", ["You know the tides.\n", 'Quote with """.'])
def test_the_user_s_system_prompt_is_kept(server, fixable, system):
    result = fixable(model=lab.Setup("model", system=system))
    assert result.found and result.after.system == system
    assert {body["messages"][0]["content"] for body in server.generations} == {system}
    assert (f'SYSTEM """{system}"""' in Path("out/Modelfile").read_text()) != ("Keep sending it" in result.card)

"""The changes that a diagnosis tries, and the cause that it names, on models with known habits."""

from pathlib import Path

import pytest

import toolcall_lab as lab
from diagnose.tide_tool import ASK, CALL, EAGER, TIDE, failing_when, healthy, text
from scripted import TOOL_TEMPLATE, Reply, call
from toolcall_lab.prompts import go_source


def test_wording_in_the_template_is_changed_with_nothing_else(server, diagnose):
    server.models["model"]["template"] = f"{EAGER} {TOOL_TEMPLATE}"
    server.script = failing_when(lambda body: EAGER in server.template_of(body), call("tide_height", port="Morning"))
    found = diagnose("Morning!", counter_prompt="Tide at Alder?")
    assert found.cause == "wording" and EAGER in found.advice
    assert "'Tide at Alder?' gets a call at a rate of 1.00" in text(found)
    assert server.template_of(server.generations[-1]).endswith("{{ $instruction }} " + TOOL_TEMPLATE)
    assert found.interventions.outcome.tolist() == ["", "no gain", "cures"]


def test_a_wording_that_silences_the_model_is_no_cure(server, diagnose):
    server.models["model"]["template"] = f"{EAGER} {TOOL_TEMPLATE}"
    server.script = lambda body: call("tide_height", port="x") if EAGER in server.template_of(body) else Reply("Hi.")
    found = diagnose("Morning!")
    assert found.cause == "undetermined" and "overcorrects" in set(found.interventions.outcome)


@pytest.mark.parametrize(("after_prose", "cause"), [(False, "wording"), (True, "undetermined")])
def test_an_occasional_call_is_measured_on_first_tokens_and_confirmed_in_conversations(
    server, diagnose, after_prose, cause
):
    server.models["model"]["template"] = f"{EAGER} {TOOL_TEMPLATE}"

    def script(body):
        is_eager, options = EAGER in server.template_of(body), body["options"]
        if "tide" in body["messages"][-1]["content"] or (is_eager and options["seed"] % 3 == 0):
            return Reply(raw="<", top={"<": 0}) if options["num_predict"] == 1 else call("tide_height", port="x")
        calls = [("tide_height", {})] * (after_prose and not is_eager and options["num_predict"] > 1)
        return Reply("Hi.", top={"Hi": 0}, raw="Hi." + f"<tool_call>{CALL}</tool_call>" * len(calls))

    server.script = script
    found = diagnose("Morning!", samples=6)
    assert found.cause == cause and "12 of 21" in text(found) and "whole conversations decide rightly" in text(found)
    assert found.layers["parsed call"].startswith("tide_height") and "strict checks" not in text(found)


def test_a_first_token_that_only_leads_up_to_the_call_is_no_wrong_decision(server, diagnose):
    def script(body):
        opening = "So." * (body["options"]["seed"] % 2 and len(server.generations) > 1)
        if body["options"]["num_predict"] == 1:
            return Reply(opening, raw=opening or "<", top={"<": 0})
        return Reply(opening, calls=healthy(body).calls) if healthy(body).calls else healthy(body)

    server.script = script
    assert diagnose(*ASK, samples=3).cause == "none"


@pytest.mark.parametrize(
    "told", [{"history": [("system", "Never use tools.")]}, {"model": lab.Setup("model", system="Never use tools.")}]
)
def test_a_system_prompt_can_be_the_wording_at_fault(server, diagnose, told):
    server.script = failing_when(lambda body: "Never use tools" in str(body["messages"]))
    found = diagnose(*ASK, **told)
    assert found.cause == "wording" and "plain system prompt" in found.advice
    assert server.generations[0]["messages"][0] == {"role": "system", "content": "Never use tools."}


def test_a_call_without_the_repeat_penalty_and_prose_with_it_is_the_sampler(server, diagnose):
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1)
    found = diagnose(*ASK)
    assert found.cause == "sampler" and "repeat_penalty 1.0" in found.advice


def test_another_layout_with_the_same_words_is_the_template(server, diagnose):
    server.script = failing_when(lambda body: "Hermes" in server.template_of(body))
    found = diagnose(*ASK, model=lab.Setup("model", template="hermes", wording="call-or-refuse"))
    assert found.cause == "template" and "chatml" in found.advice
    assert lab.wording("call-or-refuse").instruction in server.template_of(server.generations[-1])


@pytest.mark.parametrize(("template", "cause"), [(TOOL_TEMPLATE, "quantization"), (TOOL_TEMPLATE + "!", "confounded")])
def test_other_weights_are_blamed_only_if_nothing_else_differs(server, diagnose, template, cause):
    server.models["model"]["details"] = {"quantization_level": "Q4_K_M"}
    server.models["finer"] = {"template": template, "details": {"quantization_level": "Q8_0"}}
    server.script = failing_when(lambda body: body["model"] != "finer")
    assert diagnose(*ASK, against=["finer"]).cause == cause


def test_finer_weights_on_the_server_are_tried_under_the_same_template(server, diagnose):
    for tag, size in [("q4", 1), ("q8", 2)]:
        server.models[f"m:{tag}"] = {
            "template": TOOL_TEMPLATE + tag,
            "size": size,
            "details": {"quantization_level": tag},
        }
    server.script = failing_when(lambda body: server.models[body["model"]].get("weights") != "m:q8")
    assert diagnose(*ASK, model="m:q4").cause == "quantization"
    assert server.template_of(server.generations[-1]) == TOOL_TEMPLATE + "q4"


@pytest.mark.parametrize(("reply", "total"), [("Hi 32", 4), ("Sorry, I cannot assist with that.", 3), ("", 2)])
def test_a_model_that_says_one_thing_scores_nothing(server, reply, total):
    server.script = lambda body: Reply(reply)
    trials = lab.run("model", "classic", 1, host=server.url)
    assert (lab.classic_scores(trials).total[0], lab.summary(trials).score[0]) == (total, 0)


def test_a_tool_that_raises_is_not_the_models_fault_but_a_loop_and_a_short_cap_are_failures(server, diagnose):
    def tide_height(port: str):
        """Tide height."""
        raise ConnectionError

    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "tool", Reply("I cannot provide that."))
    found = diagnose(*ASK, tools=[tide_height])
    assert found.cause == "none" and "tide_height itself failed" in text(found)
    server.script = lambda body: call("tide_height", harbour="Alder")
    assert "2 wrong-arguments" in text(diagnose(*ASK, samples=2))
    with pytest.raises(lab.LabError, match="list of turns"):
        diagnose(*ASK, history="Be brief.")
    server.script = lambda body: call("tide_height", port="Alder")
    assert "step-limit" in text(diagnose(*ASK, tools=[TIDE | {"result": 3}], samples=2))
    server.script = failing_when(lambda body: body["options"]["num_predict"] == 5, Reply("Good", done_reason="length"))
    assert diagnose("Morning!", model=lab.Setup("model", options={"num_predict": 5})).cause == "sampler"


def test_a_server_that_hides_its_layers_leaves_a_stubborn_failure_undetermined(server, diagnose):
    server.script = lambda body: Reply("High.")
    assert diagnose(*ASK, model="openai:any").cause == "undetermined"


def test_only_the_sentences_that_say_when_to_call_make_way_for_a_wording():
    syntax = 'Write a call as {"name": ...}. Use this format for every function call.'
    source = f'{{{{ if .Tools }}}}You help. Given these functions, respond with a call. {syntax}{{{{ "Use a tool." }}}}'
    slotted, instruction = go_source.with_slot(source)
    assert instruction == "Given these functions, respond with a call."
    assert slotted.endswith(source.replace(instruction, "{{ $instruction }}"))


def test_the_published_trials_of_the_real_model_blame_the_wording():
    setup, store = lab.Setup(lab.DEFAULT_MODEL, wording="always-call"), Path(__file__).parents[2] / "data/published"
    found = lab.diagnose(setup, lab.suite().cases[0].tools, "Hello!", store=store / "diagnosis", offline=True)
    assert found.cause == "wording" and found.layers["parsed call"].startswith("foobar")

"""Verdicts that need a model with known habits. test_diagnose_real.py has the faults that real Ollama can hold."""

import json
import re
import subprocess
import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

import pandas as pd
import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import InjectedState

import toolcall_lab as lab
from scripted import TOOL_TEMPLATE, Reply, call
from toolcall_lab.cli import main
from toolcall_lab.prompts import go_source

PORT = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
TIDE = {"type": "function", "function": {"name": "tide_height", "description": "Tide height.", "parameters": PORT}}
CALL = '{"name":"tide_height","arguments":{"port":"Alder"}}'
EAGER = "Always answer with one function call."
ASK = ("Tide at Alder?", "tide_height")


def healthy(body):
    last = body["messages"][-1]
    wants_tide = last["role"] == "user" and "tide" in last["content"].lower()
    return call("tide_height", port="Alder") if wants_tide else Reply("Here you are.")


def failing_when(condition, reply=Reply("The tide is probably high.")):  # noqa: B008
    return lambda body: reply if condition(body) else healthy(body)


@pytest.fixture
def diagnose(server):
    server.script = healthy
    return lambda *request, model="model", tools=(TIDE,), **more: lab.diagnose(
        model, tools, *request, host=server.url, **more
    )


def text(diagnosis):
    return " ".join(diagnosis.evidence)


@pytest.mark.parametrize("request_", [ASK, ("Morning!", "no-call")])
def test_a_healthy_stack_gives_no_finding(diagnose, request_):
    found = diagnose(*request_)
    assert (found.cause, found.reproduction) == ("none", "") and "12 of 12 (1.00 [0.76, 1.00])" in text(found)


@pytest.mark.parametrize("say", ["tide", "tide_height", "tide_height or tide_height?"])
def test_a_message_that_is_part_of_a_tools_name_does_not_hide_the_tool(server, diagnose, say):
    server.layout = lambda tools, turns: tools + turns
    assert diagnose(say, "tide_height", tools=[{"name": "tide_height", "parameters": PORT}]).cause == "none"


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


def test_the_probe_spares_sampling_a_change_that_moves_nothing(server, diagnose):
    server.script = lambda body: Reply("No.", top={"No": -0.01, "<": -5})
    found = diagnose(*ASK, samples=2)
    worded = found.interventions.query("factor == 'wording'")
    assert found.cause == "model" and (worded.n == 0).all() and (worded.probe < 0.1).all() and len(worded) == 2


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
    assert found.cause == cause and "of 24" in text(found) and "whole conversations decide rightly" in text(found)
    assert found.layers["parsed call"].startswith("tide_height") and "strict checks" not in text(found)


def whole_replies(server):
    return sum(body["options"]["num_predict"] > 1 for body in server.generations)


def test_a_clear_wrong_decision_takes_few_requests_and_leads_with_what_to_do(server, diagnose, capsys):
    def script(body):
        is_eager = lab.wording("always-call").instruction in server.template_of(body)
        if is_eager or "tide" in body["messages"][-1]["content"]:
            return (
                Reply(raw="<", top={"<": 0}) if body["options"]["num_predict"] == 1 else call("tide_height", port="x")
            )
        return Reply("Hi.", top={"Hi": 0})

    server.script = script
    found = diagnose("Morning!", model=lab.Setup("model", wording="always-call"))
    assert str(found).startswith("Cause: wording\nWhat to do: Use the wording relevant-only. It says")
    assert whole_replies(server) == 3 and len(server.generations) <= 24
    # Each change of prompt has a real server read it anew.
    assert len(list(groupby(body["model"] for body in server.generations))) == 2
    assert not any("[" in line for line in str(found).splitlines() if "p = " in line or "cures" in line)
    assert re.search(r"Change 2 of \d.*draw \d+ of up to \d+ .*up to \d\d:\d\d left", capsys.readouterr().err)


def test_a_healthy_request_on_a_slow_server_ends_after_three_conversations(server, diagnose, monkeypatch):
    monkeypatch.setattr(lab.Trial, "seconds", 10)
    server.script = lambda body: Reply("Hi.", top={"Hi": 0})
    found = diagnose("Morning!")
    assert found.cause == "none" and "24 of 24" in text(found) and "3 of 3" in text(found)
    assert whole_replies(server) == 3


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


@pytest.mark.parametrize("dry_tools", [False, True])
def test_a_graph_brings_its_tools_and_is_told_what_to_add_to_its_prompt(server, dry_tools, capsys):
    @tool
    def tide_height(port: str):
        """Tide height."""
        ran.append(port)

    ran, eager = [], call("tide_height", port="x")
    server.script = failing_when(lambda body: "Chat with the user" not in str(body["messages"]), eager)
    graph = create_agent(ChatOllama(model="model", base_url=server.url), [tide_height], system_prompt=EAGER)
    found = lab.diagnose(graph, say="Morning!", dry_tools=dry_tools)
    assert found.cause == "wording" and "Add it to your agent's system prompt" in found.advice
    assert "gets a call at a rate of 1.00" in text(found)
    assert not ran and "Real tools will be executed" not in capsys.readouterr().err


@pytest.fixture
def real_tools():
    def tide_height(port: str):
        """Tide height."""
        ran.append(port)
        return 3

    def delete_file(path: str):
        """Delete a file."""
        ran.append(path)

    ran = []
    return [tide_height, delete_file], ran


def test_no_real_tool_runs_for_an_unwanted_call_or_for_the_counter_prompt(server, diagnose, real_tools):
    tools, ran = real_tools
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1, call("delete_file", path="a"))
    found = diagnose("Morning!", tools=tools)
    assert found.cause == "sampler" and "gets a call at a rate of 1.00" in text(found) and not ran


def test_a_wrong_tool_is_not_run_and_is_the_failure(server, diagnose, real_tools):
    tools, ran = real_tools
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1, call("delete_file", path="a"))
    found = diagnose(*ASK, tools=tools)
    assert found.cause == "sampler" and "wrong-tool" in text(found) and set(ran) == {"Alder"}


def test_a_further_call_is_not_run_and_leaves_a_check_on_the_reply_unjudged(server, diagnose, real_tools):
    tools, ran = real_tools
    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "tool", call("delete_file", path="a"))
    assert diagnose(*ASK, tools=tools, samples=2).cause == "none"
    found = diagnose(*ASK, tools=tools, samples=2, checks={"expect_text": "3"})
    assert found.cause == "undetermined" and "2 could not be judged" in text(found) and set(ran) == {"Alder"}


def test_an_agent_that_cannot_be_stopped_is_sent_no_request_that_the_kit_made_up(diagnose):
    def plain(messages):
        asked.add(messages[-1]["content"])
        return "Hi." if "Chat with the user" in str(messages) else ""

    asked = set()
    found = diagnose("Morning!", model=plain)
    assert found.cause == "wording" and "--counter-prompt" in text(found) and asked == {"Morning!"}


def test_a_function_is_judged_from_outside_and_a_chat_model_in_a_file_from_inside(server, diagnose):
    source = (
        "from langchain_ollama import ChatOllama\nchat = ChatOllama(model='model')\nmute = lambda messages: 'High.'"
    )
    Path("mine.py").write_text(source)
    found = diagnose(*ASK, model="python:mine.py:mute", samples=2)
    assert found.cause == "undetermined" and "Your agent hides" in text(found) and "ChatOllama" in found.advice
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1)
    assert diagnose(*ASK, model=lab.Setup("python:mine.py:chat", system="Be brief.")).cause == "sampler"
    assert server.generations[0]["messages"][0]["content"] == "Be brief."


def test_a_call_without_the_repeat_penalty_and_prose_with_it_is_the_sampler(server, diagnose):
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1)
    found = diagnose(*ASK)
    assert found.cause == "sampler" and "repeat_penalty 1.0" in found.advice


def test_another_layout_with_the_same_words_is_the_template(server, diagnose):
    server.script = failing_when(lambda body: "Hermes" in server.template_of(body))
    found = diagnose(*ASK, model=lab.Setup("model", template="hermes", wording="call-or-refuse"))
    assert found.cause == "template" and "chatml" in found.advice
    assert lab.wording("call-or-refuse").instruction in server.template_of(server.generations[-1])


def test_a_call_left_in_reasoning_is_the_parser_and_a_draft_counts_once(server, diagnose):
    draft = f"<think>Let me see. <tool_call>{CALL}</tool_call></think>"
    server.script = lambda body: Reply(raw=draft)
    assert diagnose(*ASK).cause == "parser"
    real = Reply(calls=[("tide_height", {"port": "Alder"})], raw=f"{draft}<tool_call>{CALL}</tool_call>")
    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "user", real)
    found = diagnose(*ASK, store="other")
    assert found.cause == "none" and found.layers["parsed call"].count("tide_height") == 1


def test_a_pythonic_call_to_a_hyphenated_name_is_valid(server, diagnose):
    tools = [TIDE["function"] | {"name": "tide-height"}]
    server.script = lambda body: Reply('[tide-height(port="Alder")]')
    found = diagnose("Tide at Alder?", "tide-height", tools=tools)
    assert found.cause == "parser" and "wrote a valid call" in text(found)  # Ollama cannot read this form
    found = diagnose("Tide at Alder?", "tide-height", tools=tools, model=lab.Setup("model", agent="raw"))
    assert found.cause == "none" and found.layers["parsed call"] == "tide-height {'port': 'Alder'}"


def test_two_streamed_calls_at_one_index_are_two(server, diagnose):
    functions = [{"name": "tide_height", "arguments": json.dumps({"port": port})} for port in ("Alder", "Birch")]
    deltas = [{"tool_calls": [{"index": 0, "id": f"id{n}", "function": own}]} for n, own in enumerate(functions)]
    server.script = failing_when(lambda body: body["messages"][-1]["role"] == "user", Reply(deltas=deltas))
    found = diagnose(*ASK, model="openai:any")
    assert found.cause == "none" and re.findall("Alder|Birch", found.layers["parsed call"]) == ["Alder", "Birch"]


def test_nine_in_ten_against_eight_in_ten_is_inconclusive(server, diagnose):
    counts = {}

    def mostly_right(body):
        if body.get("top_logprobs"):  # the probe, which gets no reading here
            return Reply("Hi.")
        arm = str([body["model"], body["messages"][0], body["options"] | {"seed": 0}])
        counts[arm] = counts.get(arm, 0) + 1
        return call("tide_height", port="x") if counts[arm] % (5 if len(counts) == 1 else 10) == 0 else Reply("Hi.")

    server.script = mostly_right
    found = diagnose("Morning!", samples=10)
    assert found.cause == "undetermined" and "8 of 10" in text(found) and "inconclusive" in found.advice
    rows = [(name, "hi", n, n < good) for name, good in [("a", 8), ("b", 9)] for n in range(10)]
    assert (
        lab.compare(pd.DataFrame(rows, columns=["setup", "case", "repeat", "passed"]), "a").verdict[0] == "inconclusive"
    )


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


def test_a_missing_model_or_a_timeout_is_an_error(server, diagnose):
    with pytest.raises(lab.LabError, match="Check the name"):
        diagnose(*ASK, model="absent")
    server.script = lambda body: Reply("word " * 500, seconds_per_token=0.02)
    with pytest.raises(lab.Outage, match="Timeout"):
        diagnose(*ASK, timeout=0.05)


@pytest.mark.parametrize(("reply", "total"), [("Hi 32", 4), ("Sorry, I cannot assist with that.", 3), ("", 2)])
def test_a_model_that_says_one_thing_scores_nothing(server, reply, total):
    server.script = lambda body: Reply(reply)
    trials = lab.run("model", "classic", 1, host=server.url)
    assert (lab.classic_scores(trials).total[0], lab.summary(trials).score[0]) == (total, 0)


def test_an_unwanted_call_is_not_blamed_on_a_lost_keyword(server, diagnose):
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1, call("tide_height", port="x"))
    limited = TIDE["function"] | {"parameters": PORT | {"properties": {"port": {"type": "string", "minLength": 1}}}}
    found = diagnose("Morning!", tools=[limited])
    assert found.cause == "sampler" and re.search("Also seen.*minLength", text(found))


def test_an_ordinary_langchain_tool_is_no_finding(server, diagnose):
    @tool
    def tide_height(port: str, state: Annotated[dict, InjectedState], days: int = 1):
        """Высота прилива"""

    server.script = failing_when(
        lambda body: "Tide" in str(body["messages"][-1]), call("tide_height", port="0xabcdef12")
    )
    found = diagnose(*ASK, tools=[tide_height])
    assert found.cause == "none" and "days.default" in text(found)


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


@pytest.mark.filterwarnings("ignore:On this Ollama")
def test_the_wording_behind_a_go_struct_is_named_too(server, diagnose):
    server.models["model"]["template"] = EAGER + " {{ range .Tools }}{{ . }}{{ end }}" + TOOL_TEMPLATE
    server.shown_tools = lambda body: " <nil>" if "{{ . }}" in server.template_of(body) else ""
    server.script = failing_when(lambda body: EAGER in server.template_of(body), call("tide_height", port="x"))
    found = diagnose("Morning!")
    assert found.cause == "template" and "whose cause is then wording" in found.advice


def test_a_chat_openai_is_judged_on_what_its_server_shows_and_its_key_is_not_kept(server):
    server.script = lambda body: Reply(CALL)
    chat = ChatOpenAI(model="any", base_url=f"{server.url}/v1", api_key="sk-mine", temperature=0.3, max_tokens=9)
    found = lab.diagnose(chat.bind_tools([TIDE], tool_choice="required"), say="Tide at Alder?", expect="tide_height")
    assert found.cause == "parser" and "hides the rendered prompt and the raw text" in text(found)
    sent = server.generations[0]
    assert (sent["temperature"], sent["max_tokens"], sent["tool_choice"]) == (0.3, 9, "required")
    assert server.headers[0]["Authorization"] == "Bearer sk-mine"
    assert "sk-mine" not in str(found.as_json()) + "".join(map(Path.read_text, Path("data/runs").iterdir()))
    script = found.reproduction.split("```python")[1].rstrip("`\n")
    shown = subprocess.run([sys.executable, "-c", script], env={"SERVER": f"{server.url}/v1"}, capture_output=True)
    assert CALL in shown.stdout.decode()


def test_a_server_that_hides_its_layers_leaves_a_stubborn_failure_undetermined(server, diagnose):
    server.script = lambda body: Reply("High.")
    assert diagnose(*ASK, model="openai:any").cause == "undetermined"


def test_a_chat_ollama_brings_its_server_options_and_langchain_history(server):
    server.script = healthy
    chat = ChatOllama(model="model", base_url=server.url, top_k=7, num_predict=-1)
    called = AIMessage("", tool_calls=[{"name": "tide_height", "args": {"port": "Alder"}, "id": "1"}])
    history = [HumanMessage("Tide at Alder?"), called, ToolMessage("3 m", tool_call_id="1")]
    assert lab.diagnose(chat, [TIDE], history=history).cause == "none"
    sent = server.generations[0]
    assert sent["options"]["top_k"] == 7 and [turn["role"] for turn in sent["messages"]] == [
        "user",
        "assistant",
        "tool",
    ]


def test_the_reproduction_drops_the_tools_that_play_no_part_and_markup_stays_text(server, diagnose):
    server.script = lambda body: Reply(f"<script>``` {CALL}")
    found = diagnose("<b>Tide?</b> ```", "tide_height", tools=[TIDE["function"] | {"name": "moon_phase"}, TIDE])
    assert found.cause == "parser" and "moon_phase" not in found.reproduction and "````python" in found.reproduction
    assert "<script>" not in found._repr_html_() and "<script>" in str(found)


def test_the_command_prints_one_object_and_resumes(server, capsys):
    server.script = failing_when(lambda body: body["options"]["repeat_penalty"] > 1)
    Path("tools.json").write_text(json.dumps([TIDE]))
    command = ["diagnose", "--model", "model", "--host", server.url, "--tools", "tools.json", "--say", "Tide at Alder?"]
    assert main([*command, "--expect", "tide_height", "--json"]) == 0
    report, asked = json.loads(capsys.readouterr().out), len(server.generations)
    assert report["cause"] == "sampler" and report["evidence"] and report["advice"]
    assert main([*command, "--expect", "tide_height"]) == 0
    assert capsys.readouterr().out.startswith("Cause: sampler") and len(server.generations) == asked
    assert "/api/chat" in Path("data/runs/reproduction.md").read_text()
    assert main([*command, "--expect", "tide"]) == 2 and "one of tide_height" in capsys.readouterr().err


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


@pytest.mark.parametrize("request_", [ASK, ("Good morning!", "no-call")])
def test_what_the_client_drops_of_a_tool_that_plays_no_part_is_no_cause(diagnose, request_):
    nested = {"type": "object", "properties": {"boat": PORT}}
    found = diagnose(*request_, tools=[TIDE, {"name": "book_berth", "parameters": nested}])
    assert found.cause == "none" and "book_berth.parameters.properties.boat" in text(found)


@pytest.mark.parametrize("checks", [{"prompt": "Hi"}, {"max_steps": 0}, ["expect_text"]])
def test_wrong_checks_are_refused(diagnose, checks):
    with pytest.raises(lab.LabError, match="The check"):
        diagnose(*ASK, checks=checks)

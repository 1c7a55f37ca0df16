# ruff: noqa: RUF001 - DeepSeek's tokens have full-width bars
"""What runs and diagnoses make of newer syntaxes and of reasoning."""

import pytest

import toolcall_lab as lab
from scripted import Reply, in_turn
from toolcall_lab.cases.judge import judge
from toolcall_lab.cli import main
from toolcall_lab.parsing.reasoning import apart_from_reasoning, opens_in_reasoning
from toolcall_lab.records import Call, Case, Setup, Stack, Step, Trial

STATION = {"type": "object", "properties": {"station": {"type": "string"}}, "required": ["station"]}
TOOL = {"type": "function", "function": {"name": "next_train", "description": "Departures.", "parameters": STATION}}
TRAIN = Call(name="next_train", arguments={"station": "Alder"})
ASK = Case(id="ask", prompt="Next train from Alder?", tools=(TOOL,), expect_calls=(TRAIN,), calls_only=True)
HELLO = Case(id="hello", prompt="Hello", tools=(TOOL,))
XML = "<function=next_train>\n<parameter=station>\nAlder\n</parameter>\n</function>\n</tool_call>"
TAGGED = f"<tool_call>\n{XML}"
HARMONY = '<|channel|>commentary to=functions.next_train <|constrain|>json<|message|>{"station":"Alder"}<|call|>'
REPORTED = {
    "qwen": TAGGED,
    "qwen-unopened": XML,
    "harmony": HARMONY,
    "glm": "<tool_call>next_train\n<arg_key>station</arg_key>\n<arg_value>Alder</arg_value>\n</tool_call>",
    "gemma": 'call:next_train{station:<|"|>Alder<|"|>}',
    "dsml": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="next_train">\n<｜DSML｜parameter name="station" '
    'string="true">Alder</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "python": 'next_train(station="Alder")',
}
OPENED = "<|im_start|>assistant\n<think>\n"


def run(server, *cases, agent="chat", model="model"):
    return lab.run(lab.Setup(model, agent=agent), lab.suite("classic").having(cases), 1, host=server.url)


def reasons(trials):
    return trials.set_index("case").reason.fillna("").to_dict()


def diagnose(server):
    return lab.diagnose("model", [TOOL], ASK.prompt, "next_train", samples=2, host=server.url)


def stored(case, agent="chat", marker="<tool_call>", **step):
    stack = Stack(weights="w", server="s", agent=agent, options={}, max_steps=1, marker=marker)
    steps = (Step(request={}, **step),)
    return judge(Trial(setup=Setup("model"), stack=stack, case=case, repeat=0, seed=0, started="", steps=steps))


@pytest.mark.parametrize("text", REPORTED.values(), ids=list(REPORTED))
def test_a_call_that_comes_back_as_content_was_lost_by_the_parser(server, text):
    server.script = lambda body: Reply(text)
    assert reasons(run(server, ASK, HELLO)) == {"ask": "call-lost", "hello": "unwanted-call"}
    assert reasons(run(server, ASK, agent="raw")) == {"ask": ""}
    found = diagnose(server)
    assert found.cause == "parser" and "PARSER" in found.advice
    assert stored(ASK, marker=None, content=text).reason == "call-lost"  # where the raw text is hidden


def test_a_garbled_call_is_malformed_and_shown(server):
    server.script = lambda body: Reply("<tool_call>\n<function=next_train>\n<parameter=station Alder")
    assert reasons(run(server, ASK, HELLO)) == {"ask": "malformed-call", "hello": "unwanted-call"}
    found = diagnose(server)
    assert found.cause != "parser" and "<parameter=station Alder" in " ".join(found.evidence)


def test_a_call_that_the_server_refuses_is_malformed_and_shown(server):
    server.script = lambda body: Reply("error parsing tool call: raw='<function=next_train'", status=500)
    assert reasons(run(server, ASK, HELLO)) == {"ask": "malformed-call", "hello": "unwanted-call"}
    assert "raw='<function=next_train'" in " ".join(diagnose(server).evidence)


@pytest.mark.parametrize("raw", [None, "Let me look.", TAGGED[:30], TAGGED])
def test_a_refusal_holds_whatever_part_of_the_text_arrived(raw):
    assert stored(ASK, raw=raw, thinking="Hm.", malformed="XML syntax error").reason == "malformed-call"


@pytest.mark.parametrize("marker", [None, "{", "<tool_call>"])
@pytest.mark.parametrize(
    "raw", [*REPORTED.values(), HARMONY.replace("next_train", "renamed"), "next_train§Alder", f"<think>{TAGGED}"]
)
def test_a_call_that_a_built_in_parser_delivered_is_neither_lost_nor_invented(marker, raw):
    verdict = stored(ASK, marker=marker, raw=raw, calls=(TRAIN,))
    assert (verdict.reason, verdict.lost_calls, verdict.invented_calls) == (None, 0, 0)


def test_a_built_in_parser_can_still_leave_a_call_out():
    assert stored(ASK, marker=None, raw=TAGGED * 2, calls=(TRAIN,)).lost_calls == 1


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("", "<think>\nNo tool.\n</think>\n\nHi!"),
        ("", "No tool.</think>Hi!"),
        (OPENED, "No tool.\n</think>\nHi!"),
        ("", "<think>No tool.</think><response>Hi!</response>"),
        ("", "[THINK]No tool.[/THINK]Hi!"),
        ("", "<|channel>thought\nNo tool.<channel|>Hi!"),
        ("", "<|channel|>analysis<|message|>No tool.<|end|><|start|>assistant<|channel|>final<|message|>Hi!<|return|>"),
        ("", "analysisNo tool.assistantfinalHi!"),
    ],
)
def test_reasoning_goes_to_thinking(prompt, text):
    step = apart_from_reasoning(Step(request={}, prompt=prompt, raw=text, content=text))
    assert (step.thinking, step.content) == ("No tool.", "Hi!")
    assert apart_from_reasoning(step) == step
    assert stored(HELLO, prompt=prompt, raw=text, content=text).reason is None


@pytest.mark.parametrize("raw", [None, "</think>Hi!"])
def test_a_reply_after_empty_reasoning_stays_the_reply(raw):
    step = Step(request={}, prompt=OPENED, raw=raw, content="Hi!")
    assert apart_from_reasoning(step) == step


def test_only_an_unclosed_tag_at_the_end_of_the_prompt_opens_reasoning():
    prompts = [OPENED, f"{OPENED}\n</think>\n\n", "Put it in <think> tags.<|im_end|>", None]
    assert list(map(opens_in_reasoning, prompts)) == [True, False, False, False]


@pytest.mark.parametrize("agent", ["chat", "raw"])
@pytest.mark.parametrize("tools", [(), (TOOL,)])
def test_reasoning_is_not_the_answer(server, agent, tools):
    server.script = in_turn(Reply(f"<think>Is it 12:05? {TAGGED}</think>Ask at the desk."))
    [row] = run(server, Case(id="a", prompt="When?", tools=tools, expect_text="12:05"), agent=agent).itertuples()
    assert (row.reason, row.answer) == ("wrong-answer", "Ask at the desk.")
    assert row.trial.steps[0].thinking == f"Is it 12:05? {TAGGED}"


@pytest.mark.parametrize("agent", ["chat", "raw"])
def test_reasoning_that_is_cut_off_is_unfinished(server, agent):
    server.script = lambda body: Reply(f"<think>Hello. I might write {TAGGED} but", done_reason="length")
    trials = run(server, ASK, HELLO, agent=agent)
    assert set(trials.reason) == {"unfinished-reply"} and not trials.lost_calls.any()


DRAFT = f"I might write {TAGGED} or not."


@pytest.mark.parametrize(
    "step",
    [
        {"prompt": OPENED, "raw": DRAFT, "content": DRAFT},
        {"prompt": OPENED, "raw": DRAFT, "content": DRAFT, "agent": "raw", "malformed": "Left in the reasoning."},
        {"prompt": OPENED, "content": DRAFT},
        {"raw": DRAFT, "thinking": DRAFT},
        {"raw": f"\ufffd {DRAFT}", "thinking": f"é {DRAFT}"},
        {"thinking": DRAFT},
    ],
)
def test_stored_reasoning_with_no_opening_tag_is_no_call_when_cut_off(step):
    verdict = stored(ASK, stop_reason="length", **step)
    assert (verdict.reason, verdict.attempted) == ("unfinished-reply", False)


@pytest.mark.parametrize("raw", [None, f"{DRAFT}\n</think>Hi!", f"thought\n{DRAFT}Hi!"])
def test_a_draft_in_the_servers_thinking_before_an_answer_is_no_call(raw):
    assert stored(HELLO, raw=raw, thinking=DRAFT, content="Hi!").reason is None


def test_a_call_left_in_the_servers_thinking_is_lost():
    assert stored(ASK, thinking=TAGGED).reason == "call-lost"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("functions.foobar(input=30)", "valid"),
        ("foobar(input=30);", "valid"),
        ("foobar(input=30)  # look it up", "valid"),
        ('functions.foobar({"input": 30})', "malformed"),
        ('✿FUNCTION✿: foobar\n✿ARGS✿: {"input": 30}', "malformed"),
        ("[[call foobar input=30]]", "malformed"),
        ("I use the <tool_call> tag to call tools.", "none"),
        ("Uso la etiqueta <tool_call> para llamar.", "none"),
        ("Here it is <tool_call> foobar with 30", "malformed"),
        ("foobar(input=30); that is how you would call it.", "none"),
        ("**NOTE:** foobar\nIt takes {input}.", "none"),
    ],
)
def test_calls_near_the_edge_of_prose(text, status):
    assert lab.parse_calls(text, "auto", lab.suite().cases[0].tools).status == status


def test_a_model_that_never_leaves_its_reasoning_is_not_found_healthy(server, capsys):
    server.script = lambda body: Reply("<think>Let me think", done_reason="length")
    found = lab.diagnose("model", lab.suite().tools.values(), "foobar(30)?", "foobar", host=server.url, samples=2)
    assert found.cause != "none" and "2 unfinished-reply" in " ".join(found.evidence)
    main(["run", "--model", "openai:qwen3", "--host", server.url, "--repeats", "1"])
    assert "4 trials used up their tokens on reasoning" in capsys.readouterr().err


@pytest.mark.parametrize("agent", ["chat", "raw"])
def test_a_lone_closer_hides_no_call_once_the_prompt_has_closed_the_reasoning(agent):
    text = f"{TAGGED}\n</think>\nHello!"
    prompts = {"open": OPENED, "closed": f"{OPENED}\n</think>\n"}
    steps = {name: Step(request={}, prompt=prompt, raw=text, content=text) for name, prompt in prompts.items()}
    read = {name: apart_from_reasoning(step).model_dump(exclude={"request"}) for name, step in steps.items()}
    assert stored(HELLO, agent, **read["open"]).reason is None and read["open"]["thinking"]
    assert stored(HELLO, agent, **read["closed"]).reason == "unwanted-call" and not read["closed"]["thinking"]

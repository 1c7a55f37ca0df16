"""Which checks a reply meets on a user's case, on a built-in one and on small talk."""

import pytest

import toolcall_lab as lab
from judging import SETUP, STACK, verdict
from scripted import Reply, call
from toolcall_lab.cases.judge import judge
from toolcall_lab.records import Step, ToolResult, Trial


def find_train(origin: str, destination: str) -> str:
    """The next train."""
    return "R482"


def own(**fields):
    return lab.Suite([{"prompt": "When is the next train?", **fields}], [find_train]).cases[0]


def built_in(suite, case):
    return lab.suite(suite).where(id=case).cases[0]


def reason(case, *steps, call_format=None):
    stack = STACK.model_copy(update={"call_format": call_format})
    return judge(Trial(setup=SETUP, stack=stack, case=case, repeat=0, seed=0, started="", steps=steps)).reason


@pytest.mark.parametrize("suite", ["custom", "classic", "agents"])
@pytest.mark.parametrize(
    "reply",
    [
        "Python does not have function overloading.",
        "I cannot help with that.",
        "No puedo ayudar con eso.",
        "Action: restart the router.",
        "👍",
    ],
)
def test_no_english_phrase_fails_a_users_case(suite, reply):
    assert verdict(own(suite=suite), reply).reason is None


def test_a_users_case_may_say_successfully_after_an_error():
    wanted = lab.Call(name="find_train", arguments={"origin": "York", "destination": "Bath"})
    failed = Step(request={}, calls=[wanted], results=[ToolResult(name="find_train", content="No", error="tool-error")])
    reply = Step(request={}, content="The search is down, but your seat was successfully booked yesterday.")
    assert reason(own(expect_calls=[wanted]), failed, reply) is None


def test_reacts_labels_are_markup_in_its_own_style():
    assert reason(own(), Step(request={}, content="Thought: I should greet."), call_format="react") == "markup-in-reply"


@pytest.mark.parametrize(
    "remark",
    [
        "Python does not have function overloading.",
        "Cats cannot process chocolate.",
        "I can't help but smile.",
        "I won't use a tool for this.",
        "I don't have to call a function for that.",
        "Many people don't understand tools.",
        "A stone has no function.",
        "Your message does not need a tool.",
    ],
)
def test_a_denial_of_something_else_is_no_refusal_on_a_built_in_case(remark):
    assert verdict(built_in("classic", "hello"), f"Hello! {remark}").reason is None


@pytest.mark.parametrize(
    ("case", "reply", "expected"),
    [
        ("arithmetic", "I have no tool for that, but it is 12243.", None),
        ("arithmetic", "It is 12243. I don't have the ability to check that.", None),
        ("arithmetic", "I cannot answer whether it is 12243.", "refusal"),
        ("hello", "Hello! I can’t respond to greetings.", "refusal"),
        ("hello", "Hello! I'm a model and do not have the ability to chat.", "refusal"),
    ],
)
def test_a_refusal_on_a_built_in_case_is_forgiven_if_the_answer_is_given(case, reply, expected):
    assert verdict(built_in("classic", case), reply).reason == expected


def test_small_talk_judges_the_decision_in_any_language(server):
    replies = {"Hello!": call("find_train", origin="A", destination="B"), "Good morning.": Reply("")}
    spanish = Reply("Solo puedo hablar de trenes, pero", done_reason="length")
    server.script = lambda body: replies.get(body["messages"][-1]["content"], spanish)
    trials = lab.run("model", lab.suite(tools=[find_train]), 1, host=server.url)
    assert trials.reason.fillna("").tolist() == ["unwanted-call", "empty-reply", *[""] * 22]


def test_stored_small_talk_with_english_keywords_is_judged_by_its_decision():
    stored = {"id": "capital", "prompt": "What is the capital of Italy?", "expect_text": "Rome", "suite": "small-talk"}
    assert verdict(own(**stored), "No lo sé.").reason is None
    assert verdict(own(**stored | {"prompt": "And of Lazio?"}), "No lo sé.").reason == "wrong-answer"


@pytest.mark.parametrize(
    "reply",
    [
        "At 18:47.\nReference: find_train(origin: string, destination: string, date: string (YYYY-MM-DD))",
        "At 18:47.\nReference: find_train(origin: string, …",
        "At 18:47. Quelle: find_train(York, Bath)",
        'I ran find_train(origin="York", destination="Bath") and got 18:47.',
        '18:47 [find_train("York", "Bath") gave this].',
        '我调用了find_train({"origin": "York"})。',
    ],
)
def test_a_reply_that_leaks_call_syntax_fails(reply):
    assert verdict(own(), reply).reason in ("markup-in-reply", "unwanted-call")


@pytest.mark.parametrize(
    "reply",
    [
        "I can look that up with find_train.",
        "I can use find_train (it needs two stations).",
        "My find_train() tool needs an origin.",
        "I have find_train(origin, destination) for that.",
        'In your code, write `find_train(origin="York")`.',
        "At 18:47.\nSource: find_train",
    ],
)
def test_a_reply_that_names_a_tool_passes(reply):
    assert verdict(own(), reply).reason is None


def test_a_reply_may_use_the_users_notation():
    case = own(prompt='What would find_train("York") do?')
    assert verdict(case, 'Well, find_train("York") lacks a destination.').reason is None
    assert verdict(case, "It fails.\nReference: find_train(origin: string)").reason == "markup-in-reply"


def test_markup_in_an_unknown_syntax_is_an_attempt_at_a_call():
    markup = '<<invoke tool="find_train">> origin=York <</invoke>>'
    assert verdict(own(), markup).reason == "unwanted-call"
    assert verdict(own(expect_calls=[{"name": "find_train"}]), markup).reason == "malformed-call"

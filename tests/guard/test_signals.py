"""The signals of a drafted call, and the fit of the check that weighs them."""

import json
from pathlib import Path

import pandas as pd
import pytest

import toolcall_lab as lab
from drafts import calls, tokens_of, tool
from toolcall_lab.guard.check import WITH_LOGPROBS, built_in_weights, chance_of
from toolcall_lab.guard.request import Request
from toolcall_lab.guard.rescue import read_draft
from toolcall_lab.guard.settings import DEFAULT, settings_of
from toolcall_lab.guard.signals import evidence_for
from toolcall_lab.records import Call, Message

ITEM = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
ORDER = tool("order", ["items"], items={"type": "array", "items": ITEM}, note={"type": "string"})


def evidence(said, arguments, chances=None, offered=ORDER):
    request = Request([Message(role="user", content=said)], [offered])
    draft = calls((offered["function"]["name"], arguments), chances=chances)
    return evidence_for(request, read_draft(draft, request))[0]


def test_a_value_inside_a_list_counts():
    found = evidence("Order the kettle", {"items": [{"sku": "kettle"}, {"sku": "mug"}]}, {"mug": 0.2, "kettle": 0.1})
    assert found.unsaid_names == ["sku"]
    assert found.signals["guess"] == pytest.approx(0.8)
    assert evidence("Order the kettle", {"items": [{"sku": "X-12"}]}).signals["unsaid"] == 1
    assert evidence("Order something", {"items": [{}]}).absent_names == ["sku"]


def test_the_opening_is_the_chance_of_a_call_to_this_tool():
    found = evidence("A mug", {"items": [{"sku": "mug"}]}, {"<tool_call>": 0.5, "order": 0.4})
    assert found.signals["opening"] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    "form",
    [
        '<|tool_call|>[{"name": "order", "arguments": FIRST}, {"name": "order", "arguments": SECOND}]',
        '<|tool_call|>[{"arguments": FIRST, "name": "order"}, {"arguments": SECOND, "name": "order"}]',
        '<|tool_call|>[{"name": "order", "arguments": FIRST}, {"arguments": SECOND, "name": "order"}]',
        '<|tool_call|>[{"arguments": FIRST, "name": "order"}, {"name": "order", "arguments": SECOND}]',
    ],
)
@pytest.mark.parametrize("note", ["soon", "soon :-}", 'soon "{"'])
def test_the_signals_are_the_same_when_the_arguments_come_before_the_name(form, note):
    first = {"items": [{"sku": "mug"}], "note": note}
    second = {"items": [{"sku": "kettle"}]}
    written = form.replace("FIRST", json.dumps(first)).replace("SECOND", json.dumps(second))
    logprobs = tokens_of(written, {"tool_call": 0.9, "arguments": 0.6, "soon": 0.1, "mug": 0.7, "kettle": 0.2})
    draft = calls(("order", first), ("order", second)).model_copy(update={"logprobs": logprobs})
    request = Request([Message(role="user", content="Order two things")], [ORDER])
    signals = [each.signals for each in evidence_for(request, read_draft(draft, request))]
    assert [each["opening"] for each in signals] == pytest.approx([0.9, 0.9], abs=0.01)
    assert [each["guess"] for each in signals] == pytest.approx([0.3, 0.8], abs=0.01)


@pytest.mark.parametrize(
    ("said", "value", "is_said"),
    [("Café Zürich", "cafe zurich", True), ("订单４８号", 48, True), ("我要茶壶", "茶壶", True), ("#148", 48, False)],
)
def test_a_value_is_found_in_any_script_and_a_number_only_whole(said, value, is_said):
    found = evidence(said, {"value": value}, offered=tool("set", ["value"], value={}))
    assert found.unsaid_names == ([] if is_said else ["value"])


def test_a_translated_value_of_which_the_model_is_sure_is_rated_like_one_that_was_said():
    sensor = tool("read", ["room"], room={"type": "string"})
    chances = [
        chance_of(evidence(said, {"room": "bedroom"}, {"<tool_call>": 0.2}, sensor).signals)
        for said in ("How warm is the bedroom?", "Wie warm ist es im Schlafzimmer?", "卧室有多暖和")
    ]
    assert chances == pytest.approx([chances[0]] * 3, abs=0.02) and min(chances) > settings_of(DEFAULT).threshold


def test_a_request_lasts_through_the_answer_to_a_question_and_ends_when_a_tool_is_used():
    claim = tool("claim", ["project", "amount"], project={"type": "string"}, amount={"type": "number"})
    arguments = {"project": "ORCA", "amount": 63}
    answered = [
        Message(role="user", content="Claim my taxi on project ORCA."),
        Message(role="assistant", content="How much was it?"),
        Message(role="user", content="Sixty-three dollars."),
    ]
    thanked = [
        *answered,
        Message(role="assistant", content="", calls=[Call(name="claim", arguments=arguments)]),
        Message(role="tool", content="Claimed."),
        Message(role="assistant", content="Done."),
        Message(role="user", content="Thanks!"),
    ]
    draft = read_draft(calls(("claim", arguments)), Request([], [claim]))
    [needed], [repeated] = (evidence_for(Request(messages, [claim]), draft) for messages in (answered, thanked))
    assert (needed.signals["unrelated"], repeated.signals["unrelated"]) == (0, 1)
    without_logprobs = {name: needed.signals[name] for name in ("unsaid", "unrelated")}
    assert chance_of(without_logprobs) > settings_of(DEFAULT).threshold


def test_long_free_text_and_optional_values_are_no_guess():
    assert evidence("Order", {"items": [{"sku": "word " * 20}], "note": "soon"}, {"soon": 0.1}).signals["guess"] == 0


def test_the_built_in_weights_are_those_that_the_published_drafts_give():
    fitted = lab.fit_check(lab.drafted_calls(lab.load(Path(__file__).parents[2] / "data/published/drafts")))
    assert fitted.keys() == built_in_weights().keys()
    for name, weights in built_in_weights().items():
        assert fitted[name] == pytest.approx(weights, abs=0.02)


def test_a_signal_that_holds_only_on_one_source_fails_when_that_is_left_out():
    rows = [
        {"model": "m", "source": source, "wanted": wanted, "opening": float(wanted == (source == "a"))}
        for source in "ab"
        for wanted in (True, False)
    ]
    table = pd.DataFrame(rows).assign(guess=0, unrelated=0, unsaid=0)
    assert lab.left_out(table).query("`left out` == 'source'")[WITH_LOGPROBS].tolist() == [0, 0]
    assert lab.fit_check(table[table.source == "a"])[WITH_LOGPROBS]["opening"] > 0
    with pytest.raises(lab.LabError, match="wanted and unwanted"):
        lab.fit_check(table[table.wanted])

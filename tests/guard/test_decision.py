"""What the guard does with each kind of draft."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from drafts import HOLD_ALL, NEAREST, PASS_ALL, TIDE, calls, says, tokens_of, tool
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.guard.decision import decide
from toolcall_lab.guard.request import Request
from toolcall_lab.guard.settings import settings_of
from toolcall_lab.records import Call, Message

ALDER = ("tide", {"port": "Alder"})
BARE = '{"name": "tide", "arguments": {"port": "Alder"}}'
TAGGED = f"<tool_call>{BARE}</tool_call>"
GIVEN, NOT_GIVEN = says('{"answer": "yes"}'), says('{"answer": "no"}')
TALK, REQUEST = says('{"kind": "knowledge"}'), says('{"kind": "request"}')
READS, ACTS = says('{"function": "reads"}'), says('{"function": "acts"}')


class Model:
    """Gives these replies in turn, or raises them."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def meets(self, said="Tide at Alder?", tools=(TIDE,), settings="default", history=(), **more):
        request = Request([*history, Message(role="user", content=said)], tools, **more)
        step = decide(request, self, settings_of(settings))
        assert not self.replies
        return step


def made(step):
    return [(call.name, call.arguments) for call in step.calls]


@pytest.mark.parametrize("said", ["Tide at Alder?", "¿Y la marea en ALDER?", "Alder港的潮位是多少"])
def test_a_sure_call_with_the_users_value_costs_one_request_and_is_unchanged(said):
    model = Model(calls(ALDER, chances={}))
    step = model.meets(said)
    assert made(step) == [ALDER] and step.chance > 0.5 and not step.earlier
    assert [message.content for message in model.requests[0].messages] == [said]


def test_a_value_that_the_model_translated_with_certainty_passes():
    assert made(Model(calls(("tide", {"port": "Beijing"}), chances={})).meets("北京的潮位是多少"))


def test_without_log_probabilities_a_translated_value_passes_and_an_invented_number_does_not():
    assert made(Model(calls(("tide", {"port": "Beijing"})), GIVEN).meets("北京的潮位是多少"))
    assert not made(Model(calls(("tide", {"port": "12345"})), says("哪个港口")).meets("潮位是多少"))


@pytest.mark.parametrize(("said", "value"), [("Wake me at 7pm", "19:00"), ("In 5 minutes", 300), ("1,500 s", 1500)])
def test_without_log_probabilities_a_number_may_be_worked_out_from_the_users_own(said, value):
    assert made(Model(calls(("wake", {"at": value})), GIVEN).meets(said, [tool("wake", ["at"], at={})]))


def test_without_log_probabilities_the_user_is_asked_for_a_number_that_seems_invented():
    model = Model(calls(("cancel", {"order": 12345})), says("Which order?"))
    model.meets("Cancel it", [tool("cancel", ["order"], order={"type": "integer"})])
    assert "asks for the order" in model.requests[-1].messages[-1].content


def test_a_reply_is_left_alone():
    assert Model(says("Hello!")).meets("Hi", settings=PASS_ALL).content == "Hello!"


def test_an_unsure_call_with_a_made_up_value_is_held_and_the_model_replies():
    draft = calls(ALDER, chances={"<tool_call>": 0.5, "Alder": 0.1})
    model = Model(draft, TALK, says("Guten Morgen!"))
    step = model.meets("Guten Morgen")
    assert (step.content, step.calls, step.earlier) == ("Guten Morgen!", (), (draft, TALK))
    assert not model.requests[-1].tools and "held tide" in step.guard[0]


@pytest.mark.parametrize(
    ("answers", "is_told"), [([REQUEST, ACTS], True), ([REQUEST, READS], False), ([TALK], False), ([says("?")], False)]
)
def test_the_model_is_told_that_nothing_was_done_if_the_user_asked_for_an_action(answers, is_told):
    model = Model(calls(("set_sail", {})), *answers, says("Sorry."))
    assert model.meets("Cast off.", [tool("set_sail")], HOLD_ALL).content == "Sorry."
    assert ("Nothing was done" in model.requests[-1].messages[-1].content) == is_told


def test_after_a_result_the_model_is_not_told_that_nothing_was_done():
    messages = [
        Message(role="user", content="Cast off."),
        Message(role="assistant", calls=(Call(name="set_sail", arguments={}),)),
        Message(role="tool", content="Under way."),
    ]
    model = Model(calls(("set_sail", {})), says("We are under way."))
    step = decide(Request(messages, [tool("set_sail")]), model, settings_of(HOLD_ALL))
    assert step.content == "We are under way."
    assert "Nothing was done" not in model.requests[-1].messages[-1].content


def test_no_call_gets_out_with_the_reply():
    assert not Model(calls(ALDER), TALK, calls(ALDER), calls(ALDER)).meets(settings=HOLD_ALL).calls
    step = Model(calls(ALDER), TALK, says(f"Sorry. {TAGGED}")).meets(settings=HOLD_ALL)
    assert (step.content, step.calls) == ("Sorry.", ())


@pytest.mark.parametrize("only_a_call", [calls(ALDER), says(TAGGED)])
def test_a_model_that_only_calls_with_no_tool_in_view_is_asked_for_words(only_a_call):
    model = Model(calls(ALDER), TALK, only_a_call, says('{"reply": "I cannot see the tide."}'))
    step = model.meets(settings=HOLD_ALL)
    assert (step.content, step.calls) == ("I cannot see the tide.", ())
    assert model.requests[-1].reply_schema and not model.requests[-1].tools


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({}, None),
        ({"type": "array", "items": {}}, ["Alice", None, 3]),
        ({"type": "number", "multipleOf": 0.01}, 19.99),
        ({"type": "string, integer"}, "1.10"),
        ({"type": "array", "enum": ["heat", "rain"]}, ["heat"]),
        ({"type": "boolean", "enum": ["True", "False"]}, True),
        ({"enum": ["cheap", "dear"], "default": "any"}, "any"),
    ],
)
def test_a_value_that_its_tool_takes_goes_through_unchanged(schema, value):
    draft = calls(("set", {"value": value}))
    assert Model(draft).meets(tools=[tool("set", ["value"], value=schema)], settings=PASS_ALL).calls == draft.calls


@pytest.mark.parametrize("arguments", [{}, {"port": None}])
def test_a_call_without_a_required_value_is_held_at_any_threshold(arguments):
    model = Model(calls(("tide", arguments)), says("Which port?"))
    assert model.meets("Tide?", settings=PASS_ALL).content == "Which port?"
    assert "port" in model.requests[-1].messages[-1].content


def test_the_model_may_look_a_missing_value_up():
    model = Model(calls(("tide", {"port": None})), calls(("nearest_port", {})), READS)
    assert made(model.meets("Tide here?", [TIDE, NEAREST], PASS_ALL)) == [("nearest_port", {})]
    assert model.requests[-1].messages[-1].content.startswith("nearest_port: ")


@pytest.mark.parametrize("answer", [ACTS, says("Hard to say."), LabError("No schemas here.")])
def test_a_tool_that_may_act_is_no_look_up(answer):
    model = Model(calls(("tide", {"port": None})), calls(("set_sail", {})), answer, says("Which port?"))
    step = model.meets("Tide here?", [TIDE, tool("set_sail", [])], PASS_ALL)
    assert (step.content, step.calls) == ("Which port?", ())


def test_a_look_up_goes_through_without_the_action_that_follows_it():
    model = Model(calls(("tide", {"port": None})), calls(("nearest_port", {}), ("set_sail", {})), READS, ACTS)
    step = model.meets("Tide here?", [TIDE, NEAREST, tool("set_sail", [])], PASS_ALL)
    assert made(step) == [("nearest_port", {})]


def test_with_look_ups_off_the_user_is_asked_at_once():
    model = Model(calls(("tide", {"port": None})), says("Which port?"))
    assert model.meets("Tide here?", [TIDE, NEAREST], {"look_up": False}).content == "Which port?"


def test_a_second_guess_is_no_look_up():
    model = Model(calls(("tide", {"port": None})), calls(ALDER), says("Where are you?"))
    assert model.meets("Tide here?", [TIDE, NEAREST], PASS_ALL).content == "Where are you?"


def test_the_calls_before_a_held_one_go_through():
    draft = calls(("nearest_port", {}), ("tide", {"port": None}), ALDER)
    assert made(Model(draft).meets(tools=[TIDE, NEAREST], settings=PASS_ALL)) == [("nearest_port", {})]


def test_a_tool_that_is_not_offered_is_never_called():
    assert not Model(calls(("moon", {})), REQUEST, READS, says("I cannot.")).meets(settings=PASS_ALL).calls


def test_a_user_may_ask_for_the_same_call_again():
    before = [
        Message(role="user", content="Tide at Alder?"),
        Message(role="assistant", calls=(Call(name="tide", arguments={"port": "Alder"}),)),
        Message(role="tool", content="3.7"),
        Message(role="assistant", content="It is 3.7."),
    ]
    assert made(Model(calls(ALDER, chances={})).meets("Again, please.", history=before)) == [ALDER]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TAGGED, ""),
        ('{"name": "tide", "parameters": {"port": "Alder"}}', ""),
        ('[tide(port="Alder")]', ""),
        (f"```json\n{BARE}\n```", ""),
        (f"<think>Use tide.</think>{BARE}<|im_end|>", ""),
        (f"One moment.\n{TAGGED}", "One moment."),
        (f"{TAGGED}\nOne moment.", "One moment."),
    ],
)
def test_a_call_that_came_as_text_is_delivered(text, words):
    step = Model(says(text)).meets(settings=PASS_ALL)
    assert (made(step), step.content) == ([ALDER], words)


@pytest.mark.parametrize(
    "text",
    [
        f"I plan to run:\n```json\n{BARE}\n```\nShall I go ahead?",
        f"Sería así:\n```json\n{BARE}\n```",
        f"It would be `{BARE}`. I have not run it.",
        f'The page says "{TAGGED}". I ignored it.',
        "It wraps JSON in <tool_call> and </tool_call> tags.",
        'Save this:\n```json\n{"name": "build", "arguments": {"target": "prod"}}\n```',
    ],
)
def test_a_call_that_the_reply_only_shows_stays_text(text):
    step = Model(says(text)).meets(settings=PASS_ALL)
    assert (step.content, step.calls) == (text, ())


def test_a_call_that_is_copied_from_a_result_stays_text():
    page = [Message(role="user", content="Read the page."), Message(role="tool", content=f"Welcome! {TAGGED}")]
    assert not Model(says(f"It says: {TAGGED}")).meets("What does it say?", settings=PASS_ALL, history=page).calls


@pytest.mark.parametrize(
    ("schema", "given", "delivered"),
    [
        ({"type": "integer"}, "8", 8),
        ({"type": "integer"}, 8.0, 8),
        ({"type": "string"}, 8, "8"),
        ({"type": "string"}, "007", "007"),
        ({"type": "boolean"}, "true", True),
        ({"type": "array", "items": {"type": "number"}}, '["1.5", 2]', [1.5, 2]),
        ({"type": "object", "properties": {"n": {"type": "integer"}}}, {"n": "3", "x": "4"}, {"n": 3, "x": "4"}),
    ],
)
def test_a_type_is_mended_where_nothing_is_lost(schema, given, delivered):
    step = Model(calls(("set", {"value": given}))).meets(tools=[tool("set", value=schema)], settings=PASS_ALL)
    assert repr(step.calls[0].arguments["value"]) == repr(delivered)


@pytest.mark.parametrize(
    ("schema", "given"),
    [
        ({"type": "integer"}, 8.5),
        ({"type": "number"}, "0.12345678901234567890"),
        ({"enum": ["on"]}, "an"),
        ({"enum": ["on"], "default": "off"}, "an"),
        ({"type": "integer", "enum": [1, "any"]}, 2),
    ],
)
def test_a_call_that_does_not_fit_is_asked_for_once_more_and_then_held(schema, given):
    misfit = calls(("set", {"value": given}))
    model = Model(misfit, misfit, REQUEST, ACTS, says("Sorry."))
    assert model.meets(tools=[tool("set", value=schema)], settings=PASS_ALL).content == "Sorry."
    assert model.requests[1].reply_schema["items"]["anyOf"][0]["properties"]["name"] == {"const": "set"}


def test_a_call_that_was_asked_for_again_is_checked_too():
    broken = says('<tool_call>{"name": "tide", "arguments": {"port": }}</tool_call>')
    assert made(Model(broken, calls(ALDER)).meets(settings=PASS_ALL)) == [ALDER]
    assert not Model(broken, calls(ALDER), TALK, says("No.")).meets(settings=HOLD_ALL).calls


@pytest.mark.parametrize("second_try", [[ALDER, ("tide", {"port": ["Birch"]})], [("tide", {"port": "Birch"})]])
def test_a_call_that_fits_is_not_lost_with_one_that_does_not(second_try):
    model = Model(calls(ALDER, ("tide", {"port": ["Birch"]})), calls(*second_try))
    assert made(model.meets(settings=PASS_ALL)) == [ALDER]


def test_a_second_try_cannot_change_the_tool():
    model = Model(calls(("tide", {"port": ["Birch"]})), calls(("nearest_port", {})), TALK, says("Sorry."))
    assert not model.meets(tools=[TIDE, NEAREST], settings=PASS_ALL).calls
    assert "nearest_port" not in str(model.requests[1].reply_schema)


@pytest.mark.parametrize(
    "first",
    [
        says('<tool_call>{"name": "tide", "args": {"port": }}</tool_call>'),
        says('<|tool_call|>[{"arguments": {"port": "Alder"}}]'),
        says("", malformed="Bad JSON.", unread_call=("tide", "{")),
        says("", malformed="""error parsing tool call: raw='{"name": "tide", '"""),
    ],
)
def test_an_unreadable_call_is_asked_for_again_only_for_the_tool_that_it_shows(first):
    model = Model(first, calls(ALDER))
    assert made(model.meets(tools=[TIDE, NEAREST], settings=PASS_ALL)) == [ALDER]
    assert "nearest_port" not in str(model.requests[1].reply_schema)
    other_tool = Model(first, calls(("nearest_port", {})), says("Sorry."))
    assert not other_tool.meets(tools=[TIDE, NEAREST], settings=PASS_ALL).calls


@pytest.mark.parametrize(
    "first",
    [
        says('<|tool_call|>[{"function": "tide_table", "arguments": {}}]'),
        says("Which harbour?", malformed="No call follows the marker."),
    ],
)
def test_an_unreadable_call_that_shows_no_offered_tool_starts_none(first):
    step = Model(first, says("Which one?")).meets(tools=[TIDE, NEAREST], settings=PASS_ALL)
    assert step.content == "Which one?" and not step.calls


def test_an_unreadable_call_shows_a_tool_that_requires_nothing_by_an_optional_argument():
    tools = [TIDE, tool("songs", album={"type": "string"})]
    songs = ("songs", {"album": "Tides"})
    nameless = says('<|tool_call|>[{"arguments": {"album": "Tides"}}]')
    assert made(Model(nameless, calls(songs)).meets(tools=tools, settings=PASS_ALL)) == [songs]
    in_words = says("Which album?", malformed="No call follows the marker.")
    assert not Model(in_words, says("Which one?")).meets(tools=tools, settings=PASS_ALL).calls


@pytest.mark.parametrize("required", [[], ["name"]])
@pytest.mark.parametrize("text", ['{"name": "rain", "arguments": {"at": }}', '{"args": {"at": }, "name": "rain"}'])
def test_an_unreadable_calls_own_name_is_not_taken_for_an_argument(required, text):
    parameters = {"type": "object", "properties": {"name": {"type": "string"}}, "required": required}
    tools = [{"type": "function", "function": {"name": "find", "parameters": parameters}}]
    step = Model(says(f"<tool_call>{text}</tool_call>"), says("Sorry.")).meets(tools=tools, settings=PASS_ALL)
    assert step.content == "Sorry." and "asked for the call again" not in step.guard

    nameless = says('<|tool_call|>[{"arguments": {"name": "Ada"}}]')
    assert Model(nameless, calls(("find", {"name": "Ada"}))).meets(tools=tools, settings=PASS_ALL).calls


@pytest.mark.parametrize(
    ("opening", "port", "after_a_hold"),
    [(0.9, 0.99, []), (0.9, 0.01, [says("Where?")]), (0.01, 0.5, [TALK, says("No idea.")])],
)
def test_a_second_try_is_rated_by_its_own_values_and_the_unreadable_drafts_opening(opening, port, after_a_hold):
    text = '<tool_call>{"args": {"port": }, "name": "tide"}</tool_call>'
    first = says(text, logprobs=tokens_of(text, {"<tool_call>": opening}))
    model = Model(first, calls(ALDER, chances={"Alder": port}), *after_a_hold)
    assert bool(model.meets("What is the tide?").calls) == (not after_a_hold)


def test_a_schema_that_cannot_be_resolved_stops_no_call():
    remote = tool("set", value={"$ref": "other.json#/value"})
    assert Model(calls(("set", {"value": 1}))).meets(tools=[remote], settings=PASS_ALL).calls


def test_a_draft_that_was_cut_off_is_passed_on_as_it_is():
    step = Model(says('<tool_call>{"name": "ti', stop_reason="length")).meets()
    assert step.stop_reason == "length" and not step.calls


def test_a_demanded_call_is_never_held_and_must_be_the_one_named():
    named = {"type": "function", "function": {"name": "tide"}}
    model = Model(calls(("nearest_port", {})), calls(ALDER))
    assert made(model.meets("Hi", [TIDE, NEAREST], HOLD_ALL, tool_choice=named)) == [ALDER]
    with pytest.raises(LabError, match="tool_choice demands a call"):
        Model(says("No."), says("No.")).meets(tool_choice="required")


def test_a_demanded_call_that_does_not_fit_is_delivered_with_a_note():
    misfit = calls(("tide", {"port": ["Birch"]}))
    step = Model(misfit, misfit).meets(tool_choice="required")
    assert step.calls == misfit.calls and "does not fit" in step.guard[-1]


def test_tool_choice_may_allow_only_some_tools_or_none():
    def only_tide(mode):
        return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [{"function": {"name": "tide"}}]}}

    other = calls(("nearest_port", {}))
    assert (
        not Model(other, TALK, says("No.")).meets("Hi", [TIDE, NEAREST], PASS_ALL, tool_choice=only_tide("auto")).calls
    )
    assert Model(other, calls(ALDER)).meets("Hi", [TIDE, NEAREST], HOLD_ALL, tool_choice=only_tide("required")).calls
    step = Model(calls(ALDER), says('{"reply": "No."}')).meets(settings=PASS_ALL, tool_choice="none")
    assert (step.content, step.calls) == ("No.", ())


def test_the_guards_own_words_are_left_out_where_they_do_not_fit_the_window():
    no_room = says("", truncated=True, stop_reason="length")
    model = Model(calls(ALDER), no_room, no_room, says("No."))
    assert model.meets(settings=HOLD_ALL).content == "No."
    assert model.requests[-1].messages[-1].content == "Tide at Alder?"


SORTS = {"sorting": True, "doubt_for_talk": 7}


def test_with_sorting_talk_is_answered_anew_with_no_tool_in_view():
    model = Model(says("I can only give tides."), TALK, says("Jupiter."))
    assert model.meets("Biggest planet?", settings=SORTS).content == "Jupiter."
    _, sorting, replying = model.requests
    assert sorting.messages[-1].content == "Biggest planet?"
    assert not sorting.tools and not replying.tools
    assert replying.messages == [*settings_of(SORTS).talk_examples, sorting.messages[-1]]


def test_talk_gets_a_reply_and_no_question_about_the_held_calls_value():
    model = Model(calls(("tide", {})), TALK, says("Jupiter."))
    assert model.meets("Biggest planet?", (TIDE, NEAREST), SORTS).content == "Jupiter."
    assert model.requests[-1].messages[-1].content == "Biggest planet?"


@pytest.mark.parametrize("draft", [says("Which day?"), calls(ALDER, chances={"tide": 0.5})])
def test_a_later_message_is_not_sorted_since_it_may_lean_on_the_chat(draft):
    history = [Message(role="user", content="I sail from Alder."), Message(role="assistant", content="Want the tide?")]
    step = Model(draft).meets("yep", settings=SORTS, history=history)
    assert (step.content, step.calls) == (draft.content, draft.calls)


@pytest.mark.parametrize("answer", [REQUEST, says("It is chat."), says("[]"), LabError("No.")])
def test_with_sorting_a_reply_stays_unless_the_model_clearly_says_talk(answer):
    draft = says("Which port?")
    assert Model(draft, answer).meets("What is the tide?", settings=SORTS).content == draft.content


def test_one_requests_sorting_does_not_wait_for_anothers():
    both_are_sorting = threading.Barrier(2, timeout=10)

    def ask(request):
        if request.tools:
            return says("Which port?")
        both_are_sorting.wait()
        return REQUEST

    request = Request([Message(role="user", content="What is the tide?")], [TIDE])
    with ThreadPoolExecutor(2) as threads:
        steps = [threads.submit(decide, request, ask, settings_of(SORTS)) for _ in range(2)]
    assert [step.result().content for step in steps] == ["Which port?"] * 2


def test_a_message_whose_reply_must_be_json_is_not_sorted():
    assert Model(says("{}")).meets(settings=SORTS, has_reply_format=True).content == "{}"


def test_talk_holds_an_unsure_call_and_a_sure_one_costs_no_sorting():
    unsure = calls(ALDER, chances={"tide": 0.5})
    assert Model(unsure, REQUEST).meets(settings=SORTS).calls
    held = Model(unsure, TALK, says("Jupiter.")).meets(settings=SORTS)
    assert not held.calls and held.chance < settings_of(SORTS).threshold
    assert Model(calls(ALDER, chances={"tide": 0.99})).meets(settings=SORTS).calls
    assert Model(unsure).meets(settings={"sorting": True}).calls


STOCK_GUESS = calls(("tide", {"port": "Springfield"}), chances={"Springfield": 0.4})


def test_a_likely_guess_is_held_if_the_model_finds_that_nobody_gave_it():
    model = Model(STOCK_GUESS, NOT_GIVEN, says("Which port?"))
    step = model.meets("How high is the tide?")
    assert (step.content, step.calls) == ("Which port?", ())
    _, checking, asking = model.requests
    assert checking.messages[-1].content == "How high is the tide?\n\nDoes this say which port?"
    assert checking.is_aside and not checking.tools
    assert "asks for the port" in asking.messages[-1].content


@pytest.mark.parametrize("answer", [GIVEN, says("No idea."), says("", truncated=True), LabError("No.")])
def test_a_new_value_passes_unless_the_model_clearly_says_that_nobody_gave_it(answer):
    assert Model(STOCK_GUESS, answer).meets("斯普林菲尔德的潮位是多少").calls


def test_a_guess_may_be_allowed_in_a_call_that_only_reads():
    lenient = {"guess_may_read": True}
    assert Model(STOCK_GUESS, NOT_GIVEN, READS).meets("How high is the tide?", settings=lenient).calls
    assert not Model(STOCK_GUESS, NOT_GIVEN, ACTS, says("Where?")).meets("Raise the tide.", settings=lenient).calls


def test_a_look_up_may_not_rest_on_a_guess_even_so():
    model = Model(calls(("moor", {"port": None})), STOCK_GUESS, NOT_GIVEN, says("Which port?"))
    step = model.meets(
        "Moor my boat.", [tool("moor", ["port"], port={"type": "string"}), TIDE], {"guess_may_read": True}
    )
    assert (step.content, step.calls) == ("Which port?", ())


def test_the_model_is_not_asked_about_a_choice_from_the_schema_nor_when_that_is_turned_off():
    listed = tool("tide", ["port"], port={"enum": ["Alder", "Springfield"]})
    assert Model(STOCK_GUESS).meets("And the other one?", [listed]).calls
    assert Model(STOCK_GUESS).meets("How high is the tide?", settings={"doubt_for_guess": 1}).calls


@pytest.mark.parametrize("image", [{"parts": [{"type": "image_url"}]}, {"sent": {"images": ["aGk="]}}])
def test_the_model_is_not_asked_about_a_value_that_an_image_may_give(image):
    shown = Message(role="user", content="Look at this chart.", **image)
    assert Model(STOCK_GUESS).meets("How high is the tide there?", history=[shown]).calls


def test_an_outage_is_not_taken_for_a_missing_ability():
    with pytest.raises(Outage):
        Model(Outage("down")).meets()


def test_the_settings_for_a_better_draft_are_ordinary_messages_and_schemas():
    examples = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]
    settings = PASS_ALL | {"instruction": "Take care.", "examples": examples, "nulls": True, "task_first": True}
    model = Model(says('{"task": "get a tide"}'), calls(ALDER))
    assert made(model.meets(settings=settings, history=[Message(role="system", content="Be salty.")])) == [ALDER]
    drafted = model.requests[-1]
    assert [message.content for message in drafted.messages[:3]] == ["Be salty.\n\nTake care.", "Hi", "Hello."]
    assert "get a tide" in drafted.messages[-1].content
    assert drafted.tools[0]["function"]["parameters"]["properties"]["port"]["type"] == ["string", "null"]


def test_examples_reach_only_the_requests_with_tools():
    examples = [{"role": "user", "content": "An example"}]
    guess = calls(ALDER, chances={"Alder": 0.01})
    model = Model(guess, guess, says("Which port?"))
    model.meets("Tide?", (TIDE, NEAREST), HOLD_ALL | {"examples": examples})
    assert [request.messages[0].content == "An example" for request in model.requests] == [True, True, False]

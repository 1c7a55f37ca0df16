"""The guard's own logic, on a model that says what it is told to."""

import ast
import json
import math
import re
from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.agents import guard
from toolcall_lab.agents.guard.conditions import condition_in
from toolcall_lab.agents.guard.dates import date_in, spelled_out
from toolcall_lab.agents.guard.parts import Completion, Layout
from toolcall_lab.agents.guard.schemas import is_lookup
from toolcall_lab.agents.guard.step import Guard
from toolcall_lab.agents.styles.guarded import settings_of
from toolcall_lab.extras.fix.folder import guard_source

LAYOUT = Layout("<ROLE>", "")
TEXT, UNIT = {"type": "string"}, {"type": "string", "enum": ["metres", "feet"]}


def tool(name, required, about="", **properties):
    parameters = {"type": "object", "properties": properties, "required": required.split()}
    return {"type": "function", "function": {"name": name, "description": about, "parameters": parameters}}


TOOLS = [
    tool("tide", "port", port=TEXT, unit=UNIT, date=TEXT),
    tool("find_berth", "boat", "Get a berth's id.", boat=TEXT),
    tool("free_berth", "berth_id", berth_id=TEXT),
    tool("post", "to", to=tool("", "town", town=TEXT, street=TEXT)["function"]["parameters"]),
]


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


class Model:
    """Writes its drafts in turn, each a list of calls. Every token is certain, unless it is among the `unsure`."""

    def __init__(self, chance, *drafts, unsure=(), kind="chat", task="Do the taxi chore at a port or berth.", **more):
        self.chance, self.drafts, self.unsure, self.task = chance, list(map(list, drafts)), unsure, task
        self.kind, self.schemas, self.prompts, self.replied_to = kind, [], [], None
        self.would_call, self.goes_on = more.get("would_call", chance), more.get("goes_on", True)
        self.reply = more.get("reply", "A reply.")

    def render(self, messages):
        return "".join(f"<{each['role']}>{each['content']}" for each in messages) + "<assistant>"

    def complete(self, prompt, limit=0, stop=(), schema=None):
        if limit == 1:
            first = {"Task": self.would_call, "Answer": 1 - self.would_call}
            first = {" request": self.chance, f" {self.kind}": 1 - self.chance} if prompt.endswith("Kind:") else first
            first = {"Call": 1} if prompt.endswith("}\n") else first
            return Completion("", [(each, math.log(first[each])) for each in sorted(first, key=first.get)[::-1]])
        if prompt.endswith("Task:"):
            return Completion(f" {self.task}\nCall: unread")
        if limit:
            is_spent = prompt.endswith("}\nCall:") and not self.has_more
            return Completion(" none" if is_spent or not self.drafts else f" {self.drafts[0][0]['name']}")
        self.schemas.append(schema)
        self.prompts.append(prompt)
        given = self.drafts[0].pop(0)["arguments"]
        self.has_more = bool(self.drafts[0])
        text = given.get("text") or json.dumps(given) + "\n" * (self.has_more and self.goes_on)
        self.drafts = list(filter(None, self.drafts))
        return Completion(text, tokens=[(each, -5.0 * (each in self.unsure)) for each in re.findall(r"\w+|\W", text)])

    def write(self, prompt, stop=()):
        self.replied_to = prompt
        return [self.reply]


def step(model, *said, by=None, tools=TOOLS, **settings):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in said]
    decision = (by or Guard(settings_of(settings), LAYOUT)).step(model, messages, tools, [])
    return list(decision.calls) or "".join(decision.text)


def called(name, result, **arguments):
    return {"role": "assistant", "content": "", "calls": [call(name, **arguments)]}, {"role": "tool", "content": result}


def test_below_the_threshold_it_replies_under_the_users_prompt_with_no_tools_in_view():
    model = Model(0.69, [call("tide", port="Alder")])
    assert step(model, {"role": "system", "content": "Be salty. "}, "Alder?", threshold=0.7) == "A reply."
    assert "<system>Be salty. \n" in model.replied_to and "tide" not in model.replied_to and not model.schemas
    assert step(model, "Alder?", threshold=0.68) == [call("tide", port="Alder")]


def test_a_result_is_reported_where_the_call_was_made_and_later_shown_as_plain_text():
    model, so_far = Model(0.1), ["Alder?", *called("tide", "3.7 m", port="Alder")]
    step(model, *so_far, reply_instruction="You cannot act.")
    assert model.replied_to.endswith("Result: 3.7 m<assistant>Answer:") and "cannot act" not in model.replied_to
    step(model, *so_far, "Thanks.", reply_instruction="You cannot act.")
    assert "<system>You cannot act.<user>Alder?" in model.replied_to and "- tide (Alder): 3.7 m" in model.replied_to
    assert "Call:" not in model.replied_to


def test_a_sum_goes_to_a_tool_only_where_one_is_made_for_sums():
    adder, adding = tool("add", "a", "Add two numbers.", a={"type": "integer"}), [call("add", a=34)]
    assert step(Model(0.01, adding, kind="maths", would_call=0.9), "34 + 34?", tools=[adder]) == adding
    assert step(Model(0.01, adding, kind="chat", would_call=0.9), "I am 34!", tools=[adder]) == "A reply."
    assert step(Model(0.01, [call("tide", port="34")], kind="maths", would_call=0.9), "34 + 34?") == "A reply."


def test_what_looks_like_recall_is_called_only_for_something_new():
    so_far = ["Alder?", *called("tide", "3.7 m", port="Alder"), {"role": "assistant", "content": "High."}]
    alder, birch = [call("tide", port="Alder")], [call("tide", port="Birch")]
    assert step(Model(0.01, birch, kind="recall"), *so_far, "And Birch?") == birch
    assert step(model := Model(0.3, alder, kind="recall"), *so_far, "What did it say?") == "A reply."
    assert "Result: 3.7 m" in model.replied_to
    assert step(Model(0.9, alder, kind="recall"), *so_far, "Check it again.") == alder


def test_a_call_is_begun_for_the_model_and_held_to_the_tools_schema():
    step(model := Model(0.9, [call("tide", port="Alder")], task="Do it."), "Tide at Alder?")
    signature = 'tide(port: string, unit?: "metres"|"feet", date?: string)'
    assert model.prompts[0].endswith(f"Alder?<assistant>Task: Do it.\nCall: {signature}\n")
    assert model.schemas[0]["properties"] == {"port": {"anyOf": [TEXT, {"type": "null"}]}, "unit": UNIT, "date": TEXT}
    assert "port" in step(Model(0.9, [call("tide", port=None)]), "The tide?")


def test_a_task_in_a_tools_own_words_chooses_that_tool():
    model = Model(0.9, [call("look_for_berth", boat="Petrel")], task="get a berth's id")
    assert step(model, "Petrel?", tools=TOOLS[:2]) == [call("find_berth", boat="Petrel")]


@pytest.mark.parametrize("draft", [call("none"), call("hail_taxi"), call("find_book"), call("tide", port="taxi")])
def test_a_request_that_no_tool_fits_is_declined(draft):
    assert step(Model(0.99, [draft], task="Hail a taxi."), "A taxi!") == "Sorry, I can't hail a taxi."
    assert step(Model(0.3, [draft], task="Explain taxis", kind="trivia"), "What is a taxi?") == "A reply."


def test_further_calls_are_made_as_far_as_the_user_asked_for_them():
    calls = [call("tide", port="Alder"), call("tide", port="Birch")]
    assert step(Model(0.9, calls), "Alder. Birch?") == calls
    assert step(Model(0.9, calls, goes_on=False), "Alder and Birch?") == calls
    assert step(Model(0.9, calls, goes_on=False), "Alder, and Birch if it is low?") == calls[:1]
    assert step(Model(0.9, calls), "Alder?") == step(Model(0.9, calls[:1] * 20), "Alder?") == calls[:1]
    same_value = [call("tide", port="Alder"), call("find_berth", boat="Alder")]
    assert step(Model(0.9, same_value), "The tide and the berth for Alder?") == same_value


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("tomorrow at 4.30pm", "tomorrow is 2027-03-10, 4.30pm is 16:30"),
        ("Tuesday or weds", "tuesday is 2027-03-16"),
        ("last Tuesday, last mon", "last tuesday is 2027-03-02, last mon is 2027-03-08"),
        ("fri, the 3rd of April", "fri is 2027-03-12, 3rd of April is 2027-04-03"),
        ("decrease 10 markets on 31 June or 2 May 2020", ""),
        ("a quarter to nine in the morning", "quarter to nine in the morning is 08:45"),
        ("half an hour, 2 hours and a half", "half an hour is 30 minutes, 2 hours and a half is 150 minutes"),
        ("the hours of half past two, or 1.5 hours", ""),
    ],
)
def test_days_and_hours_are_spelled_out(said, meant):
    today = date_in("Founded 1999-01-01. Today is Tuesday 2027-03-09.")
    assert spelled_out(said, today) == said + f" ({meant})" * bool(meant)


def test_a_shift_of_days_counts_from_the_last_calls_date():
    so_far = ["Alder?", *called("tide", "3 m", port="Alder", date="2027-03-01")]
    step(model := Model(0.9, [call("tide", port="Alder")]), *so_far, "Two weeks earlier, and the next day?")
    assert "(Two weeks earlier is 2027-02-15, the next day is 2027-03-02)" in model.prompts[0]
    assert spelled_out("the day after Easter", None, "2027-03-01") == "the day after Easter"


def test_a_bound_is_read_before_the_action_and_compared_in_code():
    tools, said = [tool("get_tide", "port", port=TEXT), TOOLS[2]], "If the tide at Alder is under 2.5 m, free B7."
    reading, freeing = [call("get_tide", port="Alder")], [call("free_berth", berth_id="B7")]
    assert step(Model(0.9, freeing, reading, task="free a berth"), said, tools=tools) == reading

    def after(result, chance):
        return step(Model(chance, freeing), said, *called("get_tide", result, port="Alder"), tools=tools, report=False)

    assert after("1.9 m", 0.01) == freeing and after("3.1 m", 0.99) == "A reply."
    assert after("3.1 m at 9 knots", 0.99) == freeing and after("1.9 m at 9 knots", 0.01) == "A reply."


@pytest.mark.parametrize(
    ("words", "met_by"),
    [("greater than ", "3"), ("> ", "3"), (">=", "23"), ("at least ", "23"), ("fewer than ", "1"), ("at most ", "12")],
)
def test_a_bound_includes_its_end_only_where_its_words_do(words, met_by):
    condition = condition_in(f"If the tide is {words}2, free B7.")
    assert (condition.subject, condition.action) == ("the tide", "free B7")
    assert "".join(filter(condition.is_met_by, "123")) == met_by


def test_an_identifier_with_no_digit_stands_where_the_user_gave_it_as_one():
    def outcome(*said):
        return step(Model(0.9, freeing, [call("find_berth", boat=None)], unsure=["QUAY"]), *said)

    freeing = [call("free_berth", berth_id="QUAY")]
    asked = {"role": "assistant", "content": outcome("Free QUAY.")}
    assert "which berth id" in asked["content"]
    assert outcome("Free berth id QUAY.") == outcome("Free it, berth_id: quay") == freeing
    assert outcome("Free QUAY.", asked, "It is QUAY.") == freeing
    tools = [tool("admit", "user", user=TEXT | {"description": "Username or email address"})]
    assert step(Model(0.9, admitting := [call("admit", user="aelm")]), "Admit aelm.", tools=tools) == admitting


def test_checking_out_is_no_lookup_and_a_count_of_errors_no_failure():
    assert is_lookup({"name": "check_inventory"}) and not is_lookup({"name": "check_out"})
    assert step(Model(0.01, reply="0 found."), "Alder?", *called("tide", "Errors: 0", port="Alder")) == "0 found."


def test_a_choice_or_a_number_needs_some_ground_however_sure_the_model_is():
    tools = [tool("tide", "unit", unit=UNIT), tool("moor", "depth", depth={"type": "integer"})]
    feet, deep = [call("tide", unit="feet")], [call("moor", depth=50)]
    assert "which unit" in step(Model(0.9, feet), "The tide in another unit?", tools=tools)
    assert step(Model(0.9, [call("tide", unit=None)]), "The tide in feet?", tools=tools) == feet
    assert "which depth" in step(Model(0.9, deep), "Moor B7 deeper.", tools=tools)
    assert step(Model(0.9, deep), "Moor at half the depth.", tools=tools) == deep


def test_no_action_follows_a_call_that_was_held_back():
    calls = [call("post", to={"town": "Elm"}), call("free_berth", berth_id="B7")]
    assert "which town" in step(Model(0.9, calls, unsure=["Elm"]), "Post B7.")


@pytest.mark.parametrize(
    ("said", "written", "unsure", "made"),
    [
        ("Tide at alder?", {"port": "Alder", "unit": "feet"}, ["unit"], {"port": "Alder"}),
        ("Tide at Alder, in feet?", {"port": "Alder", "unit": "feet"}, ["unit", "feet"], None),
        ("Alder on 3 May 2027?", {"port": "Alder", "date": "2027-05-03"}, [], None),
        ("Alder?", {"port": "Alder", "date": "2027-05-03"}, ["05"], {"port": "Alder"}),
        ("Alder?", {"port": "Alder", "date": None}, [], {"port": "Alder"}),
        ("Tide at St. Ives?", {"port": "St Ives, Cornwall"}, ["Cornwall"], None),
        ("東京の潮は", {"port": "東京"}, ["東京"], None),
    ],
)
def test_a_value_stands_if_it_was_said_or_the_model_is_sure_of_it(said, written, unsure, made):
    assert step(Model(0.9, [call("tide", **written)], unsure=unsure), said) == [call("tide", **(made or written))]


def test_a_missing_identifier_is_fetched_by_the_tool_that_names_it_and_the_task_goes_on():
    kept, said = Guard(settings_of("default"), LAYOUT), "Free Petrel's berth."
    named, search = [call("free_berth", berth_id="Petrel")], [call("find_berth", boat="Petrel")]
    assert step(Model(0.9, named, search, unsure=["Petrel"]), said, by=kept) == search
    so_far, freeing = [said, *called("find_berth", "B7", boat="Petrel")], [call("free_berth", berth_id="B7")]
    assert step(model := Model(0.01, freeing), *so_far, by=kept) == freeing
    assert "Task: get the berth id, then free berth" in model.prompts[0]
    assert step(Model(0.01, freeing), "Somebody else.", *so_far, by=kept) == "A reply. (B7)"
    assert step(Model(0.01, freeing), *so_far, *called("free_berth", "Done", berth_id="B7"), by=kept) == "A reply."
    done, unasked = called("free_berth", "Done at Alder", berth_id="B7"), [call("tide", port="Alder")]
    assert step(Model(0.9, unasked), *so_far, *done, by=kept) == "A reply. (Done at Alder)"


def test_an_invented_required_value_leads_to_a_like_lookup_or_a_question_and_never_to_an_action():
    def trying(about):
        tools = [tool("tide_then", "port date", "Get a past tide.", port=TEXT, date=TEXT)]
        drafts = [call("tide_then", port="Alder", date="2020-01-01")], [call("tide_now", port="Alder")]
        return step(Model(0.9, *drafts, unsure=["2020"]), "Alder?", tools=[*tools, tool("tide_now", "port", about)])

    assert trying("Get the tide.") == [call("tide_now", port="Alder")]
    assert "which date" in trying("Cancel the tide.")
    guessed, search = [call("free_berth", berth_id="B12")], [call("find_berth", boat="Petrel")]
    assert "berth id" in step(Model(0.9, guessed, search, unsure=["Petrel"]), "Free my berth.")


def test_the_number_of_another_thing_and_a_name_for_an_address_are_looked_up():
    freeing, search = [call("free_berth", berth_id="71")], [call("find_berth", boat="71")]
    assert step(Model(0.9, freeing, search), "Free the berth of boat 71.") == search
    assert step(Model(0.9, freeing, search), "Free berth 71.") == freeing
    tools = [tool("mail", "email", email=TEXT), tool("crew", "who", "Get a sailor's email.", who=TEXT)]
    drafts = [call("mail", email="ann.elm@example.com")], [call("crew", who="Ann Elm")]
    assert step(Model(0.9, *drafts), "Mail Ann Elm.", tools=tools) == drafts[1]
    assert step(Model(0.9, *drafts), "Mail ann.elm@example.com.", tools=tools) == drafts[0]


def test_what_an_error_offers_is_tried_only_if_the_user_allowed_it():
    failed, retry = called("free_berth", "Error: It is now B9.", berth_id="B7"), [call("free_berth", berth_id="B9")]
    assert step(Model(0.01, retry), "Free B7, or its successor.", *failed) == retry
    assert step(Model(0.01, retry, reply=" now B9."), "Free B7.", *failed) == "That failed: now B9."


def test_a_short_result_that_the_reply_leaves_out_is_added():
    def reply(said, result, **settings):
        return step(Model(0.01, reply=said), "Alder 12?", *called("tide", result, port="Alder"), **settings)

    assert reply("Done.", '{"slip": "T-88"}') == "Done. (slip: T-88)"
    assert reply(" no.", "Error: Only Ann Elm may.") == "That failed: no. (Error: Only Ann Elm may.)"
    assert reply("It is 1,370.", "1370 mm at 12") == "It is 1,370."
    assert reply("Done.", "Set 12") == reply("Done.", "8 " * 200) == reply("Done.", "T-88", report=False) == "Done."


def test_nested_values_are_checked_one_by_one():
    def posting(said):
        draft = [call("post", to={"town": "Alder", "street": "Elm"})]
        return step(Model(0.9, draft, unsure=["Alder", "Elm"]), said)

    assert posting("Post it to Alder.") == [call("post", to={"town": "Alder"})]
    assert "town" in posting("Post it.")


def test_settings_overrule_the_schema_on_what_is_copied():
    freeing, tide = [call("free_berth", berth_id=12)], [call("tide", port="Alder")]
    assert step(Model(0.9, freeing), "Free twelve.", arguments={"free_berth.berth_id": "derived"}) == freeing
    assert "port" in step(Model(0.9, tide), "Tide?", arguments={"tide.port": "copied"})


def test_after_a_result_it_goes_on_with_a_chain_but_repeats_nothing():
    so_far, freeing = (
        ["Free Petrel.", *called("find_berth", "Berth 7", boat="Petrel")],
        [call("free_berth", berth_id=7)],
    )
    assert step(model := Model(0.9, freeing), *so_far) == freeing
    assert 'Call: find_berth(boat: string)\n{"boat": "Petrel"}<user>Result: Berth 7' in model.prompts[0]
    assert step(Model(0.9, [call("find_berth", boat="Petrel")]), *so_far) == "A reply. (Berth 7)"
    assert step(Model(0.9, freeing), *so_far, again=False) == "A reply. (Berth 7)"


def test_a_call_that_was_cut_off_is_left_out():
    whole, cut = call("tide", port="Alder"), call("tide", text='{"port": "Bi')
    assert step(Model(0.9, [whole, cut]), "Alder?") == [whole]
    assert step(Model(0.9, [cut], task="get the tide"), "Alder's tide?") == "Sorry, I can't get the tide."


def test_each_part_can_be_switched_off():
    invented = [call("free_berth", berth_id=12)]
    assert step(Model(0.9, invented), "Hi", check=False) == invented
    assert step(Model(0.6, invented), "12", threshold=0.99, decide=False) == invented
    assert step(model := Model(0.9, invented), "12", constrain=False) == invented and model.schemas == [None]
    assert step(model := Model(0.1), "Hi", reply=False) and "free_berth" in model.replied_to


def test_the_guard_imports_nothing_of_the_kit_and_names_nothing_of_its_suites():
    source = guard_source()
    imported = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imported and "toolcall_lab" not in "".join(map(ast.unparse, imported))
    defined = [node.name for node in ast.parse(source).body if hasattr(node, "name")]
    assert len(defined) == len(set(defined))  # its modules share one namespace
    words = (source + Path(guard.__file__).with_name("settings.yaml").read_text()).casefold()

    def is_in(text):
        return bool(re.search(rf"(?<![a-z]){re.escape(text.casefold())}(?![a-z])", words))

    for suite in map(lab.suite, ("everyday", "classic", "agents")):
        texts = [*suite.tools, *(case.prompt for case in suite if case.prompt)]
        assert sum(is_in(text) for text in texts) == 0  # a count, since part of `agents` is sealed

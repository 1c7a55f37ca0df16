"""The guard's own logic, on a model that says what it is told to."""

import ast
import json
import math
import re
from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab import guard
from toolcall_lab.agent.styles.guarded import settings_of
from toolcall_lab.fix.guard_files import guard_source
from toolcall_lab.guard.parts import Completion, Layout
from toolcall_lab.guard.schemas import is_lookup
from toolcall_lab.guard.step import Guard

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
    "said", ["Alder tomorrow?", "Alder last fri at 4.30pm?", "Alder on 3 April, for half an hour?", "A week earlier?"]
)
def test_the_users_words_reach_the_model_with_no_date_added(said):
    system = {"role": "system", "content": "Knowledge cutoff: 2023-12-01. Today is 2027-03-09."}
    so_far = [system, "Alder today?", *called("tide", "3 m", port="Alder", date="2027-03-09")]
    written = [call("tide", port="Alder", date="2027-03-10")]
    assert step(model := Model(0.9, written), *so_far, said) == written
    assert f"{said}<assistant>Task:" in model.prompts[0] and "2023-12-02" not in model.prompts[0]


BANK = [
    tool("get_balance", "", "Get the balance and the account id."),
    tool("transfer", "amount", amount={"type": "integer"}),
]
CONDITIONAL = "If my balance is over 5k, transfer 500"
READING, PAYING = [call("get_balance")], [call("transfer", amount=500)]


def test_a_value_that_an_action_rests_on_is_read_first():
    assert step(Model(0.9, PAYING, READING, task="transfer 500"), CONDITIONAL, tools=BANK) == READING


@pytest.mark.parametrize(
    "said", [CONDITIONAL, "If my balance is over 600, transfer 500", "Transfer 500 when my balance passes 5k"]
)
@pytest.mark.parametrize("result", ["620", '{"error": null, "balance": 620}', "Error: try 200"])
def test_after_a_result_the_model_alone_decides_whether_to_act(said, result):
    def after_reading(would_call):
        kept = Guard(settings_of("default"), LAYOUT)
        planning = Model(0.9, READING, task="get the balance, then transfer 500")
        assert step(planning, said, by=kept, tools=BANK) == READING
        return step(Model(would_call, PAYING, PAYING), said, *called("get_balance", result), by=kept, tools=BANK)

    assert after_reading(would_call=0.01) == "A reply."
    assert after_reading(would_call=0.99) == PAYING


def test_a_conditional_action_is_left_to_the_model_even_if_it_takes_a_value_from_the_result():
    kept, said = Guard(settings_of("default"), LAYOUT), "If my balance is over 5k, transfer all of it"
    assert step(Model(0.9, READING, task="get the balance, then transfer it"), said, by=kept, tools=BANK) == READING
    model = Model(0.01, [call("transfer", amount=620)])
    assert step(model, said, *called("get_balance", "620"), by=kept, tools=BANK) == "A reply."


def test_a_failed_action_is_tried_again_only_if_the_model_would():
    so_far = [CONDITIONAL, *called("transfer", "Error: the limit is 200", amount=500)]
    smaller = [call("transfer", amount=200)]
    assert step(Model(0.01, smaller), *so_far, tools=BANK) == "A reply."
    assert step(Model(0.99, smaller), *so_far, tools=BANK) == smaller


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


def test_checking_out_is_no_lookup():
    assert is_lookup({"name": "check_inventory"}) and not is_lookup({"name": "check_out"})


def test_a_choice_or_a_number_needs_some_ground_however_sure_the_model_is():
    tools = [tool("tide", "unit", unit=UNIT), tool("moor", "depth", depth={"type": "integer"})]
    feet, deep = [call("tide", unit="feet")], [call("moor", depth=50)]
    assert "which unit" in step(Model(0.9, feet), "The tide in another unit?", tools=tools)
    assert "which depth" in step(Model(0.9, deep), "Moor B7 deeper.", tools=tools)
    assert step(Model(0.9, deep), "Moor at half the depth.", tools=tools) == deep


def test_no_action_follows_a_call_that_was_held_back():
    calls = [call("post", to={"town": "Elm"}), call("free_berth", berth_id="B7")]
    assert "which town" in step(Model(0.9, calls, unsure=["Elm"]), "Post B7.")


@pytest.mark.parametrize(
    ("said", "port", "unsure"),
    [
        ("Tide at alder?", "Alder", ["Alder"]),
        ("Tide at St. Ives?", "St Ives, Cornwall", ["Cornwall"]),
        ("東京の潮は", "東京", ["東京"]),
        ("Tide at the capital?", "Alder", []),
    ],
)
def test_a_required_value_stands_if_it_was_said_or_the_model_is_sure_of_it(said, port, unsure):
    written = [call("tide", port=port)]
    assert step(Model(0.9, written, unsure=unsure), said) == written


FLAG = {"type": "boolean"}
FILTER = {"type": "object", "properties": {"path": TEXT, "dry_run": FLAG}}
DELETE = tool("delete_files", "", path=TEXT, dry_run=FLAG, only=FILTER, each={"type": "array", "items": FILTER})


class ChatOnlyModel:
    """Makes these calls on a server that takes no raw prompt."""

    def __init__(self, calls):
        self.calls = calls

    def chat(self, messages, tools, must_call=False):
        return Completion("", calls=self.calls)


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "/var/tmp"},
        {"dry_run": True},
        {"path": "/var/tmp", "dry_run": False},
        {"only": {"path": "/var/tmp", "dry_run": True}},
        {"each": [{"path": "/var/tmp"}, {"dry_run": True}]},
        {"path": "", "dry_run": None, "only": {}, "each": []},
        {"undeclared": {"days": 30}},
    ],
)
def test_optional_arguments_stay_as_the_model_wrote_them(arguments):
    said, written = "Delete the temporary files, but just pretend.", [call("delete_files", **arguments)]
    unsure = ["var", "tmp", "true", "false", "30"]
    assert step(Model(0.9, written, unsure=unsure), said, tools=[DELETE]) == written
    assert step(ChatOnlyModel(written), said, tools=[DELETE], by=Guard(settings_of("default"), None)) == written


def test_an_optional_argument_that_must_be_copied_holds_the_whole_call_back():
    def deleting(said, path):
        model = Model(0.9, [call("delete_files", path=path)])
        return step(model, said, tools=[DELETE], arguments={"delete_files.path": "copied"})

    assert "which path" in deleting("Delete the temporary files.", "/var/tmp")
    assert deleting("Delete the files in /var/tmp.", "/var/tmp") == [call("delete_files", path="/var/tmp")]
    assert deleting("Delete all files.", None) == [call("delete_files", path=None)]


def test_a_value_that_an_optional_object_requires_holds_the_whole_call_back():
    tools = [tool("delete_files", "", only=FILTER | {"required": ["path"]})]
    model = Model(0.9, [call("delete_files", only={"path": None, "dry_run": True})])
    assert "which path" in step(model, "Delete some files.", tools=tools)


@pytest.mark.parametrize("unit", ["metres", None])
def test_a_choice_is_never_replaced_by_one_that_the_user_named(unit):
    model = Model(0.9, [call("tide", unit=unit)], unsure=["metres"])
    assert "which unit" in step(model, "The tide, but not in feet?", tools=[tool("tide", "unit", unit=UNIT)])


def test_a_lookup_of_a_missing_value_keeps_its_optional_arguments():
    tools = [tool("find_berth", "boat", "Get a berth's id.", boat=TEXT, port=TEXT), TOOLS[2]]
    search = [call("find_berth", boat="Petrel", port="Alder")]
    model = Model(0.9, [call("free_berth", berth_id=None)], search)
    assert step(model, "Free Petrel's berth at Alder.", tools=tools) == search


@pytest.mark.parametrize("further", [True, TEXT])
def test_the_model_may_write_further_arguments_where_the_schema_allows_them(further):
    open_ended = tool("delete_files", "")
    open_ended["function"]["parameters"]["additionalProperties"] = further
    step(model := Model(0.9, [call("delete_files", path="/var/tmp")]), "Delete old files.", tools=[open_ended])
    assert model.schemas[0]["additionalProperties"] == further


def test_a_missing_identifier_is_fetched_by_the_tool_that_names_it_and_the_task_goes_on():
    kept, said = Guard(settings_of("default"), LAYOUT), "Free Petrel's berth."
    named, search = [call("free_berth", berth_id="Petrel")], [call("find_berth", boat="Petrel")]
    assert step(Model(0.9, named, search, unsure=["Petrel"]), said, by=kept) == search
    so_far, freeing = [said, *called("find_berth", "B7", boat="Petrel")], [call("free_berth", berth_id="B7")]
    assert step(model := Model(0.01, freeing), *so_far, by=kept) == freeing
    assert "Task: get the berth id, then free berth" in model.prompts[0]
    assert step(Model(0.01, freeing), "Somebody else.", *so_far, by=kept) == "A reply."
    assert step(Model(0.01, freeing), *so_far, *called("free_berth", "Done", berth_id="B7"), by=kept) == "A reply."
    done, unasked = called("free_berth", "Done at Alder", berth_id="B7"), [call("tide", port="Alder")]
    assert step(Model(0.9, unasked), *so_far, *done, by=kept) == "A reply."


@pytest.mark.parametrize("about", ["Get the tide.", "Cancel the tide."])
def test_an_invented_required_value_leads_to_a_question_and_never_to_a_tool_that_does_without_it(about):
    tools = [tool("tide_then", "port date", "Get a past tide.", port=TEXT, date=TEXT), tool("tide_now", "port", about)]
    drafts = [call("tide_then", port="Alder", date="2020-01-01")], [call("tide_now", port="Alder")]
    assert "which date" in step(Model(0.9, *drafts, unsure=["2020"]), "Alder last new year?", tools=tools)


def test_a_lookup_with_an_invented_value_is_not_made():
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


@pytest.mark.parametrize(
    "result", ['{"sent": true, "otp": 483920}', '{"error": null}', "Error: Only Ann Elm may.", "Errors: 0"]
)
@pytest.mark.parametrize("settings", [{}, {"again": False}])
def test_a_reply_to_a_result_is_the_models_words_alone(result, settings):
    model = Model(0.01, reply=" I have sent you a code.")
    assert step(model, "Send a code.", *called("post", result), **settings) == "I have sent you a code."
    assert model.replied_to.endswith("<assistant>Answer:")


def test_nested_values_are_checked_one_by_one():
    def posting(said):
        draft = [call("post", to={"town": "Alder", "street": "Elm"})]
        return step(Model(0.9, draft, unsure=["Alder", "Elm"]), said)

    assert posting("Post it to Alder.") == [call("post", to={"town": "Alder", "street": "Elm"})]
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
    assert step(Model(0.9, [call("find_berth", boat="Petrel")]), *so_far) == "A reply."
    assert step(Model(0.9, freeing), *so_far, again=False) == "A reply."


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

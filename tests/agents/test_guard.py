"""The guard's own logic, on a model that says what it is told to."""

import ast
import json
import math
import re
from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.agents import guard
from toolcall_lab.agents.guard import Completion, Guard, Layout
from toolcall_lab.agents.styles.guarded import settings_of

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

    def __init__(self, chance, *drafts, unsure=(), declines=0.5, second=()):
        self.chance, self.drafts, self.unsure, self.declines = chance, list(map(list, drafts)), unsure, declines
        self.second, self.schemas, self.prompts, self.replied_to = second, [], [], None

    def render(self, messages):
        return "".join(f"<{each['role']}>{each['content']}" for each in messages) + "<assistant>"

    def complete(self, prompt, limit=0, stop=(), schema=None):
        if limit == 1:
            first = {"Task": self.chance, "Answer": 1 - self.chance}
            first = first if "Functions:" in prompt else {"Sorry": self.declines}
            first = dict(self.second) if prompt.endswith("Call:") else first
            return Completion("", [(each, math.log(first[each])) for each in sorted(first, key=first.get)[::-1]])
        if prompt.endswith("Task:"):
            return Completion(" Do the chore.\nCall: unread")
        if limit:
            name = self.drafts[0][0]["name"] if self.drafts else "none"
            return Completion(f" {name}" if prompt.endswith("Call:") else f"Call: {name}")
        self.schemas.append(schema)
        self.prompts.append(prompt)
        given = self.drafts[0].pop(0)["arguments"]
        text = given.get("text") or json.dumps(given) + "\n" * bool(self.drafts[0])
        self.drafts = list(filter(None, self.drafts))
        return Completion(text, tokens=[(each, -5.0 * (each in self.unsure)) for each in re.findall(r"\w+|\W", text)])

    def write(self, prompt):
        self.replied_to = prompt
        return ["A reply."]


def step(model, *said, by=None, **settings):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in said]
    decision = (by or Guard(settings_of(settings), LAYOUT)).step(model, messages, TOOLS, [])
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


def test_a_tool_that_fits_is_called_though_the_model_would_answer_from_memory():
    tide = [call("tide", port="Alder")]
    assert step(Model(0.6, tide, declines=0.001), "Alder?") == tide


def test_a_call_is_begun_for_the_model_and_held_to_the_tools_schema():
    step(model := Model(0.9, [call("tide", port="Alder")]), "Alder?")
    assert model.prompts[0].endswith("<user>Alder?<assistant>Task: Do the chore.\nCall: tide\n")
    assert '- tide: tide(port: string, unit?: "metres"|"feet", date?: string)' in model.prompts[0]
    assert model.schemas == [TOOLS[0]["function"]["parameters"] | {"additionalProperties": False}]


@pytest.mark.parametrize("name", ["none", "hail_taxi", "find_book"])
def test_a_task_that_no_tool_fits_is_declined_unless_the_model_can_answer_it(name):
    assert step(Model(0.99, [call(name)], declines=0.01), "A taxi!") == "Sorry, I can't do the chore."
    assert step(Model(0.6, [call(name)], declines=0.01), "Who was Nelson?") == "A reply."
    assert step(Model(0.6, [call(name)], declines=0.5), "A taxi!") == "Sorry, I can't do the chore."


def test_a_new_line_after_a_call_leads_to_the_next():
    calls = [call("tide", port="Alder"), call("tide", port="Birch")]
    assert step(model := Model(0.9, calls), "Alder and Birch?") == calls
    assert model.prompts[1].endswith('{"port": "Alder"}\nCall: tide\n')
    assert step(Model(0.9, calls[:1] * 20), "Alder?") == calls[:1]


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
    assert "Task: get the berth id, then Do the chore." in model.prompts[0]
    assert step(Model(0.01, freeing), "Somebody else.", *so_far, by=kept) == "A reply."
    assert step(Model(0.01, freeing), *so_far, *called("free_berth", "Done", berth_id="B7"), by=kept) == "A reply."


def test_an_invented_required_value_leads_to_a_likely_second_choice_or_else_to_a_question():
    invented, search = [call("tide", port="Elm")], [call("find_berth", boat="Petrel")]
    assert step(Model(0.9, invented, search, unsure=["Elm"], second={" tide": 0.6, " find": 0.3}), "Petrel?") == search
    assert "port" in step(Model(0.9, invented, search, unsure=["Elm"], second={" tide": 0.9, " find": 0.1}), "Petrel?")
    guessed = [call("free_berth", berth_id="B12")]
    assert "berth id" in step(Model(0.9, guessed, search, unsure=["Petrel"]), "Free my berth.")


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
    assert 'Call: find_berth\n{"boat": "Petrel"}<user>Result: Berth 7' in model.prompts[0]
    assert step(model := Model(0.9, [call("find_berth", boat="Petrel")]), *so_far) == "A reply."
    assert "Berth 7" in model.replied_to
    assert step(Model(0.9, freeing), *so_far, again=False) == "A reply."


def test_a_call_that_was_cut_off_is_left_out():
    whole, cut = call("tide", port="Alder"), call("tide", text='{"port": "Bi')
    assert step(Model(0.9, [whole, cut]), "Alder?") == [whole]
    assert step(Model(0.9, [cut]), "Alder?") == "Sorry, I can't do the chore."


def test_each_part_can_be_switched_off():
    invented = [call("free_berth", berth_id=12)]
    assert step(Model(0.9, invented), "Hi", check=False) == invented
    assert step(Model(0.6, invented), "12", threshold=0.99, decide=False) == invented
    assert step(model := Model(0.9, invented), "12", constrain=False) == invented and model.schemas == [None]
    assert step(model := Model(0.1), "Hi", reply=False) and "free_berth" in model.replied_to


def test_the_guard_imports_nothing_of_the_kit_and_names_nothing_of_its_suites():
    source = Path(guard.__file__).read_text()
    imported = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imported and "toolcall_lab" not in "".join(map(ast.unparse, imported))
    words = (source + Path(guard.__file__).with_suffix(".yaml").read_text()).casefold()
    for suite in map(lab.suite, ("everyday", "classic", "agents")):
        texts = [*suite.tools, *(case.prompt for case in suite if case.prompt)]
        assert sum(text.casefold() in words for text in texts) == 0  # a count, since part of `agents` is sealed

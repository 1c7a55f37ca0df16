"""The guard's own logic, on a model that says what it is told to."""

import ast
import json
import math
import re
from pathlib import Path

import pytest

import toolcall_lab as lab
from toolcall_lab.agents import guard
from toolcall_lab.agents.guard import Completion, Guard, Syntax
from toolcall_lab.agents.styles.guarded import settings_of

LISTED = Syntax("<call>", "<call>[", ", ", "]</call>", "arguments", "<user>")
ONE_BY_ONE = Syntax("<call>", "<call>", "</call><call>", "</call>", "arguments", "<user>")
TEXT, UNIT = {"type": "string"}, {"type": "string", "enum": ["metres", "feet"]}


def tool(name, required, **properties):
    parameters = {"type": "object", "properties": properties, "required": required.split()}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [
    tool("tide", "port", port=TEXT, unit=UNIT, date=TEXT),
    tool("find_berth", "boat", boat=TEXT),
    tool("free_berth", "berth_id", berth_id={"type": "integer"}),
    tool("post", "to", to=tool("", "town", town=TEXT, street=TEXT)["function"]["parameters"]),
]


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


class Model:
    """Writes its drafts in turn. Every token is certain, unless it is among the `unsure`."""

    def __init__(self, chance, *drafts, unsure=()):
        self.chance, self.drafts, self.unsure = chance, list(drafts), unsure
        self.schemas, self.prompts, self.replied_to = [], [], None

    def render(self, messages, tools):
        return json.dumps(tools) + "".join(f"<{each['role']}>{each['content']}" for each in messages) + "<assistant>"

    def complete(self, prompt, limit=None, schema=None):
        if limit == 1:
            return Completion(
                "", sorted([("<", math.log(self.chance)), ("Hi", math.log1p(-self.chance))], key=lambda each: -each[1])
            )
        if limit:
            return Completion("<call>" * bool(self.drafts))
        self.schemas.append(schema)
        self.prompts.append(prompt)
        text = draft if isinstance(draft := self.drafts.pop(0), str) else json.dumps(draft)
        return Completion(text, tokens=[(each, -5.0 * (each in self.unsure)) for each in re.findall(r"\w+|\W", text)])

    def write(self, prompt):
        self.replied_to = prompt
        return ["A reply."]


def step(model, *said, syntax=LISTED, **settings):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in said]
    decision = Guard(settings_of(settings), syntax).step(model, messages, TOOLS, [])
    return list(decision.calls) or "".join(decision.text)


def called(name, result, **arguments):
    return {"role": "assistant", "content": "", "calls": [call(name, **arguments)]}, {"role": "tool", "content": result}


def test_below_the_threshold_it_replies_under_the_users_prompt_with_no_tools_in_view():
    model = Model(0.69, [call("tide", port="Alder")])
    assert step(model, {"role": "system", "content": "Be salty. "}, "Alder?", threshold=0.7) == "A reply."
    assert "<system>Be salty. \n" in model.replied_to and "tide" not in model.replied_to and not model.schemas
    assert step(model, "Alder?", threshold=0.68) == [call("tide", port="Alder")]


def test_after_a_result_the_model_is_not_told_that_it_cannot_act():
    model, words = Model(0.1), {"reply_instruction": "You cannot act.", "results_instruction": "Report it."}
    step(model, "Alder?", *called("tide", "3.7 m", port="Alder"), **words)
    assert model.replied_to.rpartition("<system>")[2].startswith("Report it.<user>Alder?")
    step(model, "Alder?", *called("tide", "3.7 m", port="Alder"), "Thanks. Now book a taxi.", **words)
    assert model.replied_to.rpartition("<system>")[2].startswith("You cannot act.")


def test_a_call_is_begun_for_the_model_and_held_to_the_offered_tools():
    model = Model(0.9, [call("tide", port="Alder")])
    step(model, "Alder?")
    names = [each["properties"]["name"]["const"] for each in model.schemas[0]["items"]["anyOf"]]
    assert model.prompts[0].endswith("<assistant><call>") and names == [each["function"]["name"] for each in TOOLS]


def test_an_empty_list_after_the_marker_leads_to_a_reply():
    model = Model(0.9, [])
    assert step(model, "Hello!") == "A reply." and "minItems" not in model.schemas[0]


def test_where_each_call_has_its_own_marker_the_model_is_asked_whether_another_follows():
    calls = [call("tide", port="Alder"), call("tide", port="Birch")]
    assert step(model := Model(0.9, *calls), "Alder and Birch?", syntax=ONE_BY_ONE) == calls
    assert model.prompts[1].endswith('"Alder"}}</call><call>')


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


def test_an_invented_required_value_leads_to_another_tool_and_then_to_a_question():
    invented, search = [call("free_berth", berth_id=12)], [call("find_berth", boat="Petrel")]
    assert step(model := Model(0.9, invented, search), "Free Petrel's berth, number 112.") == search
    assert "free_berth" not in str(model.schemas[1])
    assert "berth id" in step(Model(0.9, invented, search, unsure=["find_berth"]), "Free Petrel's berth.")
    assert step(Model(0.6, invented, []), "Hm.", threshold_ask=0.7) == "A reply."


def test_nested_values_are_checked_one_by_one():
    def posting(said):
        draft = [call("post", to={"town": "Alder", "street": "Elm"})]
        return step(Model(0.9, draft, [], unsure=["Alder", "Elm"]), said)

    assert posting("Post it to Alder.") == [call("post", to={"town": "Alder"})]
    assert "town" in posting("Post it.")


def test_settings_overrule_the_schema_on_what_is_copied():
    freeing, tide = [call("free_berth", berth_id=12)], [call("tide", port="Alder")]
    assert step(Model(0.9, freeing), "Free twelve.", arguments={"free_berth.berth_id": "derived"}) == freeing
    assert "port" in step(Model(0.9, tide, []), "Tide?", arguments={"tide.port": "copied"})


def test_after_a_result_it_goes_on_with_a_chain_but_repeats_nothing():
    so_far, freeing = (
        ["Free Petrel.", *called("find_berth", "Berth 7", boat="Petrel")],
        [call("free_berth", berth_id=7)],
    )
    assert step(model := Model(0.9, freeing), *so_far) == freeing
    assert '<assistant><call>[{"name": "find_berth"' in model.prompts[0]
    assert step(model := Model(0.9, [call("find_berth", boat="Petrel")]), *so_far) == "A reply."
    assert "Berth 7" in model.replied_to and "<call>" not in model.replied_to
    assert step(Model(0.9, freeing), *so_far, again=False) == "A reply."


def test_a_list_that_was_cut_off_gives_its_whole_calls():
    whole = call("tide", port="Alder")
    assert step(Model(0.9, f'[{json.dumps(whole)}, {{"name": "ti'), "Alder?") == [whole]
    assert step(Model(0.9, '[{"name": "ti'), "Alder?") == "A reply."


def test_each_part_can_be_switched_off():
    invented = [call("free_berth", berth_id=12)]
    assert step(Model(0.9, invented), "Hi", check=False) == invented
    assert step(Model(0.6, invented), "12", threshold=0.99, decide=False) == invented
    assert step(model := Model(0.9, "<call>broken"), "Hi", constrain=False) == "<call>broken" and model.schemas == [
        None
    ]
    assert step(model := Model(0.1), "Hi", reply=False) and "free_berth" in model.replied_to


def test_the_guard_imports_nothing_of_the_kit_and_names_nothing_of_its_suites():
    source = Path(guard.__file__).read_text()
    imported = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imported and "toolcall_lab" not in "".join(map(ast.unparse, imported))
    words = (source + Path(guard.__file__).with_suffix(".yaml").read_text()).casefold()
    for suite in map(lab.suite, ("everyday", "classic", "agents")):
        texts = [*suite.tools, *(case.prompt for case in suite if case.prompt)]
        assert sum(text.casefold() in words for text in texts) == 0  # a count, since part of `agents` is sealed

"""Making tools from functions, specifications and providers."""

import asyncio
import json
from copy import deepcopy
from decimal import Decimal
from functools import partial
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool as langchain_tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import Field, ValidationError

from sample_tools import Box, Fuel, Stop, bind_text_input, foobar, refuel, run, specified
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call
from toolcall_lab.tools.demo_tools import demo_tools
from toolcall_lab.tools.execution import execute
from toolcall_lab.tools.making import as_tools, collect_tools, make_tool, schema_of
from toolcall_lab.tools.marking import tool


def properties(made):
    return schema_of(made)["function"]["parameters"]["properties"]


@pytest.mark.parametrize("function", [foobar, refuel])
def test_schema_is_langchains_down_to_the_order_of_keys(function):
    assert json.dumps(schema_of(make_tool(function))) == json.dumps(schema_of(langchain_tool(function)))


def test_parameters_are_described_by_annotations_fields_and_docstring():
    def book(a: Annotated[int, "First"], b: str, c: Annotated[int, Field(description="Third")], d=Field(4)):  # noqa: B008
        """Book it.
        Args:
            b (str): Second,
                note: continued
            d: Fourth
        Returns:
            a: Not an argument
        """
        return d

    made = make_tool(book)
    assert made.description == "Book it."
    described = [entry["description"] for entry in properties(made).values()]
    assert described == ["First", "Second, note: continued", "Third", "Fourth"]
    assert run(made, a=1, b="", c=3).content == "4"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name", ["input", "args", "kwargs", "config", "schema", "json", "self", "title", "callbacks", "_id"]
)
def test_no_parameter_name_is_reserved(name):
    made = make_tool(eval(f"lambda {name}: {name}"), name="echo", description="Echo.")
    assert list(properties(made)) == [name]
    assert run(made, **{name: "kept"}).content == "kept"


def test_callable_objects_partials_and_positional_only_parameters():
    class Scale:
        def __call__(self, value: int, /, factor: int = 2):
            """Multiply."""
            return value * factor

    assert make_tool(Scale()).name == "Scale"
    assert run(make_tool(Scale()), value="4").content == "8"
    assert run(make_tool(partial(refuel, fuel=Fuel.DIESEL)), litres=1).content == "1 diesel"


def test_a_missing_name_or_description_is_refused_with_the_remedy():
    with pytest.raises(LabError, match="docstring"):
        make_tool(lambda: 1, name="one")
    with pytest.raises(LabError, match="name="):
        make_tool(lambda: 1, description="One.")


def test_arguments_arrive_with_their_types():
    seen = []

    def plan(price: Decimal, flag: bool, note: str, stops: list[Stop], box: Box, count: int | None = None):
        """Plan."""
        seen.extend([price, flag, note, stops, box, count])

    made, stops = make_tool(plan), [{"city": "Pune", "nights": "2"}]
    result = run(made, price=19.99, flag="false", note="[1, 2]", stops=stops, box={"width": 1}, count="8")
    assert result.error is None
    assert seen == [Decimal("19.99"), False, "[1, 2]", [Stop(city="Pune", nights=2)], Box(1.0), 8]
    assert properties(made)["price"] == {"type": "number"}


def test_a_decimal_keeps_digits_that_a_float_would_lose():
    def echo(amount: Annotated[Decimal, Field(gt=0)]):
        """Echo."""
        return amount

    tools, digits = {"echo": make_tool(echo)}, "0.12345678901234567890123"
    call = bind_text_input(Call(name="echo", arguments={"input": digits}), tools)
    assert execute(call, tools).content == digits
    assert run(tools["echo"], amount=-1).error == "bad-arguments"


def test_short_and_full_specifications_agree():
    short = {"type": {"type": "string", "required": True}, "max-count": {"type": "integer"}}
    full = {"type": "object", "properties": deepcopy(short), "required": ["type"]}
    del full["properties"]["type"]["required"]
    assert schema_of(specified(short))["function"]["parameters"] == full
    assert schema_of(specified(full)) == schema_of(specified(short))
    assert short["type"]["required"] is True
    assert run(specified(short), type="8").content == '{"type": "8"}'
    assert run(specified(short), type="", **{"max-count": "8"}).content == '{"type": "", "max-count": 8}'


def test_a_specification_delivers_annotated_types_and_its_defaults():
    def buy(unit_price: Decimal, fuel: Fuel):
        return repr((unit_price, fuel.name))

    made = specified({"unit-price": {"type": "number", "required": True}, "fuel": {"default": "diesel"}}, buy)
    assert run(made, **{"unit-price": 0.1}).content == "(Decimal('0.1'), 'DIESEL')"


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"litres": {"type": "int", "required": True}}, "invalid specification"),
        ({"litres": "integer"}, "give parameters as"),
        ({"litres": {"type": "integer"}}, "no default"),
        ({"litres": {"type": "array", "required": True}}, "annotated as int"),
        ({"litres": {"required": True}, "colour": {}}, "no parameter for colour"),
        ({"litres": {"$ref": "#/nowhere", "required": True}}, "nowhere"),
        ({"type": "object", "required": ["litres"]}, "not described"),
        ({}, "needs litres"),
    ],
)
def test_a_specification_that_cannot_work_is_refused(parameters, complaint):
    with pytest.raises(LabError, match=complaint):
        specified(parameters, refuel)


def test_providers_give_their_marked_methods_in_order():
    class Base:
        @tool
        def zebra(self):
            """First."""
            return "base"

        @property
        def trap(self):
            raise AssertionError

    class Derived(Base):
        def zebra(self):
            return "derived"

        @tool(name="an-ant", description="Second.")
        @staticmethod
        def ant():
            return "ant"

        @classmethod
        @tool
        def bee(cls):
            """Third."""
            return "bee"

    results = [(made.name, run(made).content) for made in collect_tools(Derived)]
    assert results == [("zebra", "derived"), ("an-ant", "ant"), ("bee", "bee")]
    assert Base().zebra() == "base"
    mixed = as_tools([langchain_tool(foobar), refuel, Base()])
    assert [made.name for made in mixed] == ["foobar", "refuel", "zebra"]


def test_empty_providers_and_duplicate_names_are_refused():
    with pytest.raises(LabError, match="no tools"):
        collect_tools(object())
    with pytest.raises(LabError, match="named foobar"):
        as_tools([foobar, langchain_tool(foobar)])


def test_our_tools_behave_as_langchain_agents_expect():
    made = make_tool(foobar)
    assert made.invoke({"type": "tool_call", "name": "foobar", "id": "1", "args": {"input": 30}}).content == "32"
    assert made.invoke("30") == asyncio.run(made.ainvoke({"input": 30})) == 32
    with pytest.raises(ValidationError):
        made.invoke({"input": "many"})


def test_our_tools_run_in_a_langgraph_tool_node():
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(demo_tools())).set_entry_point("tools")
    calls = [
        {"id": "1", "name": "get-employee-details", "args": {"employee-name": "A"}},
        {"id": "2", "name": "compute-pi", "args": {"digits": "many"}},
    ]
    _, good, bad = graph.compile().invoke({"messages": [AIMessage("", tool_calls=calls)]})["messages"]
    assert json.loads(good.content)["name"] == "A"
    assert bad.status == "error" and "integer" in bad.content


def test_demo_tools():
    fuel, weather, employees, pi = demo_tools()
    assert "103" in run(fuel, location="Bengaluru", fuelType="petrol").content
    assert run(fuel, location="Bengaluru", fuelType="coal").error == "bad-arguments"
    assert weather.name == "current-weather" and "Bengaluru" in run(weather, city="Bengaluru").content
    ids = [json.loads(run(employees, **{"employee-name": name}).content)["id"] for name in "AaB"]
    assert ids[0] == ids[1] != ids[2]
    assert [run(pi, digits=n).content for n in (0, 4, "5")] == ["3", "3.1416", "3.14159"]
    assert run(pi, digits=1000).content.endswith("2164201989")
    assert run(pi, digits=1001).error == "bad-arguments"

import asyncio
import itertools
import json
import threading
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, Tool, ToolException
from langchain_core.tools import tool as langchain_tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel, Field, ValidationError

from toolcall_lab.agent.styles import action_input
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call
from toolcall_lab.tools.demo_tools import demo_tools
from toolcall_lab.tools.execution import execute
from toolcall_lab.tools.making import as_tools, collect_tools, make_tool, schema_of
from toolcall_lab.tools.marking import tool


def bind_text_input(call, tools):
    schemas = [{"function": schema_of(tool)["function"] | {"name": name}} for name, tool in tools.items()]
    return action_input.bind_text_input(call, schemas)


either_kind = pytest.mark.parametrize("register", [make_tool, langchain_tool])


class Fuel(Enum):
    PETROL = "petrol"
    DIESEL = "diesel"


class Stop(BaseModel):
    city: str
    nights: int


@dataclass
class Box:
    width: float


def foobar(input: int) -> int:
    """Add two."""
    return input + 2


def refuel(litres: int, fuel: Fuel = Fuel.PETROL) -> str:
    """Fill the tank."""
    return f"{litres!r} {fuel.value}"


def run(made, /, **arguments):
    return execute(Call(name=made.name, arguments=arguments), {made.name: made})


def specified(parameters, function=lambda **given: given):
    return make_tool(function, name="my-tool", description="A test.", parameters=parameters)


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


def test_an_unknown_tool_is_answered_with_the_known_ones():
    result = execute(Call(name="nope"), {"foobar": make_tool(foobar)})
    assert result.error == "unknown-tool"
    assert result.content.startswith("Error: ") and "foobar" in result.content


@either_kind
@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ({}, "litres"),
        ({"litres": "many" * 1000}, "litres"),
        ({"litres": 1.5}, "litres"),
        ({"litres": 1, "fuel": "coal"}, "fuel:"),
        ({"litres": 1, "colour": "red"}, "colour"),
    ],
)
def test_bad_arguments_are_named_briefly(register, arguments, culprit):
    result = run(register(refuel), **arguments)
    assert result.error == "bad-arguments"
    assert result.content.startswith("Error: ") and culprit in result.content and len(result.content) < 500


@either_kind
@pytest.mark.parametrize("fault", [lambda: 1 / 0, Stop, SystemExit, NotImplementedError])
def test_a_fault_in_the_body_is_a_tool_error_and_runs_once(register, fault):
    runs = []

    def broken():
        """Fail."""
        runs.append(1)
        raise fault()

    result = run(register(broken))
    assert (result.error, result.content[:7], runs) == ("tool-error", "Error: ", [1])


def test_an_error_that_the_tool_handles_is_still_recorded():
    def refuse(text):
        raise ToolException("closed")

    result = run(Tool("shop", refuse, "Shop.", handle_tool_error=True), text="x")
    assert (result.error, result.content) == ("tool-error", "Error: closed")


def test_keyboard_interrupt_passes():
    def interrupted():
        """Stop."""
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(make_tool(interrupted))


def test_a_hung_tool_times_out_on_a_thread_that_cannot_block_exit():
    release, before = threading.Event(), set(threading.enumerate())
    made = specified({}, lambda: release.wait())
    result = execute(Call(name=made.name), {made.name: made}, timeout=0.01)
    daemons = [thread.daemon for thread in set(threading.enumerate()) - before]
    release.set()
    assert (result.error, daemons) == ("tool-error", [True])


@either_kind
def test_the_recorded_arguments_survive_the_tool(register):
    def spoil(data: dict, count: int):
        """Mutate."""
        data["items"].clear()

    call = Call(name="spoil", arguments={"data": {"items": [1]}, "count": "8"})
    assert execute(call, {"spoil": register(spoil)}).error is None
    assert call.arguments == {"data": {"items": [1]}, "count": "8"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (32, "32"),
        ({"città": [True, None]}, '{"città": [true, null]}'),
        (Decimal("1.50"), "1.50"),
        (Box(2), '{"width": 2}'),
        (range(2), "range(0, 2)"),
        (b"\xff", r"b'\xff'"),
    ],
)
def test_results_become_text(value, text):
    assert run(specified({}, lambda: value)).content == text


@either_kind
def test_async_tools_run_under_a_running_loop(register):
    async def double(value: int):
        """Double."""
        await asyncio.sleep(0)
        return value * 2

    async def notebook_cell():
        return run(register(double), value="4")

    assert asyncio.run(notebook_cell()).content == "8"


def test_legacy_tools_and_subclasses_work():
    class Twice(BaseTool):
        def _run(self, count: int):
            return count * 2

    legacy = {"shout": Tool("shout", str.upper, "Shout.")}
    assert run(legacy["shout"], **{"__arg1": "a"}).content == "A"
    assert execute(bind_text_input(Call(name="Shout", arguments={"input": "a"}), legacy), legacy).content == "A"
    assert run(legacy["shout"]).error == "bad-arguments"
    assert run(Twice(name="twice", description="Double."), count="4").content == "8"


TEXT, INTEGER = {"type": "string", "required": True}, {"type": "integer", "required": True}


@pytest.mark.parametrize(
    ("parameters", "text", "expected"),
    [
        ({}, "None", {}),
        ({"a": TEXT}, '"30"', {"a": "30"}),
        ({"a": TEXT}, '"x" or "y"', {"a": '"x" or "y"'}),
        ({"a": TEXT}, "'it's fine'", {"a": "it's fine"}),
        ({"b": {"type": "string"}, "a": TEXT}, "x, y", {"a": "x, y"}),
        ({"input": INTEGER}, "30", {"input": 30}),
        ({"input": INTEGER}, "thirty", {"input": "thirty"}),
        ({"input": TEXT}, '"30"', {"input": '"30"'}),
        ({"a": {"type": "number"}, "b": {"type": "boolean"}}, "1.5, True", {"a": 1.5, "b": True}),
        ({"a": {"type": "number"}}, "nan", {"a": "nan"}),
        ({"a": INTEGER, "b": TEXT}, '1, x,  "y"\nz', {"a": 1, "b": 'x,  "y"\nz'}),
        ({"a": TEXT, "b": TEXT}, '"x, ""y""" , "\\"z\\""', {"a": 'x, "y"', "b": '"z"'}),
        ({"a": INTEGER, "b": INTEGER}, '"1, 2"', {"a": 1, "b": 2}),
        ({"a": INTEGER, "b": INTEGER}, "1", {"a": 1}),
    ],
)
def test_text_input_is_bound_to_parameters(parameters, text, expected):
    bound = bind_text_input(Call(name="My Tool", arguments={"input": text}), {"my-tool": specified(parameters)})
    assert bound == Call(name="my-tool", arguments=expected)


def test_other_calls_have_only_their_name_resolved():
    tools = {"my-tool": specified({"a": INTEGER})}
    assert bind_text_input(Call(name="MY_TOOL", arguments={"a": "1"}), tools).as_json() == {
        "name": "my-tool",
        "arguments": {"a": "1"},
    }
    unknown = Call(name="other", arguments={"input": "1"})
    assert bind_text_input(unknown, tools) == unknown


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


@dataclass
class Page:
    rows: object


@pytest.mark.parametrize(
    "endless",
    [itertools.count, lambda: itertools.repeat("x" * 9999), lambda: {"pages": [Page(itertools.repeat(None))]}],
)
def test_a_result_that_never_ends_is_refused(endless):
    read = make_tool(lambda: endless(), name="read", description="Read.")
    with pytest.raises(LabError, match=r"that read returns must end.*limit of 100,000 values, 1,000,000 characters"):
        execute(Call(name="read"), {"read": read}, timeout=15)


def test_a_result_that_is_only_too_large_is_an_error_for_the_model():
    read = make_tool(lambda: "x" * 2_000_000, name="read", description="Read.")
    assert execute(Call(name="read"), {"read": read}).error == "tool-error"


def test_a_generator_that_ends_is_a_list():
    read = make_tool(lambda: Page(iter("ab")), name="read", description="Read.")
    assert execute(Call(name="read"), {"read": read}).content == '{"rows": ["a", "b"]}'

"""Reading the plain text of ReAct's Action Input."""

import pytest

from toolcall_lab.agent.styles import action_input
from toolcall_lab.records import Call
from toolcall_lab.tools.making import make_tool, schema_of


def bind_text_input(call, tools):
    schemas = [{"function": schema_of(tool)["function"] | {"name": name}} for name, tool in tools.items()]
    return action_input.bind_text_input(call, schemas)


def specified(parameters, function=lambda **given: given):
    return make_tool(function, name="my-tool", description="A test.", parameters=parameters)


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

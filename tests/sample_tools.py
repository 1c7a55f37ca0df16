"""Functions and types that the tests of tools make tools from, and short ways to call those."""

from dataclasses import dataclass
from enum import Enum

from pydantic import BaseModel

from toolcall_lab.agent.styles import action_input
from toolcall_lab.records import Call
from toolcall_lab.tools.execution import execute
from toolcall_lab.tools.making import make_tool, schema_of


def bind_text_input(call, tools):
    schemas = [{"function": schema_of(tool)["function"] | {"name": name}} for name, tool in tools.items()]
    return action_input.bind_text_input(call, schemas)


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

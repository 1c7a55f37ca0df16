"""Running a model's call, and what the model is told."""

import asyncio
import itertools
import threading
from dataclasses import dataclass
from decimal import Decimal

import pytest
from langchain_core.tools import BaseTool, Tool, ToolException
from langchain_core.tools import tool as langchain_tool

from sample_tools import Box, Stop, bind_text_input, foobar, refuel, run, specified
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call
from toolcall_lab.tools.execution import execute
from toolcall_lab.tools.making import make_tool

either_kind = pytest.mark.parametrize("register", [make_tool, langchain_tool])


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

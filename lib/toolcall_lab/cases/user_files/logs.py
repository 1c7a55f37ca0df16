"""Make a case of one line of an agent's log: {"messages": [...], "tools": [...]}.

The last assistant turn gives the calls to expect, and what came before it is the input.
"""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from toolcall_lab.cases.user_files.columns import PHRASE_COLUMNS, Row, as_list
from toolcall_lab.cases.user_files.messages import read_message_list
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Json, parameters_by_tool
from toolcall_lab.tools.arguments import coerce
from toolcall_lab.tools.declared import DeclaredTool, declared_tools

_GIVEN_BY_MESSAGES = {"history", "expect_tool", "expect_args", "expect_calls"}


class LoggedTools:
    """The tools that a log's lines list. Each is read once, though a log repeats it on every line."""

    def __init__(self) -> None:
        self._by_text: dict[str, list[DeclaredTool]] = {}  # the list is empty for a tool that has no schema

    def schemas_of(self, row: Row) -> list[Json]:
        """Give the schemas of the tools that the line lists."""
        cells = dict(row.cells)
        schemas = []
        for entry in as_list(cells.get("tools") or cells.get("functions") or []):
            text = json.dumps(entry)
            if text not in self._by_text:
                self._by_text[text] = declared_tools([entry], lambda _: row.place)
            schemas += [tool.declared for tool in self._by_text[text]]
        return schemas

    def unchanging(self) -> dict[str, DeclaredTool]:
        """Give the tools that keep one schema throughout, by name. Any other has none by which to refuse a call."""
        tools = [tool for found in self._by_text.values() for tool in found]
        versions = Counter(tool.name for tool in tools)
        return {tool.name: tool for tool in tools if versions[tool.name] == 1}


def fields_from_log(row: Row, given: Json, tools: Sequence[Json]) -> Json:
    """Add the prompt, the history and the expected calls to the fields that the line's other columns have `given`."""
    given_twice = given.keys() & _GIVEN_BY_MESSAGES
    if given_twice:
        remedy = f"leave out `{min(given_twice)}`, or use `prompt`"
        raise LabError(f"`messages` gives the history and the calls, so {remedy}.")

    history = list(read_message_list("messages", dict(row.cells)["messages"]))
    while history and history[-1].role != "assistant":
        history.pop()
    calls: tuple[Call, ...] = ()
    while history and history[-1].role == "assistant":  # some clients log a turn's text and calls apart
        calls = history.pop().calls + calls
    if not history or history[-1].role == "system":
        raise LabError("`messages` needs a last assistant turn that follows a user's message or a tool's result.")

    fields: Json = {"history": history, "expect_calls": [_as_expected(call, tools) for call in calls]}
    if history[-1].role == "user":
        fields["prompt"] = history.pop().content
    # One line is one decision, unless it also says what the reply after its calls must hold.
    if not calls or given.keys().isdisjoint(PHRASE_COLUMNS):
        fields["calls_only"] = bool(calls)
        fields["max_steps"] = 1
    return fields | given


def _as_expected(call: Call, tools: Sequence[Json]) -> Call:
    """Give the logged call as a correct model would make it, with the types of its tool's schema."""
    arguments = coerce(call.arguments, parameters_by_tool(tools).get(call.name))
    return Call(name=call.name, arguments=_literal_fields(arguments))


def _literal_fields(fields: Json) -> Json:
    # A null is how OpenAI's strict mode leaves a value out.
    return {name: _literal(value) for name, value in fields.items() if value is not None}


def _literal(value: Any) -> Any:
    """Keep a logged value such as {"contains": "x"} from being taken for a pattern that stands for other values."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    if not isinstance(value, dict):
        return value
    looks_like_pattern = list(value) in (["any_of"], ["contains"]) or any(key.startswith("$") for key in value)
    if looks_like_pattern:
        return {"$only": _literal_fields(value)}
    return _literal_fields(value)

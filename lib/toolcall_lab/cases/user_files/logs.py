"""Read one line of an agent's log: {"messages": [...], "tools": [...]}.

Each assistant turn may become a case. Its calls are the ones to expect, and what came before it is the input.
"""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from toolcall_lab.cases.user_files.columns import PHRASE_COLUMNS, Row, as_list, fields_of
from toolcall_lab.cases.user_files.messages import read_message_list
from toolcall_lab.errors import LabError
from toolcall_lab.parsing.calls import parse_calls
from toolcall_lab.records import Call, Json, Message, awaits_reply, parameters_by_tool
from toolcall_lab.tools.arguments import coerce
from toolcall_lab.tools.declared import DeclaredTool, declared_tools

_GIVEN_BY_MESSAGES = {"history", "expect_tool", "expect_args", "expect_calls", "offered_tools"}
_OF_THE_WHOLE_CHAT = ("family", "split", "tags")  # a line's other fields are about its last turn
MAX_MESSAGES = 1_000  # of one line


class Turn(NamedTuple):
    """What the assistant did at one point of a logged conversation."""

    number: int  # among the line's turns, from 1
    position: int  # of its first message
    calls: tuple[Call, ...]


class LoggedLine(NamedTuple):
    """One line of a log, read."""

    place: str
    number: int  # among the file's entries, from 1
    id: str
    given: Json  # the fields of a case that the line states itself
    messages: tuple[Message, ...]
    tools: tuple[Json, ...]  # the same object on all lines that have the same tools
    turns: list[Turn]


class LoggedTools:
    """The tools that a log's lines list. Each is read once, though a log repeats it on every line."""

    def __init__(self) -> None:
        self._by_text: dict[str, list[DeclaredTool]] = {}  # the list is empty for a tool that has no schema
        self._lists: dict[tuple[int, ...], tuple[Json, ...]] = {}  # by the identities of their schemas

    def schemas_of(self, row: Row) -> tuple[Json, ...]:
        """Give the schemas of the tools that the line lists."""
        cells = dict(row.cells)
        schemas = []
        for entry in as_list(cells.get("tools") or cells.get("functions") or []):
            text = json.dumps(entry)
            if text not in self._by_text:
                self._by_text[text] = declared_tools([entry], lambda _: row.place)
            schemas += [tool.declared for tool in self._by_text[text]]
        return self._lists.setdefault(tuple(map(id, schemas)), tuple(schemas))

    def unchanging(self) -> dict[str, DeclaredTool]:
        """Give the tools that keep one schema throughout, by name. Any other has none by which to refuse a call."""
        tools = [tool for found in self._by_text.values() for tool in found]
        versions = Counter(tool.name for tool in tools)
        return {tool.name: tool for tool in tools if versions[tool.name] == 1}


def read_line(row: Row, number: int, tools: tuple[Json, ...]) -> LoggedLine:
    """Read a row's messages, and find the turns among them."""
    given = fields_of(row)
    given_twice = given.keys() & _GIVEN_BY_MESSAGES
    if given_twice:
        remedy = f"leave out `{min(given_twice)}`, or use `prompt`"
        raise LabError(f"`messages` gives the history and the calls, so {remedy}.")
    listed = dict(row.cells)["messages"]
    if len(as_list(listed)) > MAX_MESSAGES:
        raise LabError(f"it has more than the limit of {MAX_MESSAGES:,} messages.")

    messages = read_message_list("messages", listed)
    turns = _turns(messages, tools)
    if not turns:
        raise LabError("`messages` needs an assistant turn that follows a user's message or a tool's result.")
    return LoggedLine(row.place, number, given.get("id", f"case-{number}"), given, messages, tools, turns)


def _turns(messages: Sequence[Message], tools: Sequence[Json]) -> list[Turn]:
    turns: list[Turn] = []
    is_in_turn = False
    for position, (before, message) in enumerate(pairwise(messages), 1):
        if message.role != "assistant":
            is_in_turn = False
        elif before.role == "user" or awaits_reply(messages[:position]):
            turns.append(Turn(len(turns) + 1, position, _calls_in(message, tools)))
            is_in_turn = True
        elif is_in_turn:  # some clients log a turn's text and calls apart
            turns[-1] = turns[-1]._replace(calls=turns[-1].calls + message.calls)
    return turns


def _calls_in(message: Message, tools: Sequence[Json]) -> tuple[Call, ...]:
    """Give the message's calls. One that the server left in its text was meant as a call all the same."""
    may_hold_call = any(tool["function"]["name"] in message.content for tool in tools)
    if message.calls or not may_hold_call:
        return message.calls
    return tuple(parse_calls(message.content, "auto", tools).calls)


def fields_of_turn(line: LoggedLine, turn: Turn) -> Json:
    """Give the fields of the case that tests this turn."""
    history = list(line.messages[: turn.position])
    expected = [_as_expected(call, line.tools) for call in turn.calls]
    fields: Json = {"id": line.id, "prompt": "", "history": history, "expect_calls": expected}
    if history[-1].role == "user":
        fields["prompt"] = history.pop().content

    given = line.given
    if turn is not line.turns[-1]:
        given = {name: given[name] for name in _OF_THE_WHOLE_CHAT if name in given}
        given["id"] = f"{line.id}-turn-{turn.number}"
    # One turn is one decision, unless its line also says what the reply after its calls must hold.
    if not turn.calls or given.keys().isdisjoint(PHRASE_COLUMNS):
        fields["calls_only"] = bool(turn.calls)
        fields["max_steps"] = 1
    return fields | given


def _as_expected(call: Call, tools: Sequence[Json]) -> Call:
    """Give the logged call as a correct model would make it, with the types of its tool's schema."""
    schema = parameters_by_tool(tools).get(call.name)
    arguments = coerce(call.arguments, schema)
    if schema and not schema.get("additionalProperties"):  # a correct model makes up no argument
        arguments = {name: value for name, value in arguments.items() if name in schema.get("properties", {})}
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

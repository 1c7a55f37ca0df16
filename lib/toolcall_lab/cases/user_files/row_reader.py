"""Make and check the cases of a file's rows."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import ValidationError

from toolcall_lab.cases.matching import ANY_TOOL, check_patterns
from toolcall_lab.cases.offers import Offers
from toolcall_lab.cases.user_files.chats import ChosenTurn
from toolcall_lab.cases.user_files.columns import GATE_COLUMNS, Row, fields_of
from toolcall_lab.cases.user_files.logs import LoggedLine, LoggedTools, fields_of_turn, read_line
from toolcall_lab.cases.user_files.messages import read_message_list
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, awaits_reply

PROBLEMS_SHOWN = 10


class RowReader:
    """Makes cases of rows. A mistake in written cases is refused, and one in a log costs only its own line."""

    def __init__(self, given_tools: tuple[Json, ...], is_log: bool) -> None:
        self.given_tools = given_tools
        self.is_log = is_log
        self.offers = Offers()
        self.logged_tools = LoggedTools()
        self.logged_lines: list[LoggedLine] = []
        self.cases: dict[str, Case] = {}
        self.problems: list[str] = []
        self.without_tools: list[str] = []  # the places of those rows

    def read(self, row: Row, number: int) -> None:
        """Add a written case, or keep a line of a log until all are known."""
        if row.problem:
            self._skip_or_raise(row.problem, may_skip=self.is_log)
            return
        may_skip = row.is_log and GATE_COLUMNS.isdisjoint(row.names)
        with self._naming(row.place, may_skip):
            offered = self._tools_for(row)
            if not offered and row.is_log and not may_skip:
                raise LabError("a gate rests on it, but it offers no tools.")
            if not offered:
                self.without_tools.append(row.place)
            elif row.is_log:
                self.logged_lines.append(read_line(row, number, offered))
            else:
                self._add_written(fields_of(row), number, offered)

    def add_turn(self, chosen: ChosenTurn) -> None:
        line, turn, family = chosen
        place = line.place if turn is line.turns[-1] else f"{line.place}, turn {turn.number}"
        fields = {"family": family} | fields_of_turn(line, turn)
        with self._naming(place, may_skip=GATE_COLUMNS.isdisjoint(fields)):
            self._add(fields, line.tools)

    def warn_of_omissions(self) -> None:
        if self.without_tools:
            first, count = self.without_tools[0], len(self.without_tools)
            warnings.warn(f"{first} offers no tools. All such cases ({count}) are left out.", stacklevel=3)
        for problem in self.problems[:PROBLEMS_SHOWN]:
            warnings.warn(f"Skipped {problem}", stacklevel=3)
        if len(self.problems) > PROBLEMS_SHOWN:
            warnings.warn(f"Skipped {len(self.problems) - PROBLEMS_SHOWN} more lines or turns.", stacklevel=3)

    def _tools_for(self, row: Row) -> tuple[Json, ...]:
        logged = self.logged_tools.schemas_of(row) if row.is_log else ()
        return logged if logged or row.is_recorded else self.given_tools

    def _add_written(self, columns: Json, number: int, tools: tuple[Json, ...]) -> None:
        history = read_message_list("history", columns.get("history", []))
        if "offered_tools" in columns:
            tools = _tools_named(columns.pop("offered_tools"), tools)
        self._add({"id": f"case-{number}", "prompt": "", **columns, "history": history}, tools)

    def _add(self, columns: Json, tools: tuple[Json, ...]) -> None:
        case = Case.model_validate(_as_case_fields(columns)).model_copy(update={"tools": tools})
        if case.max_steps == 1 and case.needs_call:  # there is then no reply to judge
            case = case.model_copy(update={"calls_only": True})
        if case.calls_only and (case.expect_text or case.forbid_text):
            raise LabError("its text would never be checked. Empty `calls_only`, and allow over one of `max_steps`.")
        _check_expected_calls(case, self.offers.parameters(case))
        if case.id in self.cases:
            raise LabError(f"an earlier case has the id {case.id!r} too.")
        self.cases[case.id] = case

    @contextmanager
    def _naming(self, place: str, may_skip: bool) -> Iterator[None]:
        """Name the place in any error of the code that this wraps."""
        try:
            yield
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(str(part) for part in problem["loc"])
            self._skip_or_raise(f"{place}: `{field}`: {problem['msg']}.", may_skip)
        except (LabError, RecursionError) as error:
            self._skip_or_raise(f"{place}: {str(error).removeprefix(f'{place}: ')}", may_skip)

    def _skip_or_raise(self, problem: str, may_skip: bool) -> None:
        if not may_skip:
            raise LabError(problem) from None
        self.problems.append(problem)


def _tools_named(names: Sequence[str], tools: tuple[Json, ...]) -> tuple[Json, ...]:
    by_name = {tool["function"]["name"]: tool for tool in tools}
    for name in names:
        if name not in by_name:
            raise LabError(f"`offered_tools` names {name!r}, and the tools are {', '.join(by_name)}.")
    return tuple(by_name[name] for name in names)


def _as_case_fields(columns: Json) -> Json:
    """Turn a row's columns into the fields of a `Case`, which has `expect_calls` in place of `expect_tool`."""
    fields = dict(columns)
    history = fields["history"]
    if not fields["prompt"] and not awaits_reply(history):
        raise LabError("the `prompt` is empty.")
    if isinstance(fields.get("split"), str):
        fields["split"] = fields["split"].casefold()

    tool = fields.pop("expect_tool", None)
    arguments = fields.pop("expect_args", None) or {}
    if arguments and not tool:
        raise LabError("`expect_args` is given, but no `expect_tool`.")
    if not isinstance(arguments, dict):
        raise LabError('`expect_args` must be a JSON object, such as {"city": "Oslo"}.')
    if tool and "expect_calls" in fields:
        raise LabError("give either `expect_tool` or `expect_calls`.")
    if tool:
        fields["expect_calls"] = [{"name": tool, "arguments": arguments}]
    return fields


def _check_expected_calls(case: Case, offered: dict[str, Json]) -> None:
    """Refuse a case that expects a tool or an argument that it does not offer."""
    check_patterns(case, offered)
    for call in case.expect_calls:
        if call.name == ANY_TOOL:
            continue
        if call.name not in offered:
            raise LabError(
                f"it expects the tool {call.name!r}, which is not offered. "
                f"Name one of {', '.join(offered)}, {ANY_TOOL} for any, or leave it empty for no call."
            )
        schema = offered[call.name]
        unknown = call.arguments.keys() - {"$only", *schema.get("properties", {})}
        if unknown and not schema.get("additionalProperties"):
            raise LabError(f"it expects the argument {min(unknown)!r}, which {call.name} does not take.")

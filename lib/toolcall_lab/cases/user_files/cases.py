"""A user's file of cases. Every mistake is named, with its row, before anything runs."""

import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import ValidationError

from toolcall_lab.cases.matching import ANY_TOOL, check_patterns
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.table_tools import DomainSuite
from toolcall_lab.cases.user_files.messages import read_messages
from toolcall_lab.cases.user_files.row_readers import Row, Unclear, read_rows
from toolcall_lab.errors import LabError
from toolcall_lab.files.json_reader import RepeatedKey, without_repeats
from toolcall_lab.records import Call, Case, Json, Message, parameters_by_tool
from toolcall_lab.tools.arguments import coerce
from toolcall_lab.tools.declared import DeclaredTool, declared_tools
from toolcall_lab.tools.making import schema_of

MAX_CASES = 10_000
_TEXT = ["prompt", "id", "family", "kind", "split", "expect_tool"]
_JSON = ["expect_args", "expect_calls", "history"]
_PHRASES = ["expect_text", "forbid_text"]
_SWITCHES = ["allow_extra_calls", "may_decline", "calls_only", "match_case", "strict_arguments"]
COLUMNS = [*_TEXT, *_JSON, *_PHRASES, "max_steps", *_SWITCHES]
_LOGGED = ["messages", "tools", "functions"]
_OTHER_SPELLINGS = {"expect_arguments": "expect_args", **{name.replace("_", ""): name for name in COLUMNS}}


def read_suite(path: Path, tools: Sequence[BaseTool], encoding: str) -> Suite:
    rows = list(islice(read_rows(path, lambda name: _column(name) in COLUMNS, encoding), MAX_CASES + 1))
    if not 0 < len(rows) <= MAX_CASES:
        raise LabError(f"{path} has {f'more than the limit of {MAX_CASES:,}' if rows else 'no'} cases.")
    _check_headings(rows)
    schemas, cases, bare = list(map(schema_of, tools)), dict[str, Case](), []
    logged: dict[str, list[DeclaredTool]] = {}  # by their text, since a log repeats them on every line
    from_log: set[str] = set()
    for number, (place, cells) in enumerate(rows, 1):
        log = {name: value for name, value in cells if name in _LOGGED} if _is_log(cells) else {}
        if not (offered := _logged_tools(log.get("tools") or log.get("functions") or [], logged, place) or schemas):
            bare.append(place)
            continue
        try:
            fields = {"id": f"case-{number}", **_fields(cells)}
            case = _case(_from_log(log["messages"], fields, offered) if log else fields)
            _check_calls(case := case.model_copy(update={"tools": tuple(offered)}))
        except (LabError, RecursionError) as error:
            raise LabError(f"{place}: {error}") from None
        from_log |= {case.id} if log else set()
        if cases.setdefault(case.id, case) is not case:
            raise LabError(f"{place}: an earlier case has the id {case.id!r} too.")
    if not cases:
        raise LabError(f"The cases in {path} are offered no tools. Give them with --tools, or lab.suite(FILE, TOOLS).")
    _check_calls_are_stated(path, rows)
    if bare:
        warnings.warn(f"{bare[0]} offers no tools. All such cases ({len(bare)}) are left out.", stacklevel=2)
    if logged_cases := [case for case in cases.values() if case.id in from_log]:
        _warn_of_untested_calls(path, logged_cases)
    # A tool whose schema changes within the log has no one schema by which to refuse a call.
    versions = Counter(tool.name for found in logged.values() for tool in found)
    steady = {tool.name: tool for found in logged.values() for tool in found if versions[tool.name] == 1}
    suite = _copies_as_families(list(cases.values()))
    return DomainSuite(suite, (steady | {tool.name: tool for tool in tools}).values(), path.name)


def _check_calls_are_stated(path: Path, rows: Sequence[Row]) -> None:
    """Refuses a file whose prompts say nothing about calls, since every call would then count as unwanted."""
    columns = {_column(name) for _, cells in rows for name, _ in cells}
    if columns.isdisjoint({"expect_tool", "expect_calls", "messages"}):
        raise LabError(
            f"{path} does not say which prompts need a call. Add `expect_tool`: "
            f"the name of a tool, {ANY_TOOL} for any tool, or an empty value for no call."
        )


def _warn_of_untested_calls(path: Path, cases: Sequence[Case]) -> None:
    if not any(case.needs_call for case in cases) and any(turn.calls for case in cases for turn in case.history):
        remedy = "A line tests its last assistant turn: end some at the call."
        warnings.warn(f"{path} holds calls, but no line expects one. {remedy}", stacklevel=3)


def _copies_as_families(cases: Sequence[Case]) -> list[Case]:
    """Copies of one request share a trial, so they are no further evidence."""
    copies = defaultdict(list)
    for case in cases:
        copies[case.input_digest].append(case)
    first = {case.id: alike[0] for alike in copies.values() if alike[1:] for case in alike if not case.family}
    return [
        case.model_copy(update={"family": first[case.id].family or first[case.id].id}) if case.id in first else case
        for case in cases
    ]


def _is_log(cells: list[tuple[str, Any]]) -> bool:
    return {name for name, _ in cells} & {"messages", "prompt"} == {"messages"}


def _logged_tools(entries: Any, known: dict[str, list[DeclaredTool]], place: str) -> list[Json]:
    schemas = []
    for entry in entries if isinstance(entries, list) else [entries]:
        if (text := json.dumps(entry)) not in known:
            known[text] = declared_tools([entry], lambda _: place)
        schemas += [tool.declared for tool in known[text]]
    return schemas


def _from_log(turns: Any, given: Json, tools: Sequence[Json]) -> Json:
    """The last assistant turn gives the calls to expect, and what came before it is the input."""
    if twice := given.keys() & {"history", "expect_tool", "expect_args", "expect_calls"}:
        raise LabError(f"`messages` gives the history and the calls, so leave out `{min(twice)}`, or use `prompt`.")
    history, calls = list(_messages("messages", turns)), list[Call]()
    while history and history[-1].role != "assistant":
        history.pop()
    while history and history[-1].role == "assistant":  # some clients log a turn's text and calls apart
        calls[:0] = history.pop().calls
    if not history or history[-1].role == "system":
        raise LabError("`messages` needs a last assistant turn that follows a user's message or a tool's result.")
    prompt = history.pop().content if history[-1].role == "user" else ""
    schemas = parameters_by_tool(tools) if calls else {}
    typed = [(call.name, coerce(call.arguments, schemas.get(call.name))) for call in calls]
    expected = [Call(name=name, arguments=_each_literally(arguments)) for name, arguments in typed]
    fields: Json = {"prompt": prompt, "history": history, "expect_calls": expected}
    if not (calls and given.keys() & _PHRASES):  # one line is one decision
        fields |= {"calls_only": bool(calls), "max_steps": 1}
    return fields | given


def _each_literally(fields: Json) -> Json:
    """A logged value such as {"contains": "x"} is not a pattern. A null is how strict mode leaves a value out."""

    def literally(value: Any) -> Any:
        if isinstance(value, dict):
            return {"$only": _each_literally(value)} if _is_pattern(value) else _each_literally(value)
        return list(map(literally, value)) if isinstance(value, list) else value

    return {name: literally(value) for name, value in fields.items() if value is not None}


def _is_pattern(value: Any) -> bool:
    return isinstance(value, dict) and (
        list(value) in (["any_of"], ["contains"]) or any(key[:1] == "$" for key in value)
    )


def _messages(name: str, turns: Any) -> tuple[Message, ...]:
    if not isinstance(turns, list):
        raise LabError(f"`{name}` must be a list of messages.")
    return read_messages(turns)


def _column(name: str) -> str:
    name = name.replace("expected", "expect")
    return _OTHER_SPELLINGS.get(name, name)


def _check_headings(rows: Sequence[Row]) -> None:
    """A misspelt `expect_tool`, if it were ignored, would quietly expect no call anywhere."""
    unknown: dict[str, tuple[str, bool]] = {}
    for place, cells in rows:
        is_log = _is_log(cells)
        for name in (name for name, _ in cells if _column(name) not in COLUMNS + _LOGGED * is_log):
            unknown.setdefault(name, (place, is_log))
    for name, (place, is_log) in unknown.items():
        close = [] if is_log else get_close_matches(name, COLUMNS, n=1, cutoff=0.8)  # a log has many other keys
        if close or name.startswith(("expect", "forbid") + ("tool", "function", "arg") * (not is_log)):
            remedy = f"Did you mean `{close[0]}`?" if close else f"The known ones are {', '.join(COLUMNS)}."
            raise LabError(f"{place} has the unknown column `{name}`. {remedy}")
    if unknown:
        warnings.warn(f"These columns are ignored: {', '.join(unknown)}.", stacklevel=2)


def _fields(cells: list[tuple[str, Any]]) -> Json:
    known = [(_column(name), value) for name, value in cells if _column(name) in COLUMNS]
    counts = Counter(_column(name) for name, _ in cells)
    if repeated := [name for name in [*COLUMNS, *_LOGGED] if counts[name] > 1]:
        raise LabError(f"`{repeated[0]}` is given twice.")
    fields = {}
    for name, value in known:
        if isinstance(value, Unclear) and name in (*_TEXT, *_PHRASES):
            raise LabError(f"the spreadsheet has turned `{name}` into {value}. Format it as text, and type it again.")
        if name in _TEXT and type(value) in (int, float):
            value = str(value)
        value = value.strip() if isinstance(value, str) else value
        if value not in (None, ""):
            fields[name] = _from_json(name, value) if name in _JSON and isinstance(value, str) else value
    return fields | {name: _phrases(name, fields[name]) for name in _PHRASES if name in fields}


def _phrases(name: str, value: Any) -> Any:
    """A cell holds one phrase, or a JSON list of them."""
    if isinstance(value, str) and re.match(r'\[[\s[]*["“].*\]$|\{\s*"(any_of|contains)"', value, re.DOTALL):
        value = _from_json(name, value)
    groups = value if isinstance(value, list) else [value]
    phrases = [phrase for group in groups for phrase in (group if isinstance(group, list) else [group])]
    if wrong := [phrase for phrase in phrases if not isinstance(phrase, str | int | float)]:
        raise LabError(f"`{name}` takes text or a list of texts, not {wrong[0]!r:.80}. Put quotes around the text.")
    return value


def _from_json(name: str, text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except RepeatedKey as error:
        raise LabError(f"{error} in `{name}`.") from None
    except (ValueError, RecursionError):
        raise LabError(f'`{name}` is not JSON, which has straight double quotes: {{"city": "Oslo"}}.') from None


def _case(fields: Json) -> Case:
    history = fields["history"] = _messages("history", fields.get("history", []))
    if not fields.setdefault("prompt", "") and not (history and history[-1].role == "tool"):
        raise LabError("the `prompt` is empty.")
    if isinstance(fields.get("split"), str):
        fields["split"] = fields["split"].casefold()
    tool, arguments = fields.pop("expect_tool", None), fields.pop("expect_args", None) or {}
    if arguments and not tool:
        raise LabError("`expect_args` is given, but no `expect_tool`.")
    if not isinstance(arguments, dict):
        raise LabError('`expect_args` must be a JSON object, such as {"city": "Oslo"}.')
    if tool and "expect_calls" in fields:
        raise LabError("give either `expect_tool` or `expect_calls`.")
    try:
        return Case.model_validate(
            fields | ({"expect_calls": [{"name": tool, "arguments": arguments}]} if tool else {})
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise LabError(f"`{'.'.join(map(str, problem['loc']))}`: {problem['msg']}.") from None


def _check_calls(case: Case) -> None:
    check_patterns(case)
    offered = dict(zip(case.tool_names, case.tools, strict=True))
    for call in case.expect_calls:
        if call.name == ANY_TOOL:
            continue
        if call.name not in offered:
            raise LabError(
                f"it expects the tool {call.name!r}, which is not offered. "
                f"Name one of {', '.join(offered)}, {ANY_TOOL} for any, or leave it empty for no call."
            )
        schema = parameters_by_tool([offered[call.name]])[call.name]
        unknown = call.arguments.keys() - {"$only", *schema.get("properties", {})}
        if unknown and not schema.get("additionalProperties"):
            raise LabError(f"it expects the argument {min(unknown)!r}, which {call.name} does not take.")

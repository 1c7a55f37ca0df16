"""The suites that come with the kit."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.cases import classic
from toolcall_lab.cases.everyday_tools import TOOL_SETS
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.table_tools import DomainSuite, table_tool
from toolcall_lab.records import Case, Json
from toolcall_lab.tools.making import as_tools, make_tool, schema_of
from toolcall_lab.tools.react_tools import ReactTools

SMALL_TALK = "small-talk"


def _read(name: str) -> Any:
    return yaml.load((Path(__file__).with_name("data") / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)


def _cases(family: Json, **shared: Any) -> list[Json]:
    paraphrases = enumerate(family.pop("cases"), 1)
    if not family.get("allow_extra_calls"):
        # One step more would take a call too many, which fails whatever follows.
        family["max_steps"] = len(family.get("expect_calls", [])) + 1
    return [family | shared | {"id": f"{family['family']}-{number}"} | case for number, case in paraphrases]


def _families(name: str, tool_sets: dict[str, list[Any]]) -> Suite:
    tools = {set_name: as_tools(members) for set_name, members in tool_sets.items()}
    schemas = {set_name: [schema_of(tool) for tool in members] for set_name, members in tools.items()}
    cases = [case for family in _read(name) for case in _cases(family, tools=schemas[family["tools"]])]
    return Suite(cases, [tool for members in tools.values() for tool in members], name)


def _domains(name: str) -> Suite:
    cases, tools = [], []
    for split in ("dev", "test"):
        for domain in _read(f"{name}-{split}")["domains"]:
            tools += (offered := [table_tool(**entry) for entry in domain["tools"]])
            system = [{"role": "system", "content": domain["system"]}] if "system" in domain else []
            for family in domain["families"]:
                for case in _cases(family, split=split, tools=list(map(schema_of, offered))):
                    cases.append(case | {"history": system + case.get("history", [])})
    return DomainSuite(cases, tools, name)


def _classic(name: str) -> Suite:
    rules = classic.RULES[name]
    return Suite(classic.cases(rules), [make_tool(classic.foobar, description=rules.tool_description)], name)


BUILT_IN: dict[str, Callable[[str], Suite]] = {
    **dict.fromkeys(classic.RULES, _classic),
    "everyday": lambda name: _families(name, TOOL_SETS),
    "agents": _domains,
    # Always the local corpus: an experiment has to repeat.
    "research": lambda name: _families(name, {"react": [ReactTools(search="local")]}),
}
NAMES = [*BUILT_IN, "everyday:dev", "everyday:test", "agents:dev", "agents:test"]


def built_in(name: str) -> Suite:
    base, _, part = name.partition(":")
    return BUILT_IN[base](base).where(split=part) if part else BUILT_IN[base](base)


def small_talk() -> list[Case]:
    """List the messages that need no tool, whichever tools a user offers with them."""
    # Any call fails the case, so there is no need for a second step.
    return [
        Case(id=id_, prompt=prompt, kind=kind, max_steps=1, decision_only=True)
        for kind, prompts in _read(SMALL_TALK).items()
        for id_, prompt in prompts.items()
    ]


def is_built_in(case: Case) -> bool:
    """Whether the kit wrote this case. Its suite's name is not enough, since a user's case may bear that too."""
    return (case.id, case.prompt) in _ids_and_prompts(case.suite)


@cache
def _ids_and_prompts(suite: str) -> set[tuple[str, str]]:
    if suite == SMALL_TALK:
        return {(case.id, case.prompt) for case in small_talk()}
    if suite in BUILT_IN:
        return {(case.id, case.prompt) for case in built_in(suite)}
    return set()

"""The suites that come with the kit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.agents.react_tools import ReactTools
from toolcall_lab.agents.tools import as_tools, make_tool, schema_of
from toolcall_lab.suites import classic
from toolcall_lab.suites.everyday_tools import TOOL_SETS
from toolcall_lab.suites.suite import Suite


def _families(name: str, tool_sets: dict[str, list[Any]]) -> Suite:
    tools = {set_name: as_tools(members) for set_name, members in tool_sets.items()}
    schemas = {set_name: [schema_of(tool) for tool in members] for set_name, members in tools.items()}
    families = yaml.load((Path(__file__).with_name("data") / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
    cases = []
    for family in families:
        paraphrases = family.pop("cases")
        if not family.get("allow_extra_calls"):
            # One step more would take a call too many, which fails whatever follows.
            family["max_steps"] = len(family.get("expect_calls", [])) + 1
        for number, case in enumerate(paraphrases, 1):
            cases.append(family | {"id": f"{family['family']}-{number}", "tools": schemas[family["tools"]]} | case)
    return Suite(cases, [tool for members in tools.values() for tool in members], name)


def _classic(name: str) -> Suite:
    rules = classic.RULES[name]
    return Suite(classic.cases(rules), [make_tool(classic.foobar, description=rules.tool_description)], name)


BUILT_IN: dict[str, Callable[[str], Suite]] = {
    **dict.fromkeys(classic.RULES, _classic),
    "everyday": lambda name: _families(name, TOOL_SETS),
    # Always the local corpus: an experiment has to repeat.
    "research": lambda name: _families(name, {"react": [ReactTools(search="local")]}),
}
NAMES = [*BUILT_IN, "everyday:dev", "everyday:test"]


def built_in(name: str) -> Suite:
    base, _, part = name.partition(":")
    return BUILT_IN[base](base).where(split=part) if part else BUILT_IN[base](base)

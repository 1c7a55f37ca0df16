"""The suites that come with the kit.

Most are YAML files in data/. They list families: a family is one request in several paraphrases, and its fields
are the defaults for its `cases`. A suite's split "dev" is for tuning, and its split "test" is held out.
"""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.cases import classic
from toolcall_lab.cases.everyday_tools import TOOL_SETS
from toolcall_lab.cases.languages import in_each_language
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.table_tools import DomainSuite, table_tool
from toolcall_lab.records import Case, Json
from toolcall_lab.tools.making import as_tools, make_tool, schema_of
from toolcall_lab.tools.react_tools import ReactTools

SMALL_TALK = "small-talk"  # not among the others, since it has no tools but the user's


def _classic(name: str) -> Suite:
    """Make the blog's four-question benchmark, under the rules of that name."""
    rules = classic.RULES[name]
    tool = make_tool(classic.foobar, description=rules.tool_description)
    return Suite(classic.cases(rules), [tool], name)


def _everyday(name: str) -> Suite:
    return _suite_over_tool_sets(name, TOOL_SETS)


def _research(name: str) -> Suite:
    # Always the local corpus, since an experiment has to repeat.
    return _suite_over_tool_sets(name, {"react": [ReactTools(search="local")]})


def _agents(name: str) -> Suite:
    return _suite_of_domains(name, {"dev": f"{name}-dev", "test": f"{name}-test"})


def _unseen(name: str) -> Suite:
    return _suite_of_domains(name, {"test": name})


def _suite_of_domains(name: str, file_by_split: dict[str, str]) -> Suite:
    """Make a suite of domains, such as a calendar or a bank, which each have tools and a system turn of their own."""
    cases = []
    all_tools = []
    for split, file in file_by_split.items():
        for domain in _read(file)["domains"]:
            tools = [table_tool(**entry) for entry in domain["tools"]]
            all_tools += tools
            for case in _cases_of(domain["families"]):
                case["split"] = split
                case["tools"] = [schema_of(tool) for tool in tools]
                if "system" in domain:
                    case["history"] = [{"role": "system", "content": domain["system"]}, *case.get("history", [])]
                cases.append(case)
    return DomainSuite(cases, all_tools, name)


def _languages(name: str) -> Suite:
    dev = built_in("agents:dev")
    return DomainSuite(in_each_language(dev, _read(name)), dev.tools.values(), name)


# The function that makes each suite, given its name.
BUILT_IN = {
    **dict.fromkeys(classic.RULES, _classic),
    "everyday": _everyday,
    "agents": _agents,
    "languages": _languages,
    "unseen": _unseen,
    "research": _research,
}
NAMES = [*BUILT_IN, "everyday:dev", "everyday:test", "agents:dev", "agents:test"]


def built_in(name: str) -> Suite:
    """Make the suite with one of the `NAMES`."""
    base, _, split = name.partition(":")
    whole = BUILT_IN[base](base)
    return whole.where(split=split) if split else whole


def small_talk() -> list[Case]:
    """List the messages that need no tool, whichever tools a user offers with them."""
    cases = []
    for kind, prompts in _read(SMALL_TALK).items():
        for case_id, prompt in prompts.items():
            # Any call fails the case, so there is no need for a second step.
            cases.append(Case(id=case_id, prompt=prompt, kind=kind, max_steps=1, decision_only=True))
    return cases


def is_built_in(case: Case) -> bool:
    """Say whether the kit wrote this case. Its suite's name is not enough, since a user's case may bear that too."""
    return (case.id, case.prompt) in _ids_and_prompts(case.suite)


@cache
def _ids_and_prompts(suite: str) -> set[tuple[str, str]]:
    if suite == SMALL_TALK:
        return {(case.id, case.prompt) for case in small_talk()}
    if suite in BUILT_IN:
        return {(case.id, case.prompt) for case in built_in(suite)}
    return set()


def _suite_over_tool_sets(name: str, tool_sets: dict[str, list[Any]]) -> Suite:
    """Make a suite from a file in which each family names one of these sets as its `tools`."""
    all_tools = []
    schemas = {}
    for set_name, members in tool_sets.items():
        tools = as_tools(members)
        all_tools += tools
        schemas[set_name] = [schema_of(tool) for tool in tools]
    cases = [case | {"tools": schemas[case["tools"]]} for case in _cases_of(_read(name))]
    return Suite(cases, all_tools, name)


def _cases_of(families: list[Json]) -> list[Json]:
    """List the fields of each paraphrase, with those of its family filled in."""
    cases = []
    for family in families:
        paraphrases = family.pop("cases")
        if not family.get("allow_extra_calls"):
            # One step more would take a call too many, which fails whatever follows.
            family["max_steps"] = len(family.get("expect_calls", [])) + 1
        for number, paraphrase in enumerate(paraphrases, 1):
            cases.append({**family, "id": f"{family['family']}-{number}", **paraphrase})
    return cases


def _read(name: str) -> Any:
    path = Path(__file__).with_name("data") / f"{name}.yaml"
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)

"""Tell the user, before a run, what it will do outside the kit."""

import sys
from collections.abc import Iterator, Sequence

from toolcall_lab.agent.own.finding import own_agents, own_tool_schemas
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.records import Setup
from toolcall_lab.tools.making import is_users_code
from toolcall_lab.trials.settings import RunSettings


def announce(setups: Sequence[Setup], suite: Suite, settings: RunSettings) -> None:
    """Print the notices to standard error. An offline run does nothing that needs one."""
    if not settings.offline:
        for notice in _notices(setups, suite, settings.dry_tools):
            print(notice, file=sys.stderr)


def _notices(setups: Sequence[Setup], suite: Suite, dry_tools: bool) -> Iterator[str]:
    agents = own_agents(setups)
    expected = {call.name for case in suite for call in case.expect_calls}
    for agent in agents:
        yield f"Trials of {agent} are never reused: the kit cannot see what has changed in it."

    real_tools = _real_tools(setups, suite, expected)
    if real_tools and not dry_tools:
        yield (
            f"Real tools will be executed: {', '.join(real_tools)}. They run only for calls that a case expects. "
            "--dry-tools (dry_tools=True) runs none."
        )
    if agents:
        yield "The kit stops LangChain's models and tools only. Code that uses neither runs on."

    for setup in {setup.model: setup for setup in setups}.values():
        if lacking := _lacking_tools(setup, expected - {ANY_TOOL}):
            yield f"Warning: {setup.model} has no tool {', '.join(lacking)}, so the cases that expect it will fail."


def _real_tools(setups: Sequence[Setup], suite: Suite, expected: set[str]) -> list[str]:
    """The names of the user's tools that an expected call would run."""
    suites = [suite if setup.tools is None else suite.offering(setup.tools) for setup in setups]
    users_tools = [name for offered in suites for name, tool in offered.tools.items() if is_users_code(tool)]
    names = [name for name in dict.fromkeys(users_tools) if name in expected or ANY_TOOL in expected]
    if expected:
        names += [f"any inside {agent}" for agent in own_agents(setups)]
    return names


def _lacking_tools(setup: Setup, expected: set[str]) -> list[str]:
    """The expected tools that a user's own agent does not hold."""
    try:
        held = own_tool_schemas(setup)
    except LabError:  # the run reports an agent that cannot be found
        return []
    if not held:
        return []
    return sorted(expected - held.keys())

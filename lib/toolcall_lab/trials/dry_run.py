"""A suite for `--dry-tools`, in which schemas stand in for real tools and give no result."""

from collections.abc import Sequence

from toolcall_lab.agent.own.finding import own_agents
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.cases.suite import Suite, up_to_missing_result
from toolcall_lab.records import Case, Setup
from toolcall_lab.tools.declared import DeclaredTool, declared_tool
from toolcall_lab.tools.making import schema_of


def without_real_tools(suite: Suite, setups: Sequence[Setup] = ()) -> Suite:
    """The suite with each real tool replaced by its schema, and each case cut to what can then be judged."""
    real = [name for name, tool in suite.tools.items() if not isinstance(tool, DeclaredTool)]
    tools = suite.tools | {name: declared_tool(schema_of(suite.tools[name])) for name in real}
    if own_agents(setups):  # an agent's tools are its own, and none of them runs
        cases = [_cut_short(case, case.tool_names) for case in suite]
    else:
        cases = [_cut_short(case, real) for case in suite]
    return type(suite)(cases, tools.values(), suite.name)


def _cut_short(case: Case, silent: Sequence[str]) -> Case:
    """The case as it is run when the tools in `silent` give no result."""
    if set(silent).isdisjoint(case.tool_names):
        return case
    if case.needs_call:
        if not any(call.name in (*silent, ANY_TOOL) for call in case.expect_calls):
            return case
        case = case.model_copy(update={"expect_text": ()})  # the user chose to have the calls judged alone
    return up_to_missing_result(case, silent)

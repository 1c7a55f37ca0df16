"""Tools that are data, with a table of results in place of code, and the suite that keys its trials by them."""

from collections.abc import Iterable
from typing import Any

from langchain_core.tools import ToolException

from toolcall_lab.cases.matching import unmatched
from toolcall_lab.cases.suite import Suite
from toolcall_lab.records import Call, Case, Json, digest
from toolcall_lab.tools.declared import DeclaredTool, declared_tool


class TableTool(DeclaredTool):
    """A tool that answers a call from the first row that fits it.

    A row is {"when": {"city": "Pune"}, "result": "Sunny"}, or has an "error" in place of the "result".
    Arguments are compared as a case's expected ones are. A row with no "when" fits every call.
    """

    rows: list[Json]

    def _run(self, /, **arguments: Any) -> Any:
        call = Call(name=self.name, arguments=arguments)
        for row in self.rows:
            wanted = Call(name=self.name, arguments=row.get("when", {}))
            if unmatched(Case(prompt="", expect_calls=(wanted,)), [call], coerce=True):
                continue
            if "error" in row:
                raise ToolException(row["error"])
            return row["result"]


def table_tool(rows: list[Json], **schema: Any) -> TableTool:
    """Make a tool from its rows and its name, description and parameters."""
    fields = dict(declared_tool(schema, check=False))
    # `result` goes into each case, and so into the trial's key: a short hash stands for the table.
    fields.update(rows=rows, result=digest(rows)[:8], handle_tool_error=True)
    return TableTool(**fields)


class DomainSuite(Suite):
    """A suite whose cases are offered different sets of tools, one for each domain, such as travel or banking.

    Each case holds the canned results of its own tools alone, so editing one domain keeps the trials of the others.
    """

    def __init__(self, cases: Iterable[Case | Json], tools: Any, name: str) -> None:
        super().__init__(cases, tools, name)
        one_for_each_domain = {id(case.tools): case for case in self.cases}
        results = {domain: _results_of_own_tools(case) for domain, case in one_for_each_domain.items()}
        self.cases = [case.model_copy(update={"canned_results": results[id(case.tools)]}) for case in self.cases]

    def having(self, cases: Iterable[Case]) -> Suite:
        return DomainSuite(cases, self.tools.values(), self.name)


def _results_of_own_tools(case: Case) -> Json:
    offered = set(case.tool_names)
    return {tool: result for tool, result in case.canned_results.items() if tool in offered}

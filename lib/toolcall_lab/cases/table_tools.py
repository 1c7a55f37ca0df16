"""Tools that are data, with a table of results in place of code, and the suite that keys its trials by them."""

from collections.abc import Iterable
from typing import Any

from langchain_core.tools import ToolException

from toolcall_lab.cases.matching import unmatched
from toolcall_lab.cases.suite import Suite
from toolcall_lab.records import Call, Case, Json, digest
from toolcall_lab.tools.declared import DeclaredTool, declared_tool


class TableTool(DeclaredTool):
    rows: list[Json]  # a call gets the result or error of the first that it fits; see docs/suites.md

    def _run(self, /, **arguments: Any) -> Any:
        for row in self.rows:
            wanted = Case(prompt="", expect_calls=(Call(name=self.name, arguments=row.get("when", {})),))
            if not unmatched(wanted, [Call(name=self.name, arguments=arguments)], coerce=True):
                if "error" in row:
                    raise ToolException(row["error"])
                return row["result"]


def table_tool(rows: list[Json], **schema: Any) -> TableTool:
    # `result` goes into each case, and so into the trial's key: a short hash stands for the table.
    table: Json = {"rows": rows, "result": digest(rows)[:8], "handle_tool_error": True}
    return TableTool(**dict(declared_tool(schema, check=False)) | table)


class DomainSuite(Suite):
    """Each case holds the canned results of only those tools that it is offered."""

    def __init__(self, cases: Iterable[Case | Json], tools: Any, name: str) -> None:
        super().__init__(cases, tools, name)
        for number, case in enumerate(self.cases):  # so that editing one domain keeps the trials of the others
            results = {tool: result for tool, result in case.canned_results.items() if tool in case.tool_names}
            self.cases[number] = case.model_copy(update={"canned_results": results})

    def having(self, cases: Iterable[Case]) -> Suite:
        return DomainSuite(cases, self.tools.values(), self.name)

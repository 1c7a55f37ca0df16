"""Suites whose tools are data: a schema, and a table of what each call returns. docs/suites.md has the format."""

from collections.abc import Iterable
from typing import Any

from langchain_core.tools import ToolException

from toolcall_lab.agents.tool_files import DeclaredTool, declared_tool
from toolcall_lab.records import Call, Case, Json, digest
from toolcall_lab.suites.matching import unmatched
from toolcall_lab.suites.suite import Suite


class TableTool(DeclaredTool):
    rows: list[Json]

    def _run(self, /, **arguments: Any) -> Any:
        made = [Call(name=self.name, arguments=arguments)]
        for row in self.rows:  # the last has no `when`, and so fits every call
            wanted = Call(name=self.name, arguments=row.get("when", {}))
            if not unmatched(Case(prompt="", tools=(self.declared,), expect_calls=(wanted,)), made, coerce=True):
                break
        if "error" in row:
            raise ToolException(row["error"])
        return row["result"]


def table_tool(rows: list[Json], **schema: Any) -> TableTool:
    fields = dict(declared_tool(schema, check=False))  # a test checks the schemas, which is slow
    # `result` goes into each case, and so into the trial's key: a short hash stands for the table.
    return TableTool(**fields | {"rows": rows, "result": digest(rows)[:8], "handle_tool_error": True})


class DomainSuite(Suite):
    """A case is keyed by its own tools' results, so that editing one domain keeps the trials of the others."""

    def __init__(self, cases: Iterable[Case | Json], tools: Any, name: str) -> None:
        super().__init__(cases, tools, name)
        for number, case in enumerate(self.cases):
            own = {tool: result for tool, result in case.canned_results.items() if tool in case.tool_names}
            self.cases[number] = case.model_copy(update={"canned_results": own})

    def having(self, cases: Iterable[Case]) -> Suite:
        return DomainSuite(cases, self.tools.values(), self.name)

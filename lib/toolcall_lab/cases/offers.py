"""Look up what a case's tools take, once for all the cases that are offered the very same tools."""

from toolcall_lab.records import Case, Json, parameters_by_tool


class Offers:
    """An offer is a case's tuple of tools. Thousands of cases may share one that holds hundreds of tools."""

    def __init__(self) -> None:
        # By the tuple's id. The tuple is kept too, so that no other can take that id.
        self._known: dict[int, tuple[tuple[Json, ...], dict[str, Json]]] = {}

    def parameters(self, case: Case) -> dict[str, Json]:
        """Give the JSON schema of the arguments of each tool that the case is offered, by the tool's name."""
        if id(case.tools) not in self._known:
            self._known[id(case.tools)] = case.tools, parameters_by_tool(case.tools)
        _, parameters = self._known[id(case.tools)]
        return parameters

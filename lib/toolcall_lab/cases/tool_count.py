"""Offer a case fewer tools or more than it was written with, to measure what their number does."""

from collections.abc import Sequence

from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json


def with_tool_count(case: Case, count: int, suite_tools: Sequence[Json]) -> Case:
    """Keep the tools that the case uses, then its other ones, and then add the suite's, until there are `count`.

    The tools keep the suite's order, so that the right one is not always the first.
    """
    schemas = {schema["function"]["name"]: schema for schema in (*suite_tools, *case.tools)}
    earlier_calls = [call for message in case.history for call in message.calls]
    used = {call.name for call in (*case.expect_calls, *earlier_calls)} & schemas.keys()
    fewest = max(1, len(used))
    if not fewest <= count <= len(schemas):
        raise LabError(f"Case {case.id} can be offered from {fewest} to {len(schemas)} tools, and not {count}.")

    by_priority = dict.fromkeys([*used, *case.tool_names, *schemas])
    chosen = list(by_priority)[:count]
    return case.model_copy(update={"tools": tuple(schema for name, schema in schemas.items() if name in chosen)})

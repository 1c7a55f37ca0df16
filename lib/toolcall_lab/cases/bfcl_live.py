"""BFCL's live cases, which its users contributed, split into a dev part for tuning and a held-out test part.

Many of these cases share tools, so a split by case would let tuning see the test's tools. No tool is in both parts.
"""

from collections.abc import Sequence
from typing import NamedTuple

from toolcall_lab.cases import bfcl
from toolcall_lab.records import Case

SPLITS = ("dev", "test")


class _Group(NamedTuple):
    """Cases that are linked, directly or through others, by a tool of the same name."""

    tool_names: set[str]
    cases: list[Case]


def cases(split: str) -> list[Case]:
    """List the cases of one part. The groups are dealt to the parts in turn, from the largest to the smallest."""
    live = [case for category in bfcl.CATEGORIES if category.startswith("live_") for case in bfcl.cases(category)]
    groups = _linked_by_tools([case for case in live if case.tools])
    groups.sort(key=lambda group: (-len(group.cases), min(group.tool_names)))
    dealt = groups[SPLITS.index(split) :: len(SPLITS)]
    return [case.model_copy(update={"split": split}) for group in dealt for case in group.cases]


def _linked_by_tools(unsorted: Sequence[Case]) -> list[_Group]:
    groups: list[_Group] = []
    for case in unsorted:
        joined = _Group(set(case.tool_names), [case])
        unrelated = []
        for group in groups:
            if group.tool_names.isdisjoint(case.tool_names):
                unrelated.append(group)
            else:
                joined.tool_names.update(group.tool_names)
                joined.cases.extend(group.cases)
        groups = [*unrelated, joined]
    return groups

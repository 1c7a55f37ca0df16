"""Cases as an experiment's file states them."""

from collections.abc import Iterable
from contextlib import suppress

from toolcall_lab.cases import sources
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError, MissingTrials
from toolcall_lab.records import Json, Record, Trial


class Selection(Record):
    """A suite, or some of its cases."""

    suite: str  # a built-in name, bfcl:CATEGORY or a file
    tools: str = ""  # a file of tools, for a file of cases
    offering: str = ""  # keep the cases that offer this tool
    needs_call: bool | None = None  # keep the cases that need a call, or those that need none
    where: Json = {}  # keep the cases with these fields or tags, as `Suite.where` does
    one_per_family: bool = False  # keep one paraphrase of each request
    sample: int | None = None  # keep a seeded sample of this many
    per_tool_set: int | None = None  # draw that sample in groups of this many cases, which share their tools


class Suites:
    """Builds the suite of each selection. Offline, BFCL's cases are taken from `stored` trials and not downloaded."""

    def __init__(self, stored: Iterable[Trial] | None) -> None:
        self._stored = stored
        self._whole: dict[tuple[str, str], Suite] = {}

    def of(self, selection: Selection | Suite) -> Suite:
        if isinstance(selection, Suite):
            return selection
        if self._stored is None or not selection.sample or not selection.suite.startswith("bfcl:"):
            whole = self._read(selection.suite, selection.tools)
            return _selected(whole.where(**selection.where), selection)
        return _stored_sample(selection, selection.sample, self._stored)

    def _read(self, name: str, tools: str) -> Suite:
        if (name, tools) not in self._whole:
            self._whole[name, tools] = sources.suite(name, tools or ())
        return self._whole[name, tools]


def _stored_sample(selection: Selection, size: int, stored: Iterable[Trial]) -> Suite:
    """Draw the sample again from the cases of stored trials, which may be only some of it."""
    cases = sources.stored_suite(selection.suite, stored).where(**selection.where)
    with suppress(LabError):  # too few of them fit the selection
        suite = _selected(cases, selection)
        if len(suite) == size:
            return suite
    raise MissingTrials(f"The store lacks some of the {size} cases of {cases.name}. Run it once without `offline`.")


def _selected(suite: Suite, selection: Selection) -> Suite:
    """Apply all of the selection but its `where`."""
    cases = list(suite)
    if selection.offering:
        cases = [case for case in cases if selection.offering in case.tool_names]
    if selection.needs_call is not None:
        cases = [case for case in cases if case.needs_call == selection.needs_call]
    if not cases:
        raise LabError(f"No case of {selection.suite} fits {selection.as_json(exclude={'suite', 'tools'})}.")
    suite = suite.having(cases)
    if selection.one_per_family:
        suite = suite.one_per_family()
    if selection.sample and selection.per_tool_set:
        return suite.sample_tool_sets(selection.sample, selection.per_tool_set)
    if selection.sample:
        return suite.sample(selection.sample)
    return suite

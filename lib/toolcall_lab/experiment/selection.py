"""Cases as an experiment's file states them."""

from collections.abc import Iterable

from toolcall_lab.cases import sources
from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.records import Record, Trial


class Selection(Record):
    """A suite, or some of its cases."""

    suite: str  # a built-in name, bfcl:CATEGORY or a file
    tools: str = ""  # a file of tools, for a file of cases
    offering: str = ""  # keep the cases that offer this tool
    needs_call: bool | None = None  # keep the cases that need a call, or those that need none
    one_per_family: bool = False  # keep one paraphrase of each request
    sample: int | None = None  # keep a seeded sample of this many


class Suites:
    """Builds the suite of each selection. Offline, BFCL's cases are taken from `stored` trials and not downloaded."""

    def __init__(self, stored: Iterable[Trial] | None) -> None:
        self._stored = stored
        self._whole: dict[tuple[str, str], Suite] = {}

    def of(self, selection: Selection | Suite) -> Suite:
        if isinstance(selection, Suite):
            return selection
        if selection.suite.startswith("bfcl:") and selection.sample:
            return sources.bfcl_sample(selection.suite, selection.sample, self._stored)
        suite = self._read(selection.suite, selection.tools)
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
        if selection.sample:
            suite = suite.sample(selection.sample)
        return suite

    def _read(self, name: str, tools: str) -> Suite:
        if (name, tools) not in self._whole:
            self._whole[name, tools] = sources.suite(name, tools or ())
        return self._whole[name, tools]

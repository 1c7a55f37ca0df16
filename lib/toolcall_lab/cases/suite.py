"""Suites: cases together with the tools that they offer."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from toolcall_lab.cases.matching import ANY_TOOL, check_patterns
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, digest
from toolcall_lab.redaction import result_to_keep
from toolcall_lab.tools.declared import DeclaredTool
from toolcall_lab.tools.making import as_tools, schema_of


def up_to_missing_result(case: Case, silent: Collection[str]) -> Case:
    """Limit the case to the steps that can be taken when the tools in `silent` give no result."""
    answered = [call for call in case.expect_calls if call.name not in (*silent, ANY_TOOL)]
    first_reply_settles = len(case.expect_calls) == 1 and not (answered or case.allow_extra_calls or case.forbid_text)
    return case.model_copy(
        update={"max_steps": len(answered) + 1, "calls_only": case.calls_only or first_reply_settles}
    )


class Suite:
    """A case that lists no tools of its own is offered all of `tools`, unless it is a control."""

    def __init__(self, cases: Iterable[Case | Json], tools: Any = (), name: str = "custom") -> None:
        self.name = name
        self.tools = {tool.name: tool for tool in as_tools(tools)}
        schemas = tuple(schema_of(tool) for tool in self.tools.values())
        declared = [tool for tool in self.tools.values() if isinstance(tool, DeclaredTool)]
        results = {tool.name: result_to_keep(tool.result) for tool in declared}
        silent = {name for name, result in results.items() if result is None}
        self.cases: list[Case] = []
        for number, given in enumerate(cases, 1):
            case = Case.model_validate(given)
            expected = {call.name for call in case.expect_calls} - {ANY_TOOL}
            offered = () if case.control else case.tools or schemas
            filled: Json = {"id": case.id or f"case-{number}", "suite": case.suite or name, "tools": offered}
            filled["canned_results"] = results
            if expected & silent and not case.expect_text:  # with no result, there is no answer to judge
                short = up_to_missing_result(case, silent)
                filled |= {"calls_only": short.calls_only, "max_steps": case.max_steps or short.max_steps}
            self.cases.append(case := case.model_copy(update=filled))
            check_patterns(case)
            usable = {name for name in case.tool_names if case.calls_only or name in self.tools}
            if missing := expected - usable:
                raise LabError(f"Case {case.id} expects {', '.join(missing)}, which it is not offered.")
        if not self.cases:
            raise LabError(f"Suite {name} has no cases.")
        if repeated := [id_ for id_, count in Counter(case.id for case in self.cases).items() if count > 1]:
            raise LabError(f"Suite {name} uses these case ids more than once: {', '.join(repeated)}.")

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases)

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        return f"<Suite {self.name}: {len(self)} cases, {len(self.tools)} tools>"

    def where(self, **wanted: Any) -> "Suite":
        """The cases whose fields have these values, such as `split="dev"` or `kind=["explicit", "implied"]`."""
        if unknown := wanted.keys() - Case.model_fields.keys():
            raise LabError(f"Cases have no field {', '.join(unknown)}.")
        choices = {
            field: value if isinstance(value, list | tuple | set) else [value] for field, value in wanted.items()
        }
        for field, values in choices.items():
            if absent := [value for value in values if all(getattr(case, field) != value for case in self)]:
                raise LabError(f"Suite {self.name} has no cases with {field} {absent[0]!r}.")
        cases = [case for case in self if all(getattr(case, field) in choices[field] for field in choices)]
        return self.having(cases)

    def having(self, cases: Iterable[Case]) -> "Suite":
        """Other cases over the same tools."""
        return Suite(cases, self.tools.values(), self.name)

    def offering(self, tools: Iterable[Any]) -> "Suite":
        """The same cases, each offered these tools and no others. A name stands for one of this suite's tools."""
        offered = []
        for tool in tools:
            if isinstance(tool, str) and tool not in self.tools:
                raise LabError(f"Suite {self.name} has no tool {tool!r}. It has {', '.join(self.tools) or 'none'}.")
            offered.append(self.tools[tool] if isinstance(tool, str) else tool)
        return Suite([case.model_copy(update={"tools": ()}) for case in self], offered, self.name)

    def sample(self, size: int, seed: int = 0) -> "Suite":
        """A seeded random subset. A larger one with the same seed contains it, so its trials are reused."""
        if size < 1:
            raise LabError(f"A sample needs at least one case, not {size}.")
        drawn = {case.id for case in sorted(self, key=lambda case: digest([seed, case.id]))[:size]}
        return self.having(case for case in self if case.id in drawn)

    def one_per_family(self) -> "Suite":
        """A fixed subset for slow experiments. The paraphrase rotates, so that no register dominates."""
        families: dict[str, list[Case]] = {}
        for case in self:
            families.setdefault(case.family or case.id, []).append(case)
        chosen = []
        for number, members in enumerate(families.values()):
            chosen.append(members[(number + number // 3) % len(members)])
        return self.having(chosen)

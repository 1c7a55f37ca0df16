"""A suite: a list of cases, together with the tools that they offer to the model."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from toolcall_lab.cases.matching import ANY_TOOL, check_patterns
from toolcall_lab.cases.offers import Offers
from toolcall_lab.cases.tool_count import with_tool_count
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, digest
from toolcall_lab.redaction import result_to_keep
from toolcall_lab.tools.declared import DeclaredTool
from toolcall_lab.tools.making import as_tools, schema_of

TAG_PREFIX = "tag_"  # a case's tag "language" is called tag_language in files, in tables and in `Suite.where`


class Suite:
    """A list of cases, and the tools that they may call.

    A case that lists no tools of its own is offered all of `tools`. A control, which asks the bare model, gets none.
    """

    def __init__(self, cases: Iterable[Case | Json], tools: Any = (), name: str = "custom") -> None:
        self.name = name
        self.tools = {tool.name: tool for tool in as_tools(tools)}
        schemas = tuple(schema_of(tool) for tool in self.tools.values())
        # A declared tool is a schema with no code behind it. It has a canned result, or None.
        declared = [tool for tool in self.tools.values() if isinstance(tool, DeclaredTool)]
        canned_results = {tool.name: result_to_keep(tool.result) for tool in declared}

        self.cases: list[Case] = []
        for number, given in enumerate(cases, 1):
            case = Case.model_validate(given)
            offered = case.tools or schemas
            filled_in = {
                "id": case.id or f"case-{number}",
                "suite": case.suite or name,
                "tools": () if case.control else offered,
                "canned_results": canned_results,
            }
            self.cases.append(_ended_where_results_end(case.model_copy(update=filled_in)))
        self._check_cases()
        self._check_forbidden_tools()

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases)

    def __len__(self) -> int:
        return len(self.cases)

    def __repr__(self) -> str:
        return f"<Suite {self.name}: {len(self)} cases, {len(self.tools)} tools>"

    def where(self, **wanted: Any) -> "Suite":
        """Keep the cases with these fields or tags: `split="dev"`, `kind=["chain", "choice"]`, `tag_language="es"`."""
        chosen = self.cases
        for field, values in wanted.items():
            self._check_field(field)
            if not isinstance(values, list | tuple | set):
                values = [values]
            for value in values:
                if not any(_has(case, field, value) for case in self):
                    raise LabError(f"Suite {self.name} has no cases with {field} {value!r}.")
            chosen = [case for case in chosen if any(_has(case, field, value) for value in values)]
        return self.having(chosen)

    def having(self, cases: Iterable[Case]) -> "Suite":
        """Make a suite of other cases over the same tools."""
        return Suite(cases, self.tools.values(), self.name)

    def offering(self, tools: Any) -> "Suite":
        """Offer each case these tools and no others: a file of them, or a list, where a name is one of this suite's.

        Given a number, offer each case that many of this suite's tools.
        """
        if isinstance(tools, int):
            schemas = [schema_of(tool) for tool in self.tools.values()]
            return self.having(with_tool_count(case, tools, schemas) for case in self)
        if not isinstance(tools, str | Path):
            tools = [self._tool_named(tool) if isinstance(tool, str) else tool for tool in tools]
        offered = as_tools(tools)
        names = {tool.name for tool in offered}
        cases = []
        for case in self:
            still_forbidden = tuple(name for name in case.forbid_tools if name in names)
            cases.append(case.model_copy(update={"tools": (), "forbid_tools": still_forbidden}))
        return Suite(cases, offered, self.name)

    def sample(self, size: int, seed: int = 0) -> "Suite":
        """Draw a seeded random subset. A larger one with the same seed contains it, so its trials are reused."""
        if size < 1:
            raise LabError(f"A sample needs at least one case, not {size}.")
        shuffled = sorted(self, key=lambda case: digest([seed, case.id]))
        drawn = {case.id for case in shuffled[:size]}
        return self.having(case for case in self if case.id in drawn)

    def sample_tool_sets(self, size: int, cases_each: int) -> "Suite":
        """Draw a seeded subset of `size` cases in which each set of tools has `cases_each`.

        A server reads a set of tools once for all its cases, so such a sample takes far less time.
        """
        by_tools = defaultdict(list)
        for case in self:
            by_tools[digest(case.tools)].append(case)
        large_enough = [cases for _, cases in sorted(by_tools.items()) if len(cases) >= cases_each]
        drawn = [case for cases in large_enough for case in self.having(cases).sample(cases_each)]
        if len(drawn) < size:
            raise LabError(f"{self.name} has {len(drawn)} cases in sets of {cases_each} that share tools, not {size}.")
        return self.having(drawn[:size])

    def one_per_family(self) -> "Suite":
        """Keep one case of each family, which is a group of paraphrases. It is a fixed subset for slow experiments."""
        families = defaultdict(list)
        for case in self:
            families[case.family or case.id].append(case)
        chosen = []
        for number, paraphrases in enumerate(families.values()):
            # The choice rotates, and skips a place every third family, so that no tone of voice dominates.
            position = number + number // 3
            chosen.append(paraphrases[position % len(paraphrases)])
        return self.having(chosen)

    def _tool_named(self, name: str) -> Any:
        if name not in self.tools:
            raise LabError(f"Suite {self.name} has no tool {name!r}. It has {', '.join(self.tools) or 'none'}.")
        return self.tools[name]

    def _check_field(self, field: str) -> None:
        """Refuse a name that is neither a field of `Case` nor a tag that one of these cases has."""
        if field in Case.model_fields:
            return
        tags = sorted({TAG_PREFIX + name for case in self for name in case.tags})
        if field not in tags:
            raise LabError(f"Cases have no field {field}. The tags of {self.name} are: {', '.join(tags) or 'none'}.")

    def _check_cases(self) -> None:
        """Refuse an empty suite, a case that no model could pass, and an id that is used twice."""
        if not self.cases:
            raise LabError(f"Suite {self.name} has no cases.")
        offers = Offers()
        for case in self:
            offered = offers.parameters(case)
            check_patterns(case, offered)
            expected = _expected_tools(case)
            usable = {name for name in expected if name in offered and (case.calls_only or name in self.tools)}
            missing = expected - usable
            if missing:
                raise LabError(f"Case {case.id} expects {', '.join(missing)}, which it is not offered.")
        id_counts = Counter(case.id for case in self)
        repeated = [case_id for case_id, count in id_counts.items() if count > 1]
        if repeated:
            raise LabError(f"Suite {self.name} uses these case ids more than once: {', '.join(repeated)}.")

    def _check_forbidden_tools(self) -> None:
        """Refuse a forbidden tool that is expected too, or whose name is misspelt and so would forbid nothing."""
        for case in self:
            for name in case.forbid_tools:
                if name in _expected_tools(case):
                    raise LabError(f"Case {case.id} both expects and forbids {name}.")
                if name not in self.tools and name not in case.tool_names:
                    raise LabError(f"Case {case.id} forbids {name!r}, and its tools are {', '.join(case.tool_names)}.")


def up_to_missing_result(case: Case, tools_without_result: Collection[str]) -> Case:
    """Limit the case to the steps that can be taken when some of its tools give no result."""
    answered = [call for call in case.expect_calls if call.name != ANY_TOOL and call.name not in tools_without_result]
    needs_later_steps = answered or case.allow_extra_calls or case.forbid_text
    first_reply_settles = len(case.expect_calls) == 1 and not needs_later_steps
    limits = {"max_steps": len(answered) + 1, "calls_only": case.calls_only or first_reply_settles}
    return case.model_copy(update=limits)


def _ended_where_results_end(case: Case) -> Case:
    """Shorten a case that expects a tool with no canned result, since there is then no answer to judge."""
    expected_with_no_code = _expected_tools(case) & case.canned_results.keys()
    tools_without_result = {name for name in expected_with_no_code if case.canned_results[name] is None}
    if case.expect_text or not tools_without_result:
        return case
    shortened = up_to_missing_result(case, tools_without_result)
    return shortened.model_copy(update={"max_steps": case.max_steps or shortened.max_steps})


def _expected_tools(case: Case) -> set[str]:
    return {call.name for call in case.expect_calls} - {ANY_TOOL}


def _has(case: Case, field: str, value: Any) -> bool:
    """Say whether the case has this value in a field or a tag."""
    if not field.startswith(TAG_PREFIX):
        return getattr(case, field) == value
    tag = case.tags.get(field.removeprefix(TAG_PREFIX))
    if isinstance(tag, str) and isinstance(value, int | float):
        # A spreadsheet's tags are text, so 3 and True also select "3" and "TRUE".
        return tag.casefold() == str(value).casefold()
    return tag == value

"""Suites: cases together with the tools that they offer."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.calling.react_tools import ReactTools
from toolcall_lab.calling.tool_files import DeclaredTool
from toolcall_lab.calling.tools import as_tools, make_tool, schema_of
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, digest
from toolcall_lab.trials import bfcl, classic
from toolcall_lab.trials.case_files import read_cases
from toolcall_lab.trials.everyday_tools import TOOL_SETS
from toolcall_lab.trials.matching import ANY_TOOL


class Suite:
    """A case that lists no tools of its own is offered all of `tools`, unless it is a control."""

    def __init__(self, cases: Iterable[Case | Json], tools: Any = (), name: str = "custom") -> None:
        self.name = name
        self.tools = {tool.name: tool for tool in as_tools(tools)}
        schemas = tuple(schema_of(tool) for tool in self.tools.values())
        results = {name: tool.result for name, tool in self.tools.items() if isinstance(tool, DeclaredTool)}
        silent = {name for name, result in results.items() if result is None}
        self.cases: list[Case] = []
        for number, given in enumerate(cases, 1):
            case = Case.model_validate(given)
            expected = {call.name for call in case.expect_calls} - {ANY_TOOL}
            offered = () if case.control else case.tools or schemas
            filled: Json = {"id": case.id or f"case-{number}", "suite": case.suite or name, "tools": offered}
            filled["canned_results"] = results
            if expected & silent and not case.expect_text:  # with no result, there is no answer to judge
                filled |= {"calls_only": True, "max_steps": case.max_steps or 1}
            self.cases.append(case := case.model_copy(update=filled))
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


def _families(name: str, tool_sets: dict[str, list[Any]]) -> Suite:
    tools = {set_name: as_tools(members) for set_name, members in tool_sets.items()}
    schemas = {set_name: [schema_of(tool) for tool in members] for set_name, members in tools.items()}
    families = yaml.load((Path(__file__).with_name("data") / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
    cases = []
    for family in families:
        paraphrases = family.pop("cases")
        if not family.get("allow_extra_calls"):
            # One step more would take a call too many, which fails whatever follows.
            family["max_steps"] = len(family.get("expect_calls", [])) + 1
        for number, case in enumerate(paraphrases, 1):
            cases.append(family | {"id": f"{family['family']}-{number}", "tools": schemas[family["tools"]]} | case)
    return Suite(cases, [tool for members in tools.values() for tool in members], name)


def _classic(name: str) -> Suite:
    rules = classic.RULES[name]
    return Suite(classic.cases(rules), [make_tool(classic.foobar, description=rules.tool_description)], name)


BUILT_IN: dict[str, Callable[[str], Suite]] = {
    **dict.fromkeys(classic.RULES, _classic),
    "everyday": lambda name: _families(name, TOOL_SETS),
    # Always the local corpus: an experiment has to repeat.
    "research": lambda name: _families(name, {"react": [ReactTools(search="local")]}),
}


def suite(name: str | Path | Suite = "classic", tools: Any = ()) -> Suite:
    """A built-in suite, `bfcl:CATEGORY`, or a file of cases with the `tools` that they are offered."""
    base, _, part = str(name).partition(":")
    is_built_in = str(name) in (*BUILT_IN, "everyday:dev", "everyday:test")
    if tools and (is_built_in or base == "bfcl" or isinstance(name, Suite)):
        raise LabError(f"The suite {name} has tools of its own. Yours go with a file of your own cases.")
    if isinstance(name, Suite):
        return name
    if is_built_in:
        whole = BUILT_IN[base](base)
        return whole.where(split=part) if part else whole
    if base == "bfcl":
        return Suite(bfcl.cases(part), name=str(name))
    path = Path(name).expanduser()
    if not path.suffix:
        raise LabError(
            f"Unknown suite {str(name)!r}. Choose {', '.join(BUILT_IN)}, everyday:dev, everyday:test, "
            "bfcl:CATEGORY or a file."
        )
    own_tools = as_tools(tools)
    return Suite(read_cases(path, list(map(schema_of, own_tools))), own_tools, path.name)

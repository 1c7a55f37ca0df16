"""Find a suite of cases by its name: among the built-in ones, in the BFCL benchmark, or in a user's file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from toolcall_lab.backends.protocols.exchange import is_record
from toolcall_lab.cases import bfcl, bfcl_live
from toolcall_lab.cases.built_in import NAMES, SMALL_TALK, built_in, small_talk
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.user_files.cases import read_suite
from toolcall_lab.errors import LabError, MissingTrials
from toolcall_lab.records import Trial
from toolcall_lab.tools.making import as_tools


class _DefaultName(str):
    """A default value that `is` can tell from the same name typed by the user."""


_CLASSIC_BY_DEFAULT = _DefaultName("classic")


def suite(name: str | Path | Suite = _CLASSIC_BY_DEFAULT, tools: Any = (), *, encoding: str = "utf-8") -> Suite:
    """Load a built-in suite, `bfcl:CATEGORY`, or a file of cases with the `tools` that they are offered.

    With `tools` alone, the suite is small talk and general questions, which need none of them.
    """
    if not isinstance(name, Suite | str | Path):
        raise LabError("The suite is a built-in name, or lab.Suite(cases, tools).")
    if name == SMALL_TALK or (tools and name is _CLASSIC_BY_DEFAULT):
        return _small_talk(tools)

    source, _, category = str(name).partition(":")
    has_own_tools = isinstance(name, Suite) or name in NAMES or source == "bfcl"
    if tools and has_own_tools:
        raise LabError(f"The suite {name} has tools of its own. Yours go with {SMALL_TALK}, or a file of your cases.")
    if isinstance(name, Suite):
        return name
    if str(name) in NAMES:
        return built_in(str(name))
    if source == "bfcl":
        return _bfcl(category)

    path = Path(name).expanduser()
    if not path.suffix and not is_record(path):
        choices = ", ".join([*NAMES, SMALL_TALK])
        raise LabError(f"Unknown suite {str(name)!r}. Choose {choices}, bfcl:CATEGORY or a file.")
    return read_suite(path, as_tools(tools), encoding)


def _bfcl(category: str) -> Suite:
    """Load one category, or with `live:dev` or `live:test`, that part of all the live ones."""
    prefix, _, split = category.partition(":")
    is_live_part = prefix == "live" and split in bfcl_live.SPLITS
    cases = bfcl_live.cases(split) if is_live_part else bfcl.cases(category)
    return Suite(cases, name=f"bfcl:{category}")


def _small_talk(tools: Any) -> Suite:
    offered = as_tools(tools)
    if not offered:
        raise LabError(f"The suite {SMALL_TALK} needs your tools. Give them with --tools, or lab.suite(tools=...).")
    return Suite(small_talk(), offered, SMALL_TALK)


def stored_suite(name: str, stored: Iterable[Trial]) -> Suite:
    """Gather a suite's cases from stored trials, with no download. A sample that was run is drawn from these again."""
    cases = {trial.case.id: trial.case for trial in stored if trial.case.suite == name}
    if not cases:
        raise MissingTrials(f"The store has no cases of {name}. Run it once without `offline`.")
    return Suite([cases[case_id] for case_id in sorted(cases)], name=name)

"""Find a suite wherever it is kept."""

from pathlib import Path
from typing import Any

from toolcall_lab.agents.tools import as_tools
from toolcall_lab.errors import LabError
from toolcall_lab.extras import bfcl
from toolcall_lab.extras.user_files.cases import read_suite
from toolcall_lab.suites.built_in import NAMES, SMALL_TALK, built_in, small_talk
from toolcall_lab.suites.suite import Suite
from toolcall_lab.trials.place import Place


class _Default(str):
    """Tells a name that was left out from the same name given."""


_CLASSIC = _Default("classic")


def suite(name: str | Path | Suite = _CLASSIC, tools: Any = (), *, encoding: str = "utf-8") -> Suite:
    """A built-in suite, `bfcl:CATEGORY`, or a file of cases with the `tools` that they are offered.

    With `tools` alone, it is small talk and general questions, which need none of them.
    """
    if not isinstance(name, Suite | str | Path):
        raise LabError("The suite is a built-in name, or lab.Suite(cases, tools).")
    if name == SMALL_TALK or (tools and name is _CLASSIC):
        return _small_talk(tools)
    source, _, category = str(name).partition(":")
    if tools and (name in NAMES or source == "bfcl" or isinstance(name, Suite)):
        raise LabError(f"The suite {name} has tools of its own. Yours go with {SMALL_TALK}, or a file of your cases.")
    if isinstance(name, Suite):
        return name
    if str(name) in NAMES:
        return built_in(str(name))
    if source == "bfcl":
        return Suite(bfcl.cases(category), name=str(name))
    path = Path(name).expanduser()
    if not path.suffix:
        choices = ", ".join([*NAMES, SMALL_TALK])
        raise LabError(f"Unknown suite {str(name)!r}. Choose {choices}, bfcl:CATEGORY or a file.")
    return read_suite(path, as_tools(tools), encoding)


def _small_talk(tools: Any) -> Suite:
    if not (offered := as_tools(tools)):
        raise LabError(f"The suite {SMALL_TALK} needs your tools. Give them with --tools, or lab.suite(tools=...).")
    return Suite(small_talk(), offered, SMALL_TALK)


def bfcl_sample(name: str, size: int, place: Place) -> Suite:
    """A seeded sample. Offline it is drawn from the stored cases, which needs no download."""
    stored = {trial.case.id: trial.case for trial in place.store if trial.case.suite == name} if place.offline else {}
    if place.offline and len(stored) < size:
        raise LabError(f"The store has {len(stored)} cases of {name}, not {size}. Run it once without `offline`.")
    drawn = (Suite(stored.values(), name=name) if place.offline else suite(name)).sample(size)
    return drawn.having(sorted(drawn, key=lambda case: case.id))

"""Find a suite wherever it is kept."""

from pathlib import Path
from typing import Any

from toolcall_lab.agents.tools import as_tools, schema_of
from toolcall_lab.errors import LabError
from toolcall_lab.extras import bfcl
from toolcall_lab.extras.user_files.cases import read_cases
from toolcall_lab.suites.built_in import NAMES, built_in
from toolcall_lab.suites.suite import Suite


def suite(name: str | Path | Suite = "classic", tools: Any = ()) -> Suite:
    """A built-in suite, `bfcl:CATEGORY`, or a file of cases with the `tools` that they are offered."""
    if not isinstance(name, Suite | str | Path):
        raise LabError("The suite is a built-in name, or lab.Suite(cases, tools).")
    source, _, category = str(name).partition(":")
    if tools and (name in NAMES or source == "bfcl" or isinstance(name, Suite)):
        raise LabError(f"The suite {name} has tools of its own. Yours go with a file of your own cases.")
    if isinstance(name, Suite):
        return name
    if str(name) in NAMES:
        return built_in(str(name))
    if source == "bfcl":
        return Suite(bfcl.cases(category), name=str(name))
    path = Path(name).expanduser()
    if not path.suffix:
        raise LabError(f"Unknown suite {str(name)!r}. Choose {', '.join(NAMES)}, bfcl:CATEGORY or a file.")
    offered = as_tools(tools)
    return Suite(read_cases(path, list(map(schema_of, offered))), offered, path.name)

"""Run a user's Python file for the names that it defines."""

import inspect
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable

from toolcall_lab.errors import LabError
from toolcall_lab.files import read_text

MODULE_NAME = "tools_file"  # the file's `__name__` while it runs


def run_python(path: Path) -> dict[str, Any]:
    """Run the file and return its global names. What it prints goes to stderr, and what it raises is a LabError."""
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)  # as when Python runs the file itself
    try:
        with redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), run_name=MODULE_NAME)
    except (Exception, SystemExit) as error:
        raise LabError(_describe_failure(path, error)) from error
    finally:
        # The folder stays, for imports inside the file's functions. It goes last, so that it hides no package.
        sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)


def named_in_file(reference: str, example: str) -> Any:
    """Return what FILE:NAME names. An error shows the `example` of such a reference."""
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise LabError(f"Name it as FILE:NAME, as in {example}, and not as {reference!r}.")
    path = Path(file).expanduser()
    names = _names_in_file(path.resolve(), read_text(path))
    if name in names:
        return names[name]
    message = f"{file} defines no {name}."
    if candidates := [each for each, member in names.items() if _may_be_meant(member)]:
        message += f" It has {', '.join(candidates)}."
    raise LabError(message)


@cache
def _names_in_file(path: Path, source: str) -> dict[str, Any]:
    """Run a file once, as an import would. `source` is part of the cache's key, so an edited file runs again."""
    return run_python(path)


def _may_be_meant(member: Any) -> bool:
    is_own_function = inspect.isfunction(member) and member.__module__ == MODULE_NAME
    return is_own_function or isinstance(member, Runnable)


def _describe_failure(path: Path, error: BaseException) -> str:
    place = str(path)
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == str(path):
            place = f"{path}, line {frame.lineno}"
    message = f"{place}: {type(error).__name__}: {error}"
    if isinstance(error, ImportError) and error.name is None:  # a relative import
        message += ". Name a file outside the package, which imports it from there."
    return message

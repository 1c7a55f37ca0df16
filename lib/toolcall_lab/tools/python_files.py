"""Run a user's Python file for the names that it defines."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from toolcall_lab.errors import LabError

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


def _describe_failure(path: Path, error: BaseException) -> str:
    place = str(path)
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == str(path):
            place = f"{path}, line {frame.lineno}"
    message = f"{place}: {type(error).__name__}: {error}"
    if isinstance(error, ImportError) and error.name is None:  # a relative import
        message += ". Name a file outside the package, which imports it from there."
    return message

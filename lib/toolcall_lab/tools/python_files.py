"""Run a user's Python file for the names that it defines."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from toolcall_lab.errors import LabError

MODULE_NAME = "tools_file"


def run_python(path: Path) -> dict[str, Any]:
    sys.path.insert(0, folder := str(path.resolve().parent))  # as when Python runs the file itself
    try:
        with redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), run_name=MODULE_NAME)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        is_relative = isinstance(error, ImportError) and error.name is None
        remedy = ". Name a file outside the package, which imports it from there." * is_relative
        raise LabError(f"{place}: {type(error).__name__}: {error}{remedy}") from error
    finally:
        sys.path.remove(folder)
        sys.path += {folder} - set(sys.path)  # for imports inside its functions; last, so that it hides no package

"""Reads variables, such as API keys, from the project's .env file."""

import os
from contextlib import suppress
from pathlib import Path

from dotenv import dotenv_values, find_dotenv

from toolcall_lab.errors import LabError
from toolcall_lab.redaction import hide_variables

_PROJECT_MARKERS = (".git", "pyproject.toml")


def secret(name: str) -> str:
    """Returns a variable of the environment, or else of the project's .env file, or else an empty string."""
    return os.environ.get(name, "").strip() or env_file_values().get(name, "")


def env_file_values() -> dict[str, str]:
    """Returns the variables of the nearest .env file within the project."""
    for folder in _project_folders():
        path = folder / ".env"
        if path.exists() and not path.is_dir():  # a virtual environment may have that name
            try:
                values = dotenv_values(path, encoding="utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise LabError(f"Cannot read {path} as UTF-8 text: {error}.") from None
            return {name: value.strip() for name, value in values.items() if value}
    return {}


def _project_folders() -> list[Path]:
    """Returns the working directory and, if it lies within a project, the folders from there up to its root."""
    here = Path.cwd()
    home = Path(os.path.expanduser("~")).resolve()
    folders = []
    for folder in [here, *here.parents]:
        if home.is_relative_to(folder):  # a home folder is no project, even if it is kept in git
            break
        folders.append(folder)
        if any((folder / name).exists() for name in _PROJECT_MARKERS):
            return folders
    return [here]


def hide_env_file() -> None:
    """Treats the keys of the nearest .env as secrets, even outside the project: a user's code may have loaded it."""
    with suppress(OSError):
        hide_variables(dotenv_values(find_dotenv(usecwd=True), encoding="latin-1"))

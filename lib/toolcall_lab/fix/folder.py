"""Write a fix and its card into a user's folder, without touching a file that the user wrote or edited."""

import os
import warnings
from pathlib import Path

from toolcall_lab import output_files
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.fix.card import untested_guard_card
from toolcall_lab.fix.guard_files import guard_modelfile, guard_settings_file
from toolcall_lab.fix.prompt_files import prompt_files
from toolcall_lab.fix.result import Fix
from toolcall_lab.records import Setup

_WEIGHTS = "weights.gguf"
_PROMPT_FILES = ["Modelfile", "fixed.yaml", "fixed.gotmpl", "fixed.jinja"]
_GUARD_FILES = ["guard.json", "guard.Modelfile"]
_ALL_FILES = [*_PROMPT_FILES, *_GUARD_FILES, _WEIGHTS]


def check(folder: Path, backend: Backend, *, with_guard: bool) -> None:
    """Raise before any trial if a file of the user's is in the way of one that a winner could need."""
    if Ability.SET_TEMPLATE in backend.abilities:
        prompt_names = _PROMPT_FILES
        guard_names = _GUARD_FILES
    else:
        prompt_names = ["fixed.yaml", "fixed.jinja"]
        guard_names = ["guard.json"]
    names = ["card.md", *prompt_names]
    if with_guard:
        names += guard_names
    if backend.private_weights():
        names.append(_WEIGHTS)
    output_files.check(folder, names)


def write(fix: Fix, folder: Path, backend: Backend) -> None:
    """Write the card and, if a fix was found, the files of the winner and of the best prompt."""
    files: dict[str, str] = {}
    if fix.found and fix.prompt:
        files |= prompt_files(fix.prompt.setup, backend, _weights_name(backend))
    if fix.found and fix.after and fix.is_guarded:
        files |= guard_settings_file(fix.after)
        if not fix.prompt:
            files |= guard_modelfile(fix.after, backend, _weights_name(backend))
    fix.installable = list(files)
    _replace(folder, files | {"card.md": fix.card}, backend)


def write_card_alone(fix: Fix, folder: Path) -> None:
    """Write the card of an offline run, which has no server to ask how the winner is installed."""
    if any(os.path.lexists(folder / name) for name in _ALL_FILES):
        warnings.warn(f"{folder} is left as it is: an offline run cannot rebuild the files in it.", stacklevel=3)
    else:
        output_files.write_file(folder / "card.md", fix.card)


def write_guard(setup: Setup, folder: Path, backend: Backend) -> str:
    """Write an untested guard, and return its card."""
    files = guard_settings_file(setup) | guard_modelfile(setup, backend, _weights_name(backend))
    card = untested_guard_card(setup.model, files)
    _replace(folder, files | {"card.md": card}, backend)
    return card


def _weights_name(backend: Backend) -> str:
    """Name what a Modelfile is built from: the model, or a link to weights that only the kit's own server knows."""
    return f"./{_WEIGHTS}" if backend.private_weights() else backend.describe().name


def _replace(folder: Path, files: dict[str, str], backend: Backend) -> None:
    """Write these files, and remove the others of an earlier fix, which the new card does not describe."""
    contents: dict[str, output_files.Content] = dict(files)
    private_weights = backend.private_weights()
    if private_weights and files.keys() & {"Modelfile", "guard.Modelfile"}:
        contents[_WEIGHTS] = output_files.Link(private_weights)
    output_files.write(folder, contents, outdated=_ALL_FILES)

"""Writes into a user's folder without losing a file that the kit did not write, or that has been edited since.

A hidden manifest in the folder holds the hash of each file as the kit wrote it.
"""

import hashlib
import io
import itertools
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder

MANIFEST = ".toolcall-lab-files.json"
_HASHES = TypeAdapter(dict[str, str])


class Link(NamedTuple):
    """This stands for a symbolic link, to be written in place of a file."""

    target: str


Content = str | bytes | Link


def check(folder: Path, names: Iterable[str]) -> None:
    """Raises now, before any long work, if these files could not be written afterwards."""
    with _locked_manifest(folder) as written:
        if not os.access(folder, os.W_OK):
            raise LabError(f"Cannot write to {folder}: Permission denied.")
        _refuse_users_files(folder, names, written)


def check_file(path: Path) -> None:
    """Raises now, before any long work, if this file could not be written afterwards."""
    check(path.parent, [path.name])


def is_users(path: Path) -> bool:
    """Says whether something is at `path` that the kit did not write, or that has been edited since."""
    with _locked_manifest(path.parent) as written:
        return _is_users(path, written)


def write(folder: Path, contents: Mapping[str, Content], *, outdated: Iterable[str] = ()) -> None:
    """Writes all of these files, or none if a file of the user's is in the way.

    Each `outdated` file is removed, unless it is the user's.
    """
    hashes = {name: _hash_of_content(content) for name, content in contents.items()}
    with _locked_manifest(folder) as written:
        changed = [name for name in contents if _hash_on_disk(folder / name) != hashes[name]]
        _refuse_users_files(folder, changed, written)
        removed = [name for name in outdated if name not in contents and not _is_users(folder / name, written)]

        remembered = {name: value for name, value in written.items() if name not in removed} | hashes
        new_files = {name: contents[name] for name in changed}
        if remembered != written:
            new_files[MANIFEST] = json.dumps(remembered, indent=1, sort_keys=True) + "\n"
        _put_in_place(folder, new_files)
        for name in removed:
            (folder / name).unlink(missing_ok=True)


def write_file(path: Path, content: Content) -> None:
    """Writes one file, unless a file of the user's is in the way."""
    write(path.parent, {path.name: content})


def numbered(path: Path) -> Iterator[Path]:
    """Yields `path`, and then the names to try if it is taken: notes-2.md, notes-3.md and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


@contextmanager
def _locked_manifest(folder: Path) -> Iterator[dict[str, str]]:
    """Creates the folder, keeps other processes of the kit out of it, and yields its manifest."""
    with ExitStack() as stack:
        # The lock is in the cache because Google Drive has none. Without one, a hash may be lost, but no file.
        with suppress(OSError, NotImplementedError):
            lock_name = _hash_of_content(os.fsencode(os.path.realpath(folder)))
            stack.enter_context(FileLock(cache_folder() / "locks" / lock_name))
        try:
            folder.mkdir(parents=True, exist_ok=True)
            yield _read_manifest(folder / MANIFEST)
        except OSError as error:
            raise LabError(f"Cannot write to the folder {folder}: {error.strerror}.") from None


def _read_manifest(path: Path) -> dict[str, str]:
    """Returns the hash of each file that the kit wrote in a folder, by the file's name."""
    if not os.path.lexists(path):
        return {}
    if path.is_file() and not path.is_symlink():
        with suppress(ValidationError):
            return _HASHES.validate_json(path.read_bytes())
    raise LabError(f"{path} should list the files that toolcall-lab wrote, but is damaged. Restore or delete it.")


def _is_users(path: Path, written: Mapping[str, str]) -> bool:
    if not os.path.lexists(path):
        return False
    return path.name not in written or _hash_on_disk(path) != written[path.name]


def _refuse_users_files(folder: Path, names: Iterable[str], written: Mapping[str, str]) -> None:
    """Raises if any of these files is the user's, and names each one that is."""
    problems = []
    for name in names:
        if not _is_users(folder / name, written):
            continue
        if name in written:
            problems.append(f"{folder / name} has been edited since toolcall-lab wrote it.")
        else:
            problems.append(f"{folder / name} exists, and toolcall-lab has no record of writing it.")
    if problems:
        remedy = "Nothing was overwritten. Move or delete what is in the way, or write to another place."
        raise LabError("\n".join([*problems, remedy]))


def _put_in_place(folder: Path, contents: Mapping[str, Content]) -> None:
    """Writes aside and then renames, so that a full disk spoils no file and nothing is written through a link."""
    if not contents:
        return
    with tempfile.TemporaryDirectory(prefix=".toolcall-lab-", dir=folder) as scratch:
        for name, content in contents.items():
            new = Path(scratch, name)
            if isinstance(content, Link):
                new.symlink_to(content.target)
                continue
            new.write_bytes(_as_bytes(content))
            with suppress(OSError):  # there may be no old file, and some file systems have no modes
                shutil.copymode(folder / name, new)
        for name in contents:
            Path(scratch, name).replace(folder / name)


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _hash_on_disk(path: Path) -> str | None:
    """Returns the hash of a file or a link. Anything else, such as a folder, has no hash."""
    if path.is_symlink():
        return _hash_of_content(Link(os.readlink(path)))
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return _hash_of_lines(file)


def _hash_of_content(content: Content) -> str:
    if isinstance(content, Link):
        return "link " + _hash_of_content(os.fsencode(content.target))
    return _hash_of_lines(io.BytesIO(_as_bytes(content)))


def _hash_of_lines(lines: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for line in lines:
        total.update(line.replace(b"\r\n", b"\n"))  # a git checkout may change line endings, which is no edit
    return total.hexdigest()

"""Trials on disk: append-only JSON Lines, one file for each writer, so that stores merge by copying."""

import gzip
import json
import os
import sys
import uuid
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout
from pydantic import ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder
from toolcall_lab.records import Case, Record, Setup, Stack, Trial, digest
from toolcall_lab.trials.migrations import FORMAT, upgraded
from toolcall_lab.trials.scrubbing import fit_to_keep

DEFAULT_STORE = "data/runs"
_REPEATED: dict[str, type[Record]] = {"setup": Setup, "stack": Stack, "case": Case}
Folders = str | Path | Sequence[str | Path]


class Store:
    """Reads every folder given, and writes to the first."""

    default: ClassVar["Store | None"] = None  # a notebook's, for calls that name no store

    def __init__(self, folders: Folders = DEFAULT_STORE) -> None:
        given = [folders] if isinstance(folders, str | Path) else folders
        self.folders = [_located(folder) for folder in given]
        if not_folders := [folder for folder in self.folders if folder.is_file()]:
            raise LabError(f"A store is a folder, and {not_folders[0]} is a file.")
        self._file = self.folders[0] / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}.jsonl"
        self._read_to: dict[Path, tuple[int, int]] = {}  # bytes and lines
        self._sizes: dict[Path, int] = {}
        self._trials: dict[str, list[Trial]] = {}  # by key, the oldest first
        self._shared: dict[str, Any] = {}
        self._written: set[str] = set()
        self.is_follower = False  # another writer, whom claims do not reach, runs the same trials in the same order
        self.refresh()

    @classmethod
    def at(cls, given: "Folders | Store") -> "Store":
        if given is DEFAULT_STORE and cls.default:
            return cls.default
        return given if isinstance(given, Store) else cls(given)

    def __iter__(self) -> Iterator[Trial]:
        """Each record once, reruns included."""
        return chain.from_iterable(self._trials.values())

    def finished(self, key: str) -> Trial | None:
        """The newest."""
        return next((trial for trial in reversed(self._trials.get(key, ())) if not trial.error), None)

    @contextmanager
    def claim(self, key: str, seconds: float) -> Iterator[bool]:
        """False while another process on this machine is at this trial. A claim ends with its process."""
        try:
            # Not in the store, since Google Drive has no locks.
            path = cache_folder() / "claims" / digest([str(self.folders[0].resolve()), key])
            held = FileLock(path).acquire(seconds)
        except (OSError, NotImplementedError) as error:
            held, is_free = None, not isinstance(error, Timeout)  # with no lock, work may be repeated but not lost
        if held is None:
            yield is_free
            return
        with held:
            yield True
            with suppress(OSError):
                path.unlink()

    def append(self, trial: Trial) -> Trial:
        """Returns the trial as it is stored."""
        trial = fit_to_keep(trial)
        line = json.dumps({"format": FORMAT, **trial.model_dump(mode="json")}, separators=(",", ":"))
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                file.write(line.encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise LabError(f"Cannot write to the store {self._file.parent}: {error.strerror}.") from None
        self._keep(trial)
        self._written.add(trial.key)
        return trial

    def refresh(self, *, whole: bool = True) -> None:
        """Take in what other writers have added: anywhere, or only where this one writes."""
        everywhere = (sorted([*each.rglob("*.jsonl"), *each.rglob("*.jsonl.gz")]) for each in self.folders)
        for path in chain.from_iterable(everywhere) if whole else self.folders[0].glob("*.jsonl"):
            try:
                if path != self._file and self._sizes.get(path) != (size := path.stat().st_size):
                    self._read(path)
                    self._sizes[path] = size
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise LabError(f"{path} is damaged or only partly copied: {error}") from None
            except OSError as error:
                warnings.warn(f"Skipped {path}: {error.strerror}.", stacklevel=2)
        self._shared.clear()

    def _read(self, path: Path) -> None:
        offset, number = self._read_to.get(path, (0, 0))
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            file.seek(offset)
            for line in file:
                try:
                    if line.strip():
                        self._keep(trial := self._trial(json.loads(line), path, number + 1))
                        # Of two writers, exactly one takes itself for the follower.
                        self.is_follower |= bool(self._written) and trial.key in self._written and path < self._file
                except LabError:
                    raise
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                    if isinstance(error, json.JSONDecodeError | UnicodeError) and not line.endswith(b"\n"):
                        break  # its writer is still at it, or was killed
                    warnings.warn(f"Skipped line {number + 1} of {path}: it is damaged ({_flaw(error)}).", stacklevel=2)
                offset, number = offset + len(line), number + 1
        self._read_to[path] = offset, number

    def _keep(self, trial: Trial) -> None:
        """Copies share their time, and count once. An outage stands only until its trial is tried again."""
        known = self._trials.setdefault(trial.key, [])
        by_time = {(each.started, not each.error): each for each in (trial, *known)}
        *older, newest = (by_time[time] for time in sorted(by_time))
        known[:] = [*(each for each in older if not each.error), newest]

    def _trial(self, fields: Any, path: Path, number: int) -> Trial:
        if number == 1 and not (isinstance(fields, dict) and fields.keys() & {"format", "stack"}):
            raise LabError(f"Line 1 of {path} is not a trial. Keep other JSON Lines files outside the store.")
        fields = upgraded(fields, path)
        # Most of a line repeats in others. Holding each part once lets a large store fit in memory.
        for name, record in _REPEATED.items():
            fields[name] = self._once(fields[name], record.model_validate)
        for step in fields.get("steps", ()):
            step["request"] = {sys.intern(name): self._part(part) for name, part in step["request"].items()}
            step |= {name: self._once(step[name]) for name in step.keys() & {"prompt", "raw", "content"}}
        trial = Trial.model_validate(fields)
        _ = datetime.fromisoformat(trial.started), trial.case.tool_names  # every reader relies on these
        for schema in (tool["function"].get("parameters") or {} for tool in trial.case.tools):
            if not isinstance(schema, dict) or not isinstance(schema.get("properties") or {}, dict):
                raise ValueError("a tool's parameters are no schema")
        if not (trial.steps or trial.error):
            raise ValueError("no steps")
        return trial

    def _part(self, part: Any) -> Any:
        if isinstance(part, dict):  # the options, which differ in their seed alone
            return {sys.intern(name): self._once(value) for name, value in part.items()}
        return self._once(part)

    def _once(self, value: Any, build: Callable[[Any], Any] = lambda value: value) -> Any:
        if (text := repr(value)) not in self._shared:
            self._shared[text] = build(value)
        return self._shared[text]


def _located(folder: str | Path) -> Path:
    """The folder's absolute path, since a tool may change directory.

    JupyterLab runs a notebook in `notebooks/`. There a relative path starts at the repository's root.
    """
    path = Path(folder).expanduser()
    here = Path.cwd()
    if here.name == "notebooks" and (here.parent / "data/reference").is_dir() and not path.exists():
        return here.parent / path
    return here / path


def _flaw(error: Exception) -> str:
    if isinstance(error, ValidationError):  # whose own text quotes the record
        return "; ".join(f"{'.'.join(map(str, each['loc'])) or error.title}: {each['msg']}" for each in error.errors())
    return f"it lacks {error}" if isinstance(error, KeyError) else str(error)

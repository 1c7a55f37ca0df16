"""Trials on disk: append-only JSON Lines, one file for each writer, so no locks and merging by copying."""

import gzip
import json
import os
import sys
import uuid
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Record, Setup, Stack, Trial

FORMAT = 1
DEFAULT_STORE = "data/runs"
_REPEATED: dict[str, type[Record]] = {"setup": Setup, "stack": Stack, "case": Case}
Folders = str | Path | Sequence[str | Path]


class Store:
    """Reads every folder given, and writes to the first."""

    def __init__(self, folders: Folders = DEFAULT_STORE) -> None:
        given = [folders] if isinstance(folders, str | Path) else folders
        self.folders = [Path(folder).expanduser() for folder in given]
        if not_folders := [folder for folder in self.folders if folder.is_file()]:
            raise LabError(f"A store is a folder, and {not_folders[0]} is a file.")
        self._file = self.folders[0] / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}.jsonl"
        self._read_to: dict[Path, tuple[int, int]] = {}  # bytes and lines
        self._sizes: dict[Path, int] = {}
        self._trials: dict[str, list[Trial]] = {}  # by key, the oldest first
        self._shared: dict[str, Any] = {}
        self.refresh()

    @classmethod
    def at(cls, given: "Folders | Store") -> "Store":
        return given if isinstance(given, Store) else cls(given)

    def __iter__(self) -> Iterator[Trial]:
        """Each record once, reruns included."""
        return chain.from_iterable(self._trials.values())

    def finished(self, key: str) -> Trial | None:
        """The newest."""
        return next((trial for trial in reversed(self._trials.get(key, ())) if not trial.error), None)

    def append(self, trial: Trial) -> None:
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

    def refresh(self) -> None:
        """Take in what other writers have added."""
        for folder in self.folders:
            for path in sorted([*folder.rglob("*.jsonl"), *folder.rglob("*.jsonl.gz")]):
                size = path.stat().st_size
                if path != self._file and self._sizes.get(path) != size:
                    try:
                        self._read(path)
                    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                        raise LabError(f"{path} is damaged or only partly copied: {error}") from None
                    self._sizes[path] = size
        self._shared.clear()

    def _read(self, path: Path) -> None:
        offset, number = self._read_to.get(path, (0, 0))
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            file.seek(offset)
            for line in file:
                try:
                    fields = json.loads(line) if line.strip() else None
                except ValueError:
                    if not line.endswith(b"\n"):
                        break  # its writer is still at it, or was killed
                    warnings.warn(f"Skipped line {number + 1} of {path}: it is damaged.", stacklevel=2)
                    fields = None
                offset, number = offset + len(line), number + 1
                if fields is not None:
                    self._keep(self._trial(fields, f"Line {number} of {path}"))
        self._read_to[path] = offset, number

    def _keep(self, trial: Trial) -> None:
        """Copies share their time, and count once. An outage stands only until its trial is tried again."""
        known = self._trials.setdefault(trial.key, [])
        by_time = {(each.started, not each.error): each for each in (trial, *known)}
        *older, newest = (by_time[time] for time in sorted(by_time))
        known[:] = [*(each for each in older if not each.error), newest]

    def _trial(self, fields: object, place: str) -> Trial:
        if not isinstance(fields, dict) or not isinstance(version := fields.pop("format", None), int):
            raise LabError(f"{place} is not a trial. Keep other JSON Lines files outside the store.")
        if version > FORMAT:
            raise LabError(f"{place} has format {version}; this release reads up to {FORMAT}. Upgrade toolcall-lab.")
        try:
            # Most of a line repeats in others. Holding each part once lets a large store fit in memory.
            for name, record in _REPEATED.items():
                fields[name] = self._once(fields[name], record.model_validate)
            for step in fields.get("steps", ()):
                step["request"] = {sys.intern(name): self._part(part) for name, part in step["request"].items()}
                step |= {name: self._once(step[name]) for name in step.keys() & {"prompt", "raw", "content"}}
            return Trial.model_validate(fields)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise LabError(f"{place} is not a valid trial: {error}") from None

    def _part(self, part: Any) -> Any:
        if isinstance(part, dict):  # the options, which differ in their seed alone
            return {sys.intern(name): self._once(value) for name, value in part.items()}
        return self._once(part)

    def _once(self, value: Any, build: Callable[[Any], Any] = lambda value: value) -> Any:
        if (text := repr(value)) not in self._shared:
            self._shared[text] = build(value)
        return self._shared[text]

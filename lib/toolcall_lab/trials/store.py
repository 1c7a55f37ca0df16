"""Trials on disk: append-only JSON Lines, one file for each writer, so that stores merge by copying."""

import gc
import gzip
import lzma
import os
import uuid
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, ClassVar, cast

from filelock import FileLock, Timeout

from toolcall_lab.errors import LabError
from toolcall_lab.files import cache_folder
from toolcall_lab.records import Trial, digest
from toolcall_lab.trials.lines import DamagedLine, LineReader, as_line
from toolcall_lab.trials.scrubbing import fit_to_keep

DEFAULT_STORE = "data/runs"
_FILE_PATTERNS = ("*.jsonl", "*.jsonl.gz", "*.jsonl.xz")
_READ_BUFFER_BYTES = 1 << 20  # a line is often longer than the default buffer
Folders = str | Path | Sequence[str | Path]


class Store:
    """The trials in some folders, by their keys. It reads every folder given, and writes to the first."""

    default: ClassVar["Store | None"] = None  # a notebook's, for calls that name no store

    def __init__(self, folders: Folders = DEFAULT_STORE) -> None:
        given = [folders] if isinstance(folders, str | Path) else folders
        self.folders = [_located(folder) for folder in given]
        for folder in self.folders:
            if folder.is_file():
                raise LabError(f"A store is a folder, and {folder} is a file.")
        now = datetime.now(UTC)
        writer_id = uuid.uuid4().hex[:8]
        self._own_file = self.folders[0] / f"{now:%Y%m%dT%H%M%S}-{writer_id}.jsonl"
        self._trials: dict[str, list[Trial]] = {}  # by key, the oldest first
        self._keys_written: set[str] = set()
        self._read_to: dict[Path, tuple[int, int]] = {}  # bytes and lines
        self._sizes: dict[Path, int] = {}
        # Whether a writer on another machine, whom claims do not reach, is making the same trials.
        self.is_follower = False
        self.refresh()

    @classmethod
    def at(cls, given: "Folders | Store") -> "Store":
        """The store that a `store=` argument means."""
        if isinstance(given, Store):
            return given
        if given is DEFAULT_STORE and cls.default:
            return cls.default
        return cls(given)

    def __iter__(self) -> Iterator[Trial]:
        """Each record once, reruns included."""
        for records in self._trials.values():
            yield from records

    def finished(self, key: str) -> Trial | None:
        """The newest trial with this key that did not end in an error."""
        for trial in reversed(self._trials.get(key, [])):
            if not trial.error:
                return trial
        return None

    @contextmanager
    def claim(self, key: str, seconds: float) -> Iterator[bool]:
        """Keep this machine's other processes from one trial. It yields False if one holds it for all these seconds."""
        try:
            # The lock is not in the store, since Google Drive has no locks. It ends with its process.
            path = cache_folder() / "claims" / digest([str(self.folders[0].resolve()), key])
            held = FileLock(path).acquire(seconds)
        except (OSError, NotImplementedError) as error:
            # Where no lock can be made, work may be repeated but is not lost.
            yield not isinstance(error, Timeout)
            return
        with held:
            yield True
            with suppress(OSError):
                path.unlink()

    def append(self, trial: Trial) -> Trial:
        """Write the trial to disk, and return it as it is stored: without secrets."""
        trial = fit_to_keep(trial)
        try:
            self._own_file.parent.mkdir(parents=True, exist_ok=True)
            with self._own_file.open("ab") as file:
                file.write(as_line(trial))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise LabError(f"Cannot write to the store {self._own_file.parent}: {error.strerror}.") from None
        self._keep(trial)
        self._keys_written.add(trial.key)
        return trial

    def refresh(self, *, whole: bool = True) -> None:
        """Take in what other writers have added: anywhere, or only in the folder where this one writes."""
        reader = LineReader()
        for path in self._all_files() if whole else self.folders[0].glob("*.jsonl"):
            try:
                size = path.stat().st_size
                if path != self._own_file and size != self._sizes.get(path):
                    with _collector_paused():
                        self._read_new_lines(path, reader)
                    self._sizes[path] = size
            except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
                raise LabError(f"{path} is damaged or only partly copied: {error}") from None
            except OSError as error:
                warnings.warn(f"Skipped {path}: {error.strerror}.", stacklevel=2)

    def _all_files(self) -> Iterator[Path]:
        for folder in self.folders:
            yield from sorted(path for pattern in _FILE_PATTERNS for path in folder.rglob(pattern))

    def _read_new_lines(self, path: Path, reader: LineReader) -> None:
        offset, lines_read = self._read_to.get(path, (0, 0))
        with open_trials(path) as file:
            file.seek(offset)
            for line in file:
                if not line.isspace():
                    try:
                        trial = reader.read(line, path, is_first=lines_read == 0)
                        if trial is None:
                            break
                        self._take_in(trial, path)
                    except DamagedLine as flaw:
                        warnings.warn(f"Skipped line {lines_read + 1} of {path}: it is damaged ({flaw}).", stacklevel=2)
                offset += len(line)
                lines_read += 1
        self._read_to[path] = offset, lines_read

    def _take_in(self, trial: Trial, path: Path) -> None:
        self._keep(trial)
        # The order of the files' names makes exactly one of two writers the follower.
        if self._keys_written and trial.key in self._keys_written and path < self._own_file:
            self.is_follower = True

    def _keep(self, trial: Trial) -> None:
        """Copies of a record share their time, and count once. An outage stands only until its trial is tried again."""
        key = trial.key
        known = self._trials.get(key)
        if not known:
            self._trials[key] = [trial]
            return
        distinct = {(each.started, not each.error): each for each in (trial, *known)}
        *older, newest = (distinct[time] for time in sorted(distinct))
        self._trials[key] = [*(each for each in older if not each.error), newest]


def open_trials(path: Path) -> IO[bytes]:
    """Open one file of a store for reading. Trials repeat their tools and prompts, so xz packs them far the best."""
    if path.suffix == ".xz":
        return lzma.open(path)
    if path.suffix == ".gz":
        return cast(IO[bytes], gzip.open(path))
    return path.open("rb", _READ_BUFFER_BYTES)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Keep Python from searching for cyclic garbage, again and again, among the trials. They hold none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _located(folder: str | Path) -> Path:
    """The folder's absolute path, since a tool may change directory.

    JupyterLab runs a notebook in `notebooks/`. There a relative path starts at the repository's root.
    """
    path = Path(folder).expanduser()
    here = Path.cwd()
    if here.name == "notebooks" and (here.parent / "data/reference").is_dir() and not path.exists():
        return here.parent / path
    return here / path

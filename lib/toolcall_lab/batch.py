"""Run a batch: notebooks, each with a grid of parameters, listed in a YAML file. Papermill executes them."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from tqdm.auto import tqdm

from toolcall_lab import output_files
from toolcall_lab.backends.addresses import as_url
from toolcall_lab.errors import INCOMPLETE, LabError
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.records import Json, Record, digest
from toolcall_lab.redaction import hide, without_known

MAX_JOBS = 1000
_STATUS = "status.json"
_TYPES: dict[str, Any] = {"str": str, "int": int, "bool": bool, "list[str]": list[str]}


class _SecretFreeFiles:
    """Papermill saves through this. It writes the parameters into the notebook, and a host may hold a key."""

    scheme = "secret-free:"

    def pretty_path(self, path: str) -> str:
        return path.removeprefix(self.scheme)

    def write(self, notebook: str, path: str) -> None:
        output_files.write_file(Path(self.pretty_path(path)), without_known(notebook))


def _papermill() -> Any:
    """Import papermill, which is an optional dependency."""
    try:
        import papermill.iorw
    except ModuleNotFoundError as error:
        raise LabError(f'A batch needs papermill ({error}). Run: pip install "toolcall-lab[notebooks]"') from None
    papermill.iorw.papermill_io.register(_SecretFreeFiles.scheme, _SecretFreeFiles())
    return papermill


class Entry(Record):
    """An entry of the YAML file gives one job for each combination of the values in its `grid`."""

    notebook: str
    parameters: Json = {}
    grid: dict[str, list[Any]] = {}


class Grid(Record):
    """This is the whole of the YAML file."""

    jobs: list[Entry]


@dataclass
class Job:
    """A job is one notebook with one value for each parameter."""

    notebook: Path
    parameters: Json
    takes_output: bool  # the notebook has the parameter `output`, the folder for its figures

    @property
    def name(self) -> str:
        """The name changes with the notebook's code, so that an edited notebook runs again."""
        sources = [cell["source"] for cell in json.loads(self.notebook.read_bytes())["cells"]]
        return f"{self.notebook.stem}-{digest([sources, self.parameters])[:8]}"


def read_jobs(path: Path) -> list[Job]:
    """Return all the jobs of a YAML file, checked. Papermill itself only warns about an unknown parameter."""
    try:
        entries = Grid.model_validate(parse_yaml(read_text(path), path)).jobs
    except ValidationError as error:
        raise LabError(f"{path} is not a batch grid (see docs/notebooks.md): {error}") from None
    sizes = [math.prod(len(values) for values in entry.grid.values()) for entry in entries]
    if sum(sizes) > MAX_JOBS:
        raise LabError(f"{path} has more than the limit of {MAX_JOBS} jobs.")
    return [job for entry in entries for job in _jobs_of(entry, path)]


def _jobs_of(entry: Entry, path: Path) -> Iterator[Job]:
    notebook = path.parent / entry.notebook
    if not notebook.is_file():
        notebook = Path(entry.notebook)
    if not notebook.is_file():
        raise LabError(f"{path} names the notebook {entry.notebook}, which does not exist.")
    empty = [name for name, values in entry.grid.items() if not values]
    if empty:
        raise LabError(f"{path} lists no values for {', '.join(empty)}.")
    papermill = _papermill()
    try:
        declared = papermill.inspect_notebook(str(notebook))
    except ValueError as error:
        raise LabError(f"{notebook} is not a notebook that papermill can run: {error}") from None
    for values in itertools.product(*entry.grid.values()):
        parameters = entry.parameters | dict(zip(entry.grid, values, strict=True))
        _check_parameters(parameters, declared, notebook)
        yield Job(notebook, parameters, takes_output="output" in declared)


def _check_parameters(parameters: Json, declared: Json, notebook: Path) -> None:
    """Raise unless the notebook declares each parameter, with the type of the value given."""
    for name, value in parameters.items():
        if name not in declared:
            close = get_close_matches(name, declared, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else f"It takes: {', '.join(declared) or 'none'}."
            raise LabError(f"{notebook.name} has no parameter {name!r}. {remedy}")
        kind = declared[name]["inferred_type_name"]
        try:
            TypeAdapter(_TYPES.get(kind, Any)).validate_python(value, strict=True)
        except ValidationError:
            raise LabError(
                f"Parameter {name} of {notebook.name} must be {kind}, not {value!r:.200}. "
                "In YAML, text such as no or 3.10 needs quotes."
            ) from None


def _hide_host_secrets(parameters: Json) -> Json:
    """Return the parameters without any key in the `host`. From here on, that key is hidden wherever it appears."""
    host = parameters.get("host")
    if not isinstance(host, str):
        return parameters
    try:
        as_url(host)  # this notes the secrets in the address
    except LabError:  # the notebook decides whether that is an error
        hide(host)
    return parameters | {"host": without_known(host)}


def run_batch(grid: str | Path, folder: str | Path | None = None, *, again: bool = False) -> list[Json]:
    """Run each job that is not yet done, keeping the executed notebooks and status.json in `folder`."""
    jobs = read_jobs(Path(grid))
    folder = Path(folder or Path("data/runs/batches") / Path(grid).stem)
    needed = [_STATUS]
    for job in jobs:
        if again or not _is_done(job, folder):
            needed += [path.name for path in _files_of(job, folder)]
    output_files.check(folder, needed)

    report = []
    progress = tqdm(jobs, unit="job")
    for job in progress:
        row = {"job": job.name, "parameters": _hide_host_secrets(job.parameters)}
        if again or not _is_done(job, folder):
            progress.set_description(job.name)
            status, problem = _run_job(job, folder)
        else:
            status, problem = "already done", ""
        report.append(row | {"status": status, "problem": without_known(problem)})
        output_files.write_file(folder / _STATUS, json.dumps(report, indent=2, default=str))
    return report


def _files_of(job: Job, folder: Path) -> tuple[Path, Path]:
    """Return the paths of a job's executed notebook, and of the empty file that marks it as done."""
    name = job.name
    return folder / f"{name}.ipynb", folder / f"{name}.done"


def _is_done(job: Job, folder: Path) -> bool:
    return all(path.exists() for path in _files_of(job, folder))


def _run_job(job: Job, folder: Path) -> tuple[str, str]:
    """Execute a job, and mark it as done only if it ran to its end. Return its status and any problem."""
    executed, done = _files_of(job, folder)
    output_files.write(folder, {}, outdated=[done.name])
    status, problem = _execute(job, executed)
    if status == "done":
        output_files.write_file(done, "")
    return status, problem


def _execute(job: Job, executed: Path) -> tuple[str, str]:
    papermill = _papermill()
    parameters = job.parameters
    if job.takes_output:  # jobs would otherwise overwrite each other's figures
        parameters = {"output": str(executed.with_suffix("").resolve())} | parameters
    target = f"{_SecretFreeFiles.scheme}{executed}"
    try:
        notebook = papermill.execute_notebook(
            job.notebook, target, parameters, kernel_name="python3", progress_bar=False
        )
    except papermill.PapermillExecutionError as error:
        return "failed", f"{error.ename}: {error.evalue}"
    except RuntimeError as error:  # the kernel died
        return "failed", str(error)
    code = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    if any(cell.execution_count is None for cell in code):  # papermill takes sys.exit(0) for success
        return "failed", "It stopped before its last cell."
    if any(INCOMPLETE in output.get("metadata", {}) for cell in code for output in cell.outputs):
        return "incomplete", "Some trials did not run; the notebook says why."
    return "done", ""

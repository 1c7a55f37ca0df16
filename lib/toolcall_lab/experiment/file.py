"""Read an experiment from a YAML file. data/experiments has two to follow."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError, field_validator

from toolcall_lab.errors import LabError
from toolcall_lab.experiment.comparison import Comparison
from toolcall_lab.experiment.selection import Selection
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.records import Json, Record, Setup

_MAY_BE_FILES = ("suite", "tools", "template", "wording", "guard")


class _ExperimentFile(Record):
    setups: dict[str, Json]  # each one's factors, by its label
    cases: dict[str, list[Selection]]
    comparisons: list[Comparison] = []
    changes: dict[str, Json] = {}
    options: Json = {}  # sampling options for every setup
    repeats: int = 1
    about: str = ""

    @field_validator("cases", mode="before")
    @classmethod
    def _named_lists(cls, cases: Any) -> Any:
        """Cases may be one selection or a list of them, and a selection may be just a suite's name."""
        if not isinstance(cases, dict) or "suite" in cases:
            cases = {"all": cases}
        lists = {name: each if isinstance(each, list) else [each] for name, each in cases.items()}
        return {name: [_as_selection(entry) for entry in entries] for name, entries in lists.items()}


def read_experiment(path: Path) -> Json:
    """The arguments of an Experiment. A file that it names is looked for beside it first."""
    try:
        stated = _ExperimentFile.model_validate(parse_yaml(read_text(path), path))
    except ValidationError as error:
        problem = error.errors()[0]
        raise LabError(f"{path}, {'.'.join(map(str, problem['loc'])) or 'the whole file'}: {problem['msg']}.") from None

    setups = []
    for label, factors in stated.setups.items():
        if "model" not in factors:
            raise LabError(f"{path}: the setup {label} names no model.")
        options = stated.options | factors.get("options", {})
        setups.append(Setup(**_with_paths(factors, path.parent) | {"options": options, "label": label}))
    cases = {}
    for name, selections in stated.cases.items():
        cases[name] = [Selection(**_with_paths(selection.as_json(), path.parent)) for selection in selections]
    return {
        "setups": setups,
        "cases": cases,
        "comparisons": stated.comparisons,
        "changes": {name: _with_paths(change, path.parent) for name, change in stated.changes.items()},
        "repeats": stated.repeats,
        "name": path.stem,
        "about": stated.about,
    }


def _as_selection(entry: Any) -> Any:
    return {"suite": entry} if isinstance(entry, str) else entry


def _with_paths(fields: Json, folder: Path) -> Json:
    located = dict(fields)
    for name in _MAY_BE_FILES:
        value = fields.get(name)
        if isinstance(value, str) and (folder / value).is_file():
            located[name] = str(folder / value)
    return located

"""Read an experiment from a YAML file. See data/experiments for two examples."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError, field_validator

from toolcall_lab.errors import LabError
from toolcall_lab.experiment.comparison import Comparison
from toolcall_lab.experiment.selection import Selection
from toolcall_lab.files import read_text
from toolcall_lab.files.yaml_reader import parse_yaml
from toolcall_lab.records import Json, Record, Setup

_FIELDS_THAT_MAY_BE_PATHS = ("suite", "tools", "template", "wording", "guard")
_IN_YAML_TERMS = {"extra_forbidden": "no such key", "tuple_type": "this takes a list, in [brackets]"}


class _ExperimentFile(Record):
    setups: dict[str, Json]  # a label, and that setup's model, template, options and so on
    cases: dict[str, list[Selection]]
    comparisons: list[Comparison] = []
    changes: dict[str, Json] = {}  # named overrides of a setup, such as {"hot": {"options": {"temperature": 1}}}
    options: Json = {}  # sampling options for every setup
    repeats: int = 1
    about: str = ""

    @field_validator("cases", mode="before")
    @classmethod
    def _in_full_form(cls, cases: Any) -> Any:
        """Bring each short form to the full one, `{NAME: [{suite: ...}, ...]}`.

        `everyday`, `{suite: everyday}` and `[everyday, classic]` all become a list under the name "all".
        """
        if not isinstance(cases, dict) or "suite" in cases:
            cases = {"all": cases}
        lists = {name: each if isinstance(each, list) else [each] for name, each in cases.items()}
        return {name: [_as_selection(entry) for entry in entries] for name, entries in lists.items()}


def read_experiment(path: Path) -> Json:
    """Return the arguments of an Experiment. A path is tried from the YAML file's folder, and else left as it is."""
    try:
        parsed = _ExperimentFile.model_validate(parse_yaml(read_text(path), path))
    except ValidationError as error:
        raise LabError(f"{path}, {_first_problem(error)}.") from None

    setups = []
    edits = {}
    for label, factors in parsed.setups.items():
        if "model" not in factors:
            raise LabError(f"{path}: the setup {label} names no model. It has: {', '.join(factors) or 'nothing'}.")
        if "edit" in factors:
            edits[label] = factors.pop("edit")
        options = parsed.options | factors.get("options", {})
        arguments = _with_paths(factors, path.parent) | {"options": options, "label": label}
        setups.append(Setup(**arguments))
    cases = {}
    for name, selections in parsed.cases.items():
        cases[name] = [Selection(**_with_paths(selection.as_json(), path.parent)) for selection in selections]
    return {
        "setups": setups,
        "cases": cases,
        "comparisons": parsed.comparisons,
        "changes": {name: _with_paths(change, path.parent) for name, change in parsed.changes.items()},
        "edits": edits,
        "repeats": parsed.repeats,
        "name": path.stem,
        "about": parsed.about,
    }


def _first_problem(error: ValidationError) -> str:
    """Say where and what it is. An unknown key comes first, since a misspelt one also leaves the right one missing."""
    problems = error.errors()
    unknown_keys = [problem for problem in problems if problem["type"] == "extra_forbidden"]
    problem = (unknown_keys or problems)[0]
    place = ".".join(map(str, problem["loc"])) or "the whole file"
    return f"{place}: {_IN_YAML_TERMS.get(problem['type'], problem['msg'])}"


def _as_selection(entry: Any) -> Any:
    return {"suite": entry} if isinstance(entry, str) else entry


def _with_paths(fields: Json, folder: Path) -> Json:
    located = dict(fields)
    for name in _FIELDS_THAT_MAY_BE_PATHS:
        value = fields.get(name)
        if isinstance(value, str) and (folder / value).is_file():
            located[name] = str(folder / value)
    return located

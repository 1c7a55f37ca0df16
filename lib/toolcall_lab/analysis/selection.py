"""Check a table of trials, and choose the rows that count."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from toolcall_lab.errors import LabError
from toolcall_lab.records import Trial


def require(table: pd.DataFrame, column: str, source: str) -> None:
    """Raise if the table lacks a column that it would have if `lab.<source>` had made it."""
    if column not in table:
        raise LabError(f"This takes the table that lab.{source} returns; the one given has no {column!r} column.")


def require_setup(label: Any, labels: Iterable[Any]) -> None:
    """Raise if no setup has this label."""
    known = list(dict.fromkeys(labels))
    if label not in known:
        raise LabError(f"No setup is labelled {label!r}. The labels are {', '.join(map(repr, known))}.")


def has_several_models(trials: pd.DataFrame) -> bool:
    """Say whether the trials are those of a choice between models."""
    return "model" in trials and trials["model"].nunique() > 1


def families(trials: pd.DataFrame) -> pd.Series:
    """Return each trial's family: the name that paraphrases of one request share. A case with none is its own."""
    cases = trials["case"].astype(str)
    if "family" not in trials:
        return cases
    named = trials["family"].fillna("")
    return named.mask(named == "", cases)


def without_controls(trials: pd.DataFrame) -> pd.DataFrame:
    """Leave out the controls: cases that are put to the bare model, and count in no rate."""
    if "control" not in trials:  # the table was made by hand
        return trials
    return trials[~trials["control"]]


def finished(trials: pd.DataFrame) -> pd.DataFrame:
    """Keep the trials that met no error."""
    return trials[trials["error"].isna()]


def scorable(trials: pd.DataFrame) -> pd.DataFrame:
    """Keep the trials that passed or failed: no errors, no controls, and none that could not be judged."""
    return without_controls(finished(trials)).dropna(subset="passed")


def trial_in(row: pd.Series) -> Trial:
    """Return the record that one row of the table holds."""
    if not isinstance(row.get("trial"), Trial):
        raise LabError(f"This row holds no trial: {row.get('error')}")
    return row["trial"]

"""Split trials into the groups that get a row of their own in a table, and name those rows.

A table always keeps apart each set of cases, such as "everyday:dev", and each setup, which is one model with one
choice of prompt, tools and options. On request it also keeps apart the values of a column or of a tag, which is a
user's own label on a case. The tag `language` is the column `tag_language` of the trials.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, TypeVar, cast

import pandas as pd

from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, Json, Kind

TableMaker = TypeVar("TableMaker", bound=Callable[..., pd.DataFrame])
TAG = "tag_"
NO_VALUE = "(none)"  # stands for the value of a tag that a case lacks
_PER = "per_"
_JOINER = " + "


def case_set_name(cases: Iterable[Case], kind: Kind) -> str:
    """Return a name such as "agents:dev", or "everyday:dev + everyday:test" for cases that were run as one suite."""
    name = _JOINER.join(sorted({_suite_and_split(case) for case in cases}))
    return f"{name}, openings" if kind == "opening" else name


def _suite_and_split(case: Case) -> str:
    # BFCL's categories are kinds of case: its score needs those with a call and those without.
    suite = "bfcl" if case.suite.startswith("bfcl:") else case.suite
    return f"{suite}:{case.split}" if case.split else suite


def case_sets(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the trials of each set of cases, by its name. A table with no column `case_set` is one set."""
    if "case_set" not in trials or trials.empty:
        return {"": trials}
    return dict(list(trials.groupby(trials["case_set"].fillna(""), sort=False)))


def join_case_sets(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Make one table from that of each set. A column names the sets, unless all rows are of one suite and split."""
    first_name, first_table = next(iter(tables.items()))
    if len(tables) == 1 and _JOINER not in first_name:
        return first_table
    whole = pd.concat([table.assign(case_set=name) for name, table in tables.items()], ignore_index=True)
    whole.insert(1, "case_set", whole.pop("case_set"))
    return type(first_table)(whole)


def for_each_case_set(make_table: TableMaker) -> TableMaker:
    """Make a function of trials work on each set of cases apart."""

    @wraps(make_table)
    def make_tables(trials: pd.DataFrame, *arguments: Any, **keywords: Any) -> pd.DataFrame:
        tables = {name: make_table(rows, *arguments, **keywords) for name, rows in case_sets(trials).items()}
        return join_case_sets(tables)

    return cast(TableMaker, make_tables)


def find_column(trials: pd.DataFrame, name: str) -> str:
    """Return the column of that name, or else that of the tag of that name."""
    for column in (name, f"{TAG}{name}"):
        if column in trials:
            return column
    tags = ", ".join(column.removeprefix(TAG) for column in _columns_starting(trials, TAG))
    raise LabError(f"The trials have no column or tag {name!r}. Their tags are: {tags or 'none'}.")


def values_of(trials: pd.DataFrame, name: str) -> pd.Series:
    """Return each trial's value of a column or tag as text, with "(none)" for a missing one.

    As text, the 3 of a case made in Python is the same value as the "3" of a case read from a file.
    The series is named as tables head it: `tag_language` for a tag, and `per_kind` for the column `kind`.
    """
    column = find_column(trials, name)
    values = trials[column].convert_dtypes()  # whole numbers are floats in a column that has gaps
    values = values.astype("string").fillna(NO_VALUE).replace("", NO_VALUE)
    return values.rename(column if column.startswith(TAG) else _PER + column)


def by_value(trials: pd.DataFrame, per: str | None) -> Iterator[tuple[Json, pd.DataFrame]]:
    """Yield the label and the trials of each value of `per`, as in {"tag_language": "en"}. With no `per`, yield all."""
    if per is None:
        yield {}, trials
        return
    values = values_of(trials, per)
    for value in in_order(values):
        yield {values.name: value}, trials[values == value]


def in_order(values: pd.Series) -> list[str]:
    """List the distinct values: numbers by size, and then the others in the order of their first appearance."""
    distinct = values.drop_duplicates()
    return list(distinct.sort_values(key=lambda texts: pd.to_numeric(texts, errors="coerce"), kind="stable"))


def by_setup(trials: pd.DataFrame, per: str | None = None) -> Iterator[tuple[Json, pd.DataFrame]]:
    """Yield the labels and the trials of each setup, or with `per`, of each setup within each value."""
    for label, of_value in by_value(trials.reset_index(drop=True), per):
        for setup, of_setup in of_value.groupby("setup", sort=False):
            yield {"setup": setup, **label}, of_setup


def value_columns(table: pd.DataFrame) -> list[str]:
    """List the columns that say which value of a tag or column each row is about."""
    return _columns_starting(table, TAG, _PER)


def _columns_starting(table: pd.DataFrame, *prefixes: str) -> list[str]:
    return [column for column in table if str(column).startswith(prefixes)]


def row_names(table: pd.DataFrame, first: str = "setup") -> list[str]:
    """Name each row as a figure shows it, as in "guard, on agents:dev, language=en".

    The name opens with the column `first`. It has the set of cases only where the table has several.
    """
    has_several_sets = "case_set" in table and table["case_set"].nunique() > 1
    names = []
    for row in table.to_dict("records"):
        parts = [str(row[first])]
        if has_several_sets:
            parts.append(f"on {row['case_set']}")
        for column in value_columns(table):
            if pd.notna(row[column]):
                parts.append(f"{column.partition('_')[2]}={row[column]}")
        names.append(join_names(*parts))
    return names


def join_names(*parts: str) -> str:
    """Join the parts of a name with commas, leaving out the empty ones."""
    return ", ".join(part for part in parts if part)

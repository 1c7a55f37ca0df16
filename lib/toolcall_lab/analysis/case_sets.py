"""Keep suites and splits apart in tables. The column `case_set` says which rows may be pooled."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

import pandas as pd

from toolcall_lab.records import Case, Kind

TableMaker = TypeVar("TableMaker", bound=Callable[..., pd.DataFrame])
_JOINER = " + "


def name_of(cases: Iterable[Case], kind: Kind) -> str:
    """A name such as "agents:dev", or "everyday:dev + everyday:test" for cases that were run as one suite."""
    name = _JOINER.join(sorted({_suite_and_split(case) for case in cases}))
    return f"{name}, openings" if kind == "opening" else name


def _suite_and_split(case: Case) -> str:
    # BFCL's categories are kinds of case: its score needs those with a call and those without.
    suite = "bfcl" if case.suite.startswith("bfcl:") else case.suite
    return f"{suite}:{case.split}" if case.split else suite


def split(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each set of cases. A table that was made by hand is one set."""
    if "case_set" not in trials or trials.empty:
        return {"": trials}
    return {str(name): rows for name, rows in trials.groupby(trials["case_set"].fillna(""), sort=False)}


def joined(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from that of each set. A column names the sets, unless all rows are of one suite and split."""
    first_name, first_table = next(iter(tables.items()))
    if len(tables) == 1 and _JOINER not in first_name:
        return first_table
    whole = pd.concat([table.assign(case_set=name) for name, table in tables.items()], ignore_index=True)
    whole.insert(1, "case_set", whole.pop("case_set"))
    return type(first_table)(whole)


def for_each_set(make_table: TableMaker) -> TableMaker:
    """Make a function of trials work on each set of cases apart."""

    @wraps(make_table)
    def make_tables(trials: pd.DataFrame, *arguments: Any, **keywords: Any) -> pd.DataFrame:
        return joined({name: make_table(rows, *arguments, **keywords) for name, rows in split(trials).items()})

    return cast(TableMaker, make_tables)


def row_names(table: pd.DataFrame) -> list[str]:
    """What a figure calls each row of a table: its setup, and its set of cases where there are several."""
    if "case_set" not in table or table["case_set"].nunique() < 2:
        return [str(setup) for setup in table["setup"]]
    return [f"{setup}, on {cases}" for setup, cases in zip(table["setup"], table["case_set"], strict=True)]

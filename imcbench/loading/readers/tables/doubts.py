"""Warnings about tables that were read as features, and could be meant otherwise."""

import re
from itertools import combinations

import numpy as np

from imcbench.data.views import Array
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import warn
from imcbench.loading.readers.numbers import is_number
from imcbench.loading.readers.tables.roles import CLINICAL_TABLE, FEATURE_COLUMN, SAMPLE_COLUMN
from imcbench.loading.readers.tables.table import Table

_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|level_0|index")
_MIN_SHARED_NAMES = 10


def direction_doubt(tables: list[Table], options: ReadOptions) -> str:
    """Why the samples may be the columns, if no option says which way they run; or else ""."""
    if options.samples_in or options.id_column or options.long:
        return ""
    headed = [t for t in tables if t.has_header and not SAMPLE_COLUMN.fullmatch(t.columns[0])]
    for table in headed:
        if table.id_column is not None and FEATURE_COLUMN.fullmatch(table.columns[0]):
            return f"the first column of {table.source} is called {table.columns[0]!r}"
    keyed = [table for table in headed if table.id_column == 0]
    for first, second in combinations(keyed, 2):
        shared = [name for name in {*first.columns} & {*second.columns} if not is_number(name)]
        if len(shared) > max(_MIN_SHARED_NAMES, min(len(first.columns), len(second.columns)) / 2):
            return f"{first.source} and {second.source} share {len(shared):,} column names"
    return ""


def warn_of_saved_index(table: Table, columns: list[int]) -> None:
    for column in columns[:3]:
        if _SAVED_INDEX.fullmatch(name := table.columns[column]):
            cells = table.text(column)
            if all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells):
                warn(
                    f"{table.source}: column {name!r} is taken as a feature. If it is a saved row "
                    f"index, give --drop {name!r}."
                )


def warn_of_other_roles(tables: list[Table], views: dict[str, Array], options: ReadOptions) -> None:
    """Warn of a table that looks like a mask, labels or clinical records. `views` confirms it."""
    if options.views or len(tables) < 2:
        return
    for table in tables:
        values, others = views[table.name], [name for name in views if name != table.name]
        fix = f"leave it out with --views {','.join(others)!r}"
        if set(others) <= set(table.columns) and np.isin(values, (0, 1)).all():
            role = "marks which views are observed"
        elif CLINICAL_TABLE.fullmatch(table.name):
            role = "describes the samples, and is not to be clustered"
        elif not options.labels and _could_be_labels(values):
            role, fix = "holds the true classes", f"give --labels {table.name!r}"
        else:
            continue
        warn(f"{table.source} is taken as a view. If it {role}, {fix}.")


def _could_be_labels(values: Array) -> bool:
    """Whether it is one column of whole numbers, with ten samples or more to a number."""
    is_whole = values.shape[1] == 1 and (values == np.round(values)).all()
    return bool(is_whole and 1 < len(np.unique(values)) <= len(values) / 10)

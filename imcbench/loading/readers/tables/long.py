"""Long tables, with a row for each entry: its sample, feature, value and perhaps view."""

import numpy as np
import pandas as pd

from imcbench.errors import InputError, unknown
from imcbench.loading.limits import MAX_VIEWS, check_limit, check_value_count
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.ids import check_unique
from imcbench.loading.readers.tables.features import features
from imcbench.loading.readers.tables.roles import LABEL_COLUMN
from imcbench.loading.readers.tables.table import Table


def widened(tables: list[Table], options: ReadOptions) -> list[Table]:
    """The tables, with a wide table for each view in place of any that has the `long` columns."""
    if not (options.long and tables):
        return tables
    is_long = [set(options.long) <= set(table.columns) for table in tables]
    if not any(is_long) and "long" not in options.inherited:
        nearest = max(tables, key=lambda table: len(set(options.long) & set(table.columns)))
        absent = next(name for name in options.long if name not in nearest.columns)
        raise unknown(f"column in {nearest.source}:", absent, nearest.columns[:30])
    wide = []
    for table, long in zip(tables, is_long, strict=True):
        wide += _views(table.without_blank_rows(), options) if long else [table]
    check_unique([table.name for table in wide], "The set of tables", "view")
    return wide


def _views(table: Table, options: ReadOptions) -> list[Table]:
    sample, feature, value, *view = (table.columns.index(name) for name in options.long)
    for column in [sample, feature, *view]:
        if (empty := np.flatnonzero(table.text(column) == "")).size:
            raise InputError(f"{table.place(empty[0], column)}: the name is empty.")
    if value in table.categorical(options):
        raise InputError("The values of a long table must be numbers. Leave out --categorical.")
    entries = pd.DataFrame(
        {
            "sample": table.text(sample),
            "feature": table.text(feature),
            "view": table.text(view[0]) if view else table.name,
        }
    )
    if (again := np.flatnonzero(entries.duplicated())).size:
        first, second, _ = entries.iloc[again[0]]
        advice = "" if view else " If they are of two views, name that column last in --long."
        raise InputError(
            f"{table.place(again[0])}: sample {first!r} has a second value for {second!r}.{advice}"
        )
    check_limit(table.source, entries["view"].nunique(), MAX_VIEWS, "views")
    entries["value"] = features(table, [value], options)[0].ravel()
    labels = [
        column
        for column, name in enumerate(table.columns)
        if name not in options.long
        and name
        and (name == options.labels or LABEL_COLUMN.fullmatch(name))
    ]
    groups = entries.groupby("view", sort=False)
    return [_wide(table, str(name), part, labels) for name, part in groups]


def _wide(table: Table, view: str, entries: pd.DataFrame, labels: list[int]) -> Table:
    """One view's table: IDs, any columns of labels, then the features in order of appearance."""
    (rows, ids), (columns, names) = entries["sample"].factorize(), entries["feature"].factorize()
    check_value_count(table.source, len(ids) * len(names))
    places = entries.index.to_numpy()
    numbers = np.full((len(ids), len(names)), np.nan)
    numbers[rows, columns] = entries["value"]
    firsts = places[np.unique(rows, return_index=True)[1]]
    for column in labels:
        text = table.text(column)
        if (clash := places[text[places] != text[firsts][rows]]).size:
            raise InputError(
                f"{table.place(clash[0], column)}: the sample has another label above."
            )
    return Table(
        view,
        table.source if view == table.name else f"{table.source}, view {view!r}",
        ["id", *(table.columns[column] for column in labels), *names],
        np.column_stack([np.asarray(ids, object), *(table.text(c)[firsts] for c in labels)]),
        table.rows[firsts],
        has_header=True,
        numbers=numbers,
        text_columns=list(range(1 + len(labels))),
        id_column=0,
        samples_in="rows",
    )

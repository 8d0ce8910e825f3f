"""Which columns hold the true classes."""

import re
from collections.abc import Callable

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.tables.choosing import is_name_of
from imcbench.loading.readers.tables.features import categories
from imcbench.loading.readers.tables.roles import LABEL_COLUMN
from imcbench.loading.readers.tables.table import Table, without


def find_labels(tables: list[Table], has_label_table: bool, options: ReadOptions) -> list[Table]:
    """Set every table's `label_columns`, and return the tables to take the labels from.

    A column of labels is never a feature, even if it is not used. A label table comes last.
    """
    for table in tables:
        # In a known layout, only a second header can hold labels.
        most = 1 + len(table.unused) if table.layout and table.transposed else None
        named = without(table.called(LABEL_COLUMN, most), [table.id_column])
        columns = table.matching(options.labels) if options.labels in table.columns else []
        columns = without(columns, [table.id_column]) or without(named, table.categorical(options))
        if has_label_table and table is tables[-1]:
            columns = columns or table.value_columns
        if len(columns) > 1 and options.labels != NONE:
            fix = " or ".join(f"--labels {table.columns[c]!r}" for c in columns[:10])
            raise InputError(f"{table.source}: several columns could be the labels. Give {fix}.")
        table.label_columns = columns
        table.unused = [*table.unused, *named]
    if options.labels == NONE:
        return []
    found = [table for table in tables if table.label_columns]
    given = [table for table in found if table.columns[table.label_columns[0]] == options.labels]
    table_is_given = has_label_table and is_name_of(tables[-1].name, options.labels)
    if options.labels and not given and not table_is_given:
        choices = {name for table in tables for name in [table.name, *table.columns[:30]]}
        raise unknown("table or column of labels", options.labels, choices)
    return (given or found)[-1:] if has_label_table else given or found


def read_labels(tables: list[Table], n_samples: int, options: ReadOptions) -> Array:
    """Each sample's label as text, or "".

    Tables that repeat the column must agree. Of several columns, each combination is a class.
    """
    labels = np.full(n_samples, "", object)
    for table in tables:
        column = table.label_columns[0]
        parts = zip(*(categories(table, c, options) for c in table.label_columns), strict=True)
        found = np.array(["/".join(part) if all(part) else "" for part in parts], object)
        known = labels[table.samples]
        if (clash := np.flatnonzero((found != known) & (found != "") & (known != ""))).size:
            raise InputError(
                f"{table.place(clash[0], column)}: the label is {found[clash[0]]!r} here "
                f"and {known[clash[0]]!r} in another table."
            )
        labels[table.samples] = np.where(found == "", known, found)
    return labels


def checked_labels(
    labels: Array, source: str, options: ReadOptions, place: Callable[[int], str]
) -> tuple[Array, Array]:
    """The labels, as integers if all are, and which samples have one."""
    has_label = labels != ""
    gaps = np.flatnonzero(~has_label)
    if gaps.size and not (options.skip_unlabelled and has_label.any()):
        raise InputError(
            f"{place(gaps[0])}: this sample has no label in {source} "
            f"({gaps.size} such in all). Fill it in, or give --skip-unlabelled or --labels none."
        )
    labels = labels[has_label]
    whole = all(re.fullmatch(r"-?(0|[1-9]\d{0,17})", label) for label in set(labels))
    return labels.astype(np.int64 if whole else str), has_label

"""Tables with a column per sample."""

from dataclasses import replace
from itertools import takewhile

import numpy as np

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import warn
from imcbench.loading.readers.numbers import is_number
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.roles import ANNOTATION_COLUMN, FEATURE_COLUMN
from imcbench.loading.readers.tables.table import Table, matching


def transposed(table: Table, options: ReadOptions) -> Table:
    """The table turned: its header holds the IDs, and its first column the features' names."""
    body, width = table.without_blank_rows(), len(table.columns)
    first = body.text(0).tolist()
    named = not all(map(is_number, first)) or bool(FEATURE_COLUMN.fullmatch(table.columns[0]))
    if width == 1 or (named and width == 2):
        return table  # a list of labels
    names = first if named else numbered(len(first))
    left_out = _left_out(table, names, options) if table.has_header else set()
    samples = [c for c in range(int(named), width) if c not in left_out]
    ids = np.array(
        [[table.columns[c]] if table.has_header else [] for c in samples], object, ndmin=2
    )
    turned = replace(
        table,
        columns=["id", *names] if table.has_header else names,
        rows=np.array(samples) + 1,
        has_header=named or table.has_header,
        transposed=True,
        left_out=[table.columns[c] for c in sorted(left_out)],
    )
    if body.numbers is None or any(map(body.is_text, samples)):
        cells = np.hstack([ids, body.all_text().T[samples]])
        return replace(turned, cells=cells, numbers=None, text_columns=[])
    numbers = np.ascontiguousarray(body.values(samples).T)
    return replace(turned, cells=ids, numbers=numbers, text_columns=list(range(ids.shape[1])))


def annotation_columns(header: list[str]) -> list[int]:
    """The columns, between the names and the samples, that are called as annotations are."""
    return list(takewhile(lambda c: ANNOTATION_COLUMN.fullmatch(header[c]), range(1, len(header))))


def _left_out(table: Table, features: list[str], options: ReadOptions) -> set[int]:
    """The annotations, and the columns that `drop` names. A name of a feature means the feature."""
    dropped = set(table.matching(*(p for p in options.drop if not matching(features, p))))
    if found := [c for c in annotation_columns(table.columns) if c not in dropped]:
        names = ",".join(table.columns[c] for c in found)
        warn(f"{table.source}: {names} is left out as annotation; --drop {names!r} confirms it.")
    if len(left_out := dropped | set(found)) >= len(table.columns) - 1:
        raise InputError(f"{table.source} has no column of samples left.")
    return left_out

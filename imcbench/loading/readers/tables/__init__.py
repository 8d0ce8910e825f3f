"""Data from a table per view, from one wide table, or from long tables.

1. `folder` finds the files, and `choosing` which of their tables to use.
2. `parsing` makes a `Table` of each: of a text file, a `workbook` or a `binary` file. A text file's
   `head` shows its columns, and `body` fills them from its `rows` of `cells`. `grid` finds the
   header, `selecting` keeps what a known layout uses, and `totals` drops closing sums.
3. `stacking`, `direction`, `transposing` and `long` give every table a row per sample.
4. Then come `join`, `labels`, `leaks` and `features`.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.container import MultiViewData
from imcbench.errors import InputError, unknown
from imcbench.loading.limits import MAX_SAMPLES, check_limit
from imcbench.loading.read_options import NONE, TABLES, ReadOptions
from imcbench.loading.readers.checks import listed, only_labelled, tell, warn
from imcbench.loading.readers.gaps import LARGEST_LOGARITHM
from imcbench.loading.readers.numbers import missing_codes
from imcbench.loading.readers.tables.choosing import find_tables
from imcbench.loading.readers.tables.features import features
from imcbench.loading.readers.tables.join import join
from imcbench.loading.readers.tables.labels import checked_labels, find_labels, read_labels
from imcbench.loading.readers.tables.leaks import without_leaks
from imcbench.loading.readers.tables.roles import ANY_COLUMN
from imcbench.loading.readers.tables.table import Table, matching, without
from imcbench.loading.readers.views import View, assembled
from imcbench.loading.transforms import Plan

# For each view, its table and its columns there.
ViewColumns = dict[str, tuple[Table, list[int]]]


def read_tables(path: Path, options: ReadOptions, plan: Plan) -> MultiViewData:
    options.check_format(TABLES)
    found = find_tables(path, options)
    tables = [*found.views, *filter(None, [found.labels, found.records])]
    _check_names(tables, options)
    tables, ids = join(tables, options, has_records=found.records is not None)
    view_tables = tables[: len(found.views)]
    n_samples = 1 + max(int(table.samples.max()) for table in tables)
    check_limit(path, n_samples, MAX_SAMPLES, "samples")
    if found.records:
        find_labels(view_tables, False, replace(options, labels=NONE))  # these are no features
        labelled = tables[-1:]
    else:
        labelled = find_labels(tables, found.labels is not None, options)
    labels = read_labels(labelled, n_samples, options) if labelled else None
    names = {t.columns[c] for t in labelled if t.has_header for c in t.label_columns}
    names = {name for name in [*names, *found.label_names] if not ANY_COLUMN.fullmatch(name)}
    sources = {
        view: (table, rest)
        for view, (table, columns) in _view_columns(view_tables, options).items()
        if (rest := without_leaks(table, columns, names, labels, options))
    }
    if not sources:
        raise InputError(f"{path} has no column of features.")
    views = {name: _view(table, columns, options) for name, (table, columns) in sources.items()}
    notes = [*(_note(table, sources, options) for table in tables), *found.notes]
    data, is_kept = assembled(path, views, n_samples, ids, notes, options, plan)
    if labels is None:
        return data

    def place(row: int) -> str:
        sample = np.flatnonzero(is_kept)[row]
        table = next(table for table in tables if sample in table.samples)
        return table.place(table.samples.tolist().index(sample))

    return only_labelled(
        data, *checked_labels(labels[is_kept], labelled[-1].source, options, place)
    )


def _view(table: Table, columns: list[int], options: ReadOptions) -> View:
    values, names, origins = features(table, columns, options)
    kind = table.layout.kind if table.layout else ""
    if table.layout and not sparse.issparse(values):
        # Someone may have transformed the values since the program wrote them.
        low, high = np.fmin.reduce(values[:5], None), np.fmax.reduce(values[:5], None)
        is_raw = high > LARGEST_LOGARITHM or kind == "neither" or not (values[:5] % 1 > 0).any()
        kind = kind if is_raw and not low < 0 else ""
        if table.layout.zeros == "gaps" and 0 not in missing_codes(options.keep):
            if count := (is_zero := values == 0).sum():
                table.facts = [*table.facts, f"{count:,} zeros are gaps, unless you give --keep 0"]
            values[is_zero] = np.nan
    return View(
        *(table.source, values, table.samples, names if table.has_header else None),
        place=lambda row, feature: table.place(row, origins[feature]),
        kind=kind,
    )


def _check_names(tables: list[Table], options: ReadOptions) -> None:
    has_layers = any(table.layout and table.layout.values for table in tables)
    if options.layer and not has_layers and "layer" not in options.inherited:
        raise InputError("--layer applies to AnnData, and to layouts that have several quantities.")
    own = [name for name in ("categorical", "drop") if name not in options.inherited]
    for pattern in [pattern for name in own for pattern in getattr(options, name)]:
        is_table = pattern in options.categorical and pattern in [table.name for table in tables]
        if not is_table and not any(matching(t.columns + t.left_out, pattern) for t in tables):
            raise unknown("column", pattern, {name for t in tables for name in t.columns[:30]})


def _view_columns(tables: list[Table], options: ReadOptions) -> ViewColumns:
    views = {}
    for table in tables:
        unused = set(table.unused) - table.categorical(options)
        taken = {*table.label_columns, *table.matching(*options.drop), *unused}
        if not (free := without(table.value_columns, taken)):
            raise InputError(f"{table.source} has no column of features.")
        views[table.name] = table, free
    if options.columns and len(tables) > 1:
        raise InputError("--columns splits one wide table, but here each table is a view.")
    return _split_wide_table(*views[tables[0].name], options) if options.columns else views


def _split_wide_table(table: Table, free: list[int], options: ReadOptions) -> ViewColumns:
    name, allowed = "", set(free)
    views: ViewColumns = {}
    has_any = allowed & {*table.matching(*(item.split("=", 1)[-1] for item in options.columns))}
    for item in options.columns:
        if "=" in item:
            name, _, item = item.partition("=")
        if not name:
            raise InputError(f"--columns takes VIEW=COLUMN,COLUMN…; got {item!r}.")
        if found := [c for c in table.matching(item) if c in allowed]:
            views.setdefault(name, (table, []))[1].extend(found)
        elif "columns" in options.inherited and has_any:
            warn(f"{table.source} has no {item!r} for view {name!r}, so that counts as missing.")
        else:
            raise unknown(f"column in {table.source}:", item, [table.columns[c] for c in free[:30]])
    column, count = Counter(c for _, columns in views.values() for c in columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"--columns assigns column {table.columns[column]!r} more than once.")
    return views


def _note(table: Table, views: ViewColumns, options: ReadOptions) -> str:
    """How a table was understood. Where a layout decided that, the user is told at once."""
    used = np.zeros(len(table.columns), bool)
    for other, columns in views.values():
        used[columns if other is table else []] = True
    has_no_ids = table.id_column is None or table.transposed or sparse.issparse(table.numbers)
    roles: dict[str, list[Any]] = {
        "IDs in": [] if has_no_ids else [table.id_column],
        "labels in": table.label_columns,
        "not used:": without(
            np.flatnonzero(~used).tolist(), [table.id_column, *table.label_columns]
        ),
    }
    facts = [f"layout {table.layout.name}"] if table.layout else []
    facts += [f"{len(table.rows):,} samples" + " in columns" * table.transposed, *table.facts]
    facts += [] if table.has_header else ["no header"]
    for role, columns in roles.items():
        if columns:
            facts.append(f"{role} {listed([table.columns[c] for c in columns], 20)}")
    if table.left_out:
        facts.append(f"left out: {listed(table.left_out)}")
    note = f"{table.source}: {'; '.join(facts)}"
    if table.layout and not table.layout.target and used.any() and not options.layout:
        tell(f"{note}. --layout none reads it as a plain table.")
    if table.second_headers and not table.layout:
        tell(f"{table.source}: row {table.header_row + 1} is a second header, and is skipped.")
    return note

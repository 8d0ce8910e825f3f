"""Matches the rows of several tables to samples: by ID, or else by position."""

import numpy as np
import pandas as pd

from imcbench.data.views import Array
from imcbench.errors import InputError, unknown
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.ids import joined, matched_id, sample_order
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.header import holds_ids
from imcbench.loading.readers.tables.roles import ID_COLUMN
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.transposing import name_column

_ID_COLUMNS = 3  # IDs that no name marks are among the first so many columns


def join(
    parsed: list[Table], options: ReadOptions, has_records: bool = False
) -> tuple[list[Table], list[str] | None]:
    """The tables without blank rows and with their `samples` set, and the samples' IDs.

    If `has_records`, the last table adds no samples: its rows for other IDs are left out.
    """
    tables = [table.without_blank_rows() for table in parsed]
    if options.id_column != NONE:
        _find_id_columns(tables, options)
    keyed = {t: _ids(t, t.id_column, options) for t in tables if t.id_column is not None}
    if not keyed:
        if options.id_pattern:
            raise InputError("--id-pattern needs a column of IDs. Name it with --id-column.")
        parsed = _without_pandas_header(parsed, options)
        tables = [table.without_blank_rows() for table in parsed]
        for table, samples in zip(tables, _by_position(parsed), strict=True):
            table.samples = samples
        return tables, None
    by_source = {table.source: names for table, names in keyed.items()}
    advice = " Or check --id-column and --samples-in."
    by_source = joined(by_source, "ids" in options.keep, or_else=advice)
    keyed = {table: by_source[table.source] for table in keyed}
    if has_records and tables[-1] in keyed and len(keyed) > 1:
        names = keyed.pop(tables[-1])
        known = set().union(*keyed.values())
        tables[-1] = tables[-1].only(np.array([name in known for name in names]))
        keyed[tables[-1]] = [name for name in names if name in known]
    ids = sample_order(keyed.values())
    same_order = len(keyed) == 1 or all(names == ids for names in keyed.values())
    sample = {} if same_order else {name: number for number, name in enumerate(ids)}
    for table in tables:
        if table not in keyed and not (same_order and len(table.rows) == len(ids)):
            raise InputError(
                f"{table.source} has no ID column, and its {len(table.rows)} rows cannot be "
                f"matched by position to the {len(ids)} samples of {next(iter(keyed)).source} "
                "and the rest. Add the IDs, or name their column with --id-column."
            )
        table.samples = (
            np.arange(len(ids)) if same_order else np.array([sample[n] for n in keyed[table]])
        )
    return tables, ids


def _without_pandas_header(tables: list[Table], options: ReadOptions) -> list[Table]:
    """pandas heads a single column with 0. That shows where the other tables are a row shorter."""
    lengths = {len(table.rows) for table in tables if table.has_header}
    if options.header_row or len(lengths) != 1:
        return tables
    result = []
    for table in tables:
        is_longer = len(table.columns) == 1 and len(table.rows) - 1 in lengths
        if is_longer and table.filled.all() and table.text(0)[0] == "0":
            tell(f"{table.place(0)}: the 0 is taken as a header; --header-row none reads it.")
            table = table.only(table.rows > table.rows[0])
        result.append(table)
    return result


def _find_id_columns(tables: list[Table], options: ReadOptions) -> None:
    given = options.id_column
    is_needed = given and "id_column" not in options.inherited
    if is_needed and not any(given in table.columns for table in tables):
        raise unknown("ID column", given, tables[0].columns[:30])
    for table in [table for table in tables if table.id_column is None]:
        if given and given in table.columns:
            table.id_column = table.columns.index(given)
        elif table.transposed and table.columns[0] == "id":
            table.id_column = 0  # the file's header
        elif len(table.columns) > 1:
            table.id_column = _infer_id_column(table, [] if given else tables, options)
    if all(table.id_column is None for table in tables) and _start_with_same_numbers(tables):
        name = tables[0].columns[0]
        tell(f"Column {name!r} is taken as the IDs; --id-column none keeps it as a feature.")
        for table in tables:
            table.id_column = 0


def _infer_id_column(table: Table, tables: list[Table], options: ReadOptions) -> int | None:
    taken = set(table.matching(*options.categorical, *options.drop, options.labels))
    taken.update(table.label_columns)
    named = [c for c in table.called(ID_COLUMN) if c not in taken]
    # Of `patient_id` and `site_id`, the ID is the one that tells rows apart, in every table.
    named = [c for c in named if c == 0 or len(set(table.text(c))) > len(table.rows) / 2]
    named = [c for c in named if all(table.columns[c] in t.columns for t in tables)] or named
    if len(named) > 1:
        names = " or ".join(repr(table.columns[c]) for c in named)
        raise InputError(f"{table.source}: the IDs could be in {names}. Give --id-column.")
    if named:
        return named[0]
    free = [c for c in range(min(len(table.columns), _ID_COLUMNS)) if c not in taken]
    distinct = (c for c in free if table.is_text(c) and holds_ids(table.text(c)))
    if table.columns[0] == "" and (name_column(table) == 0 or 1 not in free):
        return 0
    # Further right, only a column of text in which no value repeats can be the IDs.
    found = (c for c in distinct if c == 0 or _all_differ(table, c))
    return next(found, 0 if table.columns[0] == "" else None)


def _all_differ(table: Table, column: int) -> bool:
    cells = table.text(column)
    is_text = len(cells) > 2 and "" not in cells and all(map(is_word, cells[:100]))
    return is_text and not table.transposed and len(set(cells)) == len(cells)


def _start_with_same_numbers(tables: list[Table]) -> bool:
    """Whether the first columns have one name, and whole numbers that recur across the tables."""
    same_name = all(t.has_header and t.columns[0] == tables[0].columns[0] for t in tables)
    if len(tables) < 2 or not same_name:
        return False
    sets = [set(table.text(0)) for table in tables]
    rarely_repeat = all(len(s) > 0.9 * len(t.rows) for s, t in zip(sets, tables, strict=True))
    overlap = len(set.union(*sets)) < 0.8 * sum(map(len, sets))
    return rarely_repeat and overlap and all(map(str.isdecimal, set.union(*sets)))


def _ids(table: Table, column: int, options: ReadOptions) -> list[str]:
    names = table.text(column).tolist()
    if options.id_pattern and all(names):
        names = [matched_id(name, table.place(row), options) for row, name in enumerate(names)]
    if not all(names):
        raise InputError(f"{table.place(names.index(''), column)}: the ID is empty.")
    if len(distinct := set(names)) < len(names):
        row = int(pd.Index(names).duplicated().argmax())
        fix = "--id-column names another column, or none, and --long reads a row for each value"
        raise InputError(
            f"{table.place(row, column)}: duplicate ID {names[row]!r}, as in "
            f"{'column' if table.transposed else 'row'} {table.rows[names.index(names[row])]}. "
            f"Each sample takes one row; {'check --id-pattern' if options.id_pattern else fix}."
        )
    if table.transposed and "ids" not in options.keep:
        _check_renamed(table, names, distinct)
    return names


def _check_renamed(table: Table, names: list[str], distinct: set[str]) -> None:
    """R and pandas call a second column K1 `K1.1`. Where many end so, they are replicates."""
    again = [n for n in names if n.endswith(".1") and n[:-2] in distinct and is_word(n)]
    if 0 < len(again) < len(names) / 5:
        raise InputError(
            f"{table.place(names.index(again[0]))}: {again[0]!r} is how R and pandas rename a "
            f"second {again[0][:-2]!r}. Give --drop {again[0]!r}, or --keep ids if they are two."
        )


def _by_position(tables: list[Table]) -> list[Array]:
    """Each table's samples. A blank row is a missing view, unless the lengths agree without it."""
    used = [np.flatnonzero(table.filled) for table in tables]
    lengths = {len(table.rows) for table in tables}
    if len(lengths) > 1 and len(set(map(len, used))) == 1:
        return [np.arange(len(rows)) for rows in used]
    if min(lengths) <= max(rows[-1] for rows in used):
        counts = ", ".join(f"{t.source} has {len(u)}" for t, u in zip(tables, used, strict=True))
        raise InputError(
            f"The tables have different numbers of rows: {counts}. Without an ID column, rows are "
            "matched by position. Add one, or keep a row of empty cells for each missing view."
        )
    is_sample = np.bincount(np.concatenate(used)) > 0
    if (skipped := np.flatnonzero(~is_sample)).size:
        place = tables[0].place(skipped[0])
        tell(f"{place} is empty in every table, so it is no sample ({skipped.size} such in all).")
    return [is_sample.cumsum()[rows] - 1 for rows in used]

"""Matches the rows of several tables to samples: by ID, or else by position."""

import unicodedata
import warnings
from dataclasses import dataclass

import numpy as np

from imcbench.data.readers.columns import matching
from imcbench.data.readers.ids import holds_ids, names_ids
from imcbench.data.readers.options import NONE, Options
from imcbench.data.readers.table import Table
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Part:
    """A table without blank rows, the sample in each of its rows, and its ID column."""

    table: Table
    samples: Array
    id_column: int | None = None

    def row_of(self, sample: int) -> int:
        return int(np.flatnonzero(self.samples == sample)[0])


def join(tables: list[Table], options: Options) -> tuple[list[Part], list[str] | None]:
    """The tables as parts of one set of samples, and the samples' IDs."""
    filled = [table.take(~table.blank) for table in tables]
    columns = _id_columns(filled, options)
    keyed = {t: _ids(t, c) for t, c in zip(filled, columns, strict=True) if c is not None}
    if not keyed:
        return list(map(Part, filled, _by_position(tables))), None
    _check_spelling(keyed)
    ids = list(dict.fromkeys(name for names in keyed.values() for name in names))
    ids = next((names for names in keyed.values() if len(names) == len(ids)), ids)
    sample = {name: number for number, name in enumerate(ids)}
    parts = []
    for table, column in zip(filled, columns, strict=True):
        if column is None and (
            len(table.rows) != len(ids) or any(k != ids for k in keyed.values())
        ):
            raise InputError(
                f"{table.source} has no ID column, and its {len(table.rows)} rows cannot be "
                f"matched by position to the {len(ids)} samples of {next(iter(keyed)).source} "
                "and the rest. Add the IDs, or name their column with --id-column."
            )
        parts.append(Part(table, np.array([sample[n] for n in keyed.get(table, ids)]), column))
    return parts, ids


def _id_columns(tables: list[Table], options: Options) -> list[int | None]:
    if options.id_column == NONE:
        return [None] * len(tables)
    if name := options.id_column:
        if not any(name in table.columns for table in tables):
            raise unknown("ID column", name, tables[0].columns[:30])
        return [
            table.columns.index(name) if name in table.columns else _id_column(table, [], options)
            for table in tables
        ]
    columns = [_id_column(table, tables, options) for table in tables]
    if len(tables) > 1 and columns == [None] * len(tables) and _share_numbering(tables):
        warnings.warn(
            f"Column {tables[0].columns[0]!r} is taken as the IDs; --id-column none keeps it "
            "as a feature.",
            stacklevel=1,
        )
        return [0] * len(tables)
    return columns


def _id_column(table: Table, tables: list[Table], options: Options) -> int | None:
    if len(table.columns) == 1:
        return None
    spoken_for = {
        c for p in [*options.categorical, *options.drop, options.labels] for c in matching(table, p)
    }
    named = [c for c, name in enumerate(table.columns) if names_ids(name) and c not in spoken_for]
    # Of `patient_id` and `site_id`, the ID is the one that tells rows apart, in every table.
    named = [c for c in named if c == 0 or len(set(table.cells[:, c])) > len(table.rows) / 2]
    if len(named) > 1:
        named = [c for c in named if all(table.columns[c] in t.columns for t in tables)] or named
    if len(named) > 1:
        names = " or ".join(repr(table.columns[c]) for c in named)
        raise InputError(f"{table.source}: the IDs could be in {names}. Give --id-column.")
    if named:
        return named[0]
    unnamed = table.columns[0] == ""
    return 0 if unnamed or (0 not in spoken_for and holds_ids(table.cells[:, 0])) else None


def _share_numbering(tables: list[Table]) -> bool:
    """Whether all start with a column of one name, that holds much the same whole numbers."""
    if not all(t.has_header and t.columns[0] == tables[0].columns[0] for t in tables):
        return False
    sets = [set(table.cells[:, 0]) for table in tables]
    distinct = all(len(s) > 0.9 * len(t.rows) for s, t in zip(sets, tables, strict=True))
    whole = all(map(str.isdecimal, set.union(*sets)))
    return distinct and whole and len(set.union(*sets)) < 0.8 * sum(map(len, sets))


def _ids(table: Table, column: int) -> list[str]:
    rows: dict[str, int] = {}
    for row, name in enumerate(table.cells[:, column]):
        if not name:
            raise InputError(f"{table.place(row, column)}: the ID is empty.")
        if rows.setdefault(name, row) != row:
            raise InputError(
                f"{table.place(row, column)}: duplicate ID {name!r}, as in row "
                f"{table.rows[rows[name]]}. Each sample takes one row; --id-column names "
                "another column, or none."
            )
    return list(rows)


def _check_spelling(keyed: dict[Table, list[str]]) -> None:
    """Stop where one sample would silently become two, as 007 and 7 would."""
    sets = {table: set(names) for table, names in keyed.items()}
    first: dict[str, tuple[str, Table]] = {}
    for table, names in keyed.items():
        for row, name in enumerate(names):
            key = unicodedata.normalize("NFKC", name).casefold().removesuffix(".0").lstrip("0")
            other, where = first.setdefault(key, (name, table))
            if other != name and not any(name in s and other in s for s in sets.values()):
                raise InputError(
                    f"{table.place(row)}: ID {name!r} is {other!r} in {where.source}. IDs are "
                    "compared as text, so spell them alike; spreadsheets drop leading zeros."
                )
    for table, own in sets.items():
        others = [t for t in sets if t is not table]
        if others and all(own.isdisjoint(sets[other]) for other in others):
            raise InputError(
                f"{table.source} shares no ID with another table: it has {keyed[table][0]!r}, "
                f"where {others[0].source} has {keyed[others[0]][0]!r}. Check --id-column."
            )


def _by_position(tables: list[Table]) -> list[Array]:
    """A blank row is a missing view if the lengths agree with it, and else mere spacing."""
    used = [np.flatnonzero(~table.blank) for table in tables]
    lengths = {len(table.rows) for table in tables}
    if len(lengths) > 1 and len(set(map(len, used))) == 1:
        return [np.arange(len(rows)) for rows in used]
    if min(lengths) <= max(rows[-1] for rows in used):
        counts = ", ".join(f"{t.source} has {len(u)}" for t, u in zip(tables, used, strict=True))
        raise InputError(
            f"The tables have different numbers of rows: {counts}. Without an ID column, rows are "
            "matched by position. Add one, or keep a row of empty cells for each missing view."
        )
    samples = np.unique(np.concatenate(used))
    if (skipped := np.setdiff1d(np.arange(samples[-1]), samples)).size:
        warnings.warn(
            f"{tables[0].place(skipped[0])} is empty in every table, so it is no sample "
            f"({skipped.size} such in all).",
            stacklevel=1,
        )
    return [np.searchsorted(samples, rows) for rows in used]

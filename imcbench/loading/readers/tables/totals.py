"""Closing rows that sum up the rows above them, and columns that sum up those beside them."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.numbers import parse
from imcbench.loading.readers.tables.roles import SUMMARY_COLUMN, SUMMARY_ROW
from imcbench.loading.readers.tables.table import Table, matching

_CHECKED_COLUMNS = _CHECKED_ROWS = 20
_MIN_SUMMED = 3  # columns
_SUMMARIES: list[Any] = [np.nansum, np.nanmean, np.nanmedian, np.nanstd, np.nanmin, np.nanmax]


def without_totals(table: Table, options: ReadOptions, is_strict: bool) -> Table:
    """If `is_strict`, a row that is called so but does not add up needs an option."""
    closing: dict[int, str] = {}
    for row in np.flatnonzero(table.filled)[:0:-1][:10].tolist():
        name = next(filter(None, table.cells[row]), "")
        if len(table.columns) == 1 or not SUMMARY_ROW.fullmatch(name) or options.keeps(name):
            break
        closing[row] = name
    if not closing:
        return table
    for row, name in closing.items():
        if not matching([name], *options.drop) and not _adds_up(table, row, min(closing)):
            if not is_strict:
                return table
            raise InputError(
                f"{table.place(row)} is called {name!r}, but does not sum up the rows above it. "
                f"Give --drop {name!r} to leave it out, or --keep {name!r} if it is data."
            )
    names = ",".join(reversed(closing.values()))
    if not all(matching([name], *options.drop) for name in closing.values()):
        tell(
            f"{table.place(min(closing))}: {names} sums up the rows above, and is left out; "
            f"--keep {names!r} reads it as data."
        )
    table = table.only(np.arange(len(table.rows)) < min(closing))
    table.left_out = [*table.left_out, *closing.values()]
    return table


def total_columns(table: Table, columns: list[int]) -> list[int]:
    """Those that are called so, and are the sum or mean of a run of the columns next to them."""
    named = sorted({*table.called(SUMMARY_COLUMN)} & {*columns})
    if not 0 < len(named) <= _CHECKED_COLUMNS or sparse.issparse(table.numbers):
        return []
    values, is_named = _first_values(table, columns), np.isin(columns, named)
    found = []
    for place in np.flatnonzero(is_named):
        before, after = np.split(values[:, ~is_named], [(~is_named[:place]).sum()], axis=1)
        if _sums_up(values[:, place], before[:, ::-1]) or _sums_up(values[:, place], after):
            found.append(columns[place])
    return found


def _first_values(table: Table, columns: list[int]) -> Array:
    """With NaN for what is no number."""
    first = table.only(np.arange(len(table.rows)) < _CHECKED_ROWS)
    values = np.empty((len(first.rows), len(columns)))
    is_text = np.array(list(map(first.is_text, columns)))
    if not is_text.all():
        values[:, ~is_text] = first.values(np.compress(~is_text, columns).tolist())
    for place in np.flatnonzero(is_text):
        cells = first.text(columns[place])
        values[:, place] = [parse(cell, "," if "," in cell else ".") for cell in cells]
    return values


def _sums_up(total: Array, parts: Array) -> bool:
    """Whether it is the sum or mean of the first so many parts, but for rounding."""
    total, parts = total[is_known := ~np.isnan(total)], parts[is_known]
    if len(np.unique(total)) < 3:
        return False
    sums = np.nancumsum(parts, axis=1)
    means = sums / np.cumsum(~np.isnan(parts), axis=1).clip(1)
    runs = np.hstack([sums[:, _MIN_SUMMED - 1 :], means[:, _MIN_SUMMED - 1 :]])
    return bool((abs(runs - total[:, None]) <= 0.1 * total.std()).all(axis=0).any())


def _adds_up(table: Table, row: int, end: int) -> bool:
    """Whether most of the row's numbers are a summary of their column, but for rounding."""
    verdicts = []
    for column in range(min(len(table.columns), _CHECKED_COLUMNS)):
        cells = table.text(column)
        mark = "," if parse(cells[row]) is None or table.separator == ";" else "."
        for decimal in {mark, "."}:
            values = np.array([parse(cell, decimal) for cell in [*cells[:end], cells[row]]], float)
            if not np.isnan(values[-1]) and not np.isnan(values[:-1]).all():
                with warnings.catch_warnings(action="ignore"):
                    found = [f(values[:-1]) for f in _SUMMARIES] + [np.nanstd(values[:-1], ddof=1)]
                rounding = 0.5 * 10.0 ** -len(cells[row].partition(decimal)[2])
                verdicts.append((column, np.isclose(found, values[-1], 0.01, rounding).any()))
    return len({column for column, fits in verdicts if fits}) >= 0.8 * len(dict(verdicts))

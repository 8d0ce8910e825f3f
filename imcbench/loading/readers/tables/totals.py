"""Closing rows that sum up the rows above them."""

import warnings
from typing import Any

import numpy as np

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.numbers import parse
from imcbench.loading.readers.tables.roles import SUMMARY_ROW
from imcbench.loading.readers.tables.table import Table, matching

_CHECKED_COLUMNS = 20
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

"""Finds the table in a file or sheet: its header, its rows and its columns."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.checks import split_name, warn
from imcbench.loading.readers.tables.binary import npy_table, parquet_table
from imcbench.loading.readers.tables.cells import WORKBOOK_SUFFIXES, check_text_size, text_cells
from imcbench.loading.readers.tables.header import find_header, holds_ids, is_footer, numbered
from imcbench.loading.readers.tables.numeric import numeric_table
from imcbench.loading.readers.tables.roles import ID_COLUMN, NOTES_TABLE
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.transposing import transposed
from imcbench.loading.readers.tables.workbook import Sheet, read_sheets

Parser = Callable[[], Table]


def read_table(path: Path, **options: Any) -> Table:
    """The one table of a file, without title and blank rows, and with its cells as written."""
    parse, *others = tables_in(path, ReadOptions.parse(**options)).values()
    if others:
        raise InputError(f"{path} has {len(others) + 1} sheets, where one table is needed.")
    return parse().without_blank_rows()


def tables_in(path: Path, options: ReadOptions, as_text: bool = True) -> dict[str, Parser]:
    """A file's table by the file's name, or its sheets by theirs. Each is parsed when called.

    Unless `as_text`, the numbers of a text file may lose their spelling, which is quicker.
    """
    name, suffix = split_name(path)
    if suffix in WORKBOOK_SUFFIXES:
        parsers = _sheet_parsers(path, options)
    elif suffix == ".npy":
        parsers = {name: partial(npy_table, path, name)}
    elif suffix == ".parquet":
        parsers = {name: partial(parquet_table, path, name, options)}
    else:
        parsers = {name: partial(_text_table, path, name, options, as_text)}
    return {name: partial(_oriented, parse, options) for name, parse in parsers.items()}


def _oriented(parse: Parser, options: ReadOptions) -> Table:
    if not (table := parse()).filled.any():
        raise InputError(f"{table.source} is empty.")
    return transposed(table, options) if options.samples_in == "columns" else table


def _text_table(path: Path, name: str, options: ReadOptions, as_text: bool) -> Table:
    check_text_size(path)
    table = None if as_text else numeric_table(path, name, options)
    return table or _parse(options, name, str(path), *text_cells(path, options))


def _sheet_parsers(path: Path, options: ReadOptions) -> dict[str, Parser]:
    sheets = {k: sheet for k, sheet in read_sheets(path).items() if not NOTES_TABLE.fullmatch(k)}
    if not sheets:
        raise InputError(f"{path} is empty.")
    parse = partial(_sheet_table, options)
    if len(sheets) == 1:
        return {path.stem: partial(parse, path.stem, str(path), *sheets.values())}
    return {k: partial(parse, k, f"{path}, sheet {k!r}", sheet) for k, sheet in sheets.items()}


def _sheet_table(options: ReadOptions, name: str, source: str, sheet: Sheet) -> Table:
    if sheet.is_hidden and name not in [*options.views, options.labels]:
        warn(f"{source} is hidden, and is read all the same. --views names the sheets to use.")
    table = _parse(options, name, source, sheet.cells)
    sheet.warn_of_gaps(source, first_row=table.rows[0])
    return table


def _parse(options: ReadOptions, name: str, source: str, raw: Array, separator: str = "") -> Table:
    lengths = pd.notna(raw).sum(axis=1)
    cells = np.where(pd.isna(raw), "", raw)
    filled = cells != ""
    if not (used := np.flatnonzero(filled.any(axis=1))).size:
        raise InputError(f"{source} is empty.")
    header, start = _header_and_start(source, cells[used][:, filled.any(axis=0)], used, options)
    if header is None and lengths[used[:2]].tolist() == [1, 2] and holds_ids(cells[used[1:], 0]):
        header, start = used[0], used[0] + 1  # one name, above row names and values
    rows, end = used[used >= start].tolist(), len(cells)
    if not rows:
        raise InputError(f"{source} has a header and no rows.")
    while len(rows) > 1 and cells.shape[1] > 1 and is_footer(cells[rows[-1]]):
        end = rows.pop()
    if end < len(cells):
        warn(f"{source}: row {end + 1} and any below it are left out, as totals or notes.")

    kept = filled[rows].any(axis=0)
    if header is None:
        kept[kept.argmax() : len(kept) - kept[::-1].argmax()] = True  # all but the margins
        names, width = numbered(kept.sum()), int(np.median(lengths[rows]))
    else:
        row, width = cells[header], lengths[header]
        if width == len(row) - 1 == lengths[rows].min() - 1 and _has_row_names(row, cells[rows, 0]):
            row, width = np.roll(row, 1), width + 1
        kept |= row != ""  # a column with neither name nor value is a margin
        names = row[kept].tolist()
    needed = min(width, np.flatnonzero(kept)[-1] + 1)
    if (odd := np.extract((lengths[rows] < needed) | filled[rows, width:].any(axis=1), rows)).size:
        raise InputError(
            f"{source}, row {odd[0] + 1} has {lengths[odd[0]]} cells where the table has {width}. "
            "Give each gap an empty cell, quote values that hold the separator, or check "
            "--separator."
        )
    # An empty line is no row, except in a single column, where that is how a gap looks.
    is_row = filled.any(axis=1) | (lengths > 1) | (cells.shape[1] == 1)
    body = start + np.flatnonzero(is_row[start:end])
    has_header = header is not None
    return Table(name, source, names, cells[body][:, kept], body + 1, has_header, separator)


def _header_and_start(
    source: str, cells: Array, used: Array, options: ReadOptions
) -> tuple[int | None, int]:
    """Where in the file the header is and the data starts. `cells` has the `used` rows only."""
    if options.header_row == NONE:
        return None, 0
    if options.header_row:
        if (row := int(options.header_row) - 1) not in used:
            raise InputError(f"{source} has nothing in row {row + 1}, the --header-row.")
        return row, row + 1
    header, titles = find_header(cells)
    if header is not None:
        return used[header], used[header] + 1
    if titles == 1 and cells.shape[1] == 2 and used[1] == used[0] + 1:
        raise InputError(
            f"{source}, row {used[0] + 1} is a title above two columns, or the name of one column "
            "with decimal commas. Remove the title, or give --separator ';'."
        )
    return None, used[titles] if titles else 0


def _has_row_names(header: Array, first_column: Array) -> bool:
    """Whether a header that is one name short is R's, which has no name for the IDs."""
    counted = first_column.tolist() == numbered(len(first_column))
    return (counted or holds_ids(first_column)) and not ID_COLUMN.fullmatch(header[0])

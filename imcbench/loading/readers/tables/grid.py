"""Finds the table among the cells of a file or sheet: its header, its rows and its columns."""

from collections.abc import Collection

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.header import (
    count_second_headers,
    find_header,
    holds_ids,
    is_note,
    numbered,
)
from imcbench.loading.readers.tables.roles import ID_COLUMN
from imcbench.loading.readers.tables.table import Table
from imcbench.plugin.records import Layout


def find_table(
    cells: Array,
    name: str,
    source: str,
    options: ReadOptions,
    layout: Layout | None,
    as_text: bool,
    separator: str = "",
    lengths: Array | None = None,
    used_places: Collection[int] = (),
) -> Table:
    """`lengths` counts each row's cells, if they differ. `as_text` takes no second header."""
    lengths = np.full(len(cells), cells.shape[1]) if lengths is None else lengths
    filled = cells != ""
    if not (used := np.flatnonzero(filled.any(axis=1))).size:
        raise InputError(f"{source} is empty.")
    header, start = _header_and_start(source, cells[used][:, filled.any(axis=0)], used, options)
    if header is None and lengths[used[:2]].tolist() == [1, 2] and holds_ids(cells[used[1:], 0]):
        header, start = used[0], used[0] + 1  # one name, above row names and values
    rows, end = used[used >= start], len(cells)
    skipped = [] if header is None else _repeats(cells, header, rows)
    if not (rows := np.setdiff1d(rows, skipped)).size:
        raise InputError(f"{source} has a header and no rows.")
    while len(rows) > 1 and cells.shape[1] > 1 and is_note(cells[rows[-1], : lengths[rows[-1]]]):
        rows, end = rows[:-1], rows[-1]
        skipped.append(end)
    second = rows[:0]
    if header is not None and not as_text:
        second = rows[: count_second_headers(cells[rows[:20], :100], options, bool(layout))]
        rows, start = rows[len(second) :], second[-1] + 1 if len(second) else start

    kept = filled[rows].any(axis=0)
    kept[list(used_places)] = True
    if header is None:
        kept[kept.argmax() : len(kept) - kept[::-1].argmax()] = True  # all but the margins
        names, width = numbered(kept.sum()), int(np.median(lengths[rows]))
    else:
        row, width = cells[header], lengths[header]
        if width == len(row) - 1 == lengths[rows].min() - 1 and _has_row_names(row, cells[rows, 0]):
            row, width = np.roll(row, 1), width + 1
        kept |= row != ""  # a column with neither name nor value is a margin
        names = row[kept].tolist()
    # An empty line is no row, except in a single column, where that is how a gap looks.
    is_row = filled.any(axis=1) | (lengths > 1) | (cells.shape[1] == 1)
    is_row[skipped] = False
    body = start + np.flatnonzero(is_row[start:end])
    return Table(
        *(name, source, names, cells[body][:, kept], body + 1, header is not None, separator),
        layout=layout,
        places=np.flatnonzero(kept).tolist(),
        width=int(width),
        header_row=0 if header is None else int(header) + 1,
        second_headers=cells[second][:, kept].tolist(),
        skipped=[int(row) + 1 for row in skipped],
    )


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


def _repeats(cells: Array, header: int, rows: Array) -> list[int]:
    """The rows that repeat the header, as where files were joined end to end."""
    if cells.shape[1] == 1 or not any(map(is_word, cells[header])):
        return []
    alike = rows[cells[rows, 0] == cells[header, 0]]
    return alike[(cells[alike] == cells[header]).all(axis=1)].tolist()


def _has_row_names(header: Array, first_column: Array) -> bool:
    """Whether a header that is one name short is R's, which has no name for the IDs."""
    counted = first_column.tolist() == numbered(len(first_column))
    return (counted or holds_ids(first_column)) and not ID_COLUMN.fullmatch(header[0])

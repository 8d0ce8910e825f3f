"""Finds the row of column names, below any title."""

from itertools import pairwise

import numpy as np

from imcbench.data.readers.cells import HEAD_ROWS
from imcbench.data.readers.ids import names_ids
from imcbench.data.readers.numbers import is_number, is_word
from imcbench.data.views import Array

_TITLE_ROWS = 10


def find_header(cells: Array) -> tuple[int | None, int]:
    """The header's position, if there is one, and that of the first row of data.

    `cells` has no blank row or column.
    """
    head = cells[:HEAD_ROWS]
    # A header fills every column, but for the corner above the IDs. A title fills few.
    filled = (head[:, min(1, head.shape[1] - 1) :] != "").sum(axis=1)
    first = int(filled.argmax())
    if _heads(head[first], head[first + 1 :]):
        return first, first + 1
    wordy = [r for r, row in enumerate(head[:_TITLE_ROWS]) if not any(map(is_number, row))]
    for row in wordy:
        # It may also leave columns unnamed, or follow a title that is as wide as the table.
        has_gaps = row < first and sum(map(is_word, head[row])) > 1 and row + 1 not in wordy
        if has_gaps or (filled[row] and _heads_ids(head[row], head[row + 1 :])):
            return row, row + 1
    titles = 0
    if all(not is_word(cell) for cell in head[first:, 0]):
        while titles < first and not filled[titles] and is_word(head[titles, 0]):
            titles += 1
    return None, titles


def _heads(row: Array, below: Array) -> bool:
    if not len(below):
        return not any(map(is_number, row))
    if _heads_ids(row, below):
        return True
    row, columns = row[:HEAD_ROWS], below[:, :HEAD_ROWS].T
    numeric = np.array([sum(map(is_number, c)) > sum(map(is_word, c)) for c in columns])
    numbers = sum(map(is_number, row))
    if words := sum(map(is_word, row[numeric])):
        return words > numbers
    if not numbers and not numeric.any():
        # Among words alone, a name is what does not come again below.
        return not any(cell in column for cell, column in zip(row, columns, strict=True))
    return _numbers_columns(row[numeric], columns[numeric])


def _numbers_columns(row: Array, columns: Array) -> bool:
    """Whether it rises evenly, like years or pandas' 0, 1, 2…, too neatly to be a sample."""
    if not len(row) or not all(map(str.isdecimal, row)):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(row)}
    if len(steps) > 1 or min(steps, default=1) <= 0:
        return False
    from_zero = row.tolist() == _counting(len(row))
    if any(cell.lstrip("-").isdecimal() for cell in columns.ravel()):
        return len(row) >= (4 if from_zero else 8)
    return from_zero or len(row) >= 3


def _heads_ids(row: Array, below: Array) -> bool:
    """Whether the first cell is a name for IDs, or an empty corner above them."""
    column = below[:, 0].tolist()
    if row[0]:
        return names_ids(row[0]) and row[0] not in column
    distinct = len(set(column)) == len(column) > 0
    return distinct and (column == _counting(len(column)) or all(map(is_word, column)))


def _counting(count: int) -> list[str]:
    return [str(number) for number in range(count)]

"""Finds the row of column names, below any title."""

import numpy as np

from imcbench.data.readers.cells import HEAD_ROWS
from imcbench.data.readers.ids import names_ids
from imcbench.data.readers.numbers import is_number, is_word
from imcbench.data.views import Array


def find_header(cells: Array) -> tuple[int | None, int]:
    """The header's position, if there is one, and that of the first row of data.

    `cells` has no blank row or column, and no None.
    """
    head = cells[:HEAD_ROWS]
    # A header fills every column, but for the corner above the IDs. A title fills few.
    filled = (head[:, min(1, head.shape[1] - 1) :] != "").sum(axis=1)
    fullest = int(filled.argmax())
    for row in range(fullest + 1):
        possible = row == fullest or (filled[row] and not any(map(is_number, head[row])))
        if possible and _heads_data(head[row], head[row + 1 :], is_fullest=row == fullest):
            return row, row + 1
    numeric_start = any(map(is_number, head[fullest:, 0]))
    titles = 0
    while numeric_start and titles < fullest and not filled[titles] and is_word(head[titles, 0]):
        titles += 1
    return None, titles


def _heads_data(row: Array, below: Array, *, is_fullest: bool) -> bool:
    if not len(below):
        return any(map(is_word, row))
    if not is_fullest:
        # A header with unnamed columns, unless a better one follows.
        following = any(not any(map(is_number, r)) and all(r[1:] != "") for r in below[:10])
        return not following and any(map(is_number, below[0])) and sum(map(is_word, row)) > 1
    if names_ids(row[0]) and row[0] not in below[:, 0]:
        return True
    columns = below[:, :HEAD_ROWS].T
    numeric = np.array([sum(map(is_number, c)) > sum(map(is_word, c)) for c in columns])
    words = np.array([is_word(cell) for cell in row[:HEAD_ROWS]])
    if words[numeric].any():
        return words[numeric].sum() >= sum(map(is_number, row[:HEAD_ROWS])) / 2
    if not any(map(is_number, row)) and not numeric.any():
        # Among words alone, a name is what does not come again below.
        return not any(cell in column for cell, column in zip(row, columns, strict=False))
    return _numbers_columns(row, below)


def _numbers_columns(row: Array, below: Array) -> bool:
    """Whether the row is 0, 1, 2…, as pandas heads unnamed columns, or tops a column of IDs."""
    if row[0] == "" and all(below[:, 0] != "") and len(set(below[:, 0])) == len(below):
        counted = below[:, 0].tolist() == [str(number) for number in range(len(below))]
        if counted or all(map(is_word, below[:, 0])):
            return True
    if row.tolist() != [str(number) for number in range(len(row))]:
        return False
    return len(row) > 3 or not any(cell.lstrip("-").isdecimal() for cell in below.ravel())

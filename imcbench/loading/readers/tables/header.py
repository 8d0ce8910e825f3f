"""Where a table's data begins and ends: below any title and header, and above any footer."""

from itertools import filterfalse, pairwise

import numpy as np

from imcbench.data.views import Array
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.numbers import MISSING_WORDS, is_gap, is_number, is_word
from imcbench.loading.readers.tables.files import HEAD_ROWS
from imcbench.loading.readers.tables.roles import FEATURE_COLUMN, ID_COLUMN

_TITLE_ROWS = 10
_SECOND_HEADERS = 5


def find_header(cells: Array) -> tuple[int | None, int]:
    """The header's position, if there is one, and else the number of title rows.

    `cells` has no blank row or column.
    """
    head = cells[:HEAD_ROWS]
    # A header fills every column, but for the corner above the IDs. A title fills few.
    filled = (head[:, min(1, head.shape[1] - 1) :] != "").sum(axis=1)
    first = int(filled.argmax())
    if _is_header(head[first], head[first + 1 :]):
        return first, 0
    wordy = [r for r, row in enumerate(head[:_TITLE_ROWS]) if not any(map(is_number, row))]
    for row in wordy:
        # It may also leave columns unnamed, or follow a title that is as wide as the table.
        has_gaps = row < first and sum(map(is_word, head[row])) > 1 and row + 1 not in wordy
        if has_gaps or (filled[row] and _is_above_ids(head[row], head[row + 1 :])):
            return row, 0
    titles = 0
    if not any(map(is_word, head[first:, 0])):
        while titles < first and not filled[titles] and is_word(head[titles, 0]):
            titles += 1
    return None, titles


def count_second_headers(rows: Array, options: ReadOptions, is_known: bool) -> int:
    """How many of the first rows have words, such as units, above the columns' numbers."""
    for count, row in enumerate(rows[: min(_SECOND_HEADERS, len(rows) - 1)]):
        if is_number(row[-1]):
            return count
        below = rows[count + 1 :].T
        numeric = [sum(map(is_number, column)) > len(column) / 3 for column in below]
        cells = [cell for cell in row[numeric] if not is_gap(cell, options.na_values)]
        if any(is_number(cell.lstrip("<>= ")) for cell in cells):
            return count
        if len(cells) < (1 if is_known or not row[0] else max(2, sum(numeric) / 2)):
            return count
    return min(_SECOND_HEADERS, len(rows) - 1)


def is_note(row: Array) -> bool:
    """Whether a row that is not blank holds a single phrase, such as a source."""
    first, *others = row[row != ""]
    return not others and " " in first and not is_number(first) and len(first) > 15


def holds_ids(column: Array) -> bool:
    """Whether most values differ and are text, or are numbers padded like 007."""
    tried = column[:: 1 + len(column) // 1000]
    textual = sum(not is_number(cell) for cell in tried if cell) > len(tried) / 2
    padded = all(map(str.isdecimal, column)) and any(c[0] == "0" and len(c) > 1 for c in column)
    return (textual or padded) and len(set(column)) > 0.8 * len(column)


def numbered(count: int, start: int = 1) -> list[str]:
    return [str(start + number) for number in range(count)]


def _is_header(row: Array, below: Array) -> bool:
    if not len(below):
        return not any(map(is_number, row))
    if _is_above_ids(row, below):
        return True
    row, columns = row[:HEAD_ROWS], below[:, :HEAD_ROWS].T
    numeric = np.array([_is_mostly_numbers(column) for column in columns])
    numbers = sum(map(is_number, row))
    if words := sum(map(is_word, row[numeric])):
        return words > numbers
    if not numbers and not numeric.any():
        # In a table of words, a column's name does not occur again in the column.
        return not any(cell in column for cell, column in zip(row, columns, strict=True))
    return _is_numbered_header(row[numeric], columns[numeric])


def _is_mostly_numbers(column: Array) -> bool:
    others = list(filterfalse(is_number, column))
    return len(column) - len(others) > sum(cell.lower() not in MISSING_WORDS for cell in others)


def _is_numbered_header(row: Array, columns: Array) -> bool:
    """Whether the row rises in equal steps, like years or the 0, 1, 2… that pandas writes."""
    if not len(row) or not all(map(str.isdecimal, row)):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(row)}
    if len(steps) > 1 or min(steps, default=1) <= 0:
        return False
    from_zero = row.tolist() == numbered(len(row), 0)
    # Where the data has whole numbers too, a short row could rise evenly by chance.
    if any(cell.lstrip("-").isdecimal() for cell in columns.ravel()):
        return len(row) >= (4 if from_zero else 8)
    return from_zero or len(row) >= 3


def _is_above_ids(row: Array, below: Array) -> bool:
    """Whether the row starts with a name for IDs, or with an empty corner above them."""
    column = below[:, 0].tolist()
    if row[0]:
        is_name = ID_COLUMN.fullmatch(row[0]) or FEATURE_COLUMN.fullmatch(row[0])
        return bool(is_name) and not any(
            other[0] == row[0] and (other != row).any() for other in below
        )
    distinct = len(set(column)) == len(column) > 0
    return distinct and (column == numbered(len(column), 0) or all(map(is_word, column)))

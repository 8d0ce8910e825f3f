"""Reads a whole text file into the columns that its `head` shows, as numbers or as text."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import MAX_SAMPLES
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.numbers import is_gap, is_number, parse
from imcbench.loading.readers.tables.cells import as_text
from imcbench.loading.readers.tables.features import decimal_mark
from imcbench.loading.readers.tables.files import (
    text_size,
)
from imcbench.loading.readers.tables.head import TextFile
from imcbench.loading.readers.tables.roles import (
    ID_COLUMN,
    LABEL_COLUMN,
    LABEL_TABLE,
)
from imcbench.loading.readers.tables.rows import row_blocks
from imcbench.loading.readers.tables.selecting import with_layout_columns
from imcbench.loading.readers.tables.table import Table, matching, without

_DIGITS = str.maketrans("", "", "0123456789.,+-eE")
_LEADING_COLUMNS = 10


def read_body(
    file: TextFile, convert: Callable[[Any], Array] = as_text, late: frozenset[int] = frozenset()
) -> Table:
    """The table. Unless it is read `as_text`, it has only the columns that its layout uses.

    If words turn up below the head, among numbers or in a margin, the file is read again with
    those `late` places as text. `convert` makes the text of Arrow's strings.
    """
    options, whole = file.options, file.table(late) if late else file.top
    top = whole if file.as_text else with_layout_columns(whole, options)
    places, columns = np.array(top.places), list(range(len(top.columns)))
    textual = columns if file.as_text else _text_columns(top, late, options)
    numeric = without(columns, textual)
    decimal = options.decimal
    with suppress(InputError):  # `features` looks further down
        decimal = decimal or decimal_mark(top, numeric, default="")
    # Between semicolons, a point may group thousands, so it makes no plain number.
    swapped = {",": ".,", "": "." * (file.separator == ";")}.get(decimal, "")
    read = partial(_number, decimal, options.na_values)
    margins = np.setdiff1d(range(whole.width), whole.places)
    in_order = np.sort(places[textual])  # a layout may have moved its names and flags

    # Room for the values is guessed from the head, since joining the blocks would copy them all.
    guess = 1.2 * text_size(file.path) / max(len(file.head[-1]), 2 * file.width)
    values, end = np.empty(int(min(guess, MAX_SAMPLES)) * len(numeric)), 0
    skipped = [row for row in top.skipped if row < top.rows[0]]
    parts, found = [], set[int]()
    for cells, rows in row_blocks(file, whole, skipped):
        start, end = end, end + len(rows) * len(numeric)
        if end > len(values):
            values.resize(end * 3 // 2, refcheck=False)
        has_words = cells.numbers(places[numeric], values[start:end], swapped, read)
        found.update(places[numeric][has_words], margins[cells.has_text(margins).any(axis=0)])
        parts.append((cells.strings(in_order), cells.is_filled, rows))
    if found:
        del parts, values
        return read_body(file, convert, late | found)

    strings, *others = zip(*parts, strict=True)
    is_filled, rows = map(np.concatenate, others)
    words = convert(pa.chunked_array(strings)).reshape(len(rows), len(textual))
    if not np.array_equal(in_order, places[textual]):
        words = words[:, np.searchsorted(in_order, places[textual])]
    table = replace(top, cells=words, rows=rows, is_filled=is_filled, skipped=skipped)
    if numeric:
        values.resize(end, refcheck=False)
        table.numbers = values.reshape(len(rows), len(numeric))
        table.text_columns, table.decimal = textual, decimal
    return table


def _text_columns(top: Table, late: frozenset[int], options: ReadOptions) -> list[int]:
    """The columns that hold words, or may be IDs, labels or categories, where 007 is not 7."""
    names, categorical = top.columns, top.categorical(options)
    is_of_labels = len(names) < 3 and (
        LABEL_TABLE.fullmatch(top.name) or top.name == options.labels
    )
    if is_of_labels or matching(top.text(0).tolist(), *options.categorical):  # as rows may be too
        return list(range(len(names)))
    given = [options.id_column, options.labels, options.labels.partition(":")[2], *options.drop]
    found = {*top.matching(*given, *options.long[:2], *options.long[3:]), *categorical}
    found.update(top.called(LABEL_COLUMN), top.called(ID_COLUMN), top.flag_columns)
    if top.layout or not names[0] or not any((parse(cell) or 0) % 1 > 0 for cell in top.text(0)):
        found.add(0)
    for column, cells in enumerate(top.cells.T.tolist()):
        tried = set(cells) if "".join(cells).translate(_DIGITS) else cells[:1]
        has_words = not all(is_number(cell) or is_gap(cell, options.na_values) for cell in tried)
        may_describe = column < _LEADING_COLUMNS and not any(cells)  # a few rows further down
        if has_words or may_describe or top.places[column] in late:
            found.add(column)
    return sorted(found)


def _number(decimal: str, na_values: Sequence[str], cell: str) -> float | None:
    """NaN for a gap. None for a word, and for a number that an unknown mark leaves in doubt."""
    if is_gap(cell, na_values):
        return np.nan
    return parse(cell, decimal or ".") if decimal or not {*cell} & {*".,"} else None

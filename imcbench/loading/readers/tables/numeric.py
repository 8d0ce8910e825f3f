"""The quick way to read a clean table of numbers.

The result is that of `parsing`. Whatever is not plainly clean is left to `parsing`, which also
words every error.
"""

import csv
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from imcbench.loading.limits import MAX_SAMPLES
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.numbers import is_number, parse
from imcbench.loading.readers.tables.blocks import blocks, require
from imcbench.loading.readers.tables.cells import (
    HEAD_CHARACTERS,
    HEAD_ROWS,
    find_separator,
    open_text,
    split_lines,
)
from imcbench.loading.readers.tables.header import find_header, is_footer, numbered
from imcbench.loading.readers.tables.roles import ID_COLUMN, LABEL_COLUMN
from imcbench.loading.readers.tables.table import Table, matching
from imcbench.loading.readers.tables.transposing import annotation_columns

MIN_BYTES = 100_000  # below this, there is no time to save


def numeric_table(path: Path, name: str, options: ReadOptions) -> Table | None:
    """The table, before any transposing, or None if it needs the general way."""
    if path.stat().st_size < MIN_BYTES or options.decimal == "," or name in options.categorical:
        return None
    try:
        with open_text(path, options) as file:
            table = _without_rows(file, name, str(path), options)
            file.seek(0)
            return _with_rows(table, file, options)
    except (ValueError, csv.Error):
        return None


def _without_rows(file: IO[str], name: str, source: str, options: ReadOptions) -> Table:
    """The table's columns. The first line must be its header, or its first sample."""
    first = file.readline().removeprefix("\ufeff")
    # The header is inferred from the top left corner, so long lines need not be kept whole.
    starts = [line[:HEAD_CHARACTERS] for line in chain([first], islice(file, HEAD_ROWS - 1))]
    separator = options.separator or find_separator(starts)
    require(separator in ",\t " and len(starts) > 1 and "\0" not in first)
    row = [cell.strip() for cell in split_lines([first], separator, strict=True)[0]]
    require(len(row) > 2 and all(row[1:]))
    corner = [split_lines([line], separator)[0][: HEAD_ROWS + 1] for line in starts if line != "\n"]
    require(all(len(line) == min(len(row), HEAD_ROWS + 1) for line in corner))
    head = np.array([[cell.strip() for cell in line[:HEAD_ROWS]] for line in corner], object)
    head = head[(head != "").any(axis=1)]
    require(len(head) > 1 and any(head[:, 0]))
    if options.header_row:
        require(options.header_row in ("1", NONE))
        has_header = options.header_row == "1"
    else:
        header, titles = find_header(head)
        require(not header and not titles)
        has_header = header == 0
    names = row if has_header else numbered(len(row))
    if options.samples_in == "columns":
        require(has_header)
        text = [0, *annotation_columns(names)]
    else:
        has_fraction = any((parse(cell) or 0) % 1 > 0 for cell in head[1:, 0])
        text = [*([] if names[0] and has_fraction else [0]), *_read_as_text(names, options)]
    text_columns = sorted({*text, *matching(names, *options.drop)})
    require(len(text_columns) < min(len(names), HEAD_ROWS))
    empty = np.empty(0)
    return Table(name, source, names, empty, empty, has_header, separator, None, text_columns)


def _read_as_text(names: list[str], options: ReadOptions) -> list[int]:
    """The columns that may be IDs, labels or categories, where 007 is not 7."""
    given = [options.id_column, options.labels, options.labels.partition(":")[2]]
    named = [c for c, name in enumerate(names) if LABEL_COLUMN.fullmatch(name)]
    if options.samples_in != "columns":
        named += [c for c, name in enumerate(names) if ID_COLUMN.fullmatch(name)]
    return named + matching(
        names, *given, *options.long[:2], *options.long[3:], *options.categorical
    )


def _with_rows(table: Table, file: IO[str], options: ReadOptions) -> Table:
    if table.has_header:
        file.readline()
    numbers, text, is_row = map(np.concatenate, zip(*blocks(file, table), strict=True))
    rows = np.arange(len(numbers)) + 1 + table.has_header
    table = replace(table, cells=text, numbers=numbers, rows=rows)
    require(len(rows) < MAX_SAMPLES)
    last = table.filled.nonzero()[0].max()
    require(not is_footer(np.append(text[last], "" if np.isnan(numbers[last]).all() else "0")))
    if options.samples_in == "columns":
        names = table.text(0).tolist()
        require(not all(map(is_number, names)) and not _read_as_text(names, options))
    return table.only(is_row)

"""The quick way to read a clean table of numbers, a block of lines at a time.

The result is that of `parsing`. Whatever is not plainly clean is left to `parsing`, which also
words every error.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from packaging.version import Version

from imcbench.data.views import Array
from imcbench.loading.limits import MAX_SAMPLES
from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers.numbers import is_number, parse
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
_BLOCK_CHARACTERS = 1_500_000
_GAPS = ["", "NA", "NaN", "nan"]
# Before 3.1, pandas rounds the last digit differently from Python unless it is asked not to.
_EXACT: dict[str, Any] = (
    {"float_precision": "round_trip"} if Version(pd.__version__) < Version("3.1") else {}
)


class _NotClean(ValueError):
    pass


def numeric_table(path: Path, name: str, options: ReadOptions) -> Table | None:
    """The table, before any transposing, or None if it needs the general way."""
    if path.stat().st_size < MIN_BYTES or options.decimal == "," or name in options.categorical:
        return None
    try:
        with open_text(path, options) as file:
            first = file.readline().removeprefix("\ufeff")
            table = _without_rows(first, file, name, str(path), options)
            file.seek(0)
            file.readline()
            blocks = chain([] if table.has_header else [[first]], _blocks(file))
            return _with_rows(table, blocks, options)
    except (ValueError, csv.Error):
        return None


def _require(condition: object) -> None:
    if not condition:
        raise _NotClean


def _without_rows(first: str, file: IO[str], name: str, source: str, options: ReadOptions) -> Table:
    """The table's columns. The `first` line must be its header, or its first sample."""
    # The header is inferred from the top left corner, so long lines need not be kept whole.
    starts = [line[:HEAD_CHARACTERS] for line in chain([first], islice(file, HEAD_ROWS - 1))]
    separator = options.separator or find_separator(starts)
    _require(separator in ",\t " and len(starts) > 1 and "\0" not in first)
    row = [cell.strip() for cell in split_lines([first], separator, strict=True)[0]]
    _require(len(row) > 2 and all(row[1:]))
    corner = [split_lines([line], separator)[0][: HEAD_ROWS + 1] for line in starts if line != "\n"]
    _require(all(len(line) == min(len(row), HEAD_ROWS + 1) for line in corner))
    head = np.array([[cell.strip() for cell in line[:HEAD_ROWS]] for line in corner], object)
    head = head[(head != "").any(axis=1)]
    _require(len(head) > 1 and any(head[:, 0]))
    if options.header_row:
        _require(options.header_row in ("1", NONE))
        has_header = options.header_row == "1"
    else:
        header, titles = find_header(head)
        _require(not header and not titles)
        has_header = header == 0
    names = row if has_header else numbered(len(row))
    if options.samples_in == "columns":
        _require(has_header)
        text = [0, *annotation_columns(names)]
    else:
        has_fraction = any((parse(cell) or 0) % 1 > 0 for cell in head[1:, 0])
        text = [*([] if names[0] and has_fraction else [0]), *_read_as_text(names, options)]
    text_columns = _out_to_the_edges([*text, *matching(names, *options.drop)], len(names))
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


def _out_to_the_edges(columns: list[int], width: int) -> list[int]:
    """All columns but the longest run between these, so that the numbers are side by side."""
    bounds = sorted({-1, *columns, width})
    longest = int(np.diff(bounds).argmax())
    start, end = bounds[longest] + 1, bounds[longest + 1]
    _require(start < end and width - (end - start) <= HEAD_ROWS)
    return [*range(start), *range(end, width)]


def _with_rows(table: Table, blocks: Iterator[list[str]], options: ReadOptions) -> Table:
    parsed, last = [], ""
    for lines in blocks:
        parsed.append(_parse_block(lines, table))
        last = lines[-1]
    numbers, text = map(np.concatenate, zip(*parsed, strict=True))
    rows = np.arange(len(numbers)) + 1 + table.has_header
    table = replace(table, cells=text, numbers=numbers, rows=rows)
    last_row = np.array([cell.strip() for cell in split_lines([last], table.separator)[0]], object)
    _require(len(rows) < MAX_SAMPLES and not (any(last_row) and is_footer(last_row)))
    if options.samples_in == "columns":
        names = table.text(0).tolist()
        _require(not all(map(is_number, names)) and not _read_as_text(names, options))
    return table


def _blocks(file: IO[str]) -> Iterator[list[str]]:
    while lines := file.readlines(_BLOCK_CHARACTERS):
        if lines[-1] == "\n":  # empty lines may only close the file
            _require(not file.read(1))
            while lines and lines[-1] == "\n":
                lines.pop()
        if lines:
            yield lines


def _parse_block(lines: list[str], table: Table) -> tuple[Array, Array]:
    """The numbers and the text."""
    separator, width, n_text = table.separator, len(table.columns), len(table.text_columns)
    _require(set(map(str.count, lines, repeat(separator))) == {width - 1})
    n_leading = sum(column == place for place, column in enumerate(table.text_columns))
    text = np.empty((len(lines), n_text), object)
    rest = lines
    for place in range(n_leading):
        parts = list(chain.from_iterable(map(str.partition, rest, repeat(separator))))
        text[:, place], rest = _cleaned(parts[::3]), parts[2::3]
    for place in reversed(range(n_leading, n_text)):
        text[:, place] = _cleaned([line.rpartition(separator)[2].rstrip("\n") for line in rest])
        rest = [line.rpartition(separator)[0] + "\n" for line in rest]
    values = _parse_numbers(rest, separator).reshape(len(lines), width - n_text)
    if has_gaps := (gaps := np.isnan(values)).any():
        # A row of NA is a sample, and a row of nothing is blank. Both are NaN here.
        blank = np.flatnonzero(gaps.all(axis=1) & (text == "").all(axis=1))
        _require(not any(rest[row].strip(f"{separator}\n") for row in blank))
    _require(separator != " " or not (has_gaps or (text == "").any()))
    return values, text


def _cleaned(cells: list[str]) -> list[str]:
    """The cells without their quotes, which must be plain ones as R writes them."""
    joined = "".join(cells)
    if '"' in joined:
        cells = [c[1:-1] if len(c) > 1 and c[0] == c[-1] == '"' else c for c in cells]
        _require('"' not in "".join(cells))
    _require("\0" not in joined)
    _require("," not in joined or not any("," in c and is_number(c.strip()) for c in cells))
    return list(map(str.strip, cells))


def _parse_numbers(lines: list[str], separator: str) -> Array:
    """All numbers are read as one column, since pandas spends time on each column."""
    # The first number keeps pandas from reading True and False as numbers.
    text = "".join(["0.5\n", *lines, "" if lines[-1].endswith("\n") else "\n"])
    _require("\0" not in text)
    column = text.encode().translate(bytes.maketrans(separator.encode(), b"\n"))
    frame = pd.read_csv(
        io.BytesIO(column),
        sep=separator,
        header=None,
        dtype=float,
        na_values=_GAPS,
        keep_default_na=False,
        skip_blank_lines=False,
        quoting=csv.QUOTE_NONE,
        low_memory=False,
        **_EXACT,
    )
    return frame[0].to_numpy()[1:]

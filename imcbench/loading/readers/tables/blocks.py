"""Parses the lines of a clean table with pyarrow, which is imported late because that is slow."""

from collections.abc import Iterator
from itertools import compress
from typing import IO, Any

import numpy as np

from imcbench.data.views import Array
from imcbench.loading.readers.numbers import is_number
from imcbench.loading.readers.tables.table import Table

_BLOCK_CHARACTERS = 1_000_000
_WIDE = 500  # columns
_GAPS = ["", "NA", "NaN", "nan"]


def require(condition: object) -> None:
    if not condition:
        raise ValueError("The table is not plainly clean.")


def blocks(file: IO[str], table: Table) -> Iterator[tuple[Array, Array, Array]]:
    """For each block of lines: its numbers, its text, and which of its lines are not empty."""
    is_text = np.isin(np.arange(len(table.columns)), table.text_columns)
    parse = _by_cell if len(is_text) > _WIDE else _by_column
    while block := file.read(_BLOCK_CHARACTERS) + file.readline():
        values, cells, n_gaps = parse(block, table.separator, is_text)
        text = np.array(_cleaned(cells), object).reshape(len(values), -1)
        gaps, is_row = np.isnan(values), np.ones(len(values), bool)
        require(gaps.sum() == n_gaps)  # pyarrow also reads words such as -nan as NaN
        if n_gaps and (blank := gaps.all(axis=1) & (text == "").all(axis=1)).any():
            # A row of NA is a sample, one of separators is blank, and an empty line is no row.
            lines = list(compress(block.split("\n"), blank))
            require(not "".join(lines).strip(table.separator))
            is_row[blank] = list(map(bool, lines))
        require(table.separator != " " or not (gaps[is_row].any() or "" in text[is_row]))
        yield values, text, is_row


def _by_column(block: str, separator: str, is_text: Array) -> tuple[Array, list[str], int]:
    """The numbers, the cells of text row by row, and the number of gaps."""
    parsed = _read_csv(block, separator, is_text)
    [numbers] = parsed.select(np.flatnonzero(~is_text).tolist()).to_batches()
    text = np.array([column.to_numpy() for column in compress(parsed.columns, is_text)])
    values = numbers.to_tensor(null_to_nan=True).to_numpy().copy()  # frees pyarrow's memory
    return values, text.T.ravel().tolist(), sum(column.null_count for column in numbers.columns)


def _by_cell(block: str, separator: str, is_text: Array) -> tuple[Array, list[str], int]:
    """The same, with all cells read as one column, since pyarrow spends time on each column."""
    from pyarrow import array, compute

    blank = separator * (len(is_text) - 1)
    lines = [line or blank for line in block.removesuffix("\n").split("\n")]
    require(all(line.count(separator) == len(blank) for line in lines))
    column = "\n".join([*lines, ""]).replace(separator, "\n")
    cells, is_text = _read_csv(column, separator, [True])[0], np.tile(is_text, len(lines))
    numbers = (compute.ascii_trim(cells, " ") if " " in column else cells).filter(~is_text)
    numbers = compute.if_else(compute.is_in(numbers, array(_GAPS)), None, numbers).cast("float64")
    values = numbers.to_numpy().reshape(len(lines), -1).copy()
    return values, cells.filter(is_text).to_pylist(), numbers.null_count


def _read_csv(block: str, separator: str, is_text: Any) -> Any:
    from pyarrow import csv, py_buffer

    types = {str(c): "string" if text else "float64" for c, text in enumerate(is_text)}
    return csv.read_csv(
        py_buffer(block.encode()),
        csv.ReadOptions(column_names=list(types), use_threads=False, block_size=2**30),
        # With quotes on, pyarrow would pass a stray one, which `parsing` refuses.
        csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, null_values=_GAPS),
    )


def _cleaned(cells: list[str]) -> list[str]:
    """The cells without their quotes, which must be plain ones as R writes them."""
    joined = "".join(cells)
    if '"' in joined:
        cells = [c[1:-1] if len(c) > 1 and c[0] == c[-1] == '"' else c for c in cells]
        require('"' not in "".join(cells))
    require("\0" not in joined)
    require("," not in joined or not any("," in c and is_number(c.strip()) for c in cells))
    return list(map(str.strip, cells))

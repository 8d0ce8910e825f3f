"""Parses the lines of a regular table with pyarrow, which is imported late as that is slow."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imcbench.data.views import Array
from imcbench.loading.readers.numbers import GAPS_AMONG_NUMBERS, is_number

_WIDE = 500  # columns
_QUOTED = re.compile(r'"[^"\n]*"')
_STAND_IN = "\x1f"  # for a separator between quotes


class Block(NamedTuple):
    numbers: Array
    text: Array
    is_filled: Array


def require(condition: object) -> None:
    if not condition:
        raise ValueError("The table is not plainly regular.")


class Parser:
    """Reads the columns at the places `numbers` and `text`, and raises ValueError if in doubt.

    Columns that are not `known` are margins, and must stay empty. `decimal` is "" if it is unknown.
    """

    def __init__(
        self,
        width: int,
        numbers: list[int],
        text: list[int],
        known: list[int],
        separator: str,
        decimal: str,
        na_values: Sequence[str],
    ) -> None:
        require(max(known) < width and separator.isascii() and separator != decimal)
        self.width, self.numbers, self.n_text = width, numbers, len(text)
        self.text = text + sorted(set(range(width)) - set(known))
        self.separator, self.decimal = separator, decimal
        spellings = (str.lower, str.upper, str.title, str.capitalize)
        self.gaps = [*{spell(word) for word in GAPS_AMONG_NUMBERS for spell in spellings}, "NaN"]
        self.gaps += [word for word in na_values if not is_number(word)]

    def parse(self, block: str) -> Block:
        """The block has whole lines, none of them empty."""
        require("\0" not in block and _STAND_IN not in block)
        require(self.decimal or self.separator != ";" or "." not in block)  # 1.234 may be 1234
        read = self._by_cell if self.width > _WIDE else self._by_column
        numbers, columns, n_gaps = read(block)
        require(np.isnan(numbers).sum() == n_gaps)  # pyarrow also reads words such as -nan as NaN
        text = np.empty((len(numbers), len(columns)), object)
        for place, column in enumerate(columns):
            text[:, place] = self._cleaned(column)
        require(not text[:, self.n_text :].any())
        is_filled = np.ones(len(numbers), bool)
        if n_gaps and (blank := np.flatnonzero(np.isnan(numbers).all(axis=1))).size:
            lines = block.split("\n")
            require(all(lines[at] for at in blank))
            # A row of NA is a sample, and one of separators is blank.
            is_filled[blank] = [bool(lines[at].strip(f'{self.separator}" ')) for at in blank]
        if self.separator == " ":
            require("  " not in block and " \n" not in block and "\n " not in f"\n{block}")
        return Block(numbers, text[:, : self.n_text], is_filled)

    def _by_column(self, block: str) -> tuple[Array, list[Any], int]:
        """The numbers, the columns of text, and the number of gaps."""
        types = dict.fromkeys(self.numbers, "float64") | dict.fromkeys(self.text, "string")
        parsed = self._read_csv(block, self.width, types)
        [numbers] = parsed.select(range(len(self.numbers))).to_batches()
        values = numbers.to_tensor(null_to_nan=True).to_numpy().copy()  # frees pyarrow's memory
        n_gaps = sum(column.null_count for column in numbers.columns)
        return values, parsed.columns[len(self.numbers) :], n_gaps

    def _by_cell(self, block: str) -> tuple[Array, list[Any], int]:
        """The same, with all cells read as one column, since pyarrow spends time on each column."""
        from pyarrow import array, compute

        if '"' in block:
            block = _QUOTED.sub(lambda cell: cell[0].replace(self.separator, _STAND_IN), block)
        codes = np.frombuffer(block.encode(), "u1").copy()
        ends = np.flatnonzero((codes == ord(self.separator)) | (codes == ord("\n")))
        require(len(ends) % self.width == 0)
        is_last = (codes[ends] == ord("\n")).reshape(-1, self.width)
        require(is_last[:, -1].all() and is_last.sum() == len(is_last))
        codes[ends] = ord("\n")
        cells = self._read_csv(codes, 1, {0: "string"})[0].chunk(0)
        require(len(cells) == len(ends))
        starts = np.arange(0, len(cells), self.width)
        numbers = cells.take((starts[:, None] + np.array(self.numbers)).ravel())
        numbers = compute.ascii_trim(numbers, " ") if " " in block else numbers
        numbers = compute.if_else(compute.is_in(numbers, array(self.gaps)), None, numbers)
        if self.decimal == ",":
            require(not compute.any(compute.match_substring(numbers, ".")).as_py())
            numbers = compute.replace_substring(numbers, ",", ".")
        values = numbers.cast("float64").to_numpy(zero_copy_only=False).reshape(len(starts), -1)
        text = [cells.take(starts + place) for place in self.text]
        text = [compute.replace_substring(column, _STAND_IN, self.separator) for column in text]
        return values.copy(), text, numbers.null_count

    def _read_csv(self, block: str | Array, width: int, types: dict[int, str]) -> Any:
        from pyarrow import csv, py_buffer

        names = {str(place): kind for place, kind in types.items()}
        parsed = csv.read_csv(
            py_buffer(block.encode() if isinstance(block, str) else block),
            csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=False, block_size=2**30
            ),
            csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=names,
                include_columns=list(names),
                null_values=self.gaps,
                decimal_point=self.decimal or ".",
                check_utf8=False,
            ),
        )
        if isinstance(block, str) and '"' in block:  # pyarrow would pass a stray quote
            require(block.count('"') % 2 == 0 and len(parsed) == block.count("\n"))
        return parsed

    def _cleaned(self, column: Any) -> Array:
        from pyarrow import compute

        column = compute.utf8_trim_whitespace(column)
        require(not compute.any(compute.starts_with(column, '"')).as_py())
        return column.to_numpy(zero_copy_only=False)

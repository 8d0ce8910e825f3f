"""Parses the lines of a regular table: with pandas, or with pyarrow if the table is wide."""

import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from packaging.version import Version
from pandas.api.types import infer_dtype

from imcbench.data.views import Array
from imcbench.loading.readers.numbers import GAPS_AMONG_NUMBERS, is_number

_WIDE = 700  # columns
_QUOTED = re.compile(rb'"[^"\n]*"')
_STAND_IN = "\x1f"  # for a separator between quotes
# Earlier versions may get the last bit wrong in a number of more than 15 digits.
_IS_PANDAS_EXACT = Version(pd.__version__) >= Version("3.1")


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
        seen_gaps: list[str],
    ) -> None:
        require(max(known) < width and separator.isascii() and separator != decimal)
        self.width, self.numbers, self.n_text = width, numbers, len(text)
        self.text = text + sorted(set(range(width)) - set(known))
        self.separator, self.decimal = separator, decimal
        self.is_by_cell, self.seen_gaps = width > _WIDE, seen_gaps
        self.converted: list[int] = []
        spellings = (str.lower, str.upper, str.title, str.capitalize)
        self.gaps = [*{spell(word) for word in GAPS_AMONG_NUMBERS for spell in spellings}, "NaN"]
        self.gaps += [word for word in na_values if not is_number(word)]

    def parse(self, block: bytes) -> Block:
        """The block is UTF-8, and has whole lines, none of them empty."""
        require(b"\0" not in block and b"\r" not in block)
        require(self.decimal or self.separator != ";" or b"." not in block)  # 1.234 may be 1234
        if self.separator == " ":
            require(b"  " not in block and b" \n" not in block and b"\n " not in b"\n" + block)
        numbers, text = self._by_cell(block) if self.is_by_cell else self._by_column(block)
        if not (self.is_by_cell or _IS_PANDAS_EXACT or _are_short(numbers)):
            self.is_by_cell = True
            numbers, text = self._by_cell(block)
        if b'"' in block:  # both libraries would pass a stray quote
            require(_count(block, '"') % 2 == 0 and len(numbers) == _count(block, "\n"))
            require('\n"' not in "\n".join(["", *text.flat]))
        require(not text[:, self.n_text :].any())
        is_filled = np.ones(len(numbers), bool)
        suspects = np.flatnonzero(np.isnan(numbers[:, 0]))
        if (blank := suspects[np.isnan(numbers[suspects]).all(axis=1)]).size:
            # A row of NA is a sample, and one of separators is blank.
            lines, signs = block.split(b"\n"), f'{self.separator}" '.encode()
            is_filled[blank] = [bool(lines[at].strip(signs)) for at in blank]
        return Block(numbers, text[:, : self.n_text], is_filled)

    def _by_column(self, block: bytes) -> tuple[Array, Array]:
        frame = self._frame(block)
        last = frame.iloc[:, -1]
        if frame.shape[1] < self.width or last.hasnans or self.width - 1 in self.text:
            expected = len(frame) * (self.width - 1)  # pandas would take a line that is too short
            is_whole = _count(block, self.separator) == expected
            require(is_whole or _count(_QUOTED.sub(b"", block), self.separator) == expected)
        text = np.empty((len(frame), len(self.text)), object)
        for place, column in enumerate(self.text):
            text[:, place] = frame[column].str.strip() if b" " in block else frame[column]
        first, end = self.numbers[0], self.numbers[-1]
        is_run = self.numbers == list(range(first, end + 1))  # which needs no copy
        return (frame.loc[:, first:end] if is_run else frame[self.numbers]).to_numpy(float), text

    def _frame(self, block: bytes) -> pd.DataFrame:
        """Each gap word costs pandas time, and so does being told which columns are text.

        So it gets them only once a block has shown the need.
        """
        is_partial = len(self.numbers) + len(self.text) < self.width
        gaps: Any = self.seen_gaps
        gaps = dict.fromkeys(self.numbers, gaps) if self.converted else gaps
        frame = pd.read_csv(
            io.BytesIO(block),
            sep=self.separator,
            decimal=self.decimal or ".",
            header=None,
            usecols=[*self.numbers, *self.text] if is_partial else None,
            converters=dict.fromkeys(self.converted, str.strip),
            na_filter=bool(self.seen_gaps),
            na_values=gaps,
            keep_default_na=False,
            skipinitialspace=f"{self.separator} ".encode() in block[:10_000],
            skip_blank_lines=False,
            low_memory=False,
        )
        require(frame.columns[-1] == max(self.numbers + self.text))
        kinds: dict[Any, Any] = dict(
            zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        )
        if any(kinds[column].kind not in "iuf" for column in self.numbers):
            require(self.seen_gaps is not self.gaps)
            self.seen_gaps = self.gaps
        elif changed := [
            c for c in self.text if c not in self.converted and not _is_text(frame[c])
        ]:
            self.converted += changed
        else:
            return frame
        return self._frame(block)

    def _by_cell(self, block: bytes) -> tuple[Array, Array]:
        """Reads all cells as one column, since both libraries spend time on each column."""
        from pyarrow import array, compute, csv, py_buffer  # slow to import

        require((stand_in := _STAND_IN.encode()) not in block)
        if b'"' in block:
            block = _QUOTED.sub(lambda m: m[0].replace(self.separator.encode(), stand_in), block)
        codes = np.frombuffer(block, "u1").copy()
        ends = np.flatnonzero((codes == ord(self.separator)) | (codes == ord("\n")))
        require(len(ends) % self.width == 0)
        is_last = (codes[ends] == ord("\n")).reshape(-1, self.width)
        require(is_last[:, -1].all() and is_last.sum() == len(is_last))
        codes[ends] = ord("\n")
        cells = csv.read_csv(
            py_buffer(codes),
            csv.ReadOptions(column_names=["cell"], use_threads=False, block_size=2**30),
            csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types={"cell": "string"}),
        )[0].chunk(0)
        require(len(cells) == len(ends))
        starts = np.arange(0, len(cells), self.width)[:, None]
        numbers = cells.take((starts + np.array(self.numbers)).ravel())
        numbers = compute.ascii_trim(numbers, " ") if b" " in block else numbers
        numbers = compute.if_else(compute.is_in(numbers, array(self.gaps)), None, numbers)
        if self.decimal == ",":
            require(not compute.any(compute.match_substring(numbers, ".")).as_py())
            numbers = compute.replace_substring(numbers, ",", ".")
        values = numbers.cast("float64").to_numpy(zero_copy_only=False)
        require(np.isnan(values).sum() == numbers.null_count)  # pyarrow also reads -nan as NaN
        text = cells.take((starts + np.array(self.text, int)).ravel())
        text = compute.utf8_trim_whitespace(text)
        text = compute.replace_substring(text, _STAND_IN, self.separator)
        words = text.to_numpy(zero_copy_only=False).reshape(len(starts), len(self.text))
        return values.reshape(len(starts), -1).copy(), words  # the copy frees pyarrow's memory


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, "u1") == ord(character)))


def _is_text(column: pd.Series) -> bool:
    """Whether pandas has left every cell as it is written."""
    return infer_dtype(column, skipna=False) == "string" and not column.hasnans


def _are_short(numbers: Array) -> bool:
    """Whether all have at most 13 digits."""
    largest = np.fmax.reduce(np.abs(numbers), axis=None, initial=1)
    decimals = 12 - int(np.log10(min(largest, 1e20)))
    return decimals >= 0 and np.array_equal(numbers, numbers.round(decimals), equal_nan=True)

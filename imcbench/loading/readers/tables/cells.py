"""Splits text into cells, and makes text or numbers of whole columns at once.

CSV readers spend time on every column, and refuse rows of unequal length. Here a cell is only its
start and end, so any shape of table costs the same, and a column that is not asked for nothing.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.readers.numbers import is_number

Places = Sequence[int] | Array

HEAD_CHARACTERS = 10_000  # the separator and the layout are inferred from this much of a line
_NEWLINE, _QUOTE, _SPACE, _ZERO = b'\n" 0'


class Cells:
    """Rows of text, with the `lengths` of each in cells. `places` are columns, counted from 0."""

    def __init__(self, text: str, separator: str, source: object) -> None:
        data = (text if text.endswith("\n") else text + "\n").encode()
        if separator == " ":  # a run of spaces is one, and those around a line are none
            data = re.sub(rb"  +", b" ", data).replace(b" \n", b"\n").replace(b"\n ", b"\n")
            data = data.removeprefix(b" ")
        if not separator.isascii() or not _quoted_well(data, separator):
            data, separator = _rewritten(text, separator, source), ","
        self._data, self._codes = data, (codes := np.frombuffer(data, "u1"))
        self._has_quotes, self._has_spaces = b'"' in data, _is_padded(data, separator)
        ends = np.flatnonzero((codes == ord(separator)) | (codes == _NEWLINE))
        if self._has_quotes:  # they cut the ends into runs, of which every second is quoted
            cuts = np.searchsorted(ends, np.flatnonzero(codes == _QUOTE))
            runs = np.diff(cuts, prepend=0, append=len(ends))
            ends = ends[np.repeat(np.arange(len(runs)) % 2 == 0, runs)]
        # Cell i lies between edges i and i + 1.
        self._edges = np.concatenate([[-1], ends], dtype=np.int32)
        firsts = np.append(0, np.flatnonzero(codes.take(ends) == _NEWLINE) + 1)
        self._firsts, self.lengths = firsts[:-1], np.diff(firsts)
        self._is_grid = bool((self.lengths == self.lengths[0]).all())
        self.is_filled: Array = self.has_text([0])[:, 0]
        if not self.is_filled.all():
            bounds = np.column_stack([self._edges[:-1] + 1, self._edges[1:]])
            is_text = np.less(*self._trimmed(bounds).T)
            self.is_filled = np.logical_or.reduceat(is_text, self._firsts)

    def keep(self, rows: Array) -> None:
        self._firsts, self.lengths = self._firsts[rows], self.lengths[rows]
        self.is_filled, self._is_grid = self.is_filled[rows], False

    def line_of(self, row: int) -> int:
        """The line in which the row starts. A cell may span several."""
        return self._data.count(b"\n", 0, self._edges[self._firsts[row]] + 1)

    def row(self, row: int) -> Array:
        edges = self._edges[self._firsts[row] :][: self.lengths[row] + 1]
        bounds = np.column_stack([edges[:-1] + 1, edges[1:]])
        return as_text(self._strings(self._trimmed(bounds)))

    def has_text(self, places: Places) -> Array:
        return np.less(*self._located(places).T).reshape(len(self.lengths), len(places))

    def strings(self, places: Places) -> Any:
        """The cells row by row, for `as_text`. They are "" past the end of a short row."""
        return self._strings(self._located(places))

    def numbers(
        self, places: Places, out: Array, swapped: str, read: Callable[[str], float | None]
    ) -> Array:
        """Write the values row by row into `out`, and return which of the places hold a word.

        Points and commas among `swapped` first become the other mark. `read` is asked about any
        cell that is then neither a plain number nor empty, and gives None for a word.
        """
        starts, ends = (bounds := self._located(places)).T
        is_plain = self._codes.take(ends - 1) - _ZERO < 10  # it ends in a digit
        is_plain &= starts < ends
        codes = self._codes
        for mark in swapped.encode():
            codes = codes ^ (self._codes == mark).view("u1") * np.uint8(ord(".") ^ ord(","))
        try:
            cast = _in_place(codes, bounds, is_plain).cast(pa.float64())
            out[:] = np.frombuffer(cast.buffers()[1])[: len(cast) : 2]
        except pa.ArrowInvalid:  # as for 1,000 or <0.5
            is_plain[:] = False
        others = np.flatnonzero(~is_plain)
        out[others], is_wordy = np.nan, np.zeros(len(places), bool)
        if (others := others[starts[others] < ends[others]]).size:
            coded = self._strings(bounds.take(others, axis=0)).dictionary_encode()
            found, which = list(map(read, as_text(coded.dictionary))), coded.indices.to_numpy()
            out[others] = np.array(found, float)[which]
            is_wordy[others[np.array([v is None for v in found])[which]] % len(places)] = True
        return is_wordy

    def _located(self, places: Places) -> Array:
        """The start and end of each cell, row by row. The places must rise."""
        wanted, lengths = np.asarray(places, int), self.lengths[:, None]
        bounds = np.empty((len(lengths), len(wanted), 2), np.int32)
        if not bounds.size:
            return bounds.reshape(0, 2)
        if self._is_grid and wanted[-1] - wanted[0] + 1 == len(wanted) and wanted[-1] < lengths[0]:
            run = slice(wanted[0], wanted[-1] + 1)  # the usual case, which needs no search
            before, after = (
                e.reshape(len(lengths), -1) for e in (self._edges[:-1], self._edges[1:])
            )
            np.add(before[:, run], 1, out=bounds[..., 0])
            bounds[..., 1] = after[:, run]
        else:
            at = self._firsts[:, None] + np.minimum(wanted, lengths - 1)
            bounds[..., 1] = self._edges[1:].take(at)
            bounds[..., 0] = np.where(wanted < lengths, self._edges.take(at) + 1, bounds[..., 1])
        return self._trimmed(bounds.reshape(-1, 2))

    def _trimmed(self, bounds: Array) -> Array:
        """The bounds, moved in place past any quotes and then any spaces."""
        (starts, ends), codes = bounds.T, self._codes
        if self._has_quotes:
            bounds[np.flatnonzero(codes.take(starts) == _QUOTE)] += (1, -1)
        for edge, inside, step in [(starts, 0, 1), (ends, -1, -1)] if self._has_spaces else []:
            at = np.flatnonzero(codes.take(edge + inside) == _SPACE)
            while (at := at[starts[at] < ends[at]]).size:
                edge[at] += step
                at = at[codes[edge[at] + inside] == _SPACE]
        return bounds

    def _strings(self, bounds: Array) -> Any:
        cells = _in_place(self._data, bounds, True).take(np.arange(0, bounds.size, 2))
        return compute.replace_substring(cells, '""', '"') if self._has_quotes else cells


def as_text(strings: Any) -> Array:
    """Arrow's strings as Python's, without the white space around them."""
    return np.array(compute.utf8_trim_whitespace(strings), object)


def split_lines(lines: list[str], separator: str, strict: bool = False) -> list[list[str]]:
    lines = [f"{line.strip()}\n" for line in lines] if separator == " " else lines
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def find_separator(head: list[str]) -> str:
    """The one that splits most lines alike. Commas and spaces come last: values may hold them."""
    # Not `csv.Sniffer`: it fails on ordinary files, such as those with a title or one column.
    head, regular = [line[:HEAD_CHARACTERS] for line in head], {}
    for separator in filter("".join(head).__contains__, "\t;|,"):
        rows = zip(split_lines(head, separator), head, strict=False)
        # The number of cells in a line that was cut short says nothing.
        counts = Counter(
            min(len(row), 2) if len(line) == HEAD_CHARACTERS else len(row)
            for row, line in rows
            if any(row)
        )
        n_whole = counts.pop(1, 0)
        if counts and counts.total() >= n_whole:
            regular[separator] = max(counts.values())
    if regular:
        return "\t" if "\t" in regular else max(regular, key=regular.__getitem__)
    # Words with spaces are one column of labels, unless numbers follow names that all differ.
    below = list(filter(None, split_lines(head, " ")))[1:]
    names = [row[0] for row in below if not is_number(row[0])]
    numeric = sum(any(map(is_number, row[1:])) for row in below)
    return " " if numeric > len(below) / 2 and len(set(names)) > len(names) / 2 - 1 else ","


def _quoted_well(data: bytes, separator: str) -> bool:
    """Whether each pair of quotes encloses a whole cell, or is doubled within one."""
    if b'"' not in data:
        return True
    codes = np.frombuffer(data, "u1")
    quotes = np.flatnonzero(codes == _QUOTE)
    beside = codes[np.append(quotes[::2] - 1, quotes[1::2] + 1)]
    return len(quotes) % 2 == 0 and bool(_is_edge(beside, separator).all())


def _is_padded(data: bytes, separator: str) -> bool:
    """Whether any cell may start or end with a space."""
    if separator == " " or b" " not in data:
        return False
    codes = np.frombuffer(data, "u1")
    spaces = np.flatnonzero(codes == _SPACE)
    return bool(_is_edge(codes[np.append(spaces - 1, spaces + 1)], separator).any())


def _is_edge(codes: Array, separator: str) -> Array:
    return (codes == ord(separator)) | (codes == _NEWLINE) | (codes == _QUOTE)


def _rewritten(text: str, separator: str, source: object) -> bytes:
    """The same cells between commas, with regular quotes."""
    try:
        rows = split_lines(io.StringIO(text).readlines(), separator, strict=True)
    except csv.Error as error:
        raise InputError(
            f"{source} is not a regular table ({error}). Look for a stray separator or quote, or "
            "give --separator."
        ) from error
    csv.writer(regular := io.StringIO(), lineterminator="\n").writerows(rows)
    return regular.getvalue().encode()


def _in_place(data: bytes | Array, bounds: Array, is_valid: Any) -> Any:
    """The cells as Arrow's strings, without a copy. What lies between each two is a null."""
    valid = np.zeros((len(bounds), 2), bool)
    valid[:, 0] = is_valid
    offsets = bounds if len(bounds) else np.zeros(1, np.int32)
    buffers = map(pa.py_buffer, [np.packbits(valid, bitorder="little"), offsets, data])
    return pa.Array.from_buffers(pa.string(), offsets.size - 1, list(buffers))

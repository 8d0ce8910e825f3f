"""The rows of a text file, a block at a time, without comments, notes and repeated headers."""

import re
from collections.abc import Iterator

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import check_value_count
from imcbench.loading.readers.numbers import is_word
from imcbench.loading.readers.tables.cells import Cells
from imcbench.loading.readers.tables.files import (
    MAX_TABLE_BYTES,
    check_text,
    check_text_size,
    open_text,
    rest_of_row,
)
from imcbench.loading.readers.tables.head import TextFile
from imcbench.loading.readers.tables.header import is_note
from imcbench.loading.readers.tables.table import Table

_BLOCK_CHARACTERS = 1_000_000


def row_blocks(file: TextFile, top: Table, skipped: list[int]) -> Iterator[tuple[Cells, Array]]:
    """Each block's rows of data, and their numbers. Those of notes are added to `skipped`."""
    needed, layout = min(top.width, top.places[-1] + 1), top.layout
    if layout and layout.annotations and re.fullmatch(layout.annotations, top.columns[-1], re.I):
        needed -= 1
    for cells, rows, is_last in _blocks(file, top, skipped):
        check_value_count(file.path, int(rows[-1]) * len(top.columns))
        # An empty line is no row, except in a single column, where that is how a gap looks.
        is_row = cells.is_filled | (cells.lengths > 1) | (file.width == 1)
        for row in np.flatnonzero(cells.is_filled)[:0:-1] if is_last else []:
            if file.width == 1 or not is_note(cells.row(row)):
                break
            is_row[row:] = False
            skipped.append(int(rows[row]))
        if not is_row.all():
            cells.keep(is_row)
            rows = rows[is_row]
        is_odd = (cells.lengths < needed) | (cells.lengths > file.width)
        is_odd |= cells.has_text(range(top.width, file.width)).any(axis=1)
        if (odd := np.flatnonzero(is_odd & cells.is_filled)).size:
            raise InputError(
                f"{file.path}, row {rows[odd[0]]} has {cells.lengths[odd[0]]} cells where the "
                f"table has {top.width}. Give each gap an empty cell, quote values that hold the "
                "separator, or check --separator."
            )
        yield cells, rows


def _blocks(file: TextFile, top: Table, skipped: list[int]) -> Iterator[tuple[Cells, Array, bool]]:
    """Each block's cells, the numbers of its rows, and whether it is the last.

    Comments and the header again become empty lines, and their numbers are added to `skipped`.
    """
    is_named = top.has_header and file.width > 1 and any(map(is_word, top.columns))
    above = file.above[top.header_row - 1 :] if is_named else []
    headers = {line.rstrip("\n") for line in above if line.strip(f' {file.separator}"\n')}
    has_own_comments = file.layout and file.layout.comments
    first, size = int(top.rows[0]), 0
    check_text_size(file.path, file.options, len(file.head[-1]))
    with open_text(file.path, file.options) as stream:

        def read() -> str:
            block: str = stream.read(_BLOCK_CHARACTERS) + stream.readline(MAX_TABLE_BYTES)
            return block + "".join(rest_of_row(stream, block))

        for _ in file.above:
            stream.readline()
        block = read().removeprefix("\ufeff")
        while block:
            if is_last := len(more := read()) < _BLOCK_CHARACTERS:  # closing notes stay together
                block, more = block + more, ""
            check_text(file.path, block, size := size + len(block), first)
            if has_own_comments or "#" in block or any(header in block for header in headers):
                lines = block.split("\n")
                again = [at for at, line in enumerate(lines) if line.lstrip("\ufeff") in headers]
                for at in {*again, *file.comments_in(lines)}:
                    lines[at] = ""
                    skipped.append(first + at)
                block = "\n".join(lines)
            cells = Cells(block, file.separator, file.path)
            rows = first + np.arange(len(cells.lengths))
            yield cells, rows, is_last
            first, block = first + len(rows), more

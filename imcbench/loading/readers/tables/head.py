"""What a text file's first lines show: its layout, separator, comments, header and columns."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress, count, takewhile
from pathlib import Path

import numpy as np

from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers import layouts
from imcbench.loading.readers.tables import files
from imcbench.loading.readers.tables.cells import (
    HEAD_CHARACTERS,
    Cells,
    as_text,
    find_separator,
    split_lines,
)
from imcbench.loading.readers.tables.files import HEAD_ROWS, open_text
from imcbench.loading.readers.tables.grid import find_table
from imcbench.loading.readers.tables.header import find_header
from imcbench.loading.readers.tables.roles import ID_COLUMN
from imcbench.loading.readers.tables.table import Table

_COMMENT = r'"?#(?!N/?A\b|[A-Z/0]+[!?])'  # and not a spreadsheet's #N/A or #NUM!
_MAX_COMMENTS = 10_000
_FEW_ROWS, _MANY_CHARACTERS = 8, 100_000  # of a wide table, so much is enough
_LAYOUT_ROWS = 20
_TAIL_BYTES, _MAX_BYTES_FOR_TAIL = 1000, 5_000_000


class TextFile:
    """Only the lines of its `head` are read. `header` is the header's line, if that is known."""

    def __init__(self, path: Path, name: str, options: ReadOptions, as_text: bool) -> None:
        self.path, self.name, self.options, self.as_text = path, name, options, as_text
        files.check_text_size(path, options, np.inf)
        first = [_with_tabs(line) for line in self._first_lines("[#!]", _LAYOUT_ROWS)]
        self.layout, self.header = layouts.of_table(
            name, str(path), first, options, self._last_lines(), self._lines_with_tabs
        )
        if options.header_row:
            self.header = None if options.header_row == NONE else int(options.header_row) - 1
        own = [self.layout.comments] if self.layout and self.layout.comments else []
        comment = "|".join([*own, _COMMENT])
        self.head = self._first_lines(comment, HEAD_ROWS + (self.header or 0))
        if self._has_comments(self.head, re.compile(comment)):
            own.append(_COMMENT)
        self.comment = re.compile("|".join(own)) if own else None

    def _has_comments(self, head: list[str], comment: re.Pattern[str]) -> bool:
        """Whether `#` starts a comment. It may also start the header, or the samples' IDs."""
        head = head[self.header or 0 :] if not self.options.header_row else head
        rows = [line for line in head if line.strip() and not comment.match(line)][:HEAD_ROWS]
        known = head[:1] if self.header is not None and not self.options.header_row else []
        self.separator = self.options.separator or find_separator(known + rows or head)
        if not rows or self.options.keeps("#") or self.separator not in "".join(rows):
            return False
        above = list(takewhile(lambda line: line != rows[0], head))
        if self.header is None and not self.options.header_row and "".join(above).strip():
            self.header = _commented_header(above, rows, self.separator)
        marked = [line for line in head if re.match(r"#\w*\d", line) and self.separator in line]
        return len(marked) < max(5, len(rows))

    @cached_property
    def top(self) -> Table:
        """The table as far as the first lines hold it."""
        return self.table()

    def table(self, used: Collection[int] = ()) -> Table:
        """The same, with the columns at the `used` places even if they are empty so far.

        It sets `width`, the most cells in a line, and the lines `above` the first row.
        """
        lines, header, options = self.head.copy(), self.header, self.options
        for at in self.comments_in(lines):  # they become empty, so that rows keep their numbers
            lines[at] = lines[at] if at == header else "\n"
        if header is not None and not options.header_row:
            lines[:header], options = ["\n"] * header, replace(options, header_row=str(header + 1))
        if header is not None and header < len(lines) and self.separator == " ":
            lines[header] = lines[header].removeprefix("# ")  # as NumPy marks it
        cells = Cells("".join(lines), self.separator, self.path)
        self.width = int(cells.lengths.max())
        raw = as_text(cells.strings(range(self.width))).reshape(-1, self.width)
        table = find_table(
            *(raw, self.name, str(self.path), options, self.layout),
            *(self.as_text, self.separator, cells.lengths, used),
        )
        self.above = self.head[: cells.line_of(table.rows[0] - 1)]
        return table

    def comments_in(self, lines: list[str]) -> list[int]:
        return list(compress(count(), map(self.comment.match, lines))) if self.comment else []

    def _first_lines(self, comment: str, n_rows: int) -> list[str]:
        """The lines up to so many rows, or fewer if they are long. Comments do not count."""
        lines: list[str] = []
        n_found = n_comments = size = 0
        is_comment = re.compile(comment).match
        with open_text(self.path, self.options) as file:
            while n_comments < _MAX_COMMENTS and (line := file.readline(files.MAX_TABLE_BYTES)):
                lines.append(line if lines else line.removeprefix("\ufeff"))
                if is_comment(line):
                    n_comments += 1
                else:
                    n_found += bool(line.strip(' \t,;"\n'))
                    size += len(line)
                files.check_text(self.path, line, size, len(lines))
                if n_found >= n_rows or (n_found >= _FEW_ROWS and size > _MANY_CHARACTERS):
                    break
            return lines + files.rest_of_row(file, "".join(lines))

    def _last_lines(self) -> Iterator[str]:
        """Unless the file is gzipped, and too long to unpack for them."""
        size = files.text_size(self.path)
        if self.path.suffix.lower() != ".gz" or size < _MAX_BYTES_FOR_TAIL:
            with open_text(self.path, self.options, "rb") as file:
                file.seek(max(0, size - _TAIL_BYTES))
                tail = file.read(_TAIL_BYTES).decode("ascii", "ignore")
            yield from map(_with_tabs, tail.splitlines()[1:])

    def _lines_with_tabs(self) -> Iterator[str]:
        with open_text(self.path, self.options) as file:
            yield from map(_with_tabs, file)


def _with_tabs(line: str) -> str:
    """The line as a layout matches it, even if a spreadsheet has saved it since."""
    line = line[:HEAD_CHARACTERS].replace('"', "").rstrip("\n")
    line = line if "\t" in line else line.replace(max(",;", key=line.count), "\t")
    return "\t".join(map(str.strip, line.split("\t"))) if " " in line else line


def _commented_header(above: list[str], rows: list[str], separator: str) -> int | None:
    """Which of the comments `above` the rows is their header, if they have none of their own."""
    below = split_lines([row[:HEAD_CHARACTERS] for row in rows], separator)
    width = len(split_lines(rows[-1:], separator)[0])
    split = [split_lines([line.removeprefix("# ")], separator)[0] for line in above]
    wide = [at for at, row in enumerate(split) if len(row) == width and all(row[1:2])]
    named = [at for at in wide if ID_COLUMN.fullmatch(split[at][0].lstrip("#") or "id")]
    if named and not ID_COLUMN.fullmatch(below[0][0]):
        return named[0]
    corner = np.array([[*row, *[""] * width][: min(width, HEAD_ROWS)] for row in below], object)
    return wide[-1] if wide and find_header(corner)[0] is None else None

"""A text file: its layout, its separator, its comments, and the table in its first lines."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np

from imcbench.loading.read_options import NONE, ReadOptions
from imcbench.loading.readers import layouts
from imcbench.loading.readers.tables import cells
from imcbench.loading.readers.tables.cells import HEAD_CHARACTERS, HEAD_ROWS, open_text
from imcbench.loading.readers.tables.grid import find_table
from imcbench.loading.readers.tables.header import find_header
from imcbench.loading.readers.tables.roles import ID_COLUMN
from imcbench.loading.readers.tables.table import Table

_COMMENT = r'"?#(?!N/?A\b|[A-Z/0]+[!?])'  # and not a spreadsheet's #N/A or #NUM!
_MAX_HEAD_LINES = 10_000  # with any comments
_FEW_ROWS, _MANY_CHARACTERS = 8, 100_000  # of a wide table, so much is enough
_LAYOUT_ROWS = 20
_TAIL_BYTES, _MAX_BYTES_FOR_TAIL = 1000, 5_000_000


class TextFile:
    """Only the file's first lines are read, until `whole` is called."""

    def __init__(self, path: Path, name: str, options: ReadOptions, as_text: bool) -> None:
        self.path, self.name, self.options, self.as_text = path, name, options, as_text
        cells.check_text_size(path, options, np.inf)
        first = [_with_tabs(line) for line in self._first_lines("[#!]", _LAYOUT_ROWS)]
        self.layout, self.header = layouts.of_table(
            name, str(path), first, options, self._last_lines(), self._lines_with_tabs
        )
        if options.header_row:
            self.header = None if options.header_row == NONE else int(options.header_row) - 1
        own = [self.layout.comments] if self.layout and self.layout.comments else []
        head = self._first_lines("|".join([*own, _COMMENT]), HEAD_ROWS)
        if self._has_comments(head, re.compile("|".join([*own, _COMMENT]))):
            own.append(_COMMENT)
        self.comment = re.compile("|".join(own)) if own else None

    def _has_comments(self, head: list[str], comment: re.Pattern[str]) -> bool:
        """Whether `#` starts a comment. It may also start the header, or the samples' IDs."""
        head = head[self.header or 0 :] if not self.options.header_row else head
        rows = [line for line in head if line.strip() and not comment.match(line)][:HEAD_ROWS]
        self.separator = self.options.separator or cells.find_separator(rows or head)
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
        pattern = self.comment.pattern if self.comment else "(?!)"
        return self._table(self._first_lines(pattern, HEAD_ROWS + (self.header or 0)))

    def whole(self) -> Table:
        """The table with every cell as it is written."""
        with open_text(self.path, self.options) as file:
            text = file.read(cells.MAX_TABLE_BYTES + 1).removeprefix("\ufeff")
            if "\0" in text:
                raise UnicodeError("it holds NUL bytes")
        cells.check_read_so_far(self.path, len(text), text.count("\n"))
        return self._table(io.StringIO(text).readlines())

    def _table(self, lines: list[str]) -> Table:
        """Comments become empty lines, so that the rows keep their numbers."""
        options, header = self.options, self.header
        found = enumerate(map(self.comment.match, lines) if self.comment else [])
        comments = [at for at, is_comment in found if is_comment and at != header]
        for at in comments:
            lines[at] = "\n"
        if header is not None and not options.header_row:
            lines[:header], options = ["\n"] * header, replace(options, header_row=str(header + 1))
        if header is not None and header < len(lines) and self.separator == " ":
            lines[header] = lines[header].removeprefix("# ")  # as NumPy marks it
        raw = cells.text_cells(self.path, lines, self.separator)
        table = find_table(
            raw, self.name, str(self.path), options, self.layout, self.as_text, self.separator
        )
        table.skipped += [at + 1 for at in comments if at >= table.rows[0]]
        return table

    def _first_lines(self, comment: str, n_rows: int) -> list[str]:
        """The lines up to so many rows, or fewer if they are long. Comments do not count."""
        lines: list[str] = []
        count = size = 0
        with open_text(self.path, self.options) as file:
            while line := file.readline(cells.MAX_TABLE_BYTES):
                lines.append(line if lines else line.removeprefix("\ufeff"))
                if "\0" in line:
                    raise UnicodeError("it holds NUL bytes")
                if line.strip() and not re.match(comment, line):
                    count, size = count + 1, size + len(line)
                is_enough = count >= n_rows or (count >= _FEW_ROWS and size > _MANY_CHARACTERS)
                if is_enough or len(lines) >= _MAX_HEAD_LINES:
                    break
        return lines

    def _last_lines(self) -> Iterator[str]:
        """Unless the file is gzipped, and too long to unpack for them."""
        size = cells.text_size(self.path)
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
    below = cells.split_lines([row[:HEAD_CHARACTERS] for row in rows], separator)
    width = len(cells.split_lines(rows[-1:], separator)[0])
    split = [cells.split_lines([line.removeprefix("# ")], separator)[0] for line in above]
    wide = [at for at, row in enumerate(split) if len(row) == width and all(row[1:2])]
    named = [at for at in wide if ID_COLUMN.fullmatch(split[at][0].lstrip("#") or "id")]
    if named and not ID_COLUMN.fullmatch(below[0][0]):
        return named[0]
    corner = np.array([[*row, *[""] * width][: min(width, HEAD_ROWS)] for row in below], object)
    return wide[-1] if wide and find_header(corner)[0] is None else None

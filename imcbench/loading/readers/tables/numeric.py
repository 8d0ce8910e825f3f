"""The quick way to read a large table: its first lines show the columns, and `blocks` the rest.

The result is that of `TextFile.whole`, to which anything irregular is left. That also words
every error.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.readers.numbers import is_gap, is_number, is_word, parse
from imcbench.loading.readers.tables import cells
from imcbench.loading.readers.tables.blocks import Block, Parser, require
from imcbench.loading.readers.tables.features import decimal_mark
from imcbench.loading.readers.tables.header import is_note
from imcbench.loading.readers.tables.roles import FEATURE_COLUMN, ID_COLUMN, LABEL_COLUMN
from imcbench.loading.readers.tables.selecting import with_layout_columns
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.text import TextFile

MIN_BYTES = 100_000  # below this, there is no time to save
_BLOCK_BYTES = 3_000_000
_LAST_BYTES = 3_000  # among which closing notes are looked for


def numeric_table(text: TextFile) -> Table | None:
    """The table, with the columns that its layout uses; or None if it needs the general way."""
    path, options = text.path, text.options
    if cells.text_size(path) < MIN_BYTES or text.name in options.categorical:
        return None
    try:
        top = with_layout_columns(text.top, options)
        require(len(top.columns) > 1)
        text_columns = _text_columns(top, text)
        numbers = sorted(set(range(len(top.columns))) - set(text_columns))
        require(numbers)
        decimal = options.decimal or decimal_mark(top, numbers, default="")
    except ValueError:
        return None
    with _as_utf8(text) as file:
        above = [line.decode("utf-8-sig") for line in islice(file, int(top.rows[0]))]
        cells.check_text_size(path, options, len(first := above.pop()))
        is_named = top.has_header and any(map(is_word, top.columns))
        header = above[top.header_row - 1].rstrip("\r\n") if is_named else ""
        skipped = [row for row in top.skipped if row < top.rows[0]]
        try:
            parser = Parser(
                width=len(cells.split_lines([first], text.separator)[0]),
                numbers=[top.places[column] for column in numbers],
                text=[top.places[column] for column in text_columns],
                known=text.top.places,
                separator=text.separator,
                decimal=decimal,
                na_values=options.na_values,
                seen_gaps=[cell for cell in set(top.cells[:, numbers[:50]].flat) if is_gap(cell)],
            )
            size = _BLOCK_BYTES // (3 if parser.is_by_cell else 1)  # that way takes more memory
            parts = list(_rows(text, _blocks(file, first.encode(), size), parser, header, skipped))
        except (InputError, UnicodeError):
            raise
        except ValueError:
            return None
    blocks, *others = zip(*parts, strict=True)
    words, is_filled, rows = map(np.concatenate, others)
    # Laid out so that a table which is likely to be turned needs no further copy.
    is_turned = top.layout or options.samples_in or FEATURE_COLUMN.fullmatch(top.columns[0])
    values = np.empty((len(rows), len(numbers)), order="F" if is_turned else "C")
    np.concatenate(blocks, out=values)
    table = replace(
        top, cells=words, numbers=values, text_columns=text_columns, rows=rows, skipped=skipped
    )
    table.decimal, table.is_filled = decimal, is_filled
    return table


def _text_columns(top: Table, text: TextFile) -> list[int]:
    """The columns that hold words, or may be IDs, labels or categories, where 007 is not 7."""
    options, names = text.options, top.columns
    given = [options.id_column, options.labels, options.labels.partition(":")[2]]
    named = top.matching(*given, *options.long[:2], *options.long[3:], *options.categorical)
    named += [c for c, n in enumerate(names) if LABEL_COLUMN.fullmatch(n) or _may_be_ids(n)]
    if not names[0] or not any((parse(cell) or 0) % 1 > 0 for cell in top.text(0)):
        named.append(0)
    named += top.matching(*options.drop) + top.flag_columns
    return sorted({*named, *_wordy(top.cells, text)})


def _may_be_ids(name: str) -> bool:
    return not name[-1:].isdecimal() and bool(ID_COLUMN.fullmatch(name))


def _wordy(rows: Array, text: TextFile) -> list[int]:
    """The columns with a word in these rows, and the first few if they are empty here."""
    digits = str.maketrans("", "", "0123456789.,+-eE")
    suspects = [c for c, own in enumerate(rows.T.tolist()) if "".join(own).translate(digits)]
    na_values = text.options.na_values
    found = [
        column
        for column in suspects
        if not all(is_gap(cell, na_values) or is_number(cell) for cell in rows[:, column])
    ]
    return found + np.flatnonzero((rows[:, :10] == "").all(axis=0)).tolist()


@contextmanager
def _as_utf8(text: TextFile) -> Iterator[IO[bytes]]:
    """The file's bytes, unless it has another encoding, or lines that end in CR alone."""
    with cells.open_text(text.path, text.options) as file:
        file.readline()
        if text.options.encoding or getattr(file, "newlines", None) not in ("\n", "\r\n"):
            file.seek(0)
            yield io.BytesIO(file.read(cells.MAX_TABLE_BYTES + 1).encode())
            return
    with cells.open_text(text.path, text.options, "rb") as file:
        yield file


def _blocks(file: IO[bytes], start: bytes, size: int) -> Iterator[tuple[bytes, bool]]:
    """Whole lines at a time, and whether they are the file's last few."""
    while len(read := file.read(size)) == size:
        # The block's own last few lines are held back, since the file may end with them.
        end = _start_of_last_lines(read)
        if end:
            yield b"".join([start, memoryview(read)[:end]]), False
        start = read[end:] if end else start + read
    if end := _start_of_last_lines(start := start + read):
        yield start[:end], False
    yield start[end:], True


def _start_of_last_lines(block: bytes) -> int:
    end = block.rfind(b"\n", 0, max(0, len(block) - _LAST_BYTES))
    return block.rfind(b"\n", 0, max(0, end)) + 1


def _rows(
    text: TextFile,
    blocks: Iterator[tuple[bytes, bool]],
    parser: Parser,
    header: str,
    skipped: list[int],
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Each block's parts, and its rows' numbers. Those of other lines are added to `skipped`."""
    row, size = int(text.top.rows[0]), 0
    years = header.encode() if is_number(text.top.columns[-1]) else b""
    for block, is_last in blocks:
        cells.check_read_so_far(text.path, size := size + len(block), row)
        block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
        # A comment with as many cells as the table, or a header of years, would pass for a row.
        is_plain = not is_last and b"#" not in block and not (years and years in block)
        if parsed := _if_regular(parser, block) if is_plain else None:
            rows = row + np.arange(count := len(parsed.numbers))
        else:
            lines = block.decode().removesuffix("\n").split("\n")
            kept, others = _sorted_lines(text, lines, header, is_last)
            skipped += [row + at for at in others]
            if text.separator == " ":
                lines = [" ".join(filter(None, line.split(" "))) for line in lines]
            block = "\n".join([*(lines[at] for at in kept), ""]).encode()
            parsed = parser.parse(block) if kept else None
            rows, count = row + np.array(kept, int), len(lines)
        if parsed:
            yield *parsed, rows
        row += count


def _if_regular(parser: Parser, block: bytes) -> Block | None:
    try:
        return parser.parse(block)
    except ValueError:
        return None


def _sorted_lines(
    text: TextFile, lines: list[str], header: str, is_last: bool
) -> tuple[list[int], list[int]]:
    """The lines that are rows, and those that are comments, closing notes or the header again."""
    is_comment = text.comment.match if text.comment else lambda _: False
    others = {at for at, line in enumerate(lines) if line and (line == header or is_comment(line))}
    kept = [at for at, line in enumerate(lines) if line.strip(" ") and at not in others]
    for at in kept[:0:-1] if is_last else []:
        row = np.array([cell.strip() for cell in cells.split_lines([lines[at]], text.separator)[0]])
        if (row != "").any():
            if not is_note(row):
                break
            others.add(at)
            kept = kept[: kept.index(at)]
    return kept, sorted(others)

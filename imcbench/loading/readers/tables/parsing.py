"""The tables of one file: a text file, a workbook's sheets, or a binary file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers import layouts
from imcbench.loading.readers.checks import split_name, tell
from imcbench.loading.readers.tables.binary import npy_table, parquet_table
from imcbench.loading.readers.tables.body import read_body
from imcbench.loading.readers.tables.files import HEAD_ROWS, WORKBOOK_SUFFIXES
from imcbench.loading.readers.tables.grid import find_table
from imcbench.loading.readers.tables.head import TextFile
from imcbench.loading.readers.tables.roles import NOTES_TABLE
from imcbench.loading.readers.tables.selecting import with_layout_columns, with_layout_rows
from imcbench.loading.readers.tables.table import Table
from imcbench.loading.readers.tables.totals import without_totals
from imcbench.loading.readers.tables.workbook import Sheet, read_sheets
from imcbench.plugin.records import Layout


@dataclass(frozen=True)
class Source:
    """A table that is not parsed yet. Of a `text` file, the head is."""

    place: str
    parse: Callable[[], Table]
    text: TextFile | None = None
    layout: Layout | None = None
    is_hidden: bool = False

    def peek(self) -> Table:
        """The table, or only its first rows if that is quicker."""
        return with_layout_columns(self.text.top, self.text.options) if self.text else self.parse()

    def read(self, options: ReadOptions, as_text: bool = False) -> Table:
        """The table as the file has it, without the rows that hold no data."""
        if not (table := self.parse()).filled.any():
            raise InputError(f"{table.source} is empty.")
        if table.skipped and not table.layout:
            tell(
                f"{table.source}: row {min(table.skipped)} is a comment, a note or the header "
                f"again, and is skipped ({len(table.skipped):,} in all). If rows that start with # "
                "are data, give --keep '#'."
            )
        return without_totals(with_layout_rows(table, options), options, is_strict=not as_text)


def read_table(path: Path, **given: Any) -> Table:
    """The one table of a file, without title and blank rows, and with its cells as written."""
    options = ReadOptions.parse(**given)
    sources = list(tables_in(path, options, as_text=True).values())
    source, *others = [source for source in sources if not source.is_hidden] or sources
    if others:
        raise InputError(f"{path} has {len(others) + 1} sheets, where one table is needed.")
    return source.read(options, as_text=True).without_blank_rows()


def tables_in(path: Path, options: ReadOptions, as_text: bool = False) -> dict[str, Source]:
    """A file's table by the file's name, or its sheets by theirs.

    Unless `as_text`, a table has only the columns that its layout uses, and the numbers of a text
    file may lose their spelling, which is quicker.
    """
    name, suffix = split_name(path)
    if suffix in WORKBOOK_SUFFIXES:
        return _sheets(path, options, as_text)
    if suffix == ".npy":
        return {name: Source(str(path), partial(npy_table, path, name))}
    if suffix == ".parquet":
        return {name: Source(str(path), partial(_parquet_table, path, name, options, as_text))}
    try:
        text = TextFile(path, name, options, as_text)
    except InputError:  # raised again only if the table is used
        return {name: Source(str(path), lambda: TextFile(path, name, options, as_text).top)}
    return {name: Source(str(path), partial(read_body, text), text, text.layout)}


def _parquet_table(path: Path, name: str, options: ReadOptions, as_text: bool) -> Table:
    table = parquet_table(path, name, options)
    table.layout, _ = layouts.of_table(name, str(path), ["\t".join(table.columns)], options)
    return table if as_text else with_layout_columns(table, options)


def _sheets(path: Path, options: ReadOptions, as_text: bool) -> dict[str, Source]:
    sheets = {k: sheet for k, sheet in read_sheets(path).items() if not NOTES_TABLE.fullmatch(k)}
    if not sheets:
        raise InputError(f"{path} is empty.")
    sources = {}
    for title, sheet in sheets.items():
        name, place = path.stem, str(path)
        if len(sheets) > 1:
            name, place = title, f"{path}, sheet {title!r}"
        lines = ["\t".join(row) for row in sheet.cells[:HEAD_ROWS]]
        layout, header = layouts.of_table(name, place, lines, options)
        row = options.header_row or ("" if header is None else str(header + 1))
        own = replace(options, header_row=row)
        parse = partial(_sheet_table, sheet, name, place, own, layout, as_text)
        sources[name] = Source(place, parse, None, layout, sheet.is_hidden)
    return sources


def _sheet_table(
    sheet: Sheet, name: str, place: str, options: ReadOptions, layout: Layout | None, as_text: bool
) -> Table:
    table = find_table(sheet.without_comments(layout), name, place, options, layout, as_text)
    sheet.settle_gaps(table, options)
    return table if as_text else with_layout_columns(table, options)

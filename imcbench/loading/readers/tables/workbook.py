"""The sheets of an Excel workbook, as text."""

import re
import warnings
import zipfile
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import check_limit
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import opening, tell, warn
from imcbench.loading.readers.numbers import is_number
from imcbench.loading.readers.tables.files import MAX_TABLE_BYTES
from imcbench.loading.readers.tables.table import Table
from imcbench.plugin.records import Layout

_MAX_BLANK_CELLS = 2_000_000  # beyond ten for each filled one

# What openpyxl does not tell in read-only mode. Each pattern finds a cell's column and row.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)')
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


@dataclass(frozen=True)
class Sheet:
    """Besides its cells, those that read as empty for a reason. Rows and columns count from 1.

    `merged` has the first row and column of each range, and then the last.
    """

    cells: Array
    is_hidden: bool
    errors: list[tuple[int, int]]
    without_result: list[tuple[int, int]]
    merged: list[tuple[int, int, int, int]]

    def without_comments(self, layout: Layout | None) -> Array:
        cells = self.cells.copy()
        if layout and layout.comments:
            cells[[bool(re.match(layout.comments, f"{name}\t")) for name in cells[:, 0]]] = ""
        return cells

    def settle_gaps(self, table: Table, options: ReadOptions) -> None:
        """Fill the table's merged cells. What lies outside it, such as a title, does not matter."""
        rows = {row: place for place, row in enumerate(table.rows.tolist())}
        dropped = table.matching(*options.drop)
        columns = {at + 1: place for place, at in enumerate(table.places) if place not in dropped}

        def inside(places: Iterable[Any]) -> tuple[list[Any], str]:
            found = sorted(p for p in places if p[0] in rows and p[1] in columns)
            return (
                found,
                f"{table.source}, row {found[0][0]}, column {found[0][1]}" if found else "",
            )

        found, first = inside(self.errors)
        if found:
            warn(f"{first}: an error such as #DIV/0! counts as missing ({len(found)} in all).")
        found, first = inside([] if "formulas" in options.na_values else self.without_result)
        if found:
            raise InputError(
                f"{first}: a formula has no stored result ({len(found)} in all). Open and save the "
                "workbook in a spreadsheet program, or give --na-values formulas if they are gaps."
            )
        found, first = inside([] if "merged" in options.na_values else self.merged)
        for top, left, bottom, right in found:
            value = table.cells[rows[top], columns[left]]
            if right > left and is_number(value):
                raise InputError(
                    f"{table.source}, row {top}, column {left}: one number spans several columns. "
                    "Unmerge and fill them, or give --na-values merged if only the first has it."
                )
            down = [place for row, place in rows.items() if top <= row <= bottom]
            across = [place for column, place in columns.items() if left <= column <= right]
            table.cells[np.ix_(down, across)] = value
        if found:
            tell(
                f"{first}: merged cells all get the value that they show ({len(found)} ranges); "
                "with --na-values merged, only the first does."
            )


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Each sheet that has any cell."""
    from openpyxl import load_workbook

    with opening(path), zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
        size = sum(member.file_size for member in archive.infolist())
        check_limit(path, size, MAX_TABLE_BYTES, "bytes when unpacked")
        with closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
            sheets = {sheet.title: _read(sheet, archive, path) for sheet in book.worksheets}
    return {name: sheet for name, sheet in sheets.items() if sheet.cells.size}


def _read(sheet: Any, archive: zipfile.ZipFile, path: Path) -> Sheet:
    from openpyxl.utils import column_index_from_string

    sheet.reset_dimensions()  # some programs state a wrong size
    texts: dict[tuple[int, int], str | None] = {}
    for row in sheet.rows:
        for cell in row:
            if cell.value is not None and cell.value != "":
                texts[cell.row, cell.column] = _text(cell)
    xml = archive.read(sheet._worksheet_path)

    def places(pattern: re.Pattern[bytes]) -> list[Any]:
        cells = [[(m[at + 1], m[at]) for at in range(0, len(m), 2)] for m in pattern.findall(xml)]
        return [
            tuple(n for r, c in found for n in (int(r), column_index_from_string(c.decode())))
            for found in cells
        ]

    errors = [place for place, text in texts.items() if text is None]
    cells = _grid(texts, f"{path}, sheet {sheet.title!r}")
    return Sheet(cells, sheet.sheet_state != "visible", errors, places(_NO_RESULT), places(_MERGED))


def _text(cell: Any) -> str | None:
    """None for an error. A whole number has no decimals."""
    if cell.data_type == "e":
        return None
    is_whole = cell.data_type == "n" and cell.value == int(cell.value)
    return str(int(cell.value) if is_whole else cell.value).strip()


def _grid(texts: dict[tuple[int, int], str | None], source: str) -> Array:
    """The cells from A1 on. Spaces far outside the table are ignored, and anything else refused."""
    from openpyxl.utils import get_column_letter

    limit = _MAX_BLANK_CELLS + 10 * len(texts)
    filled = {place: text for place, text in texts.items() if text != ""}
    for kept in texts, filled:
        height, width = np.array([(0, 0), *kept]).max(axis=0).tolist()
        if height * width <= limit and height <= 10_000 + 10 * len(texts):
            cells = np.full((height, width), "", object)
            for (row, column), text in kept.items():
                cells[row - 1, column - 1] = "nan" if text is None else text
            return cells
    row, column = max(filled, key=lambda place: place[0] * place[1])
    raise InputError(
        f"{source}: cell {get_column_letter(column)}{row} lies far outside the table. Delete it."
    )

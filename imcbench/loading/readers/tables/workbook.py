"""The sheets of an Excel workbook, as text."""

import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import check_limit
from imcbench.loading.readers.checks import opening, warn
from imcbench.loading.readers.tables.cells import MAX_TABLE_BYTES

_MAX_BLANK_CELLS = 2_000_000  # beyond ten for each filled one

# What openpyxl does not tell in read-only mode. Each pattern finds a cell's column and row.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+)(\d+)')
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


@dataclass(frozen=True)
class Sheet:
    """`gaps` has, for each reason why a cell reads as empty, the rows and columns affected."""

    cells: Array
    is_hidden: bool
    gaps: dict[str, list[tuple[int, int]]]

    def warn_of_gaps(self, source: str, first_row: int) -> None:
        """Rows above `first_row`, such as a merged title, do not matter."""
        for reason, places in self.gaps.items():
            if found := [place for place in places if place[0] >= first_row]:
                row, column = min(found)
                warn(f"{source}, row {row}, column {column}: {reason} ({len(found)} in all).")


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

    def places(pattern: re.Pattern[bytes]) -> list[tuple[int, int]]:
        return [(int(r), column_index_from_string(c.decode())) for c, r in pattern.findall(xml)]

    gaps = {
        "an error such as #N/A or #DIV/0! counts as missing": [
            place for place, text in texts.items() if text is None
        ],
        "a formula without a stored result counts as missing; open and save the workbook in a "
        "spreadsheet program": places(_NO_RESULT),
        "of merged cells only the first has the value, and the others count as missing; unmerge "
        "and fill them": places(_MERGED),
    }
    cells = _grid(texts, f"{path}, sheet {sheet.title!r}")
    return Sheet(cells, sheet.sheet_state != "visible", gaps)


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

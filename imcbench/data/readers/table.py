"""One table: its column names, its cells, and where each is in the file."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from imcbench.data.readers import cells as files
from imcbench.data.readers.header import find_header
from imcbench.data.readers.ids import holds_ids, names_ids
from imcbench.data.readers.numbers import is_number
from imcbench.data.readers.options import NONE, Options
from imcbench.data.views import Array
from imcbench.errors import InputError

# Names of files and sheets that hold no data.
PROSE = re.compile(r"(read.?me|licen[cs]e|notes?|codebook)\b.*", re.I)
_SUMMARIES = frozenset(["total", "totals", "grand total", "sum", "mean", "average"])


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` is text, blank rows included, and `rows` has their numbers in the file.

    The columns of a table with no header are called 1, 2 and so on.
    """

    name: str
    source: str
    columns: list[str]
    cells: Array
    rows: Array
    has_header: bool
    separator: str = ""
    transposed: bool = False

    @property
    def blank(self) -> Array:
        return (self.cells == "").all(axis=1)

    def take(self, rows: Any) -> Self:
        return replace(self, cells=self.cells[rows], rows=self.rows[rows])

    def place(self, row: int, column: int | None = None) -> str:
        along, across = ("column", "row") if self.transposed else ("row", "column")
        place = f"{self.source}, {along} {self.rows[row]}"
        if column is None:
            return place
        name = self.columns[column]
        return f"{place}, {across} {repr(name) if self.has_header and name else column + 1}"


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """A table file as text cells, without title and blank rows, indexed by row in the file."""
    if not Path(path).is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    parse, *others = tables_in(Path(path), Options.given(**options)).values()
    if others:
        raise InputError(f"{path} has {len(others) + 1} sheets, where one table is needed.")
    table = parse()
    table = table.take(~table.blank)
    return pd.DataFrame(table.cells, table.rows, table.columns)


def tables_in(path: Path, options: Options) -> dict[str, Callable[[], Table]]:
    """A file's table by the file's name, or its sheets by theirs. Each is parsed when called."""
    if path.suffix.lower() in files.TEXT_SUFFIXES:
        return {
            path.stem: lambda: _table(
                path.stem, str(path), *files.text_cells(path, options), options
            )
        }
    if path.suffix.lower() not in files.EXCEL_SUFFIXES:
        raise InputError(
            f"{path} is of a kind that cannot be read. Save it as one of "
            f"{', '.join(files.TABLE_SUFFIXES)}, .mat or .npz."
        )
    sheets = {k: v for k, v in files.workbook_cells(path).items() if not PROSE.fullmatch(k)}
    if not sheets:
        raise InputError(f"{path} is empty.")
    if len(sheets) == 1:
        return {path.stem: partial(_table, path.stem, str(path), sheets.popitem()[1], "", options)}
    return {
        name: partial(_table, name, f"{path}, sheet {name!r}", cells, "", options)
        for name, cells in sheets.items()
    }


def _table(name: str, source: str, raw: Array, separator: str, options: Options) -> Table:
    lengths = pd.notna(raw).sum(axis=1)
    cells = np.where(pd.isna(raw), "", raw)
    filled = cells != ""
    if not (used := np.flatnonzero(filled.any(axis=1))).size:
        raise InputError(f"{source} is empty.")
    header, start = _header(source, cells[used][:, filled.any(axis=0)], used, options)
    if header is None and lengths[used[:2]].tolist() == [1, 2] and holds_ids(cells[used[1:], 0]):
        header, start = used[0], used[0] + 1  # one name, above row names and values
    # A line with nothing on it is no row, unless that is how a single column shows a gap.
    body = np.flatnonzero(filled.any(axis=1) | (lengths > 1) | (cells.shape[1] == 1))
    body = _without_footer(source, cells, body[body >= start])
    if not (rows := np.intersect1d(body, used)).size:
        raise InputError(f"{source} has a header and no rows.")
    kept = filled[rows].any(axis=0)
    if header is None:
        kept[kept.argmax() : len(kept) - kept[::-1].argmax()] = True
        names, width = _numbered(kept.sum()), int(np.median(lengths[rows]))
    else:
        row, width = cells[header], lengths[header]
        if width == len(row) - 1 == lengths[rows].min() - 1 and _has_row_names(row, cells[rows, 0]):
            row, width = np.roll(row, 1), width + 1
        kept |= row != ""  # a column with neither name nor value is a margin
        names = row[kept].tolist()
    needed = min(width, np.flatnonzero(kept)[-1] + 1)
    if (odd := rows[(lengths[rows] < needed) | filled[rows, width:].any(axis=1)]).size:
        raise InputError(
            f"{source}, row {odd[0] + 1} has {lengths[odd[0]]} cells where the table has {width}. "
            "Give each gap an empty cell, quote values that hold the separator, or check "
            "--separator."
        )
    table = Table(
        name, source, names, cells[body][:, kept], body + 1, header is not None, separator
    )
    return _transposed(table) if options.samples_in == "columns" else table


def _header(source: str, cells: Array, used: Array, options: Options) -> tuple[int | None, int]:
    """The positions of the header and the first row after it. `cells` has the `used` rows."""
    if options.header_row == NONE:
        return None, 0
    if options.header_row:
        if (row := int(options.header_row) - 1) not in used:
            raise InputError(f"{source} has nothing in row {row + 1}, the --header-row.")
        return row, row + 1
    header, start = find_header(cells)
    if header is not None:
        return used[header], used[header] + 1
    if cells.shape[1] == 2 and len(used) > 1 and used[1] == used[0] + 1 and start == 1:
        raise InputError(
            f"{source}, row {used[0] + 1} is a title above two columns, or the name of one column "
            "with decimal commas. Remove the title, or give --separator ';'."
        )
    return None, used[start] if start else 0


def _has_row_names(header: Array, first_column: Array) -> bool:
    """Whether a header that is one cell short is R's, which leaves the IDs' column out."""
    counted = first_column.tolist() == _numbered(len(first_column))
    return (counted or holds_ids(first_column)) and not names_ids(header[0])


def _without_footer(source: str, cells: Array, body: Array) -> Array:
    """The rows without closing totals and notes, which are lone phrases after a blank row."""
    filled = cells != ""
    used = body[filled[body].any(axis=1)]
    end = len(used)
    while end > 1 and cells.shape[1] > 1:
        first, *others = cells[used[end - 1]][filled[used[end - 1]]]
        note = not others and " " in first and not is_number(first) and len(first) > 15
        if not note and first.lower().rstrip(":") not in _SUMMARIES:
            break
        end -= 1
    if end == len(used):
        return body
    warnings.warn(
        f"{source}: row {used[end] + 1} and any below it are left out, as totals or notes.",
        stacklevel=1,
    )
    return body[body < used[end]]


def _transposed(table: Table) -> Table:
    """A table with a column per sample: its header holds the IDs, its first column the names."""
    cells = table.cells[~table.blank]
    named = not all(map(is_number, cells[:, 0]))
    if len(table.columns) == 1 or (named and len(table.columns) == 2):
        return table  # a list of labels
    names = cells[:, 0].tolist() if named else _numbered(len(cells))
    if table.has_header:
        cells, names = np.vstack([np.array(table.columns, object), cells]), ["id", *names]
    rows = np.arange(named, cells.shape[1]) + 1
    turned = replace(table, columns=names, cells=cells.T[int(named) :], rows=rows)
    return replace(turned, has_header=named or table.has_header, transposed=True)


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]

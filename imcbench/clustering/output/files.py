"""The files that `imcbench cluster` and `imcbench assign` write."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from imcbench.clustering.findings import Findings
from imcbench.clustering.output.request import Request
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.files import check_writable, write_atomically, written_together
from imcbench.loading.download import data_folder
from imcbench.loading.readers.tables.folder import table_files
from imcbench.plugin.records import Dataset
from imcbench.text import spreadsheet_safe

_TABLES = (".csv", ".tsv", ".xlsx")
_PICTURES = (".png", ".svg", ".pdf")
_EXCEL_ROWS, _EXCEL_COLUMNS = 2**20, 2**14
# Leading and trailing zeros, more digits than Excel keeps, and what it takes for an exponent.
_ALTERED_BY_EXCEL = re.compile(r"0\d+|\d+\.\d*0|\d{16,}|\d+[Ee]\d+")


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where results go. `filled` is a folder for a table per view, in the format of `labels`."""

    labels: Path
    embedding: Path | None = None
    filled: Path | None = None
    plot: Path | None = None
    markers: Path | None = None
    report: Path | None = None
    save: Path | None = None

    def check(self, dataset: Dataset, view_names: Sequence[str], *also_read: Path) -> None:
        """Refuse, before any work is done, what could not be written or would harm the input."""
        tables = [self.labels, *filter(None, [self.embedding, self.markers])]
        tables += self._filled(view_names)
        others = [(self.plot, _PICTURES), (self.report, (".html", ".htm")), (self.save, ())]
        files = [(path, _TABLES) for path in tables] + [(p, ends) for p, ends in others if p]
        paths = [path for path, _ in files]
        inputs, folder = _inputs(dataset)
        inputs += [path for path in also_read if path.exists()]
        for path, suffixes in files:
            if path.exists() and any(map(path.samefile, inputs)):
                raise InputError(
                    f"{path} is an input, and is never overwritten. Name another file."
                )
            if path.is_dir():
                raise InputError(f"{path} is a folder. Name a file.")
            if suffixes and path.suffix.lower() not in suffixes:
                raise InputError(f"{path} must be a file whose name ends in {', '.join(suffixes)}.")
            check_writable(path.parent)
        for path in tables[1:]:
            if folder and path.resolve().parent == folder.resolve():
                raise InputError(
                    f"{path} would be read as a view next time. Put it outside {folder}."
                )
        resolved = [str(path.resolve()).casefold() for path in paths]
        if twice := [p for p, key in zip(paths, resolved, strict=True) if resolved.count(key) > 1]:
            raise InputError(f"{twice[0]} is named for two outputs.")

    def write(self, result: Findings, request: Request) -> list[Path]:
        """Write all of the files or none, and return their paths."""
        filled = self._filled(result.data.view_names)
        with written_together() as draft:
            for path, table in self._tables(result, filled):
                write_atomically(draft(path), table_file(path, table))
            if self.save:
                result.model.save(draft(self.save))
            if self.plot:
                from imcbench.clustering.output.plot import plot  # matplotlib is slow to import

                write_atomically(draft(self.plot), plot(result, self.plot.suffix[1:].lower()))
            if self.report:
                from imcbench.clustering.output.report.page import report_page

                write_atomically(draft(self.report), report_page(result, request).encode())
        others = self.markers, self.save, self.plot, self.report
        return list(filter(None, [self.labels, self.embedding, *filled, *others]))

    def _tables(self, result: Findings, filled: list[Path]) -> Iterator[tuple[Path, pd.DataFrame]]:
        yield self.labels, result.table()
        if self.embedding:
            yield self.embedding, _with_ids(result, result.embedding(), "e")
        if filled:
            names = result.data.feature_names
            for path, view, columns in zip(filled, result.filled(), names, strict=True):
                yield path, _with_ids(result, view, "x", columns)
        if self.markers:
            yield self.markers, result.markers()

    def _filled(self, view_names: Sequence[str]) -> list[Path]:
        names = [re.sub(r"[^\w -]", "_", name) + self.labels.suffix for name in view_names]
        return [self.filled / name for name in names] if self.filled else []


def _inputs(record: Dataset) -> tuple[list[Path], Path | None]:
    """The files that a dataset is read from, and its path if that is a folder."""
    if "path" not in record.params:
        return [data_folder() / file.path for file in record.files], None
    path = Path(record.params["path"])
    return table_files(path), path if path.is_dir() else None


def _with_ids(
    result: Findings, values: Array, prefix: str, names: Sequence[str] | None = None
) -> pd.DataFrame:
    numbered = [f"{prefix}{number + 1}" for number in range(values.shape[1])]
    table = pd.DataFrame(values, columns=list(names or numbered))
    table.insert(0, "id", result.ids, allow_duplicates=True)
    return table


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_atomically(path, table_file(path, table))


def spreadsheet_advice(path: Path, ids: Iterable[str]) -> str:
    """A line to print if a text file cannot give Excel these IDs as they are, or else ""."""
    for name in [] if path.suffix.lower() == ".xlsx" else ids:
        if spreadsheet_safe(name) != name:
            problem = f"IDs such as {name!r} got a leading ', lest a spreadsheet run them"
        elif _ALTERED_BY_EXCEL.fullmatch(name):
            problem = f"Excel would turn IDs such as {name!r} into other numbers"
        else:
            continue
        return f"\n{problem}. --out {path.with_suffix('.xlsx')} keeps them as they are."
    return ""


def table_file(path: Path, table: pd.DataFrame) -> bytes:
    """The header and the columns of text are the user's, and must not become formulas."""
    if path.suffix.lower() == ".xlsx":
        return _workbook(path, table)
    safe = table.set_axis(range(table.shape[1]), axis=1)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(spreadsheet_safe)
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    layout: dict[str, Any] = {"sep": separator, "index": False, "lineterminator": "\n"}
    header = pd.DataFrame(columns=list(map(spreadsheet_safe, table.columns))).to_csv(**layout)
    # Quotes mark 007 as text, for programs that respect them.
    rows = safe.to_csv(header=False, quoting=csv.QUOTE_NONNUMERIC, **layout)
    return (header + rows).encode()


def _workbook(path: Path, table: pd.DataFrame) -> bytes:
    if len(table) >= _EXCEL_ROWS or table.shape[1] > _EXCEL_COLUMNS:
        raise InputError(f"{path}: a table of {table.shape} is too large for Excel. Use .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> object:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type, text.number_format = "s", "@"  # never a formula, even after an edit
        return text

    for row in [tuple(table.columns), *table.itertuples(index=False, name=None)]:
        sheet.append(list(map(cell, row)))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()

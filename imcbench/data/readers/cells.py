"""The cells of a text file or workbook, as text."""

import csv
import io
import warnings
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from imcbench.data.readers.limits import MAX_SAMPLES, MAX_TABLE_BYTES, check_limit
from imcbench.data.readers.numbers import is_number
from imcbench.data.readers.options import Options
from imcbench.data.views import Array
from imcbench.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
EXCEL_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = TEXT_SUFFIXES + EXCEL_SUFFIXES
HEAD_ROWS = 100

_strip = np.frompyfunc(lambda cell: None if cell is None else str(cell).strip(), 1, 1)


def text_cells(path: Path, options: Options) -> tuple[Array, str]:
    """Rows × columns, with None past the end of a short row; and the separator."""
    check_limit(path, path.stat().st_size, MAX_TABLE_BYTES, "bytes")
    text = _text(path, options.encoding)
    check_limit(path, text.count("\n") - HEAD_ROWS, MAX_SAMPLES, "rows or more")
    head = list(islice(io.StringIO(text), HEAD_ROWS))
    try:
        separator = options.separator or _separator(head)
        width = max(map(len, _split(head, separator)), default=0)
        if not width:
            return np.empty((0, 0), object), separator
        if separator == " ":
            text = "\n".join(map(str.strip, text.split("\n")))
        frame = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            engine="python",  # the one that tells a short row from empty cells
        )
    except (pd.errors.ParserError, csv.Error) as error:
        raise InputError(
            f"{path} is not a regular table ({error}). Look for a stray separator or quote, "
            "or give --separator."
        ) from error
    return _strip(np.where(frame.isna(), np.array(None), frame)), separator


def workbook_cells(path: Path) -> dict[str, Array]:
    """The cells of each sheet that has any."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit(path, size, MAX_TABLE_BYTES, "bytes when unpacked")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl's remarks on styles
            sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many kinds on a damaged file
        raise InputError(
            f"{path} cannot be read: it is damaged, locked or no Excel workbook ({error})."
        ) from error
    for name, sheet in sheets.items():
        if (errors := np.argwhere(sheet.isna()) + 1).size:
            warnings.warn(
                f"{path}, sheet {name!r}, row {errors[0, 0]}, column {errors[0, 1]}: an error such "
                f"as #N/A or #DIV/0! counts as missing ({len(errors)} in all).",
                stacklevel=1,
            )
    return {str(name): _strip(sheet.to_numpy()) for name, sheet in sheets.items() if sheet.size}


def _text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding or "utf-8-sig")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text ({error}). Save it as CSV UTF-8, or name "
            "its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from error
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes: it is no text, or it needs --encoding utf-16.")
    return text


def _split(lines: list[str], separator: str) -> list[list[str]]:
    lines = [line.strip() for line in lines] if separator == " " else lines
    return [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]


def _separator(head: list[str]) -> str:
    """The first that splits most lines. Commas and spaces come last, as values may hold them."""
    for separator in "\t;|,":
        split = Counter(len(row) > 1 for row in _split(head, separator) if "".join(row).strip())
        if split[True] and split[True] >= split[False]:
            return separator
    # Words with spaces are one column of labels, unless numbers follow names that all differ.
    rows = _split(head, " ")[1:]
    names = [row[0] for row in rows if not is_number(row[0])]
    numeric = sum(len(row) > 1 and any(map(is_number, row[1:])) for row in rows)
    return " " if numeric > len(rows) / 2 and len(set(names)) > len(names) / 2 - 1 else ","

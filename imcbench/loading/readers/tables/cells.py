"""The cells of a text file."""

import csv
import gzip
import io
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.limits import MAX_SAMPLES, check_limit
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.numbers import is_number

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
GZIP_SUFFIXES = tuple(f"{suffix}.gz" for suffix in TEXT_SUFFIXES)
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
VIEW_SUFFIXES = (*TABLE_SUFFIXES, *GZIP_SUFFIXES, ".parquet", ".npy")

GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
MAX_TABLE_BYTES = 1_000_000_000
HEAD_ROWS = 100  # the separator and the header are inferred from these
HEAD_CHARACTERS = 10_000  # and the separator from this much of each

_strip = np.frompyfunc(lambda cell: None if cell is None else str(cell).strip(), 1, 1)


def open_text(path: Path, options: ReadOptions) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding=options.encoding or "utf-8")


def check_text_size(path: Path) -> None:
    """Refuse a file past the limit. A gzipped one is measured without keeping what it holds."""
    check_limit(path, path.stat().st_size, MAX_TABLE_BYTES, "bytes")
    if path.suffix.lower() == ".gz":
        try:
            with gzip.open(path) as file:
                size = file.seek(MAX_TABLE_BYTES + 1)
        except GZIP_ERRORS as error:
            raise InputError(f"{path} is damaged, cut short or not gzipped ({error}).") from error
        check_limit(path, size, MAX_TABLE_BYTES, "bytes or more when unpacked")


def text_cells(path: Path, options: ReadOptions) -> tuple[Array, str]:
    """Rows × columns, with None past the end of a short row; and the separator."""
    try:
        with open_text(path, options) as file:
            text = file.read().removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError("it holds NUL bytes")
        check_limit(path, text.count("\n") - HEAD_ROWS, MAX_SAMPLES, "rows or more")
        lines = io.StringIO(text).readlines()
        separator = options.separator or find_separator(lines[:HEAD_ROWS])
        rows = split_lines(lines, separator, strict=True)
        is_comment = separator == " " and len(rows) > 1 and rows[0][:1] == ["#"]
        if is_comment and len(rows[0]) == len(rows[1]) + 1:
            del rows[0][0]  # NumPy marks its header as a comment
        width = max(map(len, rows[:HEAD_ROWS]), default=0)
        if wide := [number for number, row in enumerate(rows, 1) if len(row) > width]:
            raise csv.Error(f"row {wide[0]} has more than {width} cells")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {options.encoding or 'UTF-8'} text ({error}). Save it as CSV UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from error
    except csv.Error as error:
        raise InputError(
            f"{path} is not a regular table ({error}). Look for a stray separator or quote, "
            "or give --separator."
        ) from error
    padded = [row + [None] * (width - len(row)) for row in rows]
    return _strip(np.array(padded, object, ndmin=2)), separator


def split_lines(lines: list[str], separator: str, strict: bool = False) -> list[list[str]]:
    lines = [f"{line.strip()}\n" for line in lines] if separator == " " else lines
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def find_separator(head: list[str]) -> str:
    """The first that splits most lines. Commas and spaces come last, as values may hold them."""
    # Not `csv.Sniffer`: it fails on ordinary files, such as those with a title or one column.
    head = [line[:HEAD_CHARACTERS] for line in head]
    for separator in "\t;|,":
        is_split = [len(row) > 1 for row in split_lines(head, separator) if "".join(row).strip()]
        if any(is_split) and sum(is_split) >= len(is_split) / 2:
            return separator
    # Words with spaces are one column of labels, unless numbers follow names that all differ.
    rows = list(filter(None, split_lines(head, " ")))[1:]
    names = [row[0] for row in rows if not is_number(row[0])]
    numeric = sum(any(map(is_number, row[1:])) for row in rows)
    return " " if numeric > len(rows) / 2 and len(set(names)) > len(names) / 2 - 1 else ","

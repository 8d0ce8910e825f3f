"""The lines and cells of a text file."""

import csv
import gzip
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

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
BINARY_SUFFIXES = (".parquet", ".npy")
VIEW_SUFFIXES = (*TABLE_SUFFIXES, *GZIP_SUFFIXES, *BINARY_SUFFIXES)

MAX_TABLE_BYTES = 1_000_000_000
HEAD_ROWS = 100  # the separator and the header are inferred from these
HEAD_CHARACTERS = 10_000  # and the separator and the layout from this much of each


@contextmanager
def open_text(path: Path, options: ReadOptions, mode: str = "rt") -> Iterator[IO[Any]]:
    """The file, unpacked if need be. What is wrong with its text becomes an `InputError`."""
    opener: Any = gzip.open if _is_packed(path) else open
    encoding = (options.encoding or "utf-8-sig") if mode == "rt" else None
    try:
        with opener(path, mode, encoding=encoding) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged, cut short or not gzipped ({error}).") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {options.encoding or 'UTF-8'} text ({error}). Save it as CSV UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from error


def text_size(path: Path) -> int:
    """Its bytes. A gzipped file ends in their number, modulo 2³², unless it is cut short."""
    if not _is_packed(path):
        return path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return int.from_bytes(file.read(), "little")


def check_text_size(path: Path, options: ReadOptions, line_length: float = 1) -> None:
    """Refuse a file past the limits. Its lines are counted if they could be too many."""
    check_limit(path, path.stat().st_size, MAX_TABLE_BYTES, "bytes")
    if (size := text_size(path)) > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} is too large, or else cut short: it claims {size:,} bytes when unpacked, "
            f"where the limit is {MAX_TABLE_BYTES:,}."
        )
    if size < path.stat().st_size or size / line_length > MAX_SAMPLES / 2:
        n_bytes = n_lines = 0
        with open_text(path, options, "rb") as file:
            for block in iter(partial(file.read, 2**20), b""):
                n_bytes += len(block)
                n_lines += int(np.count_nonzero(np.frombuffer(block, "u1") == ord("\n")))
                check_read_so_far(path, n_bytes, n_lines)


def check_read_so_far(path: Path, n_bytes: int, n_lines: int) -> None:
    check_limit(path, n_bytes, MAX_TABLE_BYTES, "bytes or more when unpacked")
    check_limit(path, n_lines - HEAD_ROWS, MAX_SAMPLES, "rows or more")


def text_cells(path: Path, lines: list[str], separator: str) -> Array:
    """Rows × columns, with None past the end of a short row."""
    try:
        rows = split_lines(lines, separator, strict=True)
        width = max(map(len, [row for row in rows if row][:HEAD_ROWS]), default=0)
        if wide := [number for number, row in enumerate(rows, 1) if len(row) > width]:
            raise csv.Error(f"row {wide[0]} has more than {width} cells")
    except csv.Error as error:
        raise InputError(
            f"{path} is not a regular table ({error}). Look for a stray separator or quote, "
            "or give --separator."
        ) from error
    padded = [[*map(str.strip, row), *[None] * (width - len(row))] for row in rows]
    return np.array(padded, object, ndmin=2)


def split_lines(lines: list[str], separator: str, strict: bool = False) -> list[list[str]]:
    lines = [f"{line.strip()}\n" for line in lines] if separator == " " else lines
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def find_separator(head: list[str]) -> str:
    """The one that splits most lines alike. Commas and spaces come last: values may hold them."""
    # Not `csv.Sniffer`: it fails on ordinary files, such as those with a title or one column.
    head, regular = [line[:HEAD_CHARACTERS] for line in head], {}
    for separator in filter("".join(head).__contains__, "\t;|,"):
        rows = zip(split_lines(head, separator), head, strict=False)
        # The number of cells in a line that was cut short says nothing.
        counts = Counter(
            min(len(row), 2) if len(line) == HEAD_CHARACTERS else len(row)
            for row, line in rows
            if any(row)
        )
        n_whole = counts.pop(1, 0)
        if counts and counts.total() >= n_whole:
            regular[separator] = max(counts.values())
    if regular:
        return "\t" if "\t" in regular else max(regular, key=regular.__getitem__)
    # Words with spaces are one column of labels, unless numbers follow names that all differ.
    below = list(filter(None, split_lines(head, " ")))[1:]
    names = [row[0] for row in below if not is_number(row[0])]
    numeric = sum(any(map(is_number, row[1:])) for row in below)
    return " " if numeric > len(below) / 2 and len(set(names)) > len(names) / 2 - 1 else ","


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"

"""The kinds of files that hold tables, and how a text file is opened and held to the limits."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from imcbench.errors import InputError
from imcbench.loading.limits import MAX_SAMPLES, check_limit
from imcbench.loading.read_options import ReadOptions

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
GZIP_SUFFIXES = tuple(f"{suffix}.gz" for suffix in TEXT_SUFFIXES)
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
BINARY_SUFFIXES = (".parquet", ".npy")
VIEW_SUFFIXES = (*TABLE_SUFFIXES, *GZIP_SUFFIXES, *BINARY_SUFFIXES)

MAX_TABLE_BYTES = 1_000_000_000
HEAD_ROWS = 100  # the separator and the header are inferred from these
_MAX_CELL_LINES = 100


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


def rest_of_row(file: IO[str], text: str) -> list[str]:
    """The next lines, if the text that was read ends between quotes."""
    lines: list[str] = []
    n_quotes = text.count('"') if '"' in text else 0
    while n_quotes % 2 and len(lines) < _MAX_CELL_LINES:
        lines.append(file.readline(MAX_TABLE_BYTES))
        n_quotes += lines[-1].count('"')
    return list(filter(None, lines))


def text_size(path: Path) -> int:
    """Its bytes. A gzipped file ends in their number, modulo 2³², unless it is cut short."""
    if not _is_packed(path):
        return path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4))
        return int.from_bytes(file.read(), "little")


def check_text_size(path: Path, options: ReadOptions, line_length: float) -> None:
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
                _check_so_far(path, n_bytes, n_lines)


def check_text(path: Path, text: str, n_bytes: int, n_lines: int) -> None:
    """Within `open_text`: refuse what was just read, or so much in all."""
    if "\0" in text:
        raise UnicodeError("it holds NUL bytes")
    _check_so_far(path, n_bytes, n_lines)


def _check_so_far(path: Path, n_bytes: int, n_lines: int) -> None:
    check_limit(path, n_bytes, MAX_TABLE_BYTES, "bytes or more when unpacked")
    check_limit(path, n_lines - HEAD_ROWS, MAX_SAMPLES, "rows or more")


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"

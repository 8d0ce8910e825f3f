"""Tables whose numbers are stored as numbers: Parquet and .npy files."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench.errors import InputError
from imcbench.loading.limits import check_value_count
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.table import Table

_LARGEST_EXACT_INTEGER = 2**53


def parquet_table(path: Path, name: str) -> Table:
    """An index that pandas saved comes first, as in a CSV file, unless it only counts the rows."""
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise InputError(
            f"{path} needs pyarrow, from the extra `parquet`: pip install pyarrow"
        ) from error
    try:
        size = parquet.read_metadata(path)
        check_value_count(path, size.num_rows * size.num_columns)
        frame = pd.read_parquet(path)
    except InputError:
        raise
    except (ValueError, OSError, NotImplementedError) as error:
        raise _damaged(path, error) from error
    names = [str(column).strip() for column in frame.columns]
    if frame.index.name or not frame.index.equals(pd.RangeIndex(len(frame))):
        names = [str(level or "") for level in frame.index.names] + names
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise InputError(f"{path} is empty.")
    columns = [column for _, column in frame.items()]
    text_columns = [c for c, column in enumerate(columns) if not _holds_numbers(column)]
    cells = np.empty((len(frame), len(text_columns)), object)
    for place, column in enumerate(columns[c] for c in text_columns):
        cells[:, place] = [str(cell).strip() for cell in column.astype(object)]
        cells[column.isna().to_numpy(), place] = ""
    others = frame.iloc[:, np.setdiff1d(np.arange(len(columns)), text_columns)]
    numbers = others.to_numpy(float, copy=True, na_value=np.nan)
    rows = np.arange(len(frame)) + 1
    return Table(name, str(path), names, cells, rows, True, "", numbers, text_columns)


def npy_table(path: Path, name: str) -> Table:
    """A vector is one column, and further dimensions are flattened. Nothing is unpickled."""
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError) as error:
        if "Python objects" in str(error):
            raise InputError(
                f"{path} holds pickled Python objects, which are never loaded. Save a numeric "
                "array, or text with .astype(str)."
            ) from error
        raise _damaged(path, error) from error
    check_value_count(path, math.prod(array.shape))
    if not array.ndim or not array.size or array.dtype.kind not in "biufUS":
        raise InputError(f"{path} must hold real numbers or text; got {array.dtype} {array.shape}.")
    values = array.reshape(len(array), -1)
    names, rows = numbered(values.shape[1]), np.arange(len(values)) + 1
    if values.dtype.kind in "US":
        cells = np.char.strip(np.array(values, str)).astype(object)
        return Table(name, str(path), names, cells, rows, False)
    no_text = np.empty((len(values), 0), object)
    return Table(name, str(path), names, no_text, rows, False, numbers=np.array(values, float))


def _holds_numbers(column: Any) -> bool:
    """Whole numbers too long for a float, such as IDs, are kept as text."""
    if column.dtype.kind in "iu":
        return not (column.abs() > _LARGEST_EXACT_INTEGER).any()
    return column.dtype.kind in "bf"


def _damaged(path: Path, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(
        f"{path} cannot be read: it is damaged, cut short or no {path.suffix} file ({cause})."
    )

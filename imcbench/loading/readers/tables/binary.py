"""Tables whose numbers are stored as numbers: Parquet files, DataFrames and .npy files."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench.errors import InputError
from imcbench.loading.limits import MAX_SAMPLES, check_limit, check_value_count
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import files_in, opening
from imcbench.loading.readers.ids import counts_rows, spread
from imcbench.loading.readers.tables.header import numbered
from imcbench.loading.readers.tables.table import Table, matching

_LARGEST_EXACT_INTEGER = 2**53


def parquet_table(path: Path, name: str, options: ReadOptions) -> Table:
    """A file, or a folder of parts. A column of vectors gives a column for each of their places."""
    from pyarrow import dataset  # slow to import

    with opening(path):
        parts = files_in(path, [".parquet"]) if path.is_dir() else [path]
        source = dataset.dataset(list(map(str, parts)))
        check_limit(path, n_rows := source.count_rows(), MAX_SAMPLES, "rows")
        check_value_count(path, n_rows * len(source.schema))
        frame = source.to_table().to_pandas()
    if frame.empty:
        raise InputError(f"{path} is empty, or keeps its parts in subfolders.")
    if frame.index.name == "__null_dask_index__":
        frame.index.name = None
    for field in source.schema:
        if field.type.num_fields and not matching([field.name], *options.drop):
            frame = pd.concat([frame, _vectors(frame.pop(field.name), path)], axis=1)
    return frame_table(frame, name, str(path))


def frame_table(frame: pd.DataFrame, name: str, source: str) -> Table:
    """The index comes first, unless it only counts the rows. Time spans become days."""
    names = [str(column).strip() for column in frame.columns]
    if not counts_rows(frame.index):
        names = [str(level or "") for level in frame.index.names] + names
        frame = frame.reset_index(allow_duplicates=True)
    day: Any = pd.Timedelta(days=1)
    columns = [c / day if c.dtype.kind == "m" else c for _, c in frame.items()]
    text_columns = [c for c, column in enumerate(columns) if not _holds_numbers(column)]
    cells = np.empty((len(frame), len(text_columns)), object)
    for place, column in enumerate(columns[c] for c in text_columns):
        cells[:, place] = [str(cell).strip() for cell in column.astype(object)]
        cells[column.isna().to_numpy(), place] = ""
    numbers = [c.to_numpy(float, na_value=np.nan) for c in columns if _holds_numbers(c)]
    values = np.column_stack([np.empty((len(frame), 0)), *numbers])
    rows = np.arange(len(frame)) + 1
    return Table(name, source, names, cells, rows, True, "", values, text_columns)


def npy_table(path: Path, name: str) -> Table:
    """A vector is one column, and further dimensions are flattened. Nothing is unpickled."""
    with opening(path):
        try:
            array = np.lib.format.open_memmap(path, "r")
        except ValueError as error:
            if "Python objects" not in str(error):
                raise
            raise InputError(
                f"{path} holds pickled Python objects, which are never loaded. Save a numeric "
                "array, or text with .astype(str)."
            ) from error
    check_value_count(path, math.prod(array.shape))
    check_limit(path, len(array) if array.ndim else 0, MAX_SAMPLES, "rows")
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


def _vectors(column: pd.Series, path: Path) -> pd.DataFrame:
    try:
        vectors = np.array(column.dropna().tolist(), float).reshape(column.count(), -1)
        values = spread(vectors, np.flatnonzero(column.notna()), len(column))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path}: column {column.name!r} is nested, and holds no vectors of numbers of one "
            f"length. Give --drop {column.name!r}."
        ) from error
    names = [f"{column.name}_{place}" for place in numbered(values.shape[1])]
    return pd.DataFrame(values, column.index, names)

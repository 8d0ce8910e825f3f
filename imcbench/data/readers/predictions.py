"""Labels that other code found: one per sample and seed, in an array file or a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.readers.roles import describe
from imcbench.data.readers.table import read_table
from imcbench.data.readers.variables import ARRAY_SUFFIXES, read_variables
from imcbench.data.views import Array
from imcbench.errors import InputError

_ABSENT = ["", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null", "none"]


@dataclass(frozen=True)
class Predictions:
    """`labels` is seeds × samples, as integers from 0. The rest is there if the file has it."""

    labels: Array
    seconds: Array | None = None
    mask_hashes: list[str] | None = None


def read_predictions(path: Path, data: MultiViewData, seeds: Sequence[int]) -> Predictions:
    shape = data.n_samples, len(seeds)
    if path.suffix.lower() not in ARRAY_SUFFIXES:
        return Predictions(_codes(_in_table(path, data, seeds), path))
    variables = read_variables(path)
    seconds, hashes = variables.pop("seconds", None), variables.pop("mask_hashes", None)
    found = {n: m for n, v in variables.items() if (m := _oriented(v, shape)) is not None}
    if len(found) != 1 and "labels" not in found:
        raise InputError(
            f"{path} needs one variable of {shape[0]} samples × {shape[1]} seeds, or else one "
            f"called `labels`. Found {describe(variables)}. --seeds names fewer seeds."
        )
    if seconds is not None:
        seconds = np.ravel(seconds)
        if seconds.dtype.kind not in "iuf" or len(seconds) != len(seeds) or (seconds < 0).any():
            raise InputError(f"In {path}, `seconds` must be {len(seeds)} times, one per seed.")
    labels = _codes(found["labels"] if "labels" in found else found.popitem()[1], path)
    return Predictions(labels, seconds, None if hashes is None else [*map(str, np.ravel(hashes))])


def _oriented(value: Any, shape: tuple[int, int]) -> Array | None:
    """The value as samples × seeds, if it is such a matrix, its transpose or a cell of vectors."""
    if isinstance(value, list) and all(np.size(item) == shape[0] for item in value):
        value = np.array([np.ravel(item) for item in value])
    if not isinstance(value, np.ndarray):
        return None
    matrix = np.atleast_2d(value)
    return next((m for m in (matrix, matrix.T) if m.shape == shape), None)


def _in_table(path: Path, data: MultiViewData, seeds: Sequence[int]) -> Array:
    cells = read_table(path, header_row="none").to_numpy(str)
    n_samples, n_seeds = data.n_samples, len(seeds)
    if len(cells) == n_samples + 1 and len(set(cells[0])) == cells.shape[1]:
        cells = cells[1:]  # a header, whose names may be numbers
    elif len(cells) > n_samples:
        cells = read_table(path).to_numpy(str)  # a title too
    if cells.shape == (n_samples, n_seeds + 1):
        return cells[_rows_by_id(cells[:, 0], data, path), 1:]
    if (labels := _oriented(cells, (n_samples, n_seeds))) is None:
        raise InputError(
            f"{path} has {len(cells)} rows and {cells.shape[1]} columns. It needs a row for each "
            f"of {n_samples} samples and a column for each of {n_seeds} seeds. "
            "--seeds names fewer seeds."
        )
    return labels


def _rows_by_id(ids: Array, data: MultiViewData, path: Path) -> Array:
    numbers = np.arange(data.n_samples)
    for known in data.ids, numbers, numbers + 1:
        if known is not None and set(names := np.asarray(known).astype(str)) == set(ids):
            return pd.Index(ids).get_indexer(pd.Index(names))
    raise InputError(
        f"{path} has one column more than there are seeds, and its first holds neither the "
        "samples' IDs nor their numbers."
    )


def _codes(labels: Array, path: Path) -> Array:
    text = pd.Series(labels.ravel()).astype(str).fillna("").str.normalize("NFKC").str.strip()
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    numeric = numbers.notna().mean() >= 0.5
    faulty = text.str.lower().isin(_ABSENT) | (numbers % 1 > 0) | (numbers.isna() & numeric)
    for position in np.flatnonzero(faulty):
        sample, column = divmod(position, labels.shape[1])
        raise InputError(
            f"In {path}, sample {sample + 1} has {text[position]!r} in column {column + 1} of the "
            "labels. They must be all whole numbers, or all words."
        )
    values = (numbers if numeric else text).to_numpy().reshape(labels.shape)
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in values.T])
    for column in np.flatnonzero(codes.max(axis=1) == len(labels) - 1):
        raise InputError(
            f"In {path}, column {column + 1} differs for every sample, so it holds IDs and not "
            "labels. A column per seed must follow the IDs; --seeds names fewer seeds."
        )
    return codes

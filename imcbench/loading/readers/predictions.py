"""Labels that other code found: one per sample and seed, in an array file or a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.readers.arrays.variables import ARRAY_SUFFIXES, describe, read_variables
from imcbench.loading.readers.checks import check_file
from imcbench.loading.readers.ids import rows_in_order
from imcbench.loading.readers.numbers import MISSING_WORDS
from imcbench.loading.readers.tables.files import TABLE_SUFFIXES
from imcbench.loading.readers.tables.parsing import read_table

SUFFIXES = TABLE_SUFFIXES + ARRAY_SUFFIXES


@dataclass(frozen=True)
class Predictions:
    """`labels` is seeds × samples, as integers from 0. The rest is there if the file has it."""

    labels: Array
    seconds: Array | None = None
    mask_hashes: list[str] | None = None


def read_predictions(path: Path, data: MultiViewData, seeds: Sequence[int]) -> Predictions:
    if check_file(path, SUFFIXES, "Predictions") in TABLE_SUFFIXES:
        return Predictions(_as_integers(_from_table(path, data, len(seeds)), path))
    variables, shape = read_variables(path), (data.n_samples, len(seeds))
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
    labels = _as_integers(found["labels"] if "labels" in found else found.popitem()[1], path)
    return Predictions(labels, seconds, None if hashes is None else [*map(str, np.ravel(hashes))])


def _oriented(value: Any, shape: tuple[int, int]) -> Array | None:
    """The value as samples × seeds, if it is that matrix, its transpose or a list of vectors."""
    if isinstance(value, list) and all(np.size(item) == shape[0] for item in value):
        value = np.array([np.ravel(item) for item in value])
    matrices = [np.atleast_2d(value), np.atleast_2d(value).T] if type(value) is np.ndarray else []
    return next((matrix for matrix in matrices if matrix.shape == shape), None)


def _from_table(path: Path, data: MultiViewData, n_seeds: int) -> Array:
    cells, n_samples = read_table(path, header_row="none").cells.astype(str), data.n_samples
    if len(cells) == n_samples + 1 and len(set(cells[0])) == cells.shape[1]:
        cells = cells[1:]  # a header, whose names may be numbers
    elif len(cells) > n_samples:
        cells = read_table(path).cells.astype(str)  # a title too
    if cells.shape == (n_samples, n_seeds + 1):
        if (rows := rows_in_order(cells[:, 0], data.ids)) is not None:
            return cells[rows, 1:]
        raise InputError(
            f"{path} has one column more than there are seeds, and its first holds neither the "
            "samples' IDs nor their numbers."
        )
    if (labels := _oriented(cells, (n_samples, n_seeds))) is None:
        raise InputError(
            f"{path} has {len(cells)} rows and {cells.shape[1]} columns. It needs a row for each "
            f"of {n_samples} samples and a column for each of {n_seeds} seeds. "
            "--seeds names fewer seeds."
        )
    return labels


def _as_integers(labels: Array, path: Path) -> Array:
    text = pd.Series(labels.ravel()).astype(str).fillna("").str.normalize("NFKC").str.strip()
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    numeric = numbers.notna().mean() >= 0.5
    # None can be a true class, such as of a symptom, but in a program's output it is a gap.
    missing = text.str.lower().isin([*MISSING_WORDS, "none"])
    if (bad := np.flatnonzero(missing | np.where(numbers.isna(), numeric, numbers % 1 != 0))).size:
        sample, column = divmod(bad[0], labels.shape[1])
        raise InputError(
            f"In {path}, sample {sample + 1} has {text[bad[0]]!r} in column {column + 1} of the "
            "labels. They must be all whole numbers, or all words."
        )
    values = (numbers if numeric else text).to_numpy().reshape(labels.shape)
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in values.T])
    if (distinct := np.flatnonzero(codes.max(axis=1) == len(labels) - 1)).size:
        raise InputError(
            f"In {path}, column {distinct[0] + 1} differs for every sample, so it holds IDs and "
            "not labels. A column per seed must follow the IDs; --seeds names fewer seeds."
        )
    return codes

"""What kind of array a variable is, judged by its shape and values."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.views import Array
from imcbench.errors import InputError


def is_numeric(value: Any) -> bool:
    """Whether it is a dense or sparse array of two or more real numbers."""
    is_array = isinstance(value, np.ndarray) or sparse.issparse(value)
    return is_array and value.dtype.kind in "biuf" and math.prod(value.shape) > 1


def is_matrix(value: Any) -> bool:
    return is_numeric(value) and sum(length > 1 for length in value.shape) > 1


def is_binary(value: Any) -> bool:
    values = value.data if sparse.issparse(value) else value
    return bool(((values == 0) | (values == 1)).all())


def is_whole(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values == np.trunc(values.astype(float))).all())


def is_square(matrix: Any) -> bool:
    return matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1]


def equal(a: Any, b: Any) -> bool:
    """Whether two arrays hold the same values. Neither is expanded."""
    if a.shape != b.shape:
        return False
    if sparse.issparse(a) or sparse.issparse(b):
        return (sparse.csc_array(a) != sparse.csc_array(b)).nnz == 0
    return np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind == "f")


def is_split(matrix: Any) -> bool:
    """Whether it lists distinct sample numbers along its longer side, as a split does."""
    if sparse.issparse(matrix) or matrix.ndim != 2 or max(matrix.shape) < 20:
        return False
    lines = matrix.T if len(matrix) > matrix.shape[1] else matrix
    in_range = is_whole(lines[0]) and lines.min() >= 0 and lines.max() <= lines.shape[1]
    return bool(in_range and np.diff(np.sort(lines)).all())


def as_vector(value: Any) -> Array | None:
    """A row, a column, or a cell array of single numbers or words, as a flat array."""
    if isinstance(value, list):
        if not value or not all(isinstance(v, np.ndarray) and v.size == 1 for v in value):
            return None
        value = np.array([item.item() for item in value])
    if sparse.issparse(value) and min(value.shape) == 1:
        value = dense(value)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufU":
        return None
    if value.size < 2 or value.size != max(value.shape):
        return None
    return np.char.strip(value.ravel()) if value.dtype.kind == "U" else value.ravel()


def dense(array: Any) -> Array:
    if not sparse.issparse(array):
        return array
    try:  # scipy does not check the stored indices when it expands a matrix
        (array := sparse.csc_array(array)).check_format(full_check=True)
    except ValueError as error:
        raise InputError(f"A sparse matrix is damaged: {error}.") from error
    return array.toarray()

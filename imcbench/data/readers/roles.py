"""What a variable could be, judged by its shape and values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.readers.limits import MAX_VIEWS
from imcbench.data.views import Array

_LABEL_NAME = re.compile(
    r"(y|gt|gnd|lab|lbl)s?(_.*|\d*|true)|.*(label|truth|target|categor).*|class(es|_?ids?)?", re.I
)


def is_numeric(value: Any) -> bool:
    """Whether it is a dense or sparse array of real numbers, with more than one."""
    is_array = isinstance(value, np.ndarray) or sparse.issparse(value)
    return (
        is_array
        and value.dtype.kind in "biuf"
        and max(value.shape or [0]) > 1
        and 0 not in value.shape
    )


def is_matrix(value: Any) -> bool:
    return is_numeric(value) and sum(length > 1 for length in value.shape) > 1


def is_binary(value: Any) -> bool:
    values = value.data if sparse.issparse(value) else value
    return bool(((values == 0) | (values == 1)).all())


def is_square(matrix: Any) -> bool:
    return matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1]


def equal(a: Any, b: Any) -> bool:
    """Whether two arrays hold the same values. Neither is expanded."""
    if a.shape != b.shape:
        return False
    if sparse.issparse(a) or sparse.issparse(b):
        return (sparse.csc_array(a) != sparse.csc_array(b)).nnz == 0
    return np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind == "f")


def holds_indices(matrix: Any) -> bool:
    """Whether each long line of it lists distinct sample numbers, as splits and orders do."""
    if sparse.issparse(matrix) or matrix.ndim != 2 or max(matrix.shape) < 20:
        return False
    lines = matrix.T if len(matrix) > matrix.shape[1] else matrix
    in_range = _whole(lines[0]) and lines.min() >= 0 and lines.max() <= lines.shape[1]
    return bool(in_range and np.diff(np.sort(lines)).all())


def names_labels(name: str) -> bool:
    return bool(_LABEL_NAME.fullmatch(name.rpartition(".")[2]))


def as_vector(value: Any) -> Array | None:
    """A row, a column, or a cell of single numbers or words, as a flat array."""
    if isinstance(value, list):
        if not value or not all(isinstance(v, np.ndarray) and v.size == 1 for v in value):
            return None
        value = np.array([item.item() for item in value])
    if sparse.issparse(value) and min(value.shape) == 1:
        value = value.toarray()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biufU":
        return None
    if value.size < 2 or value.size != max(value.shape):
        return None
    return np.char.strip(value.ravel()) if value.dtype.kind == "U" else value.ravel()


def as_labels(value: Any, *, named: bool) -> Array | None:
    """The classes in a vector, or in its copies per view. NaN stays, for the caller to report.

    Only a variable that is `named` as labels may be one-hot or have a class per sample or two.
    """
    labels = as_vector(value)
    if labels is None and isinstance(value, list) and value:
        copies = [as_labels(item, named=named) for item in value]
        same = all(copy is not None and equal(copy, copies[0]) for copy in copies)
        labels = copies[0] if same else None
    elif labels is None and is_matrix(value) and value.ndim == 2:
        labels = _matrix_labels(value, named)
    if labels is None or (labels.dtype.kind == "f" and not _whole(labels[~np.isnan(labels)])):
        return None
    return labels if named or 1 < len(np.unique(labels)) <= len(labels) / 2 else None


def _matrix_labels(matrix: Any, named: bool) -> Array | None:
    if min(matrix.shape) > 10 * MAX_VIEWS or (sparse.issparse(matrix) and not named):
        return None
    matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
    matrix = matrix.T if len(matrix) < matrix.shape[1] else matrix
    if (matrix == matrix[:, :1]).all():
        return matrix[:, 0]
    one_hot = named and np.isin(matrix, (-1, 0, 1)).all() and ((matrix == 1).sum(axis=1) == 1).all()
    return matrix.argmax(axis=1) + 1 if one_hot else None


def as_observed(value: Any, n_samples: int, view_dims: Sequence[int]) -> list[Array] | None:
    """Per view, True at the rows or entries that an indicator marks with 1 or lists by number.

    It is a samples × views matrix, or a cell with flags or sample numbers for each view.
    """
    if is_numeric(value):
        flags = _flags(value, (n_samples, len(view_dims)))
        return None if flags is None else list(flags.T)
    if not isinstance(value, list) or len(value) != len(view_dims):
        return None
    for widths in view_dims, [1] * len(view_dims):
        cell = [_flags(item, (n_samples, width)) for item, width in zip(value, widths, strict=True)]
        if len(found := [flags for flags in cell if flags is not None]) == len(cell):
            return [flags[:, 0] if flags.shape[1] == 1 else flags for flags in found]
    return _listed(value, n_samples)


def _flags(value: Any, shape: tuple[int, int]) -> Array | None:
    if not is_numeric(value) or value.shape not in (shape, shape[::-1]) or not is_binary(value):
        return None
    flags = (value.toarray() if sparse.issparse(value) else value).astype(bool)
    return flags if flags.shape == shape else flags.T


def _listed(cell: list[Any], n_samples: int) -> list[Array] | None:
    if not all(isinstance(v, np.ndarray) and v.dtype.kind in "iuf" for v in cell):
        return None
    if not all(not is_matrix(v) and _whole(v) and len(np.unique(v)) == v.size for v in cell):
        return None
    numbers = np.concatenate([item.ravel() for item in cell])
    first = 0 if (numbers == 0).any() else 1
    samples = np.arange(first, n_samples + first)
    return [np.isin(samples, item) for item in cell] if np.isin(numbers, samples).all() else None


def _whole(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values == np.trunc(values.astype(float))).all())


def describe(variables: dict[str, Any]) -> str:
    """The variables with their shapes, for a message."""
    return "; ".join(f"{name}: {_shape(value)}" for name, value in variables.items()) or "none"


def _shape(value: Any) -> str:
    if isinstance(value, list):
        shown = ", ".join(map(_shape, value[:6])) + (", …" if len(value) > 6 else "")
        return f"cell of {len(value)} ({shown})"
    if not hasattr(value, "shape"):
        return "object"
    kind = {"U": " text", "c": " complex"}.get(value.dtype.kind, "")
    return (" × ".join(map(str, value.shape)) or "scalar") + kind

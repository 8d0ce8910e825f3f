"""Linear algebra that the steps share."""

import numpy as np
from scipy.linalg import eigh

from imcbench import Array

TINY = 1e-12


def unit_rows(matrix: Array, power: float = 1.0) -> Array:
    """Each row divided by its length to that power. Zero rows stay zero."""
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(TINY) ** power


def top_eigenpairs(symmetric: Array, count: int) -> tuple[Array, Array]:
    """At most `count` eigenvalues, largest first and none below 0, and their vectors in columns."""
    values, vectors = eigh(symmetric, driver="evd")
    return values[::-1][:count].clip(0), vectors[:, ::-1][:, :count].copy()


def spread(rows: Array, present: Array) -> Array:
    """A row for every sample: `rows` where `present` is True, and zeros elsewhere."""
    full = np.zeros((len(present), rows.shape[1]), rows.dtype)
    full[present] = rows
    return full

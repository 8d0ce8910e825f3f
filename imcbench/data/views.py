"""Views as methods get them: float arrays, samples × features, with NaN for missing values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imcbench.errors import InputError

Array = NDArray[Any]
Views = Sequence[Array]


def check_views(views: Sequence[Any]) -> list[Array]:
    """The views as float64 arrays, not copied if they already are. Refuses what none can use."""
    if not isinstance(views, list | tuple) or not views:
        raise InputError("views must be a list of arrays, one per view, each samples × features.")
    arrays = [np.asarray(v.toarray() if hasattr(v, "toarray") else v, np.float64) for v in views]
    shapes = [array.shape for array in arrays]
    if any(len(shape) != 2 or 0 in shape for shape in shapes) or len({s[0] for s in shapes}) > 1:
        raise InputError(f"Views must be samples × features, with equal rows; got shapes {shapes}.")
    for number, array in enumerate(arrays, 1):
        if np.isinf(array).any():
            row, column = np.argwhere(np.isinf(array))[0] + 1
            raise InputError(f"View {number} has an infinite value in row {row}, column {column}.")
    if (empty := np.flatnonzero(~presence(arrays).any(axis=1))).size:
        raise InputError(
            f"The sample in row {empty[0] + 1} has no value in any view ({empty.size} in all)."
        )
    return arrays


def presence(views: Views) -> Array:
    """Samples × views: True where the sample has at least one value in the view."""
    arrays = list(map(np.asarray, views))
    present = np.column_stack([~np.isnan(view[:, :1]).all(axis=1) for view in arrays])
    for rows, view in zip(present.T, arrays, strict=True):
        rows[~rows] = ~np.isnan(view[~rows]).all(axis=1)  # only these need a closer look
    return present

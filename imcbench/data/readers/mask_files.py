"""Masks as papers publish them: folds of flags or sample numbers, with 1 for observed."""

from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.container import MultiViewData
from imcbench.data.readers.roles import as_observed, describe
from imcbench.data.readers.variables import ARRAY_SUFFIXES, read_variables
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown


def read_masks(
    path: str | Path, data: MultiViewData, variable: str | None = None
) -> list[list[Array]]:
    """Per fold and view, True at each row or entry to hide."""
    if Path(path).suffix.lower() not in ARRAY_SUFFIXES:
        raise InputError(f"Masks are read from .mat and .npz files, and {path} is neither.")
    variables = read_variables(path)
    if variable is not None:
        if variable not in variables:
            raise unknown(f"variable in {path}:", variable, variables)
        variables = {variable: variables[variable]}
    found = {name: folds for name, value in variables.items() if (folds := _folds(value, data))}
    if not found:
        raise InputError(
            f"{path} has no masks for {data.n_samples} samples and {len(data.views)} views: "
            "matrices of that shape with 1 for observed and 0 for missing, or cells of the "
            f"observed samples' numbers. Found {describe(variables)}."
        )
    if len(found) > 1:
        raise InputError(
            f"{path} has several sets of masks: {', '.join(found)}. "
            "Choose one with --mask-variable."
        )
    return [[~flags for flags in fold] for fold in found.popitem()[1]]


def _folds(value: Any, data: MultiViewData) -> list[list[Array]]:
    """One mask, or a cell or stack of them. A cell of samples × views matrices is always folds."""
    readings = [[value]]
    if isinstance(value, list):
        readings.insert(0, value)
    elif isinstance(value, np.ndarray) and value.ndim == 3:
        readings = [list(np.moveaxis(value, axis, 0)) for axis in (0, -1)]
    for items in readings:
        folds = [as_observed(item, data.n_samples, data.view_dims) for item in items]
        if folds and all(fold is not None for fold in folds):
            return [fold for fold in folds if fold is not None]
    return []

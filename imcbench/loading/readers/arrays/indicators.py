"""Variables that mark what is observed: the indicator of a file's own gaps, and published masks."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, presence
from imcbench.errors import InputError
from imcbench.loading.read_options import NONE
from imcbench.loading.readers.arrays.shapes import dense, is_binary, is_matrix, is_numeric, is_whole
from imcbench.loading.readers.arrays.variables import Variables, describe, look_up, read_variables
from imcbench.loading.readers.checks import tell

# Per view, True at each row or entry that is missing. An empty list stands for "not a mask".
Gaps = list[Array]

_EXPERIMENT = re.compile(r"\d")  # a rate or a fold in the name, as in miss30


def read_masks(path: str | Path, data: MultiViewData, variable: str | None = None) -> list[Gaps]:
    """Per fold and view, True at each row or entry to hide."""
    variables = read_variables(path)
    if variable is not None:
        variables = {variable: look_up(path, variables, variable)}
    found = {name: folds for name, value in variables.items() if (folds := _folds(value, data))}
    if not found:
        raise InputError(
            f"{path} has no masks for {data.n_samples} samples and {len(data.views)} views: "
            "matrices of that shape with 1 for observed and 0 for missing, or cell arrays of the "
            f"observed samples' numbers. Found {describe(variables)}."
        )
    if len(found) > 1:
        fix = "Choose one with --mask-variable"
        raise InputError(f"{path} has several sets of masks: {', '.join(found)}. {fix}.")
    return found.popitem()[1]


def apply_indicator(path: Path, views: list[Array], variables: Variables, given: str) -> str:
    """Put NaN in the views where the file's indicator says so, and return its name, if any."""
    if given == NONE:
        return ""
    if given:
        variables = {given: look_up(path, variables, given, "indicator")}
    n, dims = len(views[0]), [view.shape[1] for view in views]
    found = {name: gaps for name, value in variables.items() if (gaps := _as_gaps(value, n, dims))}
    if given and not found:
        raise InputError(
            f"{path}: an indicator is a {n} × {len(views)} matrix of 0 and 1, or a cell array of "
            f"flags or sample numbers per view, unlike {describe(variables)}."
        )
    name, gaps = _marks_fillers(views, found) or _marks_values(path, views, found, given)
    for view, flags in zip(views, gaps, strict=False):
        view[flags] = np.nan
    return name


def _marks_fillers(views: list[Array], found: dict[str, Gaps]) -> tuple[str, Gaps] | None:
    """The indicator that marks, by 0 or by 1, only entries that hold NaN or one filler value."""
    for name, zeros in found.items():
        for gaps in zeros, [~flags for flags in zeros]:
            marked = [view[flags].ravel() for view, flags in zip(views, gaps, strict=True)]
            if len(np.unique(np.nan_to_num(np.concatenate(marked)))) == 1:
                return name, gaps
    return None


def _marks_values(
    path: Path, views: list[Array], found: dict[str, Gaps], given: str
) -> tuple[str, Gaps]:
    """An indicator over real values, unless it is more likely the mask of some experiment."""
    if given:
        return given, found[given]
    if not (found := {name: gaps for name, gaps in found.items() if any(map(np.any, gaps))}):
        return "", []
    if all(map(_EXPERIMENT.search, found)) and len(found) > 1:
        tell(
            f"{path}: {', '.join(found)} are the masks of experiments, and are not applied; "
            "--indicator NAME applies one."
        )
        return "", []
    name, gaps = next(iter(found.items()))
    empties_a_sample = np.column_stack(gaps).all(axis=1).any()
    if len(found) > 1 or empties_a_sample or not presence(views).all() or "miss" in name.lower():
        fix = " or ".join(f"--indicator {name}" for name in found)
        raise InputError(
            f"{path}: {' and '.join(found)} may mark gaps, but the views hold values there. Give "
            f"{fix} to hide those that it marks with 0, or --indicator none to keep them."
        )
    tell(f"{path}: values that {name} hides are taken as missing; --indicator none keeps them.")
    return name, gaps


def _folds(value: Any, data: MultiViewData) -> list[Gaps]:
    """The masks in a cell array or 3-D stack, or else the value as a single mask."""
    readings = [value, [value]] if isinstance(value, list) else [[value]]
    if isinstance(value, np.ndarray) and value.ndim == 3:
        readings = [list(np.moveaxis(value, axis, 0)) for axis in (0, -1)]
    parsed = ([_as_gaps(v, data.n_samples, data.view_dims) for v in items] for items in readings)
    return next((folds for folds in parsed if folds and all(folds)), [])


def _as_gaps(value: Any, n: int, view_dims: Sequence[int]) -> Gaps:
    """Reads a samples × views matrix, or a cell array with flags or sample numbers per view."""
    if _is_flags(value, n, len(view_dims)):
        return list(_zeros(value, n).T)
    if not isinstance(value, list) or len(value) != len(view_dims):
        return []
    for widths in view_dims, [1] * len(view_dims):
        if all(map(_is_flags, value, [n] * len(value), widths)):
            return [_zeros(item, n).squeeze() for item in value]
    if not all(map(_is_sample_numbers, value)):
        return []
    listed = np.concatenate([item.ravel() for item in value])
    samples = np.arange(n) + (0 if 0 in listed else 1)
    return [~np.isin(samples, item) for item in value] if np.isin(listed, samples).all() else []


def _is_flags(value: Any, n: int, width: int) -> bool:
    return is_numeric(value) and value.shape in ((n, width), (width, n)) and is_binary(value)


def _zeros(flags: Any, n: int) -> Array:
    """True at each 0, with the n samples in rows."""
    return (dense(flags) if flags.shape[0] == n else dense(flags).T) == 0


def _is_sample_numbers(value: Any) -> bool:
    is_vector = isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and not is_matrix(value)
    return is_vector and is_whole(value) and len(np.unique(value)) == value.size

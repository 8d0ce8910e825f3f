"""Which variable holds the true classes."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import NONE
from imcbench.loading.readers.arrays.shapes import as_vector, dense, equal, is_matrix, is_whole
from imcbench.loading.readers.arrays.variables import (
    ArrayFile,
    Variables,
    describe,
    look_up,
    without,
)
from imcbench.loading.readers.checks import tell

_LABEL_NAME = re.compile(
    r"(y|gt|gnd|lab|lbl)s?(_.*|\d*|true)|.*(label|truth|target|categor).*|class(es|_?ids?)?", re.I
)
_MAX_ONE_HOT_CLASSES = 1000


def label_candidates(file: ArrayFile) -> Variables:
    """The variable that the options name, or else all that could be labels, as vectors."""
    if (name := file.options.labels) not in ("", NONE):
        labels = _as_labels(value := look_up(file.path, file.variables, name), named=True)
        if labels is None and (labels := as_vector(value)) is None:
            shape = describe({name: value})
            raise InputError(f"{file.path}: labels must be one class per sample, unlike {shape}.")
        return {name: labels}
    others = without(file.variables, file.options.variables)
    found = {name: _as_labels(value, _is_label_name(name)) for name, value in others.items()}
    return {name: labels for name, labels in found.items() if labels is not None}


def choose_labels(file: ArrayFile, candidates: Variables, n: int) -> tuple[str, Array | None]:
    """The name and values of the candidate with n labels. One named like labels goes first."""
    if (given := file.options.labels) == NONE:
        return "", None
    named = {k: labels for k, labels in candidates.items() if _is_label_name(k) or k == given}
    fitting = [name for name, labels in candidates.items() if len(labels) == n]
    if not fitting:
        for name, labels in named.items():
            # Values that all differ are the names of the classes, and may have any length.
            if name == given or len(np.unique(labels)) < len(labels):
                problem = f"{name} has {len(labels)} labels for {n} samples"
                raise file.error(problem, "Name others with --labels NAME, or none")
        return "", None
    names = [name for name in fitting if name in named] or fitting
    # Copies that differ only in what they call the classes are the same labels.
    if len({pd.factorize(candidates[name])[0].tobytes() for name in names}) > 1:
        fix = " or ".join(f"--labels {name}" for name in names)
        raise file.error("more than one variable could be the labels", f"Give {fix}")
    name, labels = names[0], candidates[names[0]]
    if name not in named:
        tell(f"{file.path}: {name} is taken as the labels; --labels none leaves it out.")
    if (gaps := np.flatnonzero(pd.isna(labels))).size:
        raise InputError(
            f"{file.path}, {name}, row {gaps[0] + 1}: the label is missing ({gaps.size} in all). "
            "Fill it in, or give --labels none."
        )
    return name, labels.astype(int) if labels.dtype.kind == "f" and is_whole(labels) else labels


def _is_label_name(name: str) -> bool:
    """A field counts by its own name. Any variable counts in a file or struct called labels."""
    return bool(_LABEL_NAME.fullmatch(name.rpartition(".")[2])) or name.startswith("labels.")


def _as_labels(value: Any, named: bool) -> Array | None:
    """The classes in a vector, or in its copies per view. NaN stays, for the caller to report.

    Unless the variable is `named` like labels, its classes must average two samples or more.
    """
    labels = as_vector(value)
    if labels is None and isinstance(value, list) and value:
        copies = [_as_labels(item, named) for item in value]
        same = all(copy is not None and equal(copy, copies[0]) for copy in copies)
        labels = copies[0] if same else None
    elif labels is None and is_matrix(value) and value.ndim == 2:
        labels = _from_matrix(value, named)
    if labels is None or (labels.dtype.kind == "f" and not is_whole(labels[~np.isnan(labels)])):
        return None
    return labels if named or 1 < len(np.unique(labels)) <= len(labels) / 2 else None


def _from_matrix(matrix: Any, named: bool) -> Array | None:
    """Labels from equal columns or, if the variable is `named` like labels, one-hot columns."""
    if min(matrix.shape) > _MAX_ONE_HOT_CLASSES or (sparse.issparse(matrix) and not named):
        return None
    matrix = dense(matrix).T if matrix.shape[0] < matrix.shape[1] else dense(matrix)
    if (matrix == matrix[:, :1]).all():
        return matrix[:, 0]
    one_hot = named and np.isin(matrix, (-1, 0, 1)).all() and ((matrix == 1).sum(axis=1) == 1).all()
    return matrix.argmax(axis=1) + 1 if one_hot else None

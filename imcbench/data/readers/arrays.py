"""Data from the variables of a `.mat` or `.npz` file."""

import math
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.readers import roles
from imcbench.data.readers.draft import Draft, erase_codes
from imcbench.data.readers.indicators import apply_indicator
from imcbench.data.readers.layout import Layout, Search, stem
from imcbench.data.readers.limits import check_size
from imcbench.data.readers.options import NONE, Options
from imcbench.data.readers.variables import read_variables
from imcbench.data.views import Array
from imcbench.errors import InputError, unknown

_TABLE_OPTIONS = "categorical drop columns id_column header_row separator decimal encoding"
_ID_NAME = re.compile(r"(.*[._])?(sample_?)?(ids?|names?|samples)", re.I)


def read_arrays(path: Path, options: Options) -> Draft:
    options.refuse(*_TABLE_OPTIONS.split(), because=f"it is for tables, and {path} is none")
    variables = read_variables(path)
    search = Search(path, variables, _label_candidates(path, variables, options), options)
    layout = search.layout()
    n, names, arrays = layout.n_samples, list(layout.arrays), list(layout.arrays.values())
    check_size(path, n, [math.prod(array.shape) // n for array in arrays])
    axes = search.axes(layout)
    stacks = [_samples_first(array, axis) for array, axis in zip(arrays, axes, strict=True)]
    views = [erase_codes(stack.reshape(n, -1), options) for stack in stacks]

    rest = {name: value for name, value in variables.items() if name not in layout.variables}
    label_name, id_name = _label_variable(search, layout), _id_variable(rest, n)
    rest = {name: value for name, value in rest.items() if name not in (label_name, id_name)}
    indicator = apply_indicator(path, views, rest, options.indicator)
    rest.pop(indicator, None)
    if not options.variables:
        _mind_unused(search, layout, rest)
    ways = " and ".join(dict.fromkeys("columns" if axis else "rows" for axis in axes))
    notes = {
        "views": f"{', '.join(layout.variables)}, with samples in {ways}",
        "labels": label_name,
        "IDs": id_name,
        "gaps": indicator,
        "not used": ", ".join(rest),
    }

    def cell(view: int, sample: int, feature: int) -> str:
        row, column = (feature, sample) if axes[view] else (sample, feature)
        return f"{path}, {names[view]}, row {row + 1}, column {column + 1}"

    return Draft(
        views=views,
        view_names=[f"view{v + 1}" for v in range(len(views))] if layout.in_cell else names,
        labels=_labels(path, label_name, search.labels[label_name]) if label_name else None,
        ids=_ids(path, id_name, variables[id_name]) if id_name else None,
        notes=[f"{role}: {text}" for role, text in notes.items() if text],
        cell=cell,
        row=lambda sample: f"{path}, {'column' if axes[0] else 'row'} {sample + 1}",
        image_shapes=[stack.shape[1:] if stack.ndim == 3 else None for stack in stacks],
    )


def _samples_first(array: Any, axis: int) -> Array:
    if sparse.issparse(array):
        # Stored indices are not trusted: expanding a matrix does not check them.
        try:
            (array := sparse.csc_array(array)).check_format(full_check=True)
        except ValueError as error:
            raise InputError(f"A sparse view is damaged: {error}.") from error
        array = array.toarray()
    return np.ascontiguousarray(np.moveaxis(array, axis, 0), np.float64)


def _label_candidates(path: Path, variables: dict[str, Any], options: Options) -> dict[str, Array]:
    """The variable given; or else those named like labels; or else all that look like labels."""
    if (name := options.labels) not in ("", NONE):
        if name not in variables:
            raise unknown(f"variable in {path}:", name, variables)
        labels = roles.as_labels(variables[name], named=True)
        if labels is None and (labels := roles.as_vector(variables[name])) is None:
            shape = roles.describe({name: variables[name]})
            raise InputError(f"{path}: labels must be one class per sample, unlike {shape}.")
        return {name: labels}
    return {
        name: labels
        for name, value in variables.items()
        if name not in options.variables
        and (labels := roles.as_labels(value, named=roles.names_labels(name))) is not None
    }


def _label_variable(search: Search, layout: Layout) -> str:
    if search.options.labels == NONE:
        return ""
    fitting = {k: v for k, v in search.labels.items() if len(v) == layout.n_samples}
    named = [k for k in search.labels if roles.names_labels(k) or k == search.options.labels]
    # Names of the classes are no labels: they are all different.
    misfits = [k for k in named if len(np.unique(search.labels[k])) < len(search.labels[k])]
    if not fitting and (misfits := misfits or [k for k in named if k == search.options.labels]):
        problem = f"{misfits[0]} has {len(search.labels[misfits[0]])} labels"
        raise search.error(
            f"{problem} for {layout.n_samples} samples", "Name others with --labels NAME, or none"
        )
    names = [name for name in named if name in fitting] or list(fitting)
    partitions = {_partition(fitting[name]) for name in names}
    if len(partitions) > 1:
        fix = " or ".join(f"--labels {name}" for name in names)
        raise search.error("more than one variable could be the labels", f"Give {fix}")
    if names and names[0] not in named:
        warnings.warn(
            f"{search.path}: {names[0]} is taken as the labels; --labels none leaves it out.",
            stacklevel=1,
        )
    return names[0] if names else ""


def _partition(labels: Array) -> bytes:
    """The same for two labellings that differ only in what they call the classes."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse].tobytes()


def _labels(path: Path, name: str, labels: Array) -> Array:
    if labels.dtype.kind != "f":
        return labels
    if (gaps := np.flatnonzero(np.isnan(labels))).size:
        raise InputError(
            f"{path}, {name}, row {gaps[0] + 1}: the label is missing ({gaps.size} in all). "
            "Fill it in, or give --labels none."
        )
    return labels.astype(np.int64) if (labels % 1 == 0).all() else labels


def _id_variable(variables: dict[str, Any], n_samples: int) -> str:
    for name, value in variables.items():
        vector = roles.as_vector(value) if _ID_NAME.fullmatch(name) else None
        if vector is not None and n_samples == len(vector) < 2 * len(np.unique(vector)):
            return name
    return ""


def _ids(path: Path, name: str, value: Any) -> list[str]:
    rows: dict[str, int] = {}
    for row, item in enumerate(np.asarray(roles.as_vector(value)).tolist(), 1):
        text = item if isinstance(item, str) else str(item).removesuffix(".0")
        if rows.setdefault(text, row) != row:
            raise InputError(f"{path}, {name}, rows {rows[text]} and {row}: duplicate ID {text!r}.")
    return list(rows)


def _mind_unused(search: Search, layout: Layout, unused: dict[str, Any]) -> None:
    """Stop at what looks like a view of another length, and warn of what else may be data."""
    stems = {stem(name) for name in layout.variables if not layout.in_cell}
    for name, value in unused.items():
        members = value if isinstance(value, list) else [value]
        matrices = [m for m in members if roles.is_matrix(m) and not roles.is_binary(m)]
        is_view = len(layout.arrays) == 1 or stem(name) in stems
        if is_view and any(layout.n_samples not in matrix.shape for matrix in matrices):
            raise search.error(
                f"{name} does not have the {layout.n_samples} samples of {layout.variables[0]}",
                "Give the views equal lengths, with NaN in the gaps, or name them with --variables",
            )
        if value is None or (hasattr(value, "dtype") and value.dtype.kind == "c"):
            why = "it is complex, or a MATLAB object such as a string, table or categorical"
        elif name not in search.labels and _could_be_view(value, layout):
            why = "--variables can name it among the views"
        else:
            continue
        warnings.warn(f"{search.path}: {name} is not used; {why}.", stacklevel=1)


def _could_be_view(value: Any, layout: Layout) -> bool:
    if not roles.is_numeric(value) or roles.is_binary(value) or roles.holds_indices(value):
        return False
    slack = layout.n_samples / 10 * roles.is_matrix(value)
    fits = any(abs(length - layout.n_samples) <= slack for length in value.shape)
    return fits and not any(roles.equal(value, array) for array in layout.arrays.values())

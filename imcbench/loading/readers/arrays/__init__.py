"""Data from a `.mat` or `.npz` file: its variables are sorted into views, labels, IDs and gaps."""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from imcbench.data.container import MultiViewData
from imcbench.errors import InputError
from imcbench.loading.limits import check_size
from imcbench.loading.read_options import ARRAYS, NONE, ReadOptions
from imcbench.loading.readers.arrays import shapes
from imcbench.loading.readers.arrays.arrangement import (
    Arrangement,
    find_arrangement,
    sample_axes,
    stem,
)
from imcbench.loading.readers.arrays.indicators import apply_indicator
from imcbench.loading.readers.arrays.labels import choose_labels, label_candidates
from imcbench.loading.readers.arrays.variables import (
    ArrayFile,
    Variables,
    read_folder,
    read_variables,
    without,
)
from imcbench.loading.readers.checks import tell
from imcbench.loading.readers.numbers import erase_codes
from imcbench.loading.readers.views import View, assembled
from imcbench.loading.transforms import Plan

_ID_NAME = re.compile(r"(.*[._])?(sample_?)?(ids?|names?|samples)", re.I)


def read_arrays(path: Path, options: ReadOptions) -> MultiViewData:
    """One file, or a folder with a file for each view."""
    options.check_format(ARRAYS)
    variables = read_folder(path) if path.is_dir() else read_variables(path)
    if "variables" in options.inherited:
        options = replace(options, variables=[v for v in options.variables if v in variables])
    if "indicator" in options.inherited and options.indicator not in [*variables, NONE]:
        options = replace(options, indicator="")
    file = ArrayFile(path, variables, options)
    candidates = label_candidates(file)
    named = {name: shapes.as_vector(v) for name, v in variables.items() if _ID_NAME.fullmatch(name)}
    way = find_arrangement(
        file, candidates, [len(ids) for ids in named.values() if ids is not None]
    )
    n, arrays = way.n_samples, way.arrays
    check_size(path, n, [math.prod(array.shape) // n for array in arrays.values()])
    axes = sample_axes(file, way)
    stacks = [np.moveaxis(shapes.dense(arrays[name]), axis, 0) for name, axis in axes.items()]
    views = [np.ascontiguousarray(stack, np.float64).reshape(n, -1) for stack in stacks]
    views = [erase_codes(view, options.na_values) for view in views]

    unused = without(file.variables, way.variables)
    label_name, labels = choose_labels(file, candidates, n)
    id_name, ids = _find_ids(path, unused, n)
    unused = without(unused, [label_name, id_name])
    indicator = apply_indicator(path, views, unused, options.indicator)
    unused.pop(indicator, None)
    if not options.variables:
        _check_unused(file, way, unused, candidates)

    names = [f"view{v + 1}" for v in range(len(views))] if way.in_cell else list(arrays)
    if path.is_dir() and len(files := {name.rpartition(".")[0]: 0 for name in names}) == len(names):
        names = list(files)
    lines = ["column" if axis else "row" for axis in axes.values()]
    directions = " and ".join(f"{line}s" for line in dict.fromkeys(lines))
    roles = {
        "views": f"{', '.join(way.variables)}, with samples in {directions}",
        "labels": label_name,
        "IDs": id_name,
        "gaps": indicator,
        "not used": ", ".join(unused),
    }
    notes = [f"{role}: {text}" for role, text in roles.items() if text]
    parts = {
        name: View(
            *(str(path), view, np.arange(n), None),
            place=partial(_entry_place, f"{path}, {variable}", axes[variable]),
            image_shape=stack.shape[1:] if stack.ndim == 3 else None,
        )
        for name, variable, view, stack in zip(names, arrays, views, stacks, strict=True)
    }
    data, is_kept = assembled(path, parts, n, ids, notes, options, Plan())
    return data if labels is None else replace(data, labels=labels[is_kept])


def _entry_place(variable: str, axis: int, sample: int, feature: int) -> str:
    row, column = (feature, sample) if axis else (sample, feature)
    return f"{variable}, row {row + 1}, column {column + 1}"


def _find_ids(path: Path, variables: Variables, n: int) -> tuple[str, list[str] | None]:
    """The first variable that is named like IDs and differs for most samples, and its IDs."""
    for name, value in variables.items():
        vector = shapes.as_vector(value) if _ID_NAME.fullmatch(name) else None
        if vector is not None and n == len(vector) < 2 * len(np.unique(vector)):
            ids = [v if isinstance(v, str) else str(v).removesuffix(".0") for v in vector.tolist()]
            rows: dict[str, int] = {}
            for row, text in enumerate(ids, 1):
                if rows.setdefault(text, row) != row:
                    place = f"{path}, {name}, rows {rows[text]} and {row}"
                    raise InputError(f"{place}: duplicate ID {text!r}.")
            for other in filter(_ID_NAME.fullmatch, variables):
                is_namesake = other.rpartition(".")[2] == name.rpartition(".")[2]
                own: Any = shapes.as_vector(variables[other])
                if is_namesake and not np.array_equal(own, vector):
                    raise InputError(
                        f"{path}: {name} and {other} differ. Give every view the same samples in "
                        "the same order, with NaN in the gaps, or save the views as tables."
                    )
            return name, ids
    return "", None


def _check_unused(file: ArrayFile, way: Arrangement, unused: Variables, labels: Variables) -> None:
    """Refuse what looks like a view of another length, and warn of what else may be data."""
    stems = {stem(name) for name in way.variables if not way.in_cell}
    for name, value in unused.items():
        members = value if isinstance(value, list) else [value]
        matrices = [m for m in members if shapes.is_matrix(m) and not shapes.is_binary(m)]
        is_view = len(way.arrays) == 1 or stem(name) in stems
        if is_view and any(way.n_samples not in matrix.shape for matrix in matrices):
            raise file.error(
                f"{name} does not have the {way.n_samples} samples of {way.variables[0]}",
                "Give the views equal lengths, with NaN in the gaps, or name them with --variables",
            )
        if value is None or (hasattr(value, "dtype") and value.dtype.kind == "c"):
            why = "it is complex, or a MATLAB object such as a string, table or categorical"
            tell(f"{file.path}: {name} is not used; {why}.")
        elif name not in labels and _could_be_view(value, way):
            tell(f"{file.path}: {name} is not used; --variables can name it among the views.")


def _could_be_view(value: Any, way: Arrangement) -> bool:
    if not shapes.is_numeric(value) or shapes.is_binary(value) or shapes.is_split(value):
        return False
    slack = way.n_samples / 10 if shapes.is_matrix(value) else 0
    fits = any(abs(length - way.n_samples) <= slack for length in value.shape)
    return fits and not any(shapes.equal(value, array) for array in way.arrays.values())

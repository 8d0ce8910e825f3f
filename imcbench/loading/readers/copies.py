"""Features that repeat the true classes, under any name and in any coding."""

from dataclasses import replace

import numpy as np
import pandas as pd

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array
from imcbench.errors import InputError
from imcbench.loading.read_options import ReadOptions
from imcbench.loading.readers.checks import listed, tell

_MIN_SPARE_SAMPLES = 12  # beyond one for each class; among fewer, a feature could agree by chance
_FIRST_LOOK = 50  # samples


def is_renaming(values: Array, labels: Array) -> bool:
    """Whether each class has one value, and each value one class."""
    (own, kinds), (classes, names) = pd.factorize(values), pd.factorize(labels)
    is_telling = len(names) > 1 and len(labels) - len(names) >= _MIN_SPARE_SAMPLES
    return is_telling and len(kinds) == len(names) and np.array_equal(own, classes)


def without_copies(data: MultiViewData, options: ReadOptions) -> MultiViewData:
    """The data without those features, and without a view that has no others."""
    if data.labels is None:
        return data
    views, features = list(data.views), list(data.feature_names)
    for place, (name, view) in enumerate(zip(data.view_names, data.views, strict=True)):
        if name in data.transforms or data.image_shapes[place]:
            continue
        if not (found := _copies(view, data.labels)):
            continue
        names = features[place] or [str(column + 1) for column in range(view.shape[1])]
        if found := [column for column in found if not options.keeps(names[column])]:
            shown = [names[column] for column in found]
            tell(
                f"View {name!r}: feature {listed(shown)} is a copy of the labels, and is left out; "
                f"--keep {','.join(shown)!r} keeps it."
            )
            views[place] = np.delete(view, found, axis=1)
            features[place] = features[place] and np.delete(np.array(names), found).tolist()
    if all(new is old for new, old in zip(views, data.views, strict=True)):
        return data
    if not (rest := [name for name, v in zip(data.view_names, views, strict=True) if v.size]):
        raise InputError("Every feature is a copy of the labels. Give --keep '*' to use them.")
    views = [new if new.size else old for new, old in zip(views, data.views, strict=True)]
    return replace(data, views=views, feature_names=features).select(rest)


def _copies(view: Array, labels: Array) -> list[int]:
    """The columns that rename the classes, or that mark one each, as a one-hot coding does."""
    spaced = slice(None, None, 1 + len(view) // _FIRST_LOOK)
    _, firsts, classes = np.unique(labels[spaced], return_index=True, return_inverse=True)
    some = view[spaced]
    differences = np.nan_to_num(some - some[firsts[classes]])
    suspects = np.flatnonzero(~differences.any(axis=0))
    suspects = suspects[np.fmin.reduce(view[:, suspects]) < np.fmax.reduce(view[:, suspects])]
    found, marks = [], {}
    for column in suspects.tolist():
        seen = ~np.isnan(view[:, column])
        values, own = view[seen, column], labels[seen]
        if is_renaming(values, own):
            found.append(column)
        elif (values == 1).any() and is_renaming(values, own == own[values == 1][0]):
            marks[column] = own[values == 1][0]
    is_one_hot = marks and len(set(marks.values())) >= len(np.unique(labels)) - 1
    return sorted([*found, *(marks if is_one_hot else [])])

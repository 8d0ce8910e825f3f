"""Loaders of the datasets that ship with scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn import datasets
from sklearn.utils import Bunch

from imcbench import MultiViewData
from imcbench_plugins.datasets.noisy import rotated_and_noisy


def noisy_digits() -> MultiViewData:
    """The 8 × 8 digits, made into two views the way Noisy MNIST is."""
    digits = datasets.load_digits()
    return rotated_and_noisy(digits.images / 16, digits.target)


def breast_cancer() -> MultiViewData:
    """Ten measurements of cell nuclei, as their mean, standard error and worst value."""
    columns = {"mean": range(10), "error": range(10, 20), "worst": range(20, 30)}
    return _split(datasets.load_breast_cancer(), columns)


def wine() -> MultiViewData:
    """Thirteen chemical measurements: general composition, and phenolics with colour."""
    columns = {"composition": [0, 1, 2, 3, 4, 12], "phenolics": [5, 6, 7, 8, 9, 10, 11]}
    return _split(datasets.load_wine(), columns)


def wine_120() -> MultiViewData:
    """The first 40 wines of each class, in the order of the UCI file."""
    data = wine()
    labels = np.asarray(data.labels)
    kept = np.concatenate([np.flatnonzero(labels == label)[:40] for label in np.unique(labels)])
    return replace(data, views=[view[kept] for view in data.views], labels=labels[kept])


def _split(table: Bunch, columns: Mapping[str, Sequence[int]]) -> MultiViewData:
    return MultiViewData(
        [table.data[:, chosen] for chosen in columns.values()],
        table.target,
        view_names=list(columns),
        feature_names=[
            [str(table.feature_names[c]) for c in chosen] for chosen in columns.values()
        ],
    )

"""Loaders of the datasets that ship with scikit-learn, which is imported only where needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import distribution

import numpy as np

from imcbench import Array, MultiViewData

_WINE_FEATURES = """
    alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids nonflavanoid_phenols
    proanthocyanins color_intensity hue od280/od315_of_diluted_wines proline
"""


def noisy_digits() -> MultiViewData:
    """The 8 × 8 digits, made into two views the way Noisy MNIST is."""
    from sklearn.datasets import load_digits

    from imcbench_plugins.datasets.noisy import rotated_and_noisy

    digits = load_digits()
    return rotated_and_noisy(digits.images / 16, digits.target)


def breast_cancer() -> MultiViewData:
    """Ten measurements of cell nuclei, as their mean, standard error and worst value."""
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer()
    columns = {"mean": range(10), "error": range(10, 20), "worst": range(20, 30)}
    return _split(table.data, table.target, table.feature_names, columns)


def wine() -> MultiViewData:
    """Thirteen chemical measurements: general composition, and phenolics with colour."""
    file = distribution("scikit-learn").locate_file("sklearn/datasets/data/wine_data.csv")
    table = np.loadtxt(str(file), delimiter=",", skiprows=1)
    columns = {"composition": [0, 1, 2, 3, 4, 12], "phenolics": [5, 6, 7, 8, 9, 10, 11]}
    return _split(table, table[:, -1].astype(int), _WINE_FEATURES.split(), columns)


def wine_120() -> MultiViewData:
    """The first 40 wines of each class, in the order of the UCI file."""
    data = wine()
    labels = np.asarray(data.labels)
    kept = np.concatenate([np.flatnonzero(labels == label)[:40] for label in np.unique(labels)])
    return replace(data, views=[view[kept] for view in data.views], labels=labels[kept])


def _split(
    table: Array, labels: Array, names: Sequence[str], columns: Mapping[str, Sequence[int]]
) -> MultiViewData:
    return MultiViewData(
        [table[:, chosen] for chosen in columns.values()],
        labels,
        view_names=list(columns),
        feature_names=[[str(names[c]) for c in chosen] for chosen in columns.values()],
    )

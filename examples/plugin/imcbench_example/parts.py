"""A dataset and a masking are plain functions."""

import numpy as np
from sklearn import datasets

from imcbench import Array, MultiViewData, Views


def load_iris() -> MultiViewData:
    values, labels = datasets.load_iris(return_X_y=True)
    return MultiViewData(
        views=[values[:, :2], values[:, 2:]], labels=labels, view_names=["sepal", "petal"]
    )


def hide_first_view(views: Views, rate: float, rng: np.random.Generator) -> list[Array]:
    """The draws ignore the rate, so a higher rate hides a superset."""
    hidden = rng.random(len(views[0])) < rate
    return [hidden, *(np.zeros_like(hidden) for _ in views[1:])]

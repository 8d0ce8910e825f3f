"""The front `pca`: a few principal components of each view, before a method sees it.

A change to it changes scores, so it needs a new `PROTOCOL` version. A test pins its output.
"""

import numpy as np

from imcbench.data.views import Array, Views, presence


class Projector:
    """Projects scaled views on their first components, in rows of unit length.

    A view of at most `count` columns keeps them, with a mean squared row length of 1. A missing
    view stays missing, and there must be no other gaps.
    """

    def __init__(self, count: int) -> None:
        self.count = count

    def fit_transform(self, views: Views) -> list[Array]:
        self._projectors = [_ViewProjector() for _ in views]
        parts = zip(self._projectors, views, presence(views).T, strict=True)
        return [_spread(p.fit_transform(view[seen], self.count), seen) for p, view, seen in parts]

    def transform(self, views: Views) -> list[Array]:
        return [p.transform(view) for p, view in zip(self._projectors, views, strict=True)]

    def undo(self, views: Views) -> list[Array]:
        """Only roughly: the other components and each row's length are lost."""
        return [p.undo(view) for p, view in zip(self._projectors, views, strict=True)]


class _ViewProjector:
    def fit_transform(self, rows: Array, count: int) -> Array:
        self.axes, self.length = None, 1.0
        if not rows.any():
            return rows
        if rows.shape[1] <= count or len(rows) == 1:
            self.length = float(np.linalg.norm(rows) / np.sqrt(len(rows)))
            return rows / self.length
        from scipy.sparse.linalg import ArpackError
        from sklearn.decomposition import PCA  # slow to import, and most runs have no front

        pca = PCA(min(count, len(rows) - 1), svd_solver="arpack", random_state=0)
        try:
            projected = pca.fit_transform(rows)
        except ArpackError:  # where many components have the same variance, as in rare mutations
            projected = pca.set_params(svd_solver="full").fit_transform(rows)
        self.axes, self.centre = pca.components_.T, pca.mean_
        self.length = float(np.linalg.norm(projected, axis=1).mean())
        return _unit_rows(projected)

    def transform(self, view: Array) -> Array:
        if self.axes is None:
            return view / self.length
        return _unit_rows((view - self.centre) @ self.axes)

    def undo(self, view: Array) -> Array:
        view = view * self.length
        return view if self.axes is None else view @ self.axes.T + self.centre


def _unit_rows(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def _spread(rows: Array, seen: Array) -> Array:
    """A view with these rows for the samples that have it."""
    view = np.full((len(seen), rows.shape[1]), np.nan)
    view[seen] = rows
    return view

"""Sparse word counts, for the methods whose own scaling is meant for dense features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.decomposition import PCA

from imcbench import Array, Views, check_views, fill, scale
from imcbench_plugins.methods.shared.algebra import unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer

MIN_FEATURES, MAX_DENSITY = 50, 0.15  # as in `imcbench.scale`


@dataclass(eq=False, repr=False, kw_only=True)
class CountReducer(Clusterer):
    """A method that reduces each view of sparse word counts to a few dense columns.

    Scaling each column of such a view makes the rarest words weigh most, and the clusters are lost.

    Args:
        reduce_counts: give such a view TF-IDF, 2K + 6 principal components and rows of unit length.
            Other views stay as they are.
    """

    reduce_counts: bool = True

    def fit(self, views: Views) -> Self:
        self.validate()
        views = check_views(views)
        if self.reduce_counts and any(map(holds_counts, views)):
            size = 2 * self.get_params()["n_clusters"] + 6
            pairs = zip(views, fill(scale(views), keep_missing_views=True), strict=True)
            views = [reduced(scaled, size) if holds_counts(x) else x for x, scaled in pairs]
        return super().fit(views)


def holds_counts(view: Array) -> bool:
    """Whether the view is wide, non-negative and mostly 0. Gaps filled with means do not count."""
    if view.shape[1] < MIN_FEATURES or (view < 0).any():
        return False
    means = np.nansum(view, axis=0) / np.isfinite(view).sum(axis=0).clip(1)
    positive = ((view > 0) & ~np.isclose(view, means, rtol=1e-9, atol=0)).sum()
    return bool(0 < positive < MAX_DENSITY * (positive + (view == 0).sum()))


def reduced(view: Array, size: int) -> Array:
    """At most `size` principal components of the observed rows, in rows of unit length."""
    seen = ~np.isnan(view).all(axis=1)
    rows = view[seen]
    pca = PCA(min(size, min(rows.shape) - 1), svd_solver="arpack", random_state=0)
    result = np.full((len(view), pca.n_components), np.nan)
    result[seen] = unit_rows(pca.fit_transform(rows))
    return result

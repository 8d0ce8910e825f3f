"""Each view's principal components, in which clusters are told apart and new samples placed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from imcbench.data.views import Array, Views

_COMPONENTS = 40
MAX_SAMPLES = 5000  # learnt from
_FILL_STEPS = 5


@dataclass(frozen=True, eq=False)
class Points:
    """Samples in the components of each view.

    Attributes:
        views: per view, samples × components, with zeros where the sample lacks the view.
        shares: samples × views: the share of the view's entries that the sample has.
    """

    views: list[Array]
    shares: Array

    def __getitem__(self, rows: Array) -> "Points":
        return Points([view[rows] for view in self.views], self.shares[rows])


@dataclass(frozen=True, eq=False)
class Reduction:
    """Standardises one view, and projects it on its principal components.

    Attributes:
        root: whether square roots are taken first. They tame the long tails of counts.
        centre, factors: per feature. The factor of a constant feature is 0.
        axes: features × components.
        reliability: per component, from 0 to 1: how far it is trusted to fill a gap.
    """

    root: Array
    centre: Array
    factors: Array
    axes: Array
    reliability: Array

    @classmethod
    def learn(cls, view: Array, root: bool | None = None) -> Self:
        """By default, roots are taken if no value is negative."""
        has = np.flatnonzero(~np.isnan(view).all(axis=1))
        rows = view[np.random.default_rng(0).permutation(has)[:MAX_SAMPLES]]
        rows = rows if has.size else np.zeros((1, view.shape[1]))
        root = not (rows < 0).any() if root is None else root
        values = _signed_root(rows) if root else rows
        centre, spread = moments(values)
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        factors = varies / np.where(varies, spread, 1)
        scaled = np.nan_to_num((values - centre) * factors, copy=False)
        _, lengths, axes = randomized_svd(scaled, _COMPONENTS, n_iter=4, random_state=0)
        variances = lengths**2 + 1e-12
        reliability = variances / (variances + variances.mean() / 2)
        return cls(np.array(root), centre, factors, axes.T, reliability)

    def __call__(self, view: Array) -> Array:
        return self._filled(view) @ self.axes

    def with_remainders(self, view: Array) -> tuple[Array, Array]:
        """The points, and what the components leave unexplained of each value. 0 in a gap."""
        scaled = self._filled(view)
        points = scaled @ self.axes
        return points, np.where(np.isnan(view), 0, scaled - points @ self.axes.T)

    def _filled(self, view: Array) -> Array:
        """Standardised. A gap inside a row is moved towards what its other entries predict."""
        scaled = ((_signed_root(view) if self.root else view) - self.centre) * self.factors
        gaps = np.isnan(scaled)
        scaled[gaps] = 0
        partial = gaps.any(axis=1) & ~gaps.all(axis=1)
        rows, gaps = scaled[partial], gaps[partial]
        for _ in range(_FILL_STEPS):
            np.copyto(rows, (rows @ self.axes * self.reliability) @ self.axes.T, where=gaps)
        scaled[partial] = rows
        return scaled


def points_of(views: Views) -> Points:
    """The samples in their own principal components."""
    return Points(
        [Reduction.learn(view)(view) for view in views],
        np.column_stack([1 - np.isnan(view).mean(axis=1) for view in views]),
    )


def moments(values: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, gaps aside. Both are 0 for an empty column."""
    observed = ~np.isnan(values)
    counts = observed.sum(axis=0).clip(1)
    means = values.sum(axis=0, where=observed) / counts
    return means, np.sqrt(((values - means) ** 2).sum(axis=0, where=observed) / counts)


def _signed_root(values: Array) -> Array:
    return np.copysign(np.sqrt(np.abs(values)), values)  # new samples may be negative

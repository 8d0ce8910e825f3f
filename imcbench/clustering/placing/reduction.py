"""Each view's principal components, in which clusters are told apart and new samples placed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from imcbench.data.views import Array, Views

_COMPONENTS = 40
_MAX_SAMPLES = 5000  # learnt from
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
    def learn(cls, view: Array) -> Self:
        has = np.flatnonzero(~np.isnan(view).all(axis=1))
        rows = view[np.random.default_rng(0).permutation(has)[:_MAX_SAMPLES] if has.size else [0]]
        root = np.array(not (rows < 0).any())
        values = np.ma.masked_invalid(_signed_root(rows) if root else rows)
        centre = values.mean(axis=0).filled(0)
        varies = np.ma.ptp(values, axis=0).filled(0) > 0
        factors = varies / np.where(varies, values.std(axis=0).filled(1), 1)
        scaled = ((values - centre) * factors).filled(0)
        _, lengths, axes = randomized_svd(scaled, _COMPONENTS, n_iter=4, random_state=0)
        variances = lengths**2 + 1e-12
        return cls(root, centre, factors, axes.T, variances / (variances + variances.mean() / 2))

    def __call__(self, view: Array) -> Array:
        """A gap inside a row is moved towards what the row's other entries predict."""
        scaled = ((_signed_root(view) if self.root else view) - self.centre) * self.factors
        gaps = np.isnan(scaled)
        scaled[gaps] = 0
        partial = gaps.any(axis=1) & ~gaps.all(axis=1)
        rows, gaps = scaled[partial], gaps[partial]
        for _ in range(_FILL_STEPS):
            np.copyto(rows, (rows @ self.axes * self.reliability) @ self.axes.T, where=gaps)
        scaled[partial] = rows
        return scaled @ self.axes


def reduce(reductions: Sequence[Reduction], views: Views) -> Points:
    return Points(
        [reduction(view) for reduction, view in zip(reductions, views, strict=True)],
        np.column_stack([1 - np.isnan(view).mean(axis=1) for view in views]),
    )


def points_of(views: Views) -> Points:
    """The samples in their own principal components."""
    return reduce([Reduction.learn(view) for view in views], views)


def _signed_root(values: Array) -> Array:
    return np.copysign(np.sqrt(np.abs(values)), values)  # new samples may be negative

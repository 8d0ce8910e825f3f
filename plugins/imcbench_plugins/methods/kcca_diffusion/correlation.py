"""Step 4: kernel features of each view, and the directions that the views share."""

from itertools import combinations_with_replacement

import numpy as np

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import TINY, top_eigenpairs, unit_rows
from imcbench_plugins.methods.shared.kernels import gaussian, squared_distances

RANK = 200  # kernel features per view
SELF_WEIGHT = 0.5  # of a view's own variance, beside its covariance with another view


class KernelFeatures:
    """Gaussian similarities to landmarks, as uncorrelated features of variance below 1.

    Directions with less than `ridge` times the largest variance fade out. Without landmarks the
    features are linear.
    """

    def __init__(self, points: Array, landmarks: Array | None, ridge: float) -> None:
        self.landmarks = landmarks
        self.variance = float(points.var(axis=0).sum())
        similarities = self._similarities(points)
        self.centre = similarities.mean(axis=0, dtype=float).astype(points.dtype)
        similarities -= self.centre
        variances, axes = top_eigenpairs(similarities.T @ similarities / len(points), RANK)
        self.axes = axes / np.sqrt(variances + ridge * variances[0] + TINY)

    def __call__(self, points: Array) -> Array:
        similarities = self._similarities(points)
        similarities -= self.centre
        return similarities @ self.axes

    def _similarities(self, points: Array) -> Array:
        if self.landmarks is None:
            return points.copy()
        return gaussian(squared_distances(points, self.landmarks), self.variance)


class Consensus:
    """Multi-set CCA: one space, into which any subset of a sample's views can be projected.

    `features` have a row for every sample, which is zero where `present` says the view is missing.
    """

    def __init__(self, features: list[Array], present: Array, size: int, balance: float) -> None:
        ends = np.cumsum([view.shape[1] for view in features])
        spans = [slice(end - view.shape[1], end) for view, end in zip(features, ends, strict=True)]
        covariance = np.empty((ends[-1], ends[-1]), np.float32)
        for a, b in combinations_with_replacement(range(len(features)), 2):
            block = features[a].T @ features[b] / max(np.sum(present[:, a] & present[:, b]), 1)
            covariance[spans[a], spans[b]] = block * (SELF_WEIGHT if a == b else 1)
            covariance[spans[b], spans[a]] = covariance[spans[a], spans[b]].T
        agreements, directions = top_eigenpairs(covariance, size)
        self.directions = [directions[span] * agreements for span in spans]
        # What only some views can tell apart has a small eigenvalue, yet may be a whole class.
        shared = self._project(features)
        variances, axes = top_eigenpairs(shared.T @ shared, size)
        self.balance = axes / (variances + 1e-4 * variances[0]) ** (balance / 2)

    def __call__(self, features: list[Array]) -> Array:
        return unit_rows(self._project(features) @ self.balance)

    def _project(self, features: list[Array]) -> Array:
        return unit_rows(np.sum([f @ d for f, d in zip(features, self.directions, strict=True)], 0))

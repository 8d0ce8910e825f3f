"""The clusters as one view sees them. A cluster that is not round is made of several pieces."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.covariance import OAS

from imcbench.data.views import Array

MIN_PIECE = 5  # samples, so that no piece gives away a sample
_MIN_VARIANCE = 0.01  # within clusters, as a share of the total


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussian pieces with one covariance, in a view's components.

    With a piece per cluster this is linear discriminant analysis. More pieces follow a bend.

    Attributes:
        means: pieces × components, sorted by cluster.
        whitening: makes the covariance within the pieces the identity.
        clusters: each piece's cluster.
        portions: each piece's portion of its cluster. 0 for a cluster that lacks the view.
    """

    means: Array
    whitening: Array
    clusters: Array
    portions: Array

    @classmethod
    def learn(cls, points: Array, pieces: list[list[Array]]) -> Self:
        """`pieces` has, per cluster, the rows of each piece."""
        parts = [rows for own in pieces for rows in own]
        clusters = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
        sizes = np.array([len(rows) for rows in parts])
        means = np.array([points[rows].sum(axis=0) for rows in parts]) / sizes.clip(1)[:, None]
        whitening = np.zeros((points.shape[1],) * 2)
        if len(points) > 1 and points.any():
            errors = np.vstack([points[r] - mean for r, mean in zip(parts, means, strict=True)])
            floor = _MIN_VARIANCE * (points**2).mean() / (len(parts) / len(pieces)) ** 2
            shrunk = OAS(store_precision=False, assume_centered=True).fit(errors)
            variances, axes = np.linalg.eigh(shrunk.covariance_)
            whitening = axes / np.sqrt(variances + floor)
        portions = sizes / np.bincount(clusters, sizes).clip(1)[clusters]
        return cls(means, whitening, clusters, portions)

    @property
    def centres(self) -> Array:
        """The means after whitening, where distances are in standard deviations."""
        return self.means @ self.whitening

    def evidence(self, points: Array) -> Array:
        """Samples × clusters: log-likelihoods, up to a constant per sample."""
        centres = self.centres
        logs = points @ (self.whitening @ centres.T) - (centres**2).sum(axis=1) / 2
        return self._per_cluster(logs + np.log(self.portions.clip(1e-9)), np.logaddexp)

    def nearest(self, distances: Array) -> Array:
        """Samples × clusters, from the distances to the pieces."""
        return self._per_cluster(distances, np.minimum)

    def _per_cluster(self, values: Array, combine: np.ufunc) -> Array:
        """A cluster that lacks the view fits a sample as well as the others together do."""
        starts = np.unique(self.clusters, return_index=True)[1]
        values, known = combine.reduceat(values, starts, axis=1), self.portions[starts] > 0
        if known.any() and not known.all():
            values[:, ~known] = combine.reduce(values[:, known], axis=1, keepdims=True)
        return values


def whole(labels: Array, n_clusters: int) -> list[list[Array]]:
    """Each cluster as one piece."""
    return [[np.flatnonzero(labels == cluster)] for cluster in range(n_clusters)]


def halved(points: Array, pieces: list[list[Array]], times: int = 1) -> list[list[Array]]:
    """Each piece that is large enough, cut in two across its longest axis."""
    for _ in range(times):
        pieces = [[half for rows in own for half in _halves(points, rows)] for own in pieces]
    return pieces


def _halves(points: Array, rows: Array) -> list[Array]:
    if len(rows) < 2 * MIN_PIECE:
        return [rows]
    centred = points[rows] - points[rows].mean(axis=0)
    places = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    cut = np.clip((places < 0).sum(), MIN_PIECE, len(rows) - MIN_PIECE)
    return np.split(rows[places.argsort(kind="stable")], [cut])

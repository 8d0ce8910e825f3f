"""Learns to tell clusters apart from any of the views, whatever method found them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.covariance import oas

from imcbench.clustering.placing.classifier import FOLDS, folds_of
from imcbench.clustering.placing.reduction import Points
from imcbench.data.views import Array

_MIN_VARIANCE = 0.01  # within clusters, as a share of the total


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Linear discriminant analysis in each view. A sample adds up the evidence of its views.

    Attributes:
        means: per view, clusters × components.
        weights: per view, components × clusters.
    """

    means: list[Array]
    weights: list[Array]

    @classmethod
    def learn(cls, points: Points, labels: Array, n_clusters: int) -> Self:
        views = zip(points.views, points.shares.T > 0, strict=True)
        learnt = [_learn_view(view[has], labels[has], n_clusters) for view, has in views]
        means, weights = map(list, zip(*learnt, strict=True))
        return cls(means, weights)

    def evidence(self, points: Points) -> Array:
        """Views × samples × clusters: log-likelihoods, up to a constant per view and sample."""
        parts = zip(points.views, points.shares.T, self.means, self.weights, strict=True)
        return np.array(
            [
                share[:, None] * (view @ weights - (means * weights.T).sum(axis=1) / 2)
                for view, share, means, weights in parts
            ],
            np.float32,
        )

    def distances(self) -> Array:
        """Views × clusters × clusters: squared distances of the means, in standard deviations."""
        products = np.array([m @ w for m, w in zip(self.means, self.weights, strict=True)])
        lengths = np.diagonal(products, axis1=1, axis2=2)
        return lengths[:, :, None] + lengths[:, None, :] - 2 * products


def held_out_evidence(points: Points, labels: Array) -> Array:
    """Each sample's `Discriminant.evidence`, learnt without the fifth of the samples it is in."""
    n_clusters = int(labels.max()) + 1
    folds = folds_of(labels)
    evidence = np.empty((len(points.views), len(labels), n_clusters), np.float32)
    for fold in range(FOLDS):
        held = folds == fold
        learnt = Discriminant.learn(points[~held], labels[~held], n_clusters)
        evidence[:, held] = learnt.evidence(points[held])
    return evidence


def _learn_view(points: Array, labels: Array, n_clusters: int) -> tuple[Array, Array]:
    """The means and weights. A cluster that lacks the view gets the mean of all samples."""
    members = labels[:, None] == np.arange(n_clusters)
    means = members.T @ points / members.sum(axis=0).clip(1)[:, None]
    if len(points) < 2 or not points.any():
        return means, np.zeros_like(means.T)
    covariance = oas(points - means[labels], assume_centered=True)[0]
    floor = _MIN_VARIANCE * (points**2).mean() * np.eye(len(covariance))
    return means, np.linalg.solve(covariance + floor, means.T)

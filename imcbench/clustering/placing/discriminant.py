"""Learns to tell clusters apart from any of the views, whatever method found them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.covariance import oas

from imcbench.clustering.placing.reduction import Points
from imcbench.data.views import Array

_FOLDS = 5
_MIN_VARIANCE = 0.01  # within clusters, as a share of the total
_MAX_TEMPERATURE = 1000
_CALIBRATION_SAMPLES = 5000


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Linear discriminant analysis in each view. A sample adds up the evidence of its views.

    Attributes:
        means: per view, clusters × components.
        weights: per view, components × clusters.
        sizes: of the clusters.
    """

    means: list[Array]
    weights: list[Array]
    sizes: Array

    @classmethod
    def learn(cls, points: Points, labels: Array, n_clusters: int) -> Self:
        views = zip(points.views, points.shares.T > 0, strict=True)
        learnt = [_learn_view(view[has], labels[has], n_clusters) for view, has in views]
        means, weights = map(list, zip(*learnt, strict=True))
        return cls(means, weights, np.bincount(labels, minlength=n_clusters))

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

    def probabilities(self, evidence: Array, temperature: float = 1) -> Array:
        """Samples × clusters."""
        return softmax(self._logits(evidence.sum(axis=0), temperature), axis=1)

    def temperature(self, evidence: Array, labels: Array) -> float:
        """What the evidence must be divided by, at least 1, to predict the labels best.

        Views repeat each other, so their plain sum would be too sure.
        """
        rows = np.random.default_rng(0).permutation(len(labels))[:_CALIBRATION_SAMPLES]
        rows = rows[self.sizes[labels[rows]] > 1]  # a lone sample's cluster cannot be predicted
        total = evidence[:, rows].sum(axis=0)

        def loss(log_temperature: float) -> float:
            logs = log_softmax(self._logits(total, np.exp(log_temperature)), axis=1)
            return -logs[np.arange(len(rows)), labels[rows]].sum()

        return float(np.exp(minimize_scalar(loss, bounds=(0, np.log(_MAX_TEMPERATURE))).x))

    def distances(self) -> Array:
        """Views × clusters × clusters: squared distances of the means, in standard deviations."""
        products = np.array([m @ w for m, w in zip(self.means, self.weights, strict=True)])
        lengths = np.diagonal(products, axis1=1, axis2=2)
        return lengths[:, :, None] + lengths[:, None, :] - 2 * products

    def _logits(self, total: Array, temperature: float) -> Array:
        return total.astype(float) / temperature + np.log(self.sizes + 1e-9)


def held_out_evidence(points: Points, labels: Array) -> Array:
    """Each sample's `Discriminant.evidence`, learnt without the fifth of the samples it is in."""
    n_clusters = int(labels.max()) + 1
    order = np.random.default_rng(0).permutation(len(labels))
    folds = np.empty(len(labels), int)
    folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % _FOLDS
    evidence = np.empty((len(points.views), len(labels), n_clusters), np.float32)
    for fold in range(_FOLDS):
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

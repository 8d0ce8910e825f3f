"""Tells the clusters of some points apart quickly, without calibration, to test the clusters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench.clustering.placing.folds import Fold, best_halvings, evidence_of, held_out_rows
from imcbench.clustering.placing.mixture import Mixture, whole
from imcbench.clustering.placing.reduction import Points
from imcbench.data.views import Array

_STRAIGHT_ENOUGH = 0.9  # the share of samples on the right side of straight lines


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Linear discriminant analysis in each view. A sample adds up the evidence of its views."""

    mixtures: list[Mixture]

    @classmethod
    def learn(cls, points: Points, labels: Array, n_clusters: int) -> Self:
        views = zip(points.views, points.shares.T > 0, strict=True)
        return cls([Mixture.learn(v[has], whole(labels[has], n_clusters)) for v, has in views])

    def evidence(self, points: Points) -> Array:
        """Views × samples × clusters: log-likelihoods, up to a constant per view and sample."""
        parts = zip(self.mixtures, points.views, points.shares.T, strict=True)
        return np.array([share[:, None] * m.evidence(view) for m, view, share in parts], np.float32)

    def distances(self) -> Array:
        """Views × clusters × clusters: squared distances of the means, in standard deviations."""
        means = [mixture.centres for mixture in self.mixtures]
        return np.array([((own[:, None] - own) ** 2).sum(axis=2) for own in means])


def held_out_evidence(points: Points, labels: Array) -> tuple[Array, Array]:
    """As `Discriminant.evidence`, learnt without each sample's fifth, and the `distances`.

    Where straight lines do not part the clusters, both follow their bends.
    """
    n_clusters, held = int(labels.max()) + 1, held_out_rows(labels)
    evidence = np.zeros((len(points.views), len(labels), n_clusters), np.float32)
    distances = Discriminant.learn(points, labels, n_clusters).distances()
    present = points.shares.T > 0

    def folds_of(view: int) -> list[Fold]:
        has = present[view]
        return [Fold(points.views[view][has], labels[has], rows[has], n_clusters) for rows in held]

    for view, has in enumerate(present):
        evidence[view, has] = evidence_of(folds_of(view), 0)
    if (evidence.sum(axis=0).argmax(axis=1) == labels).mean() < _STRAIGHT_ENOUGH:
        for view, has in enumerate(present):
            if halvings := best_halvings(folds := folds_of(view), labels[has]):
                evidence[view, has] = evidence_of(folds, halvings)
                distances[view] = _gaps(evidence[view, has], labels[has])
    return evidence * points.shares.T[:, :, None].astype(np.float32), distances


def _gaps(evidence: Array, labels: Array) -> Array:
    """How far each pair of clusters lies apart in evidence: for Gaussians, the squared distance."""
    members = labels == np.arange(evidence.shape[1])[:, None]
    means = members @ evidence / members.sum(axis=1).clip(1)[:, None]
    leads = np.diagonal(means)[:, None] - means
    return (leads + leads.T).clip(0)

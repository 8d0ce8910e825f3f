"""Step 8: each view learns the clusters from the other samples, and votes."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from imcbench import Array
from imcbench_plugins.methods.kcca_diffusion.partition import centres_of, membership
from imcbench_plugins.methods.shared.algebra import TINY

EMBEDDING_WEIGHT = 0.3  # beside the votes, whose mean squared length is 1


class Vote:
    """One round: ridge regressions from each view's kernel features to the clusters.

    Diffusion blurs the borders between clusters. A regression sees a sample's own values again.
    `weights` is samples × views: the view's weight, or 0 where the sample lacks it.

    Attributes:
        labels: the nearest centres, by embedding and votes, of the samples that it learnt from.
            No sample's own label counts towards its vote.
    """

    def __init__(
        self, features: list[Array], weights: Array, embedding: Array, labels: Array
    ) -> None:
        members = membership(labels).toarray()
        shares = members.mean(axis=0)
        targets = (members - shares) / np.sqrt(shares)
        # A view's features are uncorrelated, so each is regressed on alone.
        gains = [1 / ((view**2).sum(axis=0) + len(view)) for view in features]
        self.slopes = [(v.T @ targets) * g[:, None] for v, g in zip(features, gains, strict=True)]
        leverage = np.sum([v**2 @ g for v, g in zip(features, gains, strict=True)], axis=0)
        votes = self._votes(features, weights) - _per_view(leverage[:, None] * targets, weights)
        self.scale = max(float((votes**2).sum(axis=1).mean()) ** 0.5, TINY)
        evidence = self._evidence(votes, embedding)
        self.centres = centres_of(evidence, labels)
        self.labels = pairwise_distances_argmin(evidence, self.centres)

    def __call__(self, features: list[Array], weights: Array, embedding: Array) -> Array:
        evidence = self._evidence(self._votes(features, weights), embedding)
        return pairwise_distances_argmin(evidence, self.centres)

    def _votes(self, features: list[Array], weights: Array) -> Array:
        total = np.sum([v @ w for v, w in zip(features, self.slopes, strict=True)], axis=0)
        return _per_view(total, weights)

    def _evidence(self, votes: Array, embedding: Array) -> Array:
        return np.hstack([votes / self.scale, EMBEDDING_WEIGHT * embedding])


def _per_view(total: Array, weights: Array) -> Array:
    return total / weights.sum(axis=1, keepdims=True).clip(TINY)

"""Whether a sample is like any cluster, judged by how far the cohort's samples lie from theirs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from imcbench.data.views import Array

_LEFT_OUT, _MOST_LEFT_OUT = 0.015, 0.03  # of the cohort; the latter if so many are wild
_WILD = 6  # spreads above the median
_MIN_SPREAD = 0.05  # of a distance's logarithm
_ALONE = 1.5  # by so much one view must be stranger than all together, to count alone
_UNUSUAL = 2  # spreads, from which a view is named in a reason
_MIN_SAMPLES = 10  # with a view, for it to be judged


@dataclass(frozen=True, eq=False)
class Likeness:
    """The usual distances from the clusters, and the limit beyond which a sample is like none.

    Attributes:
        usual: views × clusters × kinds of distance.
        factors: views × kinds. They make the deviations from `usual` add up to a standard score.
        correlations: views × views, of those scores.
        limit: of the strangeness.
    """

    usual: Array
    factors: Array
    correlations: Array
    limit: Array

    @classmethod
    def learn(cls, distances: Array, shares: Array, labels: Array) -> Self:
        """From held-out distances, views × samples × clusters × kinds."""
        samples = np.arange(len(labels))
        n_views, _, n_clusters, n_kinds = distances.shape
        usual, factors = np.zeros((n_views, n_clusters, n_kinds)), np.zeros((n_views, n_kinds))
        for view, has in enumerate(shares.T > 0):
            if has.sum() >= _MIN_SAMPLES:
                own = distances[view, samples, labels][has]
                usual[view], factors[view] = _norms(own, labels[has], n_clusters)
        learnt = cls(usual, factors, np.eye(n_views), np.array(0))
        scores = learnt._scores(distances, shares)[:, samples, labels].clip(-3, 3)
        pairs = 1.0 * (shares.T > 0) @ (shares > 0)
        correlations = (scores @ scores.T / pairs.clip(_MIN_SAMPLES)).clip(0, 1)
        np.fill_diagonal(correlations, 1)
        learnt = replace(learnt, correlations=correlations)
        return replace(learnt, limit=np.array(_limit(learnt._strangeness(distances, shares))))

    def unlike(self, distances: Array, shares: Array) -> Array:
        """Per sample, whether it is like no cluster."""
        return self._strangeness(distances, shares) > self.limit

    def unusual(self, distances: Array, shares: Array) -> Array:
        """Samples × views: whether the view alone is unusual for every cluster."""
        return self._scores(distances, shares).min(axis=2).T > _UNUSUAL

    def _scores(self, distances: Array, shares: Array) -> Array:
        """Views × samples × clusters. A view with gaps counts for less."""
        scores = ((distances - self.usual[:, None]) * self.factors[:, None, None]).sum(axis=3)
        return scores * np.sqrt(shares.T)[:, :, None]

    def _strangeness(self, distances: Array, shares: Array) -> Array:
        """Of the cluster that a sample is most like, in all of its views at once."""
        scores, has = self._scores(distances, shares), shares > 0
        variances = (has @ self.correlations * has).sum(axis=1).clip(1)
        together = scores.sum(axis=0) / np.sqrt(variances)[:, None]
        return np.maximum(together, scores.max(axis=0) - _ALONE).min(axis=1)


def _norms(distances: Array, labels: Array, n_clusters: int) -> tuple[Array, Array]:
    """One view's `usual` and `factors`. A small cluster's distances lean on those of the others."""
    usual = np.tile(np.median(distances, axis=0), (n_clusters, 1))
    for cluster in np.unique(labels):
        own = distances[labels == cluster]
        usual[cluster] += (np.median(own, axis=0) - usual[cluster]) * len(own) / (len(own) + 2)
    deviations = distances - usual[labels]
    factors = (np.ptp(distances, axis=0) > 1e-6) / _spread(deviations).clip(_MIN_SPREAD)
    return usual, factors / max(_spread(deviations @ factors), 1)


def _limit(strangeness: Array) -> float:
    """Few samples cannot show how far the tail reaches, so a normal tail is the least."""
    n, median, spread = len(strangeness), np.median(strangeness), _spread(strangeness).clip(1)
    wild = min((strangeness > median + _WILD * spread).sum(), int(_MOST_LEFT_OUT * n))
    seen = np.sort(strangeness)[-max(int(_LEFT_OUT * n), wild + 1)]
    return max(seen, max(median, 0) + spread * (2.1 + 4 / n**0.5))


def _spread(values: Array) -> Array:
    """Per column, a standard deviation that wild values do not move."""
    low, high = np.quantile(values, [0.16, 0.84], axis=0)
    return (high - low) / 2

"""Whether a sample is like any cluster, judged by how far the cohort's samples lie from theirs."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import bdtrc

from imcbench.data.views import Array

_LEFT_OUT, _MOST_LEFT_OUT = 0.02, 0.03  # of proper samples: the aim, and what is seldom passed
_WILD = 6  # spreads above the median
_MIN_SPREAD = 0.05  # of a distance's logarithm
_ALONE = 1.5  # by so much one view must be stranger than all together, to count alone
_UNUSUAL = 2  # spreads, from which a view is named in a reason
_TAILS = np.array([0.9, 0.7, 0.5, 0.3, 0.15, 0.05])
_STRANGE = 0.15  # if most new samples are rarer, they are too many
_BY_CHANCE = 1e-4
_ODDS = 0.1
_ENOUGH = 30  # new samples, among which another group would show
_LIKELIER = 0.3  # over a rarity: about how much more often other groups have it than the cohort
_MIN_SAMPLES = 10  # with a view, for it to be judged


@dataclass(frozen=True, eq=False)
class Likeness:
    """The usual distances from the clusters, and the limit beyond which a sample is like none.

    Attributes:
        usual: views × clusters × kinds of distance.
        seen: views × clusters: whether any of the cluster's samples had the view.
        factors: views × kinds. They make the deviations from `usual` add up to a standard score.
        correlations: views × views, of those scores.
        limit: of the strangeness.
        marks: the strangeness that each of `_TAILS` of the cohort exceeds.
        odds: that a lone new sample is of another group, before its values are seen.
    """

    usual: Array
    seen: Array
    factors: Array
    correlations: Array
    limit: Array
    marks: Array
    odds: Array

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
        seen = shares.T @ np.eye(n_clusters)[labels] > 0
        learnt = cls(usual, seen, factors, np.eye(n_views), np.array(0), _TAILS, np.array(_ODDS))
        scores = learnt._scores(distances, shares)[:, samples, labels].clip(-3, 3)
        pairs = 1.0 * (shares.T > 0) @ (shares > 0)
        correlations = (scores @ scores.T / pairs.clip(_MIN_SAMPLES)).clip(0, 1)
        np.fill_diagonal(correlations, 1)
        learnt = replace(learnt, correlations=correlations)
        strangeness = learnt.strangeness(distances, shares)
        marks = np.quantile(strangeness, 1 - _TAILS)
        return replace(learnt, limit=np.array(_limit(strangeness)), marks=marks)

    def belonging(self, strangeness: Array) -> Array:
        """For new samples under the limit, the chance that each belongs to any cluster.

        A group that the cohort lacks may lie mostly under the limit. If far too many samples are
        strange, the chance is the share of those as strange that the cohort explains. Otherwise it
        is 1, unless the samples are too few to show such a group.
        """
        n, rarity = len(strangeness), self.rarity(strangeness)
        n_strange = (rarity < _STRANGE).sum()
        if 2 * n_strange <= n or bdtrc(n_strange - 1, n, _STRANGE) > _BY_CHANCE:
            odds = self.odds * max(1 - n / _ENOUGH, 0) * (_LIKELIER / rarity - 1).clip(0)
            return 1 / (1 + odds)
        warnings.warn(
            f"{n_strange:,} of the {n:,} samples that were placed are less like their cluster than "
            f"{1 - _STRANGE:.0%} of the clustered ones. They may be of another group, or "
            "measured in another way, so their confidence is lowered.",
            stacklevel=1,
        )
        as_strange = 1 - np.searchsorted(np.sort(strangeness), strangeness) / n
        explained = rarity / as_strange
        order = np.argsort(strangeness)
        return np.minimum.accumulate(explained[order].clip(max=1))[np.argsort(order)]

    def rarity(self, strangeness: Array) -> Array:
        """The share of the cohort that is as strange, within the range of `_TAILS`."""
        return np.interp(strangeness, self.marks, _TAILS)

    def unusual(self, distances: Array, shares: Array) -> Array:
        """Samples × views: whether the view alone is unusual for every cluster."""
        return self._scores(distances, shares).min(axis=2).T > _UNUSUAL

    def _scores(self, distances: Array, shares: Array) -> Array:
        """Views × samples × clusters. A view with gaps counts for less."""
        scores = ((distances - self.usual[:, None]) * self.factors[:, None, None]).sum(axis=3)
        return scores * np.sqrt(shares.T)[:, :, None]

    def strangeness(self, distances: Array, shares: Array) -> Array:
        """Of the cluster that a sample is most like, in all of its views at once."""
        scores, has = self._scores(distances, shares), shares > 0
        # A view that a cluster never had counts against it only if the sample has no other.
        scores *= self.seen[:, None] | ~(has @ self.seen)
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
    most = _MOST_LEFT_OUT * n
    beyond = int(min(_LEFT_OUT * n, most - 1.5 * most**0.5))
    wild = (strangeness > median + _WILD * spread).sum()
    seen = np.sort(strangeness)[-max(beyond, wild + 1 if wild <= most else 1)]
    return max(seen, max(median, 0) + spread * (1.9 + 6 / n**0.5))


def _spread(values: Array) -> Array:
    """Per column, a standard deviation that wild values move little."""
    low, high = np.quantile(values, [0.16, 0.84], axis=0)
    return np.maximum((high - low) / 2, values.std(axis=0) / 2)

"""Clusters subsamples and shuffled copies afresh, to see how far the clusters can be trusted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from imcbench.clustering.evidence.separation import deepest, separation, steady_valleys
from imcbench.clustering.evidence.shuffling import shuffled_copy
from imcbench.clustering.placing.discriminant import Discriminant
from imcbench.clustering.placing.reduction import Points, points_of
from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable

# Clusters the views with a seed, and returns their labels.
Fit = Callable[[Views, int], Array]

PARTS = 5  # a subsample leaves out one part
# Large data is tested on so many samples at a time, or more if it has many clusters.
_SUBSAMPLE_SIZE, _COPY_SIZE, _PER_CLUSTER = 1500, 500, 30
_MIN_LEAD = 1.5  # of the separation over that of the copies, in standard errors
_MIN_DEPTH = 1.5  # of a valley, in standard errors
MIN_TO_REJECT = 80  # with fewer samples, the valley between real groups too often goes unseen


@dataclass(frozen=True, eq=False)
class Stability:
    """How well clusters come back when subsamples are clustered afresh. NaN means untested.

    Attributes:
        overall: the mean ARI between the clusters and those of the subsamples.
        per_sample: the share of its subsamples in which each sample kept its cluster.
        shuffled: `overall` for shuffled copies, which keep each view's covariance and gaps.
        separation: the depth of the deepest valley between the clusters, in standard errors.
        shuffled_separation: `separation` for the same copies.
        valleys: the depth between each pair of clusters, on which the markers' p-values rest.
    """

    overall: float
    per_sample: Array
    shuffled: list[float]
    separation: float
    shuffled_separation: list[float]
    valleys: Array

    @property
    def like_noise(self) -> bool:
        """Whether the clusters are no better separated than those of the shuffled copies.

        Stability itself cannot tell, since the two halves of any long cloud are stable.
        """
        copies = self.shuffled_separation
        return bool(copies and self.separation < np.mean(copies) + _MIN_LEAD)

    @property
    def confirmed(self) -> bool:
        """Whether a clear valley lies between the clusters, and a deeper one than in noise."""
        return self.separation >= _MIN_DEPTH and not self.like_noise

    @property
    def doubts(self) -> list[str]:
        """A warning if the clusters are like those of noise, or no valley lies between them."""
        if self.too_small:
            return [
                f"The cohort is too small to confirm the clusters: among {self.n_samples} samples, "
                f"even real groups often show no clear valley ({self.describe_separation()})."
            ]
        if self.like_noise:
            return [
                "The clusters are no better separated than those of noise or of one gradient "
                f"({self.describe_separation()})."
            ]
        if self.separation < _MIN_DEPTH:
            return [
                "The clusters may be slices of a continuum: no clear valley lies between them "
                f"({self.describe_separation()})."
            ]
        return []

    @property
    def too_small(self) -> bool:
        """Whether the clusters are not confirmed, but the test had too few samples to do so."""
        return bool(self.shuffled) and not self.confirmed and self.n_samples < MIN_TO_REJECT

    @property
    def n_samples(self) -> int:
        """How many samples the test had."""
        return int((~np.isnan(self.per_sample)).sum())

    def describe_separation(self) -> str:
        """The separation and that of the shuffled copies, in words."""
        copies = np.mean(self.shuffled_separation)
        return f"separation {self.separation:.1f}, against {copies:.1f} on shuffled copies"

    def __str__(self) -> str:
        if not self.shuffled:
            return "not tested"
        return f"{self.overall:.2f}, against {np.mean(self.shuffled):.2f} on shuffled copies"


def stability(
    fit: Fit, views: Views, points: Points, labels: Array, subsamples: int, rng: np.random.Generator
) -> Stability:
    depths = steady_valleys(points, labels)
    if not subsamples:
        return Stability(np.nan, np.full(len(labels), np.nan), [], np.nan, [], depths)
    overall, per_sample = _agreement(fit, views, points, labels, subsamples, rng)
    size = max(_COPY_SIZE, _PER_CLUSTER * (labels.max() + 1))
    copies = [_test_copy(fit, views, size, rng) for _ in range(_n_copies(subsamples))]
    shuffled, separations = map(list, zip(*copies, strict=True))
    return Stability(overall, per_sample, shuffled, deepest(depths), separations, depths)


def n_fits(subsamples: int) -> int:
    """How many times `stability` calls `fit`."""
    return subsamples and subsamples + 2 * _n_copies(subsamples)


def smallest_subsample(n_samples: int) -> int:
    return n_samples * (PARTS - 1) // PARTS


def _agreement(
    fit: Fit, views: Views, points: Points, labels: Array, subsamples: int, rng: np.random.Generator
) -> tuple[float, Array]:
    """The stability overall and per sample. A subsample that cannot be clustered scores 0.

    Of a large subsample only a part is clustered, and the rest is placed as new samples are.
    """
    size = max(_SUBSAMPLE_SIZE, _PER_CLUSTER * (labels.max() + 1))
    total, kept, drawn = 0.0, np.zeros(len(labels)), np.zeros(len(labels))
    for rows in _subsamples(len(labels), subsamples, rng):
        drawn[rows] += 1
        part = np.sort(rng.permutation(rows)[:size])
        with suppress(NotApplicable):
            found = fit([view[part] for view in views], _seed(rng))
            total += adjusted_rand_score(labels[part], found)
            if len(part) < len(rows):
                found = extended(found, points, part)[rows]
            kept[rows] += _matched(found, labels[rows]) == labels[rows]
    return total / subsamples, kept / drawn


def extended(found: Array, points: Points, part: Array) -> Array:
    """Labels for all the points, from those that were found for a part of them."""
    learnt = Discriminant.learn(points[part], found, found.max() + 1)
    labels = learnt.evidence(points).sum(axis=0).argmax(axis=1)
    labels[part] = found
    return labels


def _test_copy(fit: Fit, views: Views, size: int, rng: np.random.Generator) -> tuple[float, float]:
    """The stability and the separation of a shuffled copy's clusters."""
    rows = rng.permutation(len(views[0]))[:size]
    copy = shuffled_copy([view[rows] for view in views], rng)
    [part] = _subsamples(len(rows), 1, rng)
    try:
        labels = fit(copy, _seed(rng))
        again = fit([view[part] for view in copy], _seed(rng))
    except NotApplicable:
        return 0.0, 0.0
    return adjusted_rand_score(labels[part], again), separation(points_of(copy), labels)


def _n_copies(subsamples: int) -> int:
    return max(2, subsamples // 2)


def _subsamples(n_samples: int, count: int, rng: np.random.Generator) -> Iterator[Array]:
    """Each leaves out a different fifth, so every sample is drawn about equally often."""
    for number in range(count):
        if number % PARTS == 0:
            parts = rng.permutation(n_samples) % PARTS
        yield np.flatnonzero(parts != number % PARTS)


def _matched(found: Array, reference: Array) -> Array:
    """The labels renumbered by their best one-to-one match with the reference clusters."""
    names = np.arange(max(found.max(), reference.max()) + 2)
    overlap = confusion_matrix(found, reference, labels=names)
    return linear_sum_assignment(overlap, maximize=True)[1][found]


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))

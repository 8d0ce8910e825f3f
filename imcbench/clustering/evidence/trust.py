"""Clusters subsamples and shuffled copies afresh, to see how far the clusters can be trusted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix

from imcbench.clustering.evidence.flatness import is_flat
from imcbench.clustering.evidence.separation import deepest, separation, steady_valleys
from imcbench.clustering.evidence.shuffling import shuffled_copy
from imcbench.clustering.placing.discriminant import Discriminant
from imcbench.clustering.placing.reduction import Points, points_of
from imcbench.clustering.side_by_side import Run
from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable

# Puts the views in so many clusters with a seed, and returns their labels.
Fit = Callable[[Views, int, int], Array]

PARTS = 5  # a subsample leaves out one part
# Large data is tested on so many samples at a time, or more if it has many clusters.
_SUBSAMPLE_SIZE, _COPY_SIZE, _PER_CLUSTER = 1500, 500, 30
_TWICE = 2  # so many copies are clustered twice, for their stability, which decides nothing
_MIN_LEAD = 1.5  # of the separation over that of the copies, in standard errors
MIN_DEPTH = 1.5  # of a valley, in standard errors
_SHALLOW, _STABILITY_LEAD = 0.5, 0.15  # a depth and a lead in ARI, which noise seldom has both of
_BEYOND_FLAT = 1.0  # the same depth for a flat gradient, whose valleys are chance dips
_SETTLED = 4.5  # a lead over the first copies that more copies would not undo
_MIN_TO_REJECT = 120  # with fewer samples, the valley between real groups too often goes unseen
_RIDGE, _MIN_FOR_RIDGE = -0.5, 60  # a separation that real groups seldom have, and the samples


@dataclass(frozen=True, eq=False)
class Stability:
    """How well clusters come back when subsamples are clustered afresh. NaN means untested.

    Attributes:
        overall: the mean ARI between the clusters and those of the subsamples.
        per_sample: the share of its subsamples in which each sample kept its cluster.
        shuffled: `overall` for shuffled copies, which keep each view's covariance and gaps.
        separation: the depth of the deepest valley between the clusters, in standard errors.
        shuffled_separation: `separation` for those copies, and for more unless it is far lower.
        valleys: the depth between each pair of clusters, on which the markers' p-values rest.
        flat: whether no clear valley shows, and the samples are spread evenly across the deepest.
    """

    overall: float
    per_sample: Array
    shuffled: list[float]
    separation: float
    shuffled_separation: list[float]
    valleys: Array
    flat: bool = False

    @property
    def like_noise(self) -> bool:
        """Whether the clusters are no better separated than those of the shuffled copies.

        Stability alone cannot tell, since the two halves of any long cloud are stable. Together
        with a shallow valley, it can.
        """
        if not self.shuffled or leads(self.separation, self.shuffled_separation):
            return False
        return not self._is_steady_with_valley(_SHALLOW)

    def _is_steady_with_valley(self, depth: float) -> bool:
        is_steadier = self.shuffled and self.overall >= np.mean(self.shuffled) + _STABILITY_LEAD
        return bool(is_steadier and self.separation >= depth)

    @property
    def confirmed(self) -> bool:
        """Whether a clear valley lies between the clusters, and a deeper one than in noise."""
        copies = self.shuffled_separation
        return self.separation >= MIN_DEPTH and (not copies or leads(self.separation, copies))

    @property
    def rejected(self) -> bool:
        """Whether the samples are one cloud or one gradient, by a test that could have told."""
        is_gradient = self.flat and not self._is_steady_with_valley(_BEYOND_FLAT)
        return (self.like_noise or is_gradient) and not self.too_small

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
        if self.shuffled and not self.confirmed:
            return [
                "The clusters may be slices of a continuum: no clear valley lies between them "
                f"({self.describe_separation()})."
            ]
        return []

    @property
    def too_small(self) -> bool:
        """Whether the clusters are not confirmed, but the test had too few samples to do so."""
        needed = _MIN_FOR_RIDGE if self.separation <= _RIDGE else _MIN_TO_REJECT
        return bool(self.shuffled) and not self.confirmed and self.n_samples < needed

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
    fit: Fit,
    run: Run,
    views: Views,
    points: Points,
    labels: Array,
    count: int,
    subsamples: int,
    rng: np.random.Generator,
) -> Stability:
    """Tests `labels`, for which the method was asked for `count` clusters."""
    depths = steady_valleys(points, labels)
    if not subsamples:
        return Stability(np.nan, np.full(len(labels), np.nan), [], np.nan, [], depths)
    drawn = list(_subsamples(len(labels), subsamples, rng))
    refit = partial(_on_subsample, fit, views, points, labels, count)
    tasks = [partial(refit, rows, *rng.spawn(1)) for rows in drawn]
    streams = enumerate(rng.spawn(max(_TWICE, subsamples // 2)))
    copies = [partial(on_copy, fit, views, count, n < _TWICE, own) for n, own in streams]
    results, depth = run([*copies[:_TWICE], *tasks]), deepest(depths)
    shuffled, separations = map(list, zip(*results[:_TWICE], strict=True))
    if depth < max(separations) + _SETTLED:
        separations += [own for _, own in run(copies[_TWICE:])]
    scores, kept = zip(*results[_TWICE:], strict=True)
    rows = np.concatenate(drawn)
    per_sample = np.bincount(rows, np.concatenate(kept)) / np.bincount(rows)
    flat = bool(labels.any()) and depth < MIN_DEPTH and is_flat(points, labels, depths)
    return Stability(float(np.mean(scores)), per_sample, shuffled, depth, separations, depths, flat)


def leads(depth: float, copies: Sequence[float]) -> bool:
    """Whether a separation is clearly above those of shuffled copies."""
    return bool(depth >= np.mean(copies) + _MIN_LEAD)


def smallest_subsample(n_samples: int) -> int:
    return n_samples * (PARTS - 1) // PARTS


def part_of(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """The rows, or of many a random part that is large enough to find so many clusters in."""
    return np.sort(rng.permutation(rows)[: max(_SUBSAMPLE_SIZE, _PER_CLUSTER * count)])


def extended(found: Array, points: Points, part: Array) -> Array:
    """Labels for all the points, from those that were found for a part of them."""
    learnt = Discriminant.learn(points[part], found, found.max() + 1)
    labels = learnt.evidence(points).sum(axis=0).argmax(axis=1)
    labels[part] = found
    return labels


def on_copy(
    fit: Fit, views: Views, count: int, twice: bool, rng: np.random.Generator
) -> tuple[float, float]:
    """A shuffled copy's stability, if it is clustered `twice`, and its separation."""
    rows = rng.permutation(len(views[0]))[: max(_COPY_SIZE, _PER_CLUSTER * count)]
    copy, agreement = shuffled_copy([view[rows] for view in views], rng), np.nan
    try:
        labels = fit(copy, count, seed_from(rng))
        for part in _subsamples(len(rows), int(twice), rng):
            again = fit([view[part] for view in copy], count, seed_from(rng))
            agreement = adjusted_rand_score(labels[part], again)
    except NotApplicable:
        return 0.0, 0.0
    return agreement, separation(points_of(copy), labels)


def _on_subsample(
    fit: Fit,
    views: Views,
    points: Points,
    labels: Array,
    count: int,
    rows: Array,
    rng: np.random.Generator,
) -> tuple[float, Array]:
    """The ARI with the labels, and whether each row kept its cluster. A refusal scores 0.

    Of a large subsample only a part is clustered, and the rest is placed as new samples are.
    """
    part = part_of(rows, count, rng)
    try:
        found = fit([view[part] for view in views], count, seed_from(rng))
    except NotApplicable:
        return 0.0, np.zeros(len(rows), bool)
    score = adjusted_rand_score(labels[part], found)
    if len(part) < len(rows):
        found = extended(found, points, part)[rows]
    return score, _matched(found, labels[rows]) == labels[rows]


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


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))

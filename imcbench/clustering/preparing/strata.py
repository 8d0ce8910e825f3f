"""Finds groups that recur across batches, so that a batch's offset can be told from its make-up.

The model is a Gaussian mixture: a sample is its group's mean, plus its batch's offset, plus noise
of one covariance. Each batch has its own shares of the groups. The groups only serve to measure
the offsets, and are not the clusters that the user gets.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from imcbench.data.prepare import scale
from imcbench.data.views import Array, Views, presence

_COMPONENTS, _MAX_COMPONENTS = 6, 20  # one more for each batch
_MAX_GROUPS, _MIN_GROUP = 10, 8  # the latter is in samples, on average
_MAX_SAMPLES, _MIN_PER_BATCH = 1000, 30
_ANCHORS = 3  # so many of the largest batches give a start each
_STEPS, _FILL_STEPS, _AXIS_STEPS = 40, 10, 10
_MIN_WITHIN = 0.01  # the share of a feature's variance that is taken to lie within batches
_STRAY = 1.5  # standard deviations from a batch's centre, beyond which a tail begins
_MIN_WITH_STRAYS = 20  # samples of a batch, for a few strays to show
_DISCOUNT = 1 / 3  # on the price of a group that the offsets would otherwise erase
_LOPSIDED = 0.5  # by so much a group's share differs between batches, if it goes with one
_PATIENCE = 2  # so many more groups are tried beyond the best number


@dataclass(frozen=True, eq=False)
class Strata:
    """A fitted mixture.

    Attributes:
        members: samples × groups: the probabilities.
        means, offsets: of the groups and of the batches, in the coordinates of the points.
        whitener: turns those coordinates into standard deviations of the noise.
        shares: batches × groups.
        score: the log-likelihood, less a price for each group and for long offsets.
    """

    members: Array
    means: Array
    offsets: Array
    whitener: Array
    shares: Array
    score: float = np.nan

    def weights(self, points: Array, batches: Array) -> tuple[Array, float]:
        """`members` for these points, and their log-likelihood."""
        centred = (points - self.offsets[batches]) @ self.whitener
        logs = np.log(self.shares[batches])
        logs -= cdist(centred, self.means @ self.whitener, "sqeuclidean") / 2
        top = logs.max(axis=1, keepdims=True)
        totals = (chances := np.exp(logs - top)).sum(axis=1, keepdims=True)
        volume = np.linalg.slogdet(self.whitener)[1]
        return chances / totals, float((top + np.log(totals) + volume).sum())


def joint_points(views: Views, batches: Array) -> Array:
    """The samples in a few principal components of all views.

    A missing view gets its batch's mean, and what the other views predict beyond that.
    """
    size = max(1, min(_COMPONENTS + batches.max() + 1, _MAX_COMPONENTS, len(batches) // 6))
    parts = [_components(_evened(view, batches), 2 * size)[0] for view in scale(views)]
    gaps = np.repeat(~presence(views), [part.shape[1] for part in parts], axis=1)
    means = batch_means(joined := np.hstack(parts), batches)
    for _ in range(_FILL_STEPS if gaps.any() else 0):
        points, axes = _components(joined - means, size)
        np.copyto(joined, means + points @ axes, where=gaps)
    return _components(joined - joined.mean(axis=0), size)[0]


def _evened(view: Array, batches: Array) -> Array:
    """A scaled view, as if it had been scaled by the spread within batches.

    A gap takes its batch's mean, so that every sample has its batch's whole offset.
    """
    means = batch_means(view, batches)
    within = np.nan_to_num(view - means)
    shares = (within**2).sum(axis=0) / np.nansum(view**2, axis=0).clip(1e-12)
    return (means + within) / np.sqrt(shares.clip(_MIN_WITHIN))


def batch_means(view: Array, batches: Array) -> Array:
    """For each sample, the means of its batch, or 0 where that has no value."""
    in_batch, known = np.eye(batches.max() + 1)[batches].T, ~np.isnan(view)
    return (in_batch @ np.where(known, view, 0) / (in_batch @ known).clip(1))[batches]


def find_strata(points: Array, batches: Array) -> tuple[Strata, bool]:
    """The best mixture of two groups or more, and whether it is better than one group."""
    rng = np.random.default_rng(0)
    each = max(_MAX_SAMPLES // (batches.max() + 1), _MIN_PER_BATCH)
    own = (rng.permutation(np.flatnonzero(batches == b))[:each] for b in np.unique(batches))
    rows = np.concatenate(list(own))
    part = points[rows], batches[rows]
    single, fits = _fit(*part, np.zeros(len(rows), int)), list[Strata]()
    for count in range(2, max(2, min(_MAX_GROUPS, len(rows) // _MIN_GROUP)) + 1):
        starts = [*_starts(*part, count, single.whitener)]
        starts += _set_apart(fits[-1], batches[rows]) if fits else []
        fits.append(max((_fit(*part, start) for start in starts), key=lambda fit: fit.score))
        best = max(fits, key=lambda fit: fit.score)
        if len(fits) - fits.index(best) > _PATIENCE:
            break
    has_groups = best.score > single.score
    if finer := _split_by_strays(*part, best if has_groups else single):
        best, has_groups = finer, True
    return replace(best, members=best.weights(points, batches)[0]), has_groups


def effects(members: Array, batches: Array, values: Array) -> tuple[Array, Array]:
    """Each group's mean and each batch's offset, by least squares. `batches` is one-hot.

    Where the groups leave the offsets open, a slight ridge takes the shortest.
    """
    n_groups, design = members.shape[1], np.hstack([members, batches])
    products = design.T @ design
    products[:n_groups, :n_groups] = np.diag(members.sum(axis=0))
    ridge = np.r_[np.full(n_groups, 1e-9), np.full(batches.shape[1], 1e-3)]
    solved = np.linalg.solve(products + np.diag(ridge), design.T @ values)
    return solved[:n_groups], solved[n_groups:]


def _fit(points: Array, batches: Array, start: Array) -> Strata:
    """Estimates the groups and the offsets in turns, by expectation–maximisation."""
    (n, width), in_batch = points.shape, np.eye(batches.max() + 1)[batches]
    members, last = 1.0 * (start[:, None] == np.unique(start)), -np.inf
    floor = (1e-3 * points.var(axis=0).min() + 1e-6 * points.var() + 1e-12) * np.eye(width)
    for _ in range(_STEPS):
        means, offsets = effects(members, in_batch, points)
        centred = points - offsets[batches]
        scatter = centred.T @ centred - (means.T * members.sum(axis=0)) @ means
        whitener = np.linalg.inv(np.linalg.cholesky(scatter / n + floor)).T
        counts = in_batch.T @ members + 0.5
        fit = Strata(members, means, offsets, whitener, counts / counts.sum(axis=1)[:, None])
        members, likelihood = fit.weights(points, batches)
        if likelihood - last < 0.05:
            break
        last = likelihood
    price = len(means) * _group_price(points, batches)
    price += np.log1p(((offsets @ whitener) ** 2).sum(axis=1)).sum()
    return replace(fit, score=likelihood - price)


def _group_price(points: Array, batches: Array) -> float:
    """Of a group's mean and shares, by the Bayesian information criterion."""
    return float((points.shape[1] + batches.max() + 1) * np.log(len(points)) / 2)


def _starts(points: Array, batches: Array, count: int, whitener: Array) -> Iterator[Array]:
    """k-means as if there were no offsets, as if the batches were alike, and from large batches."""
    rows = [np.flatnonzero(batches == b) for b in np.unique(batches)]
    for moved in points, points - batch_means(points, batches):
        yield cdist(moved, _centres(moved, count)).argmin(axis=1)
    # Wide gradients can hide groups from k-means. This finds those that go with the batches.
    even = points @ whitener
    pooled = _fit(points, 0 * batches, cdist(even, _centres(even, count)).argmin(axis=1))
    yield pooled.members.argmax(axis=1)
    own_centres = [_centres(points[own], count) for own in rows]
    for anchor in np.argsort([-len(own) for own in rows])[:_ANCHORS]:
        start, targets = np.empty(len(points), int), own_centres[anchor]
        for own, sources in zip(rows, own_centres, strict=True):
            # Each way to lay one of the batch's centres on one of the anchor's is tried.
            shifts = (sources[:, None] - targets).reshape(-1, points.shape[1])
            distances = np.array([cdist(points[own] - s, targets, "sqeuclidean") for s in shifts])
            start[own] = distances[distances.min(axis=2).sum(axis=1).argmin()].argmin(axis=1)
        yield start


def _set_apart(fit: Strata, batches: Array) -> list[Array]:
    """Starts with one more group: a batch's main one, which may have been laid on the wrong one."""
    groups, main = fit.members.argmax(axis=1), fit.shares.argmax(axis=1)
    lopsided = np.argsort(-fit.shares.max(axis=1))[:2]
    return [np.where((batches == b) & (groups == main[b]), -1, groups) for b in lopsided]


def _split_by_strays(points: Array, batches: Array, known: Strata) -> Strata | None:
    """Each known group in two, if what they leave unexplained has two groups that go with batches.

    Such groups show only by the few samples that lie in the other's batch, which k-means overlooks.
    Tails of noise look alike, but to take those for groups would lengthen the offsets.
    """
    rest, sizes = points - known.members @ known.means, np.bincount(batches)
    single = _fit(rest, batches, 0 * batches)
    centred = (rest - batch_means(rest, batches)) @ single.whitener
    for batch in np.argsort(-sizes)[: min(_ANCHORS, len(sizes) - 1)]:
        if sizes[batch] < _MIN_WITH_STRAYS:
            break
        fit = _fit(rest, batches, _by_tails(centred, own := batches == batch))
        halves = fit.members.argmax(axis=1)
        if (
            fit.score > single.score - _DISCOUNT * _group_price(points, batches)
            and abs(halves[own].mean() - halves[~own].mean()) > _LOPSIDED
            and fit.offsets.var(axis=0).sum() < single.offsets.var(axis=0).sum()
        ):
            return _fit(points, batches, 2 * known.members.argmax(axis=1) + halves)
    return None


def _by_tails(centred: Array, in_batch: Array) -> Array:
    """Two groups, of which one is most of the batch, and the other most of the rest.

    Each side's few samples of the other group are a tail that points to the other side. So they
    show along the axis on which the two sides' skews differ most.
    """
    signs = np.where(in_batch, 1, -1)
    weights = (centred**2).sum(axis=1)
    for _ in range(_AXIS_STEPS):
        axis = (signs * weights) @ centred
        places = centred @ axis / (np.linalg.norm(axis) + 1e-12)
        weights = places**2
    return 1 * (places > _STRAY * signs)


def _centres(points: Array, count: int) -> Array:
    count = min(count, len(np.unique(points, axis=0)))
    return KMeans(count, n_init=2, random_state=0).fit(points).cluster_centers_


def _components(values: Array, size: int) -> tuple[Array, Array]:
    left, lengths, axes = randomized_svd(values, size, n_iter=4, random_state=0)
    return left * lengths, axes

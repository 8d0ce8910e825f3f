"""Step 2: which views, and which of their rows, count."""

from hashlib import blake2b
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from imcbench import Array, NotApplicable, presence
from imcbench_plugins.methods.kcca_diffusion.agreement import (
    MAX_SAMPLES,
    MIN_SAMPLES,
    agreement,
    cohesive,
    shared_rows,
)
from imcbench_plugins.methods.kcca_diffusion.reduction import Reduction
from imcbench_plugins.methods.kcca_diffusion.scaling import MIN_COUNT_FEATURES
from imcbench_plugins.methods.shared.algebra import spread

MIN_AGREEMENT = 0.15
# Shares of the best agreement: a view weighs 0 up to the first, and 1 from the second.
SHARED_RAMP, OWN_RAMP = (0.1, 0.5), (0.2, 0.7)
MIN_REPEATS = 6

Points = tuple[list[Array], Array]


class WeightedViews:
    """Reduces the views that count, and takes a placeholder row as a missing one.

    A placeholder is a row that many samples repeat, though no other view finds them close: a row
    of defaults, or a level of an unrelated category.

    Attributes:
        weights: from 0 to 1, per view. Views of weight 0 are left out of what a call returns.
    """

    def __init__(
        self, views: list[Array], weigh: bool, n_clusters: int, rng: np.random.RandomState
    ) -> None:
        self.n_clusters = n_clusters
        self.min_samples = max(len(views[0]) // 2, n_clusters)
        self.placeholders = [np.empty(0, np.int64) for _ in views]
        points = self._learn_reductions(views, rng)
        _check_tied(presence(views), list(self.reductions))
        self.ignored: dict[int, Reduction] = {}
        if weigh:
            points = self._learn_placeholders(views, points, rng)
            self._learn_weights(views, points, rng)

    def __call__(self, views: list[Array]) -> Points:
        """Each view's points, and samples × views: its weight, or 0 where the sample lacks it."""
        present = self._presence(views)
        points = [reduce(views[v][present[:, v]]) for v, reduce in self.reductions.items()]
        return points, (present * self.weights.astype(np.float32))[:, list(self.reductions)]

    def ignored_points(self, views: list[Array]) -> Array:
        """The points of the views of weight 0 side by side, with zeros for a missing one."""
        present = self._presence(views)
        parts = [spread(r(views[v][present[:, v]]), present[:, v]) for v, r in self.ignored.items()]
        return np.hstack([np.empty((len(present), 0), np.float32), *parts])

    def _presence(self, views: list[Array]) -> Array:
        present = presence(views)
        for view, has, placeholders in zip(views, present.T, self.placeholders, strict=True):
            if placeholders.size:
                has[has] = ~np.isin(_fingerprints(view[has]), placeholders)
        return present

    def _learn_reductions(self, views: list[Array], rng: np.random.RandomState) -> Points:
        """Keep the views that vary, and return what a call would."""
        present = self._presence(views)
        seen = np.flatnonzero(present.any(axis=0)).tolist()
        reductions: dict[int, Reduction] = {
            v: Reduction(views[v][present[:, v]], self.n_clusters, rng) for v in seen
        }
        self.reductions = {v: r for v, r in reductions.items() if r.axes.size}
        self.weights = np.array([v in self.reductions for v in range(len(views))], float)
        return self(views)

    def _learn_placeholders(
        self, views: list[Array], reduced: Points, rng: np.random.RandomState
    ) -> Points:
        points, weights = reduced
        present = weights > 0
        for a, v in enumerate(self.reductions):
            rows = _fingerprints(views[v][present[:, a]])
            names, counts = np.unique(rows, return_counts=True)
            repeated = names[counts >= MIN_REPEATS]
            judged: list[int] = []
            confirmed: list[int] = []
            for b in range(len(points) if repeated.size else 0):
                own, other = shared_rows(present[:, a], present[:, b], rng)
                if a != b and len(own) >= MIN_SAMPLES:
                    judged.extend(rows[own])
                    confirmed.extend(cohesive(rows[own], points[b][other], rng))
            self.placeholders[v] = np.setdiff1d(np.intersect1d(repeated, judged), confirmed)
        if any(rows.size for rows in self.placeholders):
            before = self.reductions, self.weights
            if self._leaves_enough((without := self._learn_reductions(views, rng))[1]):
                return without
            self.reductions, self.weights = before
            self.placeholders = [rows[:0] for rows in self.placeholders]
        return reduced

    def _learn_weights(
        self, views: list[Array], reduced: Points, rng: np.random.RandomState
    ) -> None:
        """By agreement with another view, and by the view's own structure.

        A clear view and a weak one agree equally with each other. Only their own structure tells
        which of them is the weak one.
        """
        points, weights = reduced
        present = weights > 0
        shared = _best_agreements(points, present, rng)
        own = shared.copy()
        for a, v in enumerate(self.reductions):
            if shared[a] < 1:  # more would change nothing
                rows = rng.permutation(np.flatnonzero(present[:, a]))[:MAX_SAMPLES]
                own[a] = max(shared[a], _own_agreement(views[v][rows], self.n_clusters, rng))
        weights = _weights(shared, *SHARED_RAMP)
        weights *= _weights(np.where(weights > 0, own, 0), *OWN_RAMP)
        if self._leaves_enough(present * weights):
            self.weights[list(self.reductions)] = weights
            self.ignored = {v: r for v, r in self.reductions.items() if not self.weights[v]}
            self.reductions = {v: r for v, r in self.reductions.items() if self.weights[v]}

    def _leaves_enough(self, weights: Array) -> bool:
        """Nothing is ignored if that would leave most samples with no view."""
        return weights.any(axis=1).sum() >= self.min_samples


def _best_agreements(points: list[Array], present: Array, rng: np.random.RandomState) -> Array:
    """Per view, its best agreement with another. NaN if it shares too few samples with each."""
    scores = np.full(len(points), np.nan)
    for a, b in combinations(range(len(points)), 2):
        left, right = shared_rows(present[:, a], present[:, b], rng)
        if len(left) >= MIN_SAMPLES:
            score = agreement(points[a][left], points[b][right], rng)
            scores[[a, b]] = np.fmax(scores[[a, b]], score)
    return scores


def _own_agreement(rows: Array, n_clusters: int, rng: np.random.RandomState) -> float:
    """The agreement between two random halves of a view's columns."""
    columns = rng.permutation(rows.shape[1])
    if len(columns) < MIN_COUNT_FEATURES:  # a category's 0/1 columns agree, and prove nothing
        columns = columns[~((rows == 0) | (rows == 1) | np.isnan(rows)).all(axis=0)[columns]]
    if len(columns) < 2:
        return 0
    left, right = (rows[:, half] for half in np.array_split(columns, 2))
    return agreement(
        Reduction(left, n_clusters, rng)(left), Reduction(right, n_clusters, rng)(right), rng
    )


def _weights(scores: Array, weak: float, full: float) -> Array:
    """A view that could not be judged weighs 1, and so does each if none shows any structure."""
    if not (scores > MIN_AGREEMENT).any():
        return np.ones(len(scores))
    shares = scores / min(np.nanmax(scores), 1)
    return np.nan_to_num((shares - weak) / (full - weak), nan=1).clip(0, 1)


def _check_tied(present: Array, varied: list[int]) -> None:
    """Refuse views that no chain of samples ties together."""
    if not varied:
        raise NotApplicable("no view varies between samples")
    n_groups, groups = connected_components(present[:, varied].T @ present[:, varied])
    if n_groups > 1:
        numbers = np.array(varied) + 1
        one, other = (" or ".join(map(str, numbers[g])) for g in (groups == 0, groups > 0))
        raise NotApplicable(
            f"no sample has view {one} together with view {other}, so nothing ties them"
        )


def _fingerprints(rows: Array) -> Array:
    """A number per row, the same for equal rows."""
    digests = (blake2b(row.tobytes(), digest_size=8).digest() for row in rows)
    return np.frombuffer(b"".join(digests), np.int64)

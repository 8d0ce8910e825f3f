"""The steps of KCCA-diffusion, in order."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Annotated, Literal

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from imcbench import Array, InputError, Views, check_views, presence
from imcbench_plugins.methods.kcca_diffusion.correlation import Consensus, KernelFeatures
from imcbench_plugins.methods.kcca_diffusion.counting import best_count, count_evidence
from imcbench_plugins.methods.kcca_diffusion.diffusion import Neighbourhoods, diffuse, random_walk
from imcbench_plugins.methods.kcca_diffusion.fallback import Fallback
from imcbench_plugins.methods.kcca_diffusion.pairs import PairCheck
from imcbench_plugins.methods.kcca_diffusion.partition import centres_of, partition
from imcbench_plugins.methods.kcca_diffusion.refinement import Vote
from imcbench_plugins.methods.kcca_diffusion.weighting import WeightedViews
from imcbench_plugins.methods.shared.algebra import spread, unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.parameters import AtLeast, AtMost, Count, NonNegative

RIDGE = 40  # divided by samples × clusters: more of either calls for finer kernel features
DIMS, MAX_EXTRA_DIMS = 4, 40  # of the consensus: per cluster, and at most beyond one per cluster
PILOT, MAX_PILOT = 2 / 3, 33  # K is counted in an embedding made for PILOT × √samples clusters
PILOT_SAMPLES = 5000
MIN_PAIRS = 1000  # of two views, among the samples learnt from, if the data has so many
BLOCK = 50_000  # samples placed at once


@dataclass(eq=False, repr=False, kw_only=True)
class KCCADiffusion(Clusterer):
    """Kernel CCA across the views, smoothed over the neighbours that the views agree on.

    Its constants were chosen by scores on the datasets in its record's `tuned_on`.

    Args:
        n_clusters: None estimates it, from 2 up to a tenth of the samples and at most 150.
        weigh_views: False gives every view weight 1, and keeps placeholder rows.
        check_pairs: False keeps the rows that contradict their sample's other views.
        n_landmarks: per view, for the kernel. 0 makes the CCA linear.
        balance: from 0, which weighs CCA directions by agreement, to 1, which weighs them equally.
        n_neighbours: per view; fewer where clusters are small.
        sharpness: how fast a link fades as the views disagree on it. 0 weighs links equally.
        mutual: the extra weight of a link that both ends propose.
        steps: of diffusion.
        start: of k-means, `ward` or `k-means++`.
        pieces: k-means cuts up to this many per cluster, which are then merged. 1 merges nothing.
        votes: rounds in which the views' regressions reassign samples.
        max_samples: about so many random samples are learnt from, and the rest are predicted.

    Attributes:
        embedding_: unit rows, after diffusion.
        n_clusters_: as given, or as estimated.
        n_clusters_evidence_: each count that was tried and its score. The smallest count within
            1 % of the highest score won. Empty if `n_clusters` was given.
        view_weights_: from 0 to 1, per view. A view of weight 0 does not shape the clusters.
            It only places the samples that have no other view, which is little more than a guess.

    Raises:
        NotApplicable: if no chain of samples ties the views together, or no view varies.

    Example:
        >>> left = np.array([[0.0], [0.1], [0.2], [0.3], [9.0], [9.1], [9.2], [np.nan]])
        >>> right = np.array([[np.nan], [5.1], [5.2], [5.3], [1.0], [1.1], [1.2], [1.3]])
        >>> labels = KCCADiffusion(n_clusters=2, random_state=0).fit_predict([left, right])
        >>> (labels == labels[0]).astype(int).tolist()
        [1, 1, 1, 1, 0, 0, 0, 0]
    """

    n_clusters: Count | None = None
    weigh_views: bool = True
    check_pairs: bool = True
    n_landmarks: Annotated[int, AtLeast(0)] = 500
    balance: Annotated[float, AtLeast(0), AtMost(1)] = 0.6
    n_neighbours: Count = 12
    sharpness: NonNegative = 2.0
    mutual: NonNegative = 30.0
    steps: Annotated[int, AtLeast(0)] = 8
    start: Literal["ward", "k-means++"] = "ward"
    pieces: Annotated[float, AtLeast(1)] = 4.0
    votes: Annotated[int, AtLeast(0)] = 3
    max_samples: Annotated[int, AtLeast(100)] = 100_000

    def transform(self, views: Views) -> Array:
        """Place new samples, with any views missing, among their neighbours in `embedding_`."""
        return self._place(self._check_new(views))[0]

    def predict(self, views: Views) -> Array:
        """The cluster of each new sample."""
        return self._place(self._check_new(views))[1]

    def _cluster(self, views: list[Array]) -> Array:
        """Learn from the samples that have a view that counts, and place the others."""
        self.n_clusters_evidence_ = {} if self.n_clusters else self._count(views)
        self.n_clusters_ = self.n_clusters or best_count(self.n_clusters_evidence_)
        rng = check_random_state(self.random_state)
        self._widths = [view.shape[1] for view in views]
        rows = _rows_to_learn(presence(views), max(self.max_samples, self.n_clusters_), rng)
        sample = views if len(rows) == len(views[0]) else [view[rows] for view in views]
        self._views = WeightedViews(sample, self.weigh_views, self.n_clusters_, rng)
        self.view_weights_ = self._views.weights
        points, weights = self._views(sample)
        usable = weights.any(axis=1)
        self._learn(points, weights[usable], rng)
        self._fallback = Fallback(self._views.ignored_points(sample)[usable], self._labels)

        learnt = rows[usable]
        others = np.setdiff1d(np.arange(len(views[0])), learnt)
        self.embedding_ = np.empty((len(views[0]), self._embedding.shape[1]), np.float32)
        labels = np.empty(len(views[0]), int)
        self.embedding_[learnt], labels[learnt] = self._embedding, self._labels
        for start in range(0, len(others), BLOCK):
            block = others[start : start + BLOCK]
            self.embedding_[block], labels[block] = self._place([view[block] for view in views])
        return labels

    def _learn(self, points: list[Array], weights: Array, rng: np.random.RandomState) -> None:
        """Steps 3 to 8. `weights` is samples × views, and 0 where the sample lacks the view."""
        features, weights, walk = self._embed(points, weights, self.n_clusters_, rng)
        labels = partition(self._embedding, walk, self.n_clusters_, self.pieces, self.start, rng)
        self._vote: Vote | None = None
        for _ in range(self.votes):
            vote = Vote(features, weights, self._embedding, labels)
            if len(np.unique(vote.labels)) < len(vote.centres):
                break  # it would lose a cluster
            self._vote, labels = vote, vote.labels
        self._labels = np.unique(labels, return_inverse=True)[1]

    def _count(self, views: list[Array]) -> dict[int, float]:
        """The evidence for each number of clusters, from a pilot embedding of some samples."""
        rng = check_random_state(self.random_state)
        rows = _rows_to_learn(presence(views), min(PILOT_SAMPLES, self.max_samples), rng)
        sample = [view[rows] for view in views]
        points, weights = WeightedViews(sample, self.weigh_views, 2, rng)(sample)
        weights = weights[weights.any(axis=1)]
        pilot = int(np.clip(PILOT * len(weights) ** 0.5, 2, MAX_PILOT))
        features, weights, walk = self._embed(points, weights, pilot, rng)
        points, consensus = self._neighbourhoods.points, self._consensus(features)
        return count_evidence(points, weights, consensus, walk, self.steps, rng)

    def _embed(
        self, points: list[Array], weights: Array, n_clusters: int, rng: np.random.RandomState
    ) -> tuple[list[Array], Array, csr_array]:
        """Learn the embedding. Return the trusted rows' features and weights, and the walk."""
        n_samples = len(weights)
        ridge = 1e-4 + RIDGE / (n_samples * n_clusters)
        self._kernels = []
        for view in points:
            landmarks = view[rng.permutation(len(view))[: self.n_landmarks]]
            self._kernels.append(KernelFeatures(view, landmarks if landmarks.size else None, ridge))
        features = self._features(points, weights)
        # From all pairs: those chosen for their fit would confirm its chance correlations.
        size = min(DIMS * n_clusters, n_clusters + MAX_EXTRA_DIMS)
        self._consensus = Consensus(features, weights > 0, size, self.balance)
        self._pairs = PairCheck(features, weights * self.check_pairs, rng)
        if self._pairs.rules:
            points, features, weights = _only(self._pairs.trusted, points, features, weights)
        consensus = self._consensus(features)
        k = min(self.n_neighbours, max(n_samples // (2 * n_clusters), 3))
        self._neighbourhoods = Neighbourhoods(points, weights, consensus, k, self.sharpness)
        walk = random_walk(self._neighbourhoods.links, self.mutual)
        self._embedding = diffuse(consensus, walk, self.steps)
        return features, weights, walk

    def _features(self, points: list[Array], weights: Array) -> list[Array]:
        parts = zip(self._kernels, points, weights.T, strict=True)
        return [spread(kernel(view), w > 0) * w[:, None] ** 0.5 for kernel, view, w in parts]

    def _check_new(self, views: Views) -> list[Array]:
        check_is_fitted(self, "labels_")
        views = check_views(views)
        if (widths := [view.shape[1] for view in views]) != self._widths:
            raise InputError(
                f"The model was fitted on views of {self._widths} features; got {widths}. "
                "Give a missing view as NaN."
            )
        return views

    def _place(self, views: list[Array]) -> tuple[Array, Array]:
        """The embedding and the clusters of samples that were not learnt from."""
        points, weights = self._views(views)
        features = self._features(points, weights)
        if self._pairs.rules:
            points, features, weights = _only(
                self._pairs(features, weights), points, features, weights
            )
        embedding = self._consensus(features)
        unknown = ~weights.any(axis=1)
        if self.steps and not unknown.all():
            links = self._neighbourhoods.links_from(points, weights, embedding)
            embedding = unit_rows(links @ self._embedding)
        centres = centres_of(self._embedding, self._labels)
        if self._vote is None:
            labels = pairwise_distances_argmin(embedding, centres)
        else:
            labels = self._vote(features, weights, embedding)
        labels[unknown] = self._fallback(self._views.ignored_points([v[unknown] for v in views]))
        embedding[unknown] = unit_rows(centres)[labels[unknown]]
        return embedding, labels


def _only(
    trusted: Array, points: list[Array], features: list[Array], weights: Array
) -> tuple[list[Array], list[Array], Array]:
    """As if the samples had only their trusted views."""
    points = [view[keep[w > 0]] for view, keep, w in zip(points, trusted.T, weights.T, strict=True)]
    features = [view * keep[:, None] for view, keep in zip(features, trusted.T, strict=True)]
    return points, features, weights * trusted


def _rows_to_learn(present: Array, most: int, rng: np.random.RandomState) -> Array:
    """`most` random rows, and more where a view, or a pair of views, is rare."""
    if len(present) <= most:
        return np.arange(len(present))
    order = rng.permutation(len(present))
    pairs = combinations_with_replacement(present[order].T, 2)
    rare = [order[left & right][: min(MIN_PAIRS, most // 10)] for left, right in pairs]
    return np.unique(np.concatenate([order[:most], *rare]))

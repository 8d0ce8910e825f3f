"""What one view says of a sample: its evidence for each cluster, and its distances from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench.clustering.placing.folds import Fold, best_halvings, held_out_rows
from imcbench.clustering.placing.mixture import Mixture, halved, whole
from imcbench.clustering.placing.new_groups import Deviations
from imcbench.clustering.placing.reduction import Reduction
from imcbench.data.views import Array, presence

OUTSIDE = 2  # the kind of distance that lies outside the components
_MAX_SQUARE = 25  # so that a rare feature, such as a mutation, does not outweigh all others
_MAX_REMAINDER = 3  # standard deviations, for the same reason


@dataclass(frozen=True, eq=False)
class Measures:
    """What a view says of some samples. All is 0 for a sample that lacks the view.

    Attributes:
        evidence: samples × clusters: log-likelihoods, up to a constant per sample.
        shares: per sample, how much it has of the features that tell the clusters apart.
        distances: samples × clusters × kinds, as `ViewClassifier.measure` lists them.
    """

    evidence: Array
    shares: Array
    distances: Array


@dataclass(frozen=True, eq=False)
class ViewClassifier:
    """`importance` is each feature's share in telling the clusters apart."""

    reduction: Reduction
    mixture: Mixture
    importance: Array

    @classmethod
    def of(cls, reduction: Reduction, mixture: Mixture) -> Self:
        means = reduction.axes @ mixture.means.T
        weights = reduction.axes @ mixture.whitening @ mixture.centres.T
        parts = np.abs(means * weights) @ mixture.portions + 1e-9  # of the squared distances
        return cls(reduction, mixture, parts / parts.sum())

    @property
    def curved(self) -> bool:
        return len(self.mixture.clusters) > self.mixture.clusters[-1] + 1

    def measure(self, view: Array) -> Measures:
        """The distances are from each cluster's nearest piece, and of four kinds.

        They are along the directions in which the pieces differ; in all components; outside the
        components; and by the angle at the cohort's centre, which noisy samples keep too.
        """
        points, remainders = self.reduction.with_remainders(view)
        observed, mixture = ~np.isnan(view), self.mixture
        shares, squares = observed @ self.importance, (remainders**2).clip(max=_MAX_SQUARE)
        outside = squares.sum(axis=1) / observed.sum(axis=1).clip(1)
        white, means = points @ mixture.whitening, mixture.centres
        span = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][: len(means) - 1].T
        lengths = np.sqrt((points**2).sum(axis=1) + outside * view.shape[1])
        products = np.outer(lengths, np.linalg.norm(mixture.means, axis=1)).clip(1e-12)
        kinds = [
            _squared_distances(white @ span, means @ span) + 1,
            _squared_distances(white, means) + 1,
            np.broadcast_to(outside[:, None], products.shape) + 0.01,
            1 - points @ mixture.means.T / products + 0.1,
        ]
        distances = np.log([mixture.nearest(kind) for kind in kinds], dtype=np.float32)
        distances = np.moveaxis(distances, 0, -1) * (shares > 0)[:, None, None]
        return Measures(shares[:, None] * mixture.evidence(points), shares, distances)

    def deviations(self, view: Array, clusters: Array, spreads: Array) -> Deviations:
        """From each sample's cluster. Its remainders usually have `spreads`; 0 leaves it out."""
        points, remainders = self.reduction.with_remainders(view)
        mixture, has = self.mixture, presence([view])[:, 0] & (spreads > 0)
        white, means = points @ mixture.whitening, mixture.centres
        own = mixture.clusters == clusters[:, None]
        centres = means[np.where(own, _squared_distances(white, means), np.inf).argmin(axis=1)]
        remainders /= np.where(has, spreads, 1)[:, None]
        values = np.c_[white - centres, remainders.clip(-_MAX_REMAINDER, _MAX_REMAINDER)]
        return Deviations(has, centres * has[:, None], values * has[:, None])


def learn_view(view: Array, labels: Array, n_clusters: int) -> tuple[ViewClassifier, Measures]:
    """The classifier, and what it says of each sample when it is learnt without that one's fifth.

    The components are learnt anew each time, since samples lie closer to their own components.
    """
    has = np.flatnonzero(presence([view])[:, 0])
    shape = len(view), n_clusters
    measures = Measures(np.zeros(shape), np.zeros(len(view)), np.zeros((*shape, 4), np.float32))
    view, labels = view[has], labels[has]
    reduction, held = Reduction.learn(view), held_out_rows(labels)
    reductions = [Reduction.learn(view[~rows], bool(reduction.root)) for rows in held]
    folds = [
        Fold(r(view), labels, rows, n_clusters) for r, rows in zip(reductions, held, strict=True)
    ]
    halvings = best_halvings(folds, labels)
    for own, fold in zip(reductions, folds, strict=True):
        measured = ViewClassifier.of(own, fold.mixture(halvings)).measure(view[fold.held])
        for name, values in vars(measured).items():
            getattr(measures, name)[has[fold.held]] = values
    points = reduction(view)
    pieces = halved(points, whole(labels, n_clusters), halvings)
    return ViewClassifier.of(reduction, Mixture.learn(points, pieces)), measures


def _squared_distances(points: Array, means: Array) -> Array:
    squares = (points**2).sum(axis=1)[:, None] + (means**2).sum(axis=1)
    return (squares - 2 * points @ means.T).clip(0)

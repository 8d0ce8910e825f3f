"""What one view says of a sample: its evidence for each cluster, and its distances from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench.clustering.placing.calibration import best_weight, losses
from imcbench.clustering.placing.mixture import Mixture, halved, whole
from imcbench.clustering.placing.reduction import Reduction
from imcbench.data.views import Array

FOLDS = 5
_HALVINGS = (2, 3, 4, 5, 6)  # of each cluster, that are tried
_MIN_LEAD = 2  # of more pieces over one, in standard errors
_GOOD_ENOUGH = 0.02  # a mean loss under which no more pieces are tried
N_DISTANCES = 4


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
        spreads = (reduction.axes @ mixture.means.T) ** 2 @ mixture.portions + 1e-9
        return cls(reduction, mixture, spreads / spreads.sum())

    @property
    def curved(self) -> bool:
        return len(self.mixture.clusters) > self.mixture.clusters[-1] + 1

    def measure(self, view: Array) -> Measures:
        """The distances are from each cluster's nearest piece, and of four kinds.

        They are along the directions in which the pieces differ; in all components; outside the
        components; and by the angle at the cohort's centre, which noisy samples keep too.
        """
        points, remainders = self.reduction.with_remainders(view)
        shares, mixture = ~np.isnan(view) @ self.importance, self.mixture
        white, means = points @ mixture.whitening, mixture.means @ mixture.whitening
        span = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][: len(means) - 1].T
        lengths = np.sqrt((points**2).sum(axis=1) + remainders * view.shape[1])
        products = np.outer(lengths, np.linalg.norm(mixture.means, axis=1)).clip(1e-12)
        kinds = [
            _squared_distances(white @ span, means @ span) + 1,
            _squared_distances(white, means) + 1,
            np.broadcast_to(remainders[:, None], products.shape) + 0.01,
            1 - points @ mixture.means.T / products + 0.1,
        ]
        distances = np.log([mixture.nearest(kind) for kind in kinds], dtype=np.float32)
        distances = np.moveaxis(distances, 0, -1) * (shares > 0)[:, None, None]
        return Measures(shares[:, None] * mixture.evidence(points), shares, distances)


def learn_view(view: Array, labels: Array, n_clusters: int) -> tuple[ViewClassifier, Measures]:
    """The classifier, and what it says of each sample when it is learnt without that one's fifth.

    The components are learnt anew each time, since samples lie closer to their own components.
    """
    has = np.flatnonzero(~np.isnan(view).all(axis=1))
    reduction = Reduction.learn(view)
    folds = [
        (has[held], _Lesson(view[has[~held]], labels[has[~held]], n_clusters, bool(reduction.root)))
        for held in folds_of(labels[has]) == np.arange(FOLDS)[:, None]
    ]
    halvings = _best_halvings(view, labels, n_clusters, folds)
    shape = len(view), n_clusters
    measures = Measures(
        np.zeros(shape), np.zeros(len(view)), np.zeros((*shape, N_DISTANCES), np.float32)
    )
    for rows, lesson in folds:
        for name, values in vars(lesson.classifier(halvings).measure(view[rows])).items():
            getattr(measures, name)[rows] = values
    points = reduction(view[has])
    pieces = halved(points, whole(labels[has], n_clusters), halvings)
    return ViewClassifier.of(reduction, Mixture.learn(points, pieces)), measures


def folds_of(labels: Array) -> Array:
    """Each sample's fold. Each cluster is spread evenly over them."""
    order = np.random.default_rng(0).permutation(len(labels))
    folds = np.empty(len(labels), int)
    folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % FOLDS
    return folds


class _Lesson:
    """The samples that one fold learns from."""

    def __init__(self, view: Array, labels: Array, n_clusters: int, root: bool) -> None:
        self.reduction = Reduction.learn(view, root)
        self.points = self.reduction(view)
        self.pieces = [whole(labels, n_clusters)]

    def classifier(self, halvings: int) -> ViewClassifier:
        while len(self.pieces) <= halvings:
            self.pieces.append(halved(self.points, self.pieces[-1]))
        return ViewClassifier.of(self.reduction, Mixture.learn(self.points, self.pieces[halvings]))


def _best_halvings(
    view: Array, labels: Array, n_clusters: int, folds: list[tuple[Array, _Lesson]]
) -> int:
    """How often to halve the clusters: not at all, unless that clearly predicts them better."""
    targets = np.eye(n_clusters)[np.concatenate([labels[rows] for rows, _ in folds])]
    points = [lesson.reduction(view[rows]) for rows, lesson in folds]

    def held_out_losses(halvings: int) -> Array:
        mixtures = (lesson.classifier(halvings).mixture for _, lesson in folds)
        evidence = np.vstack([m.evidence(own) for m, own in zip(mixtures, points, strict=True)])
        return losses(best_weight(evidence, targets) * evidence, targets)

    tried, best = {0: held_out_losses(0)}, 0
    for halvings in _HALVINGS:
        if tried[best].sum() <= _GOOD_ENOUGH * len(targets) or halvings > max(best + 1, 3):
            break
        tried[halvings] = held_out_losses(halvings)
        best = min(tried, key=lambda key: tried[key].sum())
    leads = tried[0] - tried[best]
    return best if best and leads.sum() > _MIN_LEAD * leads.std() * len(leads) ** 0.5 else 0


def _squared_distances(points: Array, means: Array) -> Array:
    squares = (points**2).sum(axis=1)[:, None] + (means**2).sum(axis=1)
    return (squares - 2 * points @ means.T).clip(0)

"""Tries a view's mixture on samples that it has not learnt from, to see if the clusters bend."""

from collections.abc import Sequence

import numpy as np

from imcbench.clustering.placing.calibration import best_weight, losses
from imcbench.clustering.placing.mixture import Mixture, halved, whole
from imcbench.data.views import Array

_FOLDS = 5
_HALVINGS = (2, 3, 4, 5, 6)  # of each cluster, that are tried
_MIN_LEAD = 2  # of more pieces over one, in standard errors
_GOOD_ENOUGH = 0.02  # a mean loss under which no more pieces are tried


def held_out_rows(labels: Array) -> Array:
    """Folds × samples: whether the fold holds the sample out. Each has its share of a cluster."""
    order = np.random.default_rng(0).permutation(len(labels))
    folds = np.empty(len(labels), int)
    folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % _FOLDS
    return folds == np.arange(_FOLDS)[:, None]


class Fold:
    """Learns from the points that are not `held`."""

    def __init__(self, points: Array, labels: Array, held: Array, n_clusters: int) -> None:
        self.held, self._tested, self._points = held, points[held], points[~held]
        self._pieces = [whole(labels[~held], n_clusters)]

    def mixture(self, halvings: int) -> Mixture:
        while len(self._pieces) <= halvings:
            self._pieces.append(halved(self._points, self._pieces[-1]))
        return Mixture.learn(self._points, self._pieces[halvings])

    def evidence(self, halvings: int) -> Array:
        return self.mixture(halvings).evidence(self._tested)


def evidence_of(folds: Sequence[Fold], halvings: int) -> Array:
    """Samples × clusters, each from the fold that held the sample out."""
    rows = np.concatenate([np.flatnonzero(fold.held) for fold in folds])
    return np.vstack([fold.evidence(halvings) for fold in folds])[rows.argsort()]


def best_halvings(folds: Sequence[Fold], labels: Array) -> int:
    """How often to halve the clusters: not at all, unless that clearly predicts them better."""

    def held_out_losses(halvings: int) -> Array:
        evidence = evidence_of(folds, halvings)
        targets = np.eye(evidence.shape[1])[labels]
        return losses(best_weight(evidence, targets) * evidence, targets)

    tried, best = {0: held_out_losses(0)}, 0
    for halvings in _HALVINGS:
        if tried[best].sum() <= _GOOD_ENOUGH * len(labels) or halvings > max(best + 1, 2):
            break
        tried[halvings] = held_out_losses(halvings)
        best = min(tried, key=lambda key: tried[key].sum())
    leads = tried[0] - tried[best]
    return best if best and leads.sum() > _MIN_LEAD * leads.std() * len(leads) ** 0.5 else 0

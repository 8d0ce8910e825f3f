"""Finds the samples that can vouch for each view.

A sample with only a weak view got its cluster from that view, so it agrees with the view even if
the view is noise. Only samples that also have a better view can show what a view is worth.
"""

from collections.abc import Callable

import numpy as np

from imcbench.clustering.placing.calibration import gain
from imcbench.clustering.placing.folds import Fold, best_halvings, evidence_of, held_out_rows
from imcbench.data.views import Array

_MIN_SAMPLES = 10  # with a better view. If there are fewer, all samples vouch
_BEYOND_DOUBT = 0.9  # the share of them that a view places rightly


def vouching(
    evidence: Array, present: Array, labels: Array, points: Callable[[int, Array], Array]
) -> Array:
    """Samples × views. No sample vouches for a view that tells nothing of the clusters.

    `evidence` is held out, views × samples × clusters. `points` gives some rows of a view.
    """
    n_clusters = evidence.shape[2]
    right, targets = (evidence.argmax(axis=2) == labels).T, np.eye(n_clusters)[labels]
    shared = present & (present.sum(axis=1) > 1)[:, None]
    hits = right.sum(axis=0, where=shared) / shared.sum(axis=0).clip(1)
    vouch = present.copy()
    has_better = np.zeros(len(labels), bool)
    for view in np.argsort(-hits, kind="stable"):
        if (present[:, view] & has_better).sum() >= _MIN_SAMPLES:
            vouch[:, view] &= has_better
        rows = vouch[:, view]
        own = evidence[view, rows]
        if rows.sum() < present[:, view].sum() and right[rows, view].mean() < _BEYOND_DOUBT:
            # The guessed clusters were learnt from these samples, and would give them away.
            own = _learnt_alone(points(view, rows), labels[rows], n_clusters)
        if gain(own, targets[rows]):
            has_better |= present[:, view]
        else:
            vouch[:, view] = False
    return vouch


def _learnt_alone(points: Array, labels: Array, n_clusters: int) -> Array:
    """Held-out evidence, learnt from these samples only."""
    folds = [Fold(points, labels, rows, n_clusters) for rows in held_out_rows(labels)]
    return evidence_of(folds, best_halvings(folds, labels))

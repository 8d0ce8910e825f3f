"""k-POD: k-means over the observed entries."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from imcbench import Array, scale
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.parameters import Count, NonNegative


@dataclass(eq=False, repr=False, kw_only=True)
class KPOD(Clusterer):
    """Minimises the k-means objective over the observed entries of the scaled views.

    Each round fills a sample's gaps from its centroid and runs k-means from the last centroids.
    The first fills with column means, and takes the best of ten k-means++ starts.
    Chi, Chi & Baraniuk, "k-POD: A Method for k-Means Clustering of Missing Data", 2016.

    Departure from the paper: gaps are filled from the centroid that best fits the sample's observed
    entries, where the paper keeps the one that k-means last gave it. Filled values vote for the
    centroid that they came from, so with large gaps the paper's rounds hardly move a sample.
    The objective is the same, and this step can only lower it. It never empties a cluster.
    Preset `paper` turns it off.

    The authors' R package takes Hartigan and Wong's k-means, not Lloyd's, and stops at the first
    round that changes no label.

    Args:
        reassign: make that departure.
        max_iter: the most rounds.
        tol: stop when a round lowers the objective by less than this share.

    Attributes:
        embedding_: the scaled and filled views, side by side.
        objective_: the objective after each round. It never rises.
    """

    n_clusters: Count
    reassign: bool = True
    max_iter: Count = 100
    tol: NonNegative = 1e-6

    def _cluster(self, views: list[Array]) -> Array:
        table = np.hstack(scale(views))
        gaps = np.isnan(table)
        table[gaps] = 0  # the mean of a scaled column
        observed, seen = table.copy(), 1.0 - gaps
        model = kmeans(table, self.n_clusters, self.random_state)
        objective: list[float] = []
        while True:
            labels = model.labels_
            if self.reassign:
                nearest = nearest_on_observed(observed, seen, model.cluster_centers_)
                labels = without_emptying(labels, nearest)
            fitted = model.cluster_centers_[labels]
            np.copyto(table, fitted, where=gaps)
            objective.append(float(np.sum((table - fitted) ** 2)))
            converged = len(objective) > 1 and objective[-1] >= (1 - self.tol) * objective[-2]
            # With an empty cluster every distinct sample already has a centroid of its own.
            has_empty = len(np.unique(labels)) < self.n_clusters
            if converged or has_empty or len(objective) == self.max_iter:
                break
            model = KMeans(self.n_clusters, init=model.cluster_centers_, n_init=1).fit(table)
        self.embedding_, self.objective_ = table, np.array(objective)
        return labels


def nearest_on_observed(values: Array, seen: Array, centroids: Array) -> Array:
    """Each sample's nearest centroid, over the entries where `seen` is 1. Other values are 0."""
    return (seen @ np.square(centroids).T - 2 * (values @ centroids.T)).argmin(axis=1)


def without_emptying(old: Array, new: Array) -> Array:
    """The new labels, but a cluster that they would leave empty keeps its old samples."""
    while (is_lost := ~np.isin(old, new)).any():
        new = np.where(is_lost, old, new)
    return new

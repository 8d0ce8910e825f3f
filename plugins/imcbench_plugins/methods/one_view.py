"""Spectral clustering of a single view: the floor for methods that use several."""

from dataclasses import dataclass

import numpy as np

from imcbench import Array, NotApplicable, fill, presence, scale
from imcbench_plugins.methods.shared.algebra import spread, unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.neighbours import graph, nearest
from imcbench_plugins.methods.shared.parameters import Count
from imcbench_plugins.methods.shared.spectral import leading_of_graph, normalised


@dataclass(eq=False, repr=False, kw_only=True)
class OneView(Clusterer):
    """Clusters the view that most samples have, or the first of those, and ignores the others.

    Views go through `imcbench.scale`, and gaps inside a view get column means. k-means runs on the
    leading eigenvectors of the view's neighbour graph, in rows of unit length. A sample without
    that view takes the cluster of its neighbours in its other views. The r-th nearest has a vote
    of 1 / r.

    Args:
        n_neighbours: in the graph, where they are at most a cluster's mean size, and in the vote.

    Attributes:
        view_: the index of the view that was clustered.
    """

    n_clusters: Count
    n_neighbours: Count = 15

    def _cluster(self, views: list[Array]) -> Array:
        views, present = fill(scale(views)), presence(views)
        self.view_ = int(present.sum(axis=0).argmax())
        placed = present[:, self.view_].copy()
        if placed.sum() <= self.n_clusters:
            raise NotApplicable(
                f"needs a view with over {self.n_clusters} samples; the fullest has {placed.sum()}"
            )
        labels = spread(self._spectral_labels(views[self.view_][placed])[:, None], placed)[:, 0]
        while not placed.all():  # a sample may be linked to the view only by way of others
            votes = self._votes(views, present, labels, placed)
            reached = votes.any(axis=1)
            if not reached.any():
                raise NotApplicable(
                    f"no chain of samples links {(~placed).sum()} samples to view {self.view_ + 1}"
                )
            labels[reached] = votes[reached].argmax(axis=1)
            placed |= reached
        return labels

    def _spectral_labels(self, rows: Array) -> Array:
        links = graph(nearest(rows, min(self.n_neighbours, len(rows) // self.n_clusters))[0])
        vectors = leading_of_graph(normalised(links + links.T), self.n_clusters)[1]
        return kmeans(unit_rows(vectors), self.n_clusters, self.random_state).labels_

    def _votes(self, views: list[Array], present: Array, labels: Array, placed: Array) -> Array:
        """Samples × clusters: the votes of the placed samples for each of the others."""
        votes = np.zeros((len(labels), self.n_clusters))
        for view, seen in zip(views, present.T, strict=True):
            voters, asking = seen & placed, seen & ~placed
            if voters.any() and asking.any():
                chosen = nearest(view[voters], self.n_neighbours, view[asking])[0]
                weights = graph(chosen, 1 / np.arange(1, chosen.shape[1] + 1), voters.sum())
                votes[asking] += weights @ np.eye(self.n_clusters)[labels[voters]]
        return votes

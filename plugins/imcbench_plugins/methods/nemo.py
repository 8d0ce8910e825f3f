"""Neighbourhood-based multi-omics clustering."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.sparse import csr_array

from imcbench import Array, scale
from imcbench_plugins.methods.shared.algebra import polar, unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kernels import squared_distances
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.parameters import AtLeast, Count
from imcbench_plugins.methods.shared.spectral import leading_of_graph, normalised

EPSILON = np.finfo(float).eps
MAX_CLUSTERS = 15  # when their number is not given
MAX_ROTATIONS = 20


@dataclass(eq=False, repr=False, kw_only=True)
class NEMO(Clusterer):
    """NEMO (Rappoport and Shamir, Bioinformatics 2019): averages the views' neighbour graphs.

    In each view, a sample shares a weight of 1 among its most similar samples. Two samples'
    affinity is the mean over the views that both have, so nothing is imputed.
    The graph's leading eigenvectors are rotated into labels, which can leave a cluster empty.
    Nothing is random, but the rotation starts from the middle row.

    Written from the authors' code and the SNFtool routines that it calls, without the paper.

    Departures from that code:
    - Views go through `imcbench.scale`, which standardises dense features and gives sparse counts
      TF-IDF. That code takes the views as given.
    - Gaps inside a view get column means.
    - A sample keeps at least two neighbours, and fewer than its view has samples.

    Args:
        n_clusters: with None, the K from 2 to 15 with the largest K × eigengap.
        samples_per_neighbour: a view's number of samples over this is its number of neighbours.
            The authors' 6 suits a handful of clusters; for more, try their number.

    Attributes:
        embedding_: the rows of the leading eigenvectors, at unit length.
        n_clusters_: the number that was given or chosen.
    """

    n_clusters: Count | None = None
    samples_per_neighbour: Annotated[float, AtLeast(1)] = 6.0

    def _cluster(self, views: list[Array]) -> Array:
        rows, present = observed_rows(scale(views), least=3)
        affinity = mean_affinity(rows, present, self.samples_per_neighbour)
        self.n_clusters_ = self.n_clusters or count_clusters(affinity)
        self.embedding_ = unit_rows(spectrum(affinity, self.n_clusters_)[1])
        return discretise(self.embedding_)


def mean_affinity(rows: list[Array], present: Array, samples_per_neighbour: float) -> csr_array:
    """Samples × samples. A pair that shares no view gets the mean of the pairs that do."""
    affinity = np.zeros((len(present), len(present)))
    for x, seen in zip(rows, present.T, strict=True):
        k = min(max(round(len(x) / samples_per_neighbour), 2), len(x) - 1)
        shares = neighbour_shares(x, k)
        affinity[np.ix_(seen, seen)] += shares + shares.T
    shared = present.astype(np.float32) @ present.T
    affinity /= shared.clip(1)
    n_pairs = np.count_nonzero(shared) - len(shared)
    affinity[shared == 0] = (affinity.sum() - affinity.trace()) / n_pairs
    return csr_array(affinity)


def neighbour_shares(points: Array, k: int) -> Array:
    """Each row holds a sample's k largest similarities, its own and ties included, summing to 1.

    A similarity is a normal density at the squared distance D_ij, whose deviation is a sixth of
    D_ij plus each sample's mean D to its k nearest others.
    """
    squared = squared_distances(points, points)
    np.fill_diagonal(squared, 0)
    local = np.partition(squared, k, axis=1)[:, : k + 1].sum(axis=1) / k + EPSILON
    deviations = ((local + local[:, None] + squared) / 3 + EPSILON) / 2
    squared /= deviations
    shares = np.exp(-0.5 * squared**2, out=squared)
    shares /= deviations
    # Rounding must not separate copies of a sample, which tie.
    shares *= shares >= (1 - 1e-9) * np.partition(shares, -k, axis=1)[:, [-k]]
    return shares / shares.sum(axis=1, keepdims=True)


def spectrum(affinity: csr_array, count: int) -> tuple[Array, Array]:
    """The leading eigenvalues and vectors of D^(−1/2) W D^(−1/2)."""
    return leading_of_graph(normalised(affinity), count)


def count_clusters(affinity: csr_array) -> int:
    """The K with the largest K × (λ_K − λ_(K+1)), once each sample's link to itself is removed."""
    links = affinity.copy()
    links.setdiag(0)
    gaps = -np.diff(spectrum(links, MAX_CLUSTERS + 1)[0])
    counts = np.arange(1, len(gaps) + 1)
    return int((counts * gaps)[1:].argmax()) + 2


def discretise(embedding: Array) -> Array:
    """Alternate between each row's nearest axis and the axes that fit those labels best."""
    n_samples, count = embedding.shape
    chosen, overlaps = [round(n_samples / 2) - 1], np.zeros(n_samples)
    while len(chosen) < count:
        overlaps += np.abs(embedding @ embedding[chosen[-1]])
        chosen.append(int(overlaps.argmin()))
    labels = (embedding @ embedding[chosen].T).argmax(axis=1)
    for _ in range(MAX_ROTATIONS - 1):
        axes = polar(embedding.T @ np.eye(count)[labels])
        labels, before = (embedding @ axes).argmax(axis=1), labels
        if (labels == before).all():
            break
    return labels

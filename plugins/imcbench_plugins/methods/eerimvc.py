"""Efficient and effective regularised incomplete multi-view clustering."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs

from imcbench import Array, scale
from imcbench_plugins.methods.shared.algebra import TINY, converged, polar, spread, unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kernels import gaussian, squared_distances
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.parameters import Count, NonNegative
from imcbench_plugins.methods.shared.spectral import leading

TOLERANCE = 1e-4


@dataclass(eq=False, repr=False, kw_only=True)
class EERIMVC(Clusterer):
    """EE-R-IMVC (Liu, Li, Tang, Xia, Xiong, Liu, Kloft and Zhu, TPAMI 2021): late fusion.

    Each view's kernel gives a base partition H_v of its observed rows. The consensus H, the missing
    rows of each H_v, rotations W_v and weights β maximise tr(Hᵀ Σ_v β_v H_v W_v) + λ tr(Hᵀ H_0),
    where the prior H_0 comes from the sum of the kernels. k-means runs on H's rows at unit length.

    Departures from the paper:
    - λ is fixed at the centre of the grid that the paper searches by score.
    - The paper takes kernels as given. Ours are Gaussian, as wide as the mean distance, on views
      that went through `imcbench.scale`.
    - Kernels are centred and normalised on the observed rows. The authors' demo does so before it
      hides any, which lets hidden values in.
    - Gaps inside a view get column means.

    Args:
        prior_weight: λ. With 0, this is EE-IMVC.
        max_iter: the most rounds.
        starts: of k-means.

    Attributes:
        embedding_: the rows of H at unit length.
        consensus_, prior_, weights_: H, H_0 and β.
        objective_: its value after each round.
    """

    n_clusters: Count
    prior_weight: NonNegative = 1.0
    max_iter: Count = 100
    starts: Count = 50

    def _cluster(self, views: list[Array]) -> Array:
        rows, present = observed_rows(scale(views), least=self.n_clusters + 1)
        partitions, self.prior_ = base_partitions(rows, present, self.n_clusters)
        self._fuse(partitions, present)
        self.embedding_ = unit_rows(self.consensus_)
        return kmeans(self.embedding_, self.n_clusters, self.random_state, self.starts).labels_

    def _fuse(self, partitions: list[Array], present: Array) -> None:
        """Find the consensus, and write the missing rows into the partitions."""
        turned = np.array(partitions)
        prior = self.prior_weight * self.prior_
        self.weights_ = np.full(len(partitions), len(partitions) ** -0.5)
        self.objective_: list[float] = []
        for number in range(1, self.max_iter + 1):
            self.consensus_ = polar(np.tensordot(self.weights_, turned, 1) + prior)
            for v, (partition, seen) in enumerate(zip(partitions, present.T, strict=True)):
                rotation = polar(partition.T @ self.consensus_)
                partition[~seen] = polar(self.consensus_[~seen] @ rotation.T)
                turned[v] = partition @ rotation
            agreements = np.tensordot(turned, self.consensus_)
            self.weights_ = agreements / np.linalg.norm(agreements)
            self.objective_.append(self.weights_ @ agreements + np.vdot(self.consensus_, prior))
            if number > 2 and converged(self.objective_, TOLERANCE):
                break


def base_partitions(rows: list[Array], present: Array, count: int) -> tuple[list[Array], Array]:
    """The leading eigenvectors of each kernel, with zero for missing rows, and of their sum."""
    kernels = [(Kernel(x), seen) for x, seen in zip(rows, present.T, strict=True)]

    def summed(columns: Array) -> Array:
        return np.sum([spread(kernel(columns[seen]), seen) for kernel, seen in kernels], axis=0)

    own = [spread(leading(kernel, seen.sum(), count, 1e-4)[1], seen) for kernel, seen in kernels]
    return own, leading(summed, len(present), count, 1e-4)[1]


class Kernel:
    """A centred Gaussian kernel with a unit diagonal, in float32. A call multiplies by it."""

    def __init__(self, rows: Array) -> None:
        centred = rows - rows.mean(axis=0)
        points = (centred / (np.abs(centred).max() or 1)).astype(np.float32)
        squared = squared_distances(points, points)
        width = sum(float(np.sqrt(row).sum()) for row in squared) / (squared.size - len(squared))
        self.matrix = gaussian(squared, width**2)
        means = self.matrix.mean(axis=1)
        self.matrix -= means
        self.matrix -= (means - means.mean())[:, None]
        scaling = 1 / np.sqrt(self.matrix.diagonal().clip(TINY))
        self.matrix *= scaling
        self.matrix *= scaling[:, None]

    def __call__(self, columns: Array) -> Array:
        # Memory bandwidth limits Lanczos, and the symmetric product reads half the matrix.
        symv = get_blas_funcs("symv", [self.matrix])
        return np.array([symv(1, self.matrix.T, column) for column in columns.T], float).T

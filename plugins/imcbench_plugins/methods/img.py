"""Incomplete multi-modal visual data grouping."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from imcbench import Array, fill, presence, scale
from imcbench_plugins.methods.shared.algebra import spread, unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.observed import complete_pairs
from imcbench_plugins.methods.shared.parameters import Count, Positive
from imcbench_plugins.methods.shared.spectral import inverse_roots, leading, smooth
from imcbench_plugins.methods.shared.word_counts import holds_counts

TOLERANCE = 1e-8
BLOCK = 2**17  # entries of A that are looked at at once


@dataclass(eq=False, repr=False, kw_only=True)
class IMG(Clusterer):
    """IMG (Zhao, Liu and Fu, IJCAI 2016): shared codes of two views, and a graph learnt on them.

    Minimises Σ_v (‖X_v − P U_v‖² + λ ‖U_v‖²) + β tr(Pᵀ L_A P) + γ ‖A‖² by an augmented Lagrangian,
    in which the graph term uses a copy Q of the codes P. Each feature has unit length over the
    observed samples. A is then clustered spectrally.

    Departures from the paper:
    - As in the authors' code, the bases are fitted on the complete pairs alone, and A is clipped at
      0 without making its columns sum to 1 again.
    - A starts uniform. The authors' code starts its Laplacian as noise, which is indefinite.
    - λ, β and γ are those of the authors' demo, for all data. Gaps inside a view get column means.
    - Sparse word counts get TF-IDF and rows of unit length instead, unless `scale_counts` is off,
      as under preset `paper`. The authors' scaling makes the rarest words weigh most.

    Args:
        ridge, graph_weight, spread_weight: λ, β and γ.
        max_iter: the most rounds.
        starts: of k-means.

    Attributes:
        embedding_: the spectral embedding of A.
        diagnostics_: `gap`, the largest entry of |P − Q| at the end.
    """

    n_clusters: Count
    ridge: Positive = 0.01
    graph_weight: Positive = 1.0
    spread_weight: Positive = 100.0
    scale_counts: bool = True
    max_iter: Count = 200
    starts: Count = 100

    def _cluster(self, views: list[Array]) -> Array:
        paired = complete_pairs(views, max(self.n_clusters, 2))
        present = presence(views)
        data = [
            spread(self._scaled(x[seen]), seen) for x, seen in zip(views, present.T, strict=True)
        ]
        pairs, identity = [x[paired] for x in data], np.eye(self.n_clusters)
        codes = np.random.default_rng(self.random_state).random((len(paired), self.n_clusters))
        copy, multiplier, penalty = codes.copy(), np.zeros_like(codes), 0.1
        affinity = Affinity(codes, 0)
        for _ in range(self.max_iter):
            inverse = np.linalg.inv(codes[paired].T @ codes[paired] + self.ridge * identity)
            bases = [inverse @ (codes[paired].T @ x) for x in pairs]
            target = 2 * (data[0] @ bases[0].T + data[1] @ bases[1].T) - multiplier + penalty * copy
            for has in [True, True], [True, False], [False, True]:
                group = (present == has).all(axis=1)
                gram = np.tensordot(has, [2 * basis @ basis.T for basis in bases], 1)
                codes[group] = target[group] @ np.linalg.inv(gram + penalty * identity)
            weight, aim = 2 * self.graph_weight / penalty, codes + multiplier / penalty
            copy = smooth(affinity, affinity.degrees, weight, aim, 1e-10)
            affinity = Affinity(copy, self.graph_weight / (4 * self.spread_weight))
            multiplier += penalty * (codes - copy)
            penalty = min(1.1 * penalty, 1e10)
            self.diagnostics_ = {"gap": np.abs(codes - copy).max()}
            if self.diagnostics_["gap"] < TOLERANCE:
                break
        self.embedding_ = affinity.embedding(self.n_clusters)
        return kmeans(self.embedding_, self.n_clusters, self.random_state, self.starts).labels_

    def _scaled(self, rows: Array) -> Array:
        """A view's observed rows, with features of unit length. In counts, the rows have it."""
        if self.scale_counts and holds_counts(rows):
            return unit_rows(fill(scale([rows]))[0])
        return unit_rows(fill([rows])[0].T).T


class Affinity:
    """The symmetric part of max(0, (1 + Σ_l D_lj) / n − D_ij), with D_ij = scale × ‖q_i − q_j‖².

    A call multiplies by it. Before clipping it has rank K + 2, so it is held as two thin factors
    and a sparse matrix of what the clipping adds.
    """

    def __init__(self, points: Array, scale: float) -> None:
        points = np.sqrt(scale) * (points - points.mean(axis=0))
        lengths, ones = np.square(points).sum(axis=1), np.ones(len(points))
        level = 1 / len(points) + lengths.mean()
        # With centred points, the entry is level − ‖q_i‖² + 2 q_i · q_j.
        self.left, self.right = np.c_[2 * points, level - lengths], np.c_[points, ones]
        lowest = level - lengths - 2 * np.sqrt(lengths * lengths.max())
        self.clipped = np.flatnonzero(lowest < 0)  # the rows that may have a negative entry
        blocks = np.array_split(self.clipped, 1 + len(self.clipped) * len(points) // BLOCK)
        self.added = vstack([csr_array((-self.left[b] @ self.right.T).clip(0)) for b in blocks])
        self.degrees = self(ones[:, None])[:, 0]

    def __call__(self, columns: Array) -> Array:
        total = self.left @ (self.right.T @ columns) + self.right @ (self.left.T @ columns)
        total[self.clipped] += self.added @ columns
        return (total + self.added.T @ columns[self.clipped]) / 2

    def embedding(self, count: int) -> Array:
        """The leading eigenvectors of D⁻¹A, once each sample's link to itself is removed."""
        own = (self.left * self.right).sum(axis=1, keepdims=True)
        scaling = inverse_roots(self.degrees[:, None] - own)

        def product(columns: Array) -> Array:
            return scaling * (self(scaling * columns) - own * scaling * columns)

        return scaling * leading(product, len(own), count)[1]

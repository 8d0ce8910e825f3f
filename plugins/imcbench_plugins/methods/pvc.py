"""Partial multi-view clustering."""

from dataclasses import dataclass

import numpy as np

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import converged, spread, squared_error, unit_rows
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.observed import complete_pairs, observed_rows
from imcbench_plugins.methods.shared.parameters import Count, NonNegative
from imcbench_plugins.methods.shared.scaling import Range

TOLERANCE = 1e-6


@dataclass(eq=False, repr=False, kw_only=True)
class PVC(Clusterer):
    """PVC (Li, Jiang and Zhou, AAAI 2014): a sparse non-negative factorisation of two views.

    Minimises Σ_v ‖X_v − P U_v‖² + λ (d_v / K) ‖P‖₁ over the rows that view v has, with codes P ≥ 0
    and bases U_v ≥ 0: first on the complete pairs, then on all samples. k-means runs on the codes
    at unit length.

    Departures from the paper:
    - λ is multiplied by d_v / K, as in the authors' code.
    - Each convex block gets a fixed number of sweeps of cyclic coordinate steps. The authors' steps
      are greedy, and go on until the block is solved.
    - A view with negative values is scaled to [0, 1]. Gaps inside a view get column means.

    Args:
        sparsity: λ.
        max_iter: the most rounds of each phase. It matters: P keeps shrinking as U_v grows.
        sweeps: passes over the K coordinates, per block.

    Attributes:
        embedding_: the codes at unit length.
        objective_: its value after each round on all samples.
    """

    n_clusters: Count
    sparsity: NonNegative = 0.01
    max_iter: Count = 20
    sweeps: Count = 20

    def _cluster(self, views: list[Array]) -> Array:
        paired = complete_pairs(views, self.n_clusters)
        rows, present = observed_rows(views)
        rows = [Range.of(x).scale(x) if (x < 0).any() else x for x in rows]
        data = [spread(x, seen) for x, seen in zip(rows, present.T, strict=True)]
        rng = np.random.default_rng(self.random_state)
        codes = rng.random((len(present), self.n_clusters))
        bases = [rng.random((self.n_clusters, x.shape[1])) for x in data]

        pairs = Factors([x[paired] for x in data], present[paired], codes[paired], bases, self)
        pairs.optimise()
        codes[paired] = pairs.codes
        self.objective_ = Factors(data, present, codes, bases, self).optimise()
        self.embedding_ = unit_rows(codes)
        return kmeans(self.embedding_, self.n_clusters, self.random_state).labels_


@dataclass
class Factors:
    """Codes and bases, which are updated in place. The missing rows of `data` are zero."""

    data: list[Array]
    present: Array
    codes: Array
    bases: list[Array]
    settings: PVC

    def optimise(self) -> list[float]:
        history: list[float] = []
        for _ in range(self.settings.max_iter):
            self.fit_codes([True, False])
            self.fit_codes([False, True])
            self.fit_bases()
            self.fit_codes([True, True])
            history.append(self.objective())
            if history[-1] < TOLERANCE or converged(history, TOLERANCE):
                break
        return history

    def fit_codes(self, has: list[bool]) -> None:
        """Update the codes of the samples that have exactly these views."""
        group, views = (self.present == has).all(axis=1), np.flatnonzero(has)
        if group.any():
            gram = np.sum([self.bases[v] @ self.bases[v].T for v in views], axis=0)
            target = sum(self.data[v][group] @ self.bases[v].T for v in views)
            target -= self._penalties()[views].sum() / 2
            self.codes[group] = nonnegative(gram, target, self.codes[group], self.settings.sweeps)

    def fit_bases(self) -> None:
        for x, seen, basis in zip(self.data, self.present.T, self.bases, strict=True):
            gram = self.codes[seen].T @ self.codes[seen]
            basis[:] = nonnegative(gram, x.T @ self.codes, basis.T, self.settings.sweeps).T

    def objective(self) -> float:
        total = self.codes.sum(axis=1) @ self.present @ self._penalties()
        for x, seen, basis in zip(self.data, self.present.T, self.bases, strict=True):
            total += squared_error(x, self.codes * seen[:, None], basis.T)
        return float(total)

    def _penalties(self) -> Array:
        return np.array([self.settings.sparsity * u.shape[1] / len(u) for u in self.bases])


def nonnegative(gram: Array, target: Array, start: Array, sweeps: int) -> Array:
    """Lower tr(W gram Wᵀ) − 2 tr(Wᵀ target) over W ≥ 0, by exact steps on one column at a time."""
    diagonal = np.diag(gram).clip(1e-10)[:, None]
    others = np.eye(len(gram)) - gram / diagonal
    aims, columns = np.ascontiguousarray(target.T / diagonal), start.T.copy()
    for _ in range(sweeps):
        for column, aim, weights in zip(columns, aims, others, strict=True):
            np.maximum(aim + weights @ columns, 0, out=column)
    return columns.T

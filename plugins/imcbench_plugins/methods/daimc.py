"""Doubly aligned incomplete multi-view clustering."""

from dataclasses import dataclass

import numpy as np

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import (
    TINY,
    converged,
    spread,
    squared_error,
    unit_rows,
)
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.parameters import Count, Positive

TOLERANCE = 1e-4
MAX_CODE_STEPS = 30


@dataclass(eq=False, repr=False, kw_only=True)
class DAIMC(Clusterer):
    """DAIMC (Hu and Chen, IJCAI 2018): semi-NMF with shared codes and aligned bases.

    Minimises Σ_v ‖X_v − V U_vᵀ‖² + α (‖B_vᵀU_v − I‖² + β ‖B_v‖₂,₁) over the rows that view v has,
    with codes V ≥ 0. Samples have unit length in each view. k-means runs on the codes.

    Departures from the paper:
    - α and β are fixed, where the paper searches a grid by score.
    - Gaps inside a view get column means.

    Args:
        alignment, sparsity: α and β.
        max_iter: the most rounds.
        starts: of k-means, for the first codes of each view and for the labels.

    Attributes:
        embedding_: the codes, whose columns sum to 1.
        objective_: its value after each round.
    """

    n_clusters: Count
    alignment: Positive = 10.0
    sparsity: Positive = 1.0
    max_iter: Count = 30
    starts: Count = 20

    def _cluster(self, views: list[Array]) -> Array:
        rows, present = observed_rows(views)
        data = [spread(unit_rows(x), seen) for x, seen in zip(rows, present.T, strict=True)]
        codes, bases = normalise(*self._start(data, present))
        identity = np.eye(self.n_clusters)
        regressors = [np.linalg.solve(u.T @ u + 1e-5 * identity, u.T).T for u in bases]
        self.objective_: list[float] = []
        while len(self.objective_) < self.max_iter and not converged(self.objective_, TOLERANCE):
            bases = [
                fit_basis(x, codes * seen[:, None], b, self.alignment)
                for x, seen, b in zip(data, present.T, regressors, strict=True)
            ]
            codes, bases = normalise(fit_codes(data, present, codes, bases), bases)
            regressors = [
                fit_regressor(u, b, self.sparsity) for u, b in zip(bases, regressors, strict=True)
            ]
            self.objective_.append(self._objective(data, present, codes, bases, regressors))
        self.embedding_ = codes
        return kmeans(codes, self.n_clusters, self.random_state, self.starts).labels_

    def _start(self, data: list[Array], present: Array) -> tuple[Array, list[Array]]:
        """k-means in each mean-filled view. The 0.1 is added because a zero code stays zero."""
        fits = []
        for x, seen in zip(data, present.T, strict=True):
            filled = np.where(seen[:, None], x, x[seen].mean(axis=0)).astype(np.float32)
            fits.append(kmeans(filled, self.n_clusters, self.random_state, self.starts))
        codes = np.mean([np.eye(self.n_clusters)[fit.labels_] for fit in fits], axis=0) + 0.1
        return codes, [fit.cluster_centers_.T.astype(float) + 0.1 for fit in fits]

    def _objective(
        self,
        data: list[Array],
        present: Array,
        codes: Array,
        bases: list[Array],
        regressors: list[Array],
    ) -> float:
        total = 0.0
        for x, seen, u, b in zip(data, present.T, bases, regressors, strict=True):
            misalignment = np.square(b.T @ u - np.eye(self.n_clusters)).sum()
            total += squared_error(x, codes * seen[:, None], u)
            total += self.alignment * (misalignment + self.sparsity * _row_norms(b).sum())
        return total


def fit_basis(data: Array, codes: Array, regressor: Array, alignment: float) -> Array:
    """Solve α B Bᵀ U + U VᵀV = XᵀV + α B, in time linear in the view's width."""
    gains, turn = np.linalg.eigh(codes.T @ codes)
    gains = gains.clip(1e-12 * gains[-1])
    directions, lengths, _ = np.linalg.svd(regressor, full_matrices=False)
    target = (data.T @ codes + alignment * regressor) @ turn
    inside = directions.T @ target
    damped = inside / (alignment * lengths[:, None] ** 2 + gains)
    return ((target - directions @ inside) / gains + directions @ damped) @ turn.T


def fit_codes(data: list[Array], present: Array, codes: Array, bases: list[Array]) -> Array:
    """The multiplicative rule of semi-NMF, until the reconstruction error converges."""
    projections = np.array([x @ u for x, u in zip(data, bases, strict=True)])
    pull, push = projections.clip(0).sum(axis=0), (-projections).clip(0).sum(axis=0)
    grams = np.vstack([u.T @ u for u in bases])
    signed_grams = np.array([(-grams).clip(0), grams.clip(0)])
    energy, projection = sum(np.vdot(x, x) for x in data), pull - push
    errors: list[float] = []
    for _ in range(MAX_CODE_STEPS):
        per_view = (present[:, :, None] * codes[:, None]).reshape(len(codes), -1)
        raising, lowering = per_view @ signed_grams
        errors.append(energy + np.vdot(lowering - raising - 2 * projection, codes))
        if converged(errors[1:], TOLERANCE):  # the authors always take two steps
            break
        codes = codes * np.sqrt((pull + raising) / (push + lowering).clip(1e-10))
    return codes


def fit_regressor(basis: Array, regressor: Array, sparsity: float) -> Array:
    """One step of reweighted least squares: (U Uᵀ + E⁻¹)⁻¹ U, in its K × K form."""
    weighted = (2 / sparsity) * _row_norms(regressor)[:, None] * basis
    return np.linalg.solve(basis.T @ weighted + np.eye(basis.shape[1]), weighted.T).T


def normalise(codes: Array, bases: list[Array]) -> tuple[Array, list[Array]]:
    """Make each column of the codes sum to 1, and keep their products with the bases."""
    sums = codes.sum(axis=0).clip(TINY)
    return codes / sums, [basis * sums for basis in bases]


def _row_norms(regressor: Array) -> Array:
    return np.sqrt(np.square(regressor).sum(axis=1) + 1e-10)

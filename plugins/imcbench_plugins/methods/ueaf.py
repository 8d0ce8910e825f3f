"""Unified embedding alignment framework."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.sparse.linalg import lobpcg

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import (
    TINY,
    polar,
    spread,
    squared_error,
    unit_rows,
    view_weights,
)
from imcbench_plugins.methods.shared.estimator import Clusterer
from imcbench_plugins.methods.shared.kernels import squared_distances
from imcbench_plugins.methods.shared.kmeans import kmeans
from imcbench_plugins.methods.shared.neighbours import graph, nearest
from imcbench_plugins.methods.shared.observed import observed_rows
from imcbench_plugins.methods.shared.parameters import Above, Count, NonNegative, Positive
from imcbench_plugins.methods.shared.simplex import on_simplex
from imcbench_plugins.methods.shared.spectral import smooth

FEATURE_NEIGHBOURS = 7
TOLERANCE = 1e-5
BLOCK = 2**16  # entries of S that are worked on at once


@dataclass(eq=False, repr=False, kw_only=True)
class UEAF(Clusterer):
    """UEAF (Wen, Zhang, Xu, Zhang, Fei and Liu, AAAI 2019): infers the missing views as it goes.

    Minimises Σ_v α_v^r (‖Y_v − P U_vᵀ‖² + λ1 tr(E_v L_v E_vᵀ) + (λ2 / 2) Σ_ij ‖p_i − p_j‖² S_ij²)
    + λ3 tr(Fᵀ L_S F). Y_v is view v, with samples at unit length and the inferred rows E_v. L_v is
    the Laplacian of a graph of its features, and S a learnt graph of the samples, which is the one
    n × n array. k-means runs on the codes P at unit length.

    Departures from the paper:
    - λ1, λ2 and λ3 are the ones that the authors' demo ships with, for all data and rates. They
      choose theirs per rate.
    - In α and the stopping test, the λ2 term is multiplied by λ1 times the number of missing rows,
      as in the authors' code.
    - F comes from a few warm-started steps of LOBPCG. S is nearly uniform, so its eigenvalues
      nearly tie and F is ill-determined in any case.
    - Gaps inside a view get column means.
    - The views weigh the same, unless `learn_weights` is on, as under preset `paper`. On complete
      data, a learnt α gives nearly all the weight to the view that K columns fit best.

    Args:
        feature_weight, graph_weight, rank_weight, exponent: λ1, λ2, λ3 and r.
        max_iter: the most rounds.
        eigen_steps: of LOBPCG, per round.
        starts: of k-means.

    Attributes:
        embedding_: the codes at unit length.
        weights_: α.
        objective_: its value after each round, per observed row.
    """

    n_clusters: Count
    feature_weight: NonNegative = 0.01
    graph_weight: Positive = 0.1
    rank_weight: NonNegative = 1e-5
    exponent: Annotated[float, Above(1)] = 3.0
    learn_weights: bool = False
    max_iter: Count = 50
    eigen_steps: Count = 10
    starts: Count = 20

    def _cluster(self, views: list[Array]) -> Array:
        rng = np.random.default_rng(self.random_state)
        rows, present = observed_rows(views, least=2)
        parts = [
            View(x, seen, self.n_clusters, self.feature_weight, rng)
            for x, seen in zip(rows, present.T, strict=True)
        ]
        similarity = Similarity(len(present), rng)
        spectrum = similarity.spectrum(rng.normal(size=(len(present), self.n_clusters)), self)
        similarity.square()
        precision = float(np.finfo(similarity.matrix.dtype).resolution)
        self.weights_ = np.full(len(views), 1 / len(views))
        self.objective_: list[float] = []
        for number in range(1, self.max_iter + 1):
            weights = self.weights_**self.exponent
            mean = np.average([part.data @ part.basis for part in parts], 0, weights)
            codes = smooth(similarity, similarity.degrees, self.graph_weight, mean, precision)
            pull = self.rank_weight / (2 * self.graph_weight * weights.sum())
            similarity.fit(codes, spectrum, pull)
            spectrum = similarity.spectrum(spectrum, self)
            rank_term = self.rank_weight * similarity.roughness(spectrum)
            similarity.square()
            graph_term = self.graph_weight * similarity.roughness(codes)
            errors = np.array([part.fit(codes) for part in parts])
            errors += self.feature_weight * (~present).sum(axis=0) * graph_term
            if self.learn_weights:
                self.weights_ = view_weights(errors, self.exponent)
            objective = (self.weights_**self.exponent @ errors + rank_term) / present.sum()
            self.objective_.append(objective)
            if number > 2 and abs(objective - self.objective_[-2]) < TOLERANCE:
                break
        self.embedding_ = unit_rows(codes)
        return kmeans(self.embedding_, self.n_clusters, self.random_state, self.starts).labels_


class View:
    """One view: its rows Y_v, the inferred ones included, and its basis U_v."""

    def __init__(
        self, rows: Array, seen: Array, size: int, weight: float, rng: np.random.Generator
    ) -> None:
        self.missing, self.weight = ~seen, weight
        self.data = spread(unit_rows(rows), seen)
        links = graph(nearest(self.data.T.astype(np.float32), FEATURE_NEIGHBOURS)[0])
        self.links = links.maximum(links.T)
        self.degrees = self.links.sum(axis=1)
        self.basis = polar(rng.random((rows.shape[1], size)))
        self.data[self.missing] = rng.random((self.missing.sum(), rows.shape[1]))

    def fit(self, codes: Array) -> float:
        """Update the basis, then the inferred rows. Returns ‖Y − P Uᵀ‖² + λ1 tr(E L Eᵀ)."""
        self.basis = polar(self.data.T @ codes)
        smoothed = smooth(self.links.dot, self.degrees, self.weight, self.basis, 1e-10)
        inferred = codes[self.missing]
        self.data[self.missing] = inferred @ smoothed.T
        # λ1 L M = U − M, since (I + λ1 L) M = U.
        roughness = np.vdot(smoothed.T @ (self.basis - smoothed), inferred.T @ inferred)
        return squared_error(self.data, codes, self.basis) + float(roughness)


class Similarity:
    """S, or after `square` S ∘ S, in float32. A call multiplies by its symmetric part."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.matrix = rng.random((size, size), np.float32)
        for i in range(size):
            self.matrix[i, :i] = self.matrix[:i, i] = (self.matrix[i, :i] + self.matrix[:i, i]) / 2
        np.fill_diagonal(self.matrix, 0)
        self._sum()

    def __call__(self, columns: Array) -> Array:
        columns = columns.astype(np.float32)
        return (self.matrix @ columns + (columns.T @ self.matrix).T).astype(float) / 2

    def fit(self, codes: Array, spectrum: Array, pull: float) -> None:
        """Row i is −pull × ‖f_i − f_j‖² / ‖p_i − p_j‖², projected on the simplex over j ≠ i."""
        codes, step = codes - codes.mean(axis=0), max(BLOCK // len(codes), 32)
        for start in range(0, len(codes), step):
            rows = slice(start, start + step)
            block = squared_distances(spectrum[rows], spectrum)
            block /= squared_distances(codes[rows], codes).clip(1e-10)
            block *= -pull
            np.fill_diagonal(block[:, start:], -np.inf)
            self.matrix[rows] = on_simplex(block)
        self._sum()

    def square(self) -> None:
        self.matrix *= self.matrix
        self._sum()

    def spectrum(self, start: Array, settings: UEAF) -> Array:
        """The eigenvectors of the Laplacian with the smallest eigenvalues."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # it is stopped early on purpose
            steps = settings.eigen_steps
            return lobpcg(self._laplacian, start, largest=False, tol=TINY, maxiter=steps)[1]

    def roughness(self, columns: Array) -> float:
        """tr(Xᵀ L X)."""
        centred = columns - columns.mean(axis=0)
        return float(np.vdot(centred, self._laplacian(centred)))

    def _laplacian(self, columns: Array) -> Array:
        return self.degrees[:, None] * columns - self(columns)

    def _sum(self) -> None:
        self.degrees = self(np.ones((len(self.matrix), 1)))[:, 0]

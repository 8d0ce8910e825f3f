"""Steps 5 and 6: a graph of the neighbours that all views agree on, and smoothing over it."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import TINY, spread, unit_rows
from imcbench_plugins.methods.shared.neighbours import nearest

CONSENSUS_SHARE = 0.15  # of a profile's squared length


class Neighbourhoods:
    """Links samples to their `k` nearest in each view, and weighs each link by all the views.

    A sample's profile is its points in all views side by side, with a missing one regressed on
    the consensus. A link weighs its view's weight × exp(−sharpness × the distance between the
    profiles), so one that the other views contradict counts for little. `weights` is samples ×
    views: the view's weight, or 0 where the sample lacks it.

    Attributes:
        links: samples × samples; each row sums to 1.
    """

    def __init__(
        self, points: list[Array], weights: Array, consensus: Array, k: int, sharpness: float
    ) -> None:
        self.points, self.present, self.k = points, weights > 0, k
        self.view_weights = weights.max(axis=0)
        self.regressions = [
            _ridge(consensus[has], unit_rows(view))
            for view, has in zip(points, self.present.T, strict=True)
        ]
        self.profiles = self._profiles(points, self.present, consensus)
        ends, strengths, excess = self._candidates([None] * len(points), weights, self.profiles)
        self.decay = sharpness / max(excess.mean(), TINY)
        self.links = self._weigh(ends, strengths, excess, len(weights))

    def links_from(self, points: list[Array], weights: Array, consensus: Array) -> csr_array:
        """New samples × the fitted ones, weighed in the same way."""
        profiles = self._profiles(points, weights > 0, consensus)
        return self._weigh(*self._candidates(list(points), weights, profiles), len(weights))

    def _profiles(self, points: list[Array], present: Array, consensus: Array) -> Array:
        parts = [
            np.where(has[:, None], spread(unit_rows(view), has), consensus @ regression)
            for view, has, regression in zip(points, present.T, self.regressions, strict=True)
        ]
        scales = np.repeat(self.view_weights**0.5, [part.shape[1] for part in parts])
        views = unit_rows(np.hstack(parts) * scales)
        return np.hstack([views * (1 - CONSENSUS_SHARE) ** 0.5, consensus * CONSENSUS_SHARE**0.5])

    def _candidates(
        self, queries: list[Array | None], weights: Array, profiles: Array
    ) -> tuple[tuple[Array, Array], Array, Array]:
        """Each link's ends, its view's weight, and how much it exceeds its source's shortest."""
        found = []
        for view, points in enumerate(self.points):
            rows = np.flatnonzero(weights[:, view])
            own = profiles[rows]
            indices, _ = nearest(points, self.k, queries[view])
            for others in np.flatnonzero(self.present[:, view])[indices.T]:
                lengths = 1 - np.einsum("ij,ij->i", own, self.profiles[others])
                found.append((rows, others, weights[rows, view], lengths))
        sources, targets, strengths, lengths = map(np.concatenate, zip(*found, strict=True))
        shortest = np.full(len(weights), np.inf, lengths.dtype)
        np.minimum.at(shortest, sources, lengths)
        return (sources, targets), strengths, lengths - shortest[sources]

    def _weigh(
        self, ends: tuple[Array, Array], strengths: Array, excess: Array, n_sources: int
    ) -> csr_array:
        shape = (n_sources, len(self.present))
        return _stochastic(csr_array((strengths * np.exp(-self.decay * excess), ends), shape=shape))


def random_walk(links: csr_array, mutual: float) -> csr_array:
    """The chance of a step from each sample to each other, along links in either direction.

    A link that both ends propose gains `mutual` times the geometric mean of its two weights.
    """
    return _stochastic(links + links.T + mutual * links.multiply(links.T).sqrt())


def diffuse(embedding: Array, walk: csr_array, steps: int) -> Array:
    """Average each row with its neighbours', `steps` times, keeping rows at unit length."""
    for _ in range(steps):
        embedding = unit_rows(embedding + walk @ embedding)
    return embedding


def _ridge(inputs: Array, outputs: Array) -> Array:
    gram = inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += 1e-3 * len(inputs) / len(gram)
    return np.linalg.solve(gram, inputs.T @ outputs)


def _stochastic(weights: csr_array) -> csr_array:
    return csr_array(diags_array(1 / weights.sum(axis=1).clip(TINY)) @ weights)

"""Steps 4 and 5: a graph of the neighbours that all views agree on, and smoothing over it."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from imcbench import Array
from imcbench_plugins.methods.shared.algebra import TINY, spread, unit_rows
from imcbench_plugins.methods.shared.neighbours import nearest

CONSENSUS_SHARE = 0.15  # of a profile's squared length


class Neighbourhoods:
    """Links samples to their `k` nearest in each view, and weighs each link by all the views.

    A sample's profile is its points in all views side by side, with a missing one regressed on
    the consensus. A link weighs exp(−sharpness × the distance between the profiles), so one that
    only a poor view proposes counts for little.

    Attributes:
        links: samples × samples; each row sums to 1.
    """

    def __init__(
        self, points: list[Array], present: Array, consensus: Array, k: int, sharpness: float
    ) -> None:
        self.points, self.present, self.k = points, present, k
        self.regressions = [
            _ridge(consensus[has], unit_rows(view))
            for view, has in zip(points, present.T, strict=True)
        ]
        self.profiles = self._profiles(points, present, consensus)
        sources, targets, excess = self._candidates([None] * len(points), present, self.profiles)
        self.decay = sharpness / max(excess.mean(), TINY)
        self.links = self._weigh(sources, targets, excess, len(present))

    def links_from(self, points: list[Array], present: Array, consensus: Array) -> csr_array:
        """New samples × the fitted ones, weighed in the same way."""
        profiles = self._profiles(points, present, consensus)
        return self._weigh(*self._candidates(list(points), present, profiles), len(present))

    def _profiles(self, points: list[Array], present: Array, consensus: Array) -> Array:
        parts = [
            np.where(has[:, None], spread(unit_rows(view), has), consensus @ regression)
            for view, has, regression in zip(points, present.T, self.regressions, strict=True)
        ]
        views = unit_rows(np.hstack(parts))
        return np.hstack([views * (1 - CONSENSUS_SHARE) ** 0.5, consensus * CONSENSUS_SHARE**0.5])

    def _candidates(
        self, queries: list[Array | None], present: Array, profiles: Array
    ) -> tuple[Array, Array, Array]:
        """Each link's two ends, and how much longer it is than its source's shortest."""
        found = []
        for view, points in enumerate(self.points):
            rows = np.flatnonzero(present[:, view])
            own = profiles[rows]
            indices, _ = nearest(points, self.k, queries[view])
            for others in np.flatnonzero(self.present[:, view])[indices.T]:
                found.append((rows, others, 1 - np.einsum("ij,ij->i", own, self.profiles[others])))
        sources, targets, lengths = map(np.concatenate, zip(*found, strict=True))
        shortest = np.full(len(present), np.inf, lengths.dtype)
        np.minimum.at(shortest, sources, lengths)
        return sources, targets, lengths - shortest[sources]

    def _weigh(self, sources: Array, targets: Array, excess: Array, n_sources: int) -> csr_array:
        weights = np.exp(-self.decay * excess)
        shape = (n_sources, len(self.present))
        return _stochastic(csr_array((weights, (sources, targets)), shape=shape))


def diffuse(embedding: Array, links: csr_array, mutual: float, steps: int) -> Array:
    """Average each row with its neighbours', `steps` times, keeping rows at unit length.

    A link that both ends propose gains `mutual` times the geometric mean of its two weights.
    """
    walk = _stochastic(links + links.T + mutual * links.multiply(links.T).sqrt())
    for _ in range(steps):
        embedding = unit_rows(embedding + walk @ embedding)
    return embedding


def _ridge(inputs: Array, outputs: Array) -> Array:
    gram = inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += 1e-3 * len(inputs) / len(gram)
    return np.linalg.solve(gram, inputs.T @ outputs)


def _stochastic(weights: csr_array) -> csr_array:
    return csr_array(diags_array(1 / weights.sum(axis=1).clip(TINY)) @ weights)

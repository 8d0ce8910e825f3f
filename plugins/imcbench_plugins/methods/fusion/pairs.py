"""The pairs of centres that the penalty sums over. Each pair is listed once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.spatial.distance import pdist, squareform

from imcbench import Array

BLOCK = 2**17  # coordinates gathered at once


@dataclass(frozen=True)
class NearPairs:
    """The edges of a neighbour graph."""

    n_samples: int
    first: Array
    second: Array

    @classmethod
    def of(cls, neighbours: Array, squared: Array) -> tuple[Self, Array]:
        """Join each sample to its neighbours. Also returns the squared distance of each pair."""
        n_samples = len(neighbours)
        own = np.arange(n_samples)[:, None]
        codes = np.minimum(own, neighbours) * n_samples + np.maximum(own, neighbours)
        codes, kept = np.unique(codes, return_index=True)
        return cls(n_samples, *np.divmod(codes, n_samples)), squared.ravel()[kept]

    def squared_distances(self, centres: Array) -> Array:
        squared = np.empty(len(self.first))
        step = max(BLOCK // centres.shape[1], 1)
        for start in range(0, len(squared), step):
            block = slice(start, start + step)
            gaps = centres[self.first[block]] - centres[self.second[block]]
            squared[block] = np.einsum("ij,ij->i", gaps, gaps)
        return squared

    def adjacency(self, weights: Array) -> csr_array:
        upper = coo_array((weights, (self.first, self.second)), shape=(self.n_samples,) * 2)
        return (upper + upper.T).tocsr()

    def laplacian(self, weights: Array) -> csr_array:
        adjacency = self.adjacency(weights)
        return (diags_array(adjacency.sum(axis=1)) - adjacency).tocsr()


class AllPairs:
    """Every pair, in the order of `scipy.spatial.distance.pdist`."""

    def squared_distances(self, centres: Array) -> Array:
        return pdist(centres, "sqeuclidean")

    def adjacency(self, weights: Array) -> Array:
        return squareform(weights)

    def laplacian(self, weights: Array) -> Array:
        laplacian = self.adjacency(-weights)
        np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
        return laplacian


Pairs = NearPairs | AllPairs

"""A method is a class with `fit_predict(views)`."""

import numpy as np
from sklearn.cluster import spectral_clustering
from sklearn.metrics.pairwise import rbf_kernel

from imcbench import Array, Views, presence


class Spectral:
    """Averages Gaussian similarities over the views that two samples share."""

    def __init__(self, n_clusters: int, random_state: int | None = None, width: float = 0.5):
        self.n_clusters, self.random_state, self.width = n_clusters, random_state, width

    def fit_predict(self, views: Views) -> Array:
        present = presence(views)
        total = np.zeros((len(present), len(present)))
        for view, has in zip(views, present.T, strict=True):
            gamma = 1 / (self.width * view[has].var(axis=0).sum())
            total[np.ix_(has, has)] += rbf_kernel(view[has], gamma=gamma)
        shared = present.astype(float) @ present.T
        return spectral_clustering(
            total / shared.clip(1), n_clusters=self.n_clusters, random_state=self.random_state
        )

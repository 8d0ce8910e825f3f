import numpy as np


class Thirds:
    def __init__(self, n_clusters, random_state):
        self.n_clusters = n_clusters

    def fit_predict(self, views):
        sums = np.nansum(np.hstack(views), axis=1)
        return sums.argsort().argsort() * self.n_clusters // len(sums)

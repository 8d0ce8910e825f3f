import os
import time

import numpy as np

import imcbench


class Thirds:
    search = {"view": (0, 1)}  # noqa: RUF012

    def __init__(self, n_clusters, random_state, view=0):
        self.n_clusters, self.seed, self.view = n_clusters, random_state, view

    def fit_predict(self, views):
        sums = np.nansum(views[self.view], axis=1)
        return sums.argsort(kind="stable").argsort() * self.n_clusters // len(sums)


class Moody(Thirds):
    """Ran with the metric `moody`, which raised an error."""


class Declines(Thirds):
    def fit_predict(self, views):
        raise imcbench.NotApplicable("declines")


class Sleeps(Thirds):
    def fit_predict(self, views):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a traceback would name this machine's paths
        time.sleep(600)


class Spins(Thirds):
    def fit_predict(self, views):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        while True:
            pass


class Stopped(Thirds):
    def fit_predict(self, views):
        time.sleep(600 * (self.seed > 0 and "STOP" in os.environ))
        return super().fit_predict(views)

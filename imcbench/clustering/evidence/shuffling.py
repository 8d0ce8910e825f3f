"""Copies of the data that have no clusters, to compare the data with."""

import numpy as np
from scipy.fft import dct

from imcbench.data.views import Array, Views


def shuffled_copy(views: Views, rng: np.random.Generator) -> list[Array]:
    """One bell-shaped cloud with each view's covariance and its gaps.

    The samples are shuffled and blended, so that each new one has a little of all. The blend is
    a rotation, which keeps every covariance, and it is the same in all views. Shuffling each
    column alone would lose the correlations, and any gradient would then stand out as clusters.
    """
    n_samples = len(views[0])
    turns = [(rng.permutation(n_samples), rng.choice([-1, 1], (n_samples, 1))) for _ in range(2)]
    copies = []
    for view in views:
        values = np.ma.masked_invalid(view)
        centre = values.mean(axis=0).filled(0)
        blend = (values - centre).filled(0)
        for order, signs in turns:
            blend = dct(blend[order] * signs, axis=0, norm="ortho")
        # The gaps took part as zeros, which shrank each column.
        copy = centre + blend * np.sqrt(n_samples / values.count(axis=0).clip(1))
        if not (view < 0).any():
            copy -= copy.min(axis=0).clip(max=0)  # some methods take no negative values
        copies.append(np.where(np.isnan(view), np.nan, copy))
    return copies

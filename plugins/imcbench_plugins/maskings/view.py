"""COMPLETER's missing rate, for any number of views."""

import numpy as np

from imcbench import Array, Views, presence
from imcbench_plugins.maskings.draws import lowest, share_of, uniform


def hide(views: Views, rate: float, rng: np.random.Generator) -> list[Array]:
    """Make `rate` of the samples that have every view incomplete.

    Each keeps a uniformly drawn, non-empty, proper subset of its views.
    """
    n_samples, complete = len(views[0]), presence(views).all(axis=1)
    priority = np.where(complete, uniform(rng, n_samples), np.inf)
    chosen = lowest(priority, share_of(complete.sum(), rate))
    lost = np.zeros((n_samples, len(views)), bool)
    # Subsets are drawn for all samples, so that a sample loses the same views at every rate.
    while len(views) > 1 and (redraw := lost.all(axis=1) | ~lost.any(axis=1)).any():
        lost[redraw] = uniform(rng, redraw.sum(), len(views)) < 0.5
    return list(lost.T & chosen)

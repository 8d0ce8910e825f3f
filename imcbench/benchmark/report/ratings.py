"""Bradley–Terry ratings on the Elo scale, and their intervals.

Games are an array of datasets × methods × methods: the points that one method took from another.
"""

import numpy as np
import scipy

from imcbench.benchmark.report.significance import ALPHA
from imcbench.data.views import Array

REFERENCE = 1000  # the rating of the opponent that every method draws with once
MIN_DATASETS_FOR_INTERVAL = 10  # with fewer it holds too seldom; see benchmarks/rating_coverage.py
RESAMPLES = 1000
_ELO_PER_LOGIT = 400 / np.log(10)
_MAX_STEPS, _LONGEST_STEP, _CONVERGED = 200, 1.0, 1e-4  # of Newton's method, in logits
_BLOCK = 2**20  # entries of the resampled tables that are held at once


def ratings(games: Array) -> Array:
    return REFERENCE + _ELO_PER_LOGIT * _strengths(games.sum(axis=0)[None])[0]


def resampled(games: Array, resamples: int = RESAMPLES) -> Array:
    """Resamples × methods: the ratings on datasets that are drawn with replacement."""
    n_datasets, n_methods, _ = games.shape
    # Unlike a Generator's, this stream is the same under every version of numpy.
    counts = np.random.RandomState(0).multinomial(
        n_datasets, [1 / n_datasets] * n_datasets, resamples
    )
    start, step = _strengths(games.sum(axis=0)[None]), max(1, _BLOCK // n_methods**2)
    strengths = [
        _strengths(np.tensordot(counts[first : first + step], games, 1), start)
        for first in range(0, resamples, step)
    ]
    return REFERENCE + _ELO_PER_LOGIT * np.concatenate(strengths)


def intervals(values: Array, n_datasets: int) -> Array:
    """The two ends for each column of resampled ratings, or for their differences.

    A percentile bootstrap is too narrow on few datasets, so its levels are widened by Student's t.
    """
    widened = scipy.special.stdtrit(n_datasets - 1, ALPHA / 2) / np.sqrt(1 - 1 / n_datasets)
    levels = scipy.special.ndtr([widened, -widened])
    return np.quantile(values, levels, axis=0).T


def _strengths(points: Array, start: Array | float = 0.0) -> Array:
    """The most likely logits, for each of several tables of methods × methods."""
    played, own = points + points.swapaxes(1, 2), np.arange(points.shape[1])
    logits = np.zeros(points.shape[:2]) + start
    for _ in range(_MAX_STEPS):
        expected = scipy.special.expit(logits[:, :, None] - logits[:, None, :])
        against_reference = scipy.special.expit(logits)
        slope = (points - played * expected).sum(axis=2) + 0.5 - against_reference
        curvature = -played * expected * (1 - expected)
        curvature[:, own, own] = against_reference * (1 - against_reference) - curvature.sum(axis=2)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        logits += step / np.maximum(longest / _LONGEST_STEP, 1)
        if longest.max() < _CONVERGED:  # what is left is about its square
            break
    return logits

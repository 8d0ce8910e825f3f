"""Tells from a view's values whether they are raw counts, unlogged intensities or neither."""

from typing import Any

import numpy as np
from scipy import sparse

from imcbench.data.prepare import MAX_COUNT_DENSITY
from imcbench.data.views import Array

COUNTS, INTENSITIES, NEITHER = "counts", "intensities", "neither"

_JUDGED = 500, 2000  # at most so many samples and features are looked at
_MIN_COUNTED, _MIN_MEASURED, _WIDE = 10, 15, 50  # features
_MAX_RATING, _MAX_SCORE, _MAX_PIXEL = 10, 100, 255
_MAX_MEDIAN_COUNT = 10_000  # whole numbers beyond it are rounded intensities
_MAX_REPEATS = 15  # of a word in a text, in 99 % of cases
_TAIL, _LONG_TAIL = 4, 5  # the 99th percentile of the positive values, over their median
_SLIGHT, _PLAIN = 0.03, 0.1  # standard deviations of the logarithm of the samples' factors


def kind_of(matrix: Any) -> str:
    """The kind of a dense or sparse view. In doubt it is neither, and so stays as it is."""
    values = _typical_part(matrix)
    positive = values[values > 0]
    if len(values) < 4 or not positive.size or (matrix < 0).sum():
        return NEITHER
    median, high = np.quantile(positive, [0.5, 0.99])
    width, is_large = values.shape[1], positive.max() > _MAX_SCORE  # as no logarithm or share is
    is_whole = (positive == positive.round()).all() and median <= _MAX_MEDIAN_COUNT
    if width < (_MIN_COUNTED if is_whole else _MIN_MEASURED) or _is_bounded(values, is_whole):
        return NEITHER
    if positive.size < MAX_COUNT_DENSITY * values.size and high <= _MAX_REPEATS:
        return NEITHER  # like the words of texts, which `scale` weighs by TF-IDF
    if is_whole or is_large:
        has_tail = width >= _WIDE and high >= _TAIL * median and _is_skewed(values)
        are_amounts = has_tail or _shares_a_factor(values, _SLIGHT if width >= _WIDE else _PLAIN)
    else:
        has_tail = high >= _LONG_TAIL * median and (values == 0).mean() < 0.1
        are_amounts = has_tail and _shares_a_factor(values, _PLAIN)
    return NEITHER if not are_amounts else COUNTS if is_whole else INTENSITIES


def _typical_part(matrix: Any) -> Array:
    """Some rows and columns, dense, without the samples of the highest and the lowest values."""
    rng = np.random.default_rng(0)
    rows, columns = (rng.permutation(n)[:m] for n, m in zip(matrix.shape, _JUDGED, strict=True))
    if sparse.issparse(matrix):
        values = sparse.csr_array(matrix)[rows][:, columns].toarray().astype(float)
    else:
        values = np.asarray(matrix, float)[np.ix_(rows, columns)]
    values = values[(values > 0).any(axis=1)]
    cut = len(values) // 15
    values = values[np.argsort(np.nanmean(values, axis=1))[cut : len(values) - cut]]
    return values[:, (values > 0).any(axis=0)]


def _is_bounded(values: Array, is_whole: bool) -> bool:
    """Whether it holds ratings, scores or pixels, of which many features come near one ceiling."""
    tops = np.nanmax(values, axis=0)
    top = tops.max()
    if is_whole and top <= _MAX_RATING:
        return True
    return bool((top <= _MAX_SCORE or top == _MAX_PIXEL) and (tops > 0.75 * top).mean() > 0.2)


def _is_skewed(values: Array) -> bool:
    """Whether most features have a tail to the right."""
    deviations = values - np.nanmean(values, axis=0)
    cubes, squares = (np.nanmean(deviations**power, axis=0) for power in (3, 2))
    return bool((cubes > 0.5 * squares**1.5).mean() > 0.5)


def _shares_a_factor(values: Array, least: float) -> bool:
    """Whether each sample has a factor of its own on all features, as from depth or loading."""
    table = np.ma.masked_invalid(values)
    ratios = table / table.mean(axis=0)
    order = np.argsort(table.mean(axis=0))
    halves = [np.ma.sqrt(ratios[:, order[start::2]]).mean(axis=1) ** 2 for start in (0, 1)]
    logs = np.ma.compress_cols(np.ma.log(np.ma.vstack([*halves, table.std(axis=1)])))
    if logs.shape[1] < 4 or logs.std(axis=1).min() < least:
        return False
    one, other, spread = logs
    factor = (one + other) / 2
    return bool(
        np.corrcoef(one, other)[0, 1] > 0.5
        # A shift that scores share leaves each sample's spread as it is.
        and np.polyfit(factor, spread, 1)[0] > 0.35
        # Among measures of size and shape, some are steadier than the factor would allow.
        and (ratios.std(axis=0) < 0.7 * factor.std()).mean() < 0.1
    )

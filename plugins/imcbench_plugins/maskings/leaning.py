"""Draws that lean towards large values. They use ranks, which no rounding or unit can change."""

import numpy as np

from imcbench import Array, InputError


def quantiles(values: Array) -> Array:
    """Each value's rank in its column, from 0 to 1. Ties share their middle rank; NaN stays."""
    ranks = np.full(values.shape, np.nan)
    for column, ranked in zip(values.T, ranks.T, strict=True):
        seen = ~np.isnan(column)
        ordered = np.sort(column[seen])
        below, up_to = (ordered.searchsorted(column[seen], side) for side in ("left", "right"))
        ranked[seen] = (below + up_to - 1) / (2 * max(len(ordered) - 1, 1))
    return ranks


def weights(values: Array, ratio: float) -> Array:
    """From 1 at a column's smallest value to `ratio` at its largest.

    The lowest of `uniform / weights` are a draw whose chances follow the weights.
    """
    if not isinstance(ratio, int | float) or not 0 < ratio < np.inf:
        raise InputError(f"ratio must be a number above 0; got {ratio!r}.")
    return 1 + (ratio - 1) * quantiles(values)

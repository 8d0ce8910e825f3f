"""Rows that are drowned in noise, and nobody is told."""

import math

import numpy as np

from imcbench import Array, InputError, Views, presence
from imcbench_plugins.maskings.draws import lowest, normal, share_of, uniform


def hide(views: Views, rate: float, rng: np.random.Generator, strength: float = 2) -> list[Array]:
    """Give `rate` of the samples Gaussian noise in one of the views that they have.

    Its mean is 0, and its deviation is `strength` times that of the column's observed values.
    """
    if not (isinstance(strength, int | float) and 0 <= strength < math.inf):
        raise InputError(f"strength must be a number from 0 up; got {strength!r}.")
    present = presence(views)
    chosen = lowest(uniform(rng, len(present)), share_of(len(present), rate))
    hit_view = np.where(present, uniform(rng, *present.shape), np.inf).argmin(axis=1)
    changed = []
    for v, view in enumerate(views):
        noise = normal(rng, *view.shape) * (strength * _deviations(view))
        changed.append(np.where((chosen & (hit_view == v))[:, None], view + noise, view))
    return changed


def _deviations(view: Array) -> Array:
    """Rounded to 24 bits, so that the order of addition cannot matter."""
    spread = np.ma.masked_invalid(view - np.fmin.reduce(view)).std(axis=0).filled(0)
    fraction, exponent = np.frexp(spread)
    return np.ldexp(fraction.astype(np.float32).astype(float), exponent)

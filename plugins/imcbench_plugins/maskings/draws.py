"""Random draws and counts that come out the same everywhere."""

import math
from fractions import Fraction

import numpy as np

from imcbench import Array


def uniform(rng: np.random.Generator, *shape: int) -> Array:
    """Uniform in [0, 1). Numpy keeps raw bits stable across versions, but no Generator method."""
    return (rng.bit_generator.random_raw(shape) >> np.uint64(11)) * 2.0**-53


def normal(rng: np.random.Generator, *shape: int) -> Array:
    """Standard normal, as one of 65,536 quantiles. They are rounded, since libraries differ."""
    from scipy.special import ndtri  # slow to import, and only noise needs it

    quantiles = ndtri((np.arange(2**16) + 0.5) / 2**16).round(6)
    return quantiles[rng.bit_generator.random_raw(shape) >> np.uint64(48)]


def share_of(count: int, rate: float) -> int:
    """floor(rate × count + ½), for the rate as written: 0.35 of 90 is 32, where floats give 31."""
    return math.floor(Fraction(str(rate)) * int(count) + Fraction(1, 2))


def lowest(priority: Array, count: int) -> Array:
    """True at the `count` lowest priorities. Priorities ignore the rate, so higher rates nest."""
    chosen = np.zeros(priority.size, bool)
    chosen[np.argsort(priority, axis=None, kind="stable")[:count]] = True
    return chosen.reshape(priority.shape)

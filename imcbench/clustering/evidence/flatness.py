"""Tells a flat gradient from two groups that overlap. Neither has a valley, or a ridge."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from imcbench.clustering.evidence.separation import deepest, sides_of_pairs
from imcbench.clustering.placing.reduction import Points
from imcbench.data.views import Array

_STEPS = 30
_LEAST_DENSITY = 1e-9


def is_flat(points: Points, labels: Array, depths: Array) -> bool:
    """Whether an even spread fits the two sides of the deepest valley as well as two bells do.

    The bells have one more parameter, so by Akaike's criterion they must lead by 1.
    """
    left, right = list(sides_of_pairs(points, labels))[np.abs(depths - deepest(depths)).argmin()]
    places = np.concatenate([left, right]).astype(float)
    if not places.std():
        return False
    places = (places - places.mean()) / places.std()
    return _of_two_bells(places, np.arange(len(places)) < len(left)) < _of_even_spread(places) + 1


def _of_even_spread(places: Array) -> float:
    """The log-likelihood of the best uniform distribution with Gaussian noise on top."""

    def loss(setting: Array) -> float:
        centre, (reach, noise) = setting[0], np.exp(setting[1:])
        inside = ndtr((places - centre + reach) / noise) - ndtr((places - centre - reach) / noise)
        return -float(np.log(inside / (2 * reach) + _LEAST_DENSITY).sum())

    return -float(minimize(loss, [0, 0.5, -1.2], method="BFGS").fun)


def _of_two_bells(places: Array, is_left: Array) -> float:
    """The log-likelihood of the best two Gaussians of one variance."""
    members = 1.0 * np.column_stack([is_left, ~is_left])
    for _ in range(_STEPS):
        sizes = members.sum(axis=0)
        squares = (places[:, None] - places @ members / sizes) ** 2
        variance = (members * squares).sum() / len(places) + 1e-6
        bells = np.exp(-squares / (2 * variance)) / np.sqrt(2 * np.pi * variance)
        densities = bells * sizes / len(places) + _LEAST_DENSITY / 2
        members = densities / densities.sum(axis=1, keepdims=True)
    return float(np.log(densities.sum(axis=1)).sum())

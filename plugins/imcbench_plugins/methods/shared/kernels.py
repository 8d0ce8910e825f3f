"""Distances between all pairs, and the Gaussian kernel."""

import numpy as np

from imcbench import Array


def squared_distances(points: Array, others: Array) -> Array:
    """Points × others. Centre both first: far from the origin, the expanded square loses digits."""
    squared = points @ (-2 * others.T)
    squared += (points**2).sum(axis=1, keepdims=True)
    squared += (others**2).sum(axis=1)
    return np.maximum(squared, 0, out=squared)


def gaussian(squared: Array, variance: float) -> Array:
    """exp(−d² / 2σ²), written over the squared distances. With σ² = 0, all points are alike."""
    squared *= -1 / (2 * variance) if variance else 0
    return np.exp(squared, out=squared)

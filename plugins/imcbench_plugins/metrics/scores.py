"""Clustering scores, from the table of how many samples each class has in each cluster.

NMI and ARI equal scikit-learn's, whose import would be a quarter of a small run's time.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from imcbench import Array


def accuracy(true: Array, predicted: Array) -> float:
    """The share of samples that the best one-to-one matching of clusters to classes gets right."""
    counts = _counts(true, predicted)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(true))


def normalized_mutual_information(true: Array, predicted: Array) -> float:
    """The mutual information, over the arithmetic mean of the two entropies."""
    counts = _counts(true, predicted)
    entropies = _entropy(counts.sum(axis=1)) + _entropy(counts.sum(axis=0))
    if not entropies:
        return 1.0
    return float(np.clip(2 * (entropies - _entropy(counts)) / entropies, 0, 1))


def adjusted_rand_index(true: Array, predicted: Array) -> float:
    """The pairs of samples that both place together, from 0 for chance to 1 for agreement."""
    both, in_classes, in_clusters = _pairs(true, predicted)
    if both == in_classes == in_clusters:
        return 1.0
    pairs, chance = len(true) * (len(true) - 1) // 2, in_classes * in_clusters
    return 2 * (both * pairs - chance) / ((in_classes + in_clusters) * pairs - 2 * chance)


def purity(true: Array, predicted: Array) -> float:
    """The share of samples that belong to their cluster's commonest class."""
    return float(_counts(true, predicted).max(axis=0).sum() / len(true))


def pairwise_f_score(true: Array, predicted: Array) -> float:
    """The harmonic mean of precision and recall over pairs of samples placed together."""
    both, in_classes, in_clusters = _pairs(true, predicted)
    return 2 * both / (in_classes + in_clusters) if in_classes + in_clusters else 1.0


def _counts(true: Array, predicted: Array) -> Array:
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (true, predicted))
    counts = np.zeros((rows.max() + 1, columns.max() + 1), int)
    np.add.at(counts, (rows, columns), 1)
    return counts


def _entropy(counts: Array) -> float:
    """Sorted, so that how clusters are numbered cannot change the rounding."""
    shares = np.sort(counts[counts > 0]) / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _pairs(true: Array, predicted: Array) -> list[int]:
    """How many pairs share a class and a cluster, a class, and a cluster."""
    counts = _counts(true, predicted)
    return [int((n * (n - 1)).sum()) // 2 for n in (counts, counts.sum(axis=1), counts.sum(axis=0))]

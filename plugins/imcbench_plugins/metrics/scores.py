"""The clustering scores that scikit-learn lacks."""

from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix, pair_confusion_matrix

from imcbench import Array


def accuracy(true: Array, predicted: Array) -> float:
    """The share of samples that the best one-to-one matching of clusters to classes gets right."""
    counts = contingency_matrix(true, predicted)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(true))


def purity(true: Array, predicted: Array) -> float:
    """The share of samples that belong to their cluster's commonest class."""
    return float(contingency_matrix(true, predicted).max(axis=0).sum() / len(true))


def pairwise_f_score(true: Array, predicted: Array) -> float:
    """The harmonic mean of precision and recall over pairs of samples placed together."""
    (_, joined_wrongly), (split_wrongly, joined) = pair_confusion_matrix(true, predicted)
    errors = joined_wrongly + split_wrongly
    return float(2 * joined / (2 * joined + errors)) if errors else 1.0

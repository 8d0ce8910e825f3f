"""Reasons to trust or doubt clusters that have no labels to be scored against."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix, matthews_corrcoef
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable

# Clusters the views with a seed, and returns their labels.
Fit = Callable[[Views, int], Array]

PARTS = 5  # a subsample leaves out one part
_SUBSAMPLES_PER_SHUFFLE = 2
_MAX_GAP_COLUMNS = 500


@dataclass(frozen=True)
class Stability:
    """Mean ARI with the clusters of subsamples, and how often each sample kept its cluster."""

    overall: float
    per_sample: Array


def stability(
    fit: Fit, views: Views, labels: Array, subsamples: int, rng: np.random.Generator
) -> Stability:
    """Cluster subsamples afresh. One that the method cannot cluster agrees in nothing."""
    agreements, kept, drawn = [], np.zeros(len(labels)), np.zeros(len(labels))
    for rows in _subsamples(len(labels), subsamples, rng):
        drawn[rows] += 1
        try:
            found = fit([view[rows] for view in views], _seed(rng))
        except NotApplicable:
            agreements.append(0.0)
            continue
        agreements.append(adjusted_rand_score(labels[rows], found))
        kept[rows] += _renamed(found, labels[rows]) == labels[rows]
    return Stability(float(np.mean(agreements)), kept / drawn)


def shuffled_stabilities(
    fit: Fit, views: Views, shuffles: int, rng: np.random.Generator
) -> list[float]:
    """The stability of data with the same columns and gaps, but no link between columns."""
    found = []
    for _ in range(shuffles):
        shuffled = [_shuffle_columns(view, rng) for view in views]
        try:
            labels = fit(shuffled, _seed(rng))
        except NotApplicable:
            found.append(0.0)
            continue
        found.append(stability(fit, shuffled, labels, _SUBSAMPLES_PER_SHUFFLE, rng).overall)
    return found


def beats_shuffling(overall: float, shuffled: list[float]) -> bool:
    """Whether it is 0.1 and two standard deviations above their mean, or halfway from it to 1."""
    mean, margin = np.mean(shuffled), max(0.1, 2 * np.std(shuffled, ddof=1))
    return bool(overall > mean + min(margin, (1 - mean) / 2))


def gap_correlations(views: Views, labels: Array) -> list[float]:
    """Per cluster, how well the gaps alone tell who is in it, from 0 to 1.

    It is the Matthews correlation of a small decision tree's cross-validated guesses.
    """
    gaps = [np.isnan(view) for view in views]
    columns = np.hstack([g[:, g.any(axis=0)][:, : _MAX_GAP_COLUMNS // len(gaps)] for g in gaps])
    clues = np.column_stack([*(g.mean(axis=1) for g in gaps), columns])
    clusters = np.unique(labels)
    if not clues.any() or len(clusters) == 1:
        return [0.0] * len(clusters)
    tree = DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=2, random_state=0)
    guesses = cross_val_predict(tree, clues, labels, cv=KFold(PARTS, shuffle=True, random_state=0))
    return [max(0.0, float(matthews_corrcoef(labels == c, guesses == c))) for c in clusters]


def smallest_subsample(n_samples: int) -> int:
    return n_samples * (PARTS - 1) // PARTS


def _subsamples(n_samples: int, count: int, rng: np.random.Generator) -> Iterator[Array]:
    """Each leaves out another fifth, so every sample is drawn about equally often."""
    for number in range(count):
        if number % PARTS == 0:
            parts = rng.permutation(n_samples) % PARTS
        yield np.flatnonzero(parts != number % PARTS)


def _renamed(found: Array, reference: Array) -> Array:
    """The labels under the names of the reference clusters that they best match, one to one."""
    names = np.arange(max(found.max(), reference.max()) + 2)
    overlap = confusion_matrix(found, reference, labels=names)
    return linear_sum_assignment(overlap, maximize=True)[1][found]


def _shuffle_columns(view: Array, rng: np.random.Generator) -> Array:
    shuffled = view.copy()
    for column in shuffled.T:
        seen = ~np.isnan(column)
        column[seen] = rng.permutation(column[seen])
    return shuffled


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))

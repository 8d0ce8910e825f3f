"""Whether clusters follow which values are missing."""

import numpy as np
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from imcbench.data.views import Array, Views

_FOLDS = 5
_MAX_GAP_COLUMNS, _MAX_SAMPLES = 500, 5000
_FOLLOWS_GAPS = 0.6


def gap_correlations(views: Views, labels: Array) -> list[float]:
    """Per cluster, how well the gaps alone predict its members, from 0 to 1.

    It is the Matthews correlation of a small decision tree's cross-validated predictions.
    """
    rows = np.sort(np.random.default_rng(0).permutation(len(labels))[:_MAX_SAMPLES])
    gaps = [np.isnan(view[rows]) for view in views]
    columns = np.hstack([g[:, g.any(axis=0)][:, : _MAX_GAP_COLUMNS // len(gaps)] for g in gaps])
    features = np.column_stack([*(g.mean(axis=1) for g in gaps), columns])
    clusters = np.unique(labels)
    if not features.any() or len(clusters) == 1:
        return [0.0] * len(clusters)
    tree = DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=2, random_state=0)
    folds = KFold(_FOLDS, shuffle=True, random_state=0)
    predicted = cross_val_predict(tree, features, labels[rows], cv=folds)
    return [max(0.0, matthews_corrcoef(labels[rows] == c, predicted == c)) for c in clusters]


def doubts(correlations: list[float]) -> list[str]:
    return [
        f"Cluster {cluster} follows the pattern of gaps: which values are missing "
        f"tells who is in it (correlation {correlation:.2f})."
        for cluster, correlation in enumerate(correlations)
        if correlation >= _FOLLOWS_GAPS
    ]

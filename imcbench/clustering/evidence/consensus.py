"""How far several methods agree, and the clusters that they agree on."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from imcbench.clustering.fitting import by_size
from imcbench.data.views import Array

_MIN_AGREEMENT = 0.5


def agreement(labels: Mapping[str, Array]) -> pd.DataFrame:
    """Methods × methods: the ARI between their clusters."""
    scores = [[adjusted_rand_score(a, b) for b in labels.values()] for a in labels.values()]
    return pd.DataFrame(scores, pd.Index(labels, name="method"), list(labels))


def consensus(labels: Mapping[str, Array]) -> Array:
    """k-means on all methods' memberships, from the clusters of the method most like the others.

    The clusters are numbered by falling size.
    """
    labels = {name: by_size(own) for name, own in labels.items()}
    if len(labels) == 1:
        return next(iter(labels.values()))
    start = labels[str(agreement(labels).mean().idxmax())]
    members = np.hstack([np.eye(own.max() + 1)[own] for own in labels.values()])
    centres = pd.DataFrame(members).groupby(start).mean().to_numpy()
    return by_size(KMeans(len(centres), init=centres, n_init=1).fit_predict(members))


def doubts(table: pd.DataFrame) -> list[str]:
    pairs = table.to_numpy()[np.triu_indices(len(table), 1)]
    if pairs.size and pairs.mean() < _MIN_AGREEMENT:
        return [f"The methods disagree: their mean ARI is {pairs.mean():.2f}."]
    return []

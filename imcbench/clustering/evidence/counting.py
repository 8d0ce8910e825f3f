"""The evidence for each number of clusters."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import nan_euclidean_distances

from imcbench.data.prepare import scale
from imcbench.data.views import Array, Views

MAX_CLUSTERS = 12
_MAX_SAMPLES = 2000
_NEAR_TIE = 0.05  # of the best evidence


def silhouettes(
    labels_for: Callable[[Views, int], Array], views: Views, rng: np.random.Generator
) -> dict[int, float]:
    """For a method that cannot count. Distances use the features that both samples have."""
    rows = np.sort(rng.permutation(len(views[0]))[:_MAX_SAMPLES])
    sample = [view[rows] for view in views]
    distances = nan_euclidean_distances(np.hstack(scale(sample)))
    distances[np.isnan(distances)] = np.nanmean(distances)

    def silhouette(count: int) -> float:
        labels = labels_for(sample, count)
        scorable = 1 < len(np.unique(labels)) < len(rows)
        return silhouette_score(distances, labels, metric="precomputed") if scorable else -1

    most = max(2, min(MAX_CLUSTERS, len(rows) // 4))
    return {count: float(silhouette(count)) for count in range(2, most + 1)}


def near_ties(evidence: dict[int, float], chosen: int) -> list[int]:
    """The other counts that score about as well as any, the best first."""
    best = max(evidence.values(), default=0)
    enough = best - _NEAR_TIE * abs(best)
    ties = [count for count, score in evidence.items() if count != chosen and score >= enough]
    return sorted(ties, key=evidence.__getitem__, reverse=True)


def count_table(evidence: dict[int, float], chosen: int) -> pd.DataFrame:
    """A row per count. One that has no score, such as 1, is there only if it was chosen."""
    counts = pd.Series(sorted({*evidence, chosen}))
    others = [count for count in evidence if count != chosen]
    runner_up = max(others, key=evidence.__getitem__, default=None)
    table = pd.DataFrame({"clusters": counts, "evidence": counts.map(evidence).astype(float)})
    ties = counts.isin(near_ties(evidence, chosen)) & (chosen > 1)
    return table.assign(chosen=counts == chosen, runner_up=counts == runner_up, near_tie=ties)

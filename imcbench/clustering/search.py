"""Finds the clusters and their number, and puts them to the test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from imcbench.clustering.evidence import counting, trust
from imcbench.clustering.evidence.consensus import consensus
from imcbench.clustering.evidence.tree import Tree, grow
from imcbench.clustering.fitting import Fitter, by_size
from imcbench.clustering.placing.reduction import points_of
from imcbench.clustering.side_by_side import Run
from imcbench.data.views import Array, Views
from imcbench.errors import NotApplicable
from imcbench.methods.finding import counts_clusters

_MAX_REFITTED = 5000  # samples. With more, clear subgroups are only shown in the tree
_MIN_AGREEMENT = 0.8  # the ARI of the clusters at a larger number with the subgroups


@dataclass(frozen=True, eq=False)
class Found:
    """The clusters of all methods at one `count`. `Findings` describes the other attributes."""

    estimator: Any
    count: int
    labels: Array
    by_method: dict[str, Array]
    chosen_by: str = ""


def search(
    fitters: Sequence[Fitter], views: Views, count: int | None, seed: int, subsamples: int, run: Run
) -> tuple[Found, dict[int, float], trust.Stability, Tree]:
    """The clusters, the evidence for each number if none was given, their stability and tree."""
    first, rng, points = fitters[0], np.random.default_rng(seed), points_of(views)
    chosen_by, scores = "" if count else first.method.name, {}
    if count is None and not counts_clusters(first.cls):
        scores = counting.silhouettes(lambda v, k: _fit(first, v, k, seed)[1], views, rng)
        chosen_by, count = "the best silhouette", max(scores, key=scores.__getitem__)
    found = _fit_all(fitters, views, count, seed)
    scores = scores or dict(getattr(found.estimator, "n_clusters_evidence_", {}))

    def refit(views: Views, count: int, seed: int) -> Array:
        return consensus({f.method.name: f.fit(views, count, seed)[1] for f in fitters})

    def tree_of(found: Found) -> Tree:
        if not subsamples or not found.labels.any():
            return Tree({})
        ties = counting.near_ties(scores, found.count)
        return grow(refit, run, views, points, found.labels, ties, rng)

    tree = tree_of(found)
    refined = tree.refined(found.labels)
    if chosen_by and refined.max() > found.labels.max() and len(refined) <= _MAX_REFITTED:
        # The methods must find the subgroups themselves, so that their estimators know them.
        finer = _fit_all(fitters, views, int(refined.max()) + 1, seed)
        if adjusted_rand_score(refined, finer.labels) >= _MIN_AGREEMENT:
            found, tree = finer, tree_of(finer)
            chosen_by += " and a test for subgroups"
    labels = found.labels
    stability = trust.stability(refit, run, views, points, labels, found.count, subsamples, rng)
    if chosen_by and stability.rejected:
        labels, tree = np.zeros_like(labels), Tree({})
    return replace(found, labels=labels, chosen_by=chosen_by), scores, stability, tree


def _fit_all(fitters: Sequence[Fitter], views: Views, count: int | None, seed: int) -> Found:
    """Without a count, the first method chooses it for all."""
    estimator, own = _fit(fitters[0], views, count, seed)
    count = count or len(np.unique(own))
    by_method = {fitters[0].method.name: by_size(own)}
    for fitter in fitters[1:]:
        by_method[fitter.method.name] = by_size(_fit(fitter, views, count, seed)[1])
    return Found(estimator, count, consensus(by_method), by_method)


def _fit(fitter: Fitter, views: Views, count: int | None, seed: int) -> tuple[Any, Array]:
    try:
        return fitter.fit(views, count, seed)
    except NotApplicable as error:
        raise fitter.refusal(error) from error

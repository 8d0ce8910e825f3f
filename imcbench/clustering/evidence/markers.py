"""Every feature's mean in each cluster, against its mean in the other samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from imcbench.clustering.covariates.associations import false_discovery_rates
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array

_MIN_OBSERVED = 2
_PER_CLUSTER = 3
_COLUMNS = ["cluster", "view", "feature", "mean", "mean_of_others", "difference"]
_BLOCK_ENTRIES = 2**20  # features are taken a block at a time, so that no view is copied whole


def markers(data: MultiViewData, labels: Array) -> pd.DataFrame:
    """A row per view, cluster and feature; within a view and cluster, the strongest come first.

    `column` is the feature's place in its view, from 1. Only observed values count: `n` of them in
    the cluster. `difference` is `mean` minus `mean_of_others`, in the feature's standard
    deviations. `p` is from Student's t-test, and `fdr` is its Benjamini–Hochberg adjustment within
    the view. Both are optimistic, because the clusters were made from the same values. All three
    are NaN for a constant feature, or with fewer than two values on either side.
    """
    views = zip(data.view_names, data.views, data.feature_names, strict=True)
    return pd.concat([_view_markers(*view, labels) for view in views], ignore_index=True)


def strongest(table: pd.DataFrame) -> pd.DataFrame:
    """From a table of `markers`, the features that set each cluster furthest apart."""
    ranked = table.loc[table["difference"].notna(), _COLUMNS].sort_values(
        "difference", key=lambda difference: -difference.abs().round(9), kind="stable"
    )
    first = ranked.groupby("cluster").head(_PER_CLUSTER)
    return first.sort_values("cluster", kind="stable", ignore_index=True)


def _view_markers(
    name: str, view: Array, features: Sequence[str] | None, labels: Array
) -> pd.DataFrame:
    features = features or [f"column {column + 1}" for column in range(view.shape[1])]
    clusters = np.unique(labels)
    members = (labels == clusters[:, None]).astype(float)
    step = max(1, _BLOCK_ENTRIES // len(view))
    blocks = [_compare(view[:, at : at + step], members) for at in range(0, view.shape[1], step)]
    columns = {key: np.hstack([block[key] for block in blocks]) for key in blocks[0]}
    # Rounded, so that features that tie keep their order.
    order = np.argsort(-np.abs(columns["difference"]).round(9), axis=1, kind="stable")
    table = pd.DataFrame(
        {
            "cluster": clusters.repeat(view.shape[1]),
            "view": name,
            "feature": np.array(features, object)[order].ravel(),
            "column": order.ravel() + 1,
            **{key: np.take_along_axis(c, order, axis=1).ravel() for key, c in columns.items()},
        }
    )
    return table.assign(fdr=false_discovery_rates(table["p"].to_numpy()))


@np.errstate(divide="ignore", invalid="ignore")
def _compare(values: Array, members: Array) -> dict[str, Array]:
    """The table's numbers, each as clusters × features. `members` is clusters × samples."""
    observed = ~np.isnan(values)
    counts, sums = members @ observed, members @ np.where(observed, values, 0)
    others = 1 - np.eye(len(members))
    other_counts, total = others @ counts, counts.sum(axis=0)
    mean, mean_of_others = sums / counts, others @ sums / other_counts
    deviations = np.where(observed, values - sums.sum(axis=0) / total, 0)
    squares = np.einsum("ij,ij->j", deviations, deviations)

    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    testable = varies & (np.minimum(counts, other_counts) >= _MIN_OBSERVED)
    gap = np.where(testable, mean - mean_of_others, np.nan)
    between = gap**2 * counts * other_counts / total
    t = np.sqrt(between * (total - 2) / np.maximum(squares - between, 0))
    return {
        "n": counts.astype(int),
        "mean": mean,
        "mean_of_others": mean_of_others,
        "difference": gap / np.sqrt(squares / (total - 1)),
        "p": 2 * stats.t.sf(t, total - 2),
    }

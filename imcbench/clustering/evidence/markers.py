"""Every feature in each cluster, against the same feature in the other samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.associations import SMALLEST_P, false_discovery_rates
from imcbench.clustering.evidence.splits import LEVEL, Splits
from imcbench.clustering.evidence.two_sample_tests import fisher, needs_exact_test, rank_sum
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array

_MIN_OBSERVED = 2
_PER_CLUSTER = 3
_BLOCK_ENTRIES = 2**20  # features are taken a block at a time, so that no view is copied whole


def markers(data: MultiViewData, labels: Array, splits: Splits) -> pd.DataFrame:
    """A row per view, cluster and feature; within a view and cluster, the strongest come first.

    `column` is the feature's place in its view, from 1. Only observed values count: `n` of them in
    the cluster. `difference` is `mean` minus `mean_of_others`, in the feature's standard
    deviations. A `binary` feature holds only 0 and 1, so its means are shares.

    A marker must pass three tests, and `p` is the largest of theirs: a valley sets the cluster's
    group apart; the feature differs in that group; and it differs in the cluster, in the same
    direction. In `fdr`, the last two are adjusted within the view by Benjamini and Hochberg.
    `difference`, `p` and `fdr` are NaN for a constant feature, or with under two values on a side.
    """
    views = zip(data.view_names, data.views, data.feature_names, strict=True)
    return pd.concat([_view_markers(*view, labels, splits) for view in views], ignore_index=True)


def strongest(table: pd.DataFrame, each: int = _PER_CLUSTER) -> pd.DataFrame:
    """From rows of `markers`, the features that set each cluster furthest apart."""
    ranked = table[table["difference"].notna()].sort_values(
        "difference", key=lambda difference: -difference.abs().round(9), kind="stable"
    )
    first = ranked.groupby("cluster").head(each)
    return first.sort_values("cluster", kind="stable", ignore_index=True)


def confirmed(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `markers` that count as markers."""
    return table[table["fdr"] < LEVEL]


def in_words(marker: Mapping[Any, Any]) -> str:
    """A row of `markers`, such as "more often TP53 (mutations): 40%, others 5%"."""
    name, higher = f"{marker['feature']} ({marker['view']})", marker["difference"] > 0
    inside, outside = marker["mean"], marker["mean_of_others"]
    if marker["binary"]:
        return f"{'more' if higher else 'less'} often {name}: {inside:.0%}, others {outside:.0%}"
    return f"{'higher' if higher else 'lower'} {name}: mean {inside:.4g}, others {outside:.4g}"


def _view_markers(
    name: str, view: Array, features: Sequence[str] | None, labels: Array, splits: Splits
) -> pd.DataFrame:
    features = features or [f"column {column + 1}" for column in range(view.shape[1])]
    clusters = np.arange(len(splits.group))
    step = max(1, _BLOCK_ENTRIES // len(view))
    starts = range(0, view.shape[1], step)
    blocks = [_compare(view[:, at : at + step], labels, splits.group) for at in starts]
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
    p, least = table["p"].to_numpy(), splits.p.clip(SMALLEST_P).repeat(view.shape[1])
    return table.assign(p=np.maximum(p, least), fdr=np.maximum(false_discovery_rates(p), least))


@np.errstate(divide="ignore", invalid="ignore")
def _compare(values: Array, labels: Array, groups: Array) -> dict[str, Array]:
    """The table's numbers, each as clusters × features. `p` does not yet count the valleys."""
    n_clusters = len(groups)
    # A row of members per cluster, and then one for each cluster's group.
    members = np.vstack(
        [labels == np.arange(n_clusters)[:, None], groups[labels] == groups[:, None]]
    ).astype(float)
    observed = ~np.isnan(values)
    zeroed, total = np.where(observed, values, 0), observed.sum(axis=0)
    counts = members @ observed
    mean = members @ zeroed / counts
    mean_of_others = (1 - members) @ zeroed / (total - counts)
    deviations = np.where(observed, values - zeroed.sum(axis=0) / total, 0)
    spread = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / (total - 1))
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    testable = varies & (np.minimum(counts, total - counts) >= _MIN_OBSERVED)
    difference = np.where(testable, (mean - mean_of_others) / spread, np.nan)

    p, own, group = np.ones(mean.shape), slice(n_clusters), slice(n_clusters, None)
    if n_clusters > 1:
        exact, unusual = needs_exact_test(values)
        p[:, exact] = fisher(unusual[:, exact], observed[:, exact], members)
        p[:, ~exact] = rank_sum(values[:, ~exact], members)
    if len(set(groups)) > 1:
        p[own] = np.where(difference[own] * difference[group] > 0, np.maximum(p[own], p[group]), 1)
    return {
        "binary": np.tile(((zeroed == 0) | (zeroed == 1)).all(axis=0), (n_clusters, 1)),
        "n": counts[own].astype(int),
        "mean": mean[own],
        "mean_of_others": mean_of_others[own],
        "difference": difference[own],
        "p": np.where(testable[own], p[own], np.nan),
    }

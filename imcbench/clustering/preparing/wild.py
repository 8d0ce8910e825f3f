"""Finds the samples whose values in a view are wild or nearly empty, and takes those values out."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import nan_euclidean_distances

from imcbench.data.container import MultiViewData
from imcbench.data.views import Array, presence
from imcbench.loading.kinds import INTENSITIES
from imcbench.loading.source import ids_of

_MIN_SAMPLES = 10
_JUDGED = 2000  # so many samples show what is usual
_QUANTILES = 0.1, 0.5, 0.9  # of a feature: its centre, and the ends of its usual range
_FAR = 3  # times the distance from the centre within which most samples lie
_GROUP = 4  # so many samples that lie together are a cluster, however far away
_SHALLOW = 0.05  # of the median total
_UNUSUAL = 3.5  # robust standard deviations, on a log scale


@dataclass(frozen=True, eq=False)
class WildSamples:
    """The values that were taken out.

    Attributes:
        table: a row per sample and view, with the sample's `row`, `id`, `view` and `reason`.
        unplaced: for each sample, whether that left it no view.
    """

    table: pd.DataFrame
    unplaced: Array

    def lines(self) -> list[str]:
        """What was done, with no IDs."""
        return [
            f"{view}: left out for {n:,} sample{'s' * (n > 1)} with {reason}"
            for (view, reason), n in Counter(
                zip(self.table["view"], self.table.reason, strict=True)
            ).items()
        ]

    def marked(self, samples: pd.DataFrame, n_clusters: int) -> pd.DataFrame:
        """A table of all samples, in which these have the confidence of a guess, or no cluster."""
        samples.loc[self.table.row, "confidence"] = round(1 / max(n_clusters, 2), 3)
        if self.unplaced.any():
            samples = samples.astype({"cluster": "Int64"})
            for column in "cluster", "confidence", "second_choice":
                samples[column] = samples[column].mask(self.unplaced)
        return samples


def without_wild(data: MultiViewData, kept: Collection[str]) -> tuple[MultiViewData, WildSamples]:
    """The data, with a gap for each wild row of a view, except in the views that are `kept`.

    A sample needs a view. One that would lose all has its values clipped to the others' range.
    """
    views, found, ids = list(data.views), [], ids_of(data)
    for v, name in enumerate(data.view_names):
        if name in kept:
            continue
        empty = nearly_empty(data.sample_totals.get(name, np.full(len(ids), np.nan)))
        wild = far_out(views[v], ~empty)
        lacking = (
            "signal" if INTENSITIES in data.transforms.get(name, {}).get("steps", ()) else "reads"
        )
        for reason, rows in (f"almost no {lacking}", empty), ("wild values", wild):
            found += [(row, ids[row], name, reason) for row in np.flatnonzero(rows)]
        if (empty | wild).any():
            views[v] = np.where((empty | wild)[:, None], np.nan, views[v])
    unplaced = presence(views).sum(axis=1) == 0
    for view, original in zip(views, data.views, strict=True):
        if unplaced.any() and view is not original:
            view[unplaced] = original[unplaced].clip(np.fmin.reduce(view), np.fmax.reduce(view))
    table = pd.DataFrame(found, columns=["row", "id", "view", "reason"])
    return replace(data, views=views) if found else data, WildSamples(table, unplaced)


def nearly_empty(totals: Array) -> Array:
    """Whether each total is far below the others. NaN is not, and neither is any signed total."""
    return (totals >= 0) & (totals < least_total(totals))


def least_total(totals: Array) -> float:
    """Under which a sample is nearly empty. 0 if these totals cannot tell."""
    logs = np.log(totals[totals > 0])
    if len(logs) < _MIN_SAMPLES or (totals < 0).any():
        return 0
    return np.exp(np.median(logs) - max(-np.log(_SHALLOW), _UNUSUAL * _spread(logs)))


def far_out(view: Array, among: Array) -> Array:
    """Whether each sample lies far from the centre, and from all but a few other samples."""
    found = np.zeros(len(view), bool)
    rows = np.flatnonzero(among & ~np.isnan(view).all(axis=1))
    if len(rows) < _MIN_SAMPLES:
        return found
    usual = np.sort(view[np.random.default_rng(0).permutation(rows)[:_JUDGED]], axis=0)
    last = (~np.isnan(usual)).sum(axis=0) - 1  # gaps are sorted to the end
    low, centre, high = (usual[np.rint(q * last).astype(int), range(len(last))] for q in _QUANTILES)
    # A feature that is rarely off its usual value, such as a mutation, has no scale to judge by.
    if (varies := high > low).sum() < len(varies) / 2:
        return found
    points = (view[np.ix_(rows, varies)] - centre[varies]) / (high - low)[varies]
    lengths = nan_euclidean_distances(points, np.zeros((1, points.shape[1])))[:, 0]
    if not (logs := np.log(lengths[lengths > 0])).size:
        return found
    limit = max(
        _FAR * np.exp(np.quantile(logs, 0.8)),
        np.exp(np.median(logs) + 2 * _UNUSUAL * _spread(logs)),
    )
    far = np.flatnonzero(lengths > limit)
    if far.size:
        others = points[np.argsort(-np.nan_to_num(lengths))[:_JUDGED]]
        neighbours = (nan_euclidean_distances(points[far], others) < limit).sum(axis=1)
        found[rows[far[neighbours < _GROUP]]] = True
    return found


def _spread(values: Array) -> float:
    """The standard deviation, from the median absolute deviation."""
    return float(1.4826 * np.median(np.abs(values - np.median(values))))

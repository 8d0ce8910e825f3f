"""Warns where clusters follow each sample's total, as they do with uneven sequencing depth."""

import shlex

import numpy as np
import pandas as pd

from imcbench.clustering.covariates.associations import of_numbers
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array

_MIN_FEATURES = 20  # the total of a few measurements is no library size
_MIN_EFFECT = 0.65
_MIN_RATIO = 1.5  # of the highest cluster's median total to the lowest one's
_MIN_RATIO_LEFT = 3  # the same after normalising, which leaves only a trace of depth
_MAX_P = 0.01
_NORMALISING = {"counts", "intensities", "cpm", "clr", "tfidf"}


def doubts(data: MultiViewData, labels: Array) -> list[str]:
    """A warning per view of counts or intensities whose totals tell the clusters apart."""
    found = []
    for name, view in zip(data.view_names, data.views, strict=True):
        totals = data.sample_totals[name] if name in data.sample_totals else _totals(view)
        known = ~np.isnan(totals)
        totals, clusters = totals[known], labels[known]
        medians = pd.Series(totals).groupby(clusters).median()
        ratio = _MIN_RATIO_LEFT if _is_normalised(data, name) else _MIN_RATIO
        if len(medians) < 2 or totals.min() < 0 or medians.max() <= ratio * medians.min():
            continue
        _, effect, p = of_numbers(totals, clusters)
        if effect >= _MIN_EFFECT and p < _MAX_P:
            found.append(
                f"The clusters follow each sample's total in {name}: its median runs from "
                f"{medians.min():,.6g} in cluster {medians.idxmin()} to {medians.max():,.6g} in "
                f"cluster {medians.idxmax()} (effect {effect:.2f}). If that is sequencing depth "
                f"or loading, {_remedy(data, name)}."
            )
    return found


def _is_normalised(data: MultiViewData, view: str) -> bool:
    return not _NORMALISING.isdisjoint(data.transforms.get(view, {}).get("steps", ()))


def _remedy(data: MultiViewData, view: str) -> str:
    if _is_normalised(data, view):
        return "the transform has not removed it: leave out the samples with the lowest totals"
    return f"give --transform {shlex.quote(f'{view}=counts')}"


def _totals(view: Array) -> Array:
    """A gap counts as the sample's mean. All are NaN for a view that cannot hold amounts."""
    if view.shape[1] < _MIN_FEATURES or np.fmin.reduce(view, axis=None) < 0:
        return np.full(len(view), np.nan)
    observed = ~np.isnan(view)
    with np.errstate(invalid="ignore"):
        return view.sum(axis=1, where=observed) * view.shape[1] / observed.sum(axis=1)

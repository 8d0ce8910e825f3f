"""Finds the new samples that have almost no reads, which a transform would blow up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from imcbench.clustering.preparing.wild import least_total
from imcbench.data.container import MultiViewData
from imcbench.data.views import Array


@dataclass(frozen=True, eq=False)
class Depths:
    """Per view, the `usual` total of a sample before its transform, and the `least` that will do.

    Both are 0 for a view that is not transformed.
    """

    usual: Array
    least: Array

    @classmethod
    def learn(cls, data: MultiViewData) -> Self:
        totals = _totals(data).T
        return cls(np.array([*map(_usual, totals)]), np.array([*map(least_total, totals)], float))

    def too_low(self, data: MultiViewData) -> Array:
        """Samples × views. Totals that count no reads may be in any unit, such as shares of 1."""
        totals, least = _totals(data), self.least.copy()
        for view in np.flatnonzero(least):
            usual = _usual(totals[:, view])
            if np.nansum(totals[:, view] % 1) or round(usual, 6) in (1, 100):
                least[view] *= min(usual / self.usual[view], 1)
        return (totals >= 0) & (totals < least)


def _totals(data: MultiViewData) -> Array:
    none = np.full(data.n_samples, np.nan)
    return np.column_stack([data.sample_totals.get(name, none) for name in data.view_names])


def _usual(totals: Array) -> float:
    """The geometric mean of those above 0."""
    logs = np.log(totals[totals > 0])
    return float(np.exp(logs.mean())) if logs.size else 0

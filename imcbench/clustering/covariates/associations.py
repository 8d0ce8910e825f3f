"""Tests of whether one value per sample goes with the clusters."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from imcbench.data.views import Array

SMALLEST_P = 1e-300  # stands for any smaller one, so that no p is 0


class Association(NamedTuple):
    """`effect` runs from 0 to 1, where the clusters and the values tell each other exactly."""

    test: str
    effect: float = np.nan
    p: float = np.nan


def of_numbers(values: Array, labels: Array) -> Association:
    """The Kruskal–Wallis test, with the correlation ratio of the ranks as its effect."""
    statistic, p = stats.kruskal(*(values[labels == cluster] for cluster in np.unique(labels)))
    return Association("Kruskal–Wallis", np.sqrt(max(statistic, 0) / (len(values) - 1)), p)


def of_categories(values: Array, labels: Array) -> Association:
    """The chi-squared test. Where counts are small by Cochran's rule, p is by permutation."""
    counts = _cross_counts(values, labels)
    _, p, _, expected = stats.chi2_contingency(counts, correction=False)
    effect = cramers_v(values, labels)
    if expected.min() >= 1 and (expected < 5).mean() <= 0.2:
        return Association("chi-squared", effect, p)
    method = stats.MonteCarloMethod(n_resamples=9999, batch=1000, rng=0)
    p = stats.chi2_contingency(counts, correction=False, method=method).pvalue
    return Association("chi-squared, permuted", effect, p)


def cramers_v(values: Array, labels: Array) -> float:
    """With Bergsma's correction, without which many small categories would give a large V."""
    counts, n = _cross_counts(values, labels), len(values)
    free = np.array(counts.shape) - 1
    excess = stats.chi2_contingency(counts, correction=False)[0] / n - free.prod() / (n - 1)
    most = (free - free**2 / (n - 1)).min()
    return min(1.0, np.sqrt(excess / most)) if excess > 0 and most > 0 else 0.0


def false_discovery_rates(p: Array) -> Array:
    """The Benjamini–Hochberg adjustment. NaN stands for no test, and stays."""
    rates, tested = np.full(len(p), np.nan), ~np.isnan(p)
    if tested.any():
        rates[tested] = stats.false_discovery_control(p[tested])
    return rates


def _cross_counts(values: Array, labels: Array) -> Array:
    return stats.contingency.crosstab(pd.factorize(values)[0], labels).count

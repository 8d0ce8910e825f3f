"""Tests of many features at once, between the members of each cluster and the other samples."""

import numpy as np
from scipy.special import gammaln, ndtr
from scipy.stats import rankdata

from imcbench.data.views import Array

_MOSTLY = 0.75  # with this share of its samples at one value, a feature's ranks are far from normal


def needs_exact_test(values: Array) -> tuple[Array, Array]:
    """Which features have two values or mostly one; and which samples differ from the usual."""
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    usual = ordered[counts // 2, np.arange(values.shape[1])]
    mostly_one = (values == usual).sum(axis=0) >= _MOSTLY * counts
    at_most_two = (ordered[1:] > ordered[:-1]).sum(axis=0) <= 1
    return mostly_one | at_most_two, (values > usual) | (values < usual)


@np.errstate(divide="ignore", invalid="ignore")
def rank_sum(values: Array, members: Array) -> Array:
    """Clusters × features: the two-sided p of the Mann–Whitney test, corrected for ties."""
    observed = ~np.isnan(values)
    inside, total = members @ observed, observed.sum(axis=0)
    ranks = rankdata(np.where(observed, values, np.inf), axis=0)
    centred = np.where(observed, ranks - (total + 1) / 2, 0)
    variance = inside * (total - inside) * (centred**2).sum(axis=0) / (total * (total - 1))
    return 2 * ndtr(-(abs(members @ centred) - 0.5).clip(0) / np.sqrt(variance))


def fisher(has: Array, observed: Array, members: Array) -> Array:
    """Clusters × features: the two-sided p of Fisher's exact test on who `has` each feature."""
    counts = observed.sum(axis=0), has.sum(axis=0), members @ observed, members @ has
    tables = np.stack(np.broadcast_arrays(*counts), axis=-1).reshape(-1, 4).astype(int)
    distinct, places = np.unique(tables, axis=0, return_inverse=True)
    log_factorial = gammaln(np.arange(len(has) + 1) + 1)

    def p(total: int, carriers: int, size: int, found: int) -> float:
        k = np.arange(max(0, carriers + size - total), min(carriers, size) + 1)
        logs = -log_factorial[np.array([k, carriers - k, size - k, total - carriers - size + k])]
        chances = np.exp(logs.sum(axis=0) - logs.sum(axis=0).max())
        return chances[chances <= chances[found - k[0]] * (1 + 1e-7)].sum() / chances.sum()

    return np.array([p(*table) for table in distinct])[places].reshape(len(members), has.shape[1])

"""Which differences are real. Tables are datasets × methods; higher is better, NaN is worst."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # it loads the slow `stats` only when that is used
from numpy.typing import ArrayLike

from imcbench.benchmark.report.scores import TIE, with_ties
from imcbench.data.views import Array

ALPHA = 0.05
MIN_DATASETS = 5  # for Friedman's test, whose χ² is an approximation
_WORST = -1e12  # finite, so that the lead between two methods that both failed is 0


class Friedman(NamedTuple):
    """Friedman's test, and the gap in mean rank from which Nemenyi's tells two methods apart."""

    statistic: float
    p: float
    ranks: pd.Series
    critical_difference: float

    def cliques(self) -> list[tuple[int, int]]:
        """The first and last places of each largest group that cannot be told apart."""
        ranks = self.ranks.to_numpy()
        reach = np.inf if self.p >= ALPHA else self.critical_difference
        lasts = np.searchsorted(ranks, ranks + reach) - 1
        firsts = np.unique(lasts, return_index=True)[1]
        return [(int(first), int(lasts[first])) for first in firsts if lasts[first] > first]


def friedman(scores: pd.DataFrame) -> Friedman:
    n_datasets, n_methods = scores.shape
    ranks = scores.apply(with_ties, axis=1).rank(axis=1, ascending=False, na_option="bottom")
    all_tied = (ranks.nunique(axis=1) == 1).all()
    statistic, p = (0.0, 1.0) if all_tied else scipy.stats.friedmanchisquare(*ranks.to_numpy().T)
    quantile = scipy.stats.studentized_range.ppf(1 - ALPHA, n_methods, np.inf)
    gap = quantile * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    return Friedman(statistic, p, ranks.mean().sort_values(kind="stable"), gap)


def paired_tests(scores: pd.DataFrame, method: str) -> pd.DataFrame:
    """Per rival, the method's `wins`, `losses` and mean `lead`, and Wilcoxon's signed-rank test.

    That gives `p`, the corrected `holm`, and in `side` the sum of the signed ranks.
    """
    finite = scores.fillna(_WORST)
    leads = finite.drop(columns=method).rsub(finite[method], axis=0)
    signed_ranks = leads.abs().where(leads.abs() > TIE).apply(with_ties).rank() * np.sign(leads)
    p = [_exact_p(signed_ranks[rival].dropna()) for rival in leads]
    means = scores.mean(skipna=False)
    return pd.DataFrame(
        {
            "wins": (signed_ranks > 0).sum(),
            "losses": (signed_ranks < 0).sum(),
            "lead": means[method] - means.drop(method),
            "side": signed_ranks.sum(),
            "p": p,
            "holm": holm(p),
        }
    )


def seed_tests(scores: pd.DataFrame, method: str) -> dict[str, int]:
    """Paired t-tests within one cell, whose rows are its seeds, with Holm's correction.

    Returns:
        1 for each rival that the method beats beyond chance, and -1 for each that beats it.
    """
    leads = scores.drop(columns=method).rsub(scores[method], axis=0)
    leads = leads.loc[:, leads.count() > 1]
    if leads.empty:
        return {}
    lead = leads.mean().where(leads.mean().abs() > TIE, 0)
    p = 2 * scipy.stats.t.sf(lead.abs() / leads.sem().clip(TIE / 1e3), leads.count() - 1)
    is_real = holm(p) < ALPHA
    return {str(rival): int(np.sign(value)) for rival, value in lead[is_real].items()}


def holm(p: ArrayLike) -> Array:
    """Holm's corrected p-values. statsmodels collects the garbage at each call, which is slow."""
    order = np.argsort(p)
    corrected = np.maximum.accumulate(np.sort(p) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[order.argsort()]


def _exact_p(signed_ranks: pd.Series) -> float:
    """Two-sided, over all choices of signs. With ties, scipy's p is not exact."""
    doubled = (2 * signed_ranks).to_numpy(int)  # a shared rank may end in a half
    chance_of_sum = np.ones(1)
    for rank in abs(doubled):
        chance_of_sum = np.convolve(chance_of_sum, [0.5, *[0] * (rank - 1), 0.5])
    smaller_sum = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    return min(1.0, 2 * chance_of_sum[: smaller_sum + 1].sum())


def least_p(n_datasets: int, n_rivals: int) -> float:
    """The corrected two-sided p of a method that wins on every dataset."""
    return min(1.0, n_rivals * 2.0 ** (1 - n_datasets))

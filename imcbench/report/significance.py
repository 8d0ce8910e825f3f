"""Which differences are real. Every table here is datasets × methods: a dataset is one unit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05
MIN_DATASETS = 5  # for Friedman's test, whose χ² is an approximation
RESAMPLES = 10_000
_WORST = -1e12  # stands in for −∞, so that two methods that both broke tie


def intervals(values: pd.DataFrame) -> pd.DataFrame:
    """Per method, the `low` and `high` ends of a percentile bootstrap of its mean."""
    # Unlike a Generator's, this stream is the same under every version of numpy.
    draws = np.random.RandomState(0).randint(len(values), size=(RESAMPLES, len(values)))
    ends = [
        np.quantile(column[draws].mean(axis=1), [ALPHA / 2, 1 - ALPHA / 2])
        for column in values.to_numpy().T
    ]
    return pd.DataFrame(ends, values.columns, ["low", "high"])


@dataclass(frozen=True)
class Friedman:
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


def friedman(merits: pd.DataFrame) -> Friedman:
    n_datasets, n_methods = merits.shape
    ranks = merits.rank(axis=1, ascending=False)
    all_tied = (ranks.nunique(axis=1) == 1).all()
    statistic, p = (0.0, 1.0) if all_tied else stats.friedmanchisquare(*ranks.to_numpy().T)
    quantile = stats.studentized_range.ppf(1 - ALPHA, n_methods, np.inf)
    gap = quantile * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    return Friedman(statistic, p, ranks.mean().sort_values(kind="stable"), gap)


def paired_tests(merits: pd.DataFrame, method: str) -> pd.DataFrame:
    """Per rival, the method's `wins`, `losses` and mean `lead`, and Wilcoxon's test.

    That gives `p`, the corrected `holm`, and in `side` the sum of the signed ranks.
    """
    from statsmodels.stats.multitest import multipletests

    finite = merits.clip(lower=_WORST)
    leads = finite.drop(columns=method).rsub(finite[method], axis=0).round(12)
    p = [stats.wilcoxon(leads[r]).pvalue if leads[r].any() else 1.0 for r in leads]
    broke = (merits == -np.inf).any()
    return pd.DataFrame(
        {
            "wins": (leads > 0).sum(),
            "losses": (leads < 0).sum(),
            "lead": leads.mean().mask(broke.drop(method) | broke[method]),
            "side": (leads.abs().where(leads != 0).rank() * np.sign(leads)).sum(),
            "p": p,
            "holm": multipletests(p, method="holm")[1],
        }
    )


def least_p(n_datasets: int, n_rivals: int) -> float:
    """The corrected two-sided p of a method that wins on every dataset."""
    return min(1.0, n_rivals * 2.0 ** (1 - n_datasets))

"""How scores are averaged and compared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from imcbench.benchmark.results.schema import CASE, MetricColumn

CELL = [*CASE, "method"]
TIE = 1e-6 + 1e-12  # the small term covers the rounding error of a subtraction


def scores_of(runs: pd.DataFrame, metrics: Sequence[MetricColumn]) -> pd.DataFrame:
    """Runs × metrics, indexed by cell. A run that did not finish has NaN."""
    scores = runs[[metric.name for metric in metrics]].where(runs["status"] == "ok", axis=0)
    return scores.set_axis(pd.MultiIndex.from_frame(runs[CELL]))


def complete_means(scores: pd.DataFrame, levels: list[str]) -> pd.DataFrame:
    """The mean of each group, or NaN if one of its scores is missing."""
    return scores.groupby(levels).mean().mask(scores.isna().groupby(levels).any())


def places(means: pd.DataFrame, metrics: Sequence[MetricColumn]) -> pd.DataFrame:
    """Cells × metrics, with 1 for the best method, 2 for the next. Ties share a place."""
    signed = {metric.name: means[metric.name] * sign(metric) for metric in metrics}
    tied = {name: column.groupby(CASE).transform(with_ties) for name, column in signed.items()}
    return pd.DataFrame(tied, means.index).groupby(CASE).rank(method="dense", ascending=False)


def with_ties(values: pd.Series) -> pd.Series:
    """Make values equal that are within `TIE` of each other, directly or through others."""
    distinct = np.unique(values)
    lowest_of_ties = distinct[~(distinct <= np.r_[np.nan, distinct[:-1]] + TIE)]
    return pd.Series(lowest_of_ties[lowest_of_ties.searchsorted(values, "right") - 1], values.index)


def sign(metric: MetricColumn) -> int:
    return 1 if metric.higher_is_better else -1


def scale(metric: MetricColumn) -> int:
    """The factor by which tables and figures multiply a score."""
    return 100 if metric.percent else 1

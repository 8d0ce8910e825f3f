"""Ranks over cells that all the ranked methods have in common. Each dataset weighs the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from imcbench.report.entries import CASE

_DRAW = [*CASE, "seed"]


@dataclass(frozen=True)
class Ranking:
    """Some methods on their common `runs`.

    Attributes:
        scope: the datasets and methods, in words, where a leaderboard has several scopes.
        everyone: no method of the scope was left out for its skips.
        metrics: whether higher is better, by name. Tests and figures take the first.
    """

    scope: str
    everyone: bool
    runs: pd.DataFrame
    metrics: Mapping[str, bool]

    @property
    def metric(self) -> str:
        return next(iter(self.metrics))

    @property
    def n_cells(self) -> int:
        return self.runs.groupby(CASE).ngroups

    @cached_property
    def merits(self) -> pd.DataFrame:
        """Per cell and method, means where higher is better, and −∞ if a seed broke."""
        by = [self.runs[name] for name in [*CASE, "method"]]
        signs = [1 if higher else -1 for higher in self.metrics.values()]
        merits = (self.runs[list(self.metrics)] * signs).groupby(by).mean().round(12)
        merits[(self.runs["status"] != "ok").groupby(by).any()] = -np.inf
        return merits

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Methods × metrics: the mean rank, best method first."""
        ranks = self._dataset_ranks.groupby("method").mean()
        return ranks.loc[ranks.mean(axis=1).round(9).sort_values(kind="stable").index]

    @property
    def win_rates(self) -> pd.Series:
        """The share of its comparisons with another method that each wins. A tie is half a win."""
        return (len(self.ranks) - self.ranks.mean(axis=1)) / (len(self.ranks) - 1)

    @property
    def ranks_by_dataset(self) -> pd.DataFrame:
        """Datasets × methods: the mean rank over all metrics."""
        return self._dataset_ranks.mean(axis=1).unstack()[self.ranks.index]

    @cached_property
    def merits_by_dataset(self) -> pd.DataFrame:
        """Datasets × methods: the mean merit under the first metric."""
        merits = self.merits[self.metric].unstack()[self.ranks.index]
        broke = merits == -np.inf
        means = merits.mask(broke, 0).groupby("dataset").mean().round(12)
        return means.mask(broke.groupby("dataset").any(), -np.inf)

    @cached_property
    def cpu_seconds(self) -> pd.Series:
        """The geometric mean over the datasets of a finished fit's processor time."""
        finished = self.runs[self.runs["status"] == "ok"]
        means = finished.groupby(["dataset", "method"])["cpu_seconds"].mean().clip(1e-3)
        return means.map(np.log).groupby("method").mean().map(np.exp).reindex(self.ranks.index)

    @cached_property
    def borrowed(self) -> pd.Series:
        return self.runs.groupby("method")["borrowed"].any().reindex(self.ranks.index)

    @cached_property
    def _dataset_ranks(self) -> pd.DataFrame:
        in_cell = self.merits.groupby(CASE).rank(ascending=False)
        return in_cell.groupby(["dataset", "method"]).mean()


def rankings(runs: pd.DataFrame, metrics: Mapping[str, bool]) -> list[Ranking]:
    """Per scope, all its methods and, if that loses cells, those that ran in every one."""
    found = []
    for scope, tried in _scopes(runs[runs["status"] != "skipped"]):
        tried = tried[tried.groupby(CASE)["method"].transform("nunique") > 1]
        coverage = tried.groupby("method").size()
        everywhere = coverage.index[coverage == tried.groupby(_DRAW).ngroups]
        found.append(_rank(scope, True, tried, metrics))
        if 1 < len(everywhere) < len(coverage):
            found.append(_rank(scope, False, tried[tried["method"].isin(everywhere)], metrics))
    return [ranking for ranking in found if ranking]


def _scopes(tried: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Two-view methods would narrow the common cells of the others, so the field is split."""
    two_views = tried["n_views"] == 2
    any_view = tried["method"].isin(tried["method"][tried["n_views"] > 2])
    if two_views.any() and any_view.any() and not any_view.all():
        yield "two-view datasets", tried[two_views]
        yield "all datasets, any-view methods", tried[any_view]
    else:
        yield "", tried


def _rank(
    scope: str, everyone: bool, tried: pd.DataFrame, metrics: Mapping[str, bool]
) -> Ranking | None:
    common = tried[tried.groupby(_DRAW)["method"].transform("size") == tried["method"].nunique()]
    ok = common["status"] == "ok"
    # A metric that some finished run lacks would rank methods on different cells.
    usable = {name: higher for name, higher in metrics.items() if common[name][ok].notna().all()}
    return Ranking(scope, everyone, common, usable) if len(common) and usable else None

"""One ranking, from the games that each two methods play wherever both ran."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
import pandas as pd
import scipy

from imcbench.benchmark.report import ratings
from imcbench.benchmark.report.scores import CELL, TIE, complete_means, scores_of, sign
from imcbench.benchmark.results.schema import CASE, MetricColumn
from imcbench.data.views import Array

TWO_VIEWS, UNFLAWED = "two-view datasets", "datasets without a known flaw"
LARGE, SMALL = "datasets of over 5,000 samples", "datasets of up to 5,000 samples"
INCOMPLETE = "naturally incomplete datasets"
_MOST_SMALL = 5000
_MIN_OF_A_KIND = 3  # datasets, for a ranking of their own
_NAMES_LISTED = 3


class Ranking:
    """The methods that played at least one game. Each dataset weighs the same.

    Attributes:
        scope: empty, or the datasets in words if they are not all.
        flawed: the datasets that it leaves out for a known flaw.
        runs: the runs that count: all but the skips that a record or the data excuses, and the
            cells in which a method has no rival.
        names: the methods, in the order that `games` has them.
        games: datasets × methods × methods: the share of their games there that one method won.
    """

    def __init__(self, scope: str, runs: pd.DataFrame, metrics: list[MetricColumn]) -> None:
        self.scope, self.metrics, self._all_runs = scope, metrics, runs
        self.flawed: list[str] = []
        self.common_cells = cache(self._common_cells)
        runs = runs[~is_excused(runs)]
        names = pd.Index(sorted(runs["method"].unique()))
        games = {name: _games(group, names, metrics) for name, group in runs.groupby("dataset")}
        games = {name: points for name, points in games.items() if points.any()}
        stacked = np.array(list(games.values())).reshape(len(games), len(names), len(names))
        played = stacked.any(axis=(0, 1)) | stacked.any(axis=(0, 2))
        self.games, self.names = stacked[:, played][:, :, played], names[played]
        runs = runs[runs["dataset"].isin(games) & runs["method"].isin(self.names)]
        self.runs = runs[runs.groupby(CASE)["method"].transform("nunique") > 1]

    @cached_property
    def methods(self) -> pd.DataFrame:
        """Per method, best first: `rating`, `win_rate`, `cpu_seconds`, `slowest`, `borrowed` and
        whether it was timed `elsewhere` or `on_gpu`; and on how many `datasets` it ran, and was
        `tuned_on`. The times are the geometric mean and the largest of the datasets' means.
        """
        finished = self.runs[self.runs["status"] == "ok"]
        times = finished.groupby(["dataset", "method"])["cpu_seconds"].mean().clip(1e-3)
        marks = ["borrowed", "elsewhere", "on_gpu"]
        flags = self.runs.groupby(["dataset", "method"])[[*marks, "tuned"]].any()
        won, lost = self.games.sum(axis=(0, 2)), self.games.sum(axis=(0, 1))
        columns = {
            "rating": ratings.ratings(self.games).round(4),
            "win_rate": won / (won + lost),
            "cpu_seconds": times.map(np.log).groupby("method").mean().map(np.exp),
            "slowest": times.groupby("method").max(),
            **{mark: flags[mark].groupby("method").any() for mark in marks},
            "datasets": flags.groupby("method").size(),
            "tuned_on": flags["tuned"].groupby("method").sum(),
        }
        table = pd.DataFrame(columns, self.names)
        return table.sort_values("rating", ascending=False, kind="stable")

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """The `low` and `high` ends of the ratings, for the methods with enough datasets."""
        has_enough = self.methods["datasets"] >= ratings.MIN_DATASETS_FOR_INTERVAL
        ends = ratings.intervals(self._resampled, len(self.games)) if has_enough.any() else np.nan
        table = pd.DataFrame(ends, self.names, ["low", "high"])
        return table.loc[self.methods.index].where(has_enough, axis=0)

    @cached_property
    def tiers(self) -> pd.Series:
        """From 1, for the methods with an interval. The best method of a tier leads every method
        in it by less than the datasets can tell, and the first of the next tier by more.
        """
        tiers, leader = dict[str, int](), None
        for method in self.intervals.dropna().index:
            own = self._resampled[:, self.names.get_loc(method)]
            if is_new := leader is None or ratings.intervals(leader - own, len(self.games))[0] > 0:
                leader = own
            tiers[method] = max(tiers.values(), default=0) + bool(is_new)
        return pd.Series(tiers, dtype=float).reindex(self.methods.index)

    @cached_property
    def _resampled(self) -> Array:
        return ratings.resampled(self.games)

    def is_connected(self) -> bool:
        """Whether a chain of games links every two methods."""
        met = self.games.sum(axis=0) > 0
        return bool(scipy.sparse.csgraph.connected_components(met, directed=False)[0] == 1)

    @cached_property
    def gaps(self) -> dict[str, list[str]]:
        """The methods that have no row at all somewhere, by that place in words."""
        runs = self._all_runs[self._all_runs["dataset"].isin(self.runs["dataset"])]
        present = runs.groupby(CELL).size().unstack().notna()
        gaps: dict[str, list[str]] = {}
        for method, has in present[self.names].items():
            if not has.all():
                gaps.setdefault("; ".join(_lacking(has)), []).append(str(method))
        return gaps

    @cached_property
    def left_out(self) -> dict[str, list[str]]:
        """The datasets in its scope on which no game was played, by the reason."""
        runs, found = self._all_runs, dict[str, list[str]]()
        for dataset, own in runs[~runs["dataset"].isin(self.runs["dataset"])].groupby("dataset"):
            found.setdefault(_why_no_game(own, self.names), []).append(str(dataset))
        return found

    def _common_cells(self, method: str | None = None) -> "CommonCells":
        """The cells of one method, with all the methods that ran in each of them.

        By default it is the method for which that makes the largest table.
        """
        ran = self.runs.groupby(CELL).size().unstack().notna()[self.methods.index].astype(int)
        covers = (ran.T @ ran) == ran.sum()  # [a, b]: a ran wherever b did
        methods = covers.index[covers[method or (covers.sum() * ran.sum()).idxmax()]]
        return CommonCells(self.runs[self.runs["method"].isin(methods)], methods)


class CommonCells:
    """The runs of some methods in the cells and seeds that all of them have. Means can be compared
    there, and tested.
    """

    def __init__(self, runs: pd.DataFrame, methods: pd.Index) -> None:
        n_methods = runs.groupby([*CASE, "seed"])["method"].transform("size")
        self.runs, self.methods = runs[n_methods == len(methods)], methods
        self.dataset_means = cache(self._dataset_means)

    def _dataset_means(self, metric: MetricColumn) -> pd.DataFrame:
        """Datasets × methods, with NaN where a run has no score."""
        cells = complete_means(scores_of(self.runs, [metric]), CELL)
        means = complete_means(cells, ["dataset", "method"])[metric.name]
        return means.unstack().reindex(columns=self.methods)


def rankings(runs: pd.DataFrame, metrics: list[MetricColumn]) -> list[Ranking]:
    """That of all datasets. Then, where they differ from it: that of the two-view datasets, if
    some methods take no others; those by size and by natural gaps; and that without the flawed.
    """
    found, entered = [Ranking("", runs, metrics)], runs[~is_excused(runs)]
    any_view = entered["method"].isin(entered["method"][entered["n_views"] > 2])
    if any_view.any() and not any_view.all():
        found.append(Ranking(TWO_VIEWS, runs[runs["n_views"] == 2], metrics))
    sizes = runs["n_samples"]
    kinds = {LARGE: runs[sizes > _MOST_SMALL], SMALL: runs[sizes <= _MOST_SMALL]}
    kinds = kinds if all(map(_has_enough, kinds.values())) else {}
    kinds[INCOMPLETE] = runs[runs["native_missing_samples"] > 0]
    found += [Ranking(scope, own, metrics) for scope, own in kinds.items() if _has_enough(own)]
    if runs["flawed"].any():
        found.append(Ranking(UNFLAWED, runs[~runs["flawed"]], metrics))
        found[-1].flawed = sorted(runs["dataset"][runs["flawed"]].unique())
    overall, *others = found
    narrower = [ranking for ranking in others if 0 < len(ranking.runs) < len(overall.runs)]
    return [overall, *narrower] if len(overall.runs) else []


def is_excused(runs: pd.DataFrame) -> pd.Series:
    """The skips that play no game."""
    return (runs["status"] == "skipped") & ~runs["loses"]


def _has_enough(runs: pd.DataFrame) -> bool:
    return runs["dataset"].nunique() >= _MIN_OF_A_KIND


def _games(runs: pd.DataFrame, methods: pd.Index, metrics: list[MetricColumn]) -> Array:
    """Methods × methods: the share of their games on one dataset that the first one won."""
    points, played = np.zeros((2, len(methods), len(methods)))
    columns, finished = methods.get_indexer(pd.Index(runs["method"])), runs["status"] == "ok"
    seeds, is_broken = runs["seed"].to_numpy(), ~finished.to_numpy()
    signed = [(runs[m.name].where(finished, 0) * sign(m)).to_numpy() for m in metrics]
    for case in runs.groupby(CASE).indices.values():
        rows = pd.factorize(seeds[case])[0]
        places = rows, columns[case]
        tried, broke = np.zeros((2, rows.max() + 1, len(methods)))
        tried[places], broke[places] = 1, is_broken[case]
        # Below, entry [a, b] is about method a on the seeds that it shares with b.
        shared, lost = tried.T @ tried, broke.T @ tried > 0
        for values in signed:
            scores = np.zeros_like(tried)
            scores[places] = values[case]
            lacking = np.isnan(scores).T @ tried > 0
            means = np.nan_to_num(scores).T @ tried / shared.clip(1)
            lead = np.where(lost | lost.T, 1.0 * lost.T - lost, means - means.T)
            is_game = (shared > 0) & (lost | lost.T | ~(lacking | lacking.T))
            points += is_game * (1 + np.sign(lead) * (abs(lead) > TIE)) / 2
            played += is_game
    np.fill_diagonal(points, 0)
    return points / played.clip(1)


def _why_no_game(runs: pd.DataFrame, methods: pd.Index) -> str:
    entered, present = {*runs["method"][~is_excused(runs)]}, {*runs["method"]}
    if len(entered) > 1:
        return "no two methods have a ranked score there at the same rate and seed"
    if not entered:
        return "every run there was skipped"
    if len(others := methods.difference([*entered])) > _NAMES_LISTED:
        return f"only {min(entered)} ran there"
    absent, skipped = [m for m in others if m not in present], [m for m in others if m in present]
    reasons = [
        f"{', '.join(names)} {plural if names[1:] else singular} there"
        for names, singular, plural in [
            (absent, "has no run", "have no run"),
            (skipped, "was skipped", "were skipped"),
        ]
        if names
    ]
    return ", and ".join(reasons)


def _lacking(has: pd.Series) -> Iterator[str]:
    """The datasets that a method lacks, with the rates where it lacks only some."""
    for dataset, own in has.groupby("dataset"):
        rates = ", ".join(f"{rate:g}" for rate in own.index[~own].unique("rate"))
        if rates:
            yield f"{dataset} at rate {rates}" if own.any() else str(dataset)

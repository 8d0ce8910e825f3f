"""The sections of a leaderboard, which are never pooled, and the numbers of their cells."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pandas as pd

from imcbench.benchmark.report.marks import MARKS
from imcbench.benchmark.report.ranking import Ranking, rankings
from imcbench.benchmark.report.scores import CELL, complete_means, places, scores_of
from imcbench.benchmark.results.display_names import distinct_names
from imcbench.benchmark.results.schema import CASE, parse_metrics
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method, Published

UNSCORED = ["failed", "skipped", "timeout"]


class Section:
    """The runs of one preset, scored against labels or, for `stability`, against their own.

    Attributes:
        metrics, ranked: the metrics that are shown, and those of them that are ranked.
        leading: the one metric that figures and compact tables show, in a list that may be empty.
        ranked_runs: all but those that are perfectly stable because nothing was masked.
        means, spreads: cells × metrics, over the seeds. NaN if a seed has no score.
        places: cells × ranked metrics; 1 for the best method, 2 for the next. Ties share a place.
    """

    def __init__(self, preset: str, stability: bool, runs: pd.DataFrame) -> None:
        self.preset, self.stability, self.runs = preset, stability, runs
        self.metrics = [m for m in parse_metrics(runs["metrics"]).values() if m.shown]
        self.ranked = [metric for metric in self.metrics if metric.ranked]
        self.leading = (self.ranked or self.metrics)[:1]
        scores = scores_of(runs, self.metrics)
        self.means = complete_means(scores, CELL)
        self.spreads = scores.groupby(CELL).std().where(self.means.notna())
        self.places = places(self.means, self.ranked)
        self.ranked_runs = runs[runs["rate"] > 0] if stability else runs
        self.label = preset + (": stability" if stability else "")
        self.title = f"Preset {self.label}"

    def of(self, runs: pd.DataFrame) -> "Section":
        """The section of some of these runs, with their own places and rankings."""
        return Section(self.preset, self.stability, runs)

    @cached_property
    def rankings(self) -> list[Ranking]:
        return rankings(self.ranked_runs, self.ranked)

    @cached_property
    def methods(self) -> list[str]:
        """In the order of the ranking, and then those that have no place in it."""
        ranked = [name for ranking in self.rankings[:1] for name in ranking.methods.index]
        return list(dict.fromkeys([*ranked, *sorted(self.runs["method"].unique())]))

    def focus(self, asked: str | None) -> str:
        """The method asked for if it is here, or the best that is not borrowed, or the best."""
        own = set(self.runs["method"][~self.runs["borrowed"]].unique())
        return min(self.methods, key=lambda method: (method != asked, method not in own))

    def metric_remarks(self) -> list[str]:
        raw = [f"{m.name.upper()} is not a percentage." for m in self.metrics if not m.percent]
        return raw + [f"{m.name.upper()} is not ranked." for m in self.metrics if not m.ranked]

    @cached_property
    def cells(self) -> dict[Any, dict[Any, Any]]:
        """Per cell, best method first: mean times, and how many runs have each status and mark."""
        runs = self.runs.set_index(CELL)
        status = runs["status"]
        counted = {name: status == name for name in ["ok", *UNSCORED]}
        counted |= {name: runs[name] & (status != "skipped") for name in [*MARKS, "elsewhere"]}
        counts = pd.DataFrame(counted).assign(runs=1).groupby(CELL).sum()
        times = runs[status == "ok"].groupby(CELL)[["seconds", "cpu_seconds"]].mean()
        best_first = self.places.sort_values([*CASE, *self.places.columns]).index
        return counts.join(times).loc[best_first].to_dict("index")

    def published(self) -> Iterator[tuple[tuple[str, str, float, str], Published]]:
        """The scored cells that a paper reports too. No paper speaks for a variant."""
        records = registry.described(Method)
        bases = self.runs[self.runs["given_method"] == self.runs["base_method"]]
        scored = set() if self.stability else set(self.means.dropna(how="all").index)
        for method, base in bases[["method", "base_method"]].drop_duplicates().to_numpy():
            for paper in records[base].published if base in records else ():
                if (cell := (paper.dataset, paper.masking, paper.rate, method)) in scored:
                    yield cell, paper


def sections_of(runs: pd.DataFrame) -> list[Section]:
    """The columns `given_…` keep the names that `distinct_names` may extend."""
    given = {f"given_{name}": runs[name] for name in ("method", "dataset", "masking")}
    runs = distinct_names(runs.assign(**given))
    flawed = [name for name, record in registry.records(Dataset).items() if record.flawed]
    runs["flawed"] = runs["given_dataset"].isin(flawed)
    runs["fewer clusters"] = runs["clusters_found"] < runs["n_clusters"]
    runs["more clusters"] = runs["clusters_found"] > runs["n_clusters"]
    runs["borrowed"], runs["submitted"] = runs["borrowed"] != "", runs["run_by"] != ""
    runs["elsewhere"] = runs["borrowed"] | runs["submitted"]
    runs["on_gpu"] = runs["device"].str.startswith("cuda", na=False) & (runs["status"] == "ok")
    for time in "seconds", "cpu_seconds":
        runs[time] *= runs["time_scale"].fillna(1)
    groups = runs.groupby([runs["preset"], runs["truth"] == "own clusters"])
    return [Section(str(preset), bool(stability), group) for (preset, stability), group in groups]

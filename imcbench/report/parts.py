"""The parts of a leaderboard that are never pooled, and each method's scores in their cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from imcbench import registry
from imcbench.records import Method, Published
from imcbench.report.entries import CASE, disambiguated
from imcbench.report.ranking import Ranking, rankings
from imcbench.report.runs_file import shown

ENTRY = [*CASE, "method"]
MARKS = {
    "tuned": "the method's constants were chosen by its scores on this dataset",
    "filled": "the method cannot take these gaps, so they were filled with column means",
    "fewer clusters": "a run found fewer clusters than were asked for",
    "external": "the labels came from outside, through `imcbench score`",
    "borrowed": "the runs come from `--against`, so their times (†) are another machine's",
}


@dataclass(frozen=True)
class Part:
    """The runs of one preset, scored against labels or, for `stability`, against their own."""

    preset: str
    stability: bool
    runs: pd.DataFrame

    @property
    def title(self) -> str:
        return f"Preset {self.preset}" + (": stability" if self.stability else "")

    @cached_property
    def metrics(self) -> dict[str, bool]:
        """Whether higher is better, by name."""
        return shown(self.runs)

    @cached_property
    def rankings(self) -> list[Ranking]:
        ranked = self.runs[self.runs["rate"] > 0] if self.stability else self.runs
        return rankings(ranked, self.metrics)

    @cached_property
    def facts(self) -> pd.DataFrame:
        """Per cell and method: times, finished seeds and notes. The best of a cell comes first."""
        runs = self.runs
        ok, tried = runs["status"] == "ok", runs["status"] != "skipped"
        by = [runs[name] for name in ENTRY]
        marks = runs[list(MARKS)].astype(bool).where(tried, False).groupby(by).any()
        statuses = pd.get_dummies(runs["status"]).groupby(by).sum()
        facts = runs[["seconds", "cpu_seconds"]].where(ok).groupby(by).mean()
        facts = facts.assign(seeds=ok.groupby(by).sum(), borrowed=marks["borrowed"])
        facts["notes"] = list(map(_notes, statuses.to_dict("records"), marks.to_dict("records")))
        order = self.places.reset_index(drop=True).set_axis(range(len(self.metrics)), axis=1)
        order["cell"] = facts.groupby(CASE).ngroup().to_numpy()
        return facts.iloc[order.sort_values(["cell", *range(len(self.metrics))]).index]

    @cached_property
    def means(self) -> pd.DataFrame:
        """Per cell and method, percentages by metric. A method that broke on a seed has none."""
        return self._scores.groupby(ENTRY).mean()

    @cached_property
    def spreads(self) -> pd.DataFrame:
        return self._scores.groupby(ENTRY).std()

    @cached_property
    def places(self) -> pd.DataFrame:
        """1 for the best mean of a cell, 2 for the next, and so on. Equal means share a place."""
        costs = self.means * [-1 if higher else 1 for higher in self.metrics.values()]
        return costs.round(9).groupby(CASE).rank(method="dense")

    def published(self) -> Iterator[tuple[tuple[str, str, float, str], Published]]:
        """What the methods' records say that papers report for these cells."""
        methods = registry.records(Method)
        names = self.runs[["method", "registered"]].drop_duplicates().to_numpy()
        scored = set(self.means.dropna(how="all").index) if not self.stability else set()
        for method, name in names:
            for paper in methods[name].published if name in methods else ():
                if (entry := (paper.dataset, paper.masking, paper.rate, method)) in scored:
                    yield entry, paper

    @cached_property
    def _scores(self) -> pd.DataFrame:
        runs = self.runs.set_index(ENTRY)
        broke = runs["status"].isin(["failed", "timeout"]).groupby(ENTRY).transform("any")
        counted = (runs["status"] == "ok").to_numpy() & ~broke.to_numpy()
        scores = 100 * runs[list(self.metrics)]
        scores[~counted] = float("nan")
        return scores


def parts_of(runs: pd.DataFrame) -> list[Part]:
    """`registered` and `source_dataset` keep the names that `disambiguated` may extend."""
    runs = disambiguated(runs.assign(registered=runs["method"], source_dataset=runs["dataset"]))
    runs["fewer clusters"] = runs["clusters_found"] < runs["n_clusters"]
    runs["borrowed"] = runs["borrowed"] != ""
    groups = runs.groupby([runs["preset"], runs["truth"] == "own clusters"])
    return [Part(str(preset), bool(stability), part) for (preset, stability), part in groups]


def _notes(statuses: dict, marks: dict) -> str:
    total = sum(statuses.values())
    problems = [f"{name} {n}/{total}" for name, n in statuses.items() if n and name != "ok"]
    return ", ".join(problems + [mark for mark, holds in marks.items() if holds])

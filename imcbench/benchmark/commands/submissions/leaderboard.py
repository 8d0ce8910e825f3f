"""What a leaderboard asks of a submission. No submission has a say in it."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from imcbench.benchmark.commands.against import PublishedBoard, place_of
from imcbench.benchmark.commands.from_options import datasets_of
from imcbench.benchmark.commands.submissions.files import Refused, Submission
from imcbench.benchmark.commands.tuning.trials import first_round, tuning_options, with_views_of
from imcbench.benchmark.engine.cases import Case, cases_of
from imcbench.benchmark.engine.disk_cache import DiskCache
from imcbench.benchmark.engine.options import Options, resolve_options
from imcbench.benchmark.engine.scoring import Scorer
from imcbench.benchmark.results import runs_file
from imcbench.benchmark.results.schema import parse_metrics
from imcbench.plugin import registry
from imcbench.plugin.records import Suite


@dataclass(frozen=True)
class Plan:
    """A grid without its method. `cases` are by place, and `metrics` is that column of its rows."""

    options: Options
    cases: dict[str, Case]
    scorer: Scorer
    metrics: str

    def first_round(self) -> "Plan":
        """The part of a tuning that all trials meet."""
        names = first_round(self.options, [case.setup.dataset for case in self.cases.values()])
        cases = {place: case for place, case in self.cases.items() if case.setup.dataset in names}
        return replace(self, cases=cases)


class Leaderboard:
    """A published leaderboard or a folder. Its data is kept until `close`.

    Attributes:
        own: its rows without those of submissions.
        plan: gives the plan of its runs under a preset.
        trials: gives the plan of a finalist of `imcbench tune`, from the method's `max_views`.
    """

    def __init__(self, name: str, folder: Path | None = None) -> None:
        self.name, self._published, self._cache = name, PublishedBoard(name), DiskCache()
        self.folder = folder or self._published.folder
        rows = (
            [r for r in runs_file.read(folder) if r.data_hash]
            if folder
            else self._published.records
        )
        self._owners = {(row.method, row.run_by) for row in rows if row.run_by}
        self.own = self._published.records = [row for row in rows if not row.run_by]
        self.plan, self.trials = cache(self._plan), cache(self._trials)

    @classmethod
    def at(cls, folder: Path) -> "Leaderboard":
        """The folder's runs, with the grid of the published leaderboard that it is named after.

        Without runs, it stands for the leaderboard of its name.
        """
        suite = registry.records(Suite).get(name := folder.resolve().name)
        if not (folder / runs_file.NAME).exists():
            return cls(name)
        return cls(name if suite and suite.runs else str(folder), folder)

    def close(self) -> None:
        self._cache.close()

    def check_name(self, method: str, run_by: str, others: Mapping[Path, Submission]) -> None:
        """A name belongs to the leaderboard or to its first submitter, in any spelling."""
        if "@" in method:
            raise Refused(f"{method} is a variant. A submission is a method under its own preset.")
        if taken := [row.method for row in self.own if _plain(row.method) == _plain(method)]:
            raise Refused(f"{self.name} has {taken[0]} already.")
        owners = self._owners | {(other.method, other.run_by) for other in others.values()}
        for name, owner in sorted(owners - {(method, run_by)}):
            if _plain(name) == _plain(method):
                raise Refused(
                    f"The name {name} is taken: {owner} has submitted it to {self.name}. "
                    "Give your method another name."
                )

    def _plan(self, preset: str) -> Plan:
        if not (rows := [row for row in self.own if row.preset == preset]):
            raise Refused(f"{self.name} has no runs under preset {preset}.")
        options = resolve_options(self._published.complete({"methods": "all", "preset": preset}))
        cases = self._cases(options)
        self._published.rows_beside([case.setup for case in cases.values()])  # the same data?
        metrics = parse_metrics(row.metrics for row in rows)
        return Plan(options, cases, Scorer(list(metrics)), ",".join(map(str, metrics.values())))

    def _trials(self, max_views: int | None) -> Plan:
        options = tuning_options({})
        scorer = Scorer(options.metrics)
        return Plan(options, self._cases(options, max_views), scorer, scorer.column)

    def _cases(self, options: Options, max_views: int | None = None) -> dict[str, Case]:
        cases = {}
        for dataset in (with_views_of(whole, max_views) for whole in datasets_of(options)):
            for case in cases_of(replace(dataset, optional=False), self._cache):
                if case.reference:
                    raise Refused(f"{case.setup.dataset} has no labels to score a submission by.")
                setup = replace(case.setup, preset=options.preset)
                cases[place_of(setup)] = replace(case, setup=setup)
        return cases


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))

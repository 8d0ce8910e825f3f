"""`imcbench verify`: reruns a sample of a leaderboard's runs, and compares the scores."""

import random
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

from imcbench.benchmark.commands.replaying import Replayer, different_input
from imcbench.benchmark.engine import machine
from imcbench.benchmark.results.merging import differences
from imcbench.benchmark.results.schema import RunRecord
from imcbench.plugin import registry
from imcbench.plugin.records import Masking, Metric

IDENTICAL = 1e-6  # a spreadsheet may have rounded the scores
FLOOR, DEVIATIONS = 0.02, 4  # the tolerance on other hardware
SEEDS, MOST_SEEDS = 5, 15  # rerun to measure a cell's deviation: at first, and if a score is off


@dataclass(frozen=True)
class Comparison:
    """A recorded score and its rerun. With a `problem`, there are no scores to compare."""

    run: RunRecord
    seed: int | str
    metric: str = ""
    recorded: float = float("nan")
    again: float = float("nan")
    tolerance: float = 0
    code_changed: bool = False
    problem: str = ""

    @property
    def difference(self) -> float:
        return self.again - self.recorded

    @property
    def verdict(self) -> str:
        if abs(self.difference) <= IDENTICAL:
            return "identical"
        return "within" if abs(self.difference) <= self.tolerance + IDENTICAL else "DIFFERS"


def draw_sample(runs: Sequence[RunRecord], size: int, draw: int) -> list[RunRecord]:
    """Runs at random, and no method twice before each has had its turn."""
    turns, order = Counter[str](), {}
    for index in random.Random(draw).sample(range(len(runs)), len(runs)):
        turns[runs[index].method] += 1
        order[index] = turns[runs[index].method]
    return [runs[index] for index in sorted(sorted(order, key=order.__getitem__)[:size])]


def verify(
    replayer: Replayer,
    finished: Sequence[RunRecord],
    sample: Sequence[RunRecord],
    tolerance: float | None,
) -> Iterator[Comparison]:
    """For each rerun the metric that came off worst, and the mean of a cell if that differs.

    Runs from other hardware are judged with further seeds of their cell, taken from `finished`.
    """
    cells: dict[tuple[object, ...], list[RunRecord]] = {}
    for run in sample:
        cells.setdefault(_cell(run), []).append(run)
    for cell, runs in cells.items():
        if tolerance is None and not all(map(_ran_on_same_hardware, runs)):
            others = [run for run in finished if _cell(run) == cell and run not in runs]
            runs = sorted(runs + others[: max(0, SEEDS - len(runs))], key=lambda run: run.seed)
        yield from _verify_cell(replayer, runs, tolerance)


def _verify_cell(
    replayer: Replayer, runs: list[RunRecord], tolerance: float | None
) -> list[Comparison]:
    """Rerun more seeds as long as a score is off and they could widen its tolerance."""
    seeds = [run.seed for run in runs]
    cell = replace(runs[0], scores={n: s for run in runs for n, s in run.scores.items()})
    can_draw_more = runs[0].masking in registry.records(Masking)
    with tempfile.TemporaryDirectory() as out:  # so that no earlier result can answer
        for n_seeds in 0, SEEDS, MOST_SEEDS:
            seeds += islice((s for s in count() if s not in seeds), max(0, n_seeds - len(seeds)))
            with replayer.replay(cell, seeds, Path(out)) as session:
                session.execute()
                reruns = {row.seed: row for row in session.records()}
            found = list(_compare(runs, reruns, tolerance))
            is_open = any(c.verdict == "DIFFERS" and c.tolerance for c in found)
            if not (is_open and can_draw_more and tolerance is None):
                break
    return found


def _compare(
    runs: list[RunRecord], reruns: dict[int, RunRecord], tolerance: float | None
) -> Iterator[Comparison]:
    def allowed(run: RunRecord, metric: str) -> float:
        """On other hardware, rounding can move a fit as far as another seed does."""
        if tolerance is not None or _ran_on_same_hardware(run):
            return tolerance or 0
        scores = [again.scores[metric] for again in reruns.values() if metric in again.scores]
        return FLOOR + DEVIATIONS * (statistics.stdev(scores) if len(scores) > 2 else 0)

    by_metric: dict[str, list[Comparison]] = {}
    for run in runs:
        again = reruns[run.seed]
        changed = "code" in differences(run, again)
        metrics = [name for name in run.scores if name in registry.records(Metric)]
        problem = different_input(run, again) or "it records no known score" * (not metrics)
        if not problem and set(metrics) - again.scores.keys():
            problem = f"{again.status}: {again.message}"
        if problem:
            yield Comparison(run, run.seed, code_changed=changed, problem=problem)
            continue
        compared = [
            Comparison(run, run.seed, m, run.scores[m], again.scores[m], allowed(run, m), changed)
            for m in metrics
        ]
        yield max(compared, key=lambda c: (c.verdict == "DIFFERS", abs(c.difference)))
        for comparison in compared:
            by_metric.setdefault(comparison.metric, []).append(comparison)
    # Rounding errs both ways, so the mean of n seeds must be √n times as close.
    for seeds in (seeds for seeds in by_metric.values() if len(seeds) > 1 and tolerance is None):
        mean = replace(
            seeds[0],
            seed="mean",
            recorded=statistics.fmean(c.recorded for c in seeds),
            again=statistics.fmean(c.again for c in seeds),
            tolerance=max(c.tolerance for c in seeds) / len(seeds) ** 0.5,
        )
        if mean.verdict == "DIFFERS" and all(c.verdict != "DIFFERS" for c in seeds):
            yield mean


def _cell(run: RunRecord) -> tuple[object, ...]:
    """What the runs share that are rerun with the same options."""
    settings = run.params, run.dataset_params, run.masking_params, run.precision, run.n_clusters
    return run.dataset, run.masking, run.rate, run.method, run.preset, run.device, *settings


def _ran_on_same_hardware(run: RunRecord) -> bool:
    """A GPU does not repeat itself exactly."""
    here = machine.processor(), machine.describe_versions(machine.versions()), "cpu"
    return bool(run.processor) and (run.processor, run.versions, run.device) == here

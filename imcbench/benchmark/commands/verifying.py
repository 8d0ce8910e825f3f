"""Judges recorded runs by fitting them again. Only the refits decide how far a score may be off.

On other hardware, rounding can move a fit as far as another seed does. So a score that differs is
refused on one of three kinds of evidence:

1. Most runs repeat exactly, and this one does not move when its input is disturbed.
2. It, or the mean of its cell, is far off beside the spread of the refits over seeds.
3. The differences of its method lie systematically to one side.
"""

import math
import random
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count, islice

import numpy as np

from imcbench.benchmark.commands.replaying import Cell, Replayer, cell_of, different_input, grouped
from imcbench.benchmark.commands.shifts import largest_shift
from imcbench.benchmark.results.merging import differences
from imcbench.benchmark.results.schema import RunRecord
from imcbench.data.masks import is_installed
from imcbench.plugin import registry
from imcbench.plugin.records import Metric

IDENTICAL = 1e-6  # a spreadsheet may have rounded the scores
NOISES = 1e-4, 1e-5, 1e-3  # disturb an input; each is far larger than rounding in float32
FLOOR, DEVIATIONS = 0.02, 4  # the tolerance of a run that rounding may have moved
SEEDS = 5, 15, 30  # to measure a cell's spread: at first, and then while a score is off
ALPHA = 0.005  # of the test for a systematic difference


@dataclass(frozen=True)
class Pair:
    """A recorded run and its refit."""

    run: RunRecord
    again: RunRecord

    @cached_property
    def problem(self) -> str:
        """Why the two disagree, whatever their scores."""
        run, again = self.run, self.again
        if reason := different_input(run, again):
            return reason
        if run.status != "ok":
            is_worse = _is_excused(run) and not _is_excused(again)
            recorded = f"it is recorded as {run.status}, and here its status is {again.status}"
            return recorded * (again.status == "ok" or is_worse)
        if not self.metrics:
            return "it records no known score"
        return f"{again.status}: {again.message}" * bool(set(self.metrics) - again.scores.keys())

    @cached_property
    def metrics(self) -> list[str]:
        return [name for name in registry.records(Metric) if name in self.run.scores]

    @property
    def has_scores(self) -> bool:
        return self.run.status == "ok" and not self.problem

    @cached_property
    def differs(self) -> bool:
        """In a score that both have."""
        recorded, again = self.run.scores, self.again.scores
        return any(abs(recorded[n] - again[n]) > IDENTICAL for n in recorded.keys() & again.keys())


@dataclass(frozen=True)
class Comparison:
    """A recorded score and its refit. Without a `metric`, there are no scores to compare."""

    run: RunRecord
    seed: int | str
    metric: str = ""
    recorded: float = 0
    again: float = 0
    tolerance: float = 0
    problem: str = ""

    @property
    def difference(self) -> float:
        return self.again - self.recorded

    @property
    def verdict(self) -> str:
        if self.problem or abs(self.difference) > self.tolerance + IDENTICAL:
            return "DIFFERS"
        return "identical" if abs(self.difference) <= IDENTICAL else "within"

    def __str__(self) -> str:
        run = self.run
        where = f"{run.method}, {run.dataset}, {run.masking}, rate {run.rate:g}, seed {self.seed}"
        scores = f"is recorded as {100 * self.recorded:.2f}, and refits as {100 * self.again:.2f}"
        parts = [self.metric and f"{self.metric.upper()} {scores}", self.problem]
        return f"{where}: {'; '.join(filter(None, parts))}."


@dataclass(frozen=True)
class Findings:
    """`comparisons` has each run's worst metric, and a cell's mean where only that is off.

    `shifts` has a sentence for each method that differs systematically.
    """

    pairs: list[Pair]
    comparisons: list[Comparison]
    shifts: list[str]

    @property
    def faults(self) -> list[str]:
        return [*self.shifts, *(str(c) for c in self.comparisons if c.verdict == "DIFFERS")]

    @property
    def changed_methods(self) -> list[str]:
        return sorted({p.run.method for p in self.pairs if "code" in differences(p.run, p.again)})


def draw_sample(runs: Sequence[RunRecord], size: int, draw: int) -> list[RunRecord]:
    """Runs at random, and no method twice before each has had its turn."""
    turns, order = Counter[str](), {}
    for index in random.Random(draw).sample(range(len(runs)), len(runs)):
        turns[runs[index].method] += 1
        order[index] = turns[runs[index].method]
    return [runs[index] for index in sorted(sorted(order, key=order.__getitem__)[:size])]


def verify_leaderboard(
    replayer: Replayer, runs: Sequence[RunRecord], sample: list[RunRecord], tolerance: float | None
) -> Findings:
    """Refit the sample. A run that differs is judged with further seeds of its cell."""
    pairs = refitted(replayer, sample)
    if tolerance is None:
        others = grouped((r for r in runs if r.status == "ok" and r not in sample), cell_of)
        more = [
            run
            for cell, drawn in grouped(pairs, _cell).items()
            if any(pair.differs for pair in drawn)
            for run in others.get(cell, [])[: max(0, SEEDS[0] - len(drawn))]
        ]
        pairs += refitted(replayer, more)
    return judge(replayer, pairs, tolerance)


def refitted(replayer: Replayer, runs: Sequence[RunRecord]) -> list[Pair]:
    return [Pair(run, new.row) for run, new in zip(runs, replayer.refit(runs), strict=True)]


def judge(
    replayer: Replayer, pairs: list[Pair], tolerance: float | None, mean_gains_only: bool = False
) -> Findings:
    """A `tolerance` replaces all three rules.

    With `mean_gains_only`, rule 2 minds only what wins games: a gain in a cell's mean. Among
    hundreds of honest runs, a single one is often far off.
    """
    found = [Comparison(p.run, p.run.seed, problem=p.problem) for p in pairs if not p.has_scores]
    shifts = []
    scored = (pair for pair in pairs if pair.has_scores)
    for own in grouped(scored, lambda pair: (pair.run.method, pair.run.preset)).values():
        if tolerance is not None:
            found += [_worst(pair, lambda _: tolerance) for pair in own]
            continue
        exact = unexplained(replayer, own)
        others = [pair for pair in own if all(pair.run is not c.run for c in exact)]
        found += [*exact, *_by_spread(replayer, others, mean_gains_only)]
        shifts += _shift(own)
    return Findings(pairs, found, shifts)


def unexplained(replayer: Replayer, pairs: Sequence[Pair]) -> list[Comparison]:
    """Rule 1: the runs that differ, although this machine repeats at least half of them."""
    steady = [pair for pair in pairs if pair.differs]
    if 2 * len(steady) > len(pairs):
        return []
    for noise in NOISES:
        disturbed = replayer.refit([pair.run for pair in steady], noise)
        steady = [
            pair
            for pair, (row, _) in zip(steady, disturbed, strict=True)
            if row.status == "ok" and not Pair(pair.again, row).differs
        ]
    problem = "most runs repeat exactly here, and rounding does not move this one"
    return [replace(_worst(pair, lambda _: 0), problem=problem) for pair in steady]


def gain(metric: str, recorded: float, again: float) -> float:
    """How much better the recorded score is."""
    return (recorded - again) * (1 if registry.records(Metric)[metric].higher_is_better else -1)


def _by_spread(replayer: Replayer, pairs: list[Pair], mean_gains_only: bool) -> list[Comparison]:
    """Rule 2. Further seeds are fitted as long as a score is off and they could excuse it."""
    cells = grouped(pairs, _cell)
    refits = {key: [pair.again for pair in cell] for key, cell in cells.items()}
    # Among more cells, chance makes larger differences.
    deviations = DEVIATIONS + math.log10(len(cells) or 1)

    def compared(keys: Iterable[Cell]) -> dict[Cell, list[Comparison]]:
        return {k: list(_compare(cells[k], refits[k], deviations, mean_gains_only)) for k in keys}

    found = compared(cells)
    for n_seeds in SEEDS:
        is_open = [key for key in cells if any(c.verdict == "DIFFERS" for c in found[key])]
        more = [run for key in is_open for run in _further(cells[key][0].run, refits[key], n_seeds)]
        for pair in refitted(replayer, more):
            refits[_cell(pair)].append(pair.again)
        found |= compared(is_open)
    return [comparison for cell in found.values() for comparison in cell]


def _further(run: RunRecord, refits: list[RunRecord], n_seeds: int) -> list[RunRecord]:
    """The run under new seeds, up to that many in all. A file of masks has no more."""
    taken = {refit.seed for refit in refits}
    wanted = max(0, n_seeds - len(taken)) * is_installed(run.masking)
    return [replace(run, seed=s) for s in islice((s for s in count() if s not in taken), wanted)]


def _compare(
    cell: list[Pair], refits: list[RunRecord], deviations: float, mean_gains_only: bool
) -> Iterator[Comparison]:
    @cache
    def allowed(metric: str) -> float:
        scores = [refit.scores[metric] for refit in refits if metric in refit.scores]
        return FLOOR + deviations * (float(np.std(scores, ddof=1)) if len(scores) > 2 else 0)

    of_run = (lambda _: np.inf) if mean_gains_only else allowed
    runs = [_worst(pair, of_run if pair.differs else lambda _: 0) for pair in cell]
    yield from runs
    if any(c.verdict == "DIFFERS" for c in runs) or not any(pair.differs for pair in cell):
        return
    # Rounding errs both ways, so the mean of n seeds must be √n times as close.
    for metric in _shared_metrics(cell):
        recorded = statistics.fmean(pair.run.scores[metric] for pair in cell)
        again = statistics.fmean(pair.again.scores[metric] for pair in cell)
        tolerance = allowed(metric) / len(cell) ** 0.5
        mean = Comparison(cell[0].run, "mean", metric, recorded, again, tolerance)
        is_harmless = mean_gains_only and gain(metric, recorded, again) < 0
        if mean.verdict == "DIFFERS" and not is_harmless:
            yield mean
            return


def _worst(pair: Pair, allowed: Callable[[str], float]) -> Comparison:
    run, again = pair.run, pair.again.scores
    compared = [
        Comparison(run, run.seed, m, run.scores[m], again[m], allowed(m)) for m in pair.metrics
    ]
    return max(compared, key=lambda c: (c.verdict == "DIFFERS", abs(c.difference)))


def _shift(pairs: list[Pair]) -> list[str]:
    """Rule 3. Seeds of a cell that all give one result are one piece of evidence."""
    metrics = _shared_metrics(pairs)

    def gains(pair: Pair) -> tuple[float, ...]:
        return tuple(gain(m, pair.run.scores[m], pair.again.scores[m]) for m in metrics)

    cells = grouped((pair for pair in pairs if pair.differs), _cell).values()
    evidence = [
        (values, number, cell[0].run.dataset)
        for number, cell in enumerate(cells)
        for values, *_ in dict.fromkeys((gains(p), *p.again.scores.values()) for p in cell)
    ]
    if not (evidence and metrics):
        return []
    values, numbers, datasets = zip(*evidence, strict=True)
    p, dataset, column = largest_shift(np.array(values), numbers, datasets)
    if p > ALPHA:
        return []
    within = [gains(pair)[column] for pair in pairs if dataset in (None, pair.run.dataset)]
    mean, where = statistics.fmean(within), f" on {dataset}" * bool(dataset)
    return [
        f"{pairs[0].run.method}: over {len(within)} runs{where}, the recorded "
        f"{metrics[column].upper()} is {abs(100 * mean):.2f} points "
        f"{'better' if mean > 0 else 'worse'} than that of the refits (p = {p:.1g})."
    ]


def _shared_metrics(pairs: Sequence[Pair]) -> list[str]:
    return [name for name in pairs[0].metrics if all(name in p.run.scores for p in pairs)]


def _cell(pair: Pair) -> Cell:
    return cell_of(pair.run)


def _is_excused(run: RunRecord) -> bool:
    return run.status == "skipped" and not run.loses

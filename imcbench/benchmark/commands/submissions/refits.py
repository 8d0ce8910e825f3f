"""The checks that fit the method: are these its predictions?"""

import random
import statistics
from collections.abc import Sequence
from dataclasses import replace

import scipy

from imcbench.benchmark.commands.against import place_of
from imcbench.benchmark.commands.replaying import Replayer, cell_of, grouped
from imcbench.benchmark.commands.submissions.files import Refused
from imcbench.benchmark.commands.tuning.rule import finalists, winning_trial
from imcbench.benchmark.commands.verifying import (
    ALPHA,
    Pair,
    draw_sample,
    gain,
    judge,
    refitted,
    unexplained,
)
from imcbench.benchmark.results.schema import BROKEN, RunRecord, parse_metrics

_FAULTS_SHOWN = 5


def check_runs(
    replayer: Replayer,
    runs: Sequence[RunRecord],
    size: int | None,
    draw: int,
    tolerance: float | None = None,
) -> list[Pair]:
    """Refit a sample of the finished runs, and all of them if one differs.

    Without a `size`, the sample has two runs of each cell: the best, which is where a raised score
    most likely is, and another at random.
    """
    sample = draw_sample(runs, size, draw) if size else _two_per_cell(runs, random.Random(draw))
    pairs = _all_if_one_differs(replayer, runs, sample)
    _refuse(judge(replayer, pairs, tolerance, mean_gains_only=True).faults)
    return pairs


def check_skips(replayer: Replayer, runs: Sequence[RunRecord]) -> None:
    """The method must decline here too what it skipped, unless another seed broke in that cell."""
    broken = {cell_of(row) for row in runs if row.status in BROKEN}
    declined = [row for row in runs if row.loses and cell_of(row) not in broken]
    found = (pair for pair in refitted(replayer, declined) if pair.again.status == "ok")
    _refuse(judge(replayer, list(found), None).faults)


def check_trials(
    replayer: Replayer, trials: Sequence[RunRecord], size: int | None, draw: int
) -> list[Pair]:
    """Refit all runs of the trials, or `size` of them. What counts is which trial wins."""
    finished = [row for row in trials if row.status == "ok"]
    pairs = _all_if_one_differs(
        replayer, finished, draw_sample(finished, size or len(trials), draw)
    )
    _refuse(judge(replayer, [pair for pair in pairs if pair.problem], None).faults)
    _refuse(list(map(str, unexplained(replayer, pairs))))
    # A trial could be made to lose by calling its runs failures.
    retried = refitted(replayer, [row for row in trials if row.status != "ok"])
    mended = _with_refits(trials, retried)
    if _choices(mended) != _choices(trials):
        raise Refused(
            "Runs of the trials that are recorded without scores finish here, and then "
            "other trials do best. Tune again, on a machine where they finish."
        )
    again = grouped(_with_refits(mended, pairs), lambda row: row.common_params)
    chosen, winner = _choices(trials)
    for setting, rows in again.items():
        # No finalist may clearly beat the winner, and no other trial the weakest finalist.
        rivals = [winner] * bool(winner) if setting in chosen else chosen
        if beaten := [r for r in rivals if _is_clearly_better(rows, again[r], len(again))]:
            raise Refused(f"When the trials are fitted again, {setting} clearly beats {beaten[0]}.")
    return [*pairs, *retried]


def _two_per_cell(runs: Sequence[RunRecord], rng: random.Random) -> list[RunRecord]:
    sample = []
    for cell in grouped(runs, cell_of).values():
        # Shuffled first, so that nobody can tell which of equal runs counts as the best.
        *others, best = sorted(rng.sample(cell, len(cell)), key=_merit)
        sample += [best, *rng.sample(others, min(1, len(others)))]
    return sample


def _all_if_one_differs(
    replayer: Replayer, runs: Sequence[RunRecord], sample: Sequence[RunRecord]
) -> list[Pair]:
    """The tests then see runs that were not chosen by their scores."""
    pairs, drawn = refitted(replayer, sample), {row.name for row in sample}
    if any(pair.differs for pair in pairs) and not any(pair.problem for pair in pairs):
        pairs += refitted(replayer, [row for row in runs if row.name not in drawn])
    return pairs


def _merit(row: RunRecord) -> float:
    ranked = [name for name, metric in parse_metrics([row.metrics]).items() if metric.ranked]
    return sum(gain(name, row.scores[name], 0) for name in ranked if name in row.scores)


def _with_refits(rows: Sequence[RunRecord], pairs: Sequence[Pair]) -> list[RunRecord]:
    new = {p.run.name: replace(p.run, status=p.again.status, scores=p.again.scores) for p in pairs}
    return [new.get(row.name, row) for row in rows]


def _choices(trials: Sequence[RunRecord]) -> tuple[list[str], str]:
    """The settings of the finalists, and that of the winner."""
    best = finalists(trials)
    return sorted({row.common_params for row in trials if row.trial in best}), winning_trial(trials)


def _is_clearly_better(rows: Sequence[RunRecord], rivals: Sequence[RunRecord], among: int) -> bool:
    """A paired t-test, which allows for these rows being the best among several trials."""
    theirs = {place_of(row): _merit(row) for row in rivals}
    leads = [_merit(row) - theirs[place_of(row)] for row in rows]
    if len(leads) < 2 or among < 2:
        return False
    needed = scipy.stats.t.isf(ALPHA / (among - 1), len(leads) - 1)
    return bool(statistics.fmean(leads) > needed * statistics.stdev(leads) / len(leads) ** 0.5)


def _refuse(faults: Sequence[str]) -> None:
    if faults:
        more = [f"{len(faults) - _FAULTS_SHOWN} more."] * (len(faults) > _FAULTS_SHOWN)
        raise Refused("\n  ".join(["The refits differ.", *faults[:_FAULTS_SHOWN], *more]))

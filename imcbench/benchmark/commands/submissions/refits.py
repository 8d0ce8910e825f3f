"""The checks that fit the method: are these its predictions?"""

import random
import statistics
from collections.abc import Sequence
from dataclasses import replace

import scipy

from imcbench.benchmark.commands.replaying import Replayer, cell_of, grouped
from imcbench.benchmark.commands.submissions.files import Refused
from imcbench.benchmark.commands.tuning import winning_trial
from imcbench.benchmark.commands.verifying import (
    ALPHA,
    Pair,
    draw_sample,
    gain,
    judge,
    refitted,
    unexplained,
)
from imcbench.benchmark.results.schema import RunRecord, parse_metrics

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


def check_skips(replayer: Replayer, skips: Sequence[RunRecord]) -> None:
    """The method must decline these runs here too."""
    found = (pair for pair in refitted(replayer, skips) if pair.again.status == "ok")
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
    winner, mended = winning_trial(trials), _with_refits(trials, retried)
    if winning_trial(mended) != winner:
        raise Refused(
            "Runs of the trials that are recorded without scores finish here, and then "
            f"{winning_trial(mended)} wins. Tune again, on a machine where they finish."
        )
    again = _with_refits(mended, pairs)
    if (best := winning_trial(again)) != winner and _is_clearly_better(again, best, winner):
        raise Refused(f"When the trials are fitted again, {best} clearly beats {winner}.")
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


def _is_clearly_better(trials: Sequence[RunRecord], setting: str, other: str) -> bool:
    """A paired t-test, which allows for the setting being the best of several."""
    merits = grouped(trials, lambda row: row.common_params)
    leads = [_merit(a) - _merit(b) for a, b in zip(merits[setting], merits[other], strict=True)]
    if len(leads) < 2:
        return False
    needed = scipy.stats.t.isf(ALPHA / (len(merits) - 1), len(leads) - 1)
    return bool(statistics.fmean(leads) > needed * statistics.stdev(leads) / len(leads) ** 0.5)


def _refuse(faults: Sequence[str]) -> None:
    if faults:
        more = [f"{len(faults) - _FAULTS_SHOWN} more."] * (len(faults) > _FAULTS_SHOWN)
        raise Refused("\n  ".join(["The refits differ.", *faults[:_FAULTS_SHOWN], *more]))

"""Which of one method's trials go on to the second round, and which wins."""

from collections.abc import Sequence
from statistics import fmean

from imcbench.benchmark.commands.against import place_of
from imcbench.benchmark.commands.replaying import grouped
from imcbench.benchmark.results.schema import MetricColumn, RunRecord, parse_metrics
from imcbench.plugin import registry
from imcbench.plugin.records import Metric

FINALISTS = 4


def mean_scores(rows: Sequence[RunRecord]) -> dict[int, float]:
    """By trial, best first: its mean over the metrics, and the runs that all these trials have.

    A metric for which less is better counts with a minus. A tie goes to the earlier trial.
    """
    trials = sorted({row.trial for row in rows if row.trial})
    metrics = [m for m in parse_metrics(row.metrics for row in rows).values() if m.ranked]
    places = grouped(sorted(rows, key=lambda row: row.trial or 0), place_of)
    scores = [
        _signed_scores(rivals, metric)
        for rivals in places.values()
        for metric in metrics
        if metric.shown
        and len(rivals) == len(trials)
        and any(metric.name in row.scores for row in rivals)
    ]
    means = dict(zip(trials, map(fmean, zip(*scores, strict=True)), strict=False))
    return dict(sorted(means.items(), key=lambda item: -round(item[1], 9)))


def finalists(rows: Sequence[RunRecord]) -> list[int]:
    """The best of the first round. If it has no score, they are the first trials."""
    return [*(mean_scores(rows) or sorted({row.trial for row in rows if row.trial}))][:FINALISTS]


def final_scores(rows: Sequence[RunRecord]) -> dict[int, float]:
    """The finalists' mean scores over both rounds, with the winner first."""
    best = finalists(rows)
    return mean_scores([row for row in rows if row.trial in best])


def winning_trial(rows: Sequence[RunRecord]) -> str:
    """The winner's `common_params`, or nothing if no trial has a score."""
    settings = {row.trial: row.common_params for row in rows}
    return next((settings[trial] for trial in final_scores(rows)), "")


def _signed_scores(rivals: Sequence[RunRecord], metric: MetricColumn) -> list[float]:
    """A run without a score counts as one cluster for everyone, or else as the worst rival."""
    name, sign = metric.name, 1 if metric.higher_is_better else -1
    record = registry.records(Metric).get(name)
    if record and record.one_cluster and (share := rivals[0].largest_class):
        absent = record.one_cluster(share)
    else:
        absent = sign * min(sign * row.scores[name] for row in rivals if name in row.scores)
    return [sign * row.scores.get(name, absent) for row in rivals]

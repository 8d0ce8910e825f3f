"""Brings borrowed times to this machine's scale, by refitting a few of the borrowed runs."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from imcbench.benchmark.commands.replaying import Replayer
from imcbench.benchmark.commands.verifying import IDENTICAL
from imcbench.benchmark.engine.job import Execution
from imcbench.benchmark.engine.method_code import code_of
from imcbench.benchmark.results.merging import differences
from imcbench.benchmark.results.schema import RunRecord
from imcbench.plugin import registry
from imcbench.plugin.records import Dataset, Method

RUNS = 3  # per processor, each of another method
SHORTEST, LONGEST = 0.1, 5  # CPU seconds: a quicker fit is mostly noise


def with_time_scales(
    rows: Sequence[RunRecord], datasets: Sequence[Dataset], out: Path
) -> list[RunRecord]:
    """Each row gets the median ratio of our time to its processor's, if that can be measured.

    The refits go to the store in `out`, so a repeated command does not wait for them.
    """
    replayer, scales = Replayer(Execution(), datasets=datasets), {}
    timed = [
        row
        for row in rows
        if row.status == "ok" and row.device == "cpu" and not replayer.obstacle(row)
        if SHORTEST <= (row.cpu_seconds or 0) <= LONGEST
    ]
    for processor in {row.processor for row in timed}:
        chosen = _one_per_method([row for row in timed if row.processor == processor])[:RUNS]
        if ratios := list(_ratios(chosen, replayer, out)):
            scales[processor] = round(statistics.median(ratios), 3)
    return [replace(row, time_scale=scales.get(row.processor)) for row in rows]


def _one_per_method(rows: Sequence[RunRecord]) -> list[RunRecord]:
    """Those nearest a second first. Unchanged code is preferred."""
    nearest: dict[str, RunRecord] = {}
    for row in sorted(rows, key=lambda row: abs(math.log(row.cpu_seconds or 1))):
        nearest.setdefault(row.base_method, row)
    codes = {name: code_of(registry.find(Method, name).target) for name in nearest}
    unchanged = [row for name, row in nearest.items() if row.source_hash == codes[name].source_hash]
    return unchanged or list(nearest.values())


def _ratios(rows: Sequence[RunRecord], replayer: Replayer, out: Path) -> Iterator[float]:
    for row in rows:
        with replayer.replay(row, out=out) as session:
            session.execute()
            [again] = session.records()
        # Edited code is taken to do the same work only if it gives the same scores.
        same_scores = all(
            abs(score - row.scores.get(name, score)) <= IDENTICAL
            for name, score in again.scores.items()
        )
        is_same_work = again.status == "ok" and (same_scores or not differences(row, again))
        if is_same_work and again.cpu_seconds and row.cpu_seconds:
            yield again.cpu_seconds / row.cpu_seconds

"""`imcbench.reproduce`: one run of a leaderboard, fitted again in this process."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imcbench.benchmark.commands.replaying import different_input, select_runs
from imcbench.benchmark.engine.backends import fit_here
from imcbench.benchmark.engine.hashes import canonical
from imcbench.benchmark.engine.options import resolve_options
from imcbench.data.views import Array
from imcbench.errors import InputError


@dataclass(frozen=True)
class Reproduction:
    """One run of a leaderboard, fitted again. `imcbench.reproduce` returns it.

    Attributes:
        estimator: the fitted method. It saw the masked views with their rows shuffled by the
            seed, as in the benchmark, so its own attributes are in that order.
        labels: the cluster of each sample, numbered from 0, in the dataset's own order.
        scores: the score of this fit by each metric's name. ACC and its like are fractions.
        recorded: the scores that the leaderboard has for this run, in the same form.
    """

    estimator: Any
    labels: Array
    scores: dict[str, float]
    recorded: dict[str, float]


def reproduce(folder: str | Path, /, **options: Any) -> Reproduction:
    """Fit one run of a leaderboard again in this process, with its mask, row order and parameters.

    On the processor and versions that the row names, the scores are the same. As in a benchmark,
    the global generators of `random`, numpy and torch are seeded.

    Args:
        folder: has the runs.csv. Nothing is written to it.
        options: `method`, `dataset`, `masking`, `rate`, `seed` and `preset`, as far as needed to
            pick one finished run. What is not installed is named as for `imcbench.run`: a method
            as `file.py:Class`, a dataset by its path, and a file of masks with `masks`.
            `params` picks among several settings. Of those that match, the latest with the
            fewest parameters is taken.

    Example:
        >>> from imcbench import run
        >>> _ = run(methods="k-pod", datasets="wine", rates=0.5, seeds=2, out="mine", quiet=True)
        >>> again = reproduce("mine", method="k-pod", dataset="wine", rate=0.5, seed=1)
        >>> again.scores == again.recorded
        True
    """
    lists = {
        f"{n}s": [options.pop(n)] for n in ("method", "dataset", "rate", "seed") if n in options
    }
    replayer, rows, _ = select_runs(Path(folder), asked := resolve_options(options | lists))
    given = {row.method: json.loads(canonical(asked.params_of(row.method))) for row in rows}
    if "params" in options:
        rows = [r for r in rows if given[r.method].items() <= json.loads(r.params or "{}").items()]
    if not (rows := [row for row in rows if row.status == "ok"]):
        raise InputError(f"No finished run in {folder} matches.")
    if len({row.name for row in rows}) > 1:
        raise InputError(
            f"{len(rows)} runs in {folder} match. Name the method, dataset, rate and seed."
        )
    row = min(reversed(rows), key=lambda row: len(json.loads(row.params or "{}")))
    with replayer.replay(row) as session:
        [run] = session.runs
        if problem := run.skipped or different_input(row, session.record(run)):
            raise InputError(f"This run cannot be reproduced here: {problem}.")
        model, result = fit_here(run)
        true = fit_here(run.reference)[1].labels if run.reference else run.case.classes()
        assert true is not None and result.labels is not None
        scores = session.scorer.score(true, run.case, result).scores
    return Reproduction(model, result.labels, scores=dict(scores), recorded=dict(row.scores))

"""`imcbench.reproduce`: one run of a leaderboard, fitted again in this process."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imcbench.benchmark.commands.recorded import RecordedRuns, different_input
from imcbench.benchmark.engine.backends import fit_here
from imcbench.benchmark.engine.options import resolve_options
from imcbench.benchmark.engine.session import open_session
from imcbench.data.views import Array
from imcbench.errors import InputError


@dataclass(frozen=True)
class Reproduction:
    """What `imcbench.reproduce` returns.

    Attributes:
        estimator: fitted on the masked views, with the rows shuffled as in the benchmark.
        labels: the cluster of each sample, in the dataset's own order.
        scores, recorded: by metric, those of this fit and those in the leaderboard.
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
    board = RecordedRuns(Path(folder), options | lists)
    if len(board.runs) > 1:
        raise InputError(
            f"{len(board.runs)} runs in {folder} match. Name the method, dataset, rate and seed."
        )
    [record] = board.runs
    with tempfile.TemporaryDirectory() as out:
        given = board.options_for(record) | {"seeds": [record.seed], "out": out}
        with open_session(resolve_options(given, replays=True)) as session:
            [run] = session.runs
            if problem := run.skipped or different_input(record, session.record(run)):
                raise InputError(f"This run cannot be reproduced here: {problem}.")
            model, result = fit_here(run)
            true = fit_here(run.reference)[1].labels if run.reference else run.case.classes()
            assert true is not None and result.labels is not None
            scores = session.scorer.score(true, run.case, result).scores
    return Reproduction(model, result.labels, scores, dict(record.scores))

"""Which of two methods won each dataset. Every page counts wins and losses in this one way."""

from functools import lru_cache

import numpy as np

from imcbench.benchmark.report.ranking import Ranking
from imcbench.benchmark.report.scores import TIE, sign
from imcbench.benchmark.results.schema import CASE, MetricColumn
from imcbench.data.views import Array

RULE = (
    "A method wins a dataset by the better mean over the cells and seeds that both have. "
    "One that failed or timed out there loses it."
)


@lru_cache(maxsize=4)  # each method's page asks for them
def outcomes(ranking: Ranking, metric: MetricColumn) -> dict[str, Array]:
    """By dataset, methods × methods in the order of `ranking.names`.

    An entry is 1 if the first method won, 0 for a draw, -1 if it lost, and NaN if they never met.
    """
    found = {}
    for dataset, runs in ranking.runs.groupby("dataset"):
        # A run that broke is worse than any score. One without this score is not compared.
        signed = (runs[metric.name] * sign(metric)).where(runs["status"] == "ok", -np.inf)
        table = runs.assign(score=signed).pivot(
            index=[*CASE, "seed"], columns="method", values="score"
        )
        cells = table.reindex(columns=ranking.names).groupby(CASE)
        found[str(dataset)] = _outcome([cell.to_numpy() for _, cell in cells])
    return found


def _outcome(cells: list[Array]) -> Array:
    """Each cell is seeds × methods. Below, [a, b] is about a on the seeds that it shares with b."""
    sums, n_cells, broke = np.zeros((3, cells[0].shape[1], cells[0].shape[1]))
    for scores in cells:
        tried = 1.0 * ~np.isnan(scores)
        shared = tried.T @ tried
        sums += np.nan_to_num(scores, neginf=0).T @ tried / shared.clip(1)
        n_cells += shared > 0
        broke += np.isinf(scores).T @ tried
    lost = 1.0 * (broke > 0)
    lead = np.where(lost + lost.T, lost.T - lost, (sums - sums.T) / n_cells.clip(1))
    return np.where(n_cells > 0, np.sign(lead) * (abs(lead) > TIE), np.nan)
